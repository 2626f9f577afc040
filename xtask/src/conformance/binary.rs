//! Runs the `skillc` binary with a client's home and working directory.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use serde_json::Value as Json;
use skillc_disk::Snapshot;

use super::capture::Capture;
use super::client::Client;
use super::drivers::DRIVERS;
use super::environment::ClientEnvironment;
use crate::home::MANIFEST;

/// The first line of every generated manifest.
pub static HARNESSES: LazyLock<String> = LazyLock::new(|| {
    let ids: Vec<_> = DRIVERS.iter().map(|driver| driver.id).collect();
    format!("harnesses {}\n", ids.join(" "))
});

pub struct SkillcBinary(pub Utf8PathBuf);

pub struct ApplyResult {
    /// The output of `plan --json` before the apply.
    plan: Json,
    /// Whether the plan after the apply was empty.
    is_converged: bool,
}

impl SkillcBinary {
    pub fn apply_manifest(
        &self,
        environment: &ClientEnvironment,
        manifest: &str,
    ) -> Result<ApplyResult> {
        write_manifest(environment, manifest)?;
        let plan = self.run_json_command(environment, "plan --json")?;
        self.run_command(environment, "apply --yes")?;
        let is_converged =
            self.run_json_command(environment, "plan --json")?["steps"] == Json::Array(Vec::new());
        Ok(ApplyResult { plan, is_converged })
    }

    /// Returns the differences between `capture`, the binary's printed listing, and the sizes
    /// planned in `applied`.
    pub fn find_differences(
        &self,
        client: Client,
        environment: &ClientEnvironment,
        capture: &Capture,
        applied: Option<&ApplyResult>,
    ) -> Result<Vec<String>> {
        // Only the listing model knows the client's nondeterminism, so both the capture and the
        // binary's output are compared with it.
        let snapshot = Snapshot::new();
        let prediction = client.predict_listing(&snapshot, environment);
        let mut differences = capture.find_differences(client, &snapshot, environment);
        let printed = self
            .run_command(environment, &format!("cost --listing --harness {}", client.get_id()))?;
        if printed != prediction.format_text() {
            differences.push("`cost --listing` does not print the prediction".into());
        }
        if applied.is_some_and(|applied| !applied.is_converged) {
            differences.push("steps remain after the apply".into());
        }
        if let Some(planned) =
            applied.and_then(|applied| applied.get_planned_size(client, environment))
        {
            for (key, text) in
                [("chars", printed), ("agent_chars", prediction.format_agents_text())]
            {
                let (planned, actual) = (&planned[key], text.chars().count());
                if *planned != actual {
                    differences.push(format!("the plan predicted {key} {planned}, not {actual}"));
                }
            }
        }
        Ok(differences)
    }

    /// Returns the output of `list --json` under a manifest with no rules.
    pub fn list_items(&self, environment: &ClientEnvironment) -> Result<Json> {
        write_manifest(environment, &HARNESSES)?;
        self.run_json_command(environment, "list --json")
    }

    fn run_json_command(&self, environment: &ClientEnvironment, args: &str) -> Result<Json> {
        self.run_command(environment, args)?
            .parse()
            .with_context(|| format!("`skillc {args}` printed no JSON"))
    }

    /// Runs skillc with `args` and returns its stdout. Exit code 1, a finding such as an exceeded
    /// budget, is not an error.
    fn run_command(&self, environment: &ClientEnvironment, args: &str) -> Result<String> {
        environment.require_temporary_home()?;
        let mut command = Command::new(&self.0);
        command.args(args.split(' ')).current_dir(&environment.cwd).stdin(Stdio::null());
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &environment.home);
        command.env("SKILLC_MANIFEST", environment.home.join(MANIFEST)).envs(&environment.vars);
        let output = command.output().context("cannot run skillc")?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0 | 1)), "`skillc {args}` failed:\n{stderr}");
        Ok(String::from_utf8(output.stdout)?)
    }
}

impl ApplyResult {
    /// Returns the planned global mode of `skill` in `client`.
    pub fn get_effective_mode(&self, client: Client, skill: &str) -> Option<&str> {
        let mut skills = self.plan["skills"].as_array()?.iter();
        skills.find(|actual| actual["name"] == skill)?["effective"][client.get_id()].as_str()
    }

    /// Returns the planned catalogue size. A plan has sizes only for the home directory and for
    /// each scope.
    fn get_planned_size(&self, client: Client, environment: &ClientEnvironment) -> Option<&Json> {
        let scope = (environment.cwd != environment.home).then_some(environment.cwd.as_str());
        let is_matching_row =
            |row: &&Json| row["harness"] == client.get_id() && row["scope"].as_str() == scope;
        Some(&self.plan["catalogue"].as_array()?.iter().find(is_matching_row)?["after"])
    }
}

fn write_manifest(environment: &ClientEnvironment, text: &str) -> Result<()> {
    environment.require_temporary_home()?;
    let file = environment.home.join(MANIFEST);
    fs::create_dir_all(file.with_file_name(""))?;
    Ok(fs::write(file, text)?)
}
