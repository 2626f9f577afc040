//! Which manifest may manage the home.

use super::{LAZY_MANIFEST, create_applied_fixture, create_lazy_group_fixture};
use crate::home::MANIFEST;

const OTHER_MANIFEST: &str = "exception sweep mode=off\n";

#[test]
fn a_second_manifest_requires_the_take_over_flag() {
    let home = create_applied_fixture();
    let tree_before = home.write_file("other/skills.kdl", OTHER_MANIFEST).read_tree();
    home.run_skillc("apply --yes --manifest other/skills.kdl")
        .assert_exit_code(2)
        .assert_contains("--take-over");
    home.assert_tree_unchanged(&tree_before);
    home.run_skillc("apply --yes --take-over --manifest other/skills.kdl").assert_exit_code(0);
    assert_eq!(home.list_names(".claude/skills"), ["cook-beans", "cook-rice"]);
    home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("--take-over");
    home.run_skillc("undo --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn a_manifest_found_by_upward_search_does_not_manage_the_home() {
    let home = create_lazy_group_fixture();
    home.run_shell(&format!("rm {MANIFEST}; mkdir -p clone/src"));
    let tree_before = home.write_file("clone/skills.kdl", LAZY_MANIFEST).read_tree();
    home.run_in("clone/src", "plan")
        .assert_exit_code(0)
        .assert_contains("Manifest: ~/clone/skills.kdl");
    for command in
        ["apply --yes", "apply --yes --take-over", "remove sweep --yes", "enable sweep --yes"]
    {
        home.run_in("clone/src", command).assert_exit_code(2).assert_contains("--manifest");
        home.assert_tree_unchanged(&tree_before);
    }
    home.run_in("clone/src", "apply --yes --manifest ../skills.kdl").assert_exit_code(0);
    home.write_file("clone/skills.kdl", OTHER_MANIFEST)
        .run_in("clone/src", "apply --yes")
        .assert_exit_code(0);
    assert_eq!(home.list_names(".claude/skills"), ["cook-beans", "cook-rice"]);
}

#[test]
fn an_empty_apply_does_not_let_a_manifest_found_upward_manage_the_home() {
    let home = create_lazy_group_fixture();
    home.run_shell(&format!("rm {MANIFEST}"));
    home.write_file("clone/skills.kdl", "").run_in("clone", "apply --yes");
    home.write_file("clone/skills.kdl", LAZY_MANIFEST)
        .run_in("clone", "apply --yes")
        .assert_exit_code(2)
        .assert_contains("--manifest");
}
