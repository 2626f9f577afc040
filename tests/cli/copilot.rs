//! Copilot CLI: its listing, and the anchors through which it reads the library.

use serde_json::json;

use crate::home::TestHome;

const LIBRARY: &str = ".local/share/skillc/library";
const BUILD: &str = ".local/share/skillc/build";
const MANIFEST: &str = "harnesses copilot\ngroup docs mode=lazy { skills \"pdf\" }\n";

fn create_home() -> TestHome {
    let home = TestHome::new();
    home.write_skill(".agents/skills/pdf", "Fills forms").write_manifest(MANIFEST);
    home
}

fn read_skill_directories(home: &TestHome) -> serde_json::Value {
    let settings: serde_json::Value = home.read_file(".copilot/settings.json").parse().unwrap();
    settings["skillDirectories"].clone()
}

#[test]
fn lazy_skill_is_granted_through_anchors_and_stays_unlisted() {
    let home = create_home();
    let tree_before = home.read_tree();
    home.apply_manifest();
    assert_eq!(
        read_skill_directories(&home),
        json!([format!("$HOME/{BUILD}"), format!("$HOME/{LIBRARY}")])
    );
    let listing = home.get_listing("copilot", ".");
    assert_eq!(listing.matches("<name>").count(), 1, "{listing}");
    assert!(listing.contains("<name>docs</name>"), "{listing}");

    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged(&tree_before);
}

#[test]
fn deleted_anchor_exposes_the_library_until_the_next_apply() {
    let home = TestHome::new();
    home.write_skill(".agents/skills/pdf", "Fills forms").write_skill(".agents/skills/zip", "Zips");
    home.write_manifest(format!("{MANIFEST}exception zip mode=off\n")).apply_manifest();
    std::fs::remove_file(home.get_path(format!("{LIBRARY}/SKILL.md"))).unwrap();
    assert!(home.get_listing("copilot", ".").contains("<name>zip</name>"));
    home.apply_manifest();
    assert!(!home.get_listing("copilot", ".").contains("<name>zip</name>"));
}

#[test]
fn anchor_moves_with_the_library() {
    let home = create_home();
    home.apply_manifest();
    home.write_manifest(format!("{MANIFEST}library \"~/store\"\n")).apply_manifest();
    assert_eq!(home.list_names("store"), ["SKILL.md", "pdf"]);
    assert!(!home.get_path(format!("{LIBRARY}/SKILL.md")).exists());
    assert_eq!(read_skill_directories(&home), json!([format!("$HOME/{BUILD}"), "$HOME/store"]));
}

#[test]
fn foreign_file_at_the_anchor_path_is_kept_and_reported() {
    let home = create_home();
    home.write_file("store/SKILL.md", "Mine.\n");
    home.write_manifest(format!("{MANIFEST}library \"~/store\"\n"));
    home.apply_manifest().assert_contains("Copilot CLI asks before it reads a file in ~/store");
    assert_eq!(home.read_file("store/SKILL.md"), "Mine.\n");
    assert_eq!(read_skill_directories(&home), json!([format!("$HOME/{BUILD}")]));
}

#[test]
fn shortened_skill_with_a_supporting_file_gets_the_library_grant() {
    let home = create_home();
    home.write_file(".agents/skills/pdf/forms.md", "Use blue ink.\n");
    home.write_manifest("harnesses copilot\nexception pdf description=\"Forms\"\n")
        .apply_manifest();
    assert_eq!(read_skill_directories(&home), json!([format!("$HOME/{LIBRARY}")]));
}

#[test]
fn lazy_checkout_opens_from_a_copy_in_the_build_directory() {
    let home = TestHome::new();
    home.write_skill("src/pdf", "Fills forms")
        .create_symlink(".agents/skills/pdf", "../../src/pdf");
    home.write_manifest(MANIFEST);
    home.apply_manifest().assert_contains("Copilot CLI asks before it reads a file in ~/src/pdf");
    let stub = home.read_file(".agents/skills/docs/SKILL.md");
    let copy_path = stub.split('`').find(|part| part.ends_with("/pdf/SKILL.md")).unwrap();
    assert!(copy_path.starts_with(&format!("$HOME/{BUILD}")), "{stub}");
    assert_eq!(home.read_file(&copy_path["$HOME/".len()..]), home.read_file("src/pdf/SKILL.md"));
    assert_eq!(home.list_names("src/pdf"), ["SKILL.md"]);
}

#[test]
fn other_harnesses_get_no_anchor() {
    let home = create_home();
    home.write_manifest(MANIFEST.replace("copilot", "codex gemini")).apply_manifest();
    assert_eq!(home.list_names(LIBRARY), ["pdf"]);
}

#[test]
fn skills_over_budget_are_named_and_then_only_counted() {
    let home = TestHome::new();
    for number in 100..800 {
        home.write_skill(format!(".copilot/skills/skill-number-{number}"), &"x".repeat(50));
    }
    let listing = home.get_listing("copilot", ".");
    let (entries, names) = listing.split_once("Additional skills available").unwrap();
    assert_eq!(entries.matches("<skill>").count(), 15_000 / 157);
    assert!(names.ends_with("skill-number-469... and 332 more\n"), "{names}");
}

#[test]
fn scope_block_goes_to_the_agents_file_that_other_clients_share() {
    let home = create_home();
    home.write_file("app/main.txt", "").write_manifest(
        "harnesses codex copilot qwen cline\nexception pdf mode=off\nscope \"~/app\" { use pdf mode=pointer }\n",
    );
    home.apply_manifest();
    assert_eq!(home.list_names("app"), ["AGENTS.md", "main.txt"]);
}

#[test]
fn unlisting_by_name_spares_the_skill_of_a_trusted_project() {
    let home = TestHome::new();
    for name in ["greet", "wave"] {
        let text = format!("---\nname: {name}\ndescription: Says hello.\n---\n$ARGUMENTS\n");
        home.write_file(format!(".copilot/skills/{name}/SKILL.md"), text);
    }
    let config = json!({"trustedFolders": [home.get_path("work/app"), home.get_path("")]});
    home.write_file(".copilot/config.json", format!("// Managed by the client.\n{config}"))
        .write_skill("work/app/.github/skills/greet", "Greets this team")
        .write_manifest("harnesses copilot\ndefault mode=lazy\n")
        .apply_manifest();
    let listing = home.get_listing("copilot", "work/app");
    assert!(listing.contains("Greets this team") && !listing.contains("<name>wave<"), "{listing}");
}

#[test]
fn an_anchor_stays_while_a_setting_names_its_directory_and_its_absence_is_reported() {
    let home = create_home();
    home.write_skill(".agents/skills/old", "Obsolete")
        .write_manifest(format!("{MANIFEST}exception old mode=off\n"))
        .apply_manifest();
    home.run_shell(&format!("rm {LIBRARY}/SKILL.md"));
    home.run_skillc("check --brief").assert_contains("1 generated file");
    home.apply_manifest();
    home.run_shell("rm -r .local/share/skillc/records");
    home.run_skillc("mode docs resident --yes").assert_exit_code(0);
    assert!(!home.get_listing("copilot", "").contains("Obsolete"));
}
