//! The suite that times the real Claude Code in equal homes with and without skillc.

use anyhow::Result;

use super::measure::compute_median;
use super::report::StartupRow;
use super::shapes::{SHAPES, run_init};
use super::suite::Benchmark;
use crate::conformance::ClientTimer;

pub fn measure_startup(bench: &mut Benchmark, timer: &ClientTimer) -> Result<()> {
    for shape in SHAPES {
        let plain_home = bench.create_home(&format!("startup-{}-plain", shape.name))?;
        let managed_home = bench.create_home(&format!("startup-{}-managed", shape.name))?;
        let homes = [&plain_home, &managed_home];
        homes.into_iter().try_for_each(shape.populate)?;
        run_init(bench, &managed_home)?;
        bench.build_command("apply --yes").measure_run(&managed_home)?;

        let mut times = [Vec::new(), Vec::new()];
        for round in 0..bench.fast_rounds.warm_up + bench.fast_rounds.timed {
            for (home, times) in homes.iter().zip(&mut times) {
                let time = timer.measure_session("claude", &home.root)?;
                times.extend((round >= bench.fast_rounds.warm_up).then_some(time));
            }
        }
        let [plain_time, managed_time] = times.map(compute_median);
        let row = StartupRow { home_label: shape.name, plain_time, managed_time };
        bench.report.startup_rows.push(row);
    }
    Ok(())
}
