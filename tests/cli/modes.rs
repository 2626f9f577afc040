//! The effect of each mode in each harness, and the grants that hidden skills need.

use insta::assert_snapshot;
use serde_json::{Value as Json, json};

use crate::home::TestHome;

const ALL_HARNESSES: [&str; 5] = ["claude", "codex", "gemini", "opencode", "pi"];
const SETTINGS_FILES: [&str; 3] =
    [".claude/settings.json", ".gemini/settings.json", ".config/opencode/opencode.json"];

fn create_modes_fixture(rules: &str) -> TestHome {
    let home = TestHome::new();
    for (name, description) in [("prune", "Cut back shrubs."), ("sow", "Plant seeds.")] {
        home.write_skill(format!(".agents/skills/{name}"), description);
        home.create_symlink(
            format!(".claude/skills/{name}"),
            format!("../../.agents/skills/{name}"),
        );
    }
    home.run_shell("git init -q work/app");
    set_rules(&home, rules);
    home
}

fn set_rules(home: &TestHome, rules: &str) {
    home.write_manifest(format!("harnesses {}\n{rules}\n", ALL_HARNESSES.join(" ")));
}

/// Returns the harnesses whose listing in `directory` contains `text`.
fn find_harnesses_listing(home: &TestHome, directory: &str, text: &str) -> Vec<&'static str> {
    ALL_HARNESSES
        .into_iter()
        .filter(|harness| home.get_listing(harness, directory).contains(text))
        .collect()
}

/// Returns the read grants of Claude Code, Gemini CLI and OpenCode, with skillc's data directory
/// replaced by `*`.
fn read_grants(home: &TestHome) -> [String; 3] {
    let keys =
        ["/permissions/allow", "/context/includeDirectories", "/permission/external_directory"];
    std::array::from_fn(|index| {
        let text =
            std::fs::read_to_string(home.get_path(SETTINGS_FILES[index])).unwrap_or("{}".into());
        let rules: Vec<String> = match text.parse::<Json>().unwrap().pointer(keys[index]) {
            Some(Json::Array(list)) => list.iter().map(|r| r.as_str().unwrap().into()).collect(),
            Some(Json::Object(map)) => map.keys().cloned().collect(),
            _ => Vec::new(),
        };
        let directory = |rule: &String| {
            let path = rule.trim_start_matches("Read(").trim_end_matches([')', '*', '/']);
            path.replace("~/.local/share/skillc", "*")
        };
        rules.iter().map(directory).collect::<Vec<_>>().join(" ")
    })
}

#[test]
fn name_only_keeps_the_name_everywhere() {
    let home = create_modes_fixture("exception prune mode=name-only");
    home.apply_manifest();
    assert_eq!(find_harnesses_listing(&home, "", "prune"), ALL_HARNESSES);
    assert_eq!(find_harnesses_listing(&home, "", "shrubs"), [""; 0]);
    assert!(home.read_file(".claude/skills/prune/SKILL.md").ends_with("Steps of prune.\n"));
}

#[test]
fn a_harness_with_a_native_setting_needs_no_overlay() {
    let home = create_modes_fixture("");
    home.write_manifest(
        "harnesses claude\nexception prune mode=manual\nexception sow mode=name-only\n",
    );
    home.apply_manifest();
    assert_eq!(home.get_listing("claude", ""), "- sow\n");
    assert_eq!(home.read_symlink_target(".claude/skills/sow").unwrap(), "../../.agents/skills/sow");
}

#[test]
fn manual_is_listed_only_where_the_plan_says_name_only() {
    let home = create_modes_fixture("exception prune mode=manual");
    let plan = home.run_skillc("plan --json").parse_json();
    home.apply_manifest();
    assert_eq!(find_harnesses_listing(&home, "", "prune"), ["gemini", "opencode"]);
    assert_eq!(find_harnesses_listing(&home, "", "shrubs"), [""; 0]);
    assert_eq!(
        plan["skills"][0]["effective"],
        json!({"claude": "manual", "codex": "manual", "gemini": "name-only", "opencode": "name-only", "pi": "manual"})
    );
}

#[test]
fn a_scope_hides_a_skill_where_supported_and_warns_elsewhere() {
    let home = create_modes_fixture("scope \"~/work/app\" { hide prune }");
    home.apply_manifest().assert_contains("a project cannot hide a global skill from Codex, pi");
    assert_eq!(find_harnesses_listing(&home, "work/app", "prune"), ["codex", "pi"]);
    assert_eq!(find_harnesses_listing(&home, "", "prune"), ALL_HARNESSES);
    assert_eq!(home.run_shell("git -C work/app status --porcelain").stdout, "");
}

#[test]
fn a_scope_restores_a_hidden_description_or_warns() {
    for mode in ["name-only", "manual"] {
        let rules = format!("exception prune mode={mode}\nscope \"~/work/app\" {{ use prune }}");
        let home = create_modes_fixture(&rules);
        home.apply_manifest()
            .assert_contains("cannot be changed for a scope")
            .assert_contains("Claude Code: prune")
            .assert_contains("pi: prune");
        assert_eq!(find_harnesses_listing(&home, "work/app", "shrubs"), [""; 0]);

        home.write_manifest(format!("harnesses claude\n{rules}"))
            .apply_manifest()
            .assert_not_contains("cannot be changed for a scope");
        assert!(home.get_listing("claude", "work/app").contains("shrubs"));
        assert!(!home.get_listing("claude", "").contains("shrubs"));
    }
}

#[test]
fn a_scope_hides_a_resident_description_only_where_there_is_a_setting() {
    let home = create_modes_fixture("scope \"~/work/app\" { use prune mode=name-only }");
    home.apply_manifest()
        .assert_contains("Gemini CLI: prune")
        .assert_not_contains("Claude Code: prune");
    assert_eq!(find_harnesses_listing(&home, "work/app", "shrubs"), ["gemini", "opencode", "pi"]);
}

#[test]
fn pointer_and_inline_share_one_block_and_leave_the_rest() {
    let home = create_modes_fixture("exception prune mode=pointer\nexception sow mode=inline");
    home.write_file(".claude/CLAUDE.md", "Be brief.\n");
    let untouched = home.read_tree();
    home.apply_manifest();
    assert_eq!(find_harnesses_listing(&home, "", "prune"), [""; 0]);
    let read_without_markers = |file: &str| {
        let text = home.read_file(file);
        text.lines().filter(|line| !line.starts_with("<!--")).collect::<Vec<_>>().join("\n")
    };
    assert_snapshot!(read_without_markers(".claude/CLAUDE.md"), @r"
    Be brief.

    ## Skills

    When a task fits one of these, read its file and follow it.

    - prune: Cut back shrubs. `$HOME/.local/share/skillc/library/prune/SKILL.md`

    ## Skill: sow

    Plant seeds. Its paths start at `$HOME/.local/share/skillc/library/sow`.

    Steps of sow.
    ");
    for file in [".codex/AGENTS.md", ".gemini/GEMINI.md", ".pi/agent/AGENTS.md"] {
        assert!(
            read_without_markers(".claude/CLAUDE.md").ends_with(&read_without_markers(file)),
            "{file}"
        );
    }
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&untouched);
}

#[test]
fn a_scope_block_is_ignored_by_git_and_removed_with_its_rule() {
    let home =
        create_modes_fixture("default mode=off\nscope \"~/work/app\" { use prune mode=pointer }");
    home.apply_manifest();
    let files = home.find_files_containing("", "Cut back shrubs. `");
    let files: Vec<_> = files.iter().filter(|file| !file.starts_with(".local")).collect();
    assert_eq!(files, ["work/app/AGENTS.md", "work/app/CLAUDE.local.md", "work/app/GEMINI.md"]);
    assert_eq!(home.run_shell("git -C work/app status --porcelain").stdout, "");
    set_rules(&home, "default mode=off");
    home.apply_manifest();
    assert_eq!(home.list_names("work/app"), [".git"]);
}

#[test]
fn the_plan_counts_the_instructions_that_a_granted_checkout_brings_to_gemini() {
    let home = create_modes_fixture("exception weed mode=lazy");
    home.write_skill("checkout/weed", "Pull weeds.")
        .create_symlink(".agents/skills/weed", "../../checkout/weed");
    let get_other_chars = || {
        let plan = home.run_shell("git init -q checkout; skillc plan --json").parse_json();
        let mut rows = plan["catalogue"].as_array().unwrap().iter();
        rows.find(|row| row["harness"] == "gemini").unwrap()["after"]["other_chars"].as_u64()
    };
    let baseline = get_other_chars().unwrap();
    home.write_file("checkout/GEMINI.md", "Be brief.");
    assert_eq!(get_other_chars(), Some(baseline + 9));
}

#[test]
fn each_access_path_gets_exactly_the_grants_it_needs() {
    let home = create_modes_fixture("");
    home.write_file(".agents/skills/prune/references/tools.md", "Shears.\n");
    home.write_skill("checkout/weed", "Pull weeds.").write_file("checkout/notes.txt", "Private.");
    home.create_symlink(".agents/skills/weed", "../../checkout/weed");
    home.create_symlink(".claude/skills/weed", "../../checkout/weed");
    for (rules, expected) in [
        ("exception sow mode=off", ["", "", ""]),
        ("exception sow mode=inline", ["", "", ""]),
        ("exception sow description=Seeds", ["", "", ""]),
        ("exception sow mode=lazy", ["*/build/index/all */library"; 3]),
        ("exception sow mode=pointer", ["*/library"; 3]),
        ("exception prune mode=inline", ["*/library"; 3]),
        ("exception prune description=Shrubs", ["~/.claude/skills */library", "*/library", ""]),
        (
            "exception weed mode=lazy",
            [
                "*/build/index/all */library ~/checkout/weed",
                "*/build/index/all */library ~/checkout/weed",
                "*/build/index/all */library",
            ],
        ),
        (
            "exception prune mode=off\nscope \"~/work/app\" { use prune }",
            ["*/library ~/work/app/.claude/skills", "", ""],
        ),
        ("exception sow mode=lazy\ngrant-reads #false", ["", "", ""]),
    ] {
        set_rules(&home, rules);
        home.apply_manifest();
        let sort_rules = |rules: &str| {
            let mut directories: Vec<String> = rules.split(' ').map(Into::into).collect();
            directories.sort();
            directories
        };
        assert_eq!(
            read_grants(&home).map(|rules| sort_rules(&rules)),
            expected.map(sort_rules),
            "{rules}"
        );
    }
    assert!(SETTINGS_FILES.iter().all(|file| !home.get_path(file).exists()));
}
