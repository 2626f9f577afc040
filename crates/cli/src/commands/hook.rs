//! `skillc check --brief`, for a start-up hook: prints at most one line, never blocks and always
//! exits 0.

use std::sync::Once;
use std::time::Duration;
use std::{env, process, thread};

use camino::Utf8PathBuf;
use skillc_analysis::hook_cache::HookCacheKey;
use skillc_analysis::hook_summary;
use skillc_core::options::ApplyRequest;
use skillc_disk::{Snapshot, TransactionManager};
use skillc_text::format::quote_shell_path;

use crate::compiler::Compiler;
use crate::exit::{CommandError, CommandResult, ExitStatus};
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::terminal;

const TIMEOUT: Duration = Duration::from_secs(20);

pub fn run_hook(session: CommandResult<Session>) -> ExitStatus {
    let Ok(session) = session.map_err(CommandError::print_error) else {
        return ExitStatus::Success;
    };
    let describe_error =
        |_| Some("a manifest or its lock has errors; run `skillc check`".to_owned());
    // One step of a template can take any time, so only a timeout bounds the hook. The check stays
    // on this thread, which is a member of the thread pool.
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(TIMEOUT);
        print_line_once(Some("the check did not finish; run `skillc check`".to_owned()));
        process::exit(0);
    });
    print_line_once(build_summary_line(&session).unwrap_or_else(describe_error));
    ExitStatus::Success
}

/// Only the first call has an effect, even if its `line` is `None`.
fn print_line_once(line: Option<String>) {
    static OUTPUT: Once = Once::new();
    OUTPUT.call_once(|| {
        if let Some(line) = line {
            let line = terminal::escape_control_chars(line).replace('\n', " ");
            terminal::print_bytes(format!("skillc: {line}\n").as_bytes());
        }
    });
}

/// A hook runs in any directory, so this checks the home directory's manifest as well as a
/// project's.
fn build_summary_line(session: &Session) -> CommandResult<Option<String>> {
    let found = ManifestFile::find_manifest(session);
    let is_found = |path: &Utf8PathBuf| matches!(&found, Ok(Some(file)) if file.path == *path);
    let other_owner =
        ManifestFile::find_last_applied(&session.user_directories)?.filter(|path| !is_found(path));
    // Never suggest applying a manifest that would first have to take over the home directory.
    let is_intended = |file: &ManifestFile| {
        let is_chosen = !file.is_found_upward || session.user_directories.state_file.exists();
        file.is_project() || (other_owner.is_none() && is_chosen)
    };
    let local_summary = found.and_then(|found| {
        found.filter(is_intended).map_or(Ok(None), |file| summarize_manifest(session, &file, ""))
    });
    let Some(owner) = other_owner.filter(|_| !matches!(local_summary, Ok(Some(_)))) else {
        return local_summary;
    };
    let file = ManifestFile::read_file(session, &owner)?;
    let manifest_flag = format!(" --manifest {}", quote_shell_path(&file.display_path));
    summarize_manifest(session, &file, &manifest_flag)?.map_or(local_summary, |line| Ok(Some(line)))
}

fn summarize_manifest(
    session: &Session,
    file: &ManifestFile,
    manifest_flag: &str,
) -> CommandResult<Option<String>> {
    let clauses = if TransactionManager::needs_recovery(&file.directories.state_directory) {
        vec!["another run is in progress, or was interrupted".to_owned()]
    } else {
        summarize_changes(session, file)?
    };
    Ok((!clauses.is_empty())
        .then(|| format!("{}; run `skillc apply{manifest_flag}`", clauses.join(", and "))))
}

/// Compiles `file`, unless an earlier run had no step to plan and none of its inputs has changed.
fn summarize_changes(session: &Session, file: &ManifestFile) -> CommandResult<Vec<String>> {
    let cache_name = HookCacheKey::format_file_name(file.path.as_str());
    let key = build_cache_key(session, file);
    if let Some((key, stored_bytes)) = key.as_ref().zip(session.read_cache_file(&cache_name))
        && key.is_record_current(&stored_bytes, &session.env)
    {
        return Ok(Vec::new());
    }

    let (compiler, snapshot) = (Compiler::new(session, file)?, Snapshot::with_read_log());
    let compilation =
        skillc_core::plan_apply(&compiler.build_inputs(), &snapshot, &ApplyRequest::default());
    let compilation = Box::leak(Box::new(compilation.map_err(|errors| file.make_error(&errors))?));
    let clauses = hook_summary::summarize_changes(compilation);
    if clauses.is_empty() && compilation.plan.steps.is_empty() {
        log_template_reads(file, &snapshot);
        if let Some(bytes) = key.and_then(|key| key.serialize_record(&snapshot, &session.env)) {
            session.write_cache_file(&cache_name, &[&bytes]);
        }
    }
    Ok(clauses)
}

/// Returns `None` if the running executable cannot be identified.
fn build_cache_key(session: &Session, file: &ManifestFile) -> Option<HookCacheKey> {
    let program = Utf8PathBuf::try_from(env::current_exe().ok()?).ok()?;
    let program = Snapshot::new().resolve_entry(&program)?.read_stat()?;
    Some(HookCacheKey::new(&file.text, program, session.get_current_time().as_nanos() as i64))
}

/// The compiler loads the user's templates without a snapshot.
fn log_template_reads(file: &ManifestFile, snapshot: &Snapshot) {
    let directory = snapshot.resolve_entry(&file.path.with_file_name("templates"));
    for template in directory.iter().flat_map(|directory| directory.list_children()) {
        snapshot.follow_symlink(&template).and_then(|template| template.read_stat());
    }
}
