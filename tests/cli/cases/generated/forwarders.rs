//! Codex, Gemini CLI, OpenCode and pi list only the stub, and can still invoke each lazy skill.

use crate::home::{BUILD, LIBRARY, TestHome};

const HARNESSES: [&str; 4] = ["codex", "gemini", "opencode", "pi"];
const MOVED_FORWARDERS: [&str; 4] = [
    ".codex/skills/skillc/knot-bowline/SKILL.md",
    ".gemini/extensions/skillc/commands/knot-bowline.toml",
    ".config/opencode/commands/skillc/knot-bowline.md",
    ".pi/agent/skills/skillc/knot-bowline/SKILL.md",
];
const INSTALLED: &str = ".agents/skills/knot-hitch/SKILL.md";
const INSTALLED_TEXT: &str =
    "---\nname: knot-hitch\ndescription: Ties a hitch.\n---\n\nTie it around $ARGUMENTS.\n";

fn create_home(manifest_suffix: &str) -> TestHome {
    let home = TestHome::new();
    home.write_skill(".agents/skills/knot-bowline", "Ties a bowline.");
    home.write_file(INSTALLED, INSTALLED_TEXT).write_file("work/app/README.md", "");
    home.write_manifest(format!(
        "harnesses {}\ngroup knots mode=lazy {{ skills \"knot-*\" }}\n{manifest_suffix}",
        HARNESSES.join(" ")
    ));
    home
}

#[test]
fn only_the_stub_is_listed_and_the_installed_skill_loses_only_its_name() {
    let home = create_home("");
    home.apply_manifest();
    for harness in HARNESSES {
        let listing = home.get_listing(harness, "work/app");
        assert!(listing.contains("knots/SKILL.md"), "{harness}: {listing}");
        assert_eq!(listing.matches("/SKILL.md").count(), 1, "{harness}: {listing}");
    }
    assert_eq!(home.read_file(INSTALLED), INSTALLED_TEXT.replace("name: knot-hitch\n", ""));
}

#[test]
fn forwarders_name_the_library_file_and_are_removed_by_eject() {
    let home = create_home("");
    let initial_tree = home.read_tree();
    home.apply_manifest();
    for path in MOVED_FORWARDERS {
        let text = home.read_file(path);
        assert!(text.contains(&format!("$HOME/{LIBRARY}/knot-bowline/SKILL.md")), "{path}: {text}");
    }
    home.run_skillc("check").assert_exit_code(0);
    home.run_skillc("eject --yes").assert_exit_code(0);
    home.assert_tree_unchanged_except_backups(&initial_tree);
}

#[test]
fn a_scope_lists_a_moved_skill_despite_its_forwarders() {
    let home = create_home("scope \"~/work/app\" { use knot-bowline }\n");
    home.apply_manifest();
    for harness in HARNESSES {
        let listing = home.get_listing(harness, "work/app");
        assert_eq!(listing.matches("knot-bowline/SKILL.md").count(), 1, "{harness}: {listing}");
    }
}

#[test]
fn each_client_is_granted_a_directory_that_holds_only_its_own_index() {
    let home = create_home("");
    home.write_skill(".gemini/skills/knot-reef", "Ties a reef knot.").apply_manifest();
    let index = format!("{BUILD}/index/gemini");
    assert_eq!(home.list_names(&index), ["index.md"]);
    assert!(home.read_file(".gemini/settings.json").contains(&format!("\"~/{index}\"")));
    assert!(home.read_file(".gemini/skills/knots/SKILL.md").contains(&format!("`$HOME/{index}`")));
    assert!(!home.read_file(".config/opencode/opencode.json").contains("index/gemini"));
}

#[test]
fn a_user_only_member_is_neither_listed_nor_indexed_and_keeps_its_command() {
    let home = create_home("");
    let text =
        "---\nname: knot-noose\ndescription: Ties a noose.\ndisable-model-invocation: true\n---\n";
    home.write_file(".agents/skills/knot-noose/SKILL.md", text).apply_manifest();
    for harness in HARNESSES {
        let listing = home.get_listing(harness, "work/app");
        assert!(!listing.contains("noose"), "{harness}: {listing}");
    }
    assert!(!home.read_file(format!("{BUILD}/index/all/index.md")).contains("noose"));
    let command = home.read_file(".gemini/extensions/skillc/commands/knot-noose.toml");
    assert!(command.contains(&format!("@{{$HOME/{LIBRARY}/knot-noose/SKILL.md}}")), "{command}");
}

#[test]
fn opencode_indexes_the_skills_inside_an_unlisted_skill_and_keeps_a_resident_namesake() {
    let home = create_home("");
    home.write_skill(".agents/skills/knot-hitch/kinds/clove", "Ties a clove hitch.");
    home.write_skill(".agents/skills/knot-hitch/kinds/rope", "Coils a rope.");
    home.write_skill(".agents/skills/rope", "Coils a rope.").apply_manifest();
    let listing = home.get_listing("opencode", "work/app");
    assert!(!listing.contains("clove") && listing.contains("<name>rope</name>"), "{listing}");
    let index = home.read_file(format!("{BUILD}/index/all/index.md"));
    assert!(index.contains("/knot-hitch/kinds/clove/SKILL.md"), "{index}");
}
