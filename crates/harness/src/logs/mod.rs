//! Log parsing that all clients share.

pub(crate) mod event;
pub(crate) mod files;
pub(crate) mod hash;
pub(crate) mod listing;
pub(crate) mod log;
pub(crate) mod reads;
pub(crate) mod record;
pub(crate) mod run_id;
