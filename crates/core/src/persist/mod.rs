//! The last steps of a plan, which write the lock and the state.

mod lock_file;
mod state_file;

pub(crate) use self::lock_file::{delete_lock_file, update_lock_file};
pub(crate) use self::state_file::{delete_state, write_state};
