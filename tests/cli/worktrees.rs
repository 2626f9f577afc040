//! Scopes in git worktrees, and in a team's repository.

use crate::home::{MANIFEST, TestHome};

const HARNESSES: [&str; 5] = ["claude", "codex", "gemini", "opencode", "pi"];

/// Creates the repository `~/app` with worktrees inside and outside it, and the `off` group `sec`.
fn create_home(scopes: &str) -> TestHome {
    let home = TestHome::new();
    home.write_skill(".agents/skills/threat", "Models threats.")
        .write_skill(".claude/skills/notes", "Takes notes.")
        .write_file("app/api/README", "")
        .write_manifest(format!(
            "harnesses {}\ngroup sec mode=off {{ skills threat }}\n{scopes}",
            HARNESSES.join(" ")
        ));
    home.run_shell(
        "cd app; git init -q; git add -A; git commit -qm first; echo /trees >> .git/info/exclude
         git worktree add -q trees/inner; git worktree add -q ../far/outer",
    );
    home
}

#[track_caller]
fn assert_enabled(home: &TestHome, directory: &str, is_expected: bool) {
    for harness in HARNESSES {
        let listing = home.get_listing(harness, directory);
        assert_eq!(listing.contains("threat"), is_expected, "{harness} in {directory}");
    }
    assert_eq!(home.run_shell(&format!("git -C {directory} status --porcelain")).stdout, "");
}

#[test]
fn a_scope_covers_every_worktree_until_it_is_ejected() {
    for (scope, suffix) in [("app", ""), ("far/outer", ""), ("app/api", "/api")] {
        let home = create_home(&format!("scope \"~/{scope}\" {{ use sec }}"));
        let tree = home.read_tree();
        home.apply_manifest();
        home.run_skillc("eject --yes").assert_exit_code(0);
        home.assert_tree_unchanged(&tree);
        home.apply_manifest();
        for directory in ["app", "app/trees/inner", "far/outer"] {
            assert_enabled(&home, &format!("{directory}{suffix}"), true);
        }
    }
}

#[test]
fn enable_in_a_worktree_names_the_main_checkout_and_disable_works_from_any() {
    let home = create_home("");
    let manifest = home.read_file(MANIFEST);
    home.run_in("far/outer/api", "enable sec --yes").assert_exit_code(0);
    assert!(home.read_file(MANIFEST).contains("scope \"~/app\""));
    assert_enabled(&home, "far/outer", true);
    home.run_in("app/trees/inner", "disable sec --yes").assert_exit_code(0);
    assert_eq!(home.read_file(MANIFEST), manifest);
    assert_enabled(&home, "far/outer", false);
}

#[test]
fn the_hook_reports_a_new_worktree_and_a_removed_one_leaves_nothing() {
    let home = create_home("scope \"~/app\" { use sec; hide notes }");
    home.apply_manifest();
    assert!(!home.get_listing("claude", "far/outer").contains("Takes notes."));
    for _ in 0..2 {
        home.run_shell("git -C app worktree add -q --detach ../late");
        assert_eq!(
            home.run_in("late", "check --brief").stdout,
            "skillc: 1 new worktree appeared that a scope would change; run `skillc apply`\n"
        );
        home.apply_manifest();
        assert_enabled(&home, "late", true);
        home.run_shell("git -C app worktree remove ../late");
        assert_eq!(home.run_skillc("check --brief").stdout, "");
        home.run_skillc("check").assert_exit_code(0);
    }
    home.apply_manifest();
    home.run_skillc("eject --yes").assert_exit_code(0).assert_not_contains("late");
}

#[test]
fn the_worktrees_of_a_bare_repository_are_covered_and_a_copy_is_not() {
    let home = create_home("scope \"~/one\" \"~/copy\" { use sec }");
    home.run_shell(
        "git clone -q --bare app bare.git; cp -R far/outer copy; cd bare.git
         git worktree add -q ../one; git worktree add -q ../two",
    );
    home.apply_manifest();
    assert_enabled(&home, "two", true);
    assert_enabled(&home, "app", false);
}

#[test]
fn a_worktree_keeps_the_skills_that_it_inherits_from_the_main_checkout() {
    let home = create_home("scope \"~/app\" { use sec }");
    home.apply_manifest();
    home.write_skill("app/.claude/skills/local", "Is untracked.")
        .append_to_file("app/.git/info/exclude", "/.claude/skills/local\n");
    home.apply_manifest();
    assert!(home.get_listing("claude", "far/outer").contains("Is untracked."));
    assert_enabled(&home, "far/outer", true);
}

#[test]
fn personal_groups_are_enabled_and_changed_inside_a_team_repository() {
    let home = create_home("");
    let project_manifest =
        "manage project\nharnesses claude\ngroup ops mode=lazy { skills deploy }\n";
    home.write_skill("app/.claude/skills/deploy", "Deploys.")
        .write_file("app/skills.kdl", project_manifest)
        .apply_manifest();
    home.run_shell("cd app; skillc apply --yes; git add -A; git commit -qm skills");
    let undo_command = format!("undo --manifest ~/{MANIFEST}");
    home.run_in("app", "enable sec --yes").assert_exit_code(0).assert_contains(&undo_command);
    assert_enabled(&home, "app", true);
    home.run_in("app", "check").assert_exit_code(0);
    home.run_in("app", &format!("{undo_command} --yes")).assert_exit_code(0);
    assert_enabled(&home, "app", false);

    home.run_in("app", "mode notes off --yes").assert_exit_code(0);
    assert!(home.read_file(MANIFEST).contains("exception notes mode=off"));
    home.run_in("app", "enable ops")
        .assert_exit_code(2)
        .assert_contains("skillc mode ops resident");
    assert_eq!(home.read_file("app/skills.kdl"), project_manifest);
    home.run_in("app", "mode ops resident --yes").assert_exit_code(0);
    assert_eq!(home.read_file("app/skills.kdl"), project_manifest.replace("lazy", "resident"));
}

/// Settings entries, symlinks and an instruction block in each worktree of `~/app`.
const EDITING_SCOPE: &str = "group tips mode=off { skills tip }
scope \"~/app\" { use sec; use tips mode=pointer; hide notes }";

#[test]
fn eject_restores_a_moved_worktree() {
    for is_applied_after_move in [false, true] {
        let home = create_home(EDITING_SCOPE);
        home.write_skill(".agents/skills/tip", "Gives tips.")
            .write_file("far/outer/.claude/settings.local.json", "{\"model\": \"opus\"}\n")
            .write_file("far/outer/AGENTS.md", "User text.\n");
        let tree = home.read_tree();
        home.apply_manifest();
        home.run_shell(
            "grep -rq 'Gives tips' far/outer; git -C app worktree move ../far/outer ../moved",
        )
        .assert_exit_code(0);
        assert!(home.read_file("moved/.claude/settings.local.json").contains("notes"));
        if is_applied_after_move {
            home.apply_manifest();
        }
        home.run_skillc("eject --yes").assert_exit_code(0);
        home.run_shell("git -C app worktree move ../moved ../far/outer");
        home.assert_tree_unchanged(&tree);
    }
}

#[test]
fn enable_removes_the_settings_of_a_worktree_moved_to_any_path() {
    for (commands, destination) in [
        ("git worktree move ../far/outer ../moved", "moved"),
        (
            "git worktree move trees/inner ../moved; git worktree move ../far/outer trees/inner",
            "app/trees/inner",
        ),
        (
            "git worktree remove --force trees/inner; git worktree move ../far/outer trees/inner",
            "app/trees/inner",
        ),
    ] {
        let home = create_home("");
        let user_settings = "{\"model\": \"opus\"}\n";
        home.write_file("far/outer/.claude/settings.local.json", user_settings);
        home.run_skillc("disable notes app --yes").assert_exit_code(0);
        home.run_shell(&format!("cd app; {commands}"));
        home.apply_manifest();
        let settings_file = format!("{destination}/.claude/settings.local.json");
        assert!(home.read_file(&settings_file).contains("notes"), "{commands}");
        home.run_skillc("enable notes app --yes").assert_exit_code(0);
        assert_eq!(home.read_file(&settings_file), user_settings, "{commands}");
    }
}
