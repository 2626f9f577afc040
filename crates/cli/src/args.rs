//! The command line and its dispatch. Each command's own options are beside its code.

use camino::Utf8PathBuf;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    add, apply, check, cost, docs, doctor, eject, eval, find, hook, init, list, log, mode,
    overview, plan, remove, scope, undo, update, why,
};
use crate::exit::CommandResult;
use crate::session::Session;

/// Compiles your coding agents' skills into a small catalogue from which every skill can be reached
#[derive(Parser)]
#[command(name = "skillc", version, max_term_width = 100)]
#[command(after_help = "Getting started:
  skillc cost    see what your skills cost today
  skillc init    write a manifest; nothing else changes
  skillc apply   review the plan and apply it
  skillc undo    revert the last apply

Exit status: 0 success, 1 a finding needs action, 2 could not run.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// The manifest [default: $SKILLC_MANIFEST, the nearest skills.kdl, ~/.config/skillc/skills.kdl]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub manifest: Option<Utf8PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a first manifest, from what is installed and what gets used
    Init(init::Args),
    /// Show what `apply` would do, and why; changes nothing
    Plan(plan::Args),
    /// Show the plan, ask, and make the disk match the manifest
    Apply(apply::Args),
    /// Check that the manifest, the lock and the disk agree
    Check(check::Args),
    /// Check, and give advice on the skills themselves; needs no manifest
    Doctor(doctor::Args),
    /// Show what each harness is sent with every request
    Cost(cost::Args),
    /// Measure which skills your own client and model open for a list of requests
    Eval(eval::Args),
    /// List every skill, agent and command, with its mode, cost and use
    List(list::Args),
    /// Search every skill, hidden or not
    Find(find::Args),
    /// Explain a skill's or a group's mode, location and cost
    Why(why::Args),
    /// Change the mode of a skill, agent, command or group, and apply
    Mode(mode::Args),
    /// Use a group or a skill in one project
    Enable(scope::Args),
    /// Stop using, or hide, a group or a skill in one project
    Disable(scope::Args),
    /// Install skills from a git repository or a directory
    Add(add::Args),
    /// Update sources to their latest commits, showing the changes first
    Update(update::Args),
    /// Uninstall a skill, keeping a backup
    Remove(remove::Args),
    /// List the applies that can be undone, newest first
    Log(log::Args),
    /// Revert the last apply
    Undo(undo::UndoArgs),
    /// Restore every skill to its original location, and stop managing
    Eject(eject::EjectArgs),
    /// Print completions for a shell
    Completions(docs::CompletionsArgs),
    /// Print the man page
    #[command(hide = true)]
    Man(docs::ManArgs),
}

pub fn run_command(Cli { command, manifest }: Cli) -> CommandResult {
    // The session is created lazily, because a package build prints completions with no home
    // directory.
    let start_session = || Session::from_environment(manifest);
    let Some(command) = command else { return overview::print_overview(&start_session()?) };
    match command {
        Command::Init(args) => init::run_init(&start_session()?, &args),
        Command::Plan(args) => plan::run_plan(&start_session()?, args),
        Command::Apply(args) => apply::run_apply(&start_session()?, args),
        Command::Check(args) if args.brief => Ok(hook::run_hook(start_session())),
        Command::Check(args) => check::run_check(&start_session()?, &args),
        Command::Cost(args) => cost::run_cost(&start_session()?, &args),
        Command::Eval(args) => eval::run_eval(&start_session()?, &args),
        Command::List(args) => list::run_list(&start_session()?, &args),
        Command::Find(args) => find::run_find(&start_session()?, &args),
        Command::Why(args) => why::run_why(&start_session()?, &args),
        Command::Completions(args) => Ok(docs::print_completions(Cli::command(), &args)),
        Command::Man(args) => Ok(docs::print_man_page(Cli::command(), &args)),
        Command::Doctor(args) => doctor::run_doctor(&start_session()?, &args),
        Command::Mode(args) => mode::run_mode(&start_session()?, args),
        Command::Log(args) => log::run_log(&start_session()?, &args),
        Command::Enable(args) => scope::run_enable(&start_session()?, &args),
        Command::Disable(args) => scope::run_disable(&start_session()?, &args),
        Command::Add(args) => add::run_add(&start_session()?, args),
        Command::Update(args) => update::run_update(&start_session()?, args),
        Command::Remove(args) => remove::run_remove(&start_session()?, &args),
        Command::Undo(args) => undo::run_undo(&start_session()?, &args),
        Command::Eject(args) => eject::run_eject(&start_session()?, args),
    }
}
