//! `manage project`: committed files that work in every clone, with or without skillc.

use std::fs;

use crate::home::{CommandOutput, FileTree, TestHome};
use crate::sources::{Upstream, commit_all, run_git};

const LONG_DESCRIPTION: &str = "Reviews a change for bugs, style and missing tests, and writes up what it \
    finds for the author. Use when the user asks for a review of a branch or a pull request.";

/// One manifest for each kind of generated file. `SOURCE` is an upstream's URL.
const RULES: [&str; 11] = [
    "group ops mode=lazy { skills \"ops-*\" }",
    "group ops mode=pointer { skills \"ops-*\" }",
    "group ops mode=inline { skills \"ops-*\" }",
    "group ops mode=off { skills \"ops-*\"; agents helper; }",
    "exception review mode=name-only\nexception ops-deploy mode=manual",
    "exception review description=\"Reviews.\"",
    "budget { description chars=60; catalogue chars=700; }\ndefault mode=resident",
    "adopt all",
    "default mode=lazy",
    "source acme git=\"SOURCE\"\ngroup office mode=lazy { skills sheets }",
    "source docs path=\"docs/skills\"",
];

/// A checkout in a home that is otherwise empty.
struct Checkout {
    home: TestHome,
    directory: &'static str,
}

impl Checkout {
    /// Creates a repository with skills, committed before skillc first runs.
    fn new() -> Self {
        let home = TestHome::new();
        home.write_skill("app/.claude/skills/review", LONG_DESCRIPTION)
            .write_file("app/.claude/skills/review/more.md", "See ../ops-deploy/SKILL.md\n")
            .write_skill("app/.claude/skills/ops-deploy", "Deploys the service.")
            .write_file("app/.claude/skills/ops-deploy/more.md", "See ../_shared/hosts.md\n")
            .write_file("app/.claude/skills/_shared/hosts.md", "Hosts.\n")
            .write_skill("app/.agents/skills/ops-rollback", "Rolls back a release.")
            .create_symlink("app/.claude/skills/ops-rollback", "../../.agents/skills/ops-rollback")
            .write_skill("app/docs/skills/glossary", "Explains our words.")
            .write_file(
                "app/.claude/agents/helper.md",
                "---\nname: helper\ndescription: Helps.\n---\n",
            )
            .write_file("app/CLAUDE.md", "# App\n\nBe brief.\n");
        run_git(&home, "app", "init --quiet");
        commit_all(&home, "app");
        Self { home, directory: "app" }
    }

    fn create_applied(rules: &str, upstream: &Upstream) -> Self {
        let author = Self::new();
        for empty in ["review/assets", "ops-deploy/assets"] {
            fs::create_dir(author.home.get_path(format!("app/.claude/skills/{empty}"))).unwrap();
        }
        author.write_manifest(&rules.replace("SOURCE", &upstream.get_url()));
        author.run_skillc("apply --yes").assert_exit_code(0);
        author.run_skillc("check").assert_exit_code(0);
        commit_all(&author.home, "app");
        author
    }

    fn write_manifest(&self, rules: &str) {
        let text = format!("manage project\nharnesses claude gemini\n{rules}\n");
        self.home.write_file(format!("{}/skills.kdl", self.directory), text);
    }

    fn create_clone(&self, options: &str) -> Self {
        let (home, directory) = (TestHome::new(), "deep/er/clone");
        run_git(
            &home,
            ".",
            &format!("clone --quiet {options} {} {directory}", self.home.get_path("app")),
        );
        Self { home, directory }
    }

    fn run_skillc(&self, args: &str) -> CommandOutput {
        self.home.run_command(
            self.home.create_skillc_command(args).current_dir(self.home.get_path(self.directory)),
        )
    }

    fn run_git(&self, args: &str) -> String {
        run_git(&self.home, self.directory, args)
    }

    fn read_tree(&self) -> FileTree {
        let mut tree = self.home.read_full_tree();
        tree.retain(|path, _| path.starts_with(self.directory) && !path.contains("/.git"));
        tree
    }
}

/// Runs `scenario` for every manifest in `RULES`, collecting failures instead of stopping at the
/// first.
fn check_all_rules(scenario: impl Fn(Checkout, &str) + Sync) {
    let upstream = Upstream::new();
    let is_failing = |rules: &&&str| {
        let run = std::panic::AssertUnwindSafe(|| {
            scenario(Checkout::create_applied(rules, &upstream), rules)
        });
        std::panic::catch_unwind(run).is_err()
    };
    assert_eq!(RULES.iter().filter(is_failing).collect::<Vec<_>>(), [&""; 0]);
}

#[test]
fn a_fresh_clone_passes_check_in_an_empty_home() {
    check_all_rules(|author, _| {
        for options in ["", "--config core.autocrlf=true"] {
            let clone = author.create_clone(options);
            let before = clone.home.read_full_tree();
            clone.run_skillc("check").assert_exit_code(0);
            assert_eq!(clone.home.read_full_tree(), before);
            clone.run_skillc("plan --exit-code").assert_exit_code(0);
            clone.run_skillc("apply --yes --locked").assert_exit_code(0);
            clone.run_skillc("plan").assert_contains("No changes.");
            assert_eq!(clone.run_git("status --porcelain"), "", "{options}");
        }
    });
}

#[test]
fn each_clone_gets_an_uncommitted_grant_for_claude_code_in_a_subdirectory() {
    let author = Checkout::create_applied(RULES[0], &Upstream::new());
    assert!(!author.run_git("ls-files").contains("settings.local.json"));
    let user_text = "{\n  \"model\": \"opus\"\n}\n";
    for original in [None, Some(user_text)] {
        let clone = author.create_clone("");
        let [file, exclude_file] = [".claude/settings.local.json", ".git/info/exclude"]
            .map(|path| format!("{}/{path}", clone.directory));
        if let Some(text) = original {
            clone.home.write_file(&file, text);
        }
        let excludes = clone.home.read_file(&exclude_file);
        clone.run_skillc("apply --yes --locked").assert_exit_code(0);
        assert!(clone.home.read_file(&file).contains("\"Read(//**/.skillc/library/**)\""));
        assert_eq!(clone.run_git("status --porcelain"), "");

        clone.run_skillc("eject --yes").assert_exit_code(0);
        assert_eq!(fs::read_to_string(clone.home.get_path(&file)).ok().as_deref(), original);
        assert_eq!(clone.home.read_file(&exclude_file) == excludes, original.is_none());
    }
}

#[test]
fn a_project_below_the_repository_root_gets_its_grant_at_the_root() {
    let home = TestHome::new();
    home.write_skill("repo/app/.claude/skills/deploy", "Deploys the service.").write_file(
        "repo/app/skills.kdl",
        "manage project\nharnesses claude\nlibrary \"vendor\"\ndefault mode=lazy\n",
    );
    run_git(&home, "repo", "init --quiet");
    home.run_in("repo/app", "apply --yes").assert_exit_code(0);
    let settings = home.read_file("repo/.claude/settings.local.json");
    assert!(settings.contains("\"Read(~/repo/app/vendor/**)\""), "{settings}");
    home.run_in("repo/app", "undo --yes").assert_exit_code(0);
    assert_eq!(home.list_names("repo"), [".git", "app"]);
}

#[test]
fn a_tracked_or_symlinked_local_settings_file_is_not_edited() {
    for is_symlink in [false, true] {
        let author = Checkout::new();
        let file = "app/.claude/settings.local.json";
        author.home.write_file(if is_symlink { "outside.json" } else { file }, "{}\n");
        if is_symlink {
            author.home.create_symlink(file, "../../outside.json");
        } else {
            commit_all(&author.home, "app");
        }
        author.write_manifest(RULES[0]);
        author.run_skillc("apply --yes").assert_exit_code(0);
        assert_eq!(author.home.read_file(file), "{}\n");
    }
}

#[test]
fn committed_files_contain_no_machine_specific_path() {
    check_all_rules(|author, _| {
        assert!(
            author
                .home
                .list_names(".")
                .iter()
                .all(|name| [".cache", ".local", "app"].contains(&&**name))
        );
        for (path, summary) in author.read_tree() {
            assert!(!summary.starts_with("-> /"), "{path} {summary}");
            assert!(author.home.get_path(&path).exists(), "{path} dangles");
            if summary.starts_with("file") {
                let text = author.home.read_file(&path);
                assert!(!text.contains("$HOME") && !text.contains("~/"), "{path}:\n{text}");
            }
        }
    });
}

#[test]
fn a_teammate_can_eject_to_the_first_commit() {
    check_all_rules(|author, rules| {
        let teammate = author.create_clone("");
        teammate.run_skillc("eject --yes").assert_exit_code(0);
        teammate.run_git("add --all");
        // A source's skills stay installed.
        let filter = if rules.contains("source ") { "a" } else { "ADMT" };
        let diff_command = format!("diff --cached --name-only --no-renames --diff-filter={filter}");
        let changed_files = teammate.run_git(&format!("{diff_command} HEAD~"));
        assert_eq!(changed_files.replace("skills.kdl\n", ""), "");
    });
}

#[test]
fn a_teammate_gets_the_same_files_from_the_same_change() {
    check_all_rules(|author, _| {
        let teammate = author.create_clone("");
        let trees = [&author, &teammate].map(|checkout| {
            checkout.write_manifest("exception review mode=lazy");
            checkout.run_skillc("apply --yes").assert_exit_code(0);
            checkout.run_skillc("check").assert_exit_code(0);
            checkout.run_git("add --all");
            // The state is expected to differ: git does not track an emptied root, so a clone
            // creates it again.
            checkout.run_git("ls-files --stage -- :!.skillc/state.json")
        });
        assert_eq!(trees[0], trees[1]);
    });
}

#[test]
fn check_fails_on_what_a_teammate_without_skillc_may_commit() {
    let author = Checkout::create_applied(RULES[0], &Upstream::new());
    for (path, finding) in [
        (".skillc/library/ops-deploy", "differs from the lock"),
        (".claude/skills/ops-deploy", "back in a root"),
        (".claude/skills/ops", "edited"),
    ] {
        let clone = author.create_clone("");
        clone.home.write_skill(format!("{}/{path}", clone.directory), "Changed.");
        clone.run_skillc("check").assert_exit_code(1).assert_contains(finding);
    }
}

#[test]
fn a_directory_source_must_be_in_the_project() {
    let author = Checkout::new();
    author.home.write_skill("elsewhere/notes", "Notes.");
    author.write_manifest("");
    author
        .run_skillc("add ../elsewhere --yes")
        .assert_exit_code(2)
        .assert_contains("is outside the project");
    author.run_skillc("add docs/skills --yes").assert_exit_code(0);
    assert!(author.home.read_file("app/skills.kdl").contains("source docs path=\"./docs/skills\""));
}

#[test]
fn undo_and_eject_act_on_a_project_whose_manifest_is_deleted() {
    for command in ["undo --yes", "eject --yes"] {
        let author = Checkout::new();
        let home = &author.home;
        home.write_skill(".claude/skills/mail", "Send mail.")
            .write_manifest("default mode=lazy")
            .apply_manifest();
        author.write_manifest(RULES[0]);
        author.run_skillc("apply --yes").assert_exit_code(0);
        fs::remove_file(home.get_path("app/skills.kdl")).unwrap();
        home.run_in("app/docs", command).assert_exit_code(0);
        assert_eq!(author.run_git("status --porcelain"), "", "{command}");
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn a_file_that_stays_ignored_may_move_whatever_its_name() {
    let author = Checkout::new();
    author.home.write_file("app/.gitignore", "*.log\n");
    author.home.write_file("app/.claude/skills/ops-deploy/a \"dry\" run.log", "");
    author.write_manifest(RULES[0]);
    author.run_skillc("apply --yes").assert_exit_code(0);
}
