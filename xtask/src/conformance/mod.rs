//! Compares what real clients send to a mock model with what skillc predicts.

mod binary;
mod capture;
mod client;
mod driver;
mod drivers;
mod environment;
mod extract;
mod home_spec;
mod launch;
mod mock;
mod paths;
mod protocol;
mod recording;
mod runner;
mod sandbox;
mod scenarios;
mod script;
mod seeded;
mod session;
mod suite;
mod timer;

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;

use binary::SkillcBinary;
use client::Client;
use environment::ClientEnvironment;
use paths::canonicalize_path;
use runner::ClientRunner;
use script::Action;
use suite::ConformanceSuite;
pub use timer::ClientTimer;

#[derive(clap::Args)]
pub struct Args {
    /// A directory with private installs of the clients, and `node`
    #[arg(long, value_name = "DIR")]
    clients: Utf8PathBuf,
    /// Check this binary [default: build the checkout's]
    #[arg(long, value_name = "FILE")]
    skillc: Option<Utf8PathBuf>,
    /// Run only these clients
    #[arg(long, value_delimiter = ',')]
    harness: Vec<Client>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',', conflicts_with = "home")]
    only: Vec<Stage>,
    /// How many random homes to make
    #[arg(long, default_value_t = 50)]
    seeds: u64,
    /// The first random home's seed
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    /// Keep what the clients send before an apply here, and reuse it while a seed gives the same home
    #[arg(long, value_name = "DIR")]
    recordings: Option<Utf8PathBuf>,
    /// Use only this throwaway home; the clients write to it
    #[arg(long, value_name = "DIR")]
    home: Vec<Utf8PathBuf>,
    /// Where the clients start, relative to each --home
    #[arg(long, value_name = "DIR", default_value = ".", requires = "home")]
    cwd: Utf8PathBuf,
    /// Apply a copy of this manifest to each --home first
    #[arg(long, value_name = "FILE", requires = "home")]
    manifest: Option<Utf8PathBuf>,
    /// Have the agent load the skill in this directory, relative to each --home
    #[arg(long, value_name = "DIR", requires = "home")]
    load: Vec<Utf8PathBuf>,
    /// Then have it read this file, relative to each --home
    #[arg(long, value_name = "FILE", requires = "home")]
    read: Vec<Utf8PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// Scenarios for lazy skills, modes and plugins
    Scenarios,
    /// `skillc eval` with each client that it can run
    Eval,
    /// Random homes without a manifest
    Before,
    /// Random homes after a random manifest
    After,
}

pub fn run_conformance(args: Args) -> Result<()> {
    let Some(skillc) = &args.skillc else {
        // Cargo may need the network, so build before entering the namespace.
        let built_binary = crate::workspace::build_skillc()?;
        return sandbox::enter_namespace(&["--skillc", built_binary.as_str()]).map(drop);
    };
    let runner = ClientRunner::new(sandbox::enter_namespace(&[])?, &args.clients)?;
    let clients = if args.harness.is_empty() { Client::value_variants() } else { &args.harness };
    let skillc = SkillcBinary(canonicalize_path(skillc)?);
    let mut suite = ConformanceSuite {
        runner,
        skillc,
        clients: clients.to_vec(),
        run_count: 0,
        failure_count: 0,
    };
    let is_selected =
        |stage| args.home.is_empty() && (args.only.is_empty() || args.only.contains(&stage));

    for home in &args.home {
        suite.check_explicit_home(&canonicalize_path(home)?, &args)?;
    }
    if is_selected(Stage::Scenarios) {
        scenarios::run_scenarios(&mut suite)?;
    }
    if is_selected(Stage::Eval) {
        scenarios::eval::check_eval(&mut suite).context("eval")?;
    }
    for seed in (args.first_seed..).take(args.seeds.try_into()?) {
        let format_context = || format!("seed {seed}");
        if is_selected(Stage::Before) {
            suite
                .check_before_apply(seed, args.recordings.as_deref())
                .with_context(format_context)?;
        }
        if is_selected(Stage::After) {
            suite.check_after_apply(seed).with_context(format_context)?;
        }
    }
    let ConformanceSuite { run_count, failure_count, .. } = suite;
    ensure!(failure_count == 0, "{failure_count} of {run_count} runs differ from the prediction");
    println!("all {run_count} runs agree");
    Ok(())
}

impl ConformanceSuite {
    fn check_explicit_home(&mut self, home: &Utf8Path, args: &Args) -> Result<()> {
        let cwd = canonicalize_path(&home.join(&args.cwd))?;
        let environment = ClientEnvironment { home: home.into(), cwd, vars: BTreeMap::new() };
        let apply_file = |file: &Utf8PathBuf| {
            let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
            self.skillc.apply_manifest(&environment, &text)
        };
        let applied = args.manifest.as_ref().map(apply_file).transpose()?;
        let loads = args.load.iter().map(|directory| Action::Load(home.join(directory)));
        let reads = args.read.iter().map(|file| Action::Read(home.join(file)));
        let actions: Vec<_> = loads.chain(reads).collect();
        for client in self.clients.clone() {
            let client_run = self.run_client(client, &environment, applied.as_ref(), &actions)?;
            self.report_result(home.as_str(), client, &client_run.capture, &client_run.differences);
        }
        Ok(())
    }
}
