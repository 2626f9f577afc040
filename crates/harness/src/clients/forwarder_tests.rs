use camino::Utf8Path;
use insta::assert_snapshot;
use skillc_disk::Snapshot;

use crate::testing::TestHome;
use crate::{ExtensionFiles, ExtensionRequest, Harness, ItemKind, LazyItem};

fn create_item<'a>(name: &'a str, document: &'a str) -> LazyItem<'a> {
    LazyItem {
        kind: ItemKind::Skill,
        name,
        declared_name: None,
        description: "Fills\nforms: \"all\".",
        document: Utf8Path::new(document),
        is_installed: false,
        is_unnamed: false,
        listed_in: &[],
        allowed_tools: &[],
    }
}

fn build_extension(home: &TestHome, id: &str, items: &[LazyItem]) -> ExtensionFiles {
    let request = ExtensionRequest { items, plugin_rules: &[], stubs: &[], filters_listing: true };
    Harness::find_by_id(id).unwrap().build_extension(&request, &Snapshot::new(), &home.env)
}

fn list_paths(home: &TestHome, id: &str, items: &[LazyItem]) -> String {
    let paths: Vec<_> = build_extension(home, id, items).into_keys().map(String::from).collect();
    paths.join(" ")
}

#[test]
fn a_skill_gets_a_forwarder_only_where_it_loses_its_own_invocation() {
    let scopes = [Utf8Path::new("/project")];
    let items = [
        LazyItem { kind: ItemKind::Agent, ..create_item("agent", "/l/agent.md") },
        LazyItem {
            is_installed: true,
            is_unnamed: true,
            ..create_item("installed", "/r/installed/SKILL.md")
        },
        LazyItem { declared_name: Some("My/pdf"), ..create_item("moved", "/l/moved/SKILL.md") },
        LazyItem { listed_in: &scopes, ..create_item("scoped", "/l/scoped/SKILL.md") },
    ];
    let lines =
        ["codex", "gemini", "opencode", "pi"].map(|id| list_paths(&TestHome::new(), id, &items));
    assert_snapshot!(lines.join("\n"), @r"
    moved/SKILL.md moved/agents/openai.yaml
    commands/My-pdf.toml commands/installed.toml gemini-extension.json
    installed.md moved.md scoped.md
    installed/SKILL.md moved/SKILL.md scoped/SKILL.md
    ");
}

#[test]
fn a_path_is_included_only_if_the_client_cannot_interpret_it() {
    let items = [create_item("a", "/l/a/SKILL.md"), create_item("b", "/!{x} !`y` @z $1/SKILL.md")];
    let home = TestHome::new();
    let gemini = build_extension(&home, "gemini", &items);
    let get_prompt = |file: &str| {
        let command: toml::Table = toml::from_str(&gemini[Utf8Path::new(file)]).unwrap();
        assert_eq!(command["description"].as_str(), Some("Fills forms: \"all\"."));
        command["prompt"].as_str().unwrap().to_owned()
    };
    assert!(get_prompt("commands/a.toml").ends_with("\n@{/l/a/SKILL.md}\n"));
    let opencode = build_extension(&home, "opencode", &items);
    assert!(opencode[Utf8Path::new("a.md")].ends_with("\n@/l/a/SKILL.md\n"));
    for prompt in [&get_prompt("commands/b.toml"), &opencode[Utf8Path::new("b.md")]] {
        assert!(!prompt.contains(['{', '`', '@', '$']), "{prompt}");
        assert!(prompt.contains(r#""/!\u007bx} !\u0060y\u0060 \u0040z \u00241/SKILL.md""#));
    }
}

#[test]
fn opencode_commands_of_the_user_and_the_client_keep_their_names() {
    let home = TestHome::with_files(&[
        (".config/opencode/commands/a.md", "Mine."),
        (".config/opencode/opencode.json", r#"{"command": {"b": {"template": "Mine."}}}"#),
    ]);
    let items = ["a", "b", "c", "review"].map(|name| create_item(name, "/l/x/SKILL.md"));
    assert_eq!(list_paths(&home, "opencode", &items), "c.md");
}

#[test]
fn codex_forwarders_stay_within_the_scan_limit_of_their_root() {
    let home = TestHome::with_files(&[
        (".codex/skills/own/references/a.md", ""),
        (".codex/skills/.system/builtin/SKILL.md", ""),
        (".codex/skills/skillc/stale/SKILL.md", ""),
    ]);
    let names: Vec<_> = (0..1200).map(|number| format!("skill-{number}")).collect();
    let items: Vec<_> = names.iter().map(|name| create_item(name, "/l/x/SKILL.md")).collect();
    // The root, `own`, `references` and the extension leave 1,996 directories: one for each file.
    assert_eq!(build_extension(&home, "codex", &items).len(), 1996);
}
