//! Checks the page of `skillc cost --html` in a real browser.

use std::env;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;

use crate::home::{MANIFEST, TempHome};
use crate::workspace;

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --dump-dom";
/// Runs in the page, and replaces its content with one line per check.
const PROBE_SCRIPT: &str = include_str!("probe.js");
/// Skill names that would execute a script or add an element if they were not escaped.
const INJECTION_NAMES: [&str; 2] =
    ["<img src=x onerror=\"self.ran=1\">", "\"><script>self.ran=1;'<!--"];

#[derive(clap::Args)]
pub struct Args {
    /// Keep the home and its page in this new directory
    #[arg(long, value_name = "DIR")]
    keep: Option<Utf8PathBuf>,
}

pub fn run_browser_checks(args: Args) -> Result<()> {
    let browser = find_browser().context("there is no Chromium on PATH; install it")?;
    let home = TempHome::new(args.keep.as_deref())?;
    let page = write_page(&home)?;
    for (scheme, setting, window_size) in [("light", 1, "1280,900"), ("dark", 0, "500,900")] {
        let parameters = serde_json::json!({ "scheme": scheme, "hostile": INJECTION_NAMES });
        let parameters = parameters.to_string().replace('<', "\\u003c");
        home.write_file(
            "probed.html",
            format!("{page}<script>const given = {parameters};\n{PROBE_SCRIPT}</script>"),
        )?;
        let mut command = home.create_command(&browser);
        command.args(FLAGS.split_whitespace()).args([
            format!("--user-data-dir={}", home.root.join("profile")),
            format!("--blink-settings=preferredColorScheme={setting}"),
            format!("--window-size={window_size}"),
        ]);
        // Chromium's sandbox refuses to start as root.
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let output = command.arg(home.root.join("probed.html")).output()?;
        let dom = String::from_utf8_lossy(&output.stdout);
        let results: Vec<_> = dom.lines().filter_map(|line| line.strip_prefix("probe ")).collect();
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(!results.is_empty(), "the checks did not run in the page:\n{stderr}");
        results.iter().for_each(|result| println!("{scheme}: {result}"));
        ensure!(results.iter().all(|result| result.starts_with("ok")), "the page fails a check");
    }
    Ok(())
}

fn find_browser() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path)
        .flat_map(|directory| BROWSERS.map(|name| directory.join(name)))
        .find(|program| program.is_file())
}

fn write_page(home: &TempHome) -> Result<String> {
    let regular_skills = (1..=40).map(|size| (format!("tool-{size}"), size));
    for (name, size) in regular_skills.chain(INJECTION_NAMES.map(|name| (name.to_owned(), 150))) {
        let (quoted, description) =
            (serde_json::to_string(&name)?, "Does work. ".repeat(size % 90));
        let text = format!("---\nname: {quoted}\ndescription: {description}\n---\nSteps.\n");
        home.write_file(format!(".agents/skills/{name}/SKILL.md"), text)?;
    }
    home.write_file(MANIFEST, "harnesses pi\ngroup tools mode=lazy { skills \"tool-*\" }\n")?;
    let mut skillc = home.create_command(workspace::build_skillc()?);
    skillc.args(["cost", "--harness", "pi", "--html", "cost.html"]);
    ensure!(workspace::run_command(&mut skillc)?, "skillc wrote no page");
    Ok(fs::read_to_string(home.root.join("cost.html"))?)
}
