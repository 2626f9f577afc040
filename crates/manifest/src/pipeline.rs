//! Runs the parsing stages in order.

use crate::{Diagnostic, Manifest, decode, parser, schema, sort_and_limit_errors};

/// Parses `text`, or returns its errors sorted by position. Spans index the unmodified `text`.
pub fn parse_manifest(text: &str) -> Result<Manifest, Vec<Diagnostic>> {
    let (nodes, mut errors) = parser::parse_document(text)?;
    let mut semantic_errors = Vec::new();
    let nodes = schema::validate_nodes(nodes, &mut semantic_errors);
    let manifest = decode::decode_manifest(&nodes, &mut semantic_errors);

    // Later errors on a line with a syntax error are unreliable, so discard them.
    semantic_errors.retain(|error| {
        !errors.iter().any(|syntax_error| syntax_error.get_line_number() == error.get_line_number())
    });
    errors.append(&mut semantic_errors);
    if errors.is_empty() { Ok(manifest) } else { Err(sort_and_limit_errors(errors)) }
}
