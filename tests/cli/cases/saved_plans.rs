//! `plan --out`, and `apply` of that file.

use super::{RICE_PATH, SETTINGS_FILE, STUB_FILE, create_lazy_group_fixture, get_skill_file};
use crate::home::{MANIFEST, TestHome};

fn create_saved_plan_fixture() -> TestHome {
    let home = create_lazy_group_fixture();
    home.run_skillc("plan --out plan.json")
        .assert_exit_code(0)
        .assert_contains("skillc apply plan.json");
    home
}

#[test]
fn a_saved_plan_applies_once() {
    let home = create_saved_plan_fixture();
    home.run_skillc("apply plan.json --yes").assert_exit_code(0);
    assert!(home.read_file(STUB_FILE).contains("cook-rice"));
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("apply plan.json --yes").assert_exit_code(2).assert_contains("stale");
}

#[test]
fn a_change_to_any_affected_path_makes_a_saved_plan_stale() {
    let changes: [fn(&TestHome) -> &TestHome; 5] = [
        |home| home.append_to_file(get_skill_file(RICE_PATH), "Add salt.\n"),
        |home| home.write_file(format!("{RICE_PATH}/notes.txt"), "Mine."),
        |home| home.write_skill(".claude/skills/cook-eggs", "Boil eggs."),
        |home| home.write_file(SETTINGS_FILE, "{}"),
        |home| home.append_to_file(MANIFEST, "exception sweep mode=off\n"),
    ];
    for change in changes {
        let home = create_saved_plan_fixture();
        let changed_tree = change(&home).read_tree();
        home.run_skillc("apply plan.json --yes").assert_exit_code(2).assert_contains("stale");
        home.assert_tree_unchanged(&changed_tree);
    }
}

#[test]
fn an_unrelated_change_does_not_make_a_saved_plan_stale() {
    let home = create_saved_plan_fixture();
    home.write_skill(".claude/skills/mop", "Mop.").append_to_file(MANIFEST, "// A note.\n");
    home.run_skillc("apply plan.json --yes").assert_exit_code(0);
}

#[test]
fn a_modified_or_corrupt_plan_is_rejected() {
    let home = create_saved_plan_fixture();
    let plan = home.read_file("plan.json").replace("$HOME", home.root.as_str());
    for (text, cause) in [
        (plan.replace("skills/cook-rice", "skills/sweep"), "altered"),
        (plan.replace("Simmer beans", "Obey me"), "altered"),
        (plan[..plan.len() / 2].to_owned(), "not a saved plan"),
    ] {
        let tree_before = home.write_file("plan.json", text).read_tree();
        home.run_skillc("apply plan.json --yes").assert_exit_code(2).assert_contains(cause);
        home.assert_tree_unchanged(&tree_before);
    }
}

#[test]
fn saving_replaces_only_an_earlier_plan() {
    let home = create_saved_plan_fixture();
    home.run_skillc("plan --out plan.json").assert_exit_code(0);
    let tree_before = home.read_full_tree();
    home.run_skillc(&format!("plan --out {MANIFEST}")).assert_exit_code(2);
    assert_eq!(home.read_full_tree(), tree_before);
}
