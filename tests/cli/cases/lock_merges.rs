//! A lock in which `git merge` left conflict markers.

use crate::home::{LIBRARY, LOCK, MANIFEST, TestHome};
use crate::prompt::run_with_answer;

/// Applies `manifest`, and commits the manifest's directory on the branches `ours` and `theirs`.
fn commit_base(home: &TestHome, manifest: &str) {
    home.write_manifest(manifest).apply_manifest();
    home.run_shell(
        "cd .config/skillc; git init -qb ours; git add -A; git commit -qm Base; git branch theirs",
    );
}

/// Runs each script on its branch, and merges `theirs` into `ours`, which must conflict.
fn merge_branches(home: &TestHome, our_script: &str, their_script: &str, conflict_style: &str) {
    for (branch, script) in [("theirs", their_script), ("ours", our_script)] {
        home.run_shell(&format!(
            "cd .config/skillc; git checkout -q {branch}; skillc apply --yes; {script}
             skillc apply --yes; git add -A; git commit -qm Change"
        ));
    }
    home.run_shell(&format!(
        "cd .config/skillc; ! git -c merge.conflictStyle={conflict_style} merge theirs"
    ));
    assert!(home.read_file(LOCK).contains("<<<<<<<"));
}

#[test]
fn apply_merges_additions_removals_and_edits_of_both_sides() {
    for conflict_style in ["merge", "diff3"] {
        let home = TestHome::new();
        for name in ["edited", "kept", "removed"] {
            home.write_skill(format!(".claude/skills/{name}"), "A task.");
        }
        home.write_skill("new/gamma", "For Codex.").write_skill("new/lambda", "For Claude Code.");
        commit_base(&home, "harnesses claude codex\nlibrary \"library\"\nadopt all\n");
        merge_branches(
            &home,
            "cp -R ~/new/lambda ~/.claude/skills; echo More. >> library/edited/SKILL.md",
            "mkdir -p ~/.codex/skills; cp -R ~/new/gamma ~/.codex/skills; skillc remove removed --yes",
            conflict_style,
        );
        home.run_skillc("check").assert_exit_code(1).assert_contains("has conflict markers");
        home.run_skillc("list").assert_exit_code(0).assert_contains("gamma");
        home.run_skillc("apply --yes --locked").assert_exit_code(1);
        home.apply_manifest();
        home.run_skillc("check").assert_exit_code(0);
        assert!(!home.read_file(LOCK).contains("removed"), "{}", home.read_file(LOCK));
        assert_eq!(home.list_names(".claude/skills"), ["edited", "kept", "lambda"]);
        assert_eq!(home.list_names(".codex/skills"), ["gamma"]);
    }
}

/// Rewrites `skill` in the repository `directory` with `description`, and commits.
fn build_commit_script(directory: &str, skill: &str, description: &str) -> String {
    format!(
        "(mkdir -p ~/{directory}/{skill}; cd ~/{directory}; git init -q
          printf -- '---\\nname: {skill}\\ndescription: {description}\\n---\\n' > {skill}/SKILL.md
          git add -A; git commit -qm Change)"
    )
}

#[test]
fn sources_added_on_both_sides_keep_their_pins() {
    let home = TestHome::new();
    for name in ["one", "two"] {
        home.run_shell(&build_commit_script(name, name, "Pinned."));
    }
    commit_base(&home, "harnesses claude\n\n// end\n");
    let add_two = "echo 'source two git=\"~/two\"' >> skills.kdl";
    let add_one =
        "(echo 'source one git=\"~/one\"'; cat skills.kdl) > ../new; mv ../new skills.kdl";
    merge_branches(&home, add_one, add_two, "merge");
    home.run_shell(&build_commit_script("two", "two", "Newer."));
    home.apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "- one: Pinned.\n- two: Pinned.\n");
}

/// Creates a merge in which `theirs` pins a commit that changes `alpha`, and `ours` a later one
/// that reverts `alpha` and changes `omega`. git merges both hashes outside the markers.
fn create_pin_conflict() -> TestHome {
    let home = TestHome::new();
    for name in ["alpha", "middle", "omega"] {
        home.run_shell(&build_commit_script("source", name, "Base."));
    }
    commit_base(&home, "harnesses claude\nsource s git=\"~/source\"\n");
    let update = |changes: &[(&str, &str)]| {
        let commits = changes.iter().map(|(name, text)| build_commit_script("source", name, text));
        commits.map(|script| script + "\n").collect::<String>() + "skillc update --yes"
    };
    let our_script = update(&[("alpha", "Base."), ("omega", "Ours.")]);
    merge_branches(&home, &our_script, &update(&[("alpha", "Theirs.")]), "merge");
    home
}

const OUR_LISTING: &str = "- alpha: Base.\n- middle: Base.\n- omega: Ours.\n";

#[test]
fn apply_asks_which_of_two_pins_to_keep() {
    let their_listing = "- alpha: Theirs.\n- middle: Base.\n- omega: Base.\n";
    for (answer, branch, listing) in [("y", "theirs", their_listing), ("n", "ours", OUR_LISTING)] {
        let home = create_pin_conflict();
        run_with_answer(&home, "apply --yes", answer)
            .assert_exit_code(0)
            .assert_contains("Use theirs?");
        assert_eq!(home.get_listing("claude", ""), listing);
        let expected_lock =
            home.run_shell(&format!("git -C .config/skillc show {branch}:skills.lock"));
        assert_eq!(home.read_file(LOCK), expected_lock.stdout);
        home.run_skillc("check").assert_exit_code(0);
    }
}

#[test]
fn without_a_terminal_two_pins_are_a_conflict_that_update_resolves() {
    let home = create_pin_conflict();
    let (lock, library) = (home.read_file(LOCK), home.list_names(LIBRARY));
    home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("`skillc update s`");
    assert_eq!((home.read_file(LOCK), home.list_names(LIBRARY)), (lock, library));
    home.run_skillc("update s --yes").assert_exit_code(0);
    assert_eq!(home.get_listing("claude", ""), OUR_LISTING);
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn the_pin_that_matches_the_manifest_needs_no_question() {
    let home = create_pin_conflict();
    let their_commit =
        home.run_shell("git -C source tag v2 HEAD~2; git -C source rev-parse v2").stdout;
    home.write_manifest(home.read_file(MANIFEST).replace("source\"", "source\" rev=v2"));
    let their_line = format!("commit = \"{}\"", their_commit.trim());
    let lock = home.read_file(LOCK).replace(&their_line, &format!("rev = \"v2\"\n{their_line}"));
    home.write_file(LOCK, lock).run_shell("git -C source tag -f v2 HEAD");
    home.apply_manifest();
    assert!(home.get_listing("claude", "").contains("Theirs."));
}

#[test]
fn unbalanced_markers_are_an_error_with_their_line() {
    let home = TestHome::new();
    home.write_manifest("").write_file(LOCK, "version = 2\n<<<<<<< HEAD\n[skills]\n=======\n");
    home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("line 2");
}
