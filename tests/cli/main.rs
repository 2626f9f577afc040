//! End-to-end tests of the binary, each in an isolated home directory.

mod budgets;
mod cases;
mod claude_plugin;
mod cli_behavior;
mod concurrency;
mod conversation_logs;
mod cost;
mod crashes;
mod doctor;
mod findings;
mod formats;
mod home;
mod indexes;
mod init;
mod lazy;
mod lookup;
mod modes;
mod output_format;
mod plugins;
mod project;
mod prompt;
mod properties;
mod safety;
mod search_index;
mod siblings;
mod sources;
