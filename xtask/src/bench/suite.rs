//! What every suite uses: the homes, the commands, and the recording of results.

use anyhow::Result;
use camino::Utf8PathBuf;

use super::measure::{Rounds, Sample, SizedHome, TimedCommand, measure_interleaved};
use super::programs::Programs;
use super::report::{Baseline, Report, ResultRow, Target};
use crate::home::TempHome;

/// The start-up hook may take at most this fraction of the time of `plan`.
const HOOK_TARGET: Target = Target::MaxRatio(0.5);

pub struct Benchmark {
    pub programs: Programs,
    pub skill_counts: Vec<u32>,
    pub report: Report,
    /// For commands that take under a second.
    pub fast_rounds: Rounds,
    pub slow_rounds: Rounds,
    keep_directory: Option<Utf8PathBuf>,
}

/// A command to compare with skillc's. `command` is `None` if its program is not installed.
pub struct Peer {
    pub name: &'static str,
    pub command: Option<TimedCommand>,
    pub target: Option<Target>,
}

impl Benchmark {
    pub fn new(
        programs: Programs,
        skill_counts: Vec<u32>,
        run_count: Option<u32>,
        keep_directory: Option<Utf8PathBuf>,
    ) -> Self {
        let [fast_rounds, slow_rounds] =
            [7, 3].map(|default| Rounds { warm_up: 1, timed: run_count.unwrap_or(default) });
        let report = Report::default();
        Self { programs, skill_counts, report, fast_rounds, slow_rounds, keep_directory }
    }

    /// Creates an empty home. `name` is its directory under `--keep`.
    pub fn create_home(&self, name: &str) -> Result<TempHome> {
        TempHome::new(self.keep_directory.as_ref().map(|keep| keep.join(name)).as_deref())
    }

    /// Creates a home for each skill count, and fills it with `populate`.
    pub fn create_sized_homes(
        &self,
        name: &str,
        populate: impl Fn(&TempHome, u32) -> Result<()>,
    ) -> Result<Vec<SizedHome>> {
        let create_home = |&skill_count: &u32| {
            let home = self.create_home(&format!("{name}-{skill_count}"))?;
            populate(&home, skill_count)?;
            Ok(SizedHome { home, label: format!("{skill_count} skills"), size: Some(skill_count) })
        };
        self.skill_counts.iter().map(create_home).collect()
    }

    pub fn build_command(&self, args: &str) -> TimedCommand {
        TimedCommand::from_args(&self.programs.skillc, args)
    }

    /// Returns the peer that hashes every file in `directory` on one thread.
    pub fn build_b3sum_peer(&self, directory: &str, target: Option<Target>) -> Peer {
        let script = format!("find {directory} -type f -print0 | xargs -0 \"$0\" --num-threads 1");
        let b3sum = self.programs.b3sum.as_ref();
        let command = b3sum.map(|b3sum| TimedCommand::from_shell_script(&script, b3sum));
        Peer { name: "find and b3sum", command, target }
    }

    /// Runs skillc with `args` in each of `homes`, without recording a result.
    pub fn run_untimed(&self, homes: &[SizedHome], args: &str) -> Result<()> {
        let command = self.build_command(args);
        homes.iter().try_for_each(|sized| command.measure_run(&sized.home).map(drop))
    }

    /// Times skillc with each of `commands`, in that order in every round. Records a row for each,
    /// named by its arguments and `context`. A repeated command only restores state, and gets no
    /// second row.
    pub fn measure_commands(
        &mut self,
        homes: &[SizedHome],
        commands: &[&str],
        context: &str,
        rounds: Rounds,
    ) -> Result<()> {
        let timed_commands = Vec::from_iter(commands.iter().map(|args| self.build_command(args)));
        let samples = measure_interleaved(homes, &timed_commands, rounds)?;
        for (index, (args, samples)) in commands.iter().zip(samples).enumerate() {
            if !commands[..index].contains(args) {
                self.record_rows(homes, &format!("{args} ({context})"), &samples, |_| None);
            }
        }
        Ok(())
    }

    /// Times `command` in turn with `peer`.
    pub fn compare_with_peer(
        &mut self,
        homes: &[SizedHome],
        task: &str,
        command: TimedCommand,
        peer: Peer,
        rounds: Rounds,
    ) -> Result<()> {
        let commands = Vec::from_iter([command].into_iter().chain(peer.command));
        let samples = measure_interleaved(homes, &commands, rounds)?;
        self.record_rows(homes, task, &samples[0], |home_index| {
            let wall_time = samples.get(1).map(|samples| samples[home_index].wall_time);
            Some(Baseline { name: peer.name, target: peer.target, wall_time })
        });
        Ok(())
    }

    /// Times `check --brief` in turn with `plan`, in homes where nothing has changed.
    pub fn compare_hook_with_plan(&mut self, homes: &[SizedHome], context: &str) -> Result<()> {
        let plan = Some(self.build_command("plan"));
        let peer = Peer { name: "skillc plan", command: plan, target: Some(HOOK_TARGET) };
        let (task, hook) =
            (format!("check --brief ({context})"), self.build_command("check --brief"));
        self.compare_with_peer(homes, &task, hook, peer, self.fast_rounds)
    }

    /// `samples` is parallel to `homes`, and `get_baseline` takes an index into both.
    fn record_rows(
        &mut self,
        homes: &[SizedHome],
        task: &str,
        samples: &[Sample],
        get_baseline: impl Fn(usize) -> Option<Baseline>,
    ) {
        for (home_index, (sized, &sample)) in homes.iter().zip(samples).enumerate() {
            self.report.rows.push(ResultRow {
                home_label: sized.label.clone(),
                size: sized.size,
                task: task.to_owned(),
                sample,
                baseline: get_baseline(home_index),
            });
        }
    }
}
