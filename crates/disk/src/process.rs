//! Runs another program with a private directory for its files.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::{NamedTempFile, TempDir};

use crate::error::{IoContext, Result};
use crate::platform;
pub use crate::platform::{ProcessTree, register_interrupt_flag};

/// A temporary directory that only the user can read, with the output of one child process. It is
/// deleted on drop.
pub struct ScratchDirectory {
    path: Utf8PathBuf,
    // Files, not pipes: a descendant that outlives the child would keep a pipe open.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    _directory: TempDir,
}

impl ScratchDirectory {
    pub fn create_directory() -> Result<Self> {
        let parent = env::temp_dir();
        let action = "create a temporary directory in";
        let directory =
            TempDir::with_prefix_in("skillc-", &parent).with_context(action, &parent)?;
        platform::set_mode(directory.path(), platform::PRIVATE_DIRECTORY_MODE)?;
        let path = Utf8PathBuf::try_from(directory.path().to_owned())
            .map_err(|error| error.into_io_error())
            .with_context(action, &parent)?;
        let create_file = || NamedTempFile::new_in(&path).with_context("create a file in", &path);
        Ok(Self { stdout: create_file()?, stderr: create_file()?, path, _directory: directory })
    }

    pub fn get_path(&self) -> &Utf8Path {
        &self.path
    }

    /// Starts `command` with `input` on its standard input, and its output in this directory.
    pub fn spawn_command(&self, command: &mut Command, input: String) -> io::Result<ProcessTree> {
        command.stdin(Stdio::piped()).stdout(self.stdout.reopen()?).stderr(self.stderr.reopen()?);
        let mut process = ProcessTree::spawn_command(command)?;
        if let Some(mut stdin) = process.take_stdin() {
            // The write fails only if the child has exited, which its status reports.
            thread::spawn(move || stdin.write_all(input.as_bytes()));
        }
        Ok(process)
    }

    /// Returns the child's standard output and standard error so far.
    pub fn read_output(&self) -> [String; 2] {
        [&self.stdout, &self.stderr]
            .map(|file| String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned())
    }
}

/// Deletes a file that a child process created outside its [`ScratchDirectory`].
pub fn remove_created_file(path: &Utf8Path) -> Result<()> {
    platform::remove_file(path)
}
