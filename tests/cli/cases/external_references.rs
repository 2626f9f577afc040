//! External references to a skill's path: git, hooks, symlinks and other profiles.

use super::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, SETTINGS_FILE, create_applied_fixture,
    create_lazy_group_fixture,
};
use crate::home::{STATE_DIRECTORY, TestHome};

#[test]
fn a_submodule_is_not_moved_and_a_moved_clone_is_reported() {
    let home = create_lazy_group_fixture();
    home.write_file(format!("{RICE_PATH}/.git"), "gitdir: ../../.git/modules/rice\n");
    home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("git submodule");
    home.write_manifest("budget { description chars=5 }\n").apply_manifest();
    assert_eq!(home.read_symlink_target(RICE_PATH), None);

    home.run_shell(&format!("rm {RICE_PATH}/.git && git init -q {RICE_PATH}"));
    home.write_manifest(LAZY_MANIFEST)
        .apply_manifest()
        .assert_contains("git -C ~/.local/share/skillc/library/cook-rice pull");
}

#[test]
fn a_hook_or_an_import_keeps_its_skill_in_place() {
    let home = create_lazy_group_fixture();
    home.write_file(
        SETTINGS_FILE,
        r#"{"statusLine": {"command": "sh ~/.claude/skills/cook-rice/status.sh"}}"#,
    );
    home.write_file(".claude/CLAUDE.md", "See @~/.claude/skills/cook-beans/SKILL.md\n");
    home.apply_manifest()
        .assert_contains("~/.claude/settings.json hard-codes")
        .assert_contains("~/.claude/CLAUDE.md hard-codes");
    assert_eq!(
        home.list_names(".claude/skills"),
        ["cook-beans", "cook-rice", "kitchen", "skillc", "sweep"]
    );
    home.write_manifest("exception cook-rice mode=off\n")
        .apply_manifest()
        .assert_contains("will no longer exist");
}

#[test]
fn items_that_cannot_be_hidden_are_reported() {
    let home = TestHome::new();
    home.write_skill(".agents/skills/pack/a", "Does a.")
        .write_file(".agents/skills/pack/.git/HEAD", "ref: refs/heads/main\n")
        .write_skill(".agents/skills/suite", "A suite.")
        .write_skill(".agents/skills/suite/qa", "Checks.");
    home.create_symlink(".agents/skills/qa", "suite/qa")
        .write_file("team/lint.md", "Lint.\n")
        .create_symlink(".claude/commands/team", "../../team");
    home.write_manifest(
        "default mode=off\nexception suite mode=resident\ngroup g mode=off { commands \"*\" }\n",
    );
    home.run_skillc("apply --yes")
        .assert_exit_code(1)
        .assert_contains("skills inside ~/.agents/skills/pack")
        .assert_contains("`qa`, which is inside");
    home.run_skillc("check").assert_exit_code(1);
    assert_eq!(home.get_listing("claude", ""), "");
}

#[test]
fn the_skills_inside_a_lazy_suite_are_indexed() {
    let home = create_lazy_group_fixture();
    home.write_skill(format!("{RICE_PATH}/sushi"), "Season rice for sushi.").apply_manifest();
    assert!(
        home.read_file(super::STUB_FILE).contains("- cook-rice/sushi: Season rice for sushi.\n")
    );
}

#[test]
fn symlinks_into_a_moved_skill_are_retargeted_and_restored() {
    let home = create_lazy_group_fixture();
    home.create_symlink(".claude/commands/rice", "../skills/cook-rice");
    home.create_symlink(".claude/skills/sweep/rice.md", "../cook-rice/SKILL.md");
    home.write_file(".claude/skills/_shared/salt.md", "Salt.")
        .create_symlink(format!("{RICE_PATH}/salt.md"), "../_shared/salt.md");
    let tree_before = home.read_tree();
    home.apply_manifest();
    assert_eq!(home.find_broken_symlinks(), Vec::<String>::new());
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn switching_profile_restores_the_old_profiles_skills_and_removes_its_stub() {
    let home = TestHome::new();
    home.write_skill("work/skills/w", "Works.")
        .write_skill(".claude/skills/p", "Plays.")
        .write_manifest("default mode=lazy\n");
    home.run_command(
        home.create_skillc_command("apply --yes").env("CLAUDE_CONFIG_DIR", home.get_path("work")),
    )
    .assert_exit_code(0);
    home.apply_manifest().assert_contains("no longer managed");
    assert_eq!(home.list_names("work/skills"), ["w"]);
}

#[test]
fn a_changed_data_directory_is_reported() {
    let home = create_lazy_group_fixture();
    home.run_command(
        home.create_skillc_command("apply --yes").env("XDG_DATA_HOME", home.get_path("data")),
    )
    .assert_exit_code(0);
    home.run_skillc("apply --yes")
        .assert_exit_code(2)
        .assert_contains("set XDG_DATA_HOME to ~/data");
}

#[test]
fn a_deleted_scope_is_not_recreated_and_blocks_no_command() {
    let home = create_lazy_group_fixture();
    home.run_shell("git init -q app");
    home.write_manifest("exception cook-rice mode=off\nscope \"~/app\" { use cook-rice }\n")
        .apply_manifest();
    home.write_manifest("exception cook-rice mode=off\n").apply_manifest();
    home.run_shell("rm -rf app");
    home.run_skillc("undo --yes").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0).assert_contains("~/app");
    assert!(!home.get_path("app").exists());
}

#[test]
fn a_project_symlink_to_a_used_skill_is_not_a_conflict() {
    let home = create_lazy_group_fixture();
    home.create_symlink("app/.claude/skills/cook-rice", "../../../.claude/skills/cook-rice");
    home.write_manifest("exception cook-rice mode=off\nscope \"~/app\" { use cook-rice }\n");
    home.apply_manifest().assert_not_contains("takes precedence");
    assert_eq!(home.find_broken_symlinks(), Vec::<String>::new());
}

#[test]
fn a_copy_is_updated_when_the_executable_bit_changes() {
    let home = create_lazy_group_fixture();
    home.write_file(format!("{RICE_PATH}/run.sh"), "true\n")
        .write_manifest("links copy\nadopt all\n")
        .apply_manifest();
    home.run_shell(&format!("chmod +x {RICE_LIBRARY_PATH}/run.sh"));
    home.apply_manifest();
    home.run_shell(&format!("test -x {RICE_PATH}/run.sh")).assert_exit_code(0);
}

#[test]
fn an_overlay_whose_original_is_missing_is_backed_up() {
    let home = create_applied_fixture();
    home.write_manifest("exception cook-rice description=Rice\n").apply_manifest();
    home.run_shell(&format!("rm -r {RICE_LIBRARY_PATH}"));
    home.run_skillc("apply --yes").assert_exit_code(1);
    assert_eq!(
        home.find_files_containing(format!("{STATE_DIRECTORY}/backups"), "Steps of cook-rice")
            .len(),
        1
    );
}

#[test]
fn a_skill_that_its_installer_removed_is_reported() {
    let home = create_lazy_group_fixture();
    home.write_manifest("budget { description chars=20 }\n").apply_manifest();
    home.run_shell("rm .claude/skills/sweep");
    home.run_skillc("check")
        .assert_exit_code(1)
        .assert_contains("`skillc remove sweep` uninstalls it");
}

#[test]
fn a_budget_skips_frontmatter_that_cannot_be_edited() {
    let home = create_lazy_group_fixture();
    home.write_file(
        ".claude/skills/odd/SKILL.md",
        "---\n{name: odd, description: A long text in a flow mapping.}\n---\n",
    );
    home.write_manifest("budget { description chars=16 }\n").apply_manifest();
    assert_eq!(home.read_symlink_target(".claude/skills/odd"), None);
    assert!(home.get_listing("claude", "").contains("- sweep: Sweep the floor.\n"));
}
