//! Unmanaged symlinks, and symlinks that a harness does not follow.

use super::{LAZY_MANIFEST, create_lazy_group_fixture};
use crate::home::{LIBRARY, MANIFEST, TestHome};

#[test]
fn only_the_last_symlink_of_a_chain_is_retargeted() {
    let home = create_lazy_group_fixture();
    home.append_to_file(MANIFEST, "harnesses claude\n")
        .create_symlink(".agents/skills/first", "../../.gemini/skills/second")
        .create_symlink(".gemini/skills/second", "../../.claude/skills/cook-rice")
        .apply_manifest();
    assert_eq!(
        home.read_symlink_target(".agents/skills/first").unwrap(),
        "../../.gemini/skills/second"
    );
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
}

#[test]
fn a_retargeted_symlink_resolves_to_the_selected_copy() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/stew", "Stew beans.")
        .write_skill("checkout/stew", "Stew plums.")
        .create_symlink(".agents/skills/stew", "../../checkout/stew")
        .create_symlink(".cursor/skills/mine", "../../.claude/skills/stew");
    for (root, expected) in [(".agents", "plums"), (".claude", "beans")] {
        let rule = format!("exception stew mode=off from=\"~/{root}/skills\"");
        home.write_manifest(format!("harnesses claude codex\n{rule}\n")).apply_manifest();
        assert!(home.read_file(".cursor/skills/mine/SKILL.md").contains(expected));
    }
}

#[test]
fn a_symlink_that_resolves_through_a_managed_one_does_not_replace_it() {
    let home = TestHome::new();
    home.write_skill(format!("{LIBRARY}/stew"), "Stew beans.")
        .create_symlink(".gemini/skills/stew", "../../.agents/skills/stew")
        .write_manifest("harnesses claude gemini opencode\nroot \"~/.agents/skills\"\n")
        .apply_manifest();
    home.write_manifest("harnesses gemini codex\n").apply_manifest();
    home.write_manifest("").apply_manifest();
    assert_eq!(
        home.read_symlink_target(".gemini/skills/stew").unwrap(),
        "../../.agents/skills/stew"
    );
    assert_eq!(home.find_broken_symlinks(), [""; 0]);
}

#[test]
fn a_harness_that_rejects_symlinked_files_gets_regular_files() {
    let home = TestHome::new();
    let sweep = ".gemini/skills/sweep";
    home.write_skill(sweep, "Sweep the floor. Use when there are crumbs under the table.")
        .write_file(format!("{sweep}/rooms.json"), "[]")
        .write_file(format!("{sweep}/run.sh"), "")
        .write_skill("dotfiles/cook-rice", "Cook rice.")
        .create_symlink(".gemini/skills/cook-rice/SKILL.md", "../../../dotfiles/cook-rice/SKILL.md")
        .write_manifest(format!("{LAZY_MANIFEST}exception sweep description=\"Sweep.\"\n"));
    home.append_to_file(MANIFEST, "harnesses gemini opencode\n")
        .create_symlink(".agents/skills/cook-rice", "../../.gemini/skills/cook-rice");
    home.run_shell(&format!("chmod +x {sweep}/run.sh"));
    home.apply_manifest();
    assert!(home.read_file(".config/opencode/opencode.json").contains("~/dotfiles/cook-rice/*"));
    assert_eq!(home.read_symlink_target(format!("{sweep}/rooms.json")), None);
    assert_eq!(home.read_file(format!("{sweep}/rooms.json")), "[]");
    assert!(home.read_symlink_target(format!("{sweep}/run.sh")).is_some());
    assert!(
        home.read_file(".gemini/skills/kitchen/SKILL.md")
            .contains("$HOME/dotfiles/cook-rice/SKILL.md")
    );
}

#[test]
fn undo_retargets_a_symlink_created_inside_a_skill_after_the_apply() {
    let home = super::create_applied_fixture();
    let symlink = ".claude/skills/sweep/rice.md";
    home.create_symlink(symlink, home.get_path(LIBRARY).join("cook-rice/SKILL.md"));
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert!(home.read_file(symlink).contains("Cook rice."));
}

#[test]
fn an_apply_that_repairs_a_broken_symlink_converges_in_one_run() {
    let home = TestHome::new();
    home.write_skill(format!("{LIBRARY}/stew"), "Stew beans.")
        .create_symlink(".gemini/skills/alias", "../../.claude/skills/stew")
        .write_manifest("harnesses claude gemini\nexception stew description=\"Stew.\"\n")
        .apply_manifest();
    assert!(!home.read_file(".gemini/skills/alias/SKILL.md").contains("beans"));
}
