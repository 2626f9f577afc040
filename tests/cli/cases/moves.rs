//! What a move preserves, and how it is reverted when the manifest no longer requires it.

use super::{
    BEANS_PATH, LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, SETTINGS_FILE, STUB_FILE,
    create_applied_fixture, create_lazy_group_fixture, get_skill_file,
};
use crate::home::{BACKUPS, BUILD, LIBRARY, LOCK, MANIFEST, diff_trees};

#[test]
fn a_skill_moves_recursively_and_shared_files_remain_reachable() {
    let home = create_lazy_group_fixture();
    home.write_skill(format!("{RICE_PATH}/sub"), "Rinse it first.")
        .append_to_file(get_skill_file(RICE_PATH), "See ../_shared/salt.md.\n")
        .write_file(".claude/skills/_shared/salt.md", "A pinch.")
        .write_skill(".codex/skills/.system/cook-builtin", "Comes with the client.");
    home.apply_manifest();
    assert_eq!(home.list_names(RICE_LIBRARY_PATH), ["SKILL.md", "sub"]);
    assert_eq!(home.list_names(".codex/skills/.system"), ["cook-builtin"]);
    assert!(home.read_file(STUB_FILE).contains("an index of 3 skills"));
    assert_eq!(home.read_file(format!("{RICE_LIBRARY_PATH}/../_shared/salt.md")), "A pinch.");
    assert_eq!(home.read_symlink_target(".claude/skills/_shared"), None);
}

#[test]
fn a_resident_skill_still_reaches_a_sibling_that_moved() {
    let home = create_lazy_group_fixture();
    home.append_to_file(get_skill_file(".claude/skills/sweep"), "First `../cook-rice/SKILL.md`.\n")
        .apply_manifest();
    let text = home.read_file(get_skill_file(".claude/skills/sweep"));
    let path = text.split('`').nth(1).unwrap().replace("$HOME", home.root.as_str());
    assert!(
        home.read_file(home.get_path(".claude/skills/sweep").join(path)).contains("Cook rice."),
        "{text}"
    );
}

#[test]
fn modes_nested_symlinks_and_empty_directories_are_preserved_across_file_systems() {
    for revert_command in ["undo --yes", "eject --yes"] {
        let home = create_lazy_group_fixture();
        home.write_file(format!("{RICE_PATH}/scripts/run.sh"), "echo done\n")
            .write_file(format!("{RICE_PATH}/sealed/key"), "k")
            .create_symlink(format!("{RICE_PATH}/run"), "scripts/run.sh");
        home.run_shell(&format!("cd {RICE_PATH}; chmod 755 scripts/run.sh; chmod 400 sealed/key; chmod 700 sealed; mkdir empty"));
        let tree_before = home.read_tree();
        home.run_with_fault("cross-device", "apply --yes").assert_exit_code(0);
        let tree_after = home.read_tree();
        for (path, summary) in tree_before.iter().filter(|(path, _)| path.starts_with(RICE_PATH)) {
            assert_eq!(
                tree_after.get(&path.replace(RICE_PATH, RICE_LIBRARY_PATH)),
                Some(summary),
                "{path}"
            );
        }
        home.run_with_fault("cross-device", revert_command).assert_exit_code(0);
        home.assert_tree_unchanged_except_backups(&tree_before);
    }
}

#[test]
fn deleting_a_group_restores_the_roots_and_the_settings() {
    let home = create_lazy_group_fixture();
    home.write_file(SETTINGS_FILE, "{\n\t\"model\": \"large\"\n}")
        .create_symlink(".agents/skills/cook-rice", "../../.claude/skills/cook-rice");
    let tree_before = home.read_tree();
    home.apply_manifest();
    home.write_manifest("").apply_manifest();
    let mut remaining = diff_trees(&tree_before, &home.read_tree());
    remaining.retain(|line| !line.starts_with("+ .local") && !line.contains(LOCK));
    assert_eq!(remaining, [""; 0]);
    assert_eq!(home.list_names(LIBRARY), [""; 0]);
    assert_eq!(home.find_files_containing(BUILD, "kitchen"), [""; 0]);
}

#[test]
fn adopt_all_moves_resident_skills_and_links_them_back() {
    let home = create_lazy_group_fixture();
    let tree_before = home.read_tree();
    home.append_to_file(MANIFEST, "adopt all\nlibrary \"~/dotfiles/skills\"\n").apply_manifest();
    assert_eq!(home.list_names("dotfiles/skills"), ["cook-beans", "cook-rice", "sweep"]);
    assert_eq!(
        home.read_symlink_target(".claude/skills/sweep").unwrap(),
        "../../dotfiles/skills/sweep"
    );
    home.write_skill(".claude/skills/mop", "Mop the floor.")
        .run_skillc("check")
        .assert_exit_code(1);
    home.apply_manifest();
    assert!(home.read_file("dotfiles/skills/mop/SKILL.md").contains("Mop the floor."));
    home.run_skillc("remove mop --yes").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&tree_before);
}

#[test]
fn links_copy_writes_no_link_and_keeps_copies_current() {
    let home = create_lazy_group_fixture();
    home.write_file("work/app/README.md", "");
    let tree_before = home.read_tree();
    home.append_to_file(MANIFEST, "links copy\nscope \"~/work/app\" {\n    use cook-rice\n}\n")
        .apply_manifest();
    assert_eq!(home.read_tree().values().find(|what| what.starts_with("->")), None);
    assert!(home.read_file(STUB_FILE).contains("cook-rice"));
    let copy = get_skill_file("work/app/.claude/skills/cook-rice");
    home.append_to_file(get_skill_file(RICE_LIBRARY_PATH), "Add salt.\n").apply_manifest();
    assert!(home.read_file(&copy).contains("Add salt."));
    home.write_skill(RICE_LIBRARY_PATH, "Cook rice.").apply_manifest();
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn without_grants_the_settings_are_unchanged_and_the_rule_is_printed() {
    let home = create_lazy_group_fixture();
    home.append_to_file(MANIFEST, "grant-reads #false\n");
    home.apply_manifest().assert_contains("Read(~/.local/share/skillc/library/**)");
    assert_eq!(home.list_names(".claude"), ["skills"]);
    home.write_manifest(LAZY_MANIFEST).apply_manifest();
    assert!(home.read_file(SETTINGS_FILE).contains("Read("));
}

#[test]
fn remove_backs_up_and_unregisters_a_skill_and_undo_restores_it() {
    let home = create_applied_fixture();
    home.append_to_file(MANIFEST, "exception cook-beans mode=resident // daily\n").apply_manifest();
    let (manifest, before) = (home.read_file(MANIFEST), home.read_tree());
    home.run_skillc("remove cook-beans").assert_exit_code(2).assert_contains("--yes");
    home.run_skillc("remove cook-bean --yes").assert_exit_code(2).assert_contains("cook-beans");
    home.run_skillc("remove cook-beans sweep --yes").assert_exit_code(0);
    assert!(!home.get_path(BEANS_PATH).exists());
    assert_eq!(home.find_files_containing(BACKUPS, "Steps of").len(), 2);
    assert!(!(home.read_file(MANIFEST) + &home.read_file(LOCK)).contains("cook-beans"));
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert_eq!(home.read_file(MANIFEST), manifest);
    home.assert_tree_unchanged(&before);
}

#[test]
fn removing_the_last_member_removes_the_stub() {
    let home = create_applied_fixture();
    home.run_skillc("remove cook-beans cook-rice --yes").assert_exit_code(0);
    assert_eq!(home.list_names(".claude/skills"), ["sweep"]);
    home.run_skillc("check").assert_exit_code(0);
}
