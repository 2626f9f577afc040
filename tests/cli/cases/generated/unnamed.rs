//! Gemini CLI and OpenCode ignore the user's unlisted skill, and still list a project's skill of
//! the same name.

use crate::home::{LIBRARY, TestHome};

const HARNESSES: [&str; 2] = ["gemini", "opencode"];
const DOCUMENT: &str = ".agents/skills/hitch/SKILL.md";
const TEXT: &str =
    "---\nname: hitch\ndescription: Ties a hitch.\n---\n\nTie it around $ARGUMENTS.\n";

fn create_home(text: &str) -> TestHome {
    let home = TestHome::new();
    home.write_file(DOCUMENT, text).write_file("work/other/README.md", "");
    home.write_manifest("harnesses gemini opencode\ngroup knots mode=lazy { skills \"*\" }\n");
    home
}

#[test]
fn a_project_skill_with_the_name_of_an_unlisted_skill_is_listed() {
    let home = create_home(TEXT);
    home.write_skill(".agents/skills/hitch/kinds/clove", "Ties a clove hitch.");
    home.write_skill("work/app/.agents/skills/hitch", "Attaches a trailer.");
    home.write_skill("work/app/.agents/skills/clove", "Seasons a stew.");
    let initial_tree = home.read_tree();
    home.apply_manifest();
    for harness in HARNESSES {
        let listing = home.get_listing(harness, "work/app");
        assert!(listing.contains("trailer") && listing.contains("stew"), "{harness}: {listing}");
        let listing = home.get_listing(harness, "work/other");
        assert_eq!(listing.matches("/SKILL.md").count(), 1, "{harness}: {listing}");
    }
    home.run_skillc("cost").assert_not_contains("no name");
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&initial_tree);
}

#[test]
fn a_skill_whose_name_cannot_be_omitted_is_listed_by_name_only() {
    for text in [
        TEXT.replace("name: hitch", "name: Hitch-Knot"),
        TEXT.replace("\n---\n", "\nauthor:\n  name: Someone\n---\n"),
    ] {
        let home = create_home(&text);
        home.apply_manifest();
        for harness in HARNESSES {
            let listing = home.get_listing(harness, "work/other");
            assert!(listing.contains("<description>hitch</description>"), "{harness}: {listing}");
        }
    }
}

#[test]
fn keeping_an_edit_restores_the_name() {
    let home = create_home(TEXT);
    home.apply_manifest();
    home.write_file(DOCUMENT, home.read_file(DOCUMENT).replace("a hitch", "two hitches"));
    home.run_skillc("apply --yes --keep-edits hitch").assert_exit_code(0);
    assert_eq!(
        home.read_file(format!("{LIBRARY}/hitch/SKILL.md")),
        TEXT.replace("a hitch", "two hitches")
    );
}

#[test]
fn a_skill_that_is_a_symlink_to_a_nested_skill_keeps_its_name() {
    let home = create_home(TEXT);
    for name in ["clove", "timber"] {
        home.write_skill(format!(".agents/skills/hitch/{name}"), "Ties another hitch.");
        home.create_symlink(
            format!(".agents/skills/{name}/SKILL.md"),
            format!("../hitch/{name}/SKILL.md"),
        );
    }
    let rules = "group knots mode=lazy { skills \"*\" }\nexception clove mode=resident\n";
    home.write_manifest(format!("harnesses gemini opencode\n{rules}")).apply_manifest();
    for harness in HARNESSES {
        let listing = home.get_listing(harness, "work/other");
        assert!(
            listing.contains("<name>clove<") && !listing.contains("<name>timber<"),
            "{listing}"
        );
    }
    assert!(home.read_file(format!("{LIBRARY}/timber/SKILL.md")).contains("name: timber"));
    home.run_skillc("check").assert_exit_code(0);
}
