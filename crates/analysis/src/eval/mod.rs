//! The cases, scores and report of `skillc eval`.

pub mod cases;
pub mod report;
pub mod scoring;
pub mod suggestion;
