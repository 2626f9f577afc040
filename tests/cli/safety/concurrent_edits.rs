//! Writes that happen between a plan and its commit, or through an open file, are not lost.

use std::fs::OpenOptions;
use std::io::Write;

use super::disclosure::commit_source;
use crate::cases::{LAZY_MANIFEST, RICE_PATH, create_applied_fixture, create_lazy_group_fixture};
use crate::home::{BACKUPS, LIBRARY, TestHome};
use crate::prompt::run_with_edit_at_prompt;

#[test]
fn an_overlay_that_is_edited_at_the_prompt_stops_the_commit() {
    for command in ["eject", "undo", "apply"] {
        let home = create_applied_fixture();
        home.write_manifest(format!("{LAZY_MANIFEST}exception sweep description=Sweeps\n"))
            .apply_manifest();
        home.write_manifest(LAZY_MANIFEST);
        let edit = || _ = home.write_file(".claude/skills/sweep/notes.md", "New work.");
        run_with_edit_at_prompt(&home, command, edit)
            .assert_exit_code(2)
            .assert_contains("has been edited");
        assert_eq!(home.read_file(".claude/skills/sweep/notes.md"), "New work.", "{command}");
    }
}

#[test]
fn a_fetched_skill_that_is_edited_at_the_prompt_stops_the_update() {
    let home = TestHome::new();
    commit_source(&home, "First.");
    home.write_manifest("source s git=\"~/source\"\n").apply_manifest();
    commit_source(&home, "Second.");
    let document = format!("{LIBRARY}/a/SKILL.md");
    let edit = || _ = home.append_to_file(&document, "New work.\n");
    run_with_edit_at_prompt(&home, "update", edit)
        .assert_exit_code(2)
        .assert_contains("has been edited");
    assert!(home.read_file(&document).ends_with("New work.\n"));
}

#[test]
fn a_move_across_file_systems_keeps_later_writes_to_an_open_file() {
    let home = create_lazy_group_fixture();
    let path = home.get_path(format!("{RICE_PATH}/log.txt"));
    let mut log = OpenOptions::new().create(true).append(true).open(path).unwrap();
    let output = home.run_with_fault("cross-device", "apply --yes").assert_exit_code(0);
    log.write_all(b"A later write.").unwrap();
    assert_eq!(home.find_files_containing(BACKUPS, "A later write.").len(), 1);
    output.assert_contains("backups/cook-rice-moved");
}
