//! The `skillc` command: the only code that reads the environment or prints.

#![cfg_attr(not(test), deny(clippy::disallowed_methods))]

mod apply_flow;
mod args;
mod cache_refresh;
mod commands;
mod compiler;
mod exit;
mod fetch;
mod files;
mod item_query;
mod managed_project;
mod manifest_file;
mod pin_prompt;
mod progress;
mod render;
mod session;
mod shared_args;
mod source_mode;
mod terminal;
mod threads;
mod usage;
mod wrap;
mod write_lock;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = args::Cli::parse();
    threads::start_thread_pool();
    match args::run_command(cli) {
        Ok(status) => status.into(),
        Err(error) => error.print_error(),
    }
}
