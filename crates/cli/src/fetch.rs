//! Fetches sources concurrently.

use std::thread;

use camino::Utf8Path;
use skillc_core::options::Checkouts;
use skillc_core::sources::FetchRequest;
use skillc_disk::git::{self, FetchError, Prompts};
use skillc_manifest::{Diagnostic, Manifest, Spanned};
use skillc_text::format::format_truncated_list;

use crate::terminal::{self, escape_control_chars};

/// Fetching is network-bound, so the limit is independent of the CPU count.
const MAX_CONCURRENT_FETCHES: usize = 8;

/// Returns every checkout, or a diagnostic for each source that failed.
pub fn fetch_all(
    cache_directory: &Utf8Path,
    requests: &[FetchRequest],
    offline: bool,
) -> Result<Checkouts, Vec<Diagnostic>> {
    if !requests.is_empty() && !offline {
        let names = format_truncated_list(
            requests.iter().map(|fetch| &fetch.source.value),
            MAX_CONCURRENT_FETCHES,
        );
        terminal::print_stderr(&escape_control_chars(format!("Fetching {names}...")));
    }
    let fetch_source = |fetch: &FetchRequest, prompts| {
        let request = git::FetchRequest {
            url: &fetch.url,
            rev: fetch.rev.as_deref(),
            commit: fetch.commit.as_deref(),
            previous_commit: fetch.previous_commit.as_deref(),
            is_update: fetch.is_update,
            offline,
            prompts,
        };
        git::fetch_checkout(cache_directory, &request)
    };
    // Concurrent prompts would read each other's answers and send a password to the wrong host.
    let prompts = if requests.len() > 1 { Prompts::Disabled } else { Prompts::Enabled };
    let mut results = Vec::new();
    for batch in requests.chunks(MAX_CONCURRENT_FETCHES) {
        thread::scope(|scope| {
            let handles: Vec<_> =
                batch.iter().map(|fetch| scope.spawn(|| fetch_source(fetch, prompts))).collect();
            results.extend(
                handles.into_iter().map(|thread| thread.join().expect("fetching does not panic")),
            );
        });
    }
    let (mut checkouts, mut errors) = (Checkouts::new(), Vec::new());
    for (fetch, mut result) in requests.iter().zip(results) {
        let name = &fetch.source.value;
        if prompts == Prompts::Disabled && matches!(result, Err(FetchError::Unreachable { .. })) {
            terminal::print_stderr(&escape_control_chars(format!(
                "Retrying {name} with authentication..."
            )));
            result = fetch_source(fetch, Prompts::Enabled);
        }
        match result {
            Ok(checkout) => drop(checkouts.insert(name.clone(), checkout)),
            Err(error) => errors.push(to_diagnostic(&fetch.source, &error)),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    if !requests.is_empty() && !offline {
        // A failure to prune only wastes disk space.
        let commits =
            checkouts.values().flat_map(|it| [Some(it.get_commit()), it.get_previous_commit()]);
        let _ = git::prune_cache(cache_directory, &commits.flatten().collect::<Vec<_>>());
    }
    Ok(checkouts)
}

/// Fetches the submodules and LFS content that a compilation found missing, one at a time since
/// each may ask for a login. Returns whether there were any, so that it must be repeated.
pub fn fetch_missing_content(
    manifest: &Manifest,
    checkouts: &Checkouts,
) -> Result<bool, Diagnostic> {
    let mut has_fetched = false;
    for name in manifest.sources.iter().map(|source| &source.name) {
        if let Some(checkout) = checkouts.get(&name.value) {
            has_fetched |=
                checkout.fetch_missing_content().map_err(|error| to_diagnostic(name, &error))?;
        }
    }
    Ok(has_fetched)
}

/// The manifest's line is not quoted: it may hold a token.
fn to_diagnostic(source: &Spanned<String>, error: &FetchError) -> Diagnostic {
    let (name, line) = (&source.value, source.span.line);
    Diagnostic::from_title(format!("source `{name}` (line {line}): {error}"))
        .with_fix(error.get_hint())
}
