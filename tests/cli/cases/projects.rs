//! Scopes, and the commands that edit them.

use super::{LAZY_MANIFEST, create_lazy_group_fixture, get_skill_file};
use crate::home::{MANIFEST, TestHome};

const OFF_MANIFEST: &str = "// My groups.\ngroup kitchen mode=off {\n    skills \"cook-*\"\n}\n";
const APP_SKILLS: &str = "work/app/.claude/skills";

fn create_project_fixture(manifest: &str) -> TestHome {
    let home = create_lazy_group_fixture();
    home.write_file("work/app/src/main.c", "").write_manifest(manifest);
    home.run_shell("cd work/app; git init -q; git add .; git commit -qm Start");
    home
}

fn get_git_status(home: &TestHome) -> String {
    home.run_shell("git -C work/app status --porcelain").stdout
}

#[test]
fn a_project_skill_takes_precedence_and_git_status_stays_clean() {
    let home = create_project_fixture(&format!(
        "{OFF_MANIFEST}scope \"~/work/*\" {{\n    use kitchen\n}}\n"
    ));
    let project_skill = format!("{APP_SKILLS}/cook-rice");
    home.write_skill(&project_skill, "The team's way.")
        .run_shell("cd work/app; git add .; git commit -qm Rice");
    home.apply_manifest().assert_contains("warning:").assert_contains("cook-rice");
    assert_eq!(home.list_names(APP_SKILLS), ["cook-beans", "cook-rice"]);
    assert!(home.read_file(get_skill_file(&project_skill)).contains("The team's way."));
    assert_eq!(get_git_status(&home), "");
    home.run_skillc("check").assert_exit_code(0);
}

#[test]
fn a_scope_that_is_the_home_is_rejected() {
    let home = create_project_fixture(&format!(
        "{OFF_MANIFEST}scope \"~/alias\" {{\n    use kitchen\n}}\n"
    ));
    let tree_before = home.create_symlink("alias", ".").read_tree();
    home.run_skillc("apply --yes").assert_exit_code(2).assert_contains("scope");
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn enable_then_disable_restores_the_manifest_and_the_project() {
    let home = create_project_fixture(OFF_MANIFEST);
    home.apply_manifest();
    let read_project_tree = || {
        let mut tree = home.read_tree();
        tree.retain(|path, _| path.starts_with("work"));
        tree
    };
    let tree_before = read_project_tree();
    home.run_in("work/app/src", "enable kitchen").assert_exit_code(2).assert_contains("--yes");
    assert_eq!(home.read_file(MANIFEST), OFF_MANIFEST);
    home.run_in("work/app/src", "enable kitchen --yes").assert_exit_code(0);
    home.run_skillc("enable kitchen work/app --yes")
        .assert_exit_code(0)
        .assert_contains("No changes.");
    assert_eq!(home.list_names(APP_SKILLS), ["cook-beans", "cook-rice"]);
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("disable kitchen work/app --yes").assert_exit_code(0);
    assert_eq!(home.read_file(MANIFEST), OFF_MANIFEST);
    assert_eq!(read_project_tree(), tree_before);
}

#[test]
fn disable_hides_a_global_stub_in_one_project_until_undone() {
    let home = create_project_fixture(LAZY_MANIFEST);
    home.apply_manifest();
    home.run_skillc("disable kitchen work/app --yes").assert_exit_code(0);
    assert!(
        home.read_file("work/app/.claude/settings.local.json").contains("\"kitchen\": \"off\"")
    );
    assert_eq!(get_git_status(&home), "");
    home.run_skillc("undo --yes").assert_exit_code(0);
    assert_eq!(home.read_file(MANIFEST), LAZY_MANIFEST);
    assert_eq!(home.list_names("work/app"), [".git", "src"]);
}

#[test]
fn enable_reports_invalid_arguments() {
    let home = create_project_fixture(OFF_MANIFEST);
    home.run_skillc("enable kitchn work/app --yes")
        .assert_exit_code(2)
        .assert_contains("`kitchen`");
    home.run_skillc("enable kitchen work/none --yes")
        .assert_exit_code(2)
        .assert_contains("not a directory");
    home.run_skillc("enable kitchen --yes").assert_exit_code(2).assert_contains("not a project");
    assert_eq!(home.read_file(MANIFEST), OFF_MANIFEST);
}
