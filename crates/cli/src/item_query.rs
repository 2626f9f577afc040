//! Loads all installed items, for the lookup commands.

use skillc_analysis::item_table::{ItemRow, ItemTable};
use skillc_core::Analysis;
use skillc_harness::Harness;

use crate::compiler::Compiler;
use crate::exit::CommandResult;
use crate::manifest_file::ManifestFile;
use crate::session::Session;
use crate::terminal;

pub struct ItemQuery {
    pub file: ManifestFile,
    pub analysis: &'static Analysis,
    pub item_table: ItemTable,
}

impl ItemQuery {
    /// Returns a query for the manifest in use, if any. For a project, also returns one for the
    /// home directory, whose skills the agent has there too. `harness` restricts the costs to one
    /// harness.
    pub fn load_all(
        session: &Session,
        harness: Option<&'static Harness>,
    ) -> CommandResult<Vec<Self>> {
        let load_query =
            |file| Self::from_manifest(session, file, |compiler| compiler.analyze_items(), harness);
        let mut current = load_query(ManifestFile::find_or_empty(session)?)?;
        if !current.file.is_project() {
            return Ok(vec![current]);
        }
        let mut home = load_query(ManifestFile::find_home_manifest(session)?)?;
        current
            .item_table
            .deduplicate_with_home(&current.file.directories.base_directory, &mut home.item_table);
        Ok(vec![current, home])
    }

    pub fn from_manifest(
        session: &Session,
        file: ManifestFile,
        analyze_items: fn(&Compiler) -> CommandResult<&'static Analysis>,
        harness: Option<&'static Harness>,
    ) -> CommandResult<Self> {
        crate::write_lock::require_no_pending_recovery(&file.directories)?;
        let compiler = Compiler::with_writable_cache(session, &file)?;
        let analysis = analyze_items(&compiler)?;
        session.save_cache(compiler.cache);
        let item_table = ItemTable::new(&file.manifest, analysis, &session.cwd, harness);
        Ok(Self { file, analysis, item_table })
    }

    pub fn list_group_names(&self) -> impl Iterator<Item = &str> {
        self.file.manifest.groups.iter().map(|group| group.name.value.as_str())
    }
}

pub fn list_rows(queries: &[ItemQuery]) -> impl Iterator<Item = &ItemRow> {
    queries.iter().flat_map(|query| &query.item_table.rows)
}

pub fn warn_if_unapplied(queries: &[ItemQuery]) {
    if queries.iter().any(|query| !query.file.text.is_empty() && query.analysis.has_pending_modes) {
        terminal::print_stderr(
            "The manifest is not applied yet: modes are from the manifest; costs and paths are the current ones.",
        );
    }
}
