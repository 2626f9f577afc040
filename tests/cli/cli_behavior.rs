//! Behavior common to the commands: the first run, the hook, help, colour and pipes.

use std::fs::{self, File};

use crate::home::TestHome;

fn create_applied_home() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".claude/skills/gws-mail", "Send mail.");
    home.write_manifest("group office mode=lazy { skills \"gws-*\" }\n").apply_manifest();
    home
}

#[test]
fn with_no_manifest_the_cost_and_the_next_step_are_shown() {
    let home = TestHome::new();
    home.write_skill(".claude/skills/mail", "Send mail.");
    home.run_skillc("")
        .assert_exit_code(0)
        .assert_contains("of the context")
        .assert_contains("`skillc init`");
    home.run_skillc("plan")
        .assert_exit_code(2)
        .assert_contains("of the context")
        .assert_contains("`skillc init`");
    assert_eq!(home.run_skillc("plan --json").assert_exit_code(2).stdout, "");
    assert_eq!(home.run_skillc("check --brief").assert_exit_code(0).to_string(), "");
}

#[test]
fn the_hook_reports_only_pending_changes_and_never_blocks() {
    let home = create_applied_home();
    home.write_skill(".claude/skills/unrelated", "Stays as it is.");
    let lock = File::open(&home.root).unwrap();
    lock.lock().unwrap();
    assert_eq!(home.run_skillc("check --brief").assert_exit_code(0).to_string(), "");
    home.write_skill(".claude/skills/gws-mail", "Send mail.")
        .write_skill(".claude/skills/gws-docs", "Write.");
    insta::assert_snapshot!(home.run_skillc("check --brief").assert_exit_code(0), @"skillc: 1 hidden skill reappeared in a root, and 1 new skill appeared that the manifest would change; run `skillc apply`");
    home.write_manifest("group {{{");
    insta::assert_snapshot!(home.run_skillc("check --brief").assert_exit_code(0), @"skillc: a manifest or its lock has errors; run `skillc check`");
}

#[test]
fn the_hook_checks_the_home_manifest_and_not_one_in_a_clone() {
    let home = create_applied_home();
    home.write_skill(".claude/skills/notes", "Notes.")
        .write_file("clone/skills.kdl", "default mode=off\n");
    let run_in_clone = || {
        home.run_command(
            home.create_skillc_command("check --brief").current_dir(home.get_path("clone")),
        )
    };
    assert_eq!(run_in_clone().assert_exit_code(0).to_string(), "");
    home.write_skill(".claude/skills/gws-docs", "Write.");
    run_in_clone()
        .assert_contains("1 new skill")
        .assert_contains("`skillc apply --manifest ~/.config/skillc/skills.kdl`");
}

#[test]
fn a_broken_pipe_is_not_an_error() {
    let home = create_applied_home();
    for args in ["", "list", "cost", "find mail", "why office", "completions zsh", "man", "--help"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        home.run_command(home.create_skillc_command(args).stdout(writer)).assert_exit_code(0);
    }
}

#[test]
fn no_color_turns_colour_off() {
    let home = create_applied_home();
    let has_colour = |no_color| {
        let mut cost = home.create_skillc_command("cost");
        home.run_command(cost.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color))
            .stdout
            .contains('\x1b')
    };
    assert_eq!([has_colour(""), has_colour("1")], [true, false]);
}

#[test]
fn completions_and_the_man_page_cover_the_commands_options() {
    let home = TestHome::new();
    for shell in ["bash", "zsh", "fish"] {
        home.run_skillc(&format!("completions {shell}"))
            .assert_exit_code(0)
            .assert_contains("measured");
    }
    home.run_skillc("man")
        .assert_exit_code(0)
        .assert_contains(".TH skillc 1")
        .assert_contains("\\-\\-measured");
}

#[test]
fn the_command_reference_is_current() {
    let committed =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference/commands.md"));
    assert!(
        committed.unwrap()
            == TestHome::new().run_skillc("man --markdown").assert_exit_code(0).stdout,
        "docs/reference/commands.md is stale; run \
         `cargo run -q -- man --markdown > docs/reference/commands.md`"
    );
}

#[test]
fn an_invalid_manifest_in_a_clone_does_not_prevent_the_hook_checking_the_home() {
    let home = create_applied_home();
    home.write_file("clone/skills.kdl", "group {{{")
        .write_skill(".claude/skills/gws-mail", "Send mail.");
    home.run_in("clone", "check --brief")
        .assert_exit_code(0)
        .assert_contains("1 hidden skill reappeared");
}

#[test]
fn completions_and_the_man_page_need_no_home() {
    let home = TestHome::new();
    for args in ["completions bash", "man"] {
        home.run_command(home.create_skillc_command(args).env_remove("HOME"))
            .assert_exit_code(0)
            .assert_contains("measured");
    }
}

#[test]
fn the_hook_exits_0_in_a_deleted_directory() {
    create_applied_home()
        .run_shell("mkdir gone; cd gone; rmdir ../gone; skillc check --brief")
        .assert_contains("directory does not exist");
}

#[test]
fn a_tilde_after_an_equals_sign_is_expanded() {
    let home = create_applied_home();
    home.write_file("app/README.md", "");
    for args in ["cost --html=~/cost.html", "plan --out=~/plan.json", "apply ~/plan.json"] {
        home.run_in("app", args).assert_exit_code(0);
    }
    assert!(home.read_file("cost.html").contains("office"));
}

#[test]
fn a_saved_plan_rejects_conflict_flags() {
    let home = create_applied_home();
    home.run_skillc("plan --out plan.json").assert_exit_code(0);
    home.run_skillc("apply plan.json --overwrite gws-mail")
        .assert_exit_code(2)
        .assert_contains("cannot be used with");
}
