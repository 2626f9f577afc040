//! Submodules and Git LFS content. A script stands in for git-lfs.

use super::{
    Upstream, clear_cache, copy_manifest_and_lock, read_user_visible_tree, run_and_check_undo,
    run_git,
};
use crate::home::{CommandOutput, LIBRARY, TestHome};

/// Creates the repository `name` beside the upstream's from the files that are there, and records
/// its commit at `path` in `parent`.
fn add_submodule(upstream: &Upstream, parent: &str, path: &str, name: &str, url: &str) {
    upstream.0.run_shell(&format!(
        "mkdir -p {name} {parent}/{path}; cd {name}; git init -q; git add .; git commit -qm one --allow-empty
        commit=$(git rev-parse HEAD); cd ../{parent}; git init -q
        git update-index --add --cacheinfo 160000,$commit,{path}
        git config -f .gitmodules submodule.{name}.path {path}
        git config -f .gitmodules submodule.{name}.url {url}"
    ));
}

#[test]
fn the_submodules_that_selected_skills_need_are_installed_at_their_recorded_commits() {
    let upstream = Upstream::new();
    upstream.0.write_file("inner/i.txt", "inner").write_file("lib/l.txt", "recorded");
    upstream.0.write_file("data/d.txt", "data").write_skill("maps", "Draw maps.");
    add_submodule(&upstream, "lib", "nested", "inner", "../inner");
    add_submodule(&upstream, "repo", "skills/pdf/lib", "lib", "../lib");
    add_submodule(
        &upstream,
        "repo",
        "skills/maps",
        "maps",
        &format!("file://{}", upstream.0.get_path("maps")),
    );
    add_submodule(&upstream, "repo", "vendor/data", "data", "../data");
    add_submodule(&upstream, "repo", "website", "site", "../absent");
    add_submodule(&upstream, "repo", "skills/sheets/private", "private", "../absent");
    upstream.write_file("skills/pdf/data-path", "../../vendor/data/d.txt").commit_changes();
    upstream.0.write_file("lib/l.txt", "later");
    run_git(&upstream.0, "lib", "commit --quiet --all --message=later");

    let home = TestHome::new();
    let before = read_user_visible_tree(&home);
    home.run_skillc(&upstream.format_add_command())
        .assert_exit_code(2)
        .assert_contains("submodule skills/sheets/private: cannot fetch")
        .assert_contains("`exclude` the skill");
    assert_eq!(read_user_visible_tree(&home), before);

    home.write_manifest(format!("{} {{ exclude sheets }}", upstream.format_source_node()));
    run_and_check_undo(&home, "apply --yes").assert_contains("website: it is a submodule");
    let script = format!("cd {LIBRARY}/pdf; cat lib/l.txt lib/nested/i.txt $(cat data-path)");
    assert_eq!(home.run_shell(&script).stdout, "recordedinnerdata");
    assert_eq!(home.list_names(".claude/skills"), ["maps", "pdf"]);

    let second_home = TestHome::new();
    copy_manifest_and_lock(&home, &second_home);
    second_home.run_skillc("apply --yes --locked").assert_exit_code(0);
    upstream.0.run_shell("rm -rf repo lib inner data maps");
    second_home.run_shell(&format!("rm -r {LIBRARY}/pdf"));
    second_home.run_skillc("apply --yes --locked --offline").assert_exit_code(0);
    assert_eq!(second_home.run_shell(&script).stdout, "recordedinnerdata");
}

#[test]
fn a_submodule_url_obeys_the_rules_for_a_source() {
    for (url, message) in [("ext::true", "names a helper program"), ("/srv/lib", "is a local path")]
    {
        let (upstream, home) = (Upstream::new(), TestHome::new());
        add_submodule(&upstream, "repo", "skills/pdf/lib", "lib", url);
        let (local_url, remote_url) =
            (upstream.commit_changes().get_url(), "https://example.invalid/r");
        home.write_file(".gitconfig", format!("[url \"{local_url}\"]\ninsteadOf = {remote_url}\n"));
        home.run_skillc(&format!("add {remote_url} --yes"))
            .assert_exit_code(2)
            .assert_contains(message);
        assert!(!home.get_path(LIBRARY).exists());
    }
}

/// Runs skillc with only `git` on its PATH, and `lfs_script` as `git-lfs` if there is one.
fn run_with_lfs(home: &TestHome, lfs_script: Option<&str>, args: &str) -> CommandOutput {
    home.run_shell("mkdir -p bin; rm -f bin/*; for p in git mkdir; do ln -s $(which $p) bin; done");
    if let Some(script) = lfs_script {
        home.write_file("bin/git-lfs", format!("#!/bin/sh\n{script}\n"))
            .run_shell("chmod +x bin/git-lfs");
    }
    home.run_command(home.create_skillc_command(args).env("PATH", home.get_path("bin")))
}

#[test]
fn lfs_content_is_installed_or_nothing_is() {
    let (upstream, home) = (Upstream::new(), TestHome::new());
    let oid = "ab".repeat(32);
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 4\n");
    upstream.write_file("skills/pdf/a, b.ttf", &pointer).write_file("website/logo.png", &pointer);
    let add = upstream.commit_changes().format_add_command();
    run_with_lfs(&home, None, &add)
        .assert_exit_code(2)
        .assert_contains("skills/pdf/a, b.ttf is stored in Git LFS, and git-lfs is not installed");
    run_with_lfs(&home, Some("echo over quota >&2; exit 2"), &add)
        .assert_exit_code(2)
        .assert_contains("over quota");
    home.run_skillc(&format!("{add} --offline"))
        .assert_exit_code(2)
        .assert_contains("is not in the cache");
    assert!(!home.get_path(LIBRARY).exists());
    run_with_lfs(&home, None, &format!("{add} --skill sheets")).assert_exit_code(0);

    let script = format!(
        "echo \"$*\" >> ~/log; d=$GIT_DIR/lfs/objects/ab/ab; mkdir -p $d; printf font > $d/{oid}"
    );
    run_with_lfs(&home, Some(&script), &format!("{add} --skill pdf")).assert_exit_code(0);
    assert!(
        home.read_file("log").starts_with("fetch --exclude= --include=/skills/pdf/a??b.ttf origin")
    );
    home.run_shell(&format!("rm -r {LIBRARY}/pdf"));
    run_with_lfs(&home, None, "apply --yes --locked --offline").assert_exit_code(0);
    assert_eq!(home.read_file(format!("{LIBRARY}/pdf/a, b.ttf")), "font");
    clear_cache(&home);
    home.run_skillc("check").assert_exit_code(0);
}
