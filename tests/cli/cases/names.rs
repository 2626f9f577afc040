//! Duplicate names, and names that contain path components.

use super::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, create_applied_fixture, create_lazy_group_fixture,
    get_skill_file,
};
use crate::home::{BACKUPS, LOCK, MANIFEST, TestHome};

const OTHER_RICE_PATH: &str = ".agents/skills/cook-rice";

#[test]
fn a_stub_never_replaces_a_skill() {
    let home = create_lazy_group_fixture();
    let tree_before = home.write_skill(".claude/skills/kitchen", "Written by hand.").read_tree();
    home.run_skillc("apply --yes")
        .assert_exit_code(1)
        .assert_contains("conflict:")
        .assert_contains("kitchen");
    home.assert_tree_unchanged(&tree_before);
}

fn create_name_conflict_fixture() -> TestHome {
    let home = create_lazy_group_fixture();
    home.write_skill(OTHER_RICE_PATH, "Fry rice.");
    home
}

#[test]
fn different_skills_with_one_name_conflict_only_if_they_must_move() {
    let home = create_name_conflict_fixture();
    let tree_before = home.read_tree();
    home.run_skillc("apply --yes")
        .assert_exit_code(1)
        .assert_contains(RICE_PATH)
        .assert_contains(OTHER_RICE_PATH)
        .assert_contains("from=");
    home.assert_tree_unchanged(&tree_before);
    home.write_manifest("exception sweep mode=off\n").apply_manifest();
    assert!(home.read_file(get_skill_file(RICE_PATH)).contains("Cook rice."));
    assert!(home.read_file(get_skill_file(OTHER_RICE_PATH)).contains("Fry rice."));
}

#[test]
fn from_selects_the_copy_and_can_be_changed() {
    let home = create_name_conflict_fixture();
    let tree_before = home.read_tree();
    for (root, selected, replaced) in [(".agents", "Fry", "Cook"), (".claude", "Cook", "Fry")] {
        home.write_manifest(format!(
            "{LAZY_MANIFEST}exception cook-rice from=\"~/{root}/skills\"\n"
        ))
        .apply_manifest();
        assert!(
            home.read_file(get_skill_file(RICE_LIBRARY_PATH))
                .contains(&format!("{selected} rice.")),
            "{root}"
        );
        assert_eq!(
            home.find_files_containing(BACKUPS, &format!("{replaced} rice.")).len(),
            1,
            "{root}"
        );
    }
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&tree_before);
}

#[test]
fn one_directory_by_two_paths_and_identical_copies_are_one_skill() {
    let home = create_lazy_group_fixture();
    home.create_symlink(OTHER_RICE_PATH, home.get_path(RICE_PATH))
        .write_skill(".codex/skills/cook-rice", "Cook rice.");
    let tree_before = home.read_tree();
    home.apply_manifest().assert_not_contains("warning");
    assert_eq!(
        home.find_files_containing("", "Steps of cook-rice"),
        [get_skill_file(RICE_LIBRARY_PATH)]
    );
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn a_group_or_lock_entry_named_like_a_path_is_rejected() {
    let entry = format!("\"../../x\" = {{ mode = \"resident\", hash = \"{}\" }}\n", "0".repeat(64));
    for (file, line) in [
        (MANIFEST, "group \"../../x\" mode=lazy {\n skills sweep\n}\n"),
        (MANIFEST, "exception \"../../x\" mode=off optional=#true\n"),
        (LOCK, &entry),
    ] {
        let home = create_applied_fixture();
        let tree_before = home.append_to_file(file, line).read_tree();
        home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("../../x");
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn a_skill_is_named_by_its_directory_regardless_of_its_frontmatter() {
    let home = create_lazy_group_fixture();
    let text = "---\nname: ../../x\ndescription: Cook rice.\n---\nSlyly.\n";
    home.write_file(get_skill_file(RICE_PATH), text).apply_manifest();
    assert_eq!(home.find_files_containing("", "Slyly."), [get_skill_file(RICE_LIBRARY_PATH)]);
    assert_eq!(home.read_tree().into_keys().find(|path| path == "x" || path.ends_with("/x")), None);
    home.run_skillc("remove ../skills/sweep --yes").assert_exit_code(2);
}

#[test]
fn a_scope_renames_no_skill() {
    let home = TestHome::new();
    home.write_skill("checkout/stew", "Stew beans.")
        .create_symlink(".claude/skills/supper", "../../checkout/stew")
        .create_symlink("work/app/.claude/skills/stew", "../../../../checkout/stew")
        .write_manifest("exception supper mode=off\nscope \"~/work/app\"\n")
        .apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "");
}
