//! Stubs and overlays that the user edits, or customizes with templates.

mod clients;
mod forwarders;
mod grants;
mod opencode;
mod unnamed;

use super::{STUB_FILE, create_applied_fixture, create_lazy_group_fixture, get_skill_file};
use crate::home::{BACKUPS, LIBRARY, MANIFEST, TestHome};

const OVERLAY: &str = ".claude/skills/sweep/SKILL.md";
const TEMPLATE: &str = ".config/skillc/templates/stub.md.j2";

fn create_overlay_fixture() -> TestHome {
    let home = create_lazy_group_fixture();
    home.append_to_file(MANIFEST, "exception sweep description=\"Sweep.\"\n").apply_manifest();
    home
}

#[test]
fn a_manual_edit_blocks_every_command_that_would_discard_it() {
    for file in [STUB_FILE, OVERLAY] {
        let home = create_overlay_fixture();
        let edited_tree = home.append_to_file(file, "My own line.\n").read_tree();
        home.run_skillc("apply --yes")
            .assert_exit_code(1)
            .assert_contains("+My own line.")
            .assert_contains("--overwrite");
        home.run_skillc("eject --yes").assert_exit_code(1);
        home.write_manifest("").run_skillc("apply --yes").assert_exit_code(1);
        home.assert_tree_unchanged(&edited_tree);
    }
}

#[test]
fn overwriting_a_manual_edit_backs_it_up() {
    for (file, name) in [(STUB_FILE, "kitchen"), (OVERLAY, "sweep")] {
        let home = create_overlay_fixture();
        let generated = home.read_file(file);
        home.append_to_file(file, "My own line.\n")
            .run_skillc(&format!("apply --yes --overwrite {name}"))
            .assert_exit_code(0);
        assert_eq!(home.read_file(file), generated);
        assert_eq!(home.find_files_containing(BACKUPS, "My own line.").len(), 1);
    }
}

#[test]
fn an_overlay_edit_can_be_copied_to_the_library() {
    let home = create_overlay_fixture();
    home.append_to_file(OVERLAY, "My own line.\n")
        .write_file(".claude/skills/sweep/notes.md", "My notes.");
    home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("--keep-edits sweep");
    home.run_skillc("apply --yes --keep-edits sweep").assert_exit_code(0);
    let original = home.read_file(get_skill_file(&format!("{LIBRARY}/sweep")));
    assert!(original.contains("crumbs") && original.ends_with("My own line.\n"), "{original}");
    assert!(
        home.read_file(OVERLAY).contains("My own line.")
            && !home.read_file(OVERLAY).contains("crumbs")
    );
    assert_eq!(home.find_files_containing(LIBRARY, "My notes.").len(), 1);
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn undo_keeps_a_manual_edit() {
    for file in [STUB_FILE, OVERLAY] {
        let home = create_overlay_fixture();
        home.append_to_file(file, "My own line.\n").run_skillc("undo --yes").assert_exit_code(0);
        assert_ne!(home.find_files_containing("", "My own line."), [""; 0], "{file}");
    }
}

#[test]
fn a_template_beside_the_manifest_replaces_the_built_in_one() {
    let home = create_applied_fixture();
    let header = "---\nname: {{ name | yaml }}\ndescription: {{ description | yaml }}\n---\n";
    home.write_file(TEMPLATE, format!("{header}Choose among {{{{ count }}}}.\n")).apply_manifest();
    assert!(home.read_file(STUB_FILE).ends_with("---\nChoose among 2.\n"));
}

#[test]
fn an_invalid_template_is_reported_and_changes_nothing() {
    for template in ["{% if %}", "{{ no_such_value }}", "A stub with no frontmatter.\n"] {
        let home = create_applied_fixture();
        let tree_before = home.write_file(TEMPLATE, template).read_tree();
        home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("stub.md.j2");
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn a_reapplied_setting_is_reported() {
    let home = create_applied_fixture();
    home.write_file(super::SETTINGS_FILE, "{}")
        .run_skillc("plan")
        .assert_exit_code(0)
        .assert_contains("+ permissions.allow +=");
}
