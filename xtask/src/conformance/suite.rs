//! Runs clients, compares their requests with the prediction, and counts the failures.

use std::fmt::Display;

use anyhow::Result;
use camino::Utf8Path;

use super::binary::{ApplyResult, HARNESSES, SkillcBinary};
use super::capture::Capture;
use super::client::Client;
use super::drivers::DRIVERS;
use super::environment::ClientEnvironment;
use super::home_spec::HomeSpec;
use super::recording::Recording;
use super::runner::ClientRunner;
use super::script::{self, Action};
use super::seeded;
use super::session::Session;

/// The programs under test, and the counts of runs and failures.
pub struct ConformanceSuite {
    pub runner: ClientRunner,
    pub skillc: SkillcBinary,
    pub clients: Vec<Client>,
    pub run_count: usize,
    pub failure_count: usize,
}

/// One run of a client.
pub struct ClientRun {
    pub session: Session,
    pub capture: Capture,
    /// Differences from the prediction, and scripted actions that failed.
    pub differences: Vec<String>,
}

impl ConformanceSuite {
    pub fn check_before_apply(&mut self, seed: u64, recordings: Option<&Utf8Path>) -> Result<()> {
        let file = recordings.map(|directory| directory.join(format!("seed-{seed}.json")));
        let mut recording = Recording::load_or_create(generate_home(seed), file.as_deref());
        let (_directory, environment) = recording.home.write_home()?;
        for client in self.clients.clone() {
            let capture =
                recording.get_or_record_capture(&environment.home, &self.runner, client)?;
            let differences = self.skillc.find_differences(client, &environment, &capture, None)?;
            self.report_result(&format!("seed {seed}"), client, &capture, &differences);
        }
        file.map_or(Ok(()), |file| recording.save_recording(&file))
    }

    pub fn check_after_apply(&mut self, seed: u64) -> Result<()> {
        let home = generate_home(seed);
        let (_directory, environment) = home.write_home()?;
        let manifest = seeded::generate_manifest(
            seed,
            &home,
            &self.skillc.list_items(&environment)?,
            &HARNESSES,
        );
        for client in self.clients.clone() {
            // Each client gets a fresh home, because one client may list files that another writes.
            let (directory, environment) = home.write_home()?;
            let applied = self.skillc.apply_manifest(&environment, &manifest)?;
            let ClientRun { capture, differences, .. } =
                self.run_client(client, &environment, Some(&applied), &[])?;
            self.report_result(&format!("seed {seed}, applied"), client, &capture, &differences);
            if !differences.is_empty() {
                println!("  the home is kept in {}", directory.keep().display());
            }
        }
        Ok(())
    }

    pub fn run_client(
        &self,
        client: Client,
        environment: &ClientEnvironment,
        applied: Option<&ApplyResult>,
        actions: &[Action],
    ) -> Result<ClientRun> {
        let script: Vec<_> = actions.iter().map(|action| action.to_tool_call(client)).collect();
        let session = self.runner.run_client(client, environment, &script)?;
        let capture = Capture::from_session(client, &session)?;
        let mut differences =
            self.skillc.find_differences(client, environment, &capture, applied)?;
        differences.extend(script::find_failed_actions(&session, actions)?);
        Ok(ClientRun { session, capture, differences })
    }

    pub fn report_result(
        &mut self,
        label: &str,
        client: Client,
        summary: &impl Display,
        differences: &[String],
    ) {
        self.run_count += 1;
        self.failure_count += usize::from(!differences.is_empty());
        let verdict = if differences.is_empty() { "agrees" } else { "DIFFERS" };
        println!("{label}: {} {verdict} ({summary})", client.get_id());
        differences.iter().for_each(|difference| println!("  {difference}"));
    }
}

/// Includes every registered client, so that the home of `seed` does not depend on `--harness`.
fn generate_home(seed: u64) -> HomeSpec {
    let specs: Vec<_> = DRIVERS.iter().map(|driver| &driver.seed_spec).collect();
    seeded::generate_home(seed, &specs)
}
