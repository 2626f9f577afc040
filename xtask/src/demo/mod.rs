//! Demonstrates skillc on sample skills in a temporary home.

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

use crate::home::{MANIFEST, TempHome};
use crate::workspace::{build_skillc, run_command};

/// One `NAME: DESCRIPTION` line per skill.
const SAMPLES: &str = include_str!("samples.txt");
const SAMPLE_MANIFEST: &str = include_str!("demo.kdl");
const ROOT: &str = ".claude/skills";
const BAR_WIDTH: u64 = 40;

#[derive(clap::Args)]
pub struct Args {
    /// Make the home in this new directory, and keep it for inspection
    #[arg(long, value_name = "DIR")]
    keep: Option<Utf8PathBuf>,
}

pub fn run_demo(args: Args) -> Result<()> {
    let binary = build_skillc()?;
    let home = TempHome::new(args.keep.as_deref())?;
    populate_home(&home)?;
    let run_skillc = |args: &str| {
        println!("\n$ skillc {args}");
        let mut command = home.create_command(&binary);
        ensure!(run_command(command.args(args.split_whitespace()))?, "`skillc {args}` failed");
        Ok(())
    };
    let print_file = |file: &str| -> Result<()> {
        print!("\n$ cat ~/{file}\n{}", std::fs::read_to_string(home.root.join(file))?);
        Ok(())
    };

    let sample_count = SAMPLES.lines().count();
    println!(
        "Below, ~ is a throwaway home with {sample_count} sample skills. Yours is not touched."
    );
    print_file(MANIFEST)?;
    let savings = format_savings(&home, &binary)?;
    run_skillc("plan")?;
    run_skillc("apply --yes")?;
    print_file(&format!("{ROOT}/office/SKILL.md"))?;
    run_skillc("check")?;
    println!(
        "\n{savings}\nNo skill is lost: each is behind a stub, or in the project that uses it."
    );
    Ok(())
}

/// Formats the global catalogue's size before and after the pending plan, as reported by `plan
/// --json`.
fn format_savings(home: &TempHome, binary: &Utf8Path) -> Result<String> {
    let output = home.create_command(binary).args(["plan", "--json"]).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let plan: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let get_metric = |phase: &str, metric: &str| {
        plan["catalogue"][0][phase][metric].as_u64().context("the plan has no catalogue")
    };
    let max_chars = get_metric("before", "chars")?;
    let bar = |phase: &str| -> Result<String> {
        let (entries, chars) = (get_metric(phase, "entries")?, get_metric(phase, "chars")?);
        let bar = "#".repeat((chars * BAR_WIDTH).div_ceil(max_chars).try_into()?);
        Ok(format!("  {phase:6} {entries:2} entries {chars:5} characters  {bar}\n"))
    };
    Ok(format!("Sent with every request:\n{}{}", bar("before")?, bar("after")?))
}

fn populate_home(home: &TempHome) -> Result<()> {
    for line in SAMPLES.lines() {
        let (name, description) = line.split_once(": ").context("a sample has a description")?;
        let text = format!("---\nname: {name}\ndescription: {description}\n---\n\nA sample.\n");
        home.write_file(format!("{ROOT}/{name}/SKILL.md"), text)?;
    }
    home.write_file("work/shop/README.md", "A sample project.\n")?;
    home.write_file(MANIFEST, SAMPLE_MANIFEST)
}
