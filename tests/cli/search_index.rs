//! The search index, lazy items that stay installed, and the generated extensions.

use crate::home::{BUILD, LIBRARY, MANIFEST, TestHome};

const RULES: &str = "default mode=lazy\ngroup helpers mode=lazy { agents \"*\"; commands \"*\" }\n\
    exception retired mode=off\nexception typed mode=manual\n";
const EXTENSION_PATHS: [&str; 5] = [
    ".claude/skills/skillc",
    ".codex/skills/skillc",
    ".config/opencode/commands/skillc",
    ".gemini/extensions/skillc",
    ".pi/agent/skills/skillc",
];

/// Five harnesses, and one item of each kind that a lazy group can hold.
fn create_fixture() -> TestHome {
    let home = TestHome::new();
    for name in ["plain", "native", "retired", "typed"] {
        home.write_skill(format!(".agents/skills/{name}"), &format!("Describes the {name} case."))
            .create_symlink(
                format!(".claude/skills/{name}"),
                format!("../../.agents/skills/{name}"),
            );
    }
    home.append_to_file(".agents/skills/native/SKILL.md", "Use $ARGUMENTS.\n")
        .write_skill(".codex/skills/codex-only", "Is only for Codex.")
        .write_file(
            ".claude/agents/file.md",
            "---\nname: critic\ndescription: Reviews prose.\n---\n",
        )
        .write_file(
            ".claude/commands/git/ship.md",
            "---\ndescription: Ships a branch.\n---\nShip.\n",
        )
        .write_manifest(format!("harnesses claude codex gemini opencode pi\n{RULES}"));
    home
}

fn read_index(home: &TestHome, stem: &str) -> String {
    home.read_file(format!("{BUILD}/index/{stem}/index.md"))
}

fn list_entry_names(home: &TestHome, harness: &str) -> Vec<String> {
    let cost = home.run_skillc(&format!("cost --json --harness {harness}")).parse_json();
    let lines = cost["harnesses"][0]["lines"].as_array().unwrap().iter();
    let entries = lines.filter(|line| !line["fate"].is_null() && line["chars"] != 0);
    let mut names: Vec<_> = entries.map(|line| line["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

#[test]
fn each_index_has_only_the_lazy_items_that_its_readers_had() {
    let home = create_fixture();
    home.apply_manifest();
    let stems = ["claude", "codex", "gemini-opencode-pi"];
    assert_eq!(
        home.list_names(format!("{BUILD}/index")),
        [".skillc", "claude", "codex", "gemini-opencode-pi"]
    );
    insta::assert_snapshot!(stems.map(|stem| read_index(&home, stem)).concat());
    let stub = home.read_file(".claude/skills/more-skills/SKILL.md");
    assert!(stems.iter().all(|stem| stub.contains(&format!("/index/{stem}"))), "{stub}");
    assert!(home.read_file(".codex/AGENTS.md").contains("/index/codex"));
}

#[test]
fn installed_lazy_items_leave_every_listing() {
    let home = create_fixture();
    home.write_manifest(
        "harnesses claude codex gemini opencode pi\ndefault mode=lazy\n\
        group helpers mode=lazy { agents \"*\"; commands \"*\" }\n",
    )
    .apply_manifest();
    for (harness, expected) in [
        ("claude", &["helpers", "more-skills"][..]),
        ("codex", &["more-skills"]),
        ("gemini", &["more-skills"]),
        ("pi", &["more-skills"]),
    ] {
        assert_eq!(list_entry_names(&home, harness), expected, "{harness}");
    }
    assert!(!list_entry_names(&home, "opencode").contains(&"native".to_owned()));
    assert!(
        home.read_file(".claude/skills/native/SKILL.md").contains("Describes the native case.")
    );
}

#[test]
fn extensions_are_removed_by_undo_eject_and_a_manifest_that_needs_none() {
    for (links, command) in [
        ("", "undo --yes"),
        ("links copy\n", "eject --yes"),
        ("", "eject --yes"),
        ("", "apply --yes"),
    ] {
        let home = create_fixture();
        let original_tree = home.append_to_file(MANIFEST, links).read_tree();
        home.apply_manifest();
        assert_eq!(EXTENSION_PATHS.map(|path| home.get_path(path).exists()), [true; 5]);
        home.run_skillc("plan --exit-code").assert_exit_code(0);
        if command == "apply --yes" {
            home.write_manifest("harnesses claude\n").apply_manifest();
        } else {
            home.run_skillc(command).assert_exit_code(0);
            home.assert_tree_unchanged_except_backups(&original_tree);
        }
        assert_eq!(
            EXTENSION_PATHS
                .map(|path| home.get_path(path).is_symlink() || home.get_path(path).exists()),
            [false; 5]
        );
        assert!(!home.get_path(format!("{BUILD}/index")).exists());
    }
}

#[test]
fn without_the_listing_filter_installed_items_are_listed_by_name() {
    let home = create_fixture();
    home.append_to_file(MANIFEST, "listing-filter #false\n").apply_manifest();
    assert!(!home.get_path(".claude/skills/skillc/hooks").exists());
    assert!(home.get_listing("claude", "").contains("- native\n"));
}

#[test]
fn a_skill_with_the_name_of_the_extension_is_never_replaced() {
    let home = create_fixture();
    home.write_skill(".claude/skills/skillc", "Explains skillc.");
    let original_tree =
        home.append_to_file(MANIFEST, "exception skillc mode=resident\n").read_tree();
    home.apply_manifest().assert_contains("Claude Code gets no extension");
    assert!(home.read_file(".claude/skills/skillc/SKILL.md").contains("Explains skillc."));
    let manifest = home.read_file(MANIFEST);
    home.write_manifest(manifest.replace("skillc mode=resident", "skillc mode=lazy"))
        .apply_manifest();
    assert!(home.read_file(format!("{LIBRARY}/skillc/SKILL.md")).contains("Explains skillc."));
    home.write_manifest(manifest).run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&original_tree);
}

#[test]
fn an_index_line_fits_the_limit_of_a_search_tool() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/long", "Größe prüfen und ändern. ".repeat(40).trim());
    home.write_manifest("default mode=lazy\n").apply_manifest();
    let index = read_index(&home, "all").replace("$HOME", home.root.as_str());
    assert!(index.lines().last().is_some_and(|line| (300..=500).contains(&line.len())), "{index}");
}

#[test]
fn agents_in_a_symlinked_directory_take_a_mode_and_are_never_moved() {
    let home = TestHome::new();
    for name in ["lint", "audit"] {
        home.write_file(
            format!("team/{name}.md"),
            format!("---\nname: {name}\ndescription: Runs {name}.\n---\n"),
        );
    }
    home.create_symlink(".claude/agents/team", "../../team");
    home.write_manifest(
        "adopt all\nexception lint mode=off\ngroup team mode=lazy { agents audit }\n",
    );
    let original_tree = home.read_tree();
    assert_eq!(list_entry_names(&home, "claude"), ["audit", "lint"]);
    home.apply_manifest();
    assert_eq!(list_entry_names(&home, "claude"), ["team"]);
    assert_eq!(home.list_names("team"), ["audit.md", "lint.md"]);
    assert!(read_index(&home, "all").contains("- audit: Runs audit."));
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("remove team:lint --yes")
        .assert_exit_code(2)
        .assert_contains("symlinked directory");
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&original_tree);
}

#[test]
fn a_lazy_skill_restored_to_two_roots_is_indexed_by_its_final_path() {
    for key in ["context: fork", "disable-model-invocation: true"] {
        let home = TestHome::new();
        let document = &format!("---\ndescription: Stays installed.\n{key}\n---\nBody.\n");
        home.write_file(".gemini/skills/bee/SKILL.md", document)
            .write_file(".agents/skills/bee/SKILL.md", document);
        let exception = "exception bee from=\"~/.gemini/skills\"";
        home.write_manifest(format!("harnesses gemini\nadopt all\n{exception}\n")).apply_manifest();
        home.write_manifest("harnesses gemini\ndefault mode=lazy\n").apply_manifest();
        home.apply_manifest().assert_contains("No changes");
    }
}
