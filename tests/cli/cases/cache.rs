//! The cache must not affect any result.

use super::{RICE_LIBRARY_PATH, RICE_PATH, create_lazy_group_fixture};

#[test]
fn a_cached_plan_detects_every_change_even_if_mtimes_are_restored() {
    let edits = [
        "echo b > notes/a.md",
        "echo new > notes/b.md",
        "rm notes/a.md",
        "mkdir more && echo new > more/c.md",
    ];
    for edit in edits {
        let home = create_lazy_group_fixture();
        home.write_file(format!("{RICE_PATH}/notes/a.md"), "a\n").apply_manifest();
        // Only files whose timestamps are older than one clock tick are cached.
        home.run_shell("sleep 0.05");
        home.run_skillc("list").assert_exit_code(0);
        assert!(home.get_path(".cache/skillc/content").exists());
        home.run_skillc("plan --exit-code").assert_exit_code(0);
        home.run_shell(&format!(
            "cp -pR {RICE_LIBRARY_PATH} times && cd {RICE_LIBRARY_PATH} && {edit} && \
             for path in . notes notes/a.md; do touch -c -r ~/times/$path $path; done; sleep 0.05"
        ));
        home.run_skillc("plan --exit-code").assert_exit_code(1).assert_contains("skills.lock");
    }
}

#[test]
fn a_corrupt_cache_does_not_change_the_plan() {
    let home = create_lazy_group_fixture();
    let hash = home.run_skillc("plan --json").parse_json()["hash"].clone();
    home.write_file(".cache/skillc/content", b"\x02\x050.1.0\xff\xff\xff\x7fgarbage");
    assert_eq!(home.run_skillc("plan --json").parse_json()["hash"], hash);
}

#[test]
fn a_cached_root_shows_every_change_even_if_its_mtime_is_restored() {
    for edit in ["rm kitchen", "rm kitchen && ln -s sweep kitchen", "cp -R sweep cook-soup"] {
        let home = create_lazy_group_fixture();
        home.apply_manifest();
        let cache = std::fs::read(home.get_path(".cache/skillc/content")).unwrap();
        assert!(String::from_utf8_lossy(&cache).contains("stubs/kitchen"), "no listing is cached");
        home.run_skillc("plan --exit-code").assert_exit_code(0);
        home.run_shell(&format!(
            "cd .claude/skills && touch -r . ~/times && {edit} && touch -r ~/times . && sleep 0.05"
        ));
        let with_cache = home.run_skillc("plan --exit-code").assert_exit_code(1);
        home.run_shell("rm -r .cache");
        assert_eq!(with_cache.stdout, home.run_skillc("plan --exit-code").stdout, "{edit}");
    }
}
