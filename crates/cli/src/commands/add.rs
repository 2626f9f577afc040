//! `skillc add`.

use crate::exit::CommandError;
use camino::Utf8Path;
use skillc_core::lock::Lockfile;
use skillc_core::options::ApplyRequest;
use skillc_core::repository::Repository;
use skillc_core::sources::url;
use skillc_disk::Snapshot;
use skillc_disk::git;
use skillc_manifest::{Diagnostic, Location, Mode, Source, edit};

use crate::apply_flow;
use crate::exit::CommandResult;
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::shared_args::{ApplyOptions, ConflictArgs, create_mode_parser};
use crate::source_mode::set_source_mode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skillc add acme/skills                          every skill of a GitHub repository
  skillc add acme/skills --skill pdf --rev v2     one skill, from a tag
  skillc add acme/skills --mode lazy              all of them behind one stub
  skillc add git@example.com:team/tools.git --path skills
  skillc add ~/code/my-skills                     symlinked, so edits take effect immediately")]
pub struct Args {
    /// A git URL, owner/repo, the URL of a directory on GitHub, or a local directory
    source: String,
    /// The source's name in the manifest [default: derived from the URL or path]
    #[arg(long)]
    name: Option<String>,
    /// The branch, tag or commit to follow [default: the default branch]
    #[arg(long)]
    rev: Option<String>,
    /// The directory in the source that contains the skills [default: the standard locations]
    #[arg(long)]
    path: Option<String>,
    /// Install only these skills; accepts globs
    #[arg(long, value_name = "NAME", num_args = 1..)]
    skill: Vec<String>,
    /// Give the skills this mode [default: the one that the manifest gives them]
    #[arg(long, value_parser = create_mode_parser())]
    mode: Option<Mode>,
    #[command(flatten)]
    options: ApplyOptions,
    #[command(flatten)]
    conflict_args: ConflictArgs,
}

pub fn run_add(session: &Session, args: Args) -> CommandResult {
    let (file, manager) =
        apply_flow::lock_and_read_manifest(|| match &session.manifest_argument {
            Some(new) if !new.exists() => ManifestFile::parse_text(session, new, String::new()),
            _ => ManifestFile::find_or_empty(session),
        })?;
    let location = resolve_location(session, &file, &args);
    reject_credentials(&file, &location)?;
    let (source, edited) = edit_manifest(&file, &location, &args);
    let text = edited.map_err(|errors| file.make_error(&errors))?;
    let (text, request) = match args.mode {
        Some(mode) => set_source_mode(
            session,
            &file,
            text,
            (&source, &args.skill),
            mode,
            args.options.offline,
        )?,
        None => (text, ApplyRequest::default()),
    };
    apply_flow::apply_edited_manifest(
        session,
        &manager,
        file,
        text,
        args.conflict_args.into(),
        request,
        args.options,
    )
}

/// A manifest in a git repository is about to be committed.
fn reject_credentials(file: &ManifestFile, location: &Location) -> CommandResult<()> {
    let Location::Git { url, .. } = location else { return Ok(()) };
    let disk = Snapshot::new();
    if git::redact_url(url) == *url
        || Repository::find_root(&disk.resolve_path(&file.path), &disk).is_none()
    {
        return Ok(());
    }
    Err(CommandError::new(
        format!("the URL has credentials, and {} is in a git repository", file.display_path),
        format!(
            "add {} instead, and store them with a git credential helper",
            git::strip_credentials(url)
        ),
    ))
}

/// Returns the source's name, and the manifest text with a new source, or with `args.skill` added
/// to an existing source.
fn edit_manifest(
    file: &ManifestFile,
    location: &Location,
    args: &Args,
) -> (String, edit::EditResult) {
    let is_named = |source: &&Source| args.name.as_ref().is_none_or(|n| *n == source.name.value);
    let mut sources = file.manifest.sources.iter().filter(is_named);
    match sources.find(|source| url::matches_location(location, &source.location)) {
        Some(existing)
            if !args.skill.is_empty() || existing.skills.is_empty() || args.mode.is_some() =>
        {
            let lock = Lockfile::read_or_default(
                &Snapshot::new(),
                &file.path.with_file_name("skills.lock"),
            );
            let add_skill = |text: String, skill| include_skill(&text, existing, &lock, skill);
            let edited =
                args.skill.iter().map(String::as_str).try_fold(file.text.clone(), add_skill);
            (existing.name.value.clone(), edited)
        }
        _ => {
            let name = args.name.clone().unwrap_or_else(|| url::derive_default_name(location));
            let edited = edit::add_source(&file.text, &name, location, &args.skill);
            (name, edited)
        }
    }
}

/// A `pattern` that `source` selects already but that matches no installed skill is written into
/// the manifest, where it either selects a skill that is left out by default or is reported.
fn include_skill(text: &str, source: &Source, lock: &Lockfile, pattern: &str) -> edit::EditResult {
    let name = &source.name.value;
    let edited = edit::include_from_source(text, name, pattern)?;
    let glob = globset::Glob::new(pattern).map(|glob| glob.compile_matcher());
    let is_match =
        |skill: &str| skill == pattern || glob.as_ref().is_ok_and(|glob| glob.is_match(skill));
    let mut installed =
        lock.skills.iter().filter(|(_, locked)| locked.source.as_ref() == Some(name));
    if edited != text || !source.skills.is_empty() || installed.any(|(skill, _)| is_match(skill)) {
        return Ok(edited);
    }
    if pattern.contains(['*', '?', '[', '{']) && lock.sources.contains_key(name) {
        let title = format!("source `{name}` has no skill that matches `{pattern}`");
        return Err(vec![Diagnostic::from_title(title).with_fix("`skillc list` shows its skills")]);
    }
    edit::name_skill_in_source(text, name, pattern)
}

fn resolve_location(session: &Session, file: &ManifestFile, args: &Args) -> Location {
    let local_path = Snapshot::new().resolve_path(&session.resolve_argument(&args.source));
    let is_local = local_path.is_dir() || args.source.starts_with(['.', '/', '~']);
    let is_bare = local_path.extension() == Some("git") || local_path.join("HEAD").is_file();
    let (rev, path) = (args.rev.clone(), args.path.clone());
    match url::parse_location(&args.source) {
        _ if is_local && (rev.is_some() || is_bare) => {
            Location::Git { url: format_portable_path(file, &local_path), rev, path }
        }
        Location::Git { url, rev: given_rev, path: given_path } if !is_local => {
            Location::Git { url, rev: rev.or(given_rev), path: path.or(given_path) }
        }
        _ => Location::Directory(format_portable_path(
            file,
            &path.map_or(local_path.clone(), |path| local_path.join(path)),
        )),
    }
}

/// Formats `path` relative to the manifest or the home directory, so that it is valid on other
/// machines.
fn format_portable_path(file: &ManifestFile, path: &Utf8Path) -> String {
    let relative_path = file.path.parent().and_then(|directory| path.strip_prefix(directory).ok());
    relative_path
        .map_or_else(|| file.directories.format_path(path), |relative| format!("./{relative}"))
}
