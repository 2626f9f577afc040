//! Generates a random manifest for a random home.

use camino::Utf8PathBuf;
use fastrand::Rng;
use serde_json::{Value as Json, json};
use skillc_disk::GeneratedEntry;

use crate::conformance::home_spec::HomeSpec;

const MODES: [&str; 8] =
    ["lazy", "lazy", "off", "name-only", "manual", "pointer", "inline", "resident"];

/// `rows` is the output of `skillc list --json`. The manifest's scope is the clients' working
/// directory.
pub fn generate_manifest(seed: u64, home: &HomeSpec, rows: &Json, harnesses_line: &str) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut groups = vec![String::new(); MODES.len()];
    for row in rows.as_array().into_iter().flatten().filter(|row| row["managed"] == true) {
        let (Some(name), Some(kind)) = (row["name"].as_str(), row["kind"].as_str()) else {
            continue;
        };
        if row["plugin"].is_string() || is_unique(home, name) {
            groups[rng.usize(..MODES.len())] += &format!("{kind}s {}; ", json!(name));
        }
    }

    let mut text = harnesses_line.to_owned();
    let mut scope = String::new();
    for (index, (members, mode)) in groups.iter().zip(MODES).enumerate() {
        if members.is_empty() {
            continue;
        }
        let budget = if rng.u8(..6) == 0 { "budget { description chars=40 }" } else { "" };
        text += &format!("group set-{index} mode={mode} {{ {members}{budget} }}\n");
        scope += &match (rng.u8(..6), mode) {
            (0 | 1, _) | (2, "off") => format!("use set-{index}; "),
            (2, _) => format!("hide set-{index}; "),
            (3, "off") => format!("use set-{index} mode={}; ", MODES[rng.usize(3..7)]),
            (4, "off") => format!("use set-{index} mode=lazy; "),
            _ => String::new(),
        };
    }
    let budget = match rng.u8(..5) {
        0 => format!("description chars={}", rng.u32(30..120)),
        1 => format!("catalogue chars={}", rng.u32(1500..9000)),
        2 => format!("catalogue tokens={} harness=claude", rng.u32(300..1500)),
        3 => format!("agents chars={}; description chars=200", rng.u32(200..900)),
        _ => String::new(),
    };
    text += &format!("budget {{ {budget} }}\nscope \"~/{}\" {{ {scope}}}\n", home.cwd);
    text + ["links copy\n", "", "", "", "", ""][rng.usize(..6)]
}

/// Whether exactly one item in `home` has `name`, ignoring case. Moving one of two different skills
/// with the same name is a conflict, which aborts the apply.
fn is_unique(home: &HomeSpec, name: &str) -> bool {
    let name = &name.to_lowercase();
    let suffixes = [format!("/{name}/skill.md"), format!("/{name}.md")];
    let defines_item = |(path, entry): &(&Utf8PathBuf, &GeneratedEntry)| match entry {
        GeneratedEntry::Symlink(target)
            if path.file_name().is_some_and(|file_name| file_name.to_lowercase() == *name) =>
        {
            target.file_name() != path.file_name()
        }
        _ => suffixes.iter().any(|suffix| path.as_str().to_lowercase().ends_with(suffix)),
    };
    home.files.iter().filter(defines_item).count() == 1
}
