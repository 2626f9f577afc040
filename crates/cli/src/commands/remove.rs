//! `skillc remove`.

use skillc_core::options::{ApplyRequest, ConflictPolicy};
use skillc_manifest::edit;

use crate::apply_flow;
use crate::exit::CommandResult;
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::shared_args::ApplyOptions;

#[derive(clap::Args)]
#[command(
    after_help = "Also removes the name from the manifest and the lock, and excludes it from its source. For a skill in a checkout, only the symlink is removed."
)]
pub struct Args {
    /// The skill, agent or command
    #[arg(required = true)]
    name: Vec<String>,
    #[command(flatten)]
    options: ApplyOptions,
}

pub fn run_remove(session: &Session, args: &Args) -> CommandResult {
    let (file, manager) =
        apply_flow::lock_and_read_manifest(|| ManifestFile::require_manifest(session))?;
    let text = args
        .name
        .iter()
        .try_fold(file.text.clone(), |text, name| edit::remove_skill_references(&text, name));
    let text = text.map_err(|errors| file.make_error(&errors))?;
    let request =
        ApplyRequest { removals: args.name.iter().cloned().collect(), ..ApplyRequest::default() };
    apply_flow::apply_edited_manifest(
        session,
        &manager,
        file,
        text,
        ConflictPolicy::default(),
        request,
        args.options,
    )
}
