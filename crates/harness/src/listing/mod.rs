//! What a harness sends with every request, and the components shared by the client models.

mod candidate;
pub(crate) mod collation;
mod compare;
pub(crate) mod context;
pub(crate) mod description_format;
pub(crate) mod entry;
pub(crate) mod filter;
pub(crate) mod instructions;
pub(crate) mod model;
pub(crate) mod status;
pub(crate) mod uncounted;
pub(crate) mod walk;
pub(crate) mod warnings;

#[cfg(test)]
mod tests;
