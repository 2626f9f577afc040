//! The suite with one lazy skill of thousands of files, as one that vendors its dependencies has.

use anyhow::Result;

use super::input::{self, CLAUDE_ROOT, LIBRARY};
use super::suite::Benchmark;
use super::text::TextGenerator;
use crate::home::MANIFEST;

const CONTEXT: &str = "one large skill";
const ORDINARY_SKILL_COUNT: u32 = 20;
const FILES_PER_DIRECTORY: u32 = 20;
const FILE_BYTES: usize = 2 << 10;

pub fn measure_large_skill(bench: &mut Benchmark) -> Result<()> {
    let compute_file_count = |skill_count| 2 * skill_count;
    let mut homes = bench.create_sized_homes("large-skill", |home, skill_count| {
        input::write_skills(home, CLAUDE_ROOT, ORDINARY_SKILL_COUNT)?;
        let directory = format!("{CLAUDE_ROOT}/{}/node_modules", input::format_skill_name(1));
        let mut generator = TextGenerator::new();
        for index in 0..compute_file_count(skill_count) {
            let path = format!("{directory}/package{}/file{index}.js", index / FILES_PER_DIRECTORY);
            home.write_file(path, generator.generate_text(FILE_BYTES))?;
        }
        home.write_file(MANIFEST, input::format_lazy_manifest())
    })?;
    for (sized, &skill_count) in homes.iter_mut().zip(&bench.skill_counts) {
        sized.label = format!("{} files", compute_file_count(skill_count));
    }
    let homes = &homes;
    bench.measure_commands(homes, &["apply --yes", "undo --yes"], CONTEXT, bench.slow_rounds)?;
    bench.run_untimed(homes, "apply --yes")?;
    bench.measure_commands(homes, &["plan", "list"], CONTEXT, bench.fast_rounds)?;
    let (check, b3sum) = (bench.build_command("check"), bench.build_b3sum_peer(LIBRARY, None));
    bench.compare_with_peer(
        homes,
        &format!("check ({CONTEXT})"),
        check,
        b3sum,
        bench.fast_rounds,
    )?;
    bench.compare_hook_with_plan(homes, CONTEXT)
}
