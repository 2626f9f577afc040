//! Generates the initial manifest from the installed items and the usage history.
//!
//! `inputs` collects the data, `draft` decides the contents, and `render` formats the text. Each
//! draft is compiled and revised until it has no conflicts and `budget` finds that it fits.

mod budget;
mod dotfiles;
mod draft;
mod exceptions;
mod inputs;
mod installers;
mod names;
mod notes;
mod plugins;
mod render;
mod text_compiler;
mod usage_patterns;

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::finding::{Finding, Level};
use skillc_core::repository::Repository;
use skillc_core::state::State;
use skillc_core::{Compilation, CompileInputs};
use skillc_disk::Snapshot;
use skillc_harness::usage::Usage;
use skillc_harness::{Harness, ItemKind};
use skillc_manifest::Diagnostic;

use self::budget::{Measurement, TokenTarget};
use self::dotfiles::Dotfiles;
use self::draft::ManifestDraft;
use self::inputs::InitInputs;
use self::text_compiler::TextCompiler;

pub use self::budget::MinimumSize;

pub struct ManifestProposal {
    pub text: String,
    /// The result of compiling `text`, possibly without its `budget` if that shortens nothing.
    pub compilation: Compilation,
    /// Notes for the user, one sentence each.
    pub notes: Vec<String>,
}

pub enum InitError {
    Diagnostics(Vec<Diagnostic>),
    /// Conflicts that no manifest avoids.
    Conflicts(Vec<Finding>),
    /// The budget is below the minimum catalogue size of these harnesses.
    BudgetTooSmall(Vec<MinimumSize>),
}

/// Generates a manifest. Reads only `management_target` from `request.manifest`. `budget` is in
/// tokens per harness.
pub fn propose_manifest(
    request: &CompileInputs,
    snapshot: &Snapshot,
    usage: &Usage,
    budget: Option<usize>,
) -> Result<ManifestProposal, InitError> {
    let compiler = &TextCompiler { request, snapshot };
    let inputs = &InitInputs::collect_inputs(compiler, usage).map_err(InitError::Diagnostics)?;
    let target = budget.map_or(TokenTarget::Default, TokenTarget::Explicit);
    let mut draft = match target.should_hide_items(&inputs.resident_listings, None) {
        true => ManifestDraft::with_lazy_items(inputs, target.get_tokens()),
        false => ManifestDraft::default(),
    };
    let (mut compilation, measurement) = loop {
        let compilation = compile_draft(compiler, inputs, &mut draft)?;
        let measurement = Measurement::new(&compilation, inputs, &draft, target);
        if !measurement.reduces_agent_tokens(inputs)
            && draft.keep_agents_resident(inputs, target.get_tokens())
            || draft.truncate_groups(measurement.count_fitting_groups())
        {
            continue;
        }
        if draft.hides_items
            && !target.should_hide_items(&inputs.resident_listings, Some(&measurement))
        {
            draft = ManifestDraft::default();
            continue;
        }
        break (compilation, measurement);
    };
    draft.catalogue_tokens = measurement.compute_catalogue_budget(draft.hides_items);
    if measurement.exceeds_catalogue_budget(draft.catalogue_tokens) {
        drop(compilation);
        compilation = compile_draft(compiler, inputs, &mut draft)?;
        let minimums = Measurement::new(&compilation, inputs, &draft, target).list_minimum_sizes();
        if compilation.has_finding(Level::Unmet) && !minimums.is_empty() {
            return Err(InitError::BudgetTooSmall(minimums));
        }
    }
    let notes = notes::build_notes(inputs, &draft, &measurement);
    Ok(ManifestProposal { text: render::render_manifest(inputs, &draft), compilation, notes })
}

/// Compiles `draft`, removing from it whatever causes an error or a conflict.
fn compile_draft(
    compiler: &TextCompiler,
    inputs: &InitInputs,
    draft: &mut ManifestDraft,
) -> Result<Compilation, InitError> {
    loop {
        let compilation = compiler
            .plan_apply(&render::render_manifest(inputs, draft))
            .map_err(InitError::Diagnostics)?;
        if !compilation.has_finding(Level::Conflict) {
            return Ok(compilation);
        }
        if !draft.avoid_conflicts(inputs, &compilation) {
            let conflicts = compilation.findings.into_iter().filter(|f| f.level == Level::Conflict);
            return Err(InitError::Conflicts(conflicts.collect()));
        }
    }
}

/// Returns the path for a manifest in the repository that tracks a root, unless
/// `request.manifest_file` is already there or no repository can hold the library.
pub fn find_dotfiles_manifest_path(
    request: &CompileInputs,
    snapshot: &Snapshot,
) -> Option<Utf8PathBuf> {
    let workspace = request.resolve_workspace(&State::default(), snapshot).ok()?;
    Dotfiles::find_repository(&workspace, snapshot)?.select_manifest_path(request.manifest_file)
}

/// Returns the nearest ancestor of `cwd` in its repository that contains a skill root, or else the
/// repository root. Returns `cwd` outside a repository.
pub fn find_project_directory<'a>(
    cwd: &'a Utf8Path,
    home: &Utf8Path,
    snapshot: &Snapshot,
) -> &'a Utf8Path {
    let repository =
        Repository::find_containing(cwd, snapshot).filter(|found| !home.starts_with(&found.root));
    let Some(Repository { root: repository_root, .. }) = repository else { return cwd };
    let roots =
        Harness::list_all().iter().flat_map(|harness| harness.list_project_roots(ItemKind::Skill));
    let has_root = |directory: &Utf8Path| {
        roots.clone().any(|root| snapshot.resolve_entry(&directory.join(root)).is_some())
    };
    cwd.ancestors()
        .find(|&directory| directory == repository_root || has_root(directory))
        .unwrap_or(cwd)
}
