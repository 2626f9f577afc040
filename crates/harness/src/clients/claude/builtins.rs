//! Names and measured lengths of Claude Code's built-in skills, agents and commands.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::config::{Config, Override};
use super::filter::Line;

/// Each built-in skill's name, its entry's character count without a description limit, and whether
/// the budget may drop its description.
const SKILLS: [(&str, usize, bool); 13] = [
    ("dataviz", 1447, false),
    ("update-config", 707, false),
    ("keybindings-help", 248, false),
    ("code-review", 1075, false),
    ("simplify", 188, false),
    ("fewer-permission-prompts", 191, false),
    ("loop", 344, false),
    ("claude-api", 1186, false),
    ("workflow-authoring", 252, false),
    ("run", 368, false),
    ("plugin-authoring", 275, false),
    ("init", 67, true),
    ("security-review", 90, true),
];

/// Offsets of the line breaks in built-in entries. A line break is sent but has zero display width.
const LINE_BREAKS: [(&str, usize); 2] = [("claude-api", 118), ("claude-api", 831)];

pub(super) const AGENTS: [(&str, usize); 5] = [
    ("claude", 132),
    ("Explore", 539),
    ("general-purpose", 309),
    ("Plan", 364),
    ("statusline-setup", 111),
];

/// Built-in slash commands. A skill cannot use one of these names as its alias.
const COMMANDS: &str = "add-dir agents auto-mode-setup autocompact batch branch btw bug clear color \
    compact config context copy debug deep-research diff doctor effort exit export fast feedback focus \
    fork goal heapdump help hooks ide insights keybindings list-agents login logout mcp memory mobile \
    model output-style permissions plan plugin recap release-notes reload-plugins reload-skills rename \
    resume rewind run-skill-generator sandbox skills status statusline tasks team-onboarding \
    terminal-setup theme usage verify workflows";

/// Aliases and disabled commands. A plugin's command does not answer to these names either.
const RESERVED_NAMES: &str = "advisor allowed-tools android app artifacts autofix-pr background \
    bashes bg brief cd checkpoint checkup chrome commit continue cost design design-sync desktop \
    extra-usage import install-github-app install-slack-app ios marketplace name new passes \
    peers plugins powerup pr privacy-settings proactive quit radio rc remote remote-control \
    remote-env reset restart review routines schedule scroll-speed session settings \
    setup-bedrock setup-vertex share slides stats stickers stop teleport tp tui ultrareview undo \
    update upgrade usage-credits vim voice web-setup whiteboard";

pub(super) struct BuiltinSkill {
    pub name: &'static str,
    pub chars: usize,
    pub width: usize,
    /// The minimum width to which the budget can reduce the entry.
    pub min_width: usize,
}

/// The length of each word in the descriptions that the budget may truncate.
const WORD_LENGTHS: [(&str, &[usize]); 2] = [
    ("init", &[10, 1, 3, 9, 4, 4, 8, 13]),
    ("security-review", &[8, 1, 8, 6, 2, 3, 7, 7, 2, 3, 7, 6]),
];

impl BuiltinSkill {
    /// A line of its length, with the word boundaries that decide where its description is truncated.
    pub fn build_line(&self) -> Line<'static> {
        let label = format!("- {}", self.name);
        let skills = WORD_LENGTHS.iter().filter(|(name, _)| *name == self.name);
        let words: Vec<_> =
            skills.flat_map(|(_, lengths)| *lengths).map(|&length| "x".repeat(length)).collect();
        let text = format!("{label}: {}", words.join(" "));
        let sent: String = text.chars().chain(std::iter::repeat('x')).take(self.chars).collect();
        Line {
            name: self.name,
            label: label.into(),
            reported: vec![sent.clone()],
            sent: sent.into(),
        }
    }
}

pub(super) fn is_builtin_skill(name: &str) -> bool {
    SKILLS.iter().any(|(builtin_name, ..)| *builtin_name == name)
}

pub(super) fn is_builtin_command(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let skills = SKILLS.iter().map(|(name, ..)| *name);
        COMMANDS.split(' ').chain(RESERVED_NAMES.split(' ')).chain(skills).collect()
    });
    NAMES.contains(name)
}

pub(super) fn list_skills(config: &Config) -> impl Iterator<Item = BuiltinSkill> {
    SKILLS.into_iter().filter_map(|(name, chars, is_droppable)| {
        let name_only_chars = "- ".len() + name.len();
        let chars = match config.get_override(name) {
            _ if !config.has_builtins() => return None,
            Override::On => chars
                .min(config.get_description_limit().saturating_add(name_only_chars + ": ".len())),
            Override::NameOnly => name_only_chars,
            Override::UserInvocableOnly | Override::Off => return None,
        };
        // A truncated entry ends in an ellipsis, so its last character is never a line break.
        let line_breaks =
            LINE_BREAKS.iter().filter(|&&(skill, offset)| skill == name && offset + 1 < chars);
        let width = chars - line_breaks.count();
        Some(BuiltinSkill {
            name,
            chars,
            width,
            min_width: if is_droppable { name_only_chars } else { width },
        })
    })
}

pub(super) fn list_command_names(config: &Config) -> impl Iterator<Item = String> {
    // The two droppable entries are commands, and remain when built-in skills are disabled.
    let skills = SKILLS.iter().filter(|(.., is_droppable)| *is_droppable || config.has_builtins());
    COMMANDS.split(' ').chain(skills.map(|(name, ..)| *name)).map(String::from)
}
