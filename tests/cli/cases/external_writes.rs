//! What git, installers and macOS write in and around a skill that moves.

use super::{
    BEANS_PATH, LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, create_applied_fixture,
    create_lazy_group_fixture, get_skill_file,
};
use crate::home::{BACKUPS, BUILD, LIBRARY, LOCK, TestHome};

#[test]
fn worktrees_stay_connected_through_apply_undo_and_eject() {
    let home = create_lazy_group_fixture();
    home.run_shell(&format!(
        "git init -q {RICE_PATH}; git -C {RICE_PATH} add -A; git -C {RICE_PATH} commit -qm first
         git -C {RICE_PATH} worktree add -q ~/feature
         mv {BEANS_PATH} repo; git init -q repo; git -C repo add -A; git -C repo commit -qm first
         git -C repo worktree add -q ~/{BEANS_PATH}"
    ));
    for command in ["apply --yes", "undo --yes", "apply --yes", "eject --yes"] {
        home.run_skillc(command).assert_exit_code(0);
        home.run_shell("git -C feature worktree list; git -C repo worktree list")
            .assert_not_contains("prunable");
        assert_eq!(home.get_path(RICE_PATH).exists(), command != "apply --yes");
    }
}

#[test]
fn files_written_after_a_move_are_reported_and_merged() {
    for (command, directory) in [("apply --yes", RICE_LIBRARY_PATH), ("eject --yes", RICE_PATH)] {
        let home = create_lazy_group_fixture();
        home.write_file(format!("{RICE_PATH}/scripts/first.sh"), "partial").apply_manifest();
        home.write_file(format!("{RICE_PATH}/scripts/first.sh"), "complete");
        home.write_file(format!("{RICE_PATH}/scripts/second.sh"), "second");
        home.run_skillc("check")
            .assert_exit_code(1)
            .assert_contains("written to its root after it moved");
        home.run_skillc(command).assert_exit_code(0);
        assert_eq!(home.list_names(directory), ["SKILL.md", "scripts"]);
        assert_eq!(home.read_file(format!("{directory}/scripts/first.sh")), "complete");
        assert_eq!(home.read_file(format!("{directory}/scripts/second.sh")), "second");
        assert_eq!(home.find_files_containing(BACKUPS, "partial").len(), 1);
        home.apply_manifest();
        home.write_skill(RICE_PATH, "Steam rice.").apply_manifest();
    }
}

#[test]
fn a_reinstall_names_the_files_that_only_the_replaced_copy_had() {
    for command in ["apply --yes", "eject --yes"] {
        let home = create_lazy_group_fixture();
        home.write_file(format!("{RICE_PATH}/.env"), "KEY=secret\n").apply_manifest();
        home.write_skill(RICE_PATH, "Steam rice.")
            .run_skillc(command)
            .assert_exit_code(0)
            .assert_contains(".env")
            .assert_not_contains("secret");
        assert_eq!(home.find_files_containing(BACKUPS, "KEY=secret").len(), 1);
    }
}

#[test]
fn a_retargeted_symlink_is_an_update() {
    let home = TestHome::new();
    home.write_manifest(LAZY_MANIFEST);
    for (generation, description) in [(1, "Boil."), (2, "Steam."), (3, "Steam."), (1, "Boil.")] {
        let target = format!("store/{generation}/cook-rice");
        home.write_skill(&target, description)
            .create_symlink(RICE_PATH, home.get_path(&target))
            .apply_manifest();
        assert_eq!(
            home.get_path(RICE_LIBRARY_PATH).canonicalize_utf8().unwrap(),
            home.get_path(&target)
        );
    }
}

#[test]
fn macos_metadata_neither_fails_check_nor_blocks_eject() {
    let home = create_lazy_group_fixture();
    home.write_file(".claude/agents/lint.md", "---\nname: lint\ndescription: Lints.\n---\n");
    let rules = "exception lint mode=off\nexception sweep description=\"Sweep.\"\n";
    home.write_manifest(format!("{LAZY_MANIFEST}{rules}")).apply_manifest();
    home.run_shell(
        r#"for directory in $(find .claude .local -type d); do
        for name in .DS_Store ._SKILL.md ._lint.md; do printf '\0\5' > "$directory/$name"; done
        done"#,
    );
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("plan --exit-code").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0);
    assert!(home.read_file(get_skill_file(RICE_PATH)).contains("Cook rice."));
    assert!(!home.get_path(BUILD).exists() && !home.get_path(LIBRARY).exists());
}

#[test]
fn a_locked_hash_that_includes_apple_double_files_stays_valid() {
    let home = create_applied_fixture();
    let document = home.read_file(get_skill_file(RICE_LIBRARY_PATH));
    let compute_hash = |files: &[(&str, &str)]| {
        let mut hasher = blake3::Hasher::new();
        for (name, text) in files {
            hasher.update(name.as_bytes()).update(b"\0");
            hasher.update(blake3::hash(text.as_bytes()).as_bytes());
        }
        hasher.finalize().to_hex().to_string()
    };
    let current_hash = compute_hash(&[("SKILL.md", &document)]);
    let legacy_hash = compute_hash(&[("._SKILL.md", "\0"), ("SKILL.md", &document)]);
    assert!(home.read_file(LOCK).contains(&current_hash), "{}", home.read_file(LOCK));
    home.write_file(format!("{RICE_LIBRARY_PATH}/._SKILL.md"), "\0");
    home.write_file(LOCK, home.read_file(LOCK).replace(&current_hash, &legacy_hash));
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_library_path_with_special_characters_is_quoted() {
    let home = create_lazy_group_fixture();
    let commands = "sh ../cook-rice/x.sh\nsh \"../cook-rice/x.sh\"\nsh '../cook-rice/x.sh'\n";
    home.write_file(format!("{RICE_PATH}/x.sh"), "printf ok")
        .write_file(".claude/skills/sweep/commands.md", commands)
        .append_to_file(
            get_skill_file(".claude/skills/sweep"),
            "See [rice](../cook-rice/SKILL.md).\n",
        );
    home.write_manifest(format!("library \"~/Ada's $lib (1)\"\n{LAZY_MANIFEST}"))
        .apply_manifest()
        .assert_not_contains("warning");
    assert_eq!(home.run_shell("sh .claude/skills/sweep/commands.md").stdout, "okokok");
    let document = home.read_file(get_skill_file(".claude/skills/sweep"));
    assert!(document.contains("/Ada%27s%20%24lib%20%281%29/cook-rice/SKILL.md)"), "{document}");
}
