//! Files that the user cannot write are refused at plan time, and a move never widens access.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::{XattrFlags, getxattr, setxattr};

use crate::cases::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, SETTINGS_FILE, create_lazy_group_fixture,
};
use crate::home::{CommandOutput, LOCK, MANIFEST, TestHome, get_binary_path};

const NOBODY: u32 = 65534;

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Root ignores permissions, so under root the home is given to another user, who runs skillc.
fn drop_privileges(home: &TestHome) {
    home.run_shell(&format!("cp '{}' ../skillc", get_binary_path()));
    if is_root() {
        home.run_shell(&format!("chown -hR {NOBODY}:{NOBODY} .."));
    }
}

fn run_unprivileged(home: &TestHome, args: &str) -> CommandOutput {
    let mut command: Command = home.create_command(home.root.with_file_name("skillc").as_str());
    if is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    home.run_command(command.args(args.split_whitespace()))
}

fn get_mode(home: &TestHome, path: &str) -> u32 {
    home.get_path(path).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_skill_of_another_user_is_refused_and_later_commands_work() {
    let home = create_lazy_group_fixture();
    // Only root can create another user's files, and a user's FUSE mount admits nobody else.
    if !is_root() || home.ignores_case() {
        return;
    }
    drop_privileges(&home);
    home.run_shell(&format!("chown -R 0:0 {RICE_PATH}"));
    let initial_tree = home.read_tree();
    run_unprivileged(&home, "apply --yes")
        .assert_exit_code(1)
        .assert_contains("belongs to uid 0")
        .assert_contains("sudo chown");
    home.assert_tree_unchanged(&initial_tree);
    home.write_manifest(format!("{LAZY_MANIFEST}exception cook-rice mode=resident\n"));
    for command in ["apply --yes", "check", "eject --yes"] {
        run_unprivileged(&home, command).assert_exit_code(0);
    }
}

#[test]
fn symlinks_into_a_read_only_store_are_refused_or_supported_at_plan_time() {
    let home = create_lazy_group_fixture();
    if is_root() && home.ignores_case() {
        return;
    }
    home.write_file("../store/settings.json", "{}\n")
        .create_symlink(SETTINGS_FILE, "../../store/settings.json");
    home.run_shell(&format!(
        "mv {MANIFEST} ../store/a-skills.kdl && ln -s \"$HOME/../store/a-skills.kdl\" {MANIFEST}"
    ));
    drop_privileges(&home);
    home.run_shell("chmod a-w ../store");
    run_unprivileged(&home, "plan")
        .assert_exit_code(1)
        .assert_contains("it is read-only")
        .assert_contains("grant-reads #false");

    home.append_to_file(MANIFEST, "grant-reads #false\n");
    run_unprivileged(&home, "apply --yes").assert_exit_code(0);
    assert!(home.read_file(LOCK).contains("cook-rice"));
    run_unprivileged(&home, "check").assert_exit_code(0);
    home.run_shell("chmod u+w ../store");
}

#[test]
fn init_turns_off_grant_reads_for_a_read_only_settings_file() {
    let home = crate::init::create_large_home(".claude/skills");
    if is_root() && home.ignores_case() {
        return;
    }
    home.write_file("../store/settings.json", "{}\n")
        .create_symlink(SETTINGS_FILE, "../../store/settings.json");
    drop_privileges(&home);
    home.run_shell("chmod a-w ../store");
    run_unprivileged(&home, "init").assert_exit_code(0).assert_contains(
        "store/settings.json is read-only, so the manifest has `grant-reads #false`",
    );
    assert!(home.read_file(MANIFEST).contains("\ngrant-reads #false\n"));
    run_unprivileged(&home, "apply --yes").assert_exit_code(0);
    assert_eq!(home.read_file(SETTINGS_FILE), "{}\n");
    home.run_shell("chmod u+w ../store");
}

#[test]
fn a_library_is_no_more_readable_than_the_root_that_a_skill_left() {
    let home = create_lazy_group_fixture();
    home.run_shell("chmod 755 .. . && chmod 700 .claude && mkdir -p .local/share/skillc && chmod 755 .local/share/skillc");
    home.apply_manifest();
    assert_eq!(get_mode(&home, ".local/share/skillc"), 0o700);
    home.run_shell("chmod 755 .local/share/skillc");
    home.apply_manifest();
    assert_eq!(get_mode(&home, ".local/share/skillc"), 0o700);

    home.write_manifest(format!("{LAZY_MANIFEST}library \"~/library\"\n")).apply_manifest();
    assert_eq!(get_mode(&home, "library"), 0o700);
}

#[test]
fn edits_and_copies_keep_extended_attributes() {
    let home = create_lazy_group_fixture();
    home.write_file(SETTINGS_FILE, "{}\n");
    let set_tag = |path: String| {
        setxattr(home.get_path(path).as_str(), "user.tag", b"red", XattrFlags::empty())
    };
    // Not every file system has them.
    if set_tag(SETTINGS_FILE.into())
        .and_then(|()| set_tag(format!("{RICE_PATH}/SKILL.md")))
        .is_err()
    {
        return;
    }
    home.run_with_fault("cross-device", "apply --yes").assert_exit_code(0);
    for path in [SETTINGS_FILE.to_owned(), format!("{RICE_LIBRARY_PATH}/SKILL.md")] {
        let mut value = [0; 3];
        assert_eq!(
            getxattr(home.get_path(&path).as_str(), "user.tag", &mut value),
            Ok(3),
            "{path}"
        );
        assert_eq!(&value, b"red");
    }
}
