//! Renders the output of `why` as labeled lines.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use skillc_analysis::explain::{GroupExplanation, ItemExplanation, ScopeAssignment};
use skillc_analysis::item_table::ListingCost;
use skillc_analysis::references::ReferenceKind;
use skillc_core::reason::Reason;
use skillc_disk::git::mask_credentials;
use skillc_harness::usage::SkillUsage;
use skillc_harness::{EntryStatus, Harness, ItemKind, TokenRatio};
use skillc_manifest::Mode;
use skillc_text::format::{format_count, format_number, format_truncated_list};

use super::{format_bundled_files, format_time_ago};
use crate::manifest_file::ManifestFile;
use crate::terminal::{BOLD, DIM, apply_style, escape_control_chars};

const MAX_NAMES_SHOWN: usize = 8;

pub struct ExplanationRenderer<'a> {
    pub file: &'a ManifestFile,
    pub ratio: TokenRatio,
    pub uses: &'a BTreeMap<String, SkillUsage>,
    pub now: Duration,
}

impl ExplanationRenderer<'_> {
    pub fn render_item(&self, explanation: &ItemExplanation) -> String {
        let row = explanation.row;
        let plugin = row.plugin.as_ref().map(|id| format!(" of the plugin {id}"));
        let summary = format!("{} {}{}", row.mode, row.kind, plugin.unwrap_or_default());
        let rejections = explanation.rejected_mode.iter();
        let rejections =
            rejections.map(|(requested_mode, cause)| match *requested_mode == row.mode {
                true => format!("installed, as {cause}"),
                false => format!("not {requested_mode}, as {cause}"),
            });
        let effective = explanation
            .effective_modes
            .iter()
            .map(|(harness, mode)| (mode.to_string(), get_harness_title(harness)));
        let file = row.path.as_ref().map_or("missing".to_owned(), |path| self.format_path(path));
        let source = explanation.source.iter().map(|source| format!("the source {source}"));
        let describe_group = |name| match row.mode {
            Mode::Lazy => format!("the stub {name}"),
            _ => format!("{name}, in the managed block of instructions"),
        };
        let load_time = if row.mode == Mode::Inline { "in every request" } else { "on activation" };
        let body = format!(
            "about {} {load_time}; {}",
            format_count(
                self.ratio.estimate_tokens(explanation.activation_size.body_chars),
                "token"
            ),
            format_bundled_files(&explanation.activation_size)
        );
        let rows = [
            ("Because", self.format_reason(&explanation.reason)),
            ("Stays", rejections.collect()),
            (
                "Limit",
                explanation
                    .description_limit
                    .iter()
                    .flat_map(|limit| self.format_reason(limit))
                    .collect(),
            ),
            ("Groups", row.groups.clone()),
            ("Behind", explanation.text_groups.iter().map(describe_group).collect()),
            ("Harnesses", group_by_fact(effective)),
            ("Scopes", self.format_scopes(&explanation.scopes)),
            ("File", vec![file]),
            ("In roots", self.format_paths(&explanation.entries)),
            ("Came from", source.chain(self.format_paths(&explanation.original_paths)).collect()),
            ("Refers to", format_references(&explanation.refers_to)),
            ("Named by", format_references(&explanation.referred_to_by)),
            ("Cost", format_listing_costs(&row.listing_costs).into_iter().chain([body]).collect()),
            (
                "Used",
                (row.kind != ItemKind::Agent)
                    .then(|| self.format_usage(row.find_usage(self.uses)))
                    .into_iter()
                    .collect(),
            ),
        ];
        render_fields(&row.name, &summary, rows)
    }

    pub fn render_group(&self, explanation: &GroupExplanation) -> String {
        let mode = explanation.mode.map(|mode| format!("{mode} ")).unwrap_or_default();
        let members = explanation.members.iter().map(|(mode, names)| {
            format!(
                "{} {mode}: {}",
                format_number(names.len()),
                format_truncated_list(names, MAX_NAMES_SHOWN)
            )
        });
        let has_stub = !explanation.entries.is_empty() || !explanation.listing_costs.is_empty();
        let rows = [
            ("Because", self.format_reason(&explanation.reason)),
            ("Members", members.collect()),
            ("Scopes", self.format_scopes(&explanation.scopes)),
            ("Stub", self.format_paths(explanation.entries)),
            (
                "Its cost",
                if has_stub { format_listing_costs(explanation.listing_costs) } else { Vec::new() },
            ),
        ];
        render_fields(explanation.name, &format!("{mode}{}", explanation.kind), rows)
    }

    fn format_reason(&self, reason: &Reason) -> Vec<String> {
        let Some(line) = reason.line else { return vec![reason.text.clone()] };
        let quoted = self.file.text.lines().nth(line as usize - 1).unwrap_or_default();
        let quoted = mask_credentials(quoted.trim_start_matches('\u{feff}').trim());
        vec![format!("{} ({}:{line})", reason.text, self.file.display_path), format!("> {quoted}")]
    }

    fn format_scopes(&self, scopes: &[ScopeAssignment]) -> Vec<String> {
        let line = |scope: &ScopeAssignment| {
            let line = scope.line.map(|line| format!(" (line {line})")).unwrap_or_default();
            let mode = scope.mode.map_or("hidden", Mode::as_str);
            format!("{mode} in {}{line}", self.format_path(&scope.directory))
        };
        scopes.iter().map(line).collect()
    }

    fn format_usage(&self, skill_use: Option<&SkillUsage>) -> String {
        let Some(skill_use) = skill_use else {
            return "never, according to the clients' logs".to_owned();
        };
        format!(
            "{} in {}, last {}",
            format_count(skill_use.count_uses(), "time"),
            format_count(skill_use.session_count, "conversation"),
            format_time_ago(skill_use.last_used, self.now)
        )
    }

    fn format_paths(&self, paths: &[Utf8PathBuf]) -> Vec<String> {
        paths.iter().map(|path| self.format_path(path)).collect()
    }

    fn format_path(&self, path: &Utf8PathBuf) -> String {
        self.file.directories.format_path(path)
    }
}

fn render_fields<const N: usize>(
    name: &str,
    summary: &str,
    rows: [(&str, Vec<String>); N],
) -> String {
    let mut output = format!("{}: {}\n", apply_style(BOLD, name), escape_control_chars(summary));
    for (label, lines) in rows {
        for (index, line) in lines.iter().enumerate() {
            let label = apply_style(DIM, format!("{:9}", if index == 0 { label } else { "" }));
            output += &format!("  {label}  {}\n", escape_control_chars(line).replace('\n', " "));
        }
    }
    output
}

fn format_listing_costs(costs: &[ListingCost]) -> Vec<String> {
    if costs.is_empty() {
        return vec!["no entry in any listing".to_owned()];
    }
    group_by_fact(costs.iter().map(|costs| {
        let status = match costs.status {
            EntryStatus::Full => "",
            EntryStatus::Truncated => ", truncated,",
            EntryStatus::NameOnly => ", for its name,",
            EntryStatus::DescriptionDropped => ", as the client drops its description,",
            EntryStatus::Dropped => ", as the client drops it,",
        };
        (
            format!("about {} a request{status}", format_count(costs.tokens, "token")),
            get_harness_title(costs.harness),
        )
    }))
}

/// Returns one line per distinct fact, naming the harnesses to which it applies.
fn group_by_fact<'a>(rows: impl Iterator<Item = (String, &'a str)>) -> Vec<String> {
    let mut harnesses_by_fact = BTreeMap::<_, Vec<_>>::new();
    rows.for_each(|(fact, harness)| harnesses_by_fact.entry(fact).or_default().push(harness));
    harnesses_by_fact
        .iter()
        .map(|(fact, harnesses)| format!("{fact} in {}", harnesses.join(", ")))
        .collect()
}

fn format_references(by_kind: &BTreeMap<ReferenceKind, Vec<&str>>) -> Vec<String> {
    let line = |(kind, names): (&ReferenceKind, &Vec<&str>)| {
        let kind_label = match kind {
            ReferenceKind::SiblingPath => "a ../ path",
            ReferenceKind::InstallPath => "install path",
            ReferenceKind::Name => "name",
        };
        format!("{} (by {kind_label})", format_truncated_list(names, MAX_NAMES_SHOWN))
    };
    by_kind.iter().map(line).collect()
}

fn get_harness_title(id: &str) -> &str {
    Harness::find_by_id(id).map_or(id, |harness| harness.title)
}
