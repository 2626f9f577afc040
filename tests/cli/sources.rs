//! Skills from git repositories and directories. Local repositories serve as upstreams.

mod discovery;
mod external_content;
mod large;
mod legacy_locks;
mod outward_paths;
mod updates;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::home::{FileTree, LIBRARY, LOCK, MANIFEST, STATE_DIRECTORY, TestHome};

const CACHE: &str = ".cache";

/// A git repository at `repo` in a separate temporary home.
pub struct Upstream(pub TestHome);

impl Upstream {
    /// Creates an upstream with the skills `pdf`, which has a script, and `sheets`.
    pub fn new() -> Self {
        let upstream = Self(TestHome::new());
        upstream.write_skill("pdf", "Fill PDFs.").write_skill("sheets", "Edit spreadsheets.");
        upstream.0.write_file("repo/skills/pdf/fill.sh", "#!/bin/sh\n");
        let script = upstream.0.get_path("repo/skills/pdf/fill.sh");
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
        run_git(&upstream.0, "repo", "init --quiet --initial-branch=main");
        upstream.commit_changes();
        upstream
    }

    pub fn get_url(&self) -> String {
        format!("file://{}", self.0.get_path("repo"))
    }

    fn write_skill(&self, name: &str, description: &str) -> &Self {
        self.0.write_skill(format!("repo/skills/{name}"), description);
        self
    }

    fn commit_changes(&self) -> &Self {
        commit_all(&self.0, "repo");
        self
    }

    fn write_file(&self, path: &str, text: &str) -> &Self {
        self.0.write_file(format!("repo/{path}"), text);
        self
    }

    /// Writes a skill at `path` in the repository, with `body` after its frontmatter.
    fn write_skill_at(&self, path: &str, name: &str, body: &str) -> &Self {
        let text = format!("---\nname: {name}\ndescription: From {path}.\n---\n{body}\n");
        self.write_file(&format!("{path}/SKILL.md"), &text)
    }

    fn format_add_command(&self) -> String {
        format!("add {} --name acme --yes", self.get_url())
    }

    fn format_source_node(&self) -> String {
        format!("harnesses claude\nsource acme git=\"{}\"", self.get_url())
    }

    /// Creates a home that has applied this source, with `suffix` appended to its node.
    fn create_applied_home(&self, suffix: &str) -> TestHome {
        let home = TestHome::new();
        home.write_manifest(format!("{} {suffix}\n", self.format_source_node())).apply_manifest();
        home
    }

    fn delete_repository(&self) {
        fs::remove_dir_all(self.0.get_path("repo")).unwrap();
    }
}

#[track_caller]
pub fn run_git(home: &TestHome, directory: &str, args: &str) -> String {
    let mut git = home.create_command("git");
    git.args(["-C", directory, "-c", "user.name=T", "-c", "user.email=t@example.invalid"]);
    home.run_command(git.args(args.split_whitespace())).assert_exit_code(0).stdout
}

pub fn commit_all(home: &TestHome, directory: &str) {
    run_git(home, directory, "add --all");
    run_git(home, directory, "commit --quiet --message=more");
}

fn read_subtree(home: &TestHome, directory: &str) -> FileTree {
    let mut tree = home.read_full_tree();
    tree.retain(|path, _| path.starts_with(directory));
    tree
}

/// Reads the home's files and symlinks, except the state directory and the cache.
fn read_user_visible_tree(home: &TestHome) -> FileTree {
    let mut tree = home.read_full_tree();
    tree.retain(|path, summary| {
        !path.starts_with(STATE_DIRECTORY)
            && !path.starts_with(CACHE)
            && !summary.starts_with("folder")
    });
    tree
}

fn copy_manifest_and_lock(from: &TestHome, to: &TestHome) {
    to.write_manifest(from.read_file(MANIFEST)).write_file(LOCK, from.read_file(LOCK));
}

fn get_library_skill_file(name: &str) -> String {
    format!("{LIBRARY}/{name}/SKILL.md")
}

fn clear_cache(home: &TestHome) {
    fs::remove_dir_all(home.get_path(CACHE)).unwrap();
}

fn is_backed_up(home: &TestHome, text: &str) -> bool {
    let backups = format!("{STATE_DIRECTORY}/backups");
    home.list_names(&backups)
        .iter()
        .any(|n| home.read_file(format!("{backups}/{n}/SKILL.md")).contains(text))
}

/// Runs `args`, asserts that no changes remain and that `undo` reverts it, and runs it again.
#[track_caller]
fn run_and_check_undo(home: &TestHome, args: &str) -> crate::home::CommandOutput {
    let before = read_user_visible_tree(home);
    let output = home.run_skillc(args).assert_exit_code(0);
    home.run_skillc("plan --exit-code --offline").assert_exit_code(0);
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert_eq!(read_user_visible_tree(home), before);
    home.run_skillc(args).assert_exit_code(0);
    output
}

#[test]
fn the_manifest_and_lock_rebuild_the_same_skills_after_new_upstream_commits() {
    let upstream = Upstream::new();
    let home_a = upstream.create_applied_home("\ngroup office mode=lazy { skills sheets }");
    upstream.write_skill("pdf", "Something else.").write_skill("new", "New.").commit_changes();
    home_a.run_skillc("plan --exit-code").assert_exit_code(0);

    let home_b = TestHome::new();
    copy_manifest_and_lock(&home_a, &home_b);
    home_b
        .run_skillc("check")
        .assert_exit_code(1)
        .assert_contains("source `acme` has skills that are not fetched");
    assert!(!home_b.get_path(CACHE).exists());
    home_b.run_skillc("apply --yes --locked").assert_exit_code(0);
    assert_eq!(read_subtree(&home_b, LIBRARY), read_subtree(&home_a, LIBRARY));
    assert_eq!(home_b.read_file(LOCK), home_a.read_file(LOCK));
    assert_eq!(home_b.list_names(".claude/skills"), ["office", "pdf", "skillc"]);
    let mode =
        home_b.get_path(".claude/skills/pdf/fill.sh").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o700, 0o700);
    home_b.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_fetched_skill_that_differs_from_the_lock_is_rejected() {
    let upstream = Upstream::new();
    let (home_a, home_b) = (upstream.create_applied_home(""), TestHome::new());
    copy_manifest_and_lock(&home_a, &home_b);
    let lock = home_a.read_file(LOCK);
    let hash = &lock.split("hash = \"").nth(1).unwrap()[..64];
    home_b.write_file(LOCK, lock.replace(hash, &"0".repeat(64)));
    let before = read_user_visible_tree(&home_b);
    home_b
        .run_skillc("apply --yes")
        .assert_exit_code(2)
        .assert_contains("the fetched pdf differs from the lock");
    assert_eq!(read_user_visible_tree(&home_b), before);
}

#[test]
fn a_failed_fetch_changes_nothing() {
    let upstream = Upstream::new();
    let (home_a, home_b) = (upstream.create_applied_home(""), TestHome::new());
    copy_manifest_and_lock(&home_a, &home_b);
    // A `git` wrapper that is killed partway through `cat-file`.
    let script = "#!/bin/sh\nPATH=${PATH#*:}\ncase \"$*\" in *cat-file*) head -n 1 | git \"$@\" | head -c 70; kill -9 $$;; esac\nexec git \"$@\"\n";
    home_a.write_file("bin/git", script);
    fs::set_permissions(home_a.get_path("bin/git"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", home_a.get_path("bin"), std::env::var("PATH").unwrap());
    let before = read_user_visible_tree(&home_b);

    home_b
        .run_command(home_b.create_skillc_command("apply --yes").env("PATH", path))
        .assert_exit_code(2)
        .assert_contains("damaged or incomplete");
    clear_cache(&home_b);
    home_b
        .run_skillc("apply --yes --offline")
        .assert_exit_code(2)
        .assert_contains("is not in the cache");
    run_git(&upstream.0, "repo", "commit --quiet --amend --message=rewritten");
    run_git(&upstream.0, "repo", "reflog expire --expire=now --all");
    run_git(&upstream.0, "repo", "gc --quiet --prune=now");
    home_b
        .run_skillc("apply --yes")
        .assert_exit_code(2)
        .assert_contains("no longer has the pinned commit")
        .assert_contains("skillc update");
    upstream.delete_repository();
    home_b
        .run_skillc("apply --yes")
        .assert_exit_code(2)
        .assert_contains("source `acme` (line 2): cannot fetch");
    assert_eq!(read_user_visible_tree(&home_b), before);
}

#[test]
fn an_up_to_date_home_needs_neither_upstream_nor_the_cache() {
    let upstream = Upstream::new();
    let home = upstream.create_applied_home("");
    upstream.delete_repository();
    fs::remove_dir_all(home.get_path(format!("{LIBRARY}/pdf"))).unwrap();
    home.run_skillc("apply --yes --offline").assert_exit_code(0);
    clear_cache(&home);
    home.run_skillc("plan --exit-code").assert_exit_code(0);
    home.run_skillc("check").assert_exit_code(0);

    run_and_check_undo(&home, "remove pdf --yes");
    assert!(home.read_file(MANIFEST).contains("exclude \"pdf\""));
    assert_eq!(home.list_names(".claude/skills"), ["sheets"]);
    home.run_skillc("eject --yes").assert_exit_code(0);
    assert!(home.read_file(".claude/skills/sheets/SKILL.md").contains("spreadsheets"));
}

#[test]
fn update_shows_what_changes_and_another_machine_follows() {
    let upstream = Upstream::new();
    let (home_a, home_b) = (upstream.create_applied_home(""), upstream.create_applied_home(""));
    home_a.run_skillc("update").assert_exit_code(0).assert_contains("acme: up to date");
    fs::remove_dir_all(upstream.0.get_path("repo/skills/sheets")).unwrap();
    upstream
        .write_skill("pdf", "Fill and merge PDFs.")
        .write_skill("slides", "Make slides.")
        .commit_changes();

    let stdout =
        home_a.run_skillc("update").assert_exit_code(2).assert_contains("Catalogue").stdout;
    insta::assert_snapshot!(stdout.split("\n\n").next().unwrap().split_once('\n').unwrap().1, @r"
    * more
    ~ changed pdf
        was: Fill PDFs.
        now: Fill and merge PDFs.
    - dropped sheets
    + added   slides
        now: Make slides.
    ");
    run_and_check_undo(&home_a, "update acme --yes --diff")
        .assert_contains("+description: Fill and merge PDFs.");
    assert_eq!(home_a.list_names(".claude/skills"), ["pdf", "slides"]);
    copy_manifest_and_lock(&home_a, &home_b);
    home_b.run_skillc("apply --yes --locked").assert_exit_code(0);
    assert_eq!(read_subtree(&home_b, LIBRARY), read_subtree(&home_a, LIBRARY));
    home_a.run_skillc("update acne").assert_exit_code(2).assert_contains("did you mean `acme`?");
}

#[test]
fn undo_needs_no_cache() {
    let upstream = Upstream::new();
    let home = upstream.create_applied_home("");
    let before = read_user_visible_tree(&home);
    upstream.write_skill("pdf", "Newer.").commit_changes();
    home.run_skillc("update --yes").assert_exit_code(0);
    clear_cache(&home);
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert_eq!(read_user_visible_tree(&home), before);
}

#[test]
fn local_edits_stay_until_upstream_changes_the_same_skill() {
    let upstream = Upstream::new();
    let create_edited_home = || {
        let home = upstream.create_applied_home("");
        home.write_skill(format!("{LIBRARY}/pdf"), "My own way.");
        home
    };
    let (keep_edits_home, overwrite_home) = (create_edited_home(), create_edited_home());
    upstream.write_skill("sheets", "Newer sheets.").commit_changes();
    keep_edits_home.run_skillc("update --yes").assert_exit_code(1).assert_contains("Applied");
    keep_edits_home.run_skillc("check").assert_exit_code(1).assert_contains("--keep-edits pdf");
    assert!(keep_edits_home.read_file(get_library_skill_file("pdf")).contains("My own way."));

    upstream.write_skill("pdf", "Their new way.").commit_changes();
    let before = read_user_visible_tree(&keep_edits_home);
    let conflict = keep_edits_home
        .run_skillc("update --yes")
        .assert_exit_code(1)
        .assert_contains("skillc update --overwrite pdf");
    conflict
        .assert_contains("-description: My own way.")
        .assert_contains("+description: Their new way.");
    assert_eq!(read_user_visible_tree(&keep_edits_home), before);

    run_and_check_undo(&keep_edits_home, "update --yes --keep-edits pdf");
    assert!(keep_edits_home.read_file(".claude/skills/pdf/SKILL.md").contains("My own way."));
    assert!(keep_edits_home.read_file(MANIFEST).contains("exclude \"pdf\""));
    keep_edits_home.run_skillc("check").assert_exit_code(0);

    run_and_check_undo(&overwrite_home, "update --yes --overwrite pdf");
    assert!(overwrite_home.read_file(get_library_skill_file("pdf")).contains("Their new way."));
    assert!(is_backed_up(&overwrite_home, "My own way."));
    overwrite_home.write_skill(format!("{LIBRARY}/pdf"), "Again.");
    run_and_check_undo(&overwrite_home, "apply --yes --overwrite pdf");
    overwrite_home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn removing_a_source_keeps_only_edited_skills() {
    let upstream = Upstream::new();
    let home = upstream.create_applied_home("");
    home.write_skill(format!("{LIBRARY}/pdf"), "My own way.").write_manifest("harnesses claude\n");
    run_and_check_undo(&home, "apply --yes").assert_contains("`pdf` is now a local skill");
    assert_eq!(home.list_names(LIBRARY), ["pdf"]);
    assert_eq!(home.list_names(".claude/skills"), ["pdf"]);
    assert!(!home.read_file(LOCK).contains("acme") && !home.read_file(LOCK).contains("sheets"));
}

#[test]
fn skills_replaced_by_a_source_are_restored_when_it_is_removed() {
    for rules in ["", "default mode=lazy\n"] {
        for removal_command in ["apply --yes", "eject --yes"] {
            let (upstream, home) = (Upstream::new(), TestHome::new());
            upstream.write_skill("notes", "Theirs.").commit_changes();
            home.write_skill(".claude/skills/pdf", "By hand.")
                .write_skill("code/notes", "In a checkout.");
            home.create_symlink(".claude/skills/notes", "../../code/notes");
            home.write_skill(".claude/skills/sheets", "Edit spreadsheets.");
            let original_tree = read_subtree(&home, ".claude/skills");
            home.write_manifest(format!("{rules}harnesses claude\n")).apply_manifest();

            home.write_manifest(format!("{rules}{}\n", upstream.format_source_node()));
            run_and_check_undo(&home, "apply --yes");
            assert!(home.read_file(get_library_skill_file("pdf")).contains("Fill PDFs."));
            assert!(home.read_file(get_library_skill_file("notes")).contains("Theirs."));
            upstream.write_skill("sheets", "Newer.").commit_changes();
            run_and_check_undo(&home, "update --yes");

            home.write_manifest("harnesses claude\n")
                .run_skillc(removal_command)
                .assert_exit_code(0);
            assert_eq!(
                read_subtree(&home, ".claude/skills"),
                original_tree,
                "{rules}{removal_command}"
            );
        }
    }
}

#[test]
fn a_library_skill_is_not_replaced_without_a_conflict_flag() {
    let (upstream, home) = (Upstream::new(), TestHome::new());
    home.write_skill(format!("{LIBRARY}/pdf"), "Mine.")
        .write_manifest(upstream.format_source_node());
    home.run_skillc("apply --yes").assert_exit_code(1).assert_contains("has a `pdf` of its own");
    run_and_check_undo(&home, "apply --yes --keep-edits pdf");
    assert!(home.read_file(".claude/skills/pdf/SKILL.md").contains("Mine."));
}

#[test]
fn selecting_skills_keeps_the_pin_and_a_new_rev_updates_it() {
    let upstream = Upstream::new();
    let home = upstream.create_applied_home("{ skills pdf }");
    upstream.write_skill("sheets", "Newer.").write_skill("slides", "Slides.").commit_changes();
    clear_cache(&home);
    let write_source =
        |suffix: &str| home.write_manifest(format!("{} {suffix}\n", upstream.format_source_node()));

    write_source("{ skills \"*\" pdf; exclude pdf }").apply_manifest();
    assert_eq!(home.list_names(LIBRARY), ["sheets"]);
    assert!(home.read_file(get_library_skill_file("sheets")).contains("spreadsheets"));
    write_source("{ skills shets }")
        .run_skillc("plan")
        .assert_exit_code(2)
        .assert_contains("did you mean `sheets`?");
    write_source("rev=main")
        .run_skillc("check")
        .assert_exit_code(1)
        .assert_contains("has no pin in the lock");
    home.run_skillc("apply --yes --locked").assert_exit_code(1);
    home.apply_manifest();
    assert_eq!(home.list_names(LIBRARY), ["pdf", "sheets", "slides"]);

    let duplicate_source =
        format!("\nsource twin git=\"{}\" path=\"skills/pdf\"", upstream.get_url());
    write_source(&duplicate_source)
        .run_skillc("plan")
        .assert_exit_code(2)
        .assert_contains("both provide pdf")
        .assert_contains("exclude \"pdf\"");
    write_source("path=nowhere")
        .run_skillc("plan")
        .assert_exit_code(2)
        .assert_contains("there is no directory `nowhere`");
}

#[test]
fn symlinks_out_of_a_skill_are_replaced_by_copies_from_the_source() {
    let upstream = Upstream::new();
    upstream.0.write_file("repo/records/note.md", "upstream's").write_file("secret", "secret");
    upstream.0.create_symlink("repo/skills/pdf/folder", "../../records");
    upstream.0.create_symlink("repo/skills/pdf/file", "../../records/note.md");
    upstream
        .0
        .create_symlink("repo/skills/pdf/inner", "fill.sh")
        .create_symlink("repo/skills/pdf/top", "../..");
    upstream.0.create_symlink("repo/skills/pdf/dangling", "../../build");
    upstream.0.create_symlink("repo/skills/pdf/escape", "../../../secret");
    upstream.0.create_symlink("repo/skills/pdf/absolute", upstream.0.get_path("secret"));
    let home = upstream.commit_changes().create_applied_home("");
    clear_cache(&home);
    let pdf = format!("{LIBRARY}/pdf");
    assert_eq!(home.list_names(&pdf), ["SKILL.md", "file", "fill.sh", "folder", "inner"]);
    assert_eq!(home.list_names(format!("{pdf}/folder")), ["note.md"]);
    assert_eq!(home.read_file(format!("{pdf}/file")), "upstream's");
    assert!(read_subtree(&home, &pdf)[&format!("{pdf}/fill.sh")].starts_with("file 7"));
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn files_that_skills_share_follow_the_pin() {
    let upstream = Upstream::new();
    upstream.0.write_file("repo/skills/pdf/more.md", "See ../_shared/style.md\n");
    upstream.0.write_file("repo/skills/_shared/style.md", "old");
    let (home_a, home_b) =
        (upstream.commit_changes().create_applied_home(""), upstream.create_applied_home(""));
    assert!(home_a.read_file(".claude/skills/pdf/more.md").contains("library/_shared/style.md"));
    upstream.0.write_file("repo/skills/_shared/style.md", "new");
    upstream.commit_changes();
    run_and_check_undo(&home_a, "update --yes").assert_contains("~ changed _shared");
    copy_manifest_and_lock(&home_a, &home_b);
    home_b.run_skillc("apply --yes --locked").assert_exit_code(0);
    assert_eq!(home_b.read_file(format!("{LIBRARY}/_shared/style.md")), "new");

    home_b.write_file(format!("{LIBRARY}/_shared/style.md"), "mine");
    upstream.0.write_file("repo/skills/_shared/style.md", "newer");
    upstream.commit_changes();
    home_b.run_skillc("update --yes").assert_exit_code(1).assert_contains("--keep-edits _shared");
    run_and_check_undo(&home_b, "update --yes --keep-edits _shared");
    assert_eq!(home_b.read_file(format!("{LIBRARY}/_shared/style.md")), "mine");

    let linked = TestHome::new();
    linked.run_skillc(&format!("add {} --yes", upstream.0.get_path("repo"))).assert_exit_code(0);
    for home in [home_a, linked] {
        assert_eq!(home.list_names(LIBRARY), ["_shared", "pdf", "sheets"]);
        run_and_check_undo(&home, "remove pdf --yes");
        assert_eq!(home.list_names(LIBRARY), ["sheets"]);
    }
}

#[test]
fn skills_are_found_in_the_default_directories_under_their_declared_names() {
    let upstream = Upstream::new();
    upstream
        .write_skill("office/slides", "Nested.")
        .0
        .write_skill("repo/tests/data/fake", "A fixture.");
    upstream.0.write_skill("repo/.claude/skills/pdf", "A mirror.");
    upstream.0.write_file("repo/skills/x/SKILL.md", "---\nname: acme-x\ndescription: X.\n---\n");
    let home = upstream.commit_changes().create_applied_home("");
    assert_eq!(home.list_names(LIBRARY), ["acme-x", "pdf", "sheets", "slides"]);
    assert!(home.read_file(get_library_skill_file("pdf")).contains("Fill PDFs."));

    upstream.0.write_skill("repo", "The repository is one skill.");
    let home = upstream.commit_changes().create_applied_home("");
    assert_eq!(home.list_names(LIBRARY), ["acme-x", "pdf", "repo", "sheets", "slides"]);
}

#[test]
fn a_directory_is_linked_and_its_edits_are_drift() {
    let home = TestHome::new();
    home.write_skill("code/mine/notes", "Take notes.").write_file(".claude/settings.json", "{}");
    let directory = read_subtree(&home, "code");
    run_and_check_undo(&home, "add code/mine --yes");
    assert_eq!(home.read_file(MANIFEST), "source mine path=\"~/code/mine\"\n");
    assert_eq!(read_subtree(&home, "code"), directory);
    assert!(home.get_path(format!("{LIBRARY}/notes")).is_symlink());

    home.write_skill("code/mine/notes", "Edited.").write_skill("code/mine/todo", "New.");
    assert!(home.read_file(".claude/skills/notes/SKILL.md").contains("Edited."));
    home.run_skillc("check").assert_exit_code(1).assert_contains("`notes` differs from the lock");
    home.apply_manifest();
    fs::remove_dir_all(home.get_path("code/mine/notes")).unwrap();
    home.apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), ["todo"]);
    home.write_manifest("").apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), [""; 0]);
    assert_eq!(home.list_names("code/mine"), ["todo"]);
}

#[test]
fn add_saves_the_node_only_with_the_skills() {
    let (upstream, home) = (Upstream::new(), TestHome::new());
    let add =
        format!("add {} --name acme --rev main --path skills --yes --skill", upstream.get_url());
    home.run_skillc(&format!("{add} pfd"))
        .assert_exit_code(2)
        .assert_contains("has no skill `pfd`");
    assert!(!home.get_path(MANIFEST).exists());
    run_and_check_undo(&home, &format!("{add} pdf"));
    assert_eq!(home.list_names(".agents/skills"), ["pdf"]);
    home.run_skillc("remove pdf --yes").assert_exit_code(0);
    run_and_check_undo(&home, &format!("add {} --yes --skill sheets pdf", upstream.get_url()));
    assert_eq!(home.list_names(".agents/skills"), ["pdf", "sheets"]);
    assert!(home.read_file(MANIFEST).ends_with("{\n    skills \"pdf\" \"sheets\"\n}\n"));
    home.run_skillc("add file:///elsewhere/acme")
        .assert_exit_code(2)
        .assert_contains("already named `acme`");
}

#[test]
fn credentials_stay_out_of_the_lock() {
    let (upstream, home) = (Upstream::new(), TestHome::new());
    let url = "https://me:s3cret@example.invalid/r";
    home.write_file(".gitconfig", format!("[url \"{}\"]\ninsteadOf = {url}\n", upstream.get_url()));
    let output = home.write_manifest(format!("source acme git=\"{url}\"\n")).apply_manifest();
    assert!(!format!("{output}{}", home.read_file(LOCK)).contains("s3cret"));
    assert!(!home.run_skillc("plan").stderr.contains("Fetching"));
}

#[test]
fn an_update_that_only_sets_the_executable_bit_is_installed() {
    let upstream = Upstream::new();
    upstream.0.write_file("repo/skills/sheets/sum.sh", "#!/bin/sh\n");
    let home = upstream.commit_changes().create_applied_home("");
    upstream.0.run_shell("chmod +x repo/skills/sheets/sum.sh");
    upstream.commit_changes();
    run_and_check_undo(&home, "update --yes");
    home.run_shell(&format!("test -x {LIBRARY}/sheets/sum.sh"));
}

#[test]
fn a_fetch_prunes_old_commits_that_no_revision_references() {
    const REFS: &str = ".cache/skillc/git/repositories/*/sha1/refs/commits";
    let upstream = Upstream::new();
    let get_head = || run_git(&upstream.0, "repo", "rev-parse HEAD").trim().to_owned();
    let home = upstream.create_applied_home("");
    let update_to = |description| {
        upstream.write_skill("pdf", description).commit_changes();
        home.run_skillc("update acme --yes").assert_exit_code(0);
        get_head()
    };
    let other = Upstream::new();
    other.write_skill("slides", "Make slides.").commit_changes();
    home.run_skillc(&format!("add {} --name other --skill slides --yes", other.get_url()))
        .assert_exit_code(0);
    let unchanged_commit = run_git(&other.0, "repo", "rev-parse HEAD").trim().to_owned();
    home.run_shell(&format!("touch -t 200001010000 {REFS}/*"));
    other.delete_repository();

    let mut expected_commits =
        [unchanged_commit, update_to("Merge PDFs."), update_to("Split PDFs.")];
    expected_commits.sort();
    let listing = home.run_shell(&format!("cat {REFS}/* | sort")).stdout;
    assert_eq!(Vec::from_iter(listing.lines()), expected_commits);
    home.run_shell(&format!("for refs in {REFS}; do git --git-dir $refs/../.. fsck; done"));
    home.run_skillc("undo --yes").assert_exit_code(0);
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert!(home.read_file(".claude/skills/pdf/SKILL.md").contains("Fill PDFs."));
}
