//! Times a real client's session against the mock, for `cargo xtask bench`.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use camino::Utf8Path;
use clap::ValueEnum;

use super::client::Client;
use super::environment::{ClientEnvironment, PROJECT};
use super::runner::ClientRunner;
use super::sandbox;

pub struct ClientTimer(ClientRunner);

impl ClientTimer {
    /// Executes this program again without a network, with `extra_args` appended, and returns only
    /// in that process. `clients` is the directory of the private installs.
    pub fn enter_sandbox(clients: &Utf8Path, extra_args: &[&str]) -> Result<Self> {
        Ok(Self(ClientRunner::new(sandbox::enter_namespace(extra_args)?, clients)?))
    }

    /// Returns the time from the client's start to its exit. The mock answers its one request at
    /// once.
    pub fn measure_session(&self, client_id: &str, home: &Utf8Path) -> Result<Duration> {
        let client = Client::from_str(client_id, false).map_err(|error| anyhow!(error))?;
        let cwd = home.join(PROJECT);
        fs::create_dir_all(&cwd)?;
        let environment = ClientEnvironment { home: home.into(), cwd, vars: BTreeMap::new() };
        let start = Instant::now();
        self.0.run_client(client, &environment, &[])?;
        Ok(start.elapsed())
    }
}
