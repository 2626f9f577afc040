//! Keeps git, and the programs that it starts, from asking for a login.

use std::env;
use std::ffi::OsString;
use std::process::Command;

/// Whether a fetch may ask for a password, a passphrase or the approval of a host key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prompts {
    /// Only for a fetch that runs alone: concurrent prompts would read each other's answers.
    Enabled,
    /// A fetch that needs a login fails with [`super::FetchError::Unreachable`].
    Disabled,
}

/// `configured_ssh_command` is the value of `core.sshCommand`.
pub(super) fn disable_prompts(command: &mut Command, configured_ssh_command: Option<String>) {
    // Any credential helper may prompt, and no option turns that off in all of them.
    command.args(["-c", "credential.helper="]);
    // An empty GIT_ASKPASS also overrides `core.askPass` and SSH_ASKPASS.
    command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ASKPASS", "");

    // In git's order of precedence.
    let mut ssh_command = env::var_os("GIT_SSH_COMMAND")
        .or(configured_ssh_command.map(OsString::from))
        .or(env::var_os("GIT_SSH").map(|_| r#""$GIT_SSH""#.into()))
        .unwrap_or_else(|| "ssh".into());
    ssh_command.push(" -o BatchMode=yes");
    command.env("GIT_SSH_COMMAND", ssh_command);
    // The ssh process of a jump host inherits the environment, but not BatchMode.
    command.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
}
