//! `skillc mode` and `skillc add --mode`.

use crate::home::{LIBRARY, MANIFEST, TestHome};

fn create_home(manifest: &str) -> TestHome {
    let home = TestHome::new();
    for name in ["pdf", "docx", "sql", "git"] {
        home.write_skill(format!(".claude/skills/{name}"), &format!("Handles {name}."));
    }
    home.write_manifest(manifest).apply_manifest();
    home
}

/// Runs `command`, asserts that it leaves nothing to apply, and returns the manifest.
#[track_caller]
fn run_edit(home: &TestHome, command: &str) -> String {
    home.run_skillc(&format!("{command} --yes")).assert_exit_code(0);
    home.run_skillc("check").assert_exit_code(0);
    home.read_file(MANIFEST)
}

#[test]
fn an_exception_is_added_changed_and_removed_with_the_layout_kept() {
    for newline in ["\n", "\r\n"] {
        let original = "// Mine\ngroup docs mode=lazy { skills \"pdf\" \"docx\" }\n\
                        exception sql mode=manual // rare\n\n// End"
            .replace('\n', newline);
        let home = create_home(&original);
        let add_line = |line| original.replace("// rare", &format!("// rare{newline}{line}"));
        assert_eq!(run_edit(&home, "mode pdf resident"), add_line("exception pdf mode=resident"));
        assert!(home.get_listing("claude", "").contains("- pdf: Handles pdf."));
        assert_eq!(run_edit(&home, "mode pdf off"), add_line("exception pdf mode=off"));
        assert!(!home.get_listing("claude", "").contains("- pdf"));
        assert_eq!(run_edit(&home, "mode pdf lazy"), original);
        home.run_skillc("mode pdf lazy").assert_exit_code(0).assert_contains("No changes.");
    }
}

#[test]
fn only_the_mode_of_a_node_changes() {
    for (before, command, after) in [
        ("group a { skills pdf }", "mode a off", "group a mode=off { skills pdf }"),
        (
            "group a /* x */ mode=\"lazy\" {skills pdf}",
            "mode a off",
            "group a /* x */ mode=\"off\" {skills pdf}",
        ),
        ("default lazy // all", "mode more-skills manual", "default manual // all"),
        ("default mode=lazy", "mode more-skills off", "default mode=off"),
        ("", "mode more-skills lazy", "default mode=lazy\n"),
        ("", "mode pdf sql off", "exception pdf mode=off\nexception sql mode=off\n"),
        (
            "exception pdf reason=\"Old\" mode=off",
            "mode pdf manual",
            "exception pdf reason=\"Old\" mode=manual",
        ),
        (
            "exception pdf \\\n  mode=off description=\"PDFs.\" // x",
            "mode pdf resident",
            "exception pdf description=\"PDFs.\" // x",
        ),
        ("exception pdf mode=off reason=\"Old\"\n", "mode pdf resident", ""),
        (
            "group pdf { skills docx }",
            "mode pdf off --item",
            "group pdf { skills docx }\n\nexception pdf mode=off",
        ),
    ] {
        assert_eq!(run_edit(&create_home(before), command), after, "{command} on {before}");
    }
}

#[test]
fn agents_and_namespaced_commands_take_a_mode() {
    let home = create_home("");
    home.write_file(".claude/agents/critic.md", "---\nname: critic\ndescription: Reviews.\n---\nx")
        .write_file(".claude/commands/vcs/scan.md", "---\ndescription: Scans.\n---\nx");
    assert_eq!(
        run_edit(&home, "mode critic vcs:scan off"),
        "exception critic mode=off\nexception \"vcs:scan\" mode=off\n"
    );
    assert_eq!(home.list_names(".claude/agents"), [""; 0]);
    assert_eq!(run_edit(&home, "mode critic vcs:scan resident").trim(), "");
    assert!(home.get_path(".claude/commands/vcs/scan.md").is_file());
}

#[test]
fn a_group_wins_its_shared_members_but_not_a_deliberate_exception() {
    let original = "group a mode=lazy { skills pdf docx git }\ngroup b mode=lazy { skills docx sql }\n\
                    exception git mode=resident\n";
    let home = create_home(original);
    home.run_skillc("mode a off --yes")
        .assert_exit_code(0)
        .assert_contains("keep their mode: git (resident)");
    let expected = original.replace("a mode=lazy", "a mode=off") + "exception docx mode=off\n";
    assert_eq!(home.read_file(MANIFEST), expected);
    assert_eq!(run_edit(&home, "mode a lazy"), original);
    assert_eq!(run_edit(&home, "mode a b off"), original.replace("lazy", "off"));
}

#[test]
fn a_lazy_skill_that_needs_its_harness_stays_installed() {
    let home = create_home("");
    home.append_to_file(".claude/skills/sql/SKILL.md", "Run the query $ARGUMENTS.\n");
    assert_eq!(
        run_edit(&home, "mode pdf sql lazy"),
        "exception pdf mode=lazy\nexception sql mode=lazy fallback=#true\n"
    );
    assert_eq!(home.list_names(LIBRARY), ["pdf"]);
    assert!(run_edit(&home, "mode sql off").ends_with("exception sql mode=off\n"));
}

#[test]
fn a_rejected_or_undone_command_leaves_the_manifest() {
    let home = create_home("// Mine\n");
    let tree = home.read_tree();
    home.run_skillc("mode pdff off --yes").assert_exit_code(2).assert_contains("mean `pdf`");
    home.run_skillc("mode pdf hidden --yes").assert_exit_code(2).assert_contains("name-only");
    home.run_skillc("mode pdf off").assert_exit_code(2).assert_contains("+ exception pdf mode=off");
    run_edit(&home, "mode pdf off");
    home.run_skillc("undo --yes").assert_exit_code(0).assert_contains("- exception pdf mode=off");
    assert_eq!(home.read_file(MANIFEST), "// Mine\n");
    home.assert_tree_unchanged(&tree);
}

#[test]
fn add_gives_a_source_or_one_of_its_skills_a_mode_in_one_apply() {
    let home = create_home("group viz mode=lazy { skills \"plot-*\" git }\n");
    for name in ["acme", "plot-bar", "zip"] {
        home.write_skill(format!("acme/skills/{name}"), "Works.");
    }
    home.run_shell("cd acme; git init -q -b main; git add -A; git commit -qm first");
    insta::assert_snapshot!(run_edit(&home, "add ./acme --rev main --mode off"), @r#"
    group viz mode=lazy { skills "plot-*" git }

    source acme git="~/acme" rev="main"

    group acme-skills mode=off {
        source acme
    }

    exception plot-bar mode=off
    "#);
    assert_eq!(home.list_names(LIBRARY), ["acme", "git", "plot-bar", "zip"]);
    assert_eq!(home.run_skillc("log --json").parse_json()["entries"].as_array().unwrap().len(), 2);
    let manifest = run_edit(&home, "add ./acme --rev main --skill z* --mode resident");
    assert!(manifest.ends_with("exception zip mode=resident\n"), "{manifest}");
    let manifest = run_edit(&home, "add ./acme --rev main --mode lazy");
    assert!(manifest.contains("acme-skills mode=lazy") && !manifest.contains("off"), "{manifest}");
}

#[test]
fn add_sets_the_mode_of_a_source_that_selects_some_skills() {
    let home = create_home("");
    for name in ["tar", "zip"] {
        home.write_skill(format!("shelf/skills/{name}"), "Packs files.");
    }
    run_edit(&home, "add ./shelf --skill tar");
    assert!(run_edit(&home, "add ./shelf --mode lazy").contains("mode=lazy"));
    assert!(!home.get_listing("claude", "").contains("- tar"));
}
