//! The generated plugin, and the listing that is predicted with it installed.

use camino::Utf8Path;
use serde_json::Value as Json;
use skillc_disk::{GeneratedEntry, Op, Snapshot};

use super::table::{self, FilterTable};
use super::{DIRECTORY, build_files};
use crate::clients::claude::filter::NOTE_CHARS;
use crate::testing::TestHome;
use crate::{
    ExtensionFiles, ExtensionRequest, Harness, ItemKind, LazyItem, Listing, ListingFilter,
    ListingQuery,
};

fn create_item(kind: ItemKind, name: &str, is_installed: bool) -> LazyItem<'_> {
    let document = "/my library/pdf/SKILL.md".into();
    let description = "Fills forms.";
    LazyItem {
        kind,
        name,
        declared_name: None,
        description,
        document,
        is_installed,
        is_unnamed: false,
        listed_in: &[],
        allowed_tools: &[],
    }
}

fn build_test_files(items: &[LazyItem], filters_listing: bool) -> ExtensionFiles {
    build_files(&ExtensionRequest { items, plugin_rules: &[], stubs: &["stub"], filters_listing })
}

fn read_forwarders(files: &ExtensionFiles) -> Json {
    files[Utf8Path::new(".claude-plugin/plugin.json")].parse::<Json>().unwrap()["commands"].take()
}

/// A home with a stub, a resident skill, and `lazy_count` unlisted skills with long descriptions.
fn create_home(lazy_count: usize, settings: &str) -> TestHome {
    let home = TestHome::with_files(&[(".claude/settings.json", settings)]);
    let lazy_names: Vec<_> = (0..lazy_count).map(|number| format!("lazy-{number}")).collect();
    for name in lazy_names.iter().map(String::as_str).chain(["resident", "stub"]) {
        let text = format!("---\ndescription: {}end\n---\n", "word ".repeat(60));
        home.write_file(&format!(".claude/skills/{name}/SKILL.md"), text);
    }
    for directory in [".claude", "project/.claude"] {
        let text = "---\nname: reviewer\ndescription: Reviews.\n---\n";
        home.write_file(&format!("{directory}/agents/file.md"), text);
    }
    home.write_file("scope/src/main.rs", "");
    let scope = home.join_path("scope");
    let listed_in = [&*scope];
    let mut items: Vec<_> =
        lazy_names.iter().map(|name| create_item(ItemKind::Skill, name, true)).collect();
    items[0].listed_in = &listed_in;
    let agent = create_item(ItemKind::Agent, "file", true);
    items.push(LazyItem { declared_name: Some("reviewer"), listed_in: &listed_in, ..agent });
    for (path, text) in build_test_files(&items, true) {
        home.write_file(&format!(".claude/{DIRECTORY}/{path}"), text);
    }
    home
}

fn predict_listing(home: &TestHome, disk: &Snapshot, cwd: &str) -> Listing {
    let query =
        ListingQuery { cwd: Some(&home.join_path(cwd)), ..ListingQuery::from_env(&home.env) };
    Harness::find_by_id("claude").unwrap().build_listing(disk, &query)
}

fn list_names(listing: &Listing) -> Vec<&str> {
    listing.entries.iter().chain(&listing.agents).map(|entry| &*entry.name).collect()
}

#[test]
fn only_the_needed_files_are_generated() {
    let [moved, installed] = [false, true].map(|flag| create_item(ItemKind::Skill, "pdf", flag));
    assert_eq!(build_test_files(&[moved], true).len(), 1);
    assert_eq!(build_test_files(&[installed], true).len(), 4);
    assert!(build_test_files(&[installed], false).is_empty());
}

#[test]
fn a_moved_skill_is_forwarded_under_both_of_its_names() {
    let item = create_item(ItemKind::Skill, "pdf", false);
    let item = LazyItem { declared_name: Some("a---b"), ..item };
    let forwarders = read_forwarders(&build_test_files(&[item], true));
    let body = "---\nFills forms.\n\nBase directory for this skill: /my library/pdf\n\
        Follow @\"/my library/pdf/SKILL.md\"\n";
    assert_eq!(forwarders["pdf"]["content"], format!("---\nname: \"pdf\"\n{body}"));
    assert_eq!(forwarders["a---b"]["content"], format!("---\nname: \"a-\\x2d-b\"\n{body}"));
}

#[test]
fn skill_text_stays_data() {
    let description = "Run !`date`\non @notes for $1";
    let items = [
        LazyItem { description, ..create_item(ItemKind::Skill, "pdf", false) },
        LazyItem {
            document: "/!`date`/SKILL.md".into(),
            ..create_item(ItemKind::Skill, "x", false)
        },
        create_item(ItemKind::Command, "\"]}; throw 1; //", true),
    ];
    let files = build_test_files(&items, true);
    let forwarders = read_forwarders(&files);
    assert!(
        forwarders["pdf"]["content"].as_str().unwrap().contains("\nRun ! date  on  notes for  1\n")
    );
    assert_eq!(forwarders["x"], Json::Null);
    let table = FilterTable::from_module(&files[Utf8Path::new(table::FILE)]).unwrap();
    assert_eq!(Vec::from_iter(table.rules.iter().map(|rule| &*rule.name)), [items[2].name]);
}

#[test]
fn the_model_has_the_length_of_the_note() {
    let script = include_str!("register.js");
    let note =
        script.lines().find_map(|line| line.strip_prefix("const NOTE = '")?.strip_suffix("';"));
    assert_eq!(note.map(str::len), Some(NOTE_CHARS));
}

#[test]
fn lazy_items_stay_listed_in_their_scope_and_a_projects_agent_stays() {
    let (home, disk) = (create_home(2, "{}"), Snapshot::new());
    for (cwd, expected) in [
        ("", &["resident", "stub"][..]),
        ("project", &["resident", "stub", "reviewer"]),
        ("scope/src", &["lazy-0", "resident", "stub", "reviewer"]),
    ] {
        assert_eq!(list_names(&predict_listing(&home, &disk, cwd)), expected, "in {cwd:?}");
    }
}

#[test]
fn a_stub_is_always_restored_and_other_entries_within_the_freed_length() {
    let settings = r#"{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "6800"}}"#;
    for (lazy_count, expected) in [(1, [true, false]), (200, [false, false])] {
        let listing = predict_listing(&create_home(lazy_count, settings), &Snapshot::new(), "");
        let reductions: Vec<_> = listing.entries.iter().map(|entry| entry.is_reduced()).collect();
        assert_eq!(reductions, expected, "with {lazy_count} lazy skills");
    }
}

#[test]
fn a_blocking_setting_leaves_the_listing_whole_and_is_reported() {
    let assert_blocked = |listing: Listing, setting| {
        assert_eq!(list_names(&listing), ["lazy-0", "resident", "stub", "reviewer"]);
        assert_eq!(listing.filter, Some(ListingFilter::Blocked { setting }));
        assert!(listing.format_warnings()[0].contains(setting));
    };
    for (settings, setting) in [
        (r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (r#"{"enabledPlugins": {"skillc@skills-dir": false}}"#, "enabledPlugins"),
    ] {
        assert_blocked(predict_listing(&create_home(1, settings), &Snapshot::new(), ""), setting);
    }
    let mut disk = Snapshot::new();
    let text = GeneratedEntry::Text(r#"{"allowManagedHooksOnly": true}"#.into());
    let parts = [("managed-settings.json".into(), text)].into();
    disk.apply_op(&Op::Generate { path: "/etc/claude-code".into(), entries: parts });
    assert_blocked(predict_listing(&create_home(1, "{}"), &disk, ""), "allowManagedHooksOnly");
}
