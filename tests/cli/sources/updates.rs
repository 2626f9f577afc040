//! What `update` shows, and what it writes.

use super::{Upstream, clear_cache, run_and_check_undo, run_git};
use crate::home::{BACKUPS, LIBRARY, TestHome};

#[test]
fn a_dry_run_shows_subjects_moves_and_executables_and_changes_nothing() {
    let upstream = Upstream::new();
    upstream.write_file("skills/sheets/sum", "").write_file("skills/pdf/same.sh", "#!/bin/sh\n");
    let home = upstream.commit_changes().create_applied_home("");
    upstream.0.run_shell(
        "cd repo; echo true >> skills/pdf/fill.sh; git commit -qam 'Extend the script'
        printf '#!/bin/sh' > skills/pdf/new.sh; git add .; git commit -qm \"$(printf 'Add\\033[2J one')\"
        chmod +x skills/sheets/sum; mkdir skills/office; git mv skills/sheets skills/office
        git commit -qam 'Move sheets'",
    );
    clear_cache(&home);
    let before = home.read_tree();
    let output =
        home.run_skillc("update --dry-run").assert_exit_code(0).assert_not_contains("\x1b");
    let summary = output.stdout.split("\n\n").next().unwrap().lines().skip(1);
    let summary: Vec<_> = summary.filter(|line| !line.contains("[2J")).collect();
    insta::assert_snapshot!(summary.join("\n"), @r"
    * Move sheets
    * Extend the script
    ~ changed pdf
        changed executable: fill.sh
        new executable: new.sh
    ~ changed sheets
        moved: skills/sheets -> skills/office/sheets
        new executable: sum
    ");
    home.assert_tree_unchanged(&before);
    home.run_skillc("update --dry-run --json").assert_exit_code(0).parse_json();
    run_and_check_undo(&home, "update --yes --offline").assert_contains("* Move sheets");
}

#[test]
fn many_subjects_are_folded_and_a_rewritten_history_is_followed() {
    let upstream = Upstream::new();
    let home = upstream.create_applied_home("");
    upstream
        .0
        .run_shell("cd repo; for n in $(seq 12); do git commit -qm Step$n --allow-empty; done");
    home.run_skillc("update --dry-run")
        .assert_contains("and 2 earlier commits")
        .assert_not_contains("Step2\n");
    home.run_skillc("update --dry-run -v").assert_contains("Step2\n");
    upstream.write_skill("pdf", "Rewritten.");
    upstream.0.run_shell(
        "cd repo; git checkout -q --orphan new; git commit -qam Restart; git branch -M main
        git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    clear_cache(&home);
    home.run_skillc("update --yes").assert_exit_code(0).assert_contains("now: Rewritten.");
}

#[test]
fn updates_add_only_the_changed_objects_to_the_cache() {
    let upstream = Upstream::new();
    let mut rng = fastrand::Rng::with_seed(0);
    let large_file: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(9 << 20).collect();
    upstream.0.write_file("repo/skills/sheets/large.bin", &large_file);
    let home = upstream.commit_changes().create_applied_home("");
    assert!(
        std::fs::read(home.get_path(format!("{LIBRARY}/sheets/large.bin"))).unwrap() == large_file
    );
    for revision in 0..5 {
        upstream.write_skill("pdf", &format!("Revision {revision}.")).commit_changes();
        home.run_skillc("update --yes").assert_exit_code(0);
    }
    let cached_files = home.read_full_tree().into_keys().filter(|path| path.starts_with(".cache"));
    let cache_size: u64 =
        cached_files.map(|path| home.get_path(path).metadata().unwrap().len()).sum();
    assert!(cache_size < 10 << 20, "{cache_size}");
}

#[test]
fn undo_of_an_install_backs_up_only_an_edited_skill() {
    let (upstream, home) = (Upstream::new(), TestHome::new());
    home.run_skillc(&upstream.format_add_command()).assert_exit_code(0);
    home.write_file(format!("{LIBRARY}/pdf/mine.md"), "Mine.");
    clear_cache(&home);
    home.run_skillc("undo --yes").assert_exit_code(0);
    let backups = home.list_names(BACKUPS);
    assert!(backups.len() == 1 && backups[0].starts_with("pdf"), "{backups:?}");
}

#[test]
fn an_interrupted_install_is_rolled_back_whole() {
    let upstream = Upstream::new();
    upstream.0.create_symlink("repo/skills/pdf/deep/link", "../fill.sh");
    run_git(&upstream.commit_changes().0, "repo", "gc --quiet");
    let home = TestHome::new();
    home.write_manifest(upstream.format_source_node()).run_skillc("plan").assert_exit_code(0);
    let mut staged_count = 0;
    for write_index in 1..200 {
        home.run_with_fault(&format!("abort:{write_index}"), "apply --yes --offline");
        let is_published = home.get_path(format!("{LIBRARY}/pdf")).exists();
        staged_count += usize::from(!home.list_names(LIBRARY).is_empty());
        home.run_skillc("undo --yes");
        assert_eq!(home.list_names(LIBRARY), [""; 0], "{write_index}");
        assert_eq!(home.list_names(BACKUPS), [""; 0], "{write_index}");
        if is_published {
            return assert!(staged_count > 1);
        }
    }
    panic!("no run reached the write that publishes `pdf`");
}
