//! Runs the binary at a pseudo-terminal, so that a test can act while its question is open.

use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, Write};

use rustix::pty::{self, OpenptFlags};

use crate::home::{CommandOutput, TestHome};

/// Runs skillc with `args`, calls `edit` if it asks for confirmation, and then answers yes.
pub fn run_with_edit_at_prompt(home: &TestHome, args: &str, edit: impl FnOnce()) -> CommandOutput {
    run_at_prompt(home, args, edit, "y")
}

/// Runs skillc with `args`, and gives `answer` to its first question.
pub fn run_with_answer(home: &TestHome, args: &str, answer: &str) -> CommandOutput {
    run_at_prompt(home, args, || {}, answer)
}

fn run_at_prompt(home: &TestHome, args: &str, edit: impl FnOnce(), answer: &str) -> CommandOutput {
    let controller = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&controller).and_then(|()| pty::unlockpt(&controller)).unwrap();
    let path = pty::ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
    let terminal = OpenOptions::new().read(true).write(true).open(path).unwrap();
    let mut stdout_file = tempfile::tempfile().unwrap();
    let mut command = home.create_skillc_command(args);
    command.env("NO_COLOR", "1").stdout(stdout_file.try_clone().unwrap());
    let mut child = command.stdin(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap();
    drop(command);

    let (mut controller, mut edit) = (File::from(controller), Some(edit));
    let (mut stderr, mut buffer) = (Vec::new(), [0; 4096]);
    // Linux reports the end of the output as an error.
    while let Ok(length @ 1..) = controller.read(&mut buffer) {
        stderr.extend(&buffer[..length]);
        if let Some(edit) = edit.take_if(|_| stderr.ends_with(b"[y/N] ")) {
            edit();
            writeln!(controller, "{answer}").unwrap();
        }
    }
    let code = child.wait().unwrap().code();
    let mut stdout = String::new();
    stdout_file.rewind().and_then(|()| stdout_file.read_to_string(&mut stdout)).unwrap();
    CommandOutput {
        exit_code: code,
        stdout,
        stderr: String::from_utf8_lossy(&stderr).replace(home.root.as_str(), "$HOME"),
    }
}
