//! Home directories whose files are symlinks into a dotfiles checkout.

use super::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, SETTINGS_FILE, STUB_FILE,
    create_lazy_group_fixture, get_skill_file,
};
use crate::home::{BACKUPS, LOCK, MANIFEST, TestHome};

#[test]
fn symlinked_root_manifest_lock_and_settings_remain_symlinks() {
    let home = TestHome::new();
    let symlinks = [
        (".claude/skills", "../dotfiles/deep/skills"),
        (SETTINGS_FILE, "../dotfiles/settings.json"),
        (MANIFEST, "../../dotfiles/skills.kdl"),
        (LOCK, "../../dotfiles/skills.lock"),
    ];
    home.write_skill("dotfiles/deep/skills/cook-rice", "Cook rice.")
        .write_file("dotfiles/settings.json", "{}\n")
        .write_file("dotfiles/skills.kdl", LAZY_MANIFEST)
        .write_file("dotfiles/skills.lock", "version = 1\n");
    for (path, target) in symlinks {
        home.create_symlink(path, target);
    }
    let tree_before = home.read_tree();
    home.apply_manifest();
    for (path, target) in symlinks {
        assert_eq!(home.read_symlink_target(path).as_deref(), Some(target));
    }
    assert!(
        home.read_file(STUB_FILE).contains("cook-rice")
            && home.read_file(LOCK).contains("cook-rice")
    );
    assert!(home.read_file("dotfiles/settings.json").contains("Read("));
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
    home.run_skillc("undo --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn a_skill_in_a_checkout_is_linked_to_and_never_moved() {
    let home = TestHome::new();
    home.write_skill("dotfiles/cook-rice", "Cook rice.")
        .create_symlink(RICE_PATH, "../../dotfiles/cook-rice")
        .write_manifest(LAZY_MANIFEST);
    home.apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), ["kitchen", "skillc"]);
    assert!(home.read_file(get_skill_file(RICE_LIBRARY_PATH)).contains("Cook rice."));
    home.run_skillc("remove cook-rice --yes").assert_exit_code(0);
    assert_eq!(home.find_files_containing("", "Steps of"), ["dotfiles/cook-rice/SKILL.md"]);
}

#[test]
fn a_directory_of_file_symlinks_still_resolves_and_may_be_recreated() {
    let home = TestHome::new();
    home.write_skill("dotfiles/cook-rice", "Cook rice.")
        .write_file("dotfiles/cook-rice/ref/pot.md", "A pot.");
    let create_symlinks = || {
        home.create_symlink(get_skill_file(RICE_PATH), "../../../dotfiles/cook-rice/SKILL.md")
            .create_symlink(
                format!("{RICE_PATH}/ref/pot.md"),
                "../../../../dotfiles/cook-rice/ref/pot.md",
            )
    };
    let tree_before = create_symlinks().write_manifest(LAZY_MANIFEST).read_tree();
    home.apply_manifest();
    create_symlinks().apply_manifest();
    let backups = home.list_names(BACKUPS);
    create_symlinks().apply_manifest();
    assert_eq!(home.list_names(BACKUPS), backups);
    assert_eq!(home.list_names(".claude/skills"), ["kitchen", "skillc"]);
    assert_eq!(home.read_file(format!("{RICE_LIBRARY_PATH}/ref/pot.md")), "A pot.");
    home.write_skill("dotfiles/cook-rice", "Steam rice.").apply_manifest();
    assert!(home.read_file(STUB_FILE).contains("Steam rice."));
    home.write_skill("dotfiles/cook-rice", "Cook rice.")
        .run_skillc("eject --yes")
        .assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&tree_before);
}

#[test]
fn the_plan_marks_what_git_tracks() {
    let home = create_lazy_group_fixture();
    home.run_shell("cd .claude; git init -q; git add skills/cook-rice; git commit -qm Rice");
    let plan = home.run_skillc("plan -v").assert_exit_code(0).stdout;
    let marked: Vec<_> = plan.lines().filter(|line| line.contains("tracked")).collect();
    assert!(marked.iter().any(|line| line.contains("cook-rice")), "{plan}");
    assert!(!marked.iter().any(|line| line.contains("cook-beans")), "{plan}");
    home.run_skillc("plan").assert_contains("tracked");
}

#[test]
fn instruction_files_with_one_canonical_path_get_one_block() {
    let home = create_lazy_group_fixture();
    home.write_file("dotfiles/rules.md", "Be brief.\n")
        .create_symlink(".claude/CLAUDE.md", "../dotfiles/rules.md")
        .create_symlink(".codex/AGENTS.md", "../dotfiles/rules.md")
        .create_symlink(".agents/skills/sweep", "../../.claude/skills/sweep")
        .write_manifest("exception sweep mode=pointer\n")
        .apply_manifest();
    home.append_to_file("dotfiles/rules.md", "Be kind.\n").apply_manifest();
    let rules = home.read_file(".codex/AGENTS.md");
    assert_eq!(rules.matches("Sweep the floor.").count(), 1, "{rules}");
    assert!(rules.starts_with("Be brief.\n") && rules.ends_with("Be kind.\n"), "{rules}");
    home.run_skillc("eject --yes").assert_exit_code(0);
    assert_eq!(home.read_file(".claude/CLAUDE.md"), "Be brief.\nBe kind.\n");
    assert!(
        home.read_symlink_target(".claude/CLAUDE.md")
            .and(home.read_symlink_target(".codex/AGENTS.md"))
            .is_some()
    );
}
