//! The results of an evaluation, as `--json` prints and `--save` stores them.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::cases::Case;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    #[serde(rename = "skillc_eval")]
    pub format_version: u32,
    pub harness: String,
    /// `None` for the client's default.
    pub model: Option<String>,
    /// More than `totals.runs` if the evaluation stopped early.
    pub planned_runs: usize,
    pub totals: Totals,
    pub cases: Vec<CaseResult>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CaseResult {
    #[serde(flatten)]
    pub case: Case,
    pub totals: Totals,
    pub runs: Vec<RunResult>,
    pub suggestions: Vec<Suggestion>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunResult {
    pub outcome: Outcome,
    /// The skills and stubs, in order.
    pub opened: Vec<String>,
    pub round_trips: usize,
    pub prompt_tokens: u64,
    pub stop_reason: StopReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// The expected skill was opened, or no skill if none was expected.
    Right,
    /// Only other skills were opened.
    Wrong,
    /// A skill was expected, and none was opened.
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    Answered,
    TurnLimit,
    Timeout,
}

/// A change that would make a miss less likely.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suggestion {
    pub reason: String,
    /// `None` if no line of the manifest would help.
    pub manifest_line: Option<String>,
    /// The line of the manifest that `manifest_line` replaces.
    pub replaces_line: Option<u32>,
}

/// Sums over runs.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Totals {
    pub runs: usize,
    pub right: usize,
    pub wrong: usize,
    pub none: usize,
    /// `right` divided by `runs`; `None` without runs.
    pub accuracy: Option<f64>,
    pub round_trips: usize,
    pub prompt_tokens: u64,
}

/// The cases that have runs in both of two reports.
#[derive(Debug, Serialize)]
pub struct Comparison<'a> {
    pub before: Totals,
    pub after: Totals,
    pub cases: Vec<CaseComparison<'a>>,
}

#[derive(Debug, Serialize)]
pub struct CaseComparison<'a> {
    #[serde(flatten)]
    pub case: &'a Case,
    pub before: Totals,
    pub after: Totals,
}

impl Report {
    pub fn new(harness: &str, model: Option<&str>, cases: &[Case], runs_per_case: usize) -> Self {
        let create_result = |case: &Case| CaseResult {
            case: case.clone(),
            totals: Totals::default(),
            runs: Vec::new(),
            suggestions: Vec::new(),
        };
        Self {
            format_version: FORMAT_VERSION,
            harness: harness.into(),
            model: model.map(Into::into),
            planned_runs: cases.len() * runs_per_case,
            totals: Totals::default(),
            cases: cases.iter().map(create_result).collect(),
        }
    }

    pub fn add_run(&mut self, case_index: usize, run: RunResult, suggestion: Option<Suggestion>) {
        let result = &mut self.cases[case_index];
        self.totals.add_run(&run);
        result.totals.add_run(&run);
        result.runs.push(run);
        if let Some(suggestion) = suggestion.filter(|new| !result.suggestions.contains(new)) {
            result.suggestions.push(suggestion);
        }
    }

    /// Pairs cases by request and expected skill, so that lines may be added or reordered.
    pub fn compare_with(&self, baseline: &Self) -> Comparison<'_> {
        let get_key = |case: &Case| (case.request.clone(), case.expected_skill.clone());
        let mut baseline_results = HashMap::<_, VecDeque<_>>::new();
        for result in baseline.iter_finished_cases() {
            baseline_results.entry(get_key(&result.case)).or_default().push_back(result);
        }
        let (mut before, mut after, mut cases) = (Totals::default(), Totals::default(), Vec::new());
        for result in self.iter_finished_cases() {
            let candidates = baseline_results.get_mut(&get_key(&result.case));
            let Some(earlier) = candidates.and_then(VecDeque::pop_front) else { continue };
            earlier.runs.iter().for_each(|run| before.add_run(run));
            result.runs.iter().for_each(|run| after.add_run(run));
            let case = &result.case;
            cases.push(CaseComparison { case, before: earlier.totals, after: result.totals });
        }
        Comparison { before, after, cases }
    }

    /// Yields the cases that have at least one run.
    pub fn iter_finished_cases(&self) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(|result| !result.runs.is_empty())
    }
}

impl Totals {
    fn add_run(&mut self, run: &RunResult) {
        self.runs += 1;
        match run.outcome {
            Outcome::Right => self.right += 1,
            Outcome::Wrong => self.wrong += 1,
            Outcome::None => self.none += 1,
        }
        self.accuracy = Some(self.right as f64 / self.runs as f64);
        self.round_trips = self.round_trips.saturating_add(run.round_trips);
        self.prompt_tokens = self.prompt_tokens.saturating_add(run.prompt_tokens);
    }
}
