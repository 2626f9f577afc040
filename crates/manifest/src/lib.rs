//! Parses and edits the manifest, `skills.kdl`.
//!
//! Text is split into tokens (`lexer`) and parsed into nodes (`parser`). The nodes are validated
//! (`schema`), and the valid ones are decoded into the model (`decode`, `value`, `source`). Each
//! stage continues after an error, so that all errors are reported together.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod decode;
mod diagnostic;
pub mod edit;
mod lexer;
mod limits;
mod literal;
pub mod mode_edit;
mod model;
pub mod name;
mod parser;
mod pipeline;
mod schema;
mod source;
mod text_edit;
mod value;

pub use diagnostic::{
    Diagnostic, find_closest_match, format_suggestion, sanitize_and_truncate, sort_and_limit_errors,
};
pub use limits::{MAX_BYTES, MAX_ERRORS};
pub use literal::{quote_if_needed, quote_string};
pub use model::{
    BodyLimit, Budget, DEFAULT_STUB, Exception, Group, GroupIndex, ListingLimit, Location,
    ManagementTarget, Manifest, Mode, Pattern, Scope, ScopeIndex, ScopeUse, Source, Span, Spanned,
};
pub use parser::find_conflict_marker;
pub use pipeline::parse_manifest;
