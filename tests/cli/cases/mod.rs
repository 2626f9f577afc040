//! Scenarios from real home directories, by topic.

mod bad_input;
mod cache;
mod cloned_projects;
mod dotfiles;
mod dotfiles_sync;
mod external_references;
mod external_writes;
mod formats;
mod generated;
mod git_failures;
mod lock;
mod lock_merges;
mod locked_roots;
mod login_prompts;
mod moves;
mod names;
mod nested_roots;
mod ownership;
mod projects;
mod reinstalls;
mod roots;
mod saved_plans;
mod symlinks;
mod text;
mod undo;

use crate::home::TestHome;

pub const LAZY_MANIFEST: &str = "group kitchen mode=lazy {\n    skills \"cook-*\"\n}\n";
pub const RICE_PATH: &str = ".claude/skills/cook-rice";
pub const BEANS_PATH: &str = ".claude/skills/cook-beans";
pub const STUB_FILE: &str = ".claude/skills/kitchen/SKILL.md";
pub const SETTINGS_FILE: &str = ".claude/settings.json";
pub const RICE_LIBRARY_PATH: &str = ".local/share/skillc/library/cook-rice";

/// Creates a home with two lazy skills and one resident skill. The manifest is not yet applied.
pub fn create_lazy_group_fixture() -> TestHome {
    let home = TestHome::new();
    home.write_skill(RICE_PATH, "Cook rice.")
        .write_skill(BEANS_PATH, "Simmer beans.")
        .write_skill(
            ".claude/skills/sweep",
            "Sweep the floor. Use when there are crumbs under the table.",
        )
        .write_manifest(LAZY_MANIFEST);
    home
}

pub fn create_applied_fixture() -> TestHome {
    let home = create_lazy_group_fixture();
    home.apply_manifest();
    home
}

/// Returns the path of `SKILL.md` in `directory`.
pub fn get_skill_file(directory: &str) -> String {
    format!("{directory}/SKILL.md")
}
