//! Input files that are corrupt, unusually encoded or over a limit.

use super::{
    LAZY_MANIFEST, RICE_PATH, SETTINGS_FILE, STUB_FILE, create_applied_fixture,
    create_lazy_group_fixture, get_skill_file,
};
use crate::home::{LOCK, TestHome};

#[test]
fn invalid_settings_are_unchanged_and_the_cause_is_reported() {
    for (settings, cause) in [("{\n  \"a\": [\n", "line"), ("{\"permissions\": 3}", "permissions")]
    {
        let home = create_lazy_group_fixture();
        let tree_before = home.write_file(SETTINGS_FILE, settings).read_tree();
        home.run_skillc("apply --yes")
            .assert_exit_code(2)
            .assert_contains("settings.json")
            .assert_contains(cause);
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn a_manifest_accepts_a_bom_crlf_and_unquoted_values() {
    let lock = create_applied_fixture().read_file(LOCK);
    for manifest in [
        format!("\u{feff}{}", LAZY_MANIFEST.replace('\n', "\r\n").trim_end()),
        format!("{LAZY_MANIFEST}grant-reads true\n"),
        format!("{LAZY_MANIFEST}library ~/shelf\n"),
    ] {
        let home = create_lazy_group_fixture();
        home.write_manifest(&manifest).apply_manifest();
        assert_eq!(home.read_file(LOCK), lock, "{manifest}");
    }
}

#[test]
fn a_misspelt_node_or_name_shows_its_line_and_the_fix() {
    for (line, fix) in [("budgte {}", "`budget`"), ("exception swep mode=off", "`sweep`")] {
        let home = create_lazy_group_fixture();
        home.write_manifest(format!("{LAZY_MANIFEST}{line}\n"));
        home.run_skillc("plan")
            .assert_exit_code(2)
            .assert_contains("skills.kdl:4")
            .assert_contains(line)
            .assert_contains(fix);
    }
}

#[test]
fn at_most_fifty_unknown_names_are_shown() {
    let home = create_lazy_group_fixture();
    let generate_lines = |line: fn(usize) -> String| String::from_iter((0..60).map(line));
    for text in [
        generate_lines(|n| format!("exception gone{n} mode=off\n")),
        generate_lines(|n| format!("group g{n} {{ skills gone{n} }}\n")),
        generate_lines(|n| format!("scope \"~/p{n}\" {{ use gone{n} }}\n")),
    ] {
        let output = home
            .write_manifest(text)
            .run_skillc("plan")
            .assert_exit_code(2)
            .assert_contains("more than 50 errors");
        assert_eq!(output.stderr.matches(" is named `gone").count(), 50);
    }
}

#[test]
fn a_deeply_nested_manifest_is_rejected() {
    let home = create_lazy_group_fixture();
    home.write_manifest("group a {".repeat(2000) + &"}".repeat(2000))
        .run_skillc("plan")
        .assert_exit_code(2)
        .assert_contains("deep");
}

#[test]
fn an_oversized_skill_file_is_rejected_without_being_read() {
    let home = create_lazy_group_fixture();
    let file = std::fs::File::options()
        .write(true)
        .open(home.get_path(get_skill_file(RICE_PATH)))
        .unwrap();
    file.set_len(1 << 30).unwrap();
    home.run_skillc("apply --yes")
        .assert_exit_code(1)
        .assert_contains("cook-rice")
        .assert_contains("MB");
    assert_eq!(home.get_path(get_skill_file(RICE_PATH)).metadata().unwrap().len(), 1 << 30);
    home.write_manifest("exception sweep mode=off\n").apply_manifest();
}

#[test]
fn a_pipe_is_never_read_or_lost() {
    for fault in ["", "cross-device"] {
        let home = create_lazy_group_fixture();
        home.run_shell(&format!(
            "mkdir .claude/skills/cook-pipe; mkfifo {RICE_PATH}/pipe .claude/skills/cook-pipe/SKILL.md || true"
        ));
        // Some FUSE file systems have no pipes.
        if home.ignores_case() && !home.get_path(RICE_PATH).join("pipe").exists() {
            return;
        }
        let tree_before = home.read_tree();
        let output = home.run_with_fault(fault, "apply --yes");
        if output.exit_code != Some(0) {
            output.assert_contains("cook-rice/pipe");
        }
        home.run_with_fault(fault, "undo --yes").assert_exit_code(0);
        home.assert_tree_unchanged(&tree_before);
    }
}

/// Returns the name of the file; `None` if the file system rejects it, as that of macOS does.
fn create_non_utf8_file(home: &TestHome) -> Option<&'static std::ffi::OsStr> {
    let name = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9.txt");
    let path = home.get_path(RICE_PATH).as_std_path().join(name);
    std::fs::write(path, "Mine.").ok().map(|()| name)
}

#[test]
fn an_overlay_does_not_omit_a_file_whose_name_is_not_utf8() {
    let home = TestHome::new();
    home.write_skill(RICE_PATH, &"Cook rice in a pot. ".repeat(20));
    let Some(name) = create_non_utf8_file(&home) else { return };
    home.write_manifest("budget {\n    description chars=100\n}\n").run_skillc("apply --yes");
    assert!(home.get_path(RICE_PATH).as_std_path().join(name).exists());
}

#[test]
fn a_file_name_that_is_not_utf8_moves_with_its_skill() {
    let home = create_lazy_group_fixture();
    let Some(name) = create_non_utf8_file(&home) else { return };
    let tree_before = home.read_tree();
    home.run_with_fault("cross-device", "apply --yes").assert_exit_code(0);
    assert_eq!(home.list_names(crate::home::LIBRARY), ["cook-beans", "cook-rice"]);
    assert!(home.get_path(super::RICE_LIBRARY_PATH).as_std_path().join(name).exists());
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&tree_before);
}

#[test]
fn a_nul_byte_does_not_hide_a_skills_harness_requirements() {
    let home = create_lazy_group_fixture();
    home.append_to_file(get_skill_file(RICE_PATH), "Cook $ARGUMENTS cups.\0\n")
        .apply_manifest()
        .assert_contains("$ARGUMENTS");
    assert!(
        home.get_path(RICE_PATH).exists()
            && home.read_file(STUB_FILE).contains("cook-rice (installed skill)")
    );
}

#[test]
fn no_error_or_diff_shows_a_token_of_the_manifest() {
    let home = create_lazy_group_fixture();
    for line in [
        "source a git=\"https://me:s3cret@example.invalid/r\" rev=1.10",
        "source a git=https://s3cret@example.invalid/r",
        "source a \"https://example.invalid/r?token=s3cret\"",
    ] {
        home.write_manifest(line)
            .run_skillc("plan --offline")
            .assert_exit_code(2)
            .assert_contains("example.invalid")
            .assert_not_contains("s3cret");
    }
    home.write_file("work/app/README", "")
        .write_manifest(format!("{LAZY_MANIFEST}// https://s3cret@example.invalid/r\n"));
    home.run_skillc("enable kitchen work/app --yes --diff")
        .assert_exit_code(0)
        .assert_contains("example.invalid")
        .assert_not_contains("s3cret");
}
