//! The suite of the commands that move skills. Each round restores the initial state.

use std::fs;

use anyhow::Result;

use super::input::{self, CLAUDE_ROOT};
use super::suite::Benchmark;
use crate::home::MANIFEST;

const CONTEXT: &str = "lazy groups, budget, from a root";

pub fn measure_move_commands(bench: &mut Benchmark) -> Result<()> {
    let homes = &bench.create_sized_homes("moves", |home, skill_count| {
        input::write_skills(home, CLAUDE_ROOT, skill_count)?;
        home.write_file(MANIFEST, input::format_budget_manifest())?;
        Ok(fs::create_dir(home.root.join("app"))?)
    })?;
    let commands = [
        "init --stdout --budget 500",
        "apply --yes",
        "undo --yes",
        "apply --yes",
        "enable topic1 app --yes",
        "disable topic1 app --yes",
        "remove topic0-skill00000 --yes",
        "undo --yes",
        "eject --yes",
    ];
    bench.measure_commands(homes, &commands, CONTEXT, bench.slow_rounds)
}
