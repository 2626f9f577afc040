//! `skillc apply`.

use camino::Utf8PathBuf;
use skillc_core::options::ApplyRequest;
use skillc_core::plan::saved::{self, SavedPlan};
use skillc_disk::Snapshot;

use crate::apply_flow::{apply_manifest, lock_and_read_manifest};
use crate::exit::CommandResult;
use crate::files::read_text;
use crate::manifest_file::ManifestFile;
use crate::pin_prompt;
use crate::session::Session;
use crate::shared_args::{ApplyOptions, ConflictArgs};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc apply                   show the plan, and ask
  skillc apply --yes --locked    on a new machine: exactly what the lock says")]
pub struct Args {
    /// A plan saved by `skillc plan --out`; rejected if anything has changed since
    #[arg(conflicts_with_all = ["keep_edits", "overwrite"])]
    file: Option<Utf8PathBuf>,
    #[command(flatten)]
    options: ApplyOptions,
    #[command(flatten)]
    conflict_args: ConflictArgs,
}

pub fn run_apply(session: &Session, args: Args) -> CommandResult {
    let Some(path) = &args.file else {
        let (file, manager) = lock_and_read_manifest(|| ManifestFile::require_manifest(session))?;
        let mut request = ApplyRequest::default();
        if !args.options.locked {
            request.selected_commits = pin_prompt::select_commits(&file);
        }
        return apply_manifest(
            session,
            &manager,
            &file,
            args.conflict_args.into(),
            request,
            args.options,
            |_, _| Ok(()),
        );
    };
    let saved_plan = SavedPlan::parse_json(&read_text(
        &session.resolve_argument(path),
        &session.user_directories,
        saved::MAX_BYTES,
    )?)?;
    let manifest = session.manifest_argument.clone().unwrap_or_else(|| saved_plan.manifest.clone());
    let (file, manager) = lock_and_read_manifest(|| ManifestFile::read_file(session, &manifest))?;
    let lock_policy = saved_plan.get_lock_policy(&file.path, &Snapshot::new());
    let conflict_policy = saved_plan.conflict_policy.clone();
    apply_manifest(
        session,
        &manager,
        &file,
        conflict_policy,
        ApplyRequest { lock_policy: Some(lock_policy), ..ApplyRequest::default() },
        args.options,
        |compilation, _| {
            Ok(saved_plan.verify_up_to_date(&compilation.plan, &compilation.workspace)?)
        },
    )
}
