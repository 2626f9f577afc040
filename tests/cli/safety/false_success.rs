//! A command that leaves skills unusable or out of date must not report success.

use super::disclosure::commit_source;
use crate::cases::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, SETTINGS_FILE, create_applied_fixture,
    create_lazy_group_fixture,
};
use crate::home::{LIBRARY, LOCK, STATE_DIRECTORY, TestHome};

#[test]
fn every_writing_command_refuses_while_the_library_is_unmounted() {
    for mount_point in ["volume", "volume/library"] {
        let home = create_lazy_group_fixture();
        home.run_shell("mkdir -p volume/library");
        let initial_tree = home.read_tree();
        home.write_manifest(format!("{LAZY_MANIFEST}library \"~/volume/library\"\n"))
            .apply_manifest();
        home.run_shell(&format!("mv {mount_point} unmounted && mkdir {mount_point}"));
        let unmounted_tree = home.read_tree();
        home.run_skillc("eject --yes")
            .assert_exit_code(1)
            .assert_contains("cannot restore 2 items")
            .assert_not_contains("Ejected");
        home.run_skillc("undo --yes")
            .assert_exit_code(2)
            .assert_contains("~/volume/library is absent");
        home.run_skillc("apply --yes --locked")
            .assert_exit_code(1)
            .assert_contains("~/volume/library is absent");
        home.run_skillc("check --brief")
            .assert_exit_code(0)
            .assert_contains("2 locked skills cannot be found");
        home.assert_tree_unchanged(&unmounted_tree);

        home.run_shell(&format!("rmdir {mount_point} && mv unmounted {mount_point}"));
        home.run_skillc("eject --yes").assert_exit_code(0);
        home.assert_tree_unchanged(&initial_tree);
    }
}

#[test]
fn a_missing_skill_fails_plan_and_apply_and_eject_must_be_told_to_drop_it() {
    let home = create_applied_fixture();
    home.run_shell(&format!("rm -r {RICE_LIBRARY_PATH}"));
    for command in ["plan", "plan --json", "apply --yes --locked", "apply --yes"] {
        home.run_skillc(command).assert_exit_code(1).assert_contains("locked but missing");
    }
    home.run_skillc("eject --yes").assert_exit_code(1).assert_contains("`cook-rice` is missing");
    home.run_skillc("eject --yes --overwrite cook-rice").assert_exit_code(0);
    assert_eq!(home.list_names(".claude/skills"), ["cook-beans", "sweep"]);
}

#[test]
fn eject_on_a_second_machine_leaves_every_skill_in_a_root() {
    let home = TestHome::new();
    home.write_skill("dotfiles/library/cook-rice", "Cook rice.")
        .write_skill("dotfiles/library/sweep", "Sweep.");
    home.write_manifest(format!(
        "{LAZY_MANIFEST}harnesses claude\nlibrary \"~/dotfiles/library\"\nadopt all\n"
    ))
    .apply_manifest();
    home.run_skillc("eject --yes").assert_exit_code(0);
    assert_eq!(home.get_listing("claude", "."), "- cook-rice: Cook rice.\n- sweep: Sweep.\n");
}

#[test]
fn eject_removes_the_managed_block_after_the_state_is_lost() {
    for library in ["", "library \"~/library\"\n"] {
        let home = TestHome::new();
        home.write_skill(RICE_PATH, "Cook rice.").write_file(".claude/CLAUDE.md", "My notes.\n");
        home.write_manifest(format!("default mode=pointer\n{library}")).apply_manifest();
        home.run_shell(&format!("rm -r {STATE_DIRECTORY}"));
        home.run_skillc("eject --yes").assert_exit_code(0);
        assert_eq!(home.read_file(".claude/CLAUDE.md"), "My notes.\n");
        assert_eq!(home.get_listing("claude", "."), "- cook-rice: Cook rice.\n");
    }
}

#[test]
fn the_hook_reports_stubs_that_name_the_old_path_of_the_home() {
    let mut home = create_applied_fixture();
    home.run_shell("mv \"$HOME\" \"$HOME-renamed\"");
    home.root = format!("{}-renamed", home.root).into();
    home.run_skillc("check --brief")
        .assert_exit_code(0)
        .assert_contains("3 generated files must be regenerated");
    home.apply_manifest();
    assert_eq!(home.run_skillc("check --brief").stdout, "");
}

#[test]
fn apply_repairs_a_merged_lock_that_has_a_new_commit_and_an_old_hash() {
    let home = TestHome::new();
    commit_source(&home, "First.");
    home.write_manifest("source s git=\"~/source\"\n").apply_manifest();
    let old_lock = home.read_file(LOCK);
    commit_source(&home, "Second.");
    home.run_skillc("update --yes").assert_exit_code(0);
    let new_lock = home.read_file(LOCK);
    home.run_skillc("undo --yes").assert_exit_code(0);
    let find_commit =
        |lock: &str| lock.lines().find(|line| line.starts_with("commit")).unwrap().to_owned();
    home.write_file(LOCK, old_lock.replace(&find_commit(&old_lock), &find_commit(&new_lock)));

    home.run_skillc("check").assert_exit_code(1);
    home.run_skillc("apply --yes --locked")
        .assert_exit_code(1)
        .assert_contains("the lock would change");
    home.apply_manifest();
    assert_eq!(home.read_file(LOCK), new_lock);
    assert!(home.read_file(format!("{LIBRARY}/a/SKILL.md")).contains("Second."));
}

#[test]
fn a_hook_on_the_same_line_as_a_grant_keeps_its_skill_installed() {
    let home = create_lazy_group_fixture();
    let grants = r#""allow": ["Read(~/notes/**)", "Read(~/.claude/skills/cook-beans/**)"]"#;
    let hook = r#"{"Stop": [{"hooks": [{"type": "command", "command": "~/.claude/skills/cook-rice/run.sh"}]}]}"#;
    home.write_file(SETTINGS_FILE, format!(r#"{{"permissions": {{{grants}}}, "hooks": {hook}}}"#))
        .apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), ["cook-rice", "kitchen", "skillc", "sweep"]);
}

#[test]
fn disable_hides_a_group_of_agents_that_the_default_mode_does_not_cover() {
    let home = TestHome::new();
    home.write_file(".claude/agents/chef.md", "---\nname: chef\ndescription: Cooks.\n---\n")
        .write_file("app/file", "");
    home.write_manifest("default mode=off\ngroup staff {\n    agents chef\n}\n").apply_manifest();
    home.run_in("app", "disable staff --yes").assert_exit_code(0);
    assert!(home.read_file("app/.claude/settings.local.json").contains("Agent(chef)"));
}

#[test]
fn a_leak_is_reported_when_the_plan_needs_a_second_pass() {
    let home = create_applied_fixture();
    home.write_skill(RICE_PATH, "Cook rice.");
    // Restoring `cook-beans` repairs this symlink, which calls for the second pass.
    home.create_symlink(".claude/skills/beans", "cook-beans");
    home.write_manifest(format!("{LAZY_MANIFEST}exception cook-beans mode=resident\n"));
    home.run_skillc("check")
        .assert_exit_code(1)
        .assert_contains("`cook-rice` is lazy, but is back in a root");
    home.run_skillc("check --brief")
        .assert_exit_code(0)
        .assert_contains("1 hidden skill reappeared");
}

#[test]
fn a_symlink_inside_a_checkout_keeps_its_target_installed() {
    let home = TestHome::new();
    home.write_skill(RICE_PATH, "Cook rice.").write_skill("src/menu", "Plan a menu.");
    home.create_symlink(".claude/skills/menu", "../../src/menu")
        .create_symlink("src/menu/rice.md", "../../.claude/skills/cook-rice/SKILL.md");
    home.write_manifest("default mode=lazy\n").apply_manifest();
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_library_that_apply_emptied_is_not_reported_as_unmounted() {
    let home = create_lazy_group_fixture();
    home.apply_manifest();
    home.run_shell(&format!("rm -r {LIBRARY}/cook-rice"));
    home.write_manifest("").run_skillc("apply --yes").assert_contains("locked but missing");
    home.run_skillc("apply --yes").assert_contains("No changes").assert_not_contains("conflict");
}
