//! Repositories for which git gives no answer.

use crate::home::{CommandOutput, TestHome};

const SETTINGS: &str = "work/app/.claude/settings.local.json";
const INSTRUCTIONS: &str = "work/app/AGENTS.md";

#[derive(Debug, Clone, Copy)]
enum Failure {
    DubiousOwnership,
    GitMissing,
    CorruptIndex,
    MissingGitDirectory,
}

const FAILURES: [Failure; 4] = [
    Failure::DubiousOwnership,
    Failure::GitMissing,
    Failure::CorruptIndex,
    Failure::MissingGitDirectory,
];

/// Runs skillc in `work/app` while git fails there.
fn run_with_failure(home: &TestHome, failure: Failure, args: &str) -> CommandOutput {
    let mut command = home.create_skillc_command(args);
    match failure {
        Failure::DubiousOwnership => drop(command.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")),
        Failure::GitMissing => drop(command.env("PATH", home.get_path("absent"))),
        Failure::CorruptIndex => drop(home.write_file("work/app/.git/index", "corrupt")),
        Failure::MissingGitDirectory => {
            home.run_shell("rm -rf work/app/.git; echo 'gitdir: ../absent' > work/app/.git");
        }
    }
    home.run_command(command.current_dir(home.get_path("work/app")))
}

#[test]
fn scope_files_are_not_edited_when_git_fails() {
    for failure in FAILURES {
        let home = TestHome::new();
        home.write_skill(".agents/skills/lint", "Lint the code.")
            .write_skill(".claude/skills/sweep", "Sweep the floor.")
            .write_file(SETTINGS, "{}\n")
            .write_file(INSTRUCTIONS, "Rules.\n")
            .write_manifest(
                "harnesses claude codex\nexception lint mode=off\n\
                 scope \"~/work/app\" {\n use lint mode=pointer\n hide sweep\n}\n",
            )
            .run_shell("cd work/app; git init -q; git add -f .; git commit -qm initial");
        let run = run_with_failure(&home, failure, "apply --yes").assert_exit_code(0);
        assert_eq!([SETTINGS, INSTRUCTIONS].map(|file| home.read_file(file)), ["{}\n", "Rules.\n"]);
        run.assert_contains("every file in ~/work/app is treated as tracked by git");
        run_with_failure(&home, failure, "plan --exit-code").assert_exit_code(0);
    }
}

#[test]
fn project_skills_are_not_moved_when_git_fails() {
    for failure in FAILURES {
        let home = TestHome::new();
        home.write_skill("work/app/.claude/skills/deploy", "Deploy the app.")
            .write_file("work/app/.claude/skills/deploy/token", "secret")
            .write_file("work/app/.gitignore", "/.claude/skills/deploy/token\n")
            .write_file("work/app/skills.kdl", "manage project\ndefault mode=lazy\n")
            .run_shell("cd work/app; git init -q; git add .; git commit -qm initial");
        run_with_failure(&home, failure, "apply --yes")
            .assert_exit_code(1)
            .assert_contains("now hidden from git");
        assert_eq!(
            home.find_files_containing("", "secret"),
            ["work/app/.claude/skills/deploy/token"]
        );
    }
}

#[test]
fn plan_marks_paths_as_tracked_when_git_fails() {
    for failure in FAILURES {
        let home = TestHome::new();
        home.write_skill("work/app/skills/lint", "Lint the code.")
            .create_symlink(".claude/skills", "../work/app/skills")
            .write_manifest("exception lint mode=off\n")
            .run_shell("cd work/app; git init -q; git add .; git commit -qm initial");
        run_with_failure(&home, failure, "plan")
            .assert_exit_code(0)
            .assert_contains("tracked by git");
    }
}
