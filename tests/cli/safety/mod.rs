//! Default settings must not lose content, disclose a secret or falsely report success.

mod concurrent_edits;
mod disclosure;
mod false_success;
mod overlay_edits;
mod permissions;
mod spellings;
