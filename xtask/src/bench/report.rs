//! Formats the measurements and their targets as Markdown tables.

use std::cell::Cell;
use std::time::Duration;

use super::measure::Sample;

const MAX_PEAK_MEGABYTES: f64 = 100.0;
/// The maximum factor by which the time may grow for ten times the size.
const MAX_SCALING: f64 = 12.0;
const MAX_CACHE_RATIO: f64 = 1.5;
const MAX_STARTUP_RATIO: f64 = 1.1;
/// Below this size, process startup dominates the time, and no comparison has a target.
const SMALL_SIZE: u32 = 1_000;
const LARGE_SIZE: u32 = 10_000;

#[derive(Default)]
pub struct Report {
    pub rows: Vec<ResultRow>,
    pub cache_rows: Vec<CacheRow>,
    pub startup_rows: Vec<StartupRow>,
}

/// The result for one skillc command in one home.
pub struct ResultRow {
    pub home_label: String,
    pub size: Option<u32>,
    pub task: String,
    pub sample: Sample,
    pub baseline: Option<Baseline>,
}

pub struct Baseline {
    pub name: &'static str,
    pub target: Option<Target>,
    /// `None` if the baseline tool is not installed.
    pub wall_time: Option<Duration>,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The baseline's time divided by skillc's.
    MinSpeedup(f64),
    /// `large` applies from `LARGE_SIZE`.
    MinSpeedupBySize { small: f64, large: f64 },
    /// skillc's time divided by the baseline's.
    MaxRatio(f64),
}

pub struct CacheRow {
    pub home_label: String,
    pub cache_bytes: u64,
    pub source_bytes: u64,
}

pub struct StartupRow {
    pub home_label: &'static str,
    pub plain_time: Duration,
    pub managed_time: Duration,
}

/// Counts the targets while their verdicts are formatted.
#[derive(Default)]
struct VerdictCounter {
    total_count: Cell<u32>,
    met_count: Cell<u32>,
}

impl Report {
    pub fn format_markdown(&self) -> String {
        let counter = &VerdictCounter::default();
        let tables = [
            format_table(
                "Home | Command | skillc | Peer | Its time | Result | Target",
                self.rows.iter().filter_map(|row| row.format_comparison(counter)),
            ),
            format_table(
                "Home | Cache after five updates | Source's files | Ratio",
                self.cache_rows.iter().map(|row| row.format_cells(counter)),
            ),
            format_table(
                "Home | Claude Code without skillc | With skillc | Ratio",
                self.startup_rows.iter().map(|row| row.format_cells(counter)),
            ),
            format_table(
                "Home | Command | Time | CPU time | Peak memory | Time against a tenth of the size",
                self.rows.iter().map(|row| row.format_resources(&self.rows, counter)),
            ),
        ];
        format!(
            "Median milliseconds for the whole process, with warm caches.\n{}\n{} of {} targets are met.\n",
            tables.concat(),
            counter.met_count.get(),
            counter.total_count.get()
        )
    }
}

impl ResultRow {
    fn format_comparison(&self, counter: &VerdictCounter) -> Option<String> {
        let Baseline { name, target, wall_time } = self.baseline.as_ref()?;
        let result = wall_time.map_or("not installed | - | -".to_owned(), |wall_time| {
            let ratio = self.sample.wall_time.div_duration_f64(wall_time);
            let format_speedup = |minimum: f64| {
                let verdict = counter.record_verdict(1.0 / ratio >= minimum);
                format!("at least {minimum}x: {verdict}")
            };
            let verdict = match target.filter(|_| self.size.is_none_or(|size| size >= SMALL_SIZE)) {
                None => "-".to_owned(),
                Some(Target::MinSpeedup(minimum)) => format_speedup(minimum),
                Some(Target::MinSpeedupBySize { small, large }) => {
                    format_speedup(if self.size >= Some(LARGE_SIZE) { large } else { small })
                }
                Some(Target::MaxRatio(maximum)) => {
                    format!("at most {maximum}x: {}", counter.record_verdict(ratio <= maximum))
                }
            };
            let result = match target {
                Some(Target::MaxRatio(_)) => format!("{ratio:.2}x its time"),
                _ => format!("{:.2}x as fast", 1.0 / ratio),
            };
            format!("{} | {result} | {verdict}", format_millis(wall_time))
        });
        let time = format_millis(self.sample.wall_time);
        Some(format!("{} | {} | {time} | {name} | {result}", self.home_label, self.task))
    }

    fn format_resources(&self, rows: &[Self], counter: &VerdictCounter) -> String {
        let Sample { wall_time, cpu_time, peak_bytes } = self.sample;
        let mut memory = format_megabytes(peak_bytes);
        if self.size == Some(LARGE_SIZE) {
            let verdict = counter.record_verdict(peak_bytes as f64 / 1e6 <= MAX_PEAK_MEGABYTES);
            memory += &format!(" (at most {MAX_PEAK_MEGABYTES}: {verdict})");
        }
        let is_tenth = |other: &&Self| {
            other.task == self.task && other.size.is_some_and(|size| Some(size * 10) == self.size)
        };
        let scaling = rows.iter().find(is_tenth).map_or("-".to_owned(), |smaller| {
            counter.format_ratio(wall_time.div_duration_f64(smaller.sample.wall_time), MAX_SCALING)
        });
        let [wall_time, cpu_time] = [wall_time, cpu_time].map(format_millis);
        let Self { home_label, task, .. } = self;
        format!("{home_label} | {task} | {wall_time} | {cpu_time} | {memory} | {scaling}")
    }
}

impl CacheRow {
    fn format_cells(&self, counter: &VerdictCounter) -> String {
        let [cache, source] = [self.cache_bytes, self.source_bytes].map(format_megabytes);
        let ratio = self.cache_bytes as f64 / self.source_bytes as f64;
        let ratio = counter.format_ratio(ratio, MAX_CACHE_RATIO);
        format!("{} | {cache} | {source} | {ratio}", self.home_label)
    }
}

impl StartupRow {
    fn format_cells(&self, counter: &VerdictCounter) -> String {
        let [plain, managed] = [self.plain_time, self.managed_time].map(format_millis);
        let ratio = self.managed_time.div_duration_f64(self.plain_time);
        let ratio = counter.format_ratio(ratio, MAX_STARTUP_RATIO);
        format!("{} | {plain} | {managed} | {ratio}", self.home_label)
    }
}

impl VerdictCounter {
    fn record_verdict(&self, is_met: bool) -> &'static str {
        self.total_count.update(|count| count + 1);
        self.met_count.update(|count| count + u32::from(is_met));
        if is_met { "met" } else { "**not met**" }
    }

    fn format_ratio(&self, ratio: f64, maximum: f64) -> String {
        format!("{ratio:.2}x (at most {maximum}x: {})", self.record_verdict(ratio <= maximum))
    }
}

/// Returns an empty string if there are no `lines`.
fn format_table(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let separator = "---|".repeat(heading.split('|').count());
    let body = String::from_iter(lines.map(|line| format!("| {line} |\n")));
    if body.is_empty() { body } else { format!("\n| {heading} |\n|{separator}\n{body}") }
}

fn format_millis(time: Duration) -> String {
    format!("{:.1}", time.as_secs_f64() * 1e3)
}

fn format_megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A row whose baseline takes 160 ms for each 1,000 of `size`.
    fn build_row(size: u32, millis: u64, target: Target) -> ResultRow {
        let wall_time = Some(Duration::from_micros(160 * u64::from(size)));
        let peak_bytes = 11_000 * u64::from(size);
        ResultRow {
            home_label: size.to_string(),
            size: Some(size),
            task: "check".into(),
            sample: Sample {
                wall_time: Duration::from_millis(millis),
                peak_bytes,
                ..Sample::default()
            },
            baseline: Some(Baseline { name: "peer", target: Some(target), wall_time }),
        }
    }

    #[test]
    fn each_size_is_judged_by_its_own_target() {
        let target = Target::MinSpeedupBySize { small: 1.75, large: 1.5 };
        let rows = vec![build_row(1_000, 100, target), build_row(10_000, 1_000, target)];
        let text = Report { rows, ..Report::default() }.format_markdown();
        for expected in [
            "| 160.0 | 1.60x as fast | at least 1.75x: **not met** |",
            "| 1600.0 | 1.60x as fast | at least 1.5x: met |",
            "| 110.0 MB (at most 100: **not met**) | 10.00x (at most 12x: met) |",
            "2 of 4 targets are met.",
        ] {
            assert!(text.contains(expected), "{expected} is not in {text}");
        }
    }

    #[test]
    fn a_ratio_target_is_an_upper_bound() {
        let rows = [240, 241].map(|millis| build_row(1_000, millis, Target::MaxRatio(1.5))).into();
        let text = Report { rows, ..Report::default() }.format_markdown();
        assert!(text.contains("| 1.50x its time | at most 1.5x: met |"), "{text}");
        assert!(text.contains("| 1.51x its time | at most 1.5x: **not met** |"), "{text}");
    }
}
