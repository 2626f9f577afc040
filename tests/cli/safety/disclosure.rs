//! Output and generated files never hold a file that may be secret, and a clone is not trusted.

use crate::cases::{LAZY_MANIFEST, RICE_LIBRARY_PATH, RICE_PATH, create_applied_fixture};
use crate::home::TestHome;

const SECRET: &str = "API_KEY=not-for-output";
const PROJECT: &str = "manage project\nharnesses claude\ndefault mode=pointer\n";

/// Commits `description` as the skill `a` of the repository `~/source`.
pub fn commit_source(home: &TestHome, description: &str) {
    home.write_skill("source/skills/a", description);
    home.run_shell("cd source && git init -q && git add -A && git commit -qm change");
}

fn create_cloned_project() -> TestHome {
    let home = TestHome::new();
    home.write_skill("clone/.claude/skills/a", "Does A.").write_file("clone/skills.kdl", PROJECT);
    home.write_file("private.txt", SECRET);
    home
}

#[test]
fn a_reinstall_conflict_shows_markdown_and_names_other_files() {
    let home = create_applied_fixture();
    home.write_file(format!("{RICE_LIBRARY_PATH}/.env"), SECRET)
        .write_skill(RICE_PATH, "Steam rice.");
    home.write_file("private.txt", SECRET)
        .create_symlink(format!("{RICE_PATH}/notes.md"), home.get_path("private.txt"));
    for command in ["plan", "plan --json", "check -v", "check --json"] {
        home.run_skillc(command)
            .assert_exit_code(1)
            .assert_contains(".env")
            .assert_contains("+description: Steam rice.")
            .assert_not_contains(SECRET);
    }
}

#[test]
fn an_edited_overlay_names_added_files_and_bounds_its_diff() {
    let home = create_applied_fixture();
    home.write_manifest(format!("{LAZY_MANIFEST}exception sweep description=Sweeps\n"))
        .apply_manifest();
    home.write_file(".claude/skills/sweep/.env", SECRET);
    for index in 0..300 {
        home.write_file(format!(".claude/skills/sweep/node_modules/{index}/README.md"), "Text.\n");
    }
    home.append_to_file(".claude/skills/sweep/SKILL.md", "A new step.\n");
    let output = home
        .run_skillc("check --json")
        .assert_exit_code(1)
        .assert_contains("sweep/.env was added")
        .assert_not_contains(SECRET);
    let output = output.assert_contains("+A new step.").assert_contains("More files differ.");
    assert!(output.stdout.len() < 10_000, "{output}");
}

#[test]
fn update_shows_upstream_scripts_but_not_the_users_files() {
    let home = TestHome::new();
    home.write_file("source/skills/a/run.sh", "echo one\n");
    commit_source(&home, "First.");
    home.write_manifest("source s git=\"~/source\"\n").apply_manifest();
    home.write_file("source/skills/a/run.sh", "echo two\n");
    commit_source(&home, "Second.");
    home.run_skillc("update --yes --diff").assert_exit_code(0).assert_contains("+echo two");

    home.write_file(".agents/skills/a/.env", SECRET);
    commit_source(&home, "Third.");
    home.run_skillc("update --yes")
        .assert_exit_code(1)
        .assert_contains(".env")
        .assert_not_contains(SECRET);
    home.run_skillc("update --yes --diff --overwrite a")
        .assert_exit_code(0)
        .assert_contains(".env")
        .assert_not_contains(SECRET);
}

#[test]
fn a_clones_template_or_manifest_cannot_be_a_symlink_to_another_file() {
    let home = create_cloned_project();
    home.create_symlink("clone/templates/block.md.j2", "../../private.txt");
    home.run_in("clone", "apply --yes")
        .assert_exit_code(2)
        .assert_contains("resolves to ~/private.txt")
        .assert_not_contains(SECRET);
    assert_eq!(home.find_files_containing("clone", SECRET), [""; 0]);

    home.run_shell("cd clone && rm -r templates skills.kdl && ln -s ../private.txt skills.kdl");
    home.run_in("clone", "plan")
        .assert_exit_code(2)
        .assert_contains("not a `.kdl` file")
        .assert_not_contains(SECRET);
}

#[test]
fn templates_are_bounded_in_steps_and_in_output() {
    let home = create_cloned_project();
    let nested_loops =
        "{% for i in range(3000) %}{% for j in range(1000) %}{% endfor %}{% endfor %}";
    home.write_file("clone/templates/block.md.j2", nested_loops);
    home.run_in("clone", "plan")
        .assert_exit_code(2)
        .assert_contains("it takes over 3,000,000 steps");
    home.write_file(
        "clone/templates/block.md.j2",
        "{% for i in range(40) %}{{ 'x' * 999999 }}{% endfor %}",
    );
    home.run_in("clone", "plan").assert_exit_code(2).assert_contains("its output is over 32 MB");
    home.run_in("clone", "check --brief").assert_exit_code(0).assert_contains("run `skillc check`");
}

#[test]
fn a_manifest_that_was_only_found_fetches_nothing_until_it_is_applied() {
    let home = create_cloned_project();
    commit_source(&home, "First.");
    let source = "source s git=\"~/source\"\n";
    home.run_shell("rm -r clone/.claude");
    home.write_file("clone/skills.kdl", format!("{PROJECT}{source}"));
    home.write_file("other/skills.kdl", source);
    home.run_in("clone", "plan")
        .assert_exit_code(2)
        .assert_contains("--manifest")
        .assert_not_contains("Fetching");
    home.run_in("other", "apply --yes")
        .assert_exit_code(2)
        .assert_contains("--manifest")
        .assert_not_contains("Fetching");

    home.run_in("clone", "apply --yes").assert_exit_code(0).assert_contains("Fetching");
    home.run_shell("rm -r clone/.skillc/library/a");
    home.run_in("clone", "plan").assert_exit_code(0).assert_contains("Fetching");
}

#[test]
fn a_library_in_a_repository_does_not_expose_a_secret_to_git() {
    // The root is in no repository, in one that ignores the file, or in one that ignores the root.
    for (setup, secret) in [
        ("true", ".env"),
        ("git init -q .claude && echo local.json > .claude/.gitignore", "local.json"),
        ("git init -q .claude && echo skills > .claude/.gitignore", "keys/server.pem"),
        ("chmod 600 .claude/skills/cook-rice/account.json", "account.json"),
    ] {
        let home = TestHome::new();
        home.write_skill(RICE_PATH, "Cook rice.")
            .write_file(format!("{RICE_PATH}/{secret}"), SECRET);
        home.write_file(format!("{RICE_PATH}/.env.example"), "API_KEY=\n");
        home.run_shell(&format!("git init -q dotfiles && {setup}"));
        home.write_manifest("library \"~/dotfiles/library\"\nadopt all\n");
        let refusal = home
            .run_skillc("apply --yes")
            .assert_exit_code(1)
            .assert_not_contains(".env.example")
            .assert_not_contains("SKILL.md");
        refusal.assert_contains(&format!("~/dotfiles/library/cook-rice/{secret}"));

        home.write_file("dotfiles/.gitignore", format!("/library/cook-rice/{secret}\n"))
            .apply_manifest();
        assert_eq!(home.find_files_containing("dotfiles", SECRET).len(), 1);
    }
}
