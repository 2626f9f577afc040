//! Lazy skills are found through the search index and keep their explicit invocation, with no prompt.

use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::fixtures::{create_environment, format_description, format_skill, install_skill};
use crate::conformance::binary::HARNESSES;
use crate::conformance::client::Client;
use crate::conformance::environment::{ClientEnvironment, PROJECT};
use crate::conformance::script::Action::{Load, Read, Search};
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

const MOVED: &str = "knot-bowline";
/// It uses `$ARGUMENTS`, so it stays installed.
const INSTALLED: &str = "knot-hitch";
/// It has `disable-model-invocation`, so it stays installed and is not indexed.
const USER_ONLY: &str = "knot-noose";
const STUB: &str = "knots";

pub(super) fn check_search_and_invocation(suite: &mut ConformanceSuite) -> Result<()> {
    let home = TempHome::new(None)?;
    install_skill(&home, MOVED, "Make a small loop first.")?;
    install_skill(&home, INSTALLED, "Tie it around $ARGUMENTS.")?;
    install_skill(&home, USER_ONLY, "")?;
    let text = format_skill(USER_ONLY, "Ask first.");
    let text = text.replacen("---\n", "---\ndisable-model-invocation: true\n", 1);
    home.write_file(format!(".agents/skills/{USER_ONLY}/SKILL.md"), text)?;
    let user_only_document =
        home.root.join(format!(".local/share/skillc/library/{USER_ONLY}/SKILL.md"));
    let environment = create_environment(&home, PROJECT)?;
    let manifest = format!("{}group {STUB} mode=lazy {{ skills \"knot-*\" }}\n", *HARNESSES);
    let applied = suite.skillc.apply_manifest(&environment, &manifest)?;

    for client in suite.clients.clone() {
        let stub = home.root.join(client.driver.root_parent).join("skills").join(STUB);
        let index = find_index_directory(&stub.join("SKILL.md"), client)?;
        let documents = [find_document(&index, MOVED)?, find_document(&index, INSTALLED)?];
        let mut actions = vec![Load(stub)];
        for (name, document) in [MOVED, INSTALLED].into_iter().zip(&documents) {
            let (pattern, expected) = (format!("name {name}"), format_description(name));
            actions.extend([
                Search { directory: index.clone(), pattern, expected },
                Read(document.clone()),
            ]);
        }
        let mut run = suite.run_client(client, &environment, Some(&applied), &actions)?;
        run.check_names(&[STUB]);
        for (name, document) in [MOVED, INSTALLED, USER_ONLY]
            .into_iter()
            .zip(documents.iter().chain([&user_only_document]))
        {
            run.differences.extend(check_invocation(suite, client, &environment, name, document)?);
        }
        suite.report_result("search and invocation", client, &run.capture, &run.differences);
    }
    Ok(())
}

/// Invokes the skill `name` as a user does. The first request must hold the arguments, and either
/// the skill's text or the path of its `document`.
fn check_invocation(
    suite: &ConformanceSuite,
    client: Client,
    environment: &ClientEnvironment,
    name: &str,
    document: &Utf8Path,
) -> Result<Option<String>> {
    if client.driver.invocation_prefix.is_empty() {
        return Ok(None);
    }
    let prompt = format!("{}{name} mooring-post", client.driver.invocation_prefix);
    let request = suite.runner.run_with_prompt(client, environment, &prompt, &[])?.get_turn_text(0);
    let has_skill =
        request.contains(&format!("End of {name}.")) || request.contains(document.as_str());
    Ok((!has_skill || !request.contains("mooring-post"))
        .then(|| format!("`{prompt}` did not send the skill and its arguments")))
}

/// The directory that `stub` tells `client` to search. Of several, each follows its readers' titles.
pub(super) fn find_index_directory(stub: &Utf8Path, client: Client) -> Result<Utf8PathBuf> {
    let text = fs::read_to_string(stub).with_context(|| format!("cannot read {stub}"))?;
    let rest = text.split_once(client.get_harness().title).map_or(&*text, |(_, rest)| rest);
    let path = rest.split('`').find(|part| part.starts_with('/') && part.contains("/build/index"));
    Ok(path.with_context(|| format!("{stub} names no search index"))?.into())
}

/// The path on the line of the skill `name` in the index in `directory`.
pub(super) fn find_document(directory: &Utf8Path, name: &str) -> Result<Utf8PathBuf> {
    let mut text = String::new();
    for entry in directory.read_dir_utf8().with_context(|| format!("cannot list {directory}"))? {
        text += &fs::read_to_string(entry?.path())?;
    }
    let suffix = format!("/{name}/SKILL.md");
    let path =
        text.split(['`', ' ', '\n']).find(|word| word.starts_with('/') && word.ends_with(&suffix));
    Ok(path.with_context(|| format!("the index in {directory} has no path for {name}"))?.into())
}
