//! An approximate model, for clients whose listing is not checked against the real client.

mod behavior;
mod client;
mod table;

pub(crate) use table::GENERIC_CLIENTS;
