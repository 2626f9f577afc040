//! Tests the manifest and lockfile parsers and the manifest editor through their public functions.

mod accepted;
mod edit;
mod lock;
mod mutation;
mod rejected;

use skillc_manifest::{self as manifest, Diagnostic, Manifest};

fn render_errors(errors: &[Diagnostic], text: &str) -> String {
    errors
        .iter()
        .map(|error| error.render_report("skills.kdl", text, false))
        .collect::<Vec<_>>()
        .join("\n\n")
}

#[track_caller]
fn parse_valid_manifest(text: &str) -> Manifest {
    manifest::parse_manifest(text)
        .unwrap_or_else(|errors| panic!("{}", render_errors(&errors, text)))
}

/// Parses `text` and returns the manifest's debug representation without spans.
#[track_caller]
fn format_without_spans(text: &str) -> String {
    let debug_text = format!("{:?}", parse_valid_manifest(text));
    debug_text
        .split("Span { bytes")
        .map(|part| part.trim_start_matches(|c: char| ": .,line0123456789".contains(c)))
        .collect()
}
