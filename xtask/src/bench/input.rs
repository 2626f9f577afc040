//! The uniform skills of the suites that scale, and their manifest.

use std::{fs, io};

use anyhow::Result;

use super::text::TextGenerator;
use crate::home::TempHome;

pub const CLAUDE_ROOT: &str = ".claude/skills";
pub const LIBRARY: &str = ".local/share/skillc/library";

const TOPICS: u32 = 10;
const SKILL_BYTES: usize = 8 << 10;
const OTHER_BYTES: usize = 1 << 10;
const OTHER_FILES: [&str; 4] =
    ["references/guide.md", "references/api.md", "scripts/run.sh", "LICENSE"];

pub fn write_skills(home: &TempHome, directory: &str, skill_count: u32) -> Result<()> {
    let mut generator = TextGenerator::new();
    for name in (0..skill_count).map(format_skill_name) {
        let document = generator.generate_document(&name, "", SKILL_BYTES);
        home.write_file(format!("{directory}/{name}/SKILL.md"), document)?;
        for file in OTHER_FILES {
            let text = generator.generate_text(OTHER_BYTES);
            home.write_file(format!("{directory}/{name}/{file}"), text)?;
        }
    }
    Ok(())
}

/// Returns a manifest that manages Claude Code and makes all topics but `topic0` lazy.
pub fn format_lazy_manifest() -> String {
    let format_group =
        |topic| format!("group topic{topic} mode=lazy {{ skills \"topic{topic}-*\" }}\n");
    format!("harnesses claude\n{}", String::from_iter((1..TOPICS).map(format_group)))
}

/// Like [`format_lazy_manifest`], and truncates the descriptions of `topic0`.
pub fn format_budget_manifest() -> String {
    format_lazy_manifest() + "budget { description chars=100 }\n"
}

pub fn format_skill_name(index: u32) -> String {
    format!("topic{}-skill{index:05}", index % TOPICS)
}

/// Replaces each of `directories` with an empty one.
pub fn reset_directories(home: &TempHome, directories: &[&str]) -> Result<()> {
    for directory in directories.iter().map(|directory| home.root.join(directory)) {
        ignore_not_found(fs::remove_dir_all(&directory))?;
        fs::create_dir_all(directory)?;
    }
    Ok(())
}

pub fn ignore_not_found(result: io::Result<()>) -> io::Result<()> {
    result
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
