//! The lock decides which harnesses see a skill, on every machine that shares the library.

use crate::home::{LOCK, MANIFEST, TestHome};

const SHARED_LIBRARY_MANIFEST: &str = "harnesses claude codex\nlibrary \"library\"\nadopt all\n";

fn create_first_machine(rules: &str) -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/only-claude", "For Claude Code.")
        .write_skill(".codex/skills/only-codex", "For Codex.")
        .write_skill(".agents/skills/category/nested", "In a subdirectory.")
        .write_skill(".agents/skills/both", "For both.")
        .create_symlink(".claude/skills/both", "../../.agents/skills/both")
        .write_manifest(format!("{SHARED_LIBRARY_MANIFEST}{rules}"))
        .apply_manifest();
    home
}

/// Copies the manifest, the lock and the library.
fn copy_configuration(from: &TestHome, to: &TestHome) {
    to.run_shell(&format!("mkdir -p .config; cp -R {}/.config/skillc .config/", from.root));
}

#[track_caller]
fn assert_same_listings(first: &TestHome, second: &TestHome) {
    for harness in ["claude", "codex"] {
        assert_eq!(second.get_listing(harness, ""), first.get_listing(harness, ""), "{harness}");
    }
}

#[test]
fn a_second_machine_gets_the_same_listings_and_keeps_the_lock() {
    for rules in ["", "group tools mode=lazy {\n skills only-codex nested\n}\n"] {
        let (first, second) = (create_first_machine(rules), TestHome::new());
        copy_configuration(&first, &second);
        second.apply_manifest();
        assert_eq!(second.read_file(LOCK), first.read_file(LOCK));
        assert_same_listings(&first, &second);
        assert_eq!(second.list_names(".claude/skills"), ["both", "only-claude"]);
    }
}

#[test]
fn a_root_added_on_the_second_machine_reaches_the_first() {
    let (first, second) = (create_first_machine(""), TestHome::new());
    copy_configuration(&first, &second);
    second.write_skill(".claude/skills/only-codex", "For Codex.").apply_manifest();
    copy_configuration(&second, &first);
    first.apply_manifest();
    assert_eq!(first.read_file(LOCK), second.read_file(LOCK));
    assert!(first.get_listing("claude", "").contains("only-codex"));
    assert_same_listings(&first, &second);
}

#[test]
fn root_names_do_not_depend_on_environment_variables() {
    let (first, second) = (create_first_machine(""), TestHome::new());
    copy_configuration(&first, &second);
    let mut command = second.create_skillc_command("apply --yes");
    second.run_command(command.env("CODEX_HOME", second.get_path("work"))).assert_exit_code(0);
    assert_eq!(second.list_names("work/skills"), ["only-codex"]);
    assert_eq!(second.read_file(LOCK), first.read_file(LOCK));
}

#[test]
fn a_locked_root_outside_every_known_root_is_ignored() {
    let (first, second) = (create_first_machine(""), TestHome::new());
    copy_configuration(&first, &second);
    let lock = second.read_file(LOCK).replace("~/.codex/skills", "~/.codex/skills/../../outside");
    second.write_file(LOCK, lock).apply_manifest();
    assert!(!second.get_path("outside").exists());
}

#[test]
fn a_skill_restored_to_its_root_has_no_locked_roots() {
    let home = create_first_machine("budget { catalogue tokens=9000 }\n");
    home.write_manifest(home.read_file(MANIFEST).replace("adopt all\n", "")).apply_manifest();
    let lock = home.read_file(LOCK);
    assert!(lock.contains("only-codex") && !lock.contains("roots"), "{lock}");
}

#[test]
fn an_item_that_leaves_a_moving_library_loses_its_locked_roots() {
    let home = TestHome::new();
    let skill = "---\nname: greet\ndescription: Greets.\n---\n$ARGUMENTS\n";
    home.write_file(".claude/skills/greet/SKILL.md", skill)
        .write_manifest("harnesses claude\nexception greet mode=off\n")
        .apply_manifest();
    assert!(home.read_file(LOCK).contains("roots"));
    home.write_manifest("harnesses claude\nlibrary \"~/moved\"\ndefault mode=lazy\n")
        .apply_manifest();
    assert!(!home.read_file(LOCK).contains("roots"), "{}", home.read_file(LOCK));
}

#[test]
fn a_copy_that_replaces_a_deleted_library_copy_reaches_the_locked_roots_in_one_apply() {
    let home = TestHome::new();
    let rule = "exception pdf description=\"Short.\"\n";
    home.write_skill(".claude/skills/pdf", "Fills forms.")
        .write_skill(".codex/skills/pdf", "Fills forms.")
        .write_manifest(format!("harnesses claude\n{rule}"))
        .apply_manifest();
    home.run_shell("rm -r .local/share/skillc/library/pdf");
    home.write_manifest(format!("harnesses claude codex\n{rule}")).apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "- pdf: Short.\n");
}
