//! What the text of a plan shows, collapses and omits.

use crate::home::{LIBRARY, LOCK, TestHome};

fn create_home(skill_count: usize, manifest: &str) -> TestHome {
    let home = TestHome::new();
    for index in 0..skill_count {
        let description = format!("Handles topic{index} files, and converts them on request.");
        home.write_skill(format!(".claude/skills/s{index}"), &description);
    }
    home.write_manifest(manifest);
    home
}

#[test]
fn a_lock_only_plan_names_the_changed_skills() {
    let home = create_home(3, "default mode=off");
    home.apply_manifest();
    for name in ["s0", "s2"] {
        home.append_to_file(format!("{LIBRARY}/{name}/SKILL.md"), "One more step.\n");
    }
    home.run_skillc("plan").assert_contains("skills.lock\n             content changed: s0, s2\n");
}

#[test]
fn a_lock_migration_is_one_line_and_names_no_skill() {
    let home = create_home(3, "default mode=off");
    home.apply_manifest();
    let lock = home.read_file(LOCK).replace("version = 2", "version = 1");
    home.write_file(LOCK, lock.replace("roots = [\"~/.claude/skills\"], ", ""));
    home.run_skillc("mode s0 resident")
        .assert_contains("now resident: s0\n             lock version 1 -> 2\n")
        .assert_not_contains("s1");
}

#[test]
fn every_edit_that_disables_a_skill_is_shown() {
    let home = create_home(12, "group all { skills \"s*\" }\nscope \"~/app\" { hide all }");
    let output = home.write_file("app/README", "").run_skillc("plan");
    output.assert_contains(
        "skillOverrides.{s0, s1, s10, s11, s2, s3, s4, s5, s6, s7, s8, s9} = \"off\"",
    );
}

#[test]
fn no_list_omits_exactly_one_item() {
    for skill_count in 1..=13 {
        let groups = (0..skill_count).map(|i| format!("group g{i} mode=lazy {{ skills s{i} }}\n"));
        let home = create_home(skill_count, &String::from_iter(groups));
        home.run_skillc("plan").assert_exit_code(0).assert_not_contains("and 1 more");
    }
}

#[test]
fn a_note_is_repeated_only_if_it_changed_or_on_request() {
    let home = create_home(4, "default mode=lazy");
    let (note, remark) = ("must be invoked by a harness", "is also read by");
    home.append_to_file(".claude/skills/s0/SKILL.md", "Use $ARGUMENTS.\n");
    home.apply_manifest()
        .assert_contains(note)
        .assert_contains(remark)
        .assert_not_contains("none needed");
    for command in ["mode s1 off --yes", "mode s1 resident --yes", "mode s2 resident --yes"] {
        home.run_skillc(command).assert_not_contains(note).assert_not_contains(remark);
    }
    home.run_skillc("mode s2 off --verbose").assert_contains(note).assert_contains(remark);
    home.run_skillc("check").assert_contains("exceptions").assert_not_contains("none needed");
    home.append_to_file(format!("{LIBRARY}/s3/SKILL.md"), "Use $ARGUMENTS.\n");
    home.run_skillc("plan").assert_contains(note);
}

#[test]
fn undo_shows_no_path_in_the_trash() {
    let home =
        create_home(3, "group a mode=lazy { skills s0 s1 }\ngroup b mode=lazy { skills s2 }");
    home.apply_manifest();
    home.run_skillc("mode s0 s2 off --yes").assert_exit_code(0);
    for command in ["undo", "undo --verbose"] {
        let output = home.run_skillc(command).assert_contains("restore");
        output.assert_not_contains("trash");
    }
}

#[test]
fn a_reduction_below_one_percent_has_no_percentage() {
    let home = create_home(150, "exception s0 mode=off");
    home.run_skillc("plan").assert_contains("150 -> 149 entries").assert_not_contains("%");
}

#[test]
fn the_hook_ignores_a_new_resident_skill() {
    for manifest in
        ["adopt all", "budget { catalogue tokens=9000 }", "budget { catalogue chars=700 }"]
    {
        let home = create_home(6, manifest);
        home.write_skill(
            ".claude/skills/long",
            &"Converts files. Handles many formats. ".repeat(20),
        );
        home.apply_manifest();
        home.write_skill(".claude/skills/new", "Is new, and has a description of some length.");
        assert_eq!(home.run_skillc("check --brief").stdout, "", "{manifest}");
    }
}

#[test]
fn rebuilds_share_one_section_and_an_unchanged_catalogue_takes_one_line() {
    let home = create_home(3, "group a mode=lazy { skills s0 s1 }");
    home.apply_manifest();
    home.run_skillc("mode s0 off --yes")
        .assert_contains("generated files that depend on this\n  ~ rebuild  2 in")
        .assert_contains("Catalogue\n");
    home.append_to_file(format!("{LIBRARY}/s0/SKILL.md"), "One more step.\n");
    home.run_skillc("plan").assert_contains("does not change").assert_not_contains("chars");
}
