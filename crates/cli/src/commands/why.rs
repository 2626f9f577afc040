//! `skillc why`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skillc_analysis::explain::{self, GroupExplanation, ItemExplanation};
use skillc_harness::usage::SkillUsage;

use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::item_query::{self, ItemQuery};
use crate::render::explanation::ExplanationRenderer;
use crate::session::Session;
use crate::{terminal, usage};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc why gws-gmail          a skill, an agent or a command
  skillc why google-workspace   a group, or its stub")]
pub struct Args {
    /// A skill, agent, command, group or stub
    name: String,
    /// Print JSON: a list, since several things may have the name
    #[arg(long)]
    json: bool,
}

pub fn run_why(session: &Session, args: &Args) -> CommandResult {
    let queries = ItemQuery::load_all(session, None)?;
    let all_matches: Vec<_> =
        queries.iter().map(|query| NameMatches::find_matches(query, &args.name)).collect();
    if all_matches.iter().all(|matches| matches.group.is_none() && matches.items.is_empty()) {
        let names = item_query::list_rows(&queries).map(|row| row.name.as_str());
        let text_groups = queries.iter().flat_map(|query| &query.analysis.resolution.text_groups);
        let groups = queries.iter().flat_map(ItemQuery::list_group_names);
        let known_names =
            names.chain(groups).chain(text_groups.map(|text_group| text_group.name.as_str()));
        return Err(CommandError::from_unknown_name("skill or group", &args.name, known_names));
    }
    let uses = usage::load_usage(session).aggregate_by_skill();
    if args.json {
        let outputs: Vec<_> =
            all_matches.iter().flat_map(|matches| matches.to_json(&uses)).collect();
        terminal::print_json(&outputs);
    } else {
        let outputs: Vec<_> =
            all_matches.iter().flat_map(|matches| matches.render_texts(&uses, session)).collect();
        terminal::print_stdout(&outputs.join("\n"));
        item_query::warn_if_unapplied(&queries);
    }
    Ok(ExitStatus::Success)
}

/// The group and items that have the requested name under one manifest.
struct NameMatches<'a> {
    query: &'a ItemQuery,
    group: Option<GroupExplanation<'a>>,
    items: Vec<ItemExplanation<'a>>,
}

impl<'a> NameMatches<'a> {
    fn find_matches(query: &'a ItemQuery, name: &'a str) -> Self {
        let ItemQuery { file, analysis, item_table } = query;
        let items = item_table
            .find_by_name(name)
            .into_iter()
            .map(|row| explain::explain_item(analysis, row));
        let group = explain::explain_group(&file.manifest, analysis, item_table, name);
        Self { query, group, items: items.collect() }
    }

    fn to_json(&self, uses: &BTreeMap<String, SkillUsage>) -> Vec<Value> {
        let items = self.items.iter().map(|item| {
            let mut value = json!(item);
            value["used"] = json!(item.row.find_usage(uses));
            value
        });
        self.group.iter().map(|group| json!(group)).chain(items).collect()
    }

    fn render_texts(&self, uses: &BTreeMap<String, SkillUsage>, session: &Session) -> Vec<String> {
        let ItemQuery { file, item_table, .. } = self.query;
        let renderer = ExplanationRenderer {
            file,
            ratio: item_table.ratio,
            uses,
            now: session.get_current_time(),
        };
        let group = self.group.iter().map(|group| renderer.render_group(group));
        group.chain(self.items.iter().map(|item| renderer.render_item(item))).collect()
    }
}
