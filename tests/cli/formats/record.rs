//! Writes the fixtures with the released binary.

use std::fs;

use super::archive::{restore_home, save_home};
use super::journal::{abort_second_apply, find_first_write, is_committed};
use super::{get_fixture_path, schema};
use crate::home::{STATE_DIRECTORY, TestHome};

#[test]
#[ignore = "overwrites the fixtures"]
fn record_fixtures() {
    std::env::var("SKILLC_TEST_BINARY").expect("SKILLC_TEST_BINARY must be the path of 0.1.0");
    let home = TestHome::new();
    home.run_shell(include_str!("scripts/create_home.sh"));
    save_home(&home, "original");
    home.run_skillc("apply --yes").assert_exit_code(0);
    save_home(&home, "applied");
    restore_home(&home, "original");
    home.run_shell(include_str!("scripts/keep_only_adopted.sh"));
    home.run_skillc("apply --yes").assert_exit_code(0);
    save_home(&home, "adopted");

    let home = TestHome::new();
    home.write_skill(".claude/skills/first", "The first skill.")
        .write_skill(".claude/skills/second", "The second skill.")
        .write_skill(".agents/skills/second", "The second skill.")
        .write_file("app/main.c", "");
    save_home(&home, "minimal");

    // The journal holds a hash of the new history file, which contains the home's path. The
    // uncommitted fixture stops before that file exists, so that it is valid at any path.
    let has_second_history_file = |home: &TestHome| {
        let names = home.list_names(format!("{STATE_DIRECTORY}/history"));
        names.iter().filter(|name| !name.starts_with('.')).count() == 2
    };
    let write_index = find_first_write(has_second_history_file) - 1;
    save_home(&abort_second_apply(write_index).unwrap(), "uncommitted");
    save_home(&abort_second_apply(find_first_write(is_committed)).unwrap(), "committed");

    restore_home(&home, "minimal");
    home.write_manifest(
        "harnesses claude\nexception first mode=off\nexception second description=Short\n",
    );
    home.run_skillc("plan --out plan.json").assert_exit_code(0);
    save_home(&home, "planned");

    let lines: Vec<_> = schema::collect_schema().into_iter().collect();
    fs::write(get_fixture_path("schema.txt"), lines.join("\n") + "\n").unwrap();
}
