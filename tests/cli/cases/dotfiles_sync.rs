//! `init` in a home whose root git or chezmoi tracks, and syncing that repository with a second home.

use crate::home::{MANIFEST, TestHome};

const FIRST_CLONE: &str = "dotfiles";
const SECOND_CLONE: &str = "src/my/dots";
const LAZY_GROUP: &str = "group kitchen mode=lazy { skills \"cook-*\" }\n";

/// Creates the symlinks that `stow` would create for `clone`.
fn link_package(home: &TestHome, clone: &str) {
    for path in [".claude", ".codex/AGENTS.md", ".config/opencode"] {
        home.create_symlink(path, home.get_path(format!("{clone}/agents/{path}")));
    }
}

fn create_stowed_home() -> TestHome {
    let home = TestHome::new();
    for name in ["cook-rice", "cook-beans", "sweep"] {
        home.write_skill(format!("dotfiles/agents/.claude/skills/{name}"), "A chore.");
    }
    home.write_skill(".codex/skills/only-codex", "For Codex.")
        .write_file("dotfiles/agents/.claude/settings.json", "{}\n")
        .write_file("dotfiles/agents/.codex/AGENTS.md", "Be brief.\n")
        .write_file("dotfiles/agents/.config/opencode/opencode.json", "{}\n")
        .run_shell("cd dotfiles; git init -qb main; git add -A; git commit -qm Start");
    link_package(&home, FIRST_CLONE);
    home
}

/// Appends `rules` to the manifest in `clone`, applies it and commits.
fn commit_rules(home: &TestHome, clone: &str, rules: &str) {
    home.append_to_file(format!("{clone}/{MANIFEST}"), rules).apply_manifest();
    home.run_shell(&format!("cd {clone}; git add -A; git commit -qm Change"));
}

/// Pulls from `origin` into `clone` and applies, which must leave the clone clean and give the
/// listings of `origin`.
#[track_caller]
fn pull_and_verify((home, clone): (&TestHome, &str), (origin, origin_clone): (&TestHome, &str)) {
    home.run_shell(&format!("git -C {clone} pull -q {} main", origin.get_path(origin_clone)));
    home.run_skillc(&format!("apply --yes --manifest {clone}/{MANIFEST}")).assert_exit_code(0);
    let status = home.run_shell(&format!("cd {clone}; git status --short; git diff"));
    assert_eq!(status.stdout, "");
    home.run_shell(&format!("cd {clone}; ! git ls-files -s | grep ^120000"));
    for harness in ["claude", "codex", "opencode"] {
        let expected_listing = origin.get_listing(harness, "").replace(origin_clone, clone);
        assert_eq!(home.get_listing(harness, ""), expected_listing, "{harness}");
    }
}

#[test]
fn two_clones_at_different_paths_stay_clean_and_send_the_same_listings() {
    let (first_home, second_home) = (create_stowed_home(), TestHome::new());
    let (first, second) = ((&first_home, FIRST_CLONE), (&second_home, SECOND_CLONE));
    first_home
        .run_skillc("init")
        .assert_exit_code(0)
        .assert_contains("Wrote ~/dotfiles/.config/skillc");
    commit_rules(&first_home, FIRST_CLONE, LAZY_GROUP);
    first_home
        .run_shell("git -C dotfiles cat-file -e HEAD:.config/skillc/library/cook-rice/SKILL.md");

    second_home
        .run_shell(&format!("git clone -q {} {SECOND_CLONE}", first_home.get_path(FIRST_CLONE)));
    link_package(&second_home, SECOND_CLONE);
    pull_and_verify(second, first);
    assert!(!second_home.get_listing("claude", "").contains("only-codex"));

    second_home.write_skill(".claude/skills/dust", "Dust.");
    let rules = "exception cook-rice mode=resident\nexception sweep mode=name-only\n";
    commit_rules(&second_home, SECOND_CLONE, rules);
    pull_and_verify(first, second);

    // The first machine removes a setting that the second one wrote.
    assert!(first_home.read_file(".claude/settings.json").contains("sweep"));
    first_home
        .write_manifest(first_home.read_file(MANIFEST).replace("mode=name-only", "mode=resident"));
    first_home.run_skillc("remove dust --yes").assert_exit_code(0);
    commit_rules(&first_home, FIRST_CLONE, "");
    assert!(!first_home.read_file(".claude/settings.json").contains("sweep"));
    pull_and_verify(second, first);
    assert_eq!(second_home.find_broken_symlinks(), [""; 0]);
}

#[test]
fn eject_restores_the_tracked_files_and_the_exclude_file() {
    let home = create_stowed_home();
    let exclude_file = home.read_file("dotfiles/.git/info/exclude");
    home.run_skillc("init").assert_exit_code(0);
    home.append_to_file(MANIFEST, LAZY_GROUP).apply_manifest();
    home.run_skillc("eject --yes").assert_exit_code(0);
    let status = home.run_shell("git -C dotfiles status --short --untracked-files=all");
    assert_eq!(status.stdout, format!("?? {MANIFEST}\n"));
    assert_eq!(home.read_file("dotfiles/.git/info/exclude"), exclude_file);
}

#[test]
fn a_symlink_to_a_checkout_outside_the_repository_is_not_committed() {
    let home = create_stowed_home();
    home.write_skill("src/draft", "A draft.")
        .create_symlink(".codex/skills/draft", "../../src/draft");
    home.run_skillc("init").assert_exit_code(0);
    commit_rules(&home, FIRST_CLONE, "");
    assert!(home.get_listing("codex", "").contains("- draft:"));
    home.run_shell("cd dotfiles; ! git ls-files | grep draft");
}

#[test]
fn init_leaves_two_different_skills_with_one_name_in_their_roots() {
    let home = create_stowed_home();
    home.write_skill(".codex/skills/sweep", "Another chore.")
        .run_skillc("init")
        .assert_exit_code(0);
    home.apply_manifest();
    assert_eq!(home.read_symlink_target(".claude/skills/sweep"), None);
    assert!(home.read_symlink_target(".claude/skills/cook-rice").is_some());
}

#[test]
fn init_in_a_second_clone_names_the_existing_manifest() {
    let home = create_stowed_home();
    home.write_file(format!("dotfiles/{MANIFEST}"), "adopt all\n");
    let tree_before = home.read_tree();
    home.run_skillc("init")
        .assert_exit_code(2)
        .assert_contains("skillc apply --manifest ~/dotfiles/");
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn init_selects_the_manifest_path_for_each_way_of_tracking_a_root() {
    let commit = "git init -q; git add -A; git commit -qm Start";
    let chezmoi = ".local/share/chezmoi";
    let copy_to = |path: &str| format!("mkdir -p {path}; cp -R .claude/skills {path}");
    for (script, expected_repository, expected_note) in [
        (commit.to_owned(), Some("."), "~ tracks"),
        (format!("cd .claude; {commit}"), Some(".claude"), "~/.claude tracks"),
        (
            copy_to(&format!("{chezmoi}/private_dot_claude")),
            Some(chezmoi),
            "chezmoi forget ~/.claude/skills",
        ),
        (
            format!(
                "{}; echo home > {chezmoi}/.chezmoiroot",
                copy_to(&format!("{chezmoi}/home/dot_claude"))
            ),
            Some(chezmoi),
            "chezmoi manages",
        ),
        ("git init -q".to_owned(), None, "It hides nothing"),
        (format!("cd .claude/skills; {commit}"), None, "is itself a git repository"),
        (
            format!(
                "{}; rm -r .claude/skills/sweep; ln -s ~/dots/ai/.claude/skills/sweep .claude/skills; cd dots; {commit}",
                copy_to("dots/ai/.claude")
            ),
            None,
            "holds symlinks into ~/dots",
        ),
    ] {
        let home = TestHome::new();
        home.write_skill(".claude/skills/sweep", "Sweep.").run_shell(&script);
        home.run_skillc("init").assert_exit_code(0).assert_contains(expected_note);
        home.apply_manifest();
        let library_copy =
            format!("{}/.config/skillc/library/sweep", expected_repository.unwrap_or("."));
        assert_eq!(home.get_path(library_copy).is_dir(), expected_repository.is_some(), "{script}");
    }
}

#[test]
fn a_file_that_a_git_filter_encrypts_moves_only_under_the_same_filter() {
    let home = create_stowed_home();
    let rule = "agents/.claude/skills/sweep/keys.txt filter=crypt\n";
    home.write_file("dotfiles/agents/.claude/skills/sweep/keys.txt", "private")
        .write_file("dotfiles/.gitattributes", rule);
    let output = home.run_skillc("init").assert_exit_code(1);
    output.assert_contains("as plain text").assert_contains("library/sweep/keys.txt");
    home.write_file("dotfiles/.gitattributes", "keys.txt filter=crypt\n");
    home.run_skillc("init").assert_exit_code(0);
}

#[test]
fn a_file_that_chezmoi_decrypts_or_renders_does_not_reach_git() {
    for source_name in ["encrypted_private_dot_config.json.age", "dot_config.json.tmpl"] {
        let (home, repository) = (TestHome::new(), ".local/share/chezmoi");
        home.write_skill(".claude/skills/sweep", "A chore.")
            .write_file(".claude/skills/sweep/.config.json", "private")
            .write_skill(format!("{repository}/dot_claude/skills/sweep"), "A chore.")
            .write_file(format!("{repository}/dot_claude/skills/sweep/{source_name}"), "source")
            .run_shell(&format!("git init -q {repository}"));
        let output = home.run_skillc("init").assert_exit_code(1);
        output.assert_contains("library/sweep/.config.json").assert_not_contains("SKILL.md");
        home.write_file(format!("{repository}/.gitignore"), ".config.json\n");
        home.run_skillc("init").assert_exit_code(0);
    }
}

#[test]
fn tracked_skills_do_not_move_to_an_ignored_library() {
    let home = create_stowed_home();
    home.write_file("dotfiles/.gitignore", "/*\n!/agents/\n");
    home.run_skillc("init").assert_exit_code(1).assert_contains("paths that git ignores");
}

#[test]
fn add_writes_no_credentials_to_a_manifest_in_a_repository() {
    let home = create_stowed_home();
    home.run_skillc("init").assert_exit_code(0);
    let output = home.run_skillc("add https://ada:hunter2@example.invalid/skills --yes --offline");
    output.assert_exit_code(2).assert_contains("has credentials").assert_not_contains("hunter2");
    assert!(!home.read_file(MANIFEST).contains("hunter2"));
}
