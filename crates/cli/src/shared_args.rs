//! Options that several commands accept.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use skillc_core::options::ConflictPolicy;
use skillc_harness::Harness;
use skillc_manifest::Mode;

use crate::render::plan::OutputArgs;

/// What every command that applies a plan takes.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct ApplyOptions {
    /// Do not ask
    #[arg(short, long)]
    pub yes: bool,
    /// Fail if the lock would change
    #[arg(long)]
    pub locked: bool,
    /// Fetch nothing: use the library and the cache
    #[arg(long)]
    pub offline: bool,
    /// Let this manifest manage a home that another manifest manages
    #[arg(long)]
    pub take_over: bool,
    #[command(flatten)]
    pub detail: OutputArgs,
}

/// The ways to end a conflict.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Conflicts")]
pub struct ConflictArgs {
    /// Keep your edits of NAME; the other version is backed up
    #[arg(long, value_name = "NAME")]
    keep_edits: Vec<String>,
    /// Overwrite your edits of NAME; they are backed up
    #[arg(long, value_name = "NAME")]
    overwrite: Vec<String>,
}

impl From<ConflictArgs> for ConflictPolicy {
    fn from(conflict_args: ConflictArgs) -> Self {
        Self {
            keep_edits: conflict_args.keep_edits.into_iter().collect(),
            overwrite: conflict_args.overwrite.into_iter().collect(),
        }
    }
}

pub fn create_harness_parser() -> impl TypedValueParser<Value = &'static Harness> {
    PossibleValuesParser::new(Harness::list_all().iter().map(|harness| harness.id))
        .map(|id| Harness::find_by_id(&id).expect("it is one of the possible values"))
}

pub fn create_mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(Mode::ALL.map(Mode::as_str)).map(|name| {
        let mode = Mode::ALL.into_iter().find(|mode| mode.as_str() == name);
        mode.expect("it is one of the possible values")
    })
}
