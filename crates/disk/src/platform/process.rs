//! Child processes that are stopped together with their descendants, and the signals that ask this
//! process to stop.

use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// How long a child has between `SIGTERM` and `SIGKILL`.
const GRACE_PERIOD: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A child in its own process group, so that Ctrl-C reaches only this process. Dropping it stops
/// the child and its descendants.
pub struct ProcessTree(Child);

impl ProcessTree {
    pub fn spawn_command(command: &mut Command) -> io::Result<Self> {
        command.process_group(0).spawn().map(Self)
    }

    pub fn take_stdin(&mut self) -> Option<ChildStdin> {
        self.0.stdin.take()
    }

    /// Returns `None` while the child runs.
    pub fn poll_status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    fn is_running(&mut self) -> bool {
        matches!(self.poll_status(), Ok(None))
    }
}

impl Drop for ProcessTree {
    /// Errors are ignored: a signal fails if its target has already exited.
    fn drop(&mut self) {
        let pid = Pid::from_child(&self.0);
        if self.is_running() {
            // Listed first, because a process is reparented when its parent exits.
            let descendants = list_descendants(pid);
            let _ = kill_process_group(pid, Signal::TERM);
            let deadline = Instant::now() + GRACE_PERIOD;
            while self.is_running() && Instant::now() < deadline {
                thread::sleep(POLL_INTERVAL);
            }
            for descendant in descendants {
                let _ = kill_process_group(descendant, Signal::KILL);
                let _ = kill_process(descendant, Signal::KILL);
            }
        }
        let _ = kill_process_group(pid, Signal::KILL);
        let _ = self.0.wait();
    }
}

/// Returns a flag that `SIGINT`, `SIGTERM` and `SIGHUP` set instead of ending this process.
pub fn register_interrupt_flag() -> io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}

/// Includes those that left the process group of `root`. Empty on a system without `/proc`.
fn list_descendants(root: Pid) -> Vec<Pid> {
    let read_pid_and_parent = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
        // The state and the parent follow the command name, which may contain parentheses.
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        Some((pid, Pid::from_raw(parent.parse().ok()?)?))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut processes: Vec<_> = entries.filter_map(read_pid_and_parent).collect();
    let (mut descendants, mut pending) = (Vec::new(), vec![root]);
    while let Some(current) = pending.pop() {
        for (child, _) in processes.extract_if(.., |(_, parent)| *parent == current) {
            descendants.push(child);
            pending.push(child);
        }
    }
    descendants
}
