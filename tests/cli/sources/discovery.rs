//! Which skills a source provides, and under which names.

use super::{Upstream, get_library_skill_file, run_and_check_undo};
use crate::home::{LIBRARY, LOCK, MANIFEST, TestHome};

const INTERNAL_SKILL: &str =
    "---\nname: release\ndescription: Tags.\nmetadata:\n  internal: true\n---\n";

/// Has every layout at once.
fn create_mixed_upstream() -> Upstream {
    let upstream = Upstream::new();
    let marketplace = r#"{"metadata": {"pluginRoot": "./packs"}, "plugins": [
        {"name": "a", "source": "alpha"},
        {"name": "b", "source": "./", "skills": ["./examples/shown", "../outside"]},
        {"name": "far", "source": {"source": "github", "repo": "o/far"}}]}"#;
    upstream
        .write_file(".claude-plugin/marketplace.json", marketplace)
        .write_file("packs/alpha/.claude-plugin/plugin.json", r#"{"skills": "./.extra/"}"#)
        .write_file("skills/release/SKILL.md", INTERNAL_SKILL)
        .write_file(
            "skills-lock.json",
            r#"{"skills": {"lent": {}, "own": {"sourceType": "local"}}}"#,
        );
    for path in [
        "packs/alpha/skills/lint",
        "packs/alpha/.extra/format",
        "examples/shown",
        "examples/demo",
        "topics/food/bread",
        ".agents/skills/lent",
        ".agents/skills/own",
        ".cursor/skills/bread",
        "i18n/fr/skills/pdf",
    ] {
        upstream.write_skill_at(path, path.rsplit('/').next().unwrap(), "");
    }
    upstream.0.create_symlink(
        "repo/.gemini/skills/lint/SKILL.md",
        "../../../packs/alpha/skills/lint/SKILL.md",
    );
    upstream.0.create_symlink("repo/.claude/skills", "../skills");
    upstream.commit_changes();
    upstream
}

const MIXED_NAMES: [&str; 7] = ["bread", "format", "lint", "own", "pdf", "sheets", "shown"];

#[test]
fn every_layout_is_searched_and_each_omission_has_a_reason() {
    let upstream = create_mixed_upstream();
    for address in [upstream.get_url(), upstream.0.get_path("repo").into()] {
        let home = TestHome::new();
        let output = home.run_skillc(&format!("add {address} --yes -v")).assert_exit_code(0);
        assert_eq!(home.list_names(LIBRARY), MIXED_NAMES);
        assert!(home.read_file(get_library_skill_file("bread")).contains("topics/food"));
        output
            .assert_contains("skills/release (`release`): it sets `metadata.internal`")
            .assert_contains("(`lent`): the repository installed it from elsewhere")
            .assert_contains("examples/demo (`demo`): it is among tests, examples")
            .assert_contains("(`cursor-bread`): topics/food/bread has the same name")
            .assert_contains("(`fr-pdf`): skills/pdf has the same name")
            .assert_contains(".gemini/skills/lint: it has the same SKILL.md as packs/alpha")
            .assert_contains("plugin far: it is in another repository");
        home.run_skillc("plan --exit-code -v").assert_exit_code(0).assert_not_contains("left out");
    }
}

#[test]
fn cost_measures_the_skills_that_add_installs() {
    let upstream = create_mixed_upstream();
    for plugin_manifest in ["{}", r#"{"name": "kit"}"#] {
        upstream.write_file(".claude-plugin/plugin.json", plugin_manifest);
        for harness in ["claude", "codex"] {
            let output = upstream.0.run_skillc(&format!("cost repo --listing --harness {harness}"));
            let entries = output.stdout.lines().filter_map(|line| line.strip_prefix("- "));
            let names = entries.filter_map(|entry| entry.split(": ").next()?.rsplit(':').next());
            let mut names: Vec<_> = names.collect();
            names.sort_unstable();
            assert_eq!(names, MIXED_NAMES, "{harness} {plugin_manifest}");
        }
    }
}

#[test]
fn a_skill_that_is_left_out_is_installed_by_its_exact_name() {
    let upstream = create_mixed_upstream();
    let home = upstream.create_applied_home("");
    let add = upstream.format_add_command();
    run_and_check_undo(&home, &format!("{add} --skill release fr-pdf"));
    assert_eq!(home.list_names(LIBRARY).len(), MIXED_NAMES.len() + 2);
    assert!(home.read_file(MANIFEST).contains(r#"skills "*" "release" "fr-pdf""#));
    assert!(home.read_file(get_library_skill_file("fr-pdf")).contains("i18n/fr"));
}

#[test]
fn add_rejects_a_skill_that_an_existing_source_lacks() {
    let upstream = Upstream::new();
    let home = upstream.create_applied_home("");
    let (add, manifest) = (upstream.format_add_command(), home.read_file(MANIFEST));
    for (skills, message) in [
        ("shets", "did you mean `sheets`?"),
        ("pdf absent", "has no skill `absent`"),
        ("absent-*", "has no skill that matches `absent-*`"),
    ] {
        home.run_skillc(&format!("{add} --skill {skills}"))
            .assert_exit_code(2)
            .assert_contains(message);
    }
    home.run_skillc(&format!("{add} --skill pdf sh*")).assert_exit_code(0);
    assert_eq!(home.read_file(MANIFEST), manifest);
}

#[test]
fn skills_with_one_name_all_arrive_unless_they_are_copies() {
    let upstream = Upstream::new();
    for plugin in ["db", "web"] {
        upstream.write_skill_at(&format!("plugins/{plugin}/skills/init"), "init", "");
    }
    upstream
        .0
        .run_shell("mkdir -p repo/plugins/x/skills; cp -R repo/skills/pdf repo/plugins/x/skills");
    let home = upstream.commit_changes().create_applied_home("");
    assert_eq!(home.list_names(LIBRARY), ["init", "pdf", "sheets", "web-init"]);
    assert!(home.read_file(LOCK).contains(r#"path = "plugins/web/skills/init""#));
}

#[test]
fn nothing_that_upstream_adds_replaces_or_drops_an_installed_skill() {
    let upstream = Upstream::new();
    upstream.write_skill_at("kitchen/baking/bread", "bread", "");
    let home = upstream.commit_changes().create_applied_home("");
    let linked_home = TestHome::new();
    linked_home
        .run_skillc(&format!("add {} --yes", upstream.0.get_path("repo")))
        .assert_exit_code(0);
    upstream
        .write_skill_at("skills/bread", "bread", "")
        .write_skill_at("kitchen", "kitchen", "")
        .write_skill_at(".", "all", "")
        .write_file("skills/pdf/SKILL.md", &INTERNAL_SKILL.replace("release", "pdf"))
        .commit_changes();
    home.run_skillc("update --yes").assert_exit_code(0).assert_not_contains("dropped");
    linked_home.apply_manifest();
    for (home, new_name) in [(home, "acme-bread"), (linked_home, "repo-bread")] {
        assert!(home.read_file(get_library_skill_file("bread")).contains("kitchen/baking"));
        assert!(home.read_file(get_library_skill_file(new_name)).contains("skills/bread"));
        assert_eq!(home.list_names(LIBRARY).len(), 6);
    }
}

#[test]
fn a_top_level_skill_hides_no_other() {
    let upstream = Upstream::new();
    upstream.write_skill_at(".", "all", "").write_skill_at("notes/more/part", "part", "");
    upstream.commit_changes();
    assert_eq!(upstream.create_applied_home("").list_names(LIBRARY), ["all", "pdf", "sheets"]);
    assert_eq!(upstream.create_applied_home("{ skills part }").list_names(LIBRARY), ["part"]);
    assert_eq!(upstream.create_applied_home("path=skills").list_names(LIBRARY), ["pdf", "sheets"]);
}

#[test]
fn a_conditional_include_on_the_remote_url_applies() {
    let (upstream, home) = (Upstream::new(), TestHome::new());
    let url = "file:///absent/team/tools";
    home.write_file(
        ".gitconfig",
        "[includeIf \"hasconfig:remote.*.url:file:///absent/team/**\"]\npath = team\n",
    );
    home.write_file("team", format!("[url \"{}\"]\ninsteadOf = {url}\n", upstream.get_url()));
    // Git has this condition since version 2.36.
    if home.run_command(home.create_command("git").args(["clone", url])).exit_code != Some(0) {
        return;
    }
    home.run_skillc(&format!("add {url} --yes")).assert_exit_code(0);
    assert_eq!(home.list_names(LIBRARY), ["pdf", "sheets"]);
}

#[test]
fn a_sha256_repository_is_added_by_a_short_rev() {
    let home = TestHome::new();
    home.write_skill("up/notes", "Take notes.").run_shell(
        "cd up; git init -q --object-format=sha256; git add .; git commit -qm one
        skillc add file://$PWD --yes --rev $(git rev-parse --short HEAD)",
    );
    assert_eq!(home.list_names(LIBRARY), ["notes"]);
    home.run_skillc("update --yes").assert_exit_code(0).assert_contains("up to date");
}
