//! The YAML frontmatter of a skill, agent or command: lenient parsing, per-client parsing, and
//! single-key edits.

mod block;
pub(crate) mod dialect;
mod edit;
mod encoding;
mod lenient;
mod per_client;
mod plain_lines;
pub(crate) mod repair;
mod restore;
mod yaml;

pub(crate) use block::{FrontmatterBlock, strip_quotes};
pub(crate) use dialect::Dialect;
pub use edit::{SpliceError, quote_scalar, remove_key, remove_name, set_description, set_flag};
pub use encoding::{EditableText, decode_text};
pub use lenient::Frontmatter;
pub(crate) use lenient::derive_description;
pub(crate) use per_client::ClientFrontmatter;
pub use per_client::MAX_DOCUMENT_BYTES;
pub use restore::restore_key;
pub(crate) use yaml::{Document, Value, is_truthy_text};

#[cfg(test)]
mod tests;
