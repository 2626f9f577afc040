//! Two homes with the layout and counts of real ones, and the suite that times commands in them.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::Result;
use serde_json::{Map, json};

use super::input::CLAUDE_ROOT;
use super::measure::SizedHome;
use super::suite::Benchmark;
use super::text::TextGenerator;
use crate::home::{MANIFEST, TempHome};

const CONTEXT: &str = "plain init";
const DOCUMENT_BYTES: usize = 12 << 10;
/// This many skills share a name prefix, or a plugin.
const FAMILY_SIZE: u32 = 9;
const AGENT_COUNT: u32 = 54;
const COMMAND_COUNT: u32 = 19;
const MARKETPLACE: &str = "market";

pub struct Shape {
    pub name: &'static str,
    pub populate: fn(&TempHome) -> Result<()>,
}

pub const SHAPES: [Shape; 2] = [
    Shape { name: "heavy", populate: write_heavy_home },
    Shape { name: "plugins", populate: write_plugins_home },
];

pub fn measure_shapes(bench: &mut Benchmark) -> Result<()> {
    let create_home = |shape: &Shape| {
        let home = bench.create_home(shape.name)?;
        (shape.populate)(&home)?;
        Ok(SizedHome { home, label: shape.name.into(), size: None })
    };
    let homes = &SHAPES.iter().map(create_home).collect::<Result<Vec<_>>>()?;
    bench.measure_commands(homes, &["init --stdout"], CONTEXT, bench.fast_rounds)?;
    homes.iter().try_for_each(|sized| run_init(bench, &sized.home))?;
    bench.measure_commands(homes, &["apply --yes", "undo --yes"], CONTEXT, bench.fast_rounds)?;
    bench.run_untimed(homes, "apply --yes")?;
    bench.compare_hook_with_plan(homes, CONTEXT)?;
    let commands = ["plan", "check", "cost", "list", "find sort the invoices", "doctor"];
    bench.measure_commands(homes, &commands, CONTEXT, bench.fast_rounds)
}

/// Writes the manifest that plain `init` proposes.
pub fn run_init(bench: &Benchmark, home: &TempHome) -> Result<()> {
    bench.build_command(&format!("init --manifest {MANIFEST}")).measure_run(home).map(drop)
}

/// 723 skills in `~/.agents/skills` that Claude Code's root links to, a suite with 52 nested
/// skills, and the agents and commands.
fn write_heavy_home(home: &TempHome) -> Result<()> {
    let generator = &mut TextGenerator::new();
    fs::create_dir_all(home.root.join(CLAUDE_ROOT))?;
    for index in 0..723 {
        let name = write_skill(home, generator, ".agents/skills", index)?;
        symlink(format!("../../.agents/skills/{name}"), home.root.join(CLAUDE_ROOT).join(name))?;
    }
    let suite = format!("{CLAUDE_ROOT}/suite");
    let document = generator.generate_document("suite", "", DOCUMENT_BYTES);
    home.write_file(format!("{suite}/SKILL.md"), document)?;
    (723..775).try_for_each(|index| write_skill(home, generator, &suite, index).map(drop))?;
    write_agents_and_commands(home, generator, ".claude")
}

/// 396 skills in 44 plugins, one more plugin with the agents and commands, and 47 personal skills.
fn write_plugins_home(home: &TempHome) -> Result<()> {
    let generator = &mut TextGenerator::new();
    let (mut installed, mut enabled, mut entries) = (Map::new(), Map::new(), Vec::new());
    let marketplace = format!(".claude/plugins/marketplaces/{MARKETPLACE}");
    for plugin_index in 0..45 {
        let name = format!("plugin{plugin_index}");
        let directory = format!(".claude/plugins/cache/{MARKETPLACE}/{name}/1.0.0");
        let manifest = json!({"name": name, "version": "1.0.0"});
        let hook = json!({"hooks": [{"type": "command", "command": "true"}]});
        let hooks = json!({"hooks": {"SessionStart": [hook]}});
        for copy in [&directory, &format!("{marketplace}/plugins/{name}")] {
            home.write_file(format!("{copy}/.claude-plugin/plugin.json"), manifest.to_string())?;
            home.write_file(format!("{copy}/hooks/hooks.json"), hooks.to_string())?;
        }
        if plugin_index == 0 {
            write_agents_and_commands(home, generator, &directory)?;
        } else {
            for index in (plugin_index * FAMILY_SIZE..).take(FAMILY_SIZE as usize) {
                write_skill(home, generator, &format!("{directory}/skills"), index)?;
            }
        }
        let (id, path) = (format!("{name}@{MARKETPLACE}"), home.root.join(directory));
        let install = json!([{"scope": "user", "installPath": path, "version": "1.0.0"}]);
        installed.insert(id.clone(), install);
        enabled.insert(id, true.into());
        entries.push(json!({"name": name, "source": format!("./plugins/{name}")}));
    }
    let location = home.root.join(&marketplace);
    let known_marketplace = json!({
        "source": {"source": "git", "url": format!("file://{location}")},
        "installLocation": location,
        "lastUpdated": "2026-01-01T00:00:00.000Z",
    });
    for (path, value) in [
        (
            &*format!("{marketplace}/.claude-plugin/marketplace.json"),
            json!({"name": MARKETPLACE, "owner": {"name": MARKETPLACE}, "plugins": entries}),
        ),
        (".claude/plugins/installed_plugins.json", json!({"version": 2, "plugins": installed})),
        (".claude/plugins/known_marketplaces.json", json!({MARKETPLACE: known_marketplace})),
        (".claude/settings.json", json!({"enabledPlugins": enabled})),
    ] {
        home.write_file(path, value.to_string())?;
    }
    (900..947).try_for_each(|index| write_skill(home, generator, CLAUDE_ROOT, index).map(drop))
}

/// Writes the skill numbered `index` in `parent`, and returns its name. Every fifth takes arguments,
/// which keeps it installed when it is lazy, and every third has a second file.
fn write_skill(
    home: &TempHome,
    generator: &mut TextGenerator,
    parent: &str,
    index: u32,
) -> Result<String> {
    let name = format!("family{}-skill{index}", index / FAMILY_SIZE);
    let mut document = generator.generate_document(&name, "", DOCUMENT_BYTES);
    if index.is_multiple_of(5) {
        document += "\n\nApply this to $ARGUMENTS.\n";
    }
    home.write_file(format!("{parent}/{name}/SKILL.md"), document)?;
    if index.is_multiple_of(3) {
        let reference = generator.generate_text(DOCUMENT_BYTES / 2);
        home.write_file(format!("{parent}/{name}/REFERENCE.md"), reference)?;
    }
    Ok(name)
}

fn write_agents_and_commands(
    home: &TempHome,
    generator: &mut TextGenerator,
    parent: &str,
) -> Result<()> {
    for (kind, count, extra_frontmatter) in
        [("agent", AGENT_COUNT, "model: inherit\n"), ("command", COMMAND_COUNT, "")]
    {
        for name in (0..count).map(|index| format!("{kind}{index}")) {
            let document = generator.generate_document(&name, extra_frontmatter, DOCUMENT_BYTES);
            home.write_file(format!("{parent}/{kind}s/{name}.md"), document)?;
        }
    }
    Ok(())
}
