//! A lock of version 0.1.0 has no paths, and hashes each skill as that version installed it.

use super::{Upstream, copy_manifest_and_lock, get_library_skill_file, run_git};
use crate::home::{LIBRARY, LOCK, TestHome};

/// Returns a home with a version 1 lock that pins the directories `paths` of `upstream`.
fn create_legacy_home(upstream: &Upstream, paths: &[&str]) -> TestHome {
    let scratch = TestHome::new();
    for path in paths {
        let from = upstream.0.get_path(format!("repo/{path}"));
        scratch.run_shell(&format!("mkdir -p {LIBRARY}; cp -RL {from} {LIBRARY}"));
    }
    scratch.write_manifest("harnesses claude\n").apply_manifest();
    let skills = scratch
        .read_file(LOCK)
        .split_once("[skills]")
        .unwrap()
        .1
        .replace("hash =", "source = \"acme\", hash =");
    let (url, commit) = (upstream.get_url(), run_git(&upstream.0, "repo", "rev-parse HEAD"));
    let home = TestHome::new();
    home.write_manifest(upstream.format_source_node()).write_file(
        LOCK,
        format!(
            "version = 1\n[sources.acme]\ngit = \"{url}\"\ncommit = \"{}\"\n[skills]{skills}",
            commit.trim()
        ),
    );
    home
}

#[test]
fn a_legacy_pin_installs_the_same_skills_until_it_is_updated() {
    let upstream = Upstream::new();
    upstream
        .write_skill_at("skills/pdf", "pdf", "See ../../guides/a.md")
        .write_file("guides/a.md", "A")
        .write_skill_at("plugins/x/skills/new", "new", "")
        .write_skill_at("topics/trees/prune", "prune", "")
        .write_file("topics/trees/prune/notes.md", "");
    upstream.0.create_symlink(
        "repo/.gemini/skills/prune/SKILL.md",
        "../../../topics/trees/prune/SKILL.md",
    );
    upstream.commit_changes();
    let home =
        create_legacy_home(&upstream, &["skills/pdf", "skills/sheets", ".gemini/skills/prune"]);
    let lock = home.read_file(LOCK);
    home.run_skillc("apply --yes --locked")
        .assert_exit_code(0)
        .assert_contains("skillc update acme");
    assert_eq!(home.read_file(LOCK), lock);

    let [migrating_home, later_home] = [TestHome::new(), TestHome::new()];
    copy_manifest_and_lock(&home, &migrating_home);
    migrating_home.apply_manifest();
    assert!(migrating_home.read_file(LOCK).contains(".gemini/skills/prune"));
    copy_manifest_and_lock(&migrating_home, &later_home);
    later_home.run_skillc("apply --yes --locked").assert_exit_code(0);

    for home in [home, migrating_home, later_home] {
        assert_eq!(home.list_names(LIBRARY), ["pdf", "prune", "sheets"]);
        assert!(home.read_file(get_library_skill_file("pdf")).contains("../../guides/a.md"));
        home.run_skillc("update --yes").assert_exit_code(0).assert_contains("+ added   new");
        assert_eq!(home.list_names(format!("{LIBRARY}/prune")), ["SKILL.md", "notes.md"]);
        home.run_shell(&format!("cd {LIBRARY}/pdf; test -f $(sed -n 's/^See //p' SKILL.md)"));
    }
}

#[test]
fn an_update_from_a_legacy_pin_keeps_the_directory_of_each_name() {
    let upstream = Upstream::new();
    upstream.write_skill_at(".claude/skills/lint", "lint", "").commit_changes();
    let home =
        create_legacy_home(&upstream, &["skills/pdf", "skills/sheets", ".claude/skills/lint"]);
    home.run_skillc("apply --yes --locked").assert_exit_code(0);
    super::clear_cache(&home);
    upstream.write_skill_at("skills/lint", "lint", "").write_skill_at(
        ".claude/skills/lint",
        "lint",
        "Newer.",
    );
    upstream.commit_changes();
    home.run_skillc("update --yes").assert_exit_code(0);
    assert!(home.read_file(get_library_skill_file("lint")).contains("Newer."));
    assert_eq!(home.list_names(LIBRARY), ["acme-lint", "lint", "pdf", "sheets"]);
}
