//! Roots that are symlinks, are shared, or contain broken symlinks.

use super::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, STUB_FILE, create_lazy_group_fixture,
    get_skill_file,
};
use crate::home::{LIBRARY, MANIFEST, TestHome};

#[test]
fn a_library_that_overlaps_a_root_is_rejected() {
    for library in ["~/.claude/skills", "~/.claude", "~/.claude/skills/lib", "~/shelf", "~/shelf/x"]
    {
        let home = create_lazy_group_fixture();
        home.create_symlink("shelf", ".claude/skills")
            .append_to_file(MANIFEST, &format!("library \"{library}\"\n"));
        let tree_before = home.read_full_tree();
        home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("library");
        assert_eq!(home.read_full_tree(), tree_before, "{library}");
    }
}

#[test]
fn a_root_that_is_a_symlink_to_the_library_is_rejected() {
    let home = TestHome::new();
    home.write_skill(RICE_LIBRARY_PATH, "Cook rice.")
        .create_symlink(".claude/skills", home.get_path(LIBRARY))
        .write_manifest(LAZY_MANIFEST);
    let tree_before = home.read_tree();
    home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("library");
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn a_root_that_is_a_symlink_to_another_is_preserved() {
    let home = TestHome::new();
    home.write_skill(".agents/skills/cook-rice", "Cook rice.")
        .create_symlink(".claude/skills", "../.agents/skills")
        .write_manifest(LAZY_MANIFEST);
    home.apply_manifest().assert_not_contains("warning");
    assert_eq!(home.read_symlink_target(".claude/skills").unwrap(), "../.agents/skills");
    assert_eq!(home.list_names(".agents/skills"), ["kitchen", "skillc"]);
    assert!(home.read_file(STUB_FILE).contains("- cook-rice: Cook rice."));
    assert_eq!(
        home.find_files_containing("", "Steps of cook-rice"),
        [get_skill_file(RICE_LIBRARY_PATH)]
    );
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
}

#[test]
fn unmanaged_harnesses_keep_a_skill_in_mode_off() {
    let home = TestHome::new();
    home.write_skill(".agents/skills/a", "Do a.")
        .create_symlink(".claude/skills/a", "../../.agents/skills/a")
        .create_symlink(".gemini/skills/a", "./../../.agents//skills/a/")
        .write_manifest("harnesses claude\nexception a mode=off\n");
    let tree_before = home.read_tree();
    home.apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), [""; 0]);
    for root in [".agents", ".gemini"] {
        assert!(home.read_file(format!("{root}/skills/a/SKILL.md")).contains("Steps of a."));
    }
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("undo --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn symlinks_in_unmanaged_roots_are_retargeted_to_a_moved_skill() {
    let home = create_lazy_group_fixture();
    home.create_symlink(".gemini/skills/cook-rice", "../../.claude/skills/./cook-rice/")
        .create_symlink(".gemini/skills/alias", home.get_path(RICE_PATH))
        .append_to_file(MANIFEST, "harnesses claude\n");
    let tree_before = home.read_tree();
    home.apply_manifest();
    assert_eq!(home.list_names(".gemini/skills"), ["alias", "cook-rice"]);
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn symlink_loops_and_broken_symlinks_are_reported_and_do_not_block_apply() {
    let home = create_lazy_group_fixture();
    home.create_symlink(format!("{RICE_PATH}/cook-rice"), "..")
        .create_symlink(".claude/skills/loop", "loop")
        .create_symlink(".claude/skills/gone", "/nowhere");
    home.run_skillc("plan")
        .assert_exit_code(1)
        .assert_contains("skills/loop is a symlink")
        .assert_contains("skills/gone is a symlink");
    home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("Applied");
    assert!(home.read_file(STUB_FILE).contains("an index of 2 skills"));
    assert_eq!(home.read_symlink_target(".claude/skills/loop").unwrap(), "loop");
    assert_eq!(home.read_symlink_target(".claude/skills/gone").unwrap(), "/nowhere");
}

#[test]
fn a_new_library_path_moves_the_skills_and_retargets_only_managed_symlinks() {
    let home = create_lazy_group_fixture();
    home.write_skill("code/theirs", "Not ours.")
        .create_symlink(".claude/skills/theirs", "../../code/theirs");
    home.write_file("work/app/README.md", "");
    home.append_to_file(MANIFEST, "scope \"~/work/app\" {\n    use cook-rice\n}\n")
        .apply_manifest();
    home.append_to_file(MANIFEST, "library \"~/shelf\"\n").apply_manifest();
    assert_eq!(home.find_files_containing("", "Steps of cook-rice"), ["shelf/cook-rice/SKILL.md"]);
    assert!(home.read_file("work/app/.claude/skills/cook-rice/SKILL.md").contains("Cook rice."));
    assert!(home.read_file(STUB_FILE).contains("$HOME/shelf/NAME"));
    assert_eq!(home.read_symlink_target(".claude/skills/theirs").unwrap(), "../../code/theirs");
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_renamed_home_is_repaired_and_can_be_ejected() {
    let (old, new) = (create_lazy_group_fixture(), TestHome::new());
    old.write_skill("code/theirs", "Not ours.")
        .create_symlink(".claude/skills/theirs", "../../code/theirs");
    let tree_before = old.read_tree();
    old.apply_manifest();
    std::fs::rename(&old.root, &new.root).unwrap();
    new.run_skillc("check").assert_exit_code(1);
    new.apply_manifest();
    assert!(new.read_file(STUB_FILE).contains(&format!("$HOME/{LIBRARY}/NAME")));
    assert_eq!(new.find_broken_symlinks(), [""; 0]);
    new.run_skillc("eject --yes").assert_exit_code(0);
    new.assert_tree_unchanged(&tree_before);
}

#[test]
fn an_agent_in_a_subdirectory_is_hidden_with_no_warning() {
    let home = super::create_applied_fixture();
    home.write_file(".claude/agents/team/chef.md", "---\nname: chef\ndescription: Cooks.\n---\n")
        .append_to_file(MANIFEST, "group staff mode=off { agents \"chef\" }\n");
    home.apply_manifest().assert_not_contains("warning");
    assert!(!home.get_path(".claude/agents/team/chef.md").exists());
}
