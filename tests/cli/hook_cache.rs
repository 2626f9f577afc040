//! The record that lets `check --brief` skip the compilation.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::thread::sleep;
use std::time::Duration;

use crate::home::{LIBRARY, TestHome};

const CACHE_DIRECTORY: &str = ".cache/skillc";
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Returns an applied home in which the hook has written its record.
fn create_recorded_home() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/gws-mail", "Send mail.")
        .write_file(".claude/skills/gws-mail/notes/usage.md", "Notes.\n");
    home.write_manifest("group office mode=lazy { skills \"gws-*\" }\n").apply_manifest();
    // Its creation would invalidate the first record.
    fs::create_dir_all(home.get_path(CACHE_DIRECTORY)).unwrap();
    // No record is written while a file is younger than the timestamp resolution.
    for _ in 0..200 {
        assert_eq!(home.run_skillc("check --brief").to_string(), "");
        if find_record_inode(&home).is_some() {
            return home;
        }
        sleep(POLL_INTERVAL);
    }
    panic!("the hook wrote no record in {CACHE_DIRECTORY}");
}

fn find_record_inode(home: &TestHome) -> Option<u64> {
    let entries = fs::read_dir(home.get_path(CACHE_DIRECTORY)).ok()?.flatten();
    let mut records =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("hook-"));
    Some(records.next()?.metadata().unwrap().ino())
}

#[test]
fn the_hook_reports_the_same_with_and_without_its_record() {
    let document = format!("{LIBRARY}/gws-mail/SKILL.md");
    for script in [
        format!("cp -R {LIBRARY}/gws-mail .claude/skills/gws-mail"),
        format!("rm -r {LIBRARY}/gws-mail"),
        // An edit in place that keeps the size and the modification time.
        format!(
            "cp -p {document} old; sed s/Send/Sort/ old > new; cat new > {document}; touch -r old {document}"
        ),
        "echo Edited. >> .claude/skills/office/SKILL.md".into(),
        "mkdir .config/skillc/templates; echo '{{ x }}' > .config/skillc/templates/stub.md.j2"
            .into(),
        "echo 'exception gws-mail description=New' >> .config/skillc/skills.kdl".into(),
        "echo '[[[' >> .config/skillc/skills.lock".into(),
    ] {
        let home = create_recorded_home();
        home.run_shell(&script);
        sleep(POLL_INTERVAL);
        let output = home.run_skillc("check --brief").stdout;
        assert!(output.starts_with("skillc: "), "nothing is reported after `{script}`");
        home.run_shell(&format!("rm -r {CACHE_DIRECTORY}"));
        assert_eq!(output, home.run_skillc("check --brief").stdout, "after `{script}`");
    }
}

#[test]
fn the_record_depends_on_the_variables_that_locate_a_root() {
    let home = create_recorded_home();
    home.write_skill("other/skills/gws-docs", "Write.");
    let mut hook = home.create_skillc_command("check --brief");
    home.run_command(hook.env("CLAUDE_CONFIG_DIR", home.get_path("other")))
        .assert_contains("1 new skill appeared");
}

#[test]
fn the_record_outlasts_a_session_of_the_client() {
    let home = create_recorded_home();
    let inode = find_record_inode(&home);
    home.write_file(".claude.json", "{}")
        .write_file(".claude/history.jsonl", "{}\n")
        .write_file(".claude/projects/app/session.jsonl", "{}\n");
    sleep(POLL_INTERVAL);
    let mut hook = home.create_skillc_command("check --brief");
    assert_eq!(home.run_command(hook.env("SESSION_ID", "2")).to_string(), "");
    // A run that compiles replaces the file.
    assert_eq!(find_record_inode(&home), inode);
}
