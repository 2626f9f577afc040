//! `skillc cost`.

mod chain;
mod page;

use camino::{Utf8Path, Utf8PathBuf};
use clap::builder::RangedU64ValueParser;
use serde_json::json;
use skillc_analysis::cost::activation::ActivationStats;
use skillc_analysis::cost::{self, Cost, CostEstimator, measured};
use skillc_analysis::drift;
use skillc_core::item::SKILL_FILE;
use skillc_disk::{FileType, Snapshot, history};
use skillc_harness::{Harness, Listing, ListingQuery};

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::session::Session;
use crate::shared_args::create_harness_parser;
use crate::{render, terminal, usage};

#[derive(clap::Args, Default)]
#[command(group = clap::ArgGroup::new("view"))]
#[command(after_help = "Needs no manifest. Token counts are estimates; character counts are exact.

Examples:
  skillc cost                              what is sent from this directory
  skillc cost ~/Downloads/some-plugin      what installing it would add
  skillc cost --harness claude --listing   the entries themselves
  skillc cost --chain spec review ship     a workflow's bodies together
  skillc cost --html cost.html             a treemap, before and after")]
pub struct Args {
    /// A skill, collection or plugin to measure as if it alone were installed
    path: Option<Utf8PathBuf>,
    /// Only this harness [default: those that are set up here]
    #[arg(long, value_name = "H", value_parser = create_harness_parser(), hide_possible_values = true)]
    harness: Option<&'static Harness>,
    /// The model, which sets the budget and the token ratio [default: the harness's own]
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The context window, in tokens [default: the model's]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=1_000_000_000))]
    context: Option<usize>,
    /// Print the entries exactly as the harness sends them, without its built-in skills
    #[arg(long, group = "view", requires = "harness", conflicts_with = "json")]
    listing: bool,
    /// Measure the bodies of these skills, loaded in one conversation
    #[arg(long, group = "view", value_name = "NAME", num_args = 1..)]
    chain: Vec<String>,
    /// Show the listings that a client recorded before and after the last apply
    #[arg(long, group = "view", conflicts_with = "path")]
    measured: bool,
    /// Write one self-contained page, with a treemap and a table
    #[arg(long, group = "view", value_name = "FILE", conflicts_with = "json")]
    html: Option<Utf8PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run_cost(session: &Session, args: &Args) -> CommandResult {
    let snapshot = Snapshot::new();
    let estimator = args.create_estimator(session, &snapshot)?;
    if args.measured {
        return print_measured(session, args, &estimator, &snapshot);
    }
    let listings = estimator.compute_listings(&snapshot);
    let is_empty = |listing: &Listing| {
        listing.entries.is_empty() && listing.agents.is_empty() && listing.rejected.is_empty()
    };
    if let Some(candidate_directory) =
        estimator.candidate_directory.as_ref().filter(|_| listings.iter().all(is_empty))
    {
        let directory = session.user_directories.format_path(candidate_directory);
        terminal::print_stderr(&terminal::escape_control_chars(format!(
            "Nothing in {directory} would be listed."
        )));
    }
    if args.listing {
        terminal::print_verbatim(&listings[0].format_text());
    } else if !args.chain.is_empty() {
        let query = chain::ChainQuery {
            names: &args.chain,
            harness: args.harness,
            includes_hidden: args.path.is_none(),
            json: args.json,
        };
        chain::print_chain_cost(session, &query, &listings, &snapshot)?;
    } else if let Some(file) = &args.html {
        page::write_html_report(
            session,
            &estimator,
            &snapshot,
            &format_title(session, &estimator),
            file,
        )?;
    } else {
        print_report(session, args, &estimator, &listings, &snapshot);
    }
    Ok(ExitStatus::Success)
}

/// Renders the current cost, a few lines per harness.
pub fn render_cost_summary(session: &Session) -> CommandResult<String> {
    let (args, snapshot) = (Args::default(), Snapshot::new());
    let estimator = args.create_estimator(session, &snapshot)?;
    let costs = estimator.compute_costs(&estimator.compute_listings(&snapshot));
    Ok(render::cost::render_summary(&format_title(session, &estimator), &costs)
        + get_no_client_note(session, &args, &snapshot))
}

impl Args {
    fn create_estimator<'a>(
        &'a self,
        session: &'a Session,
        snapshot: &Snapshot,
    ) -> CommandResult<CostEstimator<'a>> {
        let detect_harnesses = || cost::list_default_harnesses(&session.env, snapshot);
        Ok(CostEstimator {
            query: ListingQuery {
                cwd: Some(&session.cwd),
                model: self.model.as_deref(),
                context_tokens: self.context,
                ..ListingQuery::from_env(&session.env)
            },
            harnesses: self.harness.map_or_else(detect_harnesses, |harness| vec![harness]),
            candidate_directory: self
                .path
                .as_ref()
                .map(|path| resolve_directory_argument(session, path, snapshot))
                .transpose()?,
        })
    }
}

fn resolve_directory_argument(
    session: &Session,
    argument: &Utf8Path,
    snapshot: &Snapshot,
) -> CommandResult<Utf8PathBuf> {
    let directory = snapshot.resolve_entry(&session.resolve_argument(argument)).and_then(|entry| {
        match entry.get_file_type() {
            FileType::Directory => Some(entry.get_path().to_owned()),
            _ if entry.get_name() == SKILL_FILE => {
                entry.get_path().parent().map(Utf8Path::to_owned)
            }
            _ => None,
        }
    });
    let fix = "pass the directory of a skill, a collection or a plugin; `skillc why NAME` shows the cost of an installed skill";
    directory.ok_or_else(|| CommandError::new(format!("{argument} is not a directory"), fix))
}

fn print_report(
    session: &Session,
    args: &Args,
    estimator: &CostEstimator,
    listings: &[Listing],
    snapshot: &Snapshot,
) {
    let costs = estimator.compute_costs(listings);
    // The logs say nothing about a directory that is not installed.
    let drifts = match estimator.candidate_directory {
        Some(_) => Vec::new(),
        None => drift::detect_drift(
            &estimator.harnesses,
            &usage::load_usage(session),
            snapshot,
            &session.env,
        ),
    };
    let uncounted = estimator.list_uncounted_sources(snapshot);
    if args.json {
        let to_json = |((cost, listing), sources): ((&Cost, &Listing), _)| {
            let mut value = json!(cost);
            value["stages"] = json!(ActivationStats::from_listing(listing, snapshot));
            value["uncounted"] = json!(sources);
            value
        };
        let harnesses: Vec<_> = costs.iter().zip(listings).zip(&uncounted).map(to_json).collect();
        let directory = estimator.candidate_directory.as_ref().unwrap_or(&session.cwd);
        return terminal::print_json(
            &json!({ "folder": directory, "harnesses": harnesses, "drift": drifts }),
        );
    }
    let mut text = render::cost::render_summary(&format_title(session, estimator), &costs);
    // Only one harness's details fit on one screen.
    let get_priority = |(cost, _): &(&Cost, _)| (!cost.warnings.is_empty(), cost.tokens);
    if let Some((cost, listing)) = costs.iter().zip(listings).max_by_key(get_priority) {
        let activation_stats = ActivationStats::from_listing(listing, snapshot);
        text +=
            &render::cost::render_details(cost, &activation_stats, listing.ratio, costs.len() > 1);
    }
    text += &render::plugin_costs::render_plugin_ranking(&costs);
    text += &render::plugin_costs::render_uncounted_sources(&costs, &uncounted);
    if !drifts.is_empty() {
        let findings = drift::build_findings(&drifts, &session.user_directories);
        text += &format!("\n{}\n", render::findings::render_findings(&findings, true).trim_end());
    }
    terminal::print_stdout(&(text + get_no_client_note(session, args, snapshot)));
}

fn print_measured(
    session: &Session,
    args: &Args,
    estimator: &CostEstimator,
    snapshot: &Snapshot,
) -> CommandResult {
    let mut usage = usage::load_usage(session);
    usage.sessions.retain(|logged| args.harness.is_none_or(|h| h.id == logged.harness));
    let last_apply_time = history::read_latest_time(&session.user_directories.state_directory)?;
    let predict = |harness, directory: &Utf8Path| {
        estimator.compute_listing(harness, snapshot, Some(directory))
    };
    let measured = measured::measure_cost(&usage, last_apply_time, &session.cwd, predict);
    match measured {
        _ if args.json => terminal::print_json(&measured),
        Some(measured) => {
            terminal::print_stdout(&render::measured::render_measured(&measured, session))
        }
        None => terminal::print_stderr(
            "No listing is recorded here. A client that records one does so as a conversation starts.",
        ),
    }
    Ok(ExitStatus::Success)
}

fn format_title(session: &Session, estimator: &CostEstimator) -> String {
    let format_path = |path| session.user_directories.format_path(path);
    match &estimator.candidate_directory {
        Some(directory) => {
            format!("What {} alone would add to every request", format_path(directory))
        }
        None => format!("Sent with every request from {}", format_path(&session.cwd)),
    }
}

fn get_no_client_note(session: &Session, args: &Args, snapshot: &Snapshot) -> &'static str {
    match args.harness.is_none()
        && cost::list_installed_harnesses(&session.env, snapshot).is_empty()
    {
        true => "\nNo agent client is set up here, so this is what each would send.\n",
        false => "",
    }
}
