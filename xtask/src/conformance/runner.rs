//! Runs one real client headlessly against the mock.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use rustix::process::{Pid, Signal, kill_process_group};

use super::client::Client;
use super::environment::ClientEnvironment;
use super::launch::LaunchContext;
use super::mock::MockServer;
use super::paths::canonicalize_path;
use super::protocol::ToolCall;
use super::sandbox::Sandbox;
use super::session::Session;

const CLIENT_TIMEOUT: Duration = Duration::from_secs(300);

pub struct ClientRunner {
    bin_directory: Utf8PathBuf,
    _sandbox: Sandbox,
}

impl ClientRunner {
    /// `clients` is the directory that contains the executables, directly or in `bin`.
    pub fn new(sandbox: Sandbox, clients: &Utf8Path) -> Result<Self> {
        let bin_directory =
            canonicalize_path(&clients.join("bin")).or_else(|_| canonicalize_path(clients))?;
        Ok(Self { bin_directory, _sandbox: sandbox })
    }

    pub fn get_executable(&self, client: Client) -> Utf8PathBuf {
        self.bin_directory.join(client.get_id())
    }

    /// The `PATH` on which only the private installs of the clients precede the system's programs.
    pub fn get_search_path(&self) -> String {
        format!("{}:/usr/bin:/bin", self.bin_directory)
    }

    /// Runs `client` to completion. The mock requests the calls in `script` in order.
    pub fn run_client(
        &self,
        client: Client,
        environment: &ClientEnvironment,
        script: &[ToolCall],
    ) -> Result<Session> {
        self.run_with_prompt(client, environment, "hello", script)
    }

    /// Like [`Self::run`], with `prompt` as the user's message.
    pub fn run_with_prompt(
        &self,
        client: Client,
        environment: &ClientEnvironment,
        prompt: &str,
        script: &[ToolCall],
    ) -> Result<Session> {
        environment.require_temporary_home()?;
        let temp_directory = tempfile::tempdir()?;
        let temp_directory: &Utf8Path = temp_directory.path().try_into()?;
        let log = File::create(temp_directory.join("log"))?;
        let mock = MockServer::start_server(client.driver.protocol, script.to_vec())?;

        let mut command = Command::new(self.get_executable(client));
        command.env_clear().current_dir(&environment.cwd).process_group(0);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        command.env("PATH", self.get_search_path());
        command.envs([
            ("HOME", &*environment.home),
            ("PWD", &environment.cwd),
            ("TMPDIR", temp_directory),
        ]);
        command.envs([
            ("LANG", "C.UTF-8"),
            ("TERM", "dumb"),
            ("NO_COLOR", "1"),
            ("DO_NOT_TRACK", "1"),
        ]);
        command.envs(&environment.vars);
        let harness = client.get_harness();
        let context = LaunchContext {
            url: &mock.get_url(),
            scratch: temp_directory,
            prompt,
            start: environment,
            harness,
        };
        let _settings_guard = (client.driver.configure_command)(&mut command, &context)?;
        run_with_timeout(command).with_context(|| {
            format!("cannot run {} from {}", client.get_id(), self.bin_directory)
        })?;

        let turns = mock.stop_server();
        let output = String::from_utf8_lossy(&fs::read(temp_directory.join("log"))?).into_owned();
        ensure!(!turns.is_empty(), "{} sent no request:\n{output}", client.get_id());
        Ok(Session { harness, env: environment.to_env(), turns, output })
    }
}

fn run_with_timeout(mut command: Command) -> Result<()> {
    let mut child = command.spawn()?;
    let start_time = Instant::now();
    while child.try_wait()?.is_none() && start_time.elapsed() < CLIENT_TIMEOUT {
        std::thread::sleep(Duration::from_millis(20));
    }
    // Kill any processes left in the child's process group. This fails harmlessly if the group is
    // empty.
    kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
    child.wait()?;
    Ok(())
}
