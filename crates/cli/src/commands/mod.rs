//! One module for each command.

pub mod add;
pub mod apply;
pub mod check;
pub mod cost;
pub mod docs;
pub mod doctor;
pub mod eject;
pub mod eval;
pub mod find;
pub mod hook;
pub mod init;
pub mod list;
pub mod log;
pub mod mode;
pub mod overview;
pub mod plan;
pub mod remove;
pub mod scope;
pub mod undo;
pub mod update;
pub mod why;
