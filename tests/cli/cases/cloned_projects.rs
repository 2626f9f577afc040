//! `manage project` must not trust files from a clone, nor copy private files into the repository.

use crate::home::TestHome;

const LAZY: &str = "manage project\ndefault mode=lazy\n";
const STATE: &str = "app/.skillc/state.json";

fn create_project(manifest: &str) -> TestHome {
    let home = TestHome::new();
    home.write_skill("app/.claude/skills/a", "Does a.").write_file("app/skills.kdl", manifest);
    home.run_shell("git init -q app");
    home
}

#[test]
fn a_committed_state_cannot_write_to_the_git_or_home_directory() {
    let tamperings = [
        (
            "\"original\"",
            "\"original\", \".git/hooks/post-merge\": {\"link\": \"../../skills.kdl\"}",
        ),
        ("\"made_folders\": [", "\"made_folders\": [\"../empty\","),
    ];
    for (old, new) in tamperings {
        let home = create_project(LAZY);
        home.run_in("app", "apply --yes").assert_exit_code(0);
        home.run_shell("mkdir empty");
        let new = new.replace("../empty", home.get_path("empty").as_str());
        home.write_file(STATE, home.read_file(STATE).replace(old, &new))
            .write_file("app/skills.kdl", "manage project\n");
        let tree_before = home.read_tree();
        home.run_in("app", "apply --yes")
            .assert_exit_code(2)
            .assert_contains("outside the project's own files");
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn a_linked_file_from_outside_is_not_copied_in() {
    let home = create_project("manage project\nexception a description=\"Mine.\"\n");
    home.write_file("notes.txt", "PRIVATE")
        .create_symlink("app/.claude/skills/a/notes.txt", "../../../../notes.txt");
    home.run_in("app", "apply --yes").assert_exit_code(0);
    assert!(home.read_symlink_target("app/.claude/skills/a/notes.txt").is_some());
    assert_eq!(home.read_file("app/.claude/skills/a/notes.txt"), "PRIVATE");
}

#[test]
fn an_ignored_file_moves_only_to_where_it_is_ignored() {
    let home = create_project(LAZY);
    home.write_file("app/.claude/skills/a/.env", "KEY=1")
        .write_file("app/.gitignore", "/.claude/skills/a/.env\n");
    home.run_in("app", "apply --yes").assert_exit_code(1).assert_contains(".skillc/library/a/.env");
    home.append_to_file("app/.gitignore", ".skillc/library/a/.env\n");
    home.run_in("app", "apply --yes").assert_exit_code(0);
}

#[test]
fn a_scope_symlink_is_not_adopted_by_the_project() {
    let home = create_project(LAZY);
    home.write_skill(".claude/skills/mine", "Private.")
        .write_manifest("exception mine mode=off\nscope \"~/app\" { use mine }\n")
        .apply_manifest();
    home.run_in("app", "apply --yes").assert_exit_code(0);
    assert_eq!(home.list_names("app/.skillc/library"), ["a"]);
    home.run_skillc("check").assert_exit_code(0);
    home.run_in("app", "check").assert_exit_code(0);
}
