//! Measures the time and memory of whole processes.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;
use wait4::Wait4;

use crate::home::TempHome;

/// Command lines that are timed together. `$HOME` in an argument is replaced with the home's path.
pub struct TimedCommand {
    pub command_lines: Vec<Vec<String>>,
    /// Runs before each measurement, and is not timed.
    pub setup: fn(&TempHome) -> Result<()>,
}

/// The home for one input size.
pub struct SizedHome {
    pub home: TempHome,
    pub label: String,
    /// The `--skills` value that the home is scaled by; `None` for a home of fixed size.
    pub size: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Rounds {
    pub warm_up: u32,
    pub timed: u32,
}

impl Rounds {
    pub fn limit_timed(self, maximum: u32) -> Self {
        Self { timed: self.timed.min(maximum), ..self }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub wall_time: Duration,
    pub cpu_time: Duration,
    pub peak_bytes: u64,
}

/// For each job, its median times and its highest memory. The jobs take turns, so that a machine
/// that gets busy slows them alike.
///
/// Each round runs a job in all `homes` consecutively, so that a change in machine load does not
/// distort the ratio between sizes. The result is indexed by job, then by home.
pub fn measure_interleaved(
    homes: &[SizedHome],
    commands: &[TimedCommand],
    rounds: Rounds,
) -> Result<Vec<Vec<Sample>>> {
    let run_job = |command: &TimedCommand| {
        homes.iter().map(|sized| command.measure_run(&sized.home)).collect()
    };
    let round = || commands.iter().map(run_job).collect::<Result<Vec<Vec<_>>>>();
    (0..rounds.warm_up).try_for_each(|_| round().map(drop))?;
    let rounds = (0..rounds.timed).map(|_| round()).collect::<Result<Vec<_>>>()?;
    let summarize_samples = |command: usize, home_index: usize| {
        let list_samples = || rounds.iter().map(|round| round[command][home_index]);
        Sample {
            wall_time: compute_median(list_samples().map(|sample| sample.wall_time).collect()),
            cpu_time: compute_median(list_samples().map(|sample| sample.cpu_time).collect()),
            peak_bytes: list_samples().map(|sample| sample.peak_bytes).max().unwrap_or_default(),
        }
    };
    let summarize_job = |command| {
        (0..homes.len()).map(|home_index| summarize_samples(command, home_index)).collect()
    };
    Ok((0..commands.len()).map(summarize_job).collect())
}

impl TimedCommand {
    pub fn from_args(program: &Utf8Path, args: &str) -> Self {
        Self { command_lines: vec![Self::split_command_line(program, args)], setup: |_| Ok(()) }
    }

    /// Runs `script` in `sh` with `$0` set to `program`.
    pub fn from_shell_script(script: &str, program: &Utf8Path) -> Self {
        let line = ["sh", "-c", script, program.as_str()].map(String::from).into();
        Self { command_lines: vec![line], setup: |_| Ok(()) }
    }

    /// Returns `program` followed by `args` split at whitespace.
    pub fn split_command_line(program: &Utf8Path, args: &str) -> Vec<String> {
        [program.as_str()].into_iter().chain(args.split_whitespace()).map(String::from).collect()
    }

    pub fn measure_run(&self, home: &TempHome) -> Result<Sample> {
        (self.setup)(home)?;
        // Flush first; otherwise a tool that syncs would be charged for earlier writes.
        rustix::fs::sync();
        let stderr_path = home.root.join("stderr");
        let mut sample = Sample::default();
        for line in &self.command_lines {
            let mut command = home.create_command(&line[0]);
            command.args(line[1..].iter().map(|arg| arg.replace("$HOME", home.root.as_str())));
            command.stdout(Stdio::null()).stderr(File::create(&stderr_path)?);
            let start = Instant::now();
            let usage =
                command.spawn().with_context(|| format!("cannot run {}", line[0]))?.wait4()?;
            sample.wall_time += start.elapsed();
            sample.cpu_time += usage.rusage.utime + usage.rusage.stime;
            sample.peak_bytes = sample.peak_bytes.max(usage.rusage.maxrss);
            ensure!(
                usage.status.success(),
                "`{}` failed\n{}",
                line.join(" "),
                fs::read_to_string(&stderr_path)?
            );
        }
        Ok(sample)
    }
}

pub fn compute_median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_runs_a_job_at_every_size_before_the_next_job() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let log_path: &Utf8Path = log.path().try_into().unwrap();
        let homes = [1, 2].map(|skill_count| {
            let home = TempHome::new(None).unwrap();
            home.write_file("size", skill_count.to_string()).unwrap();
            SizedHome { home, label: String::new(), size: Some(skill_count) }
        });
        let jobs = ["a", "b", "c"].map(|name| {
            TimedCommand::from_shell_script(&format!("echo {name}$(cat size) >> \"$0\""), log_path)
        });

        let samples = measure_interleaved(&homes, &jobs, Rounds { warm_up: 1, timed: 2 }).unwrap();

        assert_eq!(samples.iter().map(Vec::len).collect::<Vec<_>>(), [2, 2, 2]);
        // One warm-up round and two timed rounds.
        assert_eq!(fs::read_to_string(log_path).unwrap(), "a1\na2\nb1\nb2\nc1\nc2\n".repeat(3));
    }
}
