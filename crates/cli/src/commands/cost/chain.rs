//! `skillc cost --chain`.

use serde_json::{Value, json};
use skillc_analysis::cost::activation::ActivationSize;
use skillc_disk::Snapshot;
use skillc_harness::{Harness, Listing};

use crate::exit::{CommandError, CommandResult, ignore_manifest_error};
use crate::item_query::{self, ItemQuery};
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::{render, terminal};

pub struct ChainQuery<'a> {
    pub names: &'a [String],
    pub harness: Option<&'static Harness>,
    /// False if the skills come from a directory argument instead of the roots.
    pub includes_hidden: bool,
    pub json: bool,
}

pub fn print_chain_cost(
    session: &Session,
    query: &ChainQuery,
    listings: &[Listing],
    snapshot: &Snapshot,
) -> CommandResult<()> {
    let listed_skills =
        listings.iter().flat_map(|listing| listing.entries.iter().chain(&listing.agents));
    let listed_skills = listed_skills.map(|entry| (entry.name.as_str(), &entry.canonical_path));
    let is_listed =
        |name: &String| listed_skills.clone().any(|(skill_paths, _)| skill_paths == name);
    let queries = match !query.includes_hidden || query.names.iter().all(is_listed) {
        true => Vec::new(),
        false => query_hidden_skills(session, query)?,
    };
    let other_skills = item_query::list_rows(&queries)
        .filter_map(|row| Some((row.name.as_str(), row.path.as_ref()?)));
    let skill_paths: Vec<_> = listed_skills.chain(other_skills).collect();
    let mut chain_skills: Vec<(&str, ActivationSize)> = Vec::new();
    for name in query.names {
        let found = skill_paths.iter().find(|(skill_paths, _)| skill_paths == name);
        let build_unknown_skill_error = || {
            CommandError::from_unknown_name(
                "skill",
                name,
                skill_paths.iter().map(|&(name, _)| name),
            )
        };
        let document = found
            .and_then(|(_, path)| snapshot.resolve_entry(path))
            .ok_or_else(build_unknown_skill_error)?;
        // A body is loaded once, however many times the chain names it.
        if chain_skills.iter().all(|(existing_name, _)| existing_name != name) {
            chain_skills.push((name, ActivationSize::from_document(&document, snapshot)));
        }
    }
    let total = chain_skills.iter().map(|&(_, size)| size).sum();
    if query.json {
        terminal::print_json(&build_json(&chain_skills, total, listings));
    } else {
        terminal::print_stdout(&render::cost::render_chain(&chain_skills, total, listings));
    }
    Ok(())
}

fn query_hidden_skills(session: &Session, query: &ChainQuery) -> CommandResult<Vec<ItemQuery>> {
    if let Some(queries) = ignore_manifest_error(ItemQuery::load_all(session, query.harness)) {
        return Ok(queries);
    }
    // An eject plan locates the library without a manifest.
    Ok(vec![ItemQuery::from_manifest(
        session,
        ManifestFile::create_empty(session)?,
        |compiler| compiler.analyze_without_rules(),
        query.harness,
    )?])
}

fn build_json(
    chain_skills: &[(&str, ActivationSize)],
    total: ActivationSize,
    listings: &[Listing],
) -> Value {
    let skill_to_json = |(name, size): &(&str, ActivationSize)| {
        let mut value = json!(size);
        value["name"] = json!(name);
        value
    };
    let harness_to_json = |listing: &Listing| {
        json!({
            "harness": listing.harness.id,
            "tokens": listing.ratio.estimate_tokens(total.body_chars),
            "context_tokens": listing.context_tokens,
        })
    };
    json!({
        "skills": chain_skills.iter().map(skill_to_json).collect::<Vec<_>>(),
        "body_chars": total.body_chars,
        "harnesses": listings.iter().map(harness_to_json).collect::<Vec<_>>(),
    })
}
