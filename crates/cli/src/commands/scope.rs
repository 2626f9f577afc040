//! `skillc enable` and `skillc disable`.

use camino::Utf8PathBuf;
use skillc_core::Analysis;
use skillc_core::options::{ApplyRequest, ConflictPolicy};
use skillc_core::repository::Repository;
use skillc_disk::{FileType, Snapshot};
use skillc_manifest::{DEFAULT_STUB, Mode, edit, format_suggestion};
use skillc_text::format::quote_shell_word;

use crate::apply_flow;
use crate::compiler::Compiler;
use crate::exit::{CommandError, CommandResult};
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::shared_args::ApplyOptions;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc enable appsec                  in the project that you are in
  skillc disable marketing ~/work/api   in another

A scope covers every worktree of its repository. After `git worktree add`, run `skillc apply`.")]
pub struct Args {
    /// A group of the manifest, or one skill
    #[arg(value_name = "GROUP")]
    name: String,
    /// The project [default: the git repository that you are in, or else the current directory]
    #[arg(value_name = "DIR")]
    directory: Option<Utf8PathBuf>,
    #[command(flatten)]
    options: ApplyOptions,
}

pub fn run_enable(session: &Session, args: &Args) -> CommandResult {
    edit_scope(session, args, true)
}

pub fn run_disable(session: &Session, args: &Args) -> CommandResult {
    edit_scope(session, args, false)
}

fn edit_scope(session: &Session, args: &Args, enable: bool) -> CommandResult {
    let project = Some(ManifestFile::require_manifest(session)?).filter(ManifestFile::is_project);
    if let Some(project) = project.as_ref().filter(|_| session.manifest_argument.is_some()) {
        return Err(CommandError::new(
            format!("{} manages one project, so it has no scopes", project.display_path),
            "change a mode in it with `skillc mode`, or omit `--manifest` to use your own manifest",
        ));
    }
    // Scopes are personal, so inside a team's repository they go in the home directory's manifest.
    let (file, manager) = apply_flow::lock_and_read_manifest(|| match project {
        Some(_) => ManifestFile::find_home_manifest(session),
        None => ManifestFile::require_manifest(session),
    })?;
    let analysis = Compiler::new(session, &file)?.analyze_temporarily()?;
    let (workspace, snapshot) = (&analysis.workspace, &analysis.disk);
    let is_listed = is_listed_globally(&file, &analysis, &args.name).map_err(|error| {
        let project_error =
            project.and_then(|project| reject_project_name(session, &project, &args.name, enable));
        project_error.unwrap_or(error)
    })?;
    let directory = resolve_project_directory(session, args, snapshot)?;
    let is_in_root = workspace.roots.iter().any(|root| {
        root.role != skillc_core::workspace::RootRole::Scope && directory.starts_with(&root.path)
    });
    if is_in_root || directory == session.user_directories.home {
        let message = format!(
            "{} is not a project: its skills are the global ones",
            workspace.format_path(&directory)
        );
        let fix = "run this in a project, or add the project's directory to the command; \
                   for every project at once, use `skillc mode`";
        return Err(CommandError::new(message, fix));
    }
    // The main checkout outlives its linked worktrees, so the scope names it.
    let worktree_directories = workspace.list_worktree_directories(&directory, snapshot);
    let is_in_main_checkout = |path: &&Utf8PathBuf| {
        Repository::find_containing(path, snapshot).is_some_and(|found| !found.is_linked_worktree)
    };
    let scope_path = workspace
        .format_path(worktree_directories.iter().find(is_in_main_checkout).unwrap_or(&directory));
    let is_directory = |pattern: &str| {
        let matches = workspace.find_matching_directories(pattern, snapshot);
        matches.iter().any(|path| *path == directory || worktree_directories.contains(path))
    };
    let text = match enable {
        true => edit::enable_in_scope(&file.text, &args.name, &scope_path, &is_directory),
        false => {
            edit::disable_in_scope(&file.text, &args.name, &scope_path, &is_directory, is_listed)
        }
    };
    let text = text.map_err(|errors| file.make_error(&errors))?;
    drop(analysis);
    apply_flow::apply_edited_manifest(
        session,
        &manager,
        file,
        text,
        ConflictPolicy::default(),
        ApplyRequest::default(),
        args.options,
    )
}

/// Returns an error if `name` is a group or an item of `project`, whose modes are the team's.
fn reject_project_name(
    session: &Session,
    project: &ManifestFile,
    name: &str,
    enable: bool,
) -> Option<CommandError> {
    let analysis = Compiler::new(session, project).ok()?.analyze_temporarily().ok()?;
    is_listed_globally(project, &analysis, name).ok()?;
    let mode = if enable { Mode::Resident } else { Mode::Off };
    Some(CommandError::new(
        format!(
            "`{name}` belongs to {}, which manages one project, so it has no scopes",
            project.display_path
        ),
        format!("`skillc mode {} {mode}` changes it for the whole team", quote_shell_word(name)),
    ))
}

fn resolve_project_directory(
    session: &Session,
    args: &Args,
    snapshot: &Snapshot,
) -> CommandResult<Utf8PathBuf> {
    let Some(argument) = &args.directory else {
        let cwd = snapshot.resolve_path(&session.cwd);
        let repository_root =
            Repository::find_containing(&cwd, snapshot).map(|repository| repository.root);
        return Ok(repository_root
            .filter(|repository_root| !session.user_directories.home.starts_with(repository_root))
            .unwrap_or(cwd));
    };
    let found = snapshot
        .resolve_entry(&session.cwd.join(session.env.expand_tilde(argument.as_str())))
        .filter(|entry| entry.get_file_type() == FileType::Directory);
    found.map(|entry| entry.get_path().to_owned()).ok_or_else(|| {
        CommandError::new(format!("{argument} is not a directory"), "check the path")
    })
}

/// Whether every project has the group or skill `name` by default, so that disabling it must hide
/// it.
fn is_listed_globally(file: &ManifestFile, analysis: &Analysis, name: &str) -> CommandResult<bool> {
    let (groups, resolution) = (&file.manifest.groups, &analysis.resolution);
    if let Some(group) = groups.position(|group| group.name.value == name) {
        return Ok(resolution.is_group_listed(group));
    }
    let list_names = || analysis.inventory.items.iter().map(|item| &*item.id.name);
    match analysis.inventory.find_index_of_any_kind(name) {
        Some(item) => Ok(resolution.decisions[item].mode.is_installed()),
        None if name == DEFAULT_STUB => Ok(true),
        None => {
            let known_names =
                groups.iter().map(|group| group.name.value.as_str()).chain(list_names());
            let fix = format_suggestion(name, known_names, "`skillc list` shows them all");
            Err(CommandError::new(format!("no group or skill is named `{name}`"), fix))
        }
    }
}
