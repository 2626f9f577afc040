//! Qwen Code: its listing, settings and forwarders.

use crate::home::TestHome;

#[test]
fn lazy_skill_gets_a_grant_and_a_command_in_settings_with_comments() {
    let home = TestHome::new();
    home.write_file(".qwen/settings.json", "// Mine.\n{}\n");
    home.write_skill(".qwen/skills/pdf", "Fills forms");
    home.write_manifest("harnesses qwen\ngroup docs mode=lazy { skills \"pdf\" }\n");
    home.apply_manifest();
    let settings = home.read_file(".qwen/settings.json");
    assert!(settings.starts_with("// Mine.\n"), "{settings}");
    assert!(settings.contains("ReadFile(~/.local/share/skillc/library/**)"), "{settings}");
    let command = home.read_file(".qwen/extensions/skillc/commands/pdf.md");
    assert!(command.contains("/library/pdf/SKILL.md"), "{command}");
    assert!(!home.get_listing("qwen", ".").contains("<name>\npdf\n"));
}

#[test]
fn long_listing_keeps_only_the_first_line_of_each_description() {
    let home = TestHome::new();
    let text = "---\nname: pdf\ndescription: |-\n  Fills\n  forms\nwhen_to_use: Taxes\n---\n";
    home.write_file(".qwen/skills/pdf/SKILL.md", text);
    assert!(home.get_listing("qwen", ".").contains("\nFills\nforms — Taxes (user)\n"));
    home.write_skill(".qwen/skills/zip", &"x".repeat(6_000));
    assert!(home.get_listing("qwen", ".").contains("\nFills (user)\n"));
}

#[test]
fn skill_whose_description_is_a_map_is_ignored() {
    let home = TestHome::new();
    home.write_file(".qwen/skills/pdf/SKILL.md", "---\nname: pdf\ndescription:\n  a: b\n---\n");
    assert_eq!(home.get_listing("qwen", "."), "");
}
