//! Tests of fetching from and querying local repositories.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use insta::assert_snapshot;
use skillc_disk::git::{
    Checkout, FetchError, FetchRequest, Prompts, QueryError, fetch_checkout, filter_tracked_paths,
};

use skillc_disk::{FsEntry, Snapshot};

use crate::home::{TestHome, acquire_test_lock};

#[test]
fn branches_tags_ids_and_pins_are_fetched() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let [first, second] = create_upstream(&home, "sha1");
    run_git(&home, &["tag", "-a", "v1", "-m", "v1", &first]);
    run_git(&home, &["branch", "topic/old", &first]);
    for (rev, pin, commit, text) in [
        (None, None, &second, "two"),
        (Some("main"), None, &second, "two"),
        (Some("v1"), None, &first, "one"),
        (Some("topic/old"), None, &first, "one"),
        (Some(&first[..8]), None, &first, "one"),
        (Some(&*first), None, &first, "one"),
        (Some("main"), Some(&*first), &first, "one"),
    ] {
        let checkout = fetch_upstream(&home, rev, pin, false).unwrap();
        assert_eq!(checkout.get_commit(), commit);
        assert_eq!(open_entry(&checkout, "f").read_text().unwrap(), text);
        fs::remove_dir_all(home.get_path("cache")).unwrap();
    }
}

#[test]
fn a_repository_with_long_ids_is_fetched() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let [first, second] = create_upstream(&home, "sha256");
    assert_eq!(fetch_upstream(&home, None, None, false).unwrap().get_commit(), second);
    assert_eq!(fetch_upstream(&home, None, Some(&first), false).unwrap().get_commit(), first);
    fs::remove_dir_all(home.get_path("cache")).unwrap();
    let checkout = fetch_upstream(&home, Some(&first[..8]), None, false).unwrap();
    assert_eq!(open_entry(&checkout, "f").read_text().unwrap(), "one");
}

#[test]
fn the_cache_serves_pins_and_offline_revisions() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let [first, second] = create_upstream(&home, "sha1");
    let checkouts = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| fetch_upstream(&home, Some("main"), None, false).unwrap()))
            .map(|fetch| fetch.join().unwrap())
    });
    fs::remove_dir_all(home.get_path("up")).unwrap();
    for checkout in checkouts {
        assert_eq!(
            fetch_upstream(&home, None, Some(&second), false).unwrap().get_commit(),
            checkout.get_commit()
        );
        assert_eq!(
            fetch_upstream(&home, Some("main"), None, true).unwrap().get_commit(),
            checkout.get_commit()
        );
    }
    assert!(matches!(
        fetch_upstream(&home, None, Some(&first), true),
        Err(FetchError::NotCached { .. })
    ));
    assert!(matches!(
        fetch_upstream(&home, None, Some(&first), false),
        Err(FetchError::Unreachable { .. })
    ));
    assert!(matches!(
        fetch_upstream(&home, Some("main"), None, false),
        Err(FetchError::Unreachable { .. })
    ));
}

#[test]
fn errors_include_a_corrective_action() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    create_upstream(&home, "sha1");
    let errors = [
        fetch_upstream(&home, Some("mian"), None, false),
        fetch_upstream(&home, Some("abcdef1"), None, false),
        fetch_upstream(&home, None, Some(&"1".repeat(40)), false),
        fetch_upstream(&home, None, None, true),
        fetch_upstream(&home, None, Some("../x"), true),
    ];
    let errors = errors.map(Result::unwrap_err);
    assert_snapshot!(errors.map(|error| home.normalize_message(format!("{error}\n{}", error.get_hint()))).join("\n\n"), @r#"
    file://~/up has no branch, tag or commit `mian`
    set `rev` to an existing branch, tag or commit

    file://~/up has no branch, tag or commit `abcdef1`
    set `rev` to an existing branch, tag or commit

    file://~/up no longer has the pinned commit 1111111111111111111111111111111111111111
    run `skillc update` to pin an existing commit

    HEAD of file://~/up is not in the cache
    run the command once without `--offline`

    the pinned commit "../x" is not a full commit id
    correct it in the source's declaration
    "#);
}

#[test]
fn options_refspecs_and_remote_helpers_are_rejected() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let urls = ["", "--upload-pack=true", "ext::true", "ext://true", "fd::0", "a\nb"]
        .map(|url| (url, "main"));
    let revs = ["", "--all", "+main", "main:x", "refs/heads/*", "main~1", "a..b", "a b", "@{1}"]
        .map(|rev| ("/up", rev));
    for (url, rev) in urls.into_iter().chain(revs) {
        let result = fetch_checkout(
            &home.get_path("cache"),
            &FetchRequest {
                url,
                rev: Some(rev),
                commit: None,
                previous_commit: None,
                is_update: false,
                offline: true,
                prompts: Prompts::Disabled,
            },
        );
        assert!(matches!(result, Err(FetchError::Invalid { .. })), "{url} {rev}");
    }
}

#[test]
fn a_tree_cannot_escape_its_directory() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    let [first, _] = create_upstream(&home, "sha1");
    let write_blob =
        |text: &str| run_git_with_input(&home, &["hash-object", "-w", "--stdin"], text);
    let write_tree = |entries: &[String]| run_git_with_input(&home, &["mktree"], &entries.concat());
    let format_file_entry = |name: &str| format!("100644 blob {}\t{name}\n", write_blob("x"));
    let format_symlink_entry =
        |name: &str, text: &str| format!("120000 blob {}\t{name}\n", write_blob(text));
    let directory =
        |name: &str, entries: &[String]| format!("040000 tree {}\t{name}\n", write_tree(entries));
    let root_tree = write_tree(&[
        directory("..", &[format_file_entry("escaped")]),
        directory(".GIT", &[format_file_entry("config")]),
        directory(
            "sub",
            &[
                format_file_entry("f"),
                format_file_entry(".git"),
                format_symlink_entry("up", ".."),
                format_symlink_entry("out", "../.."),
                format_symlink_entry("back", "../sub/../sub/f"),
            ],
        ),
        format_symlink_entry("sub", "."),
        format_symlink_entry("absolute", home.root.as_str()),
        format_symlink_entry("chained", "sub/up/.."),
        format!("160000 commit {first}\tmodule\n"),
    ]);
    run_git(&home, &["branch", "odd", &run_git(&home, &["commit-tree", "-m", "odd", &root_tree])]);

    let checkout = fetch_upstream(&home, Some("odd"), None, false).unwrap();
    let list_names = |path| -> Vec<_> {
        open_entry(&checkout, path)
            .list_children()
            .iter()
            .map(|it| it.get_name().to_owned())
            .collect()
    };
    assert_eq!(list_names(""), ["chained", "module", "sub"]);
    assert_eq!(list_names("sub"), ["back", "f", "up"]);
    assert_eq!(open_entry(&checkout, "sub/back").get_symlink_target().unwrap(), "../sub/f");
    assert_eq!(open_entry(&checkout, "chained").get_symlink_target().unwrap(), "sub");
}

#[test]
fn a_small_repository_with_an_oversized_tree_is_rejected() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    create_upstream(&home, "sha1");
    let blob = run_git_with_input(&home, &["hash-object", "-w", "--stdin"], "x");
    let mut entry = format!("100644 blob {blob}");
    let mut root_tree = String::new();
    for _ in 0..3 {
        root_tree = run_git_with_input(
            &home,
            &["mktree"],
            &(0..1000).map(|name| format!("{entry}\t{name}\n")).collect::<String>(),
        );
        entry = format!("040000 tree {root_tree}");
    }
    run_git(
        &home,
        &["branch", "huge", &run_git(&home, &["commit-tree", "-m", "huge", &root_tree])],
    );
    let checkout = fetch_upstream(&home, Some("huge"), None, false).unwrap();
    open_entry(&checkout, "").open_directory_handle();
    assert!(matches!(checkout.fetch_missing_content(), Err(FetchError::TooLarge { .. })));
}

/// Git finds its configuration through the environment, so the fetch runs in a child process.
#[test]
fn the_users_settings_change_no_byte_and_run_nothing() {
    if let Ok(root) = env::var("GIT_TEST_CHILD") {
        let home = TestHome::from_existing(root.into());
        let checkout = fetch_upstream(&home, None, Some(&home.read_file("pin")), false).unwrap();
        let files = ["lf", "crlf"].map(|name| open_entry(&checkout, name));
        assert_eq!(files.each_ref().map(|file| file.read_text().unwrap()), ["$Id$\n", "a\r\n"]);
        assert_eq!(files.map(|file| file.is_executable()), [true, false]);
        assert_eq!(
            filter_tracked_paths(&home.get_path("up"), &[&home.get_path("up/lf")]).unwrap().len(),
            1
        );
        return;
    }
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    create_upstream(&home, "sha1");
    commit_all(
        home.write_file("up/lf", "$Id$\n").set_mode("up/lf", 0o755).write_file("up/crlf", "a\r\n"),
    );
    home.write_file("up/.gitattributes", "lf text eol=crlf ident filter=spy export-ignore\n");
    home.write_file("pin", &commit_all(&home));
    commit_all(home.write_file("up/f", "later"));
    let probe_script = home.get_path("hooks/reference-transaction");
    home.write_file(
        probe_script.as_str(),
        &format!("#!/bin/sh\ntouch '{}'\n", home.get_path("ran")),
    )
    .set_mode(probe_script.as_str(), 0o755);
    // Under protocol 0 a server rejects a fetch by commit id, which forces the full-history fetch.
    let settings = format!(
        "[core]\nautocrlf=true\nhooksPath={}\nfsmonitor={probe_script}\n[filter \"spy\"]\nsmudge={probe_script}\n[protocol]\nversion=0\n",
        home.get_path("hooks")
    );
    home.write_file(".gitconfig", &settings);

    let mut child = Command::new(env::current_exe().unwrap());
    isolate_environment(&mut child, &home)
        .arg("the_users_settings")
        .env("GIT_TEST_CHILD", &home.root);
    let output = child
        .env("GIT_DIR", home.get_path("absent"))
        .env("GIT_INDEX_FILE", home.get_path("absent"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert!(home.get_path("cache/git/repositories").exists() && !home.get_path("ran").exists());
}

#[test]
fn without_git_a_fetch_a_read_and_a_query_say_so() {
    if let Ok(root) = env::var("GIT_TEST_CHILD") {
        let home = TestHome::from_existing(root.into());
        let checkout = fetch_upstream(&home, None, Some(&home.read_file("pin")), false).unwrap();
        assert!(checkout.open_tree().is_none());
        assert!(matches!(checkout.fetch_missing_content(), Err(FetchError::GitMissing(_))));
        home.write_file("found", checkout.get_commit());
        assert!(matches!(fetch_upstream(&home, None, None, false), Err(FetchError::GitMissing(_))));
        let result = filter_tracked_paths(&home.get_path("up"), &[&home.get_path("up/f")]);
        assert!(matches!(result, Err(QueryError::GitMissing(_))));
        return;
    }
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    create_upstream(&home, "sha1");
    let checkout = fetch_upstream(&home, None, None, false).unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    isolate_environment(&mut child, home.write_file("pin", checkout.get_commit()))
        .arg("without_git")
        .env("GIT_TEST_CHILD", &home.root);
    assert!(child.env("PATH", home.get_path("absent")).output().unwrap().status.success());
    assert_eq!(home.read_file("found"), checkout.get_commit());
}

#[test]
fn tracked_paths_are_files_in_the_index_and_their_directories() {
    let (_guard, home) = (acquire_test_lock(), TestHome::new());
    create_upstream(&home, "sha1");
    commit_all(home.write_file("up/skills/a/SKILL.md", "").write_file("up/skills/é [x]/f", ""));
    home.write_file("up/skills/new/SKILL.md", "");
    let [tracked_paths, untracked_paths] = [
        ["up", "up/f", "up/skills", "up/skills/a", "up/skills/é [x]"],
        ["up/skills/new", "up/skill", "up/skills/*", "up/skills/a/other", "elsewhere"],
    ]
    .map(|paths| paths.map(|path| home.get_path(path)));
    let queried_paths: Vec<_> =
        tracked_paths.iter().chain(&untracked_paths).map(|path| path.as_path()).collect();
    assert_eq!(
        filter_tracked_paths(&home.get_path("up"), &queried_paths),
        Ok(tracked_paths.clone().into())
    );
    assert!(matches!(
        filter_tracked_paths(&home.root, &queried_paths),
        Err(QueryError::Refused { .. })
    ));
}

fn open_entry(checkout: &Checkout, path: &str) -> FsEntry {
    let snapshot = Snapshot::from_git_tree(&checkout.open_tree().unwrap());
    snapshot.get_entry(format!("/{path}").as_ref()).unwrap()
}

fn fetch_upstream(
    home: &TestHome,
    rev: Option<&str>,
    commit: Option<&str>,
    offline: bool,
) -> Result<Checkout, FetchError> {
    fetch_checkout(
        &home.get_path("cache"),
        &FetchRequest {
            url: &format!("file://{}", home.get_path("up")),
            rev,
            commit,
            previous_commit: None,
            is_update: false,
            offline,
            prompts: Prompts::Disabled,
        },
    )
}

/// Creates the repository `up` with two commits, and returns their ids.
fn create_upstream(home: &TestHome, hash_algorithm: &str) -> [String; 2] {
    run_git(
        home.create_directory("up"),
        &["init", "--initial-branch=main", &format!("--object-format={hash_algorithm}")],
    );
    ["one", "two"].map(|text| commit_all(home.write_file("up/f", text)))
}

fn commit_all(home: &TestHome) -> String {
    run_git(home, &["add", "--all"]);
    run_git(home, &["commit", "-m", "change"]);
    run_git(home, &["rev-parse", "HEAD"])
}

fn run_git(home: &TestHome, arguments: &[&str]) -> String {
    run_git_with_input(home, arguments, "")
}

fn run_git_with_input(home: &TestHome, arguments: &[&str], input: &str) -> String {
    let mut command = Command::new("git");
    isolate_environment(&mut command, home).args([
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.invalid",
        "-c",
        "maintenance.auto=false",
    ]);
    command.args(arguments).current_dir(home.get_path("up"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn isolate_environment<'a>(command: &'a mut Command, home: &TestHome) -> &'a mut Command {
    command
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .env("HOME", &home.root)
        .env("GIT_CONFIG_NOSYSTEM", "1")
}
