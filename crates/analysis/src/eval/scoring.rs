//! Decides whether a run opened the expected skill.

use std::collections::HashSet;

use skillc_core::Analysis;
use skillc_harness::{DocumentFrontmatter, Harness, ItemKind};
use skillc_manifest::{Manifest, Mode};

use super::cases::Case;
use super::report::Outcome;
use crate::item_table::{ItemRow, ItemTable};

/// The skills, commands and stubs that a client can open from the current directory.
pub struct SkillIndex<'a> {
    harness: &'static Harness,
    skills: Vec<IndexedSkill<'a>>,
    stub_names: HashSet<&'a str>,
}

pub(super) struct IndexedSkill<'a> {
    pub row: &'a ItemRow,
    pub manifest: &'a Manifest,
    pub has_pending_modes: bool,
    /// The other names under which a client logs it: without its plugin's prefix, and as declared
    /// in its frontmatter.
    aliases: Vec<String>,
}

impl<'a> SkillIndex<'a> {
    /// Each table of `sources` must have the costs of `harness` only.
    pub fn new(
        harness: &'static Harness,
        sources: impl IntoIterator<Item = (&'a Manifest, &'a Analysis, &'a ItemTable)>,
    ) -> Self {
        let mut index = Self { harness, skills: Vec::new(), stub_names: HashSet::new() };
        for (manifest, analysis, item_table) in sources {
            let installed_stubs = analysis.stubs.iter().filter(|(_, entries)| !entries.is_empty());
            let stub_names = installed_stubs.map(|(name, _)| name);
            index.stub_names.extend(stub_names.chain(item_table.stub_costs.keys()).map(|n| &**n));
            let rows = item_table.rows.iter().filter(|row| row.kind != ItemKind::Agent);
            index.skills.extend(rows.map(|row| IndexedSkill {
                row,
                manifest,
                has_pending_modes: analysis.has_pending_modes,
                aliases: list_aliases(row),
            }));
        }
        index
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.find_skill(name).is_some()
            || self.stub_names.contains(name)
            || self.harness.has_builtin_skill(name)
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.skills.iter().map(|skill| skill.row.name.as_str())
    }

    /// A stub is a step towards a skill, so it is never a wrong one.
    pub fn score_run(&self, case: &Case, opened_names: &[String]) -> Outcome {
        let has_skill = self.find_first_skill(opened_names).is_some();
        let Some(expected) = &case.expected_skill else {
            return if has_skill { Outcome::Wrong } else { Outcome::Right };
        };
        if opened_names.iter().any(|name| self.is_same_skill(expected, name)) {
            Outcome::Right
        } else if has_skill {
            Outcome::Wrong
        } else if self.find_skill(expected).is_some_and(IndexedSkill::is_inlined) {
            Outcome::Right
        } else {
            Outcome::None
        }
    }

    /// Returns the first of `opened_names` that is not a stub.
    pub(super) fn find_first_skill<'n>(&self, opened_names: &'n [String]) -> Option<&'n str> {
        opened_names.iter().map(String::as_str).find(|name| !self.stub_names.contains(name))
    }

    pub(super) fn find_skill(&self, name: &str) -> Option<&IndexedSkill<'a>> {
        let exact_match = self.skills.iter().find(|skill| skill.row.name == name);
        exact_match.or_else(|| self.skills.iter().find(|skill| skill.has_alias(name)))
    }

    /// An alias that is another skill's own name refers to that skill.
    fn is_same_skill(&self, expected: &str, opened: &str) -> bool {
        let is_own_name = self.iter_names().any(|name| name == opened);
        expected == opened
            || self.find_skill(expected).is_some_and(|skill| {
                skill.row.name == opened || (!is_own_name && skill.has_alias(opened))
            })
    }
}

impl IndexedSkill<'_> {
    fn has_alias(&self, name: &str) -> bool {
        self.aliases.iter().any(|alias| alias == name)
    }

    /// Whether its body is in every request, so that there is nothing to open.
    fn is_inlined(&self) -> bool {
        self.row.mode == Mode::Inline && !self.has_pending_modes
    }
}

fn list_aliases(row: &ItemRow) -> Vec<String> {
    let frontmatter = row.document.as_ref().map(DocumentFrontmatter::read_file);
    let declared_name = frontmatter.as_ref().and_then(|frontmatter| frontmatter.get_name());
    let unqualified_name = row.name.rsplit_once(':').map(|(_, name)| name);
    declared_name.into_iter().chain(unqualified_name).map(Into::into).collect()
}
