//! Calls the compiler's entry points for one manifest file.

use skillc_core::options::{ApplyRequest, ConflictPolicy};
use skillc_core::resolve::Resolution;
use skillc_core::scan::Cache;
use skillc_core::templates::Templates;
use skillc_core::{Analysis, Compilation, CompileInputs, sources};
use skillc_disk::{Snapshot, git, history};
use skillc_manifest::Diagnostic;
use skillc_text::format::{format_truncated_list, quote_shell_path};

use crate::exit::{CommandError, CommandResult};
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::{fetch, terminal};

/// Results are leaked: they live until the process ends, which is faster than dropping them.
pub struct Compiler<'a> {
    session: &'a Session,
    file: &'a ManifestFile,
    templates: Templates,
    pub conflict_policy: ConflictPolicy,
    pub cache: Cache,
}

impl<'a> Compiler<'a> {
    /// With the stored cache, and no conflict resolved.
    pub fn new(session: &'a Session, file: &'a ManifestFile) -> CommandResult<Self> {
        Self::with_cache(session, file, session.load_cache())
    }

    /// Like [`Self::new`], for a command that saves the cache.
    pub fn with_writable_cache(
        session: &'a Session,
        file: &'a ManifestFile,
    ) -> CommandResult<Self> {
        Self::with_cache(session, file, session.load_cache().into_writable())
    }

    pub fn with_cache(
        session: &'a Session,
        file: &'a ManifestFile,
        cache: Cache,
    ) -> CommandResult<Self> {
        Ok(Self {
            session,
            file,
            templates: file.load_templates()?,
            conflict_policy: ConflictPolicy::default(),
            cache,
        })
    }

    pub fn with_conflict_policy(self, conflict_policy: ConflictPolicy) -> Self {
        Self { conflict_policy, ..self }
    }

    pub fn analyze_items(&self) -> CommandResult<&'static Analysis> {
        self.run_entry_point(skillc_core::analyze_items)
    }

    /// Like [`Self::analyze_items`], for a command that drops the result before it compiles again.
    pub fn analyze_temporarily(&self) -> CommandResult<Analysis> {
        let result = self.call_entry_point(skillc_core::analyze_items);
        result.map_err(|errors| self.file.make_error(&errors))
    }

    /// Finds the items in the library from the state alone, for when the manifest is invalid.
    pub fn analyze_without_rules(&self) -> CommandResult<&'static Analysis> {
        self.run_entry_point(|inputs, disk| {
            Ok(skillc_core::plan_eject(inputs, disk)?.into_analysis())
        })
    }

    pub fn plan_apply(&self, request: &ApplyRequest) -> CommandResult<&'static Compilation> {
        Ok(Box::leak(Box::new(self.compile_plan(request)?)))
    }

    /// Like [`Self::plan_apply`], for a caller that frees a part of the result.
    pub fn compile_plan(&self, request: &ApplyRequest) -> CommandResult<Compilation> {
        loop {
            let result = self
                .call_entry_point(|inputs, disk| skillc_core::plan_apply(inputs, disk, request));
            match fetch::fetch_missing_content(&self.file.manifest, &request.checkouts) {
                Ok(true) => {}
                Ok(false) => return result.map_err(|errors| self.file.make_error(&errors)),
                Err(error) => return Err(self.file.make_error(&[error])),
            }
        }
    }

    /// Returns the resolution of [`Self::plan_apply`], and drops the plan.
    pub fn resolve_request(&self, request: &ApplyRequest) -> CommandResult<Resolution> {
        let result =
            self.call_entry_point(|inputs, disk| skillc_core::plan_apply(inputs, disk, request));
        Ok(result.map_err(|errors| self.file.make_error(&errors))?.resolution)
    }

    pub fn plan_eject(&self) -> CommandResult<&'static Compilation> {
        self.run_entry_point(skillc_core::plan_eject)
    }

    /// Returns `request` with the checkouts that planning needs. Prompts first, unless the manifest
    /// is trusted or `is_requested` says that the command itself is consent.
    pub fn fetch_sources(
        &self,
        request: ApplyRequest,
        offline: bool,
        is_requested: bool,
    ) -> CommandResult<ApplyRequest> {
        let file = self.file;
        let mut fetches =
            sources::list_required_fetches(&self.build_inputs(), &Snapshot::new(), &request)
                .map_err(|errors| file.make_error(&errors))?;
        fetches.retain(|fetch| !request.checkouts.contains_key(&fetch.source.value));
        if !fetches.is_empty() && !offline && !is_requested && !file.is_trusted() {
            confirm_fetch(file, &fetches)?;
        }
        let mut checkouts =
            fetch::fetch_all(&self.session.user_directories.cache_directory, &fetches, offline)
                .map_err(|errors| file.make_error(&errors))?;
        checkouts.extend(request.checkouts);
        Ok(ApplyRequest { checkouts, ..request })
    }

    pub fn build_inputs(&self) -> CompileInputs<'_> {
        CompileInputs {
            manifest: &self.file.manifest,
            manifest_file: &self.file.path,
            env: &self.session.env,
            templates: &self.templates,
            conflict_policy: &self.conflict_policy,
            cache: &self.cache,
            load_last_apply: |state_directory| {
                history::read_latest_entry(state_directory).ok().flatten()
            },
        }
    }

    fn run_entry_point<T>(
        &self,
        entry_point: impl FnOnce(&CompileInputs, &Snapshot) -> Result<T, Vec<Diagnostic>>,
    ) -> CommandResult<&'static T> {
        let result = self.call_entry_point(entry_point);
        Ok(Box::leak(Box::new(result.map_err(|errors| self.file.make_error(&errors))?)))
    }

    fn call_entry_point<T>(&self, entry_point: impl FnOnce(&CompileInputs, &Snapshot) -> T) -> T {
        crate::progress::run_with_timer("Reading skills", || {
            entry_point(&self.build_inputs(), &Snapshot::new())
        })
    }
}

fn confirm_fetch(file: &ManifestFile, fetches: &[sources::FetchRequest]) -> CommandResult<()> {
    let urls =
        format_truncated_list(fetches.iter().map(|fetch| git::redact_url(&fetch.url)), usize::MAX);
    let question =
        format!("{} was found from the current directory. Fetch {urls}?", file.display_path);
    if terminal::prompt_yes_no(&question) == Some(true) {
        return Ok(());
    }
    Err(CommandError::new(
        format!(
            "did not fetch {urls}: {} was only found from the current directory",
            file.display_path
        ),
        format!("if you trust it, add `--manifest {}`", quote_shell_path(&file.display_path)),
    ))
}
