//! `skillc init`.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::home::{LIBRARY, MANIFEST, TestHome};

const FAMILIES: [(&str, &str); 4] =
    [("kiln", "pottery"), ("loom", "weaving"), ("sail", "boats"), ("hive", "beekeeping")];
const TASKS: [&str; 6] = ["start", "clean", "repair", "inspect", "order", "plan"];
/// Makes a description about as long as a typical one.
const DETAILS: &str = "Use it when the user asks for this, or before other work that depends on it. \
    It covers the tools, the materials, the order of the steps, and the usual mistakes with their remedies.";

/// Creates a home with four name families of six skills each in `root`.
pub fn create_large_home(root: &str) -> TestHome {
    let home = TestHome::new();
    for (family, subject) in FAMILIES {
        for task in TASKS {
            let description = format!("Helps with {subject}, to {task} a {family}. {DETAILS}");
            home.write_skill(format!("{root}/{family}-{task}"), &description);
        }
    }
    home
}

fn write_skill_with_body(home: &TestHome, name: &str, body: &str) {
    let text = format!("---\nname: {name}\ndescription: A kiln skill.\n---\n{body}\n");
    home.write_file(format!(".claude/skills/{name}/SKILL.md"), text);
}

/// Writes `count` skills that have nothing in common with any other.
fn write_unrelated_skills(home: &TestHome, count: usize) {
    for number in 0..count {
        home.write_skill(
            format!(".claude/skills/topic{number}"),
            &format!("Topic {number}. {DETAILS}"),
        );
    }
}

fn write_agents_and_commands(home: &TestHome, directory: &str, count: usize) {
    for (kind, number) in
        ["agent", "command"].into_iter().flat_map(|kind| (0..count).map(move |n| (kind, n)))
    {
        let text = format!("---\nname: {kind}{number}\ndescription: {DETAILS}\n---\nWork.\n");
        home.write_file(format!("{directory}/{kind}s/{kind}{number}.md"), text);
    }
}

/// Returns the lines of `manifest` that are neither blank nor comments.
fn strip_comments(manifest: &str) -> String {
    let lines = manifest.lines().filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.collect::<Vec<_>>().join("\n")
}

fn get_max_planned_tokens(home: &TestHome) -> u64 {
    let plan = home.run_skillc("plan --json").assert_exit_code(0).parse_json();
    let changes = plan["catalogue"].as_array().unwrap().iter();
    changes.map(|change| change["after"]["total_tokens"].as_u64().unwrap()).max().unwrap()
}

#[test]
fn a_crowded_home_gets_lazy_groups_and_nothing_moves_until_apply() {
    let home = create_large_home(".claude/skills");
    let before = home.read_tree();
    insta::assert_snapshot!(home.run_skillc("init").assert_exit_code(0));
    insta::assert_snapshot!(home.read_file(MANIFEST));
    assert_eq!(home.read_tree(), before);
    let get_mode = |path| home.get_path(path).metadata().unwrap().permissions().mode();
    assert_eq!(get_mode(MANIFEST), get_mode(".claude/skills/kiln-plan/SKILL.md"));
    home.apply_manifest();
    assert_eq!(home.list_names(LIBRARY).len(), 24);

    // The applied stubs neither make the home look small nor reserve their own names.
    assert_eq!(
        home.run_skillc("init --stdout").assert_exit_code(0).stdout,
        home.read_file(MANIFEST)
    );
}

#[test]
fn small_and_empty_homes_get_manifests_that_hide_nothing() {
    let home = TestHome::new();
    home.run_skillc("init").assert_exit_code(0).assert_contains("No skills are installed yet");
    assert!(home.read_file(MANIFEST).contains("// source team"));
    home.apply_manifest();

    let home = TestHome::new();
    TASKS
        .iter()
        .for_each(|task| _ = home.write_skill(format!(".claude/skills/kiln-{task}"), "Pottery."));
    home.run_skillc("init").assert_exit_code(0).assert_contains("It hides nothing: with 6 skills");
    assert_eq!(strip_comments(&home.read_file(MANIFEST)), "harnesses claude");
    home.apply_manifest();
    assert_eq!(home.list_names(".claude/skills").len(), 6);
}

#[test]
fn the_saving_after_the_stubs_own_cost_decides_whether_to_hide() {
    for (skill_count, expected) in
        [(14, "It hides nothing"), (20, "It puts 20 skills behind 1 stub")]
    {
        let home = TestHome::new();
        write_unrelated_skills(&home, skill_count);
        home.run_skillc("init").assert_exit_code(0).assert_contains(expected);
    }
}

#[test]
fn too_few_ungrouped_skills_get_no_stub_and_neither_does_a_user_only_family() {
    let home = create_large_home(".claude/skills");
    write_unrelated_skills(&home, 1);
    for task in TASKS {
        let text = "---\ndescription: Typed.\ndisable-model-invocation: true\n---\n";
        home.write_file(format!(".claude/skills/forge-{task}/SKILL.md"), text);
    }
    home.run_skillc("init").assert_exit_code(0).assert_contains("24 skills behind 4 stubs");
    let manifest = home.read_file(MANIFEST);
    assert!(manifest.contains("exception topic0 mode=resident") && !manifest.contains("forge"));
}

#[test]
fn an_existing_manifest_is_never_replaced() {
    let home = create_large_home(".claude/skills");
    home.create_symlink(MANIFEST, "../../gone.kdl");
    let before = home.read_full_tree();
    home.run_skillc("init").assert_exit_code(2).assert_contains("already exists");
    assert!(home.run_skillc("init --stdout").assert_exit_code(0).stdout.contains("mode=lazy"));
    assert_eq!(home.read_full_tree(), before);

    let home = create_large_home(".claude/skills");
    home.write_file("dotfiles/skills.kdl", "default mode=lazy");
    home.run_skillc("apply --yes --manifest dotfiles/skills.kdl").assert_exit_code(0);
    home.run_skillc("init")
        .assert_exit_code(2)
        .assert_contains("~/dotfiles/skills.kdl already manages");
}

#[test]
fn an_infeasible_budget_suggests_one_that_every_harness_meets() {
    let home = create_large_home(".agents/skills");
    home.write_file(".gemini/settings.json", "{}").write_file(".codex/config.toml", "");
    let output = home
        .run_skillc("init --budget 10")
        .assert_exit_code(1)
        .assert_contains("Gemini CLI needs at least");
    assert!(!home.get_path(MANIFEST).exists());
    let budget = output.stderr.split("--budget ").nth(1).unwrap().split('`').next().unwrap();
    home.run_skillc(&format!("init --budget {budget}"))
        .assert_exit_code(0)
        .assert_contains("behind 1 stub");
    assert!(get_max_planned_tokens(&home) <= budget.parse().unwrap());
    home.apply_manifest();
    assert_eq!(home.list_names(LIBRARY).len(), 24);
}

#[test]
fn the_largest_families_are_kept_and_the_others_go_to_the_default_stub() {
    let home = TestHome::new();
    for family in 0..90 {
        for task in 0..if family % 40 == 7 { 6 } else { 4 } {
            home.write_skill(format!(".claude/skills/trade{family}-task{task}"), "A task.");
        }
    }
    home.run_skillc("init").assert_exit_code(0).assert_contains("of the 90 groups found");
    assert!((1_700..=2_000).contains(&get_max_planned_tokens(&home)));

    let manifest = home.run_skillc("init --stdout --budget 300").assert_exit_code(0).stdout;
    home.write_manifest(&manifest);
    assert!(get_max_planned_tokens(&home) <= 300);
    for family in [7, 47, 87] {
        let line = format!("group trade{family} mode=lazy {{ skills \"trade{family}-*\" }}");
        assert!(manifest.contains(&line), "{manifest}");
    }
}

#[test]
fn a_small_home_is_hidden_if_its_client_truncates_the_listing() {
    let home = TestHome::new();
    write_unrelated_skills(&home, 8);
    let settings = json!({"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "6700"}});
    home.write_file(".claude/settings.json", settings.to_string());
    home.run_skillc("init")
        .assert_exit_code(0)
        .assert_contains("the client will truncate no description");
}

#[test]
fn agents_and_commands_share_one_stub_and_count_in_the_total() {
    let home = create_large_home(".claude/skills");
    write_agents_and_commands(&home, ".claude", 40);
    home.run_skillc("init")
        .assert_exit_code(0)
        .assert_contains("It puts 24 skills, 40 commands and 40 agents behind 5 stubs")
        .assert_contains("104 -> 5 entries");
    let group = "group agents-and-commands mode=lazy { agents \"*\"; commands \"*\" }";
    assert!(home.read_file(MANIFEST).contains(group));
    assert!(get_max_planned_tokens(&home) <= 2_000);
    home.apply_manifest();
    let listing = home.get_listing("claude", "");
    assert!(listing.contains("- agents-and-commands: 80 commands and agents"), "{listing}");
}

#[test]
fn a_few_agents_stay_listed_and_are_deducted_from_the_budget() {
    let home = create_large_home(".claude/skills");
    write_agents_and_commands(&home, ".claude", 1);
    home.run_skillc("init --budget 350").assert_exit_code(0).assert_contains("of which agents");
    let manifest = home.read_file(MANIFEST);
    assert!(!manifest.contains("agents \"") && !manifest.contains("tokens=350"), "{manifest}");
    assert!(get_max_planned_tokens(&home) <= 350);
}

#[test]
fn agents_that_no_client_can_unlist_get_no_stub() {
    let home = create_large_home("app/.claude/skills");
    write_agents_and_commands(&home, "app/.claude", 40);
    home.run_in("app", "init --project")
        .assert_exit_code(0)
        .assert_contains("of agents, which the target does not count");
    assert!(
        home.read_file("app/skills.kdl").contains("group commands mode=lazy { commands \"*\" }")
    );
}

#[test]
fn usage_determines_which_skills_stay_listed() {
    let home = create_large_home(".claude/skills");
    write_skill_with_body(
        &home,
        "kiln-start",
        "First run /kiln-inspect and /kiln-clean to be safe.",
    );
    home.write_file("work/bees/README", "").write_file("work/other/README", "");
    home.write_conversations(0..4, "work/bees", &["hive-plan", "kiln-start", "/sail-order"]);
    home.write_conversations(0..4, "work/other", &["kiln-start", "/kiln-clean"])
        .write_conversations(0..1, "", &["loom-plan"]);
    home.run_skillc("init").assert_exit_code(0).assert_contains("9 conversations");
    let manifest = home.read_file(MANIFEST);
    assert!(manifest.contains("catalogue tokens=2100"), "{manifest}");
    insta::assert_snapshot!(manifest[manifest.find("\nexception").unwrap()..].trim(), @r#"
    exception kiln-start mode=resident reason="Used in 8 of 9 conversations"
    exception sail-order mode=manual reason="Only ever typed, 4 times"

    scope "~/work/bees" { // only ever used here
        use "hive-plan"
    }
    "#);
    home.apply_manifest();
    assert_eq!(home.list_names("work/bees/.claude/skills"), ["hive-plan"]);
}

#[test]
fn unmovable_skills_stay_resident_and_stub_names_do_not_collide() {
    let home = create_large_home(".claude/skills");
    home.write_file(".codex/config.toml", "")
        .write_file(".claude/skills/loom/notes.txt", "not a skill");
    home.write_skill(
        ".codex/skills/kiln-plan",
        &"Another skill altogether, and a wordy one. ".repeat(9),
    );
    home.write_skill(
        ".claude/skills/kiln-plan",
        &"Plans a kiln for pottery, at great length. ".repeat(9),
    );
    home.write_file(".claude/skills/kiln-plan/notes.md", "See ../kiln-order/SKILL.md.");
    home.write_skill(".claude/skills/more-skills", "Has the name of the default stub.");
    write_unrelated_skills(&home, 3);
    home.run_skillc("init --budget 900").assert_exit_code(0);
    let manifest = home.read_file(MANIFEST);
    for expected in
        ["exception kiln-plan mode=resident", "exception kiln-order", "group other-skills"]
    {
        assert!(manifest.contains(expected), "{manifest}");
    }
    home.apply_manifest();
    assert!(home.read_file(".codex/skills/kiln-plan/SKILL.md").contains("altogether"));
    assert_eq!(home.read_file(".claude/skills/loom/notes.txt"), "not a skill");
}

#[test]
fn malicious_names_are_escaped() {
    let home = create_large_home(".claude/skills");
    for name in
        ["kiln-\"} adopt all {", "kiln-\nadopt all", "k*", "k\\[a]{b,c}", "kiln-\u{1b}[31m\u{202e}"]
    {
        let text = "---\ndescription: A kiln for pottery.\n---\n$ARGUMENTS /kiln-order\n";
        home.write_file(format!(".claude/skills/{name}/SKILL.md"), text);
    }
    let source = json!({"source": "a/b\nadopt all", "sourceType": "github"});
    home.write_file(
        ".agents/.skill-lock.json",
        json!({"skills": {"kiln-plan": source}}).to_string(),
    );
    let run = home.run_skillc("init --budget 300").assert_exit_code(0);
    let manifest = home.read_file(MANIFEST);
    assert!(!format!("{run}{manifest}").contains(['\u{1b}', '\u{202e}']));
    assert!(skillc_manifest::parse_manifest(&manifest).unwrap().adopt_all.is_none());
    home.apply_manifest();
}

#[test]
fn an_installers_lock_gives_groups_and_sources_without_secrets() {
    let home = create_large_home(".claude/skills");
    let record = |name: &str| json!({"source": "acme/pottery", "sourceType": "github", "ref": "1.10", "skillPath": format!("skills/{name}/SKILL.md")});
    let lock = json!({"version": 3, "skills": {
        "kiln-plan": record("kiln-plan"), "loom-plan": record("loom-plan"), "sail-plan": record("sail-plan"),
        "removed": record("removed"),
        "hive-plan": {"source": "x", "sourceType": "git", "sourceUrl": "https://me:secret@example.com/team/bees.git"},
        "hive-start": {"source": "/some/folder", "sourceType": "local"},
    }});
    home.write_file(".agents/.skill-lock.json", format!("\u{feff}{lock}"));
    let manifest = home.run_skillc("init --stdout").assert_exit_code(0).stdout;
    assert!(
        manifest.contains("pottery mode=lazy { skills \"kiln-plan\" \"loom-plan\" \"sail-plan\" }"),
        "{manifest}"
    );
    let sources = &manifest[manifest.find("// source").unwrap()..];
    insta::assert_snapshot!(sources, @r#"
    // source pottery git="acme/pottery" rev="1.10" path="skills" {
    //     skills "kiln-plan" "loom-plan" "sail-plan"
    // }
    // source bees git="https://example.com/team/bees.git" {
    //     skills "hive-plan"
    // }
    "#);
    assert_eq!(
        skillc_manifest::parse_manifest(&sources.replace("// ", "")).unwrap().sources.len(),
        2
    );

    home.write_file(".agents/.skill-lock.json", "{");
    home.run_skillc("init")
        .assert_exit_code(0)
        .assert_contains("is not a lock that skillc can read");
}

#[test]
fn a_root_in_dotfiles_gets_a_library_there() {
    let home = create_large_home("dotfiles/skills");
    home.create_symlink(".claude/skills", "../dotfiles/skills")
        .run_shell("cd dotfiles; git init -q; git add -A");
    home.run_skillc("init --stdout")
        .assert_exit_code(0)
        .assert_contains("\nlibrary \"library\"\nadopt all\n");
}

#[test]
fn a_plugin_gets_a_group_even_if_its_skills_need_the_harness() {
    let home = create_large_home(".claude/skills");
    let mut plugins = serde_json::Map::new();
    for plugin in ["plain", "native"] {
        TASKS
            .iter()
            .for_each(|task| _ = home.write_skill(format!("{plugin}/skills/{task}"), "A task."));
        plugins.insert(
            format!("{plugin}@shop"),
            json!([{"scope": "user", "installPath": home.get_path(plugin)}]),
        );
    }
    home.write_file("native/skills/plan/SKILL.md", "---\ndescription: Plans.\n---\n$ARGUMENTS\n");
    home.write_file(
        ".claude/plugins/installed_plugins.json",
        json!({"version": 2, "plugins": plugins}).to_string(),
    );
    home.write_file(
        ".claude/settings.json",
        r#"{"enabledPlugins": {"plain@shop": true, "native@shop": true}}"#,
    );
    home.run_skillc("init").assert_exit_code(0);
    let manifest = home.read_file(MANIFEST);
    assert!(
        manifest.contains("plugins \"plain@shop\"") && manifest.contains("plugins \"native@shop\""),
        "{manifest}"
    );
    home.apply_manifest();
}

#[test]
fn entries_that_cannot_be_hidden_displace_groups_only_while_the_target_is_attainable() {
    for (plugin_skill_count, expected) in [(25, "groups found"), (40, "stays above the target")] {
        let home = create_large_home(".claude/skills");
        for number in 0..plugin_skill_count {
            let text = format!("---\ndescription: Task {number}. {DETAILS}\n---\n$ARGUMENTS\n");
            home.write_file(format!("native/skills/task{number}/SKILL.md"), text);
        }
        let installs = json!([{"scope": "user", "installPath": home.get_path("native")}]);
        let plugins = json!({"version": 2, "plugins": {"native@shop": installs}});
        home.write_file(".claude/plugins/installed_plugins.json", plugins.to_string());
        let settings = json!({"enabledPlugins": {"native@shop": true}, "disableAllHooks": true});
        home.write_file(".claude/settings.json", settings.to_string());
        home.run_skillc("init").assert_exit_code(0).assert_contains(expected);
        let manifest = home.read_file(MANIFEST);
        let is_target_attainable = plugin_skill_count == 25;
        assert_eq!(manifest.contains("catalogue tokens=2000"), is_target_attainable, "{manifest}");
        assert_eq!(manifest.matches("\ngroup ").count() < 5, is_target_attainable, "{manifest}");
    }
}

#[test]
fn a_project_gets_its_own_manifest() {
    let home = create_large_home("app/.claude/skills");
    let lock = json!({"version": 1, "skills": {"kiln-plan": {"source": "acme/pottery", "sourceType": "github"}}});
    home.write_file("app/skills-lock.json", lock.to_string());
    let run_in_app =
        |args| home.run_command(home.create_skillc_command(args).current_dir(home.get_path("app")));
    run_in_app("init --project").assert_exit_code(0).assert_contains("`skillc apply`");
    let manifest = home.read_file("app/skills.kdl");
    assert!(
        manifest.contains("manage project\nharnesses claude\n")
            && manifest.contains("// source pottery")
    );
    run_in_app("apply --yes").assert_exit_code(0);
    run_in_app("check").assert_exit_code(0);
    assert_eq!(home.list_names("app/.claude/skills").len(), 4);
}

#[test]
fn a_project_is_the_whole_repository_unless_this_directory_has_skills() {
    let home = create_large_home("app/.claude/skills");
    home.write_file("app/src/main.c", "").run_shell("git init -q app");
    home.write_skill("app/web/.claude/skills/bundle", "Bundle the scripts.");
    home.run_in("app/src", "init --project")
        .assert_exit_code(0)
        .assert_contains("Wrote ~/app/skills.kdl");
    home.run_in("app/web", "init --project")
        .assert_exit_code(0)
        .assert_contains("Wrote ~/app/web/skills.kdl");
}

#[test]
fn no_form_of_url_credentials_is_written_to_the_manifest() {
    let home = create_large_home(".claude/skills");
    for url in [
        "ssh://me:hunter2@example.com/team/bees",
        "HTTPS://hunter2@example.com/team/bees",
        "https://me:hunter2/x@example.com/team/bees",
        "https://me:hunter2#x@example.com/team/bees",
        "https://example.com/team/bees?token=hunter2",
        "https://example.com/team/bees#hunter2",
    ] {
        let record = json!({"source": url, "sourceType": "git"});
        let skills = json!({"hive-plan": record, "hive-start": record, "hive-order": record});
        home.write_file(".agents/.skill-lock.json", json!({ "skills": skills }).to_string());
        home.run_skillc("init --stdout").assert_exit_code(0).assert_not_contains("hunter2");
    }
}
