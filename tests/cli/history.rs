//! `skillc log`, and what `undo` says about the entry that it reverts.

use crate::home::{STATE_DIRECTORY, TestHome};

fn create_home() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/pdf", "Fills PDFs.").write_skill(".claude/skills/sql", "SQL.");
    home.write_manifest("default mode=lazy\n");
    home
}

#[test]
fn log_lists_each_apply_newest_first_and_undo_names_the_first() {
    let home = create_home();
    home.run_skillc("log").assert_exit_code(0).assert_contains("is empty");
    home.apply_manifest();
    home.run_skillc("mode pdf off -y").assert_exit_code(0);
    let log = home.run_skillc("log --json").parse_json();
    let get_field = |index: usize, key: &str| log["entries"][index][key].as_str().unwrap();
    assert_eq!(get_field(0, "command"), "skillc mode pdf off -y");
    assert!(get_field(0, "summary").ends_with(" changes; now off: pdf"), "{log:#}");
    assert!(get_field(1, "summary").ends_with(" changes; now lazy: pdf, sql"), "{log:#}");
    humantime::parse_rfc3339(get_field(0, "time")).unwrap();
    home.run_skillc("log").assert_contains(get_field(1, "time")).assert_contains("now off: pdf");
    home.run_skillc("undo --yes")
        .assert_contains("Undo skillc mode pdf off -y")
        .assert_contains("now off: pdf");
    home.run_skillc("log").assert_contains("skillc apply --yes").assert_not_contains("mode pdf");
}

#[test]
fn an_entry_without_a_command_is_listed_and_undone() {
    let home = create_home();
    let tree = home.read_tree();
    home.apply_manifest();
    let path = home.get_path(format!("{STATE_DIRECTORY}/history/000001.jsonl"));
    let text = std::fs::read_to_string(&path).unwrap();
    let (_, ops) = text.split_once('\n').unwrap();
    std::fs::write(path, format!("{{\"version\":1,\"time\":86400,\"trash\":[]}}\n{ops}")).unwrap();
    home.run_skillc("log").assert_exit_code(0).assert_contains("1970-01-02T00:00:00Z");
    home.run_skillc("undo --yes").assert_exit_code(0).assert_contains("by skillc 0.1.0");
    home.assert_tree_unchanged(&tree);
}

#[test]
fn the_recorded_command_has_no_credentials() {
    for url in [
        "https://ada:s3cret@example.invalid/r",
        "https://s3cret@example.invalid/r",
        "https://example.invalid/r?token=s3cret",
    ] {
        let home = create_home();
        home.write_skill("origin/zip", "Zips.");
        home.run_shell(&format!(
            "cd origin; git init -q; git add -A; git commit -qm first
             git config --global \"url.$HOME/origin.insteadOf\" '{url}'
             skillc add '{url}' --name origin --yes"
        ))
        .assert_not_contains("s3cret");
        let entry = home.read_file(format!("{STATE_DIRECTORY}/history/000001.jsonl"));
        let header = entry.lines().next().unwrap();
        assert!(header.contains("example.invalid") && !header.contains("s3cret"), "{header}");
        home.run_skillc("undo --yes --verbose").assert_exit_code(0).assert_not_contains("s3cret");
    }
}
