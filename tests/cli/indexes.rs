//! A stub's size is bounded, and every member is reachable from it in at most two reads.

use std::collections::BTreeSet;

use crate::home::TestHome;

/// 5,000 tokens at the lowest characters-per-token ratio of any model.
const MAX_BODY_CHARS: usize = 14_500;
const NAME_PREFIXES: [&str; 10] =
    ["bake", "brew", "carve", "dye", "forge", "glaze", "knit", "mill", "tan", "weave"];

fn parse_member_names(page: &str) -> impl Iterator<Item = String> {
    page.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(": ")?.0.to_owned()))
}

/// Applies one lazy group of `skill_count` skills, and returns its number of index files.
fn count_index_files(skill_count: usize) -> usize {
    let home = TestHome::new();
    let name = |number: usize| format!("{}-{number}", NAME_PREFIXES[number % NAME_PREFIXES.len()]);
    let names: BTreeSet<String> = (0..skill_count).map(name).collect();
    for name in &names {
        home.write_skill(
            format!(".claude/skills/{name}"),
            &format!("Does the work of {name}, from raw stock to the finished piece."),
        );
    }
    home.write_manifest("default mode=lazy\n").run_skillc("apply --yes").assert_exit_code(0);

    let listing = home.get_listing("claude", "");
    assert!(listing.lines().count() == 1 && listing.chars().count() <= 1_050, "{listing}");
    let stub = home.read_file(".claude/skills/more-skills/SKILL.md");
    assert!(stub.replace("$HOME", home.root.as_str()).chars().count() <= MAX_BODY_CHARS);
    let files = stub.split('`').filter(|path| path.contains("/more-skills/index/"));
    let mut pages: Vec<_> = files.map(|path| home.read_file(path.replace("$HOME/", ""))).collect();
    let index_count = pages.len();
    pages.extend((index_count == 0).then_some(stub));
    assert!(pages.iter().all(|page| page.len() <= MAX_BODY_CHARS));
    let mut listed_names: Vec<_> = pages.iter().flat_map(|page| parse_member_names(page)).collect();
    listed_names.sort();
    assert_eq!(listed_names, Vec::from_iter(names));
    index_count
}

#[test]
fn a_small_group_needs_no_index_file() {
    assert_eq!(count_index_files(100), 0);
}

#[test]
fn five_thousand_skills_get_an_index_file_for_each_section() {
    assert!(count_index_files(5000) > 1);
}
