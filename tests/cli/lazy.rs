//! A lazy group, from the first plan to `eject`.

use insta::assert_snapshot;

use crate::home::{BUILD, LIBRARY, LOCK, STATE_DIRECTORY, TestHome};

fn create_two_root_fixture() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".agents/skills/cook-rice", "Cook rice in a pot or a cooker.")
        .write_skill(".agents/skills/cook-beans", "Soak and simmer dried beans.")
        .write_skill(".claude/skills/sweep", "Sweep the floor.")
        .create_symlink(".claude/skills/cook-rice", "../../.agents/skills/cook-rice")
        .write_manifest("group kitchen mode=lazy {\n    skills \"cook-*\"\n}\n");
    home
}

#[test]
fn plan_explains_itself_and_changes_nothing() {
    let home = create_two_root_fixture();
    let tree_before = home.read_full_tree();
    assert_snapshot!(home.run_skillc("plan --diff").assert_exit_code(0));
    home.run_skillc("plan --exit-code").assert_exit_code(1);
    home.run_skillc("apply").assert_exit_code(2).assert_contains("--yes");
    assert_eq!(home.read_full_tree(), tree_before);
}

#[test]
fn apply_leaves_one_stub_and_a_second_writes_nothing() {
    let home = create_two_root_fixture();
    home.apply_manifest();
    assert_eq!(home.list_names(".claude/skills"), ["kitchen", "skillc", "sweep"]);
    assert_eq!(home.list_names(LIBRARY), ["cook-beans", "cook-rice"]);
    assert_eq!(
        home.read_file(".agents/skills/kitchen/SKILL.md"),
        home.read_file(format!("{BUILD}/stubs/kitchen/SKILL.md"))
    );
    let applied = (
        home.read_full_tree(),
        home.get_path(STATE_DIRECTORY).metadata().unwrap().modified().unwrap(),
    );
    home.apply_manifest().assert_contains("No changes.");
    home.run_skillc("check").assert_exit_code(0);
    assert_eq!(
        (
            home.read_full_tree(),
            home.get_path(STATE_DIRECTORY).metadata().unwrap().modified().unwrap()
        ),
        applied
    );
}

#[test]
fn another_home_gets_the_same_hash_and_lock() {
    let [home_a, home_b] = [create_two_root_fixture(), create_two_root_fixture()];
    let get_hash = |home: &TestHome| home.run_skillc("plan --json").parse_json()["hash"].clone();
    let first_hash = get_hash(&home_a);
    assert_eq!(first_hash, get_hash(&home_b));
    home_b.write_skill(".agents/skills/cook-rice", "Cook rice another way.");
    assert_ne!(first_hash, get_hash(&home_b));
    home_b.write_skill(".agents/skills/cook-rice", "Cook rice in a pot or a cooker.");
    home_a.apply_manifest();
    home_b.apply_manifest();
    assert_eq!(home_a.read_file(LOCK), home_b.read_file(LOCK));
}

#[test]
fn undo_and_eject_each_restore_the_tree() {
    for command in ["undo --yes", "eject --yes"] {
        let home = create_two_root_fixture();
        let tree_before = home.read_tree();
        home.apply_manifest();
        home.run_skillc(command).assert_exit_code(0);
        assert_eq!(home.read_tree(), tree_before, "{command}");
    }
}
