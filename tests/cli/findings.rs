//! Each finding of `check` is reported, and is resolved by following its `fix:` line.

use crate::cases::{
    LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, STUB_FILE, create_applied_fixture,
    create_lazy_group_fixture, get_skill_file,
};
use crate::home::{BACKUPS, LOCK, MANIFEST, TestHome};

const FAILURE_EXIT_CODE: i32 = 1;
const WARNING_EXIT_CODE: i32 = 0;

/// A finding's `fix:` line.
struct Fix(String);

impl Fix {
    /// Asserts that `check` reports a finding with `code` and exits with `exit_code`, and returns
    /// its fix.
    #[track_caller]
    fn from_finding(home: &TestHome, code: &str, exit_code: i32) -> Self {
        let output = home.run_skillc("check --json").assert_exit_code(exit_code);
        let report = output.parse_json();
        let found = report["findings"].as_array().unwrap().iter().find(|f| f["code"] == code);
        let fix = found.and_then(|finding| finding["fix"].as_str());
        let fix = fix.unwrap_or_else(|| panic!("no `{code}` with a fix in:\n{output}"));
        home.run_skillc("check").assert_contains(&format!("fix: {fix}"));
        Self(fix.to_owned())
    }

    /// Returns the first backtick-quoted text that contains `substring`.
    #[track_caller]
    fn find_quoted(&self, substring: &str) -> &str {
        let found = self.0.split('`').skip(1).step_by(2).find(|text| text.contains(substring));
        found.unwrap_or_else(|| panic!("no `{substring}` in: {}", self.0))
    }

    #[track_caller]
    fn run_command(&self, home: &TestHome, substring: &str) {
        let command = self.find_quoted(substring);
        home.run_shell(&format!(
            "{command}{}",
            if command.starts_with("skillc") { " --yes" } else { "" }
        ));
    }

    #[track_caller]
    fn set_mode(&self, home: &TestHome, name: &str) {
        let command = self.find_quoted("skillc mode").replace("NAME", name);
        home.run_shell(&format!("{command} --yes"));
    }

    #[track_caller]
    fn add_to_manifest(&self, home: &TestHome, substring: &str, name: &str) {
        home.append_to_file(
            MANIFEST,
            &format!("{}\n", self.find_quoted(substring).replace("NAME", name)),
        )
        .apply_manifest();
    }

    /// For a fix that has no command, which the test then performs itself.
    #[track_caller]
    fn assert_contains(&self, expected: &str) {
        assert!(self.0.contains(expected), "no `{expected}` in: {}", self.0);
    }
}

#[track_caller]
fn assert_check_passes(home: &TestHome) {
    home.run_skillc("check").assert_exit_code(0).assert_not_contains("warning:");
}

/// Creates the lazy-group fixture with `lines` appended to its manifest, and runs `apply`, ignoring
/// its exit code.
fn create_fixture_with_rules(lines: &str) -> TestHome {
    let home = create_lazy_group_fixture();
    home.write_file("work/app/README.md", "")
        .append_to_file(MANIFEST, lines)
        .run_skillc("apply --yes");
    home
}

#[test]
fn findings_are_resolved_by_their_suggested_command() {
    let edit_stub = format!("echo mine >> {STUB_FILE}");
    let reinstall = format!("cp -R {RICE_LIBRARY_PATH} {RICE_PATH}");
    let edit = format!("echo mine >> {}", get_skill_file(RICE_LIBRARY_PATH));
    let reinstall_and_edit =
        format!("{reinstall}; {edit}; echo theirs >> {}", get_skill_file(RICE_PATH));
    let replace_overlay =
        "cd .claude/skills; rm sweep; cp -R ~/.local/share/skillc/library/sweep .";
    let edit_overlay = "echo mine >> .claude/skills/sweep/SKILL.md";
    for (code, setup_script, command) in [
        ("pending", "rm .claude/skills/kitchen", "apply"),
        ("pending", &format!("rm {LOCK}"), "apply"),
        ("leak", &reinstall, "apply"),
        ("reinstalled", replace_overlay, "apply"),
        ("drift", &edit, "apply"),
        ("reinstall", &reinstall_and_edit, "--keep-edits"),
        ("reinstall", &reinstall_and_edit, "--overwrite"),
        ("hand-edit", &edit_stub, "--overwrite"),
        ("hand-edit", edit_overlay, "--keep-edits"),
        ("hand-edit", edit_overlay, "--overwrite"),
        ("missing", &format!("rm -r {RICE_LIBRARY_PATH}"), "remove"),
        ("dangling-link", "ln -s nowhere \".claude/skills/it's gone\"", "rm"),
        ("dangling-link", "mkdir -p .gemini/skills; ln -s x .gemini/skills/gone", "rm"),
    ] {
        let home =
            create_fixture_with_rules("harnesses claude\nexception sweep description=\"Sweep.\"\n");
        assert_check_passes(&home);
        home.run_shell(setup_script);
        Fix::from_finding(&home, code, FAILURE_EXIT_CODE).run_command(&home, command);
        assert_check_passes(&home);
    }
}

#[test]
fn a_broken_symlink_in_a_scope_is_fixable() {
    let home = create_fixture_with_rules("scope \"~/work/app\" {\n    use cook-rice\n}\n");
    home.create_symlink("work/app/.claude/skills/gone", "nowhere");
    Fix::from_finding(&home, "dangling-link", FAILURE_EXIT_CODE).run_command(&home, "rm");
    assert_check_passes(&home);
}

#[test]
fn an_edited_instruction_block_is_fixable() {
    let home = create_fixture_with_rules("exception sweep mode=inline\n");
    home.write_file(
        ".claude/CLAUDE.md",
        home.read_file(".claude/CLAUDE.md").replace("Steps", "My steps"),
    );
    Fix::from_finding(&home, "hand-edit", FAILURE_EXIT_CODE).run_command(&home, "--overwrite");
    assert_check_passes(&home);
}

#[test]
fn a_name_conflict_is_fixable() {
    let home = create_lazy_group_fixture();
    home.write_skill(".agents/skills/cook-rice", "Fry rice.");
    Fix::from_finding(&home, "name-clash", FAILURE_EXIT_CODE).add_to_manifest(
        &home,
        "from=",
        "cook-rice",
    );
    assert_check_passes(&home);
}

#[test]
fn a_skill_with_the_name_of_a_stub_is_fixable() {
    let home = create_lazy_group_fixture();
    home.write_skill(".claude/skills/kitchen", "Written by hand.");
    let fix = Fix::from_finding(&home, "stub-name", FAILURE_EXIT_CODE);
    home.write_manifest(LAZY_MANIFEST.replace("group kitchen", fix.find_quoted("group")))
        .apply_manifest();
    assert_check_passes(&home);
}

#[test]
fn a_file_at_the_path_of_a_stub_is_fixable() {
    let home = create_lazy_group_fixture();
    home.write_file(".claude/skills/kitchen", "Mine.");
    Fix::from_finding(&home, "in-the-way", FAILURE_EXIT_CODE).run_command(&home, "--overwrite");
    assert_check_passes(&home);
    assert_eq!(home.find_files_containing(BACKUPS, "Mine.").len(), 1);
}

#[test]
fn an_oversized_skill_is_fixable() {
    let home = create_lazy_group_fixture();
    let file = std::fs::File::options()
        .write(true)
        .open(home.get_path(get_skill_file(RICE_PATH)))
        .unwrap();
    file.set_len(1 << 30).unwrap();
    Fix::from_finding(&home, "unreadable", FAILURE_EXIT_CODE).set_mode(&home, "cook-rice");
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_missing_skill_can_be_made_optional() {
    let home = create_applied_fixture();
    home.run_shell(&format!("rm -r {RICE_LIBRARY_PATH}"));
    let fix = Fix::from_finding(&home, "missing", FAILURE_EXIT_CODE);
    home.append_to_file(
        MANIFEST,
        &format!("exception cook-rice {}\n", fix.find_quoted("optional")),
    )
    .apply_manifest();
    assert_check_passes(&home);
}

#[test]
fn a_parity_violation_is_fixable() {
    let home = create_lazy_group_fixture();
    home.write_skill(".agents/skills/sweep", "Another way.")
        .write_manifest("parity claude codex\n")
        .apply_manifest();
    home.run_skillc("check")
        .assert_contains("cook-rice: not seen by codex")
        .assert_contains("sweep differs from");
    Fix::from_finding(&home, "parity", FAILURE_EXIT_CODE).assert_contains("keep one copy of each");
    home.run_shell(
        "rm -r .agents/skills; mv .claude/skills .agents; ln -s ../.agents/skills .claude",
    );
    assert_check_passes(&home);
}

#[test]
fn an_installer_source_that_could_reinstall_a_skill_is_fixable() {
    let home = create_fixture_with_rules("installer-source \"~/dotfiles\"\n");
    Fix::from_finding(&home, "installer-source", WARNING_EXIT_CODE)
        .assert_contains("correct the path");
    home.write_skill("dotfiles/skills/sweep", "Sweep.");
    assert_check_passes(&home);
    home.write_skill("dotfiles/skills/cook-rice", "Cook rice.");
    Fix::from_finding(&home, "installer-source", FAILURE_EXIT_CODE).set_mode(&home, "cook-rice");
    assert_check_passes(&home);
}

#[test]
fn an_unmet_budget_can_be_raised() {
    let home = create_fixture_with_rules("budget {\n    catalogue entries=1\n}\n");
    let fix = Fix::from_finding(&home, "budget", FAILURE_EXIT_CODE);
    home.write_manifest(home.read_file(MANIFEST).replace("entries=1", fix.find_quoted("entries=")))
        .apply_manifest();
    assert_check_passes(&home);
}

#[test]
fn an_unmet_budget_is_met_by_its_first_suggestion() {
    let home = create_fixture_with_rules("budget {\n    catalogue entries=1\n}\n");
    Fix::from_finding(&home, "budget", FAILURE_EXIT_CODE)
        .assert_contains("put such lines in the manifest");
    Fix(home.run_skillc("check").stdout).add_to_manifest(&home, "exception", "sweep");
    assert_check_passes(&home);
}

#[test]
fn a_body_over_its_budget_is_fixable() {
    let home = create_fixture_with_rules("budget {\n    body lines=20\n}\n");
    home.append_to_file(get_skill_file(".claude/skills/sweep"), &"Sweep on.\n".repeat(30));
    Fix::from_finding(&home, "body-budget", WARNING_EXIT_CODE).assert_contains("references/");
    home.write_skill(".claude/skills/sweep", "Sweep.");
    home.write_file(".claude/skills/sweep/references/more.md", "Sweep on.\n".repeat(30));
    assert_check_passes(&home);
}

#[test]
fn a_glob_that_matches_nothing_is_fixable() {
    let home = create_fixture_with_rules("group yard mode=off {\n    skills \"mow-*\"\n}\n");
    let fix = Fix::from_finding(&home, "empty-glob", WARNING_EXIT_CODE);
    let group =
        format!("group yard mode=off {} {{ skills \"mow-*\" }}\n", fix.find_quoted("optional"));
    home.write_manifest(format!("{LAZY_MANIFEST}{group}"));
    assert_check_passes(&home);
}

#[test]
fn a_skill_only_in_unmanaged_roots_is_fixable() {
    let home = create_fixture_with_rules("harnesses claude\n");
    home.write_skill(".gemini/skills/cook-eggs", "Boil eggs.")
        .append_to_file(MANIFEST, "exception cook-eggs mode=off\n");
    home.apply_manifest();
    Fix::from_finding(&home, "unmanaged", WARNING_EXIT_CODE).assert_contains("`harnesses`");
    home.write_manifest(home.read_file(MANIFEST).replace("claude", "claude gemini"))
        .apply_manifest();
    assert_check_passes(&home);
}

#[test]
fn a_visible_skill_that_calls_a_hidden_one_is_fixable() {
    let home = create_lazy_group_fixture();
    home.append_to_file(
        get_skill_file(".claude/skills/sweep"),
        "Then invoke the `cook-rice` skill.\n",
    )
    .apply_manifest();
    // A lazy skill answers to its name through a forwarder.
    assert_check_passes(&home);
    home.write_manifest("group kitchen mode=off { skills \"cook-*\" }\n").apply_manifest();
    Fix::from_finding(&home, "hidden-callee", WARNING_EXIT_CODE).set_mode(&home, "cook-rice");
    assert_check_passes(&home);
}

#[test]
fn a_withheld_grant_can_be_added_manually() {
    let home = create_fixture_with_rules("grant-reads #false\n");
    Fix::from_finding(&home, "settings-withheld", WARNING_EXIT_CODE).assert_contains("add these");
    let grant = "Read(~/.local/share/skillc/library/**)";
    let index_grant = "Read(~/.local/share/skillc/build/index/all/**)";
    home.run_skillc("check").assert_contains(grant).assert_contains(index_grant);
    home.write_file(
        ".claude/settings.json",
        format!(r#"{{"permissions": {{"allow": ["{grant}", "{index_grant}"]}}}}"#),
    );
    assert_check_passes(&home);
}

#[test]
fn a_project_skill_that_shadows_a_used_skill_is_fixable() {
    let home = create_lazy_group_fixture();
    home.write_skill("work/app/.claude/skills/cook-beans", "The team's way.");
    home.append_to_file(MANIFEST, "scope \"~/work/app\" {\n    use kitchen\n}\n").apply_manifest();
    Fix::from_finding(&home, "project-wins", WARNING_EXIT_CODE)
        .assert_contains("leave the name out");
    home.write_manifest(home.read_file(MANIFEST).replace("use kitchen", "use cook-rice"))
        .apply_manifest();
    assert_check_passes(&home);
}

#[test]
fn a_pointer_for_a_harness_with_no_instruction_file_is_fixable() {
    let home = TestHome::new();
    home.write_skill(".cursor/skills/sweep", "Sweep.");
    home.write_manifest("harnesses cursor\ngroup chores mode=pointer { skills sweep }\n")
        .apply_manifest();
    let fix = Fix::from_finding(&home, "no-instruction-file", WARNING_EXIT_CODE);
    home.write_manifest(home.read_file(MANIFEST).replace("mode=pointer", fix.find_quoted("mode=")))
        .apply_manifest();
    assert_check_passes(&home);
}

#[test]
fn an_exception_is_printed_as_deliberate() {
    let home =
        create_fixture_with_rules("exception cook-rice mode=resident reason=\"Used daily\"\n");
    home.run_skillc("check --json").assert_contains("\"exception\"");
    home.run_skillc("check")
        .assert_contains("cook-rice is resident (line 4): Used daily")
        .assert_not_contains("fix:");
    home.write_manifest(LAZY_MANIFEST).apply_manifest();
    home.run_skillc("check").assert_exit_code(0).assert_not_contains("exception");
}

#[test]
fn a_description_in_uneditable_frontmatter_is_fixable() {
    let home = create_lazy_group_fixture();
    home.write_file(
        get_skill_file(".claude/skills/sweep"),
        "---\n{name: sweep, description: Sweep it all.}\n---\n",
    );
    home.append_to_file(MANIFEST, "exception sweep description=\"Sweep.\"\n");
    Fix::from_finding(&home, "overlay", FAILURE_EXIT_CODE)
        .assert_contains("repair its frontmatter");
    home.write_skill(".claude/skills/sweep", "Sweep it all.").apply_manifest();
    assert_check_passes(&home);
}
