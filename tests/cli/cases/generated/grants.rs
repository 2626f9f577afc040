//! A read grant covers skills and nothing else.

use crate::cases::SETTINGS_FILE;
use crate::home::{BUILD, TestHome};

const DOCUMENT: &str = "---\nname: lint\ndescription: Lint code.\n---\n\nFirst version.\n";
const GEMINI_SETTINGS: &str = ".gemini/settings.json";
const OPENCODE_SETTINGS: &str = ".config/opencode/opencode.json";

fn apply_with_linked_document(harnesses: &str, target: &str) -> TestHome {
    let home = TestHome::new();
    home.write_file(target, DOCUMENT).write_file("notes/private.txt", "Not a skill.\n");
    home.create_symlink(".agents/skills/lint/SKILL.md", home.get_path(target));
    home.create_symlink(".claude/skills/lint", "../../.agents/skills/lint");
    home.write_manifest(format!("harnesses {harnesses}\ngroup all mode=lazy {{ skills lint }}\n"));
    home.apply_manifest();
    home
}

#[test]
fn a_linked_document_is_granted_as_one_file() {
    let home = apply_with_linked_document("claude", "lint.md");
    let settings = home.read_file(SETTINGS_FILE);
    assert!(settings.contains("Read(~/lint.md)") && !settings.contains("~/**"), "{settings}");
}

#[test]
fn a_linked_document_is_copied_for_a_client_with_no_file_grant() {
    let home = apply_with_linked_document("claude gemini opencode", "notes/SKILL.md");
    for file in [SETTINGS_FILE, GEMINI_SETTINGS, OPENCODE_SETTINGS] {
        let settings = home.read_file(file).replace("Read(~/notes/SKILL.md)", "");
        assert!(settings.contains("overlays/lint") && !settings.contains("notes"), "{settings}");
    }
    let copy = format!("{BUILD}/overlays/lint/SKILL.md");
    assert!(home.read_file(".agents/skills/all/SKILL.md").contains(&copy));
    assert_eq!(
        (home.read_symlink_target(&copy), home.read_file(&copy)),
        (None, DOCUMENT.to_owned())
    );

    home.append_to_file("notes/SKILL.md", "Second version.\n")
        .run_skillc("check")
        .assert_exit_code(1);
    home.apply_manifest();
    assert!(home.read_file(&copy).ends_with("Second version.\n"));
    home.run_skillc("eject --yes").assert_exit_code(0);
    assert!(home.read_symlink_target(".agents/skills/lint/SKILL.md").is_some());
}

#[test]
fn checkouts_are_granted_without_their_parent() {
    let home = TestHome::new();
    for name in ["a", "b"] {
        home.write_skill(format!("code/{name}"), "Lint code.");
        home.create_symlink(format!(".claude/skills/{name}"), format!("../../code/{name}"));
    }
    home.write_manifest("default mode=lazy\n").apply_manifest();
    let settings = home.read_file(SETTINGS_FILE);
    assert!(settings.contains("~/code/a/**") && !settings.contains("~/code/**"), "{settings}");
}
