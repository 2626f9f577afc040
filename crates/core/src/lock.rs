//! `skills.lock`: the resolved manifest, identical on every machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::value::{Error as ValueError, StrDeserializer};
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use skillc_disk::Snapshot;
use skillc_harness::ItemKind;
use skillc_manifest::name::Name;
use skillc_manifest::{Mode, sanitize_and_truncate};
use toml::de::{DeTable, DeValue};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use crate::hash::ContentHash;
use crate::item::{ITEM_KINDS, ItemId};
use crate::lock_line::ItemLine;

/// Sufficient for more than 100,000 skills.
pub const MAX_BYTES: usize = 16 << 20;

const REBUILD_HINT: &str =
    "restore it from version control, or delete it and run `skillc apply`, which rebuilds it";

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum LockVersion {
    V1 = 1,
    /// Adds the `path` and `roots` of an item, and `plugins`.
    #[default]
    V2 = 2,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Lockfile {
    pub version: LockVersion,
    /// The manifest's names for plugins and their items that some machine had installed.
    pub plugins: BTreeSet<String>,
    pub sources: BTreeMap<String, LockedSource>,
    pub skills: BTreeMap<Name, LockedItem>,
    pub agents: BTreeMap<Name, LockedItem>,
    pub commands: BTreeMap<Name, LockedItem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedItem {
    pub hash: ContentHash,
    pub mode: Mode,
    pub source: Option<String>,
    /// For a skill from a source, its directory in that source. `None` if it is not known yet.
    pub path: Option<String>,
    /// The sorted names of the roots that the item was adopted from, which decide the harnesses
    /// that see it. If empty, an item in the library is installed for every managed harness.
    #[serde(default)]
    pub roots: Arc<[String]>,
}

/// The commit that a source resolved to, and the source's manifest options at that time.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedSource {
    pub git: String,
    pub rev: Option<String>,
    pub path: Option<String>,
    #[serde(default)]
    pub skills: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Contains only hex digits, so git can never parse it as an option.
    #[serde(deserialize_with = "deserialize_commit_id")]
    pub commit: String,
    /// Hashes of the files and directories that the source's skills reference as `../name`.
    #[serde(default)]
    pub shared: BTreeMap<Name, ContentHash>,
}

/// Displays as `line`, `message` and a `fix:` line. The caller adds the file name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct LockError {
    pub line: Option<usize>,
    pub message: String,
    pub fix: &'static str,
}

/// Returns the canonical path of the lock for `manifest_file`.
pub(crate) fn resolve_lock_path(manifest_file: &Utf8Path, snapshot: &Snapshot) -> Utf8PathBuf {
    snapshot.resolve_path(&manifest_file.with_file_name("skills.lock"))
}

impl Lockfile {
    pub fn parse_toml(text: &str) -> Result<Self, LockError> {
        Self::parse_rendered(text).map_or_else(|| Self::parse_any_layout(text), Ok)
    }

    /// Returns `None` unless `text` is the output of [`Self::render_toml`].
    fn parse_rendered(text: &str) -> Option<Self> {
        let (head, item_lines) =
            text.split_once("\n[skills]\n").filter(|_| text.len() <= MAX_BYTES)?;
        let mut lock = Self::parse_any_layout(head).ok()?;
        let mut roots_by_text = BTreeMap::<&str, Arc<[String]>>::new();
        let mut parse_item = |line| {
            let line = ItemLine::split_line(line)?;
            let parse_roots = || line.list_roots().map(String::from).collect();
            let locked = LockedItem {
                hash: Deserialize::deserialize(StrDeserializer::<ValueError>::new(line.hash))
                    .ok()?,
                mode: Deserialize::deserialize(StrDeserializer::<ValueError>::new(line.mode))
                    .ok()?,
                source: line.source.map(String::from),
                path: line.path.map(String::from),
                roots: Arc::clone(roots_by_text.entry(line.roots).or_insert_with(parse_roots)),
            };
            Some((Name::new(line.name)?, locked))
        };
        let (mut kind, mut lines) = (ItemKind::Skill, item_lines.lines());
        loop {
            let table_lines = lines.by_ref().take_while(|line| !line.is_empty());
            *lock.get_table_mut(kind) = table_lines.map(&mut parse_item).collect::<Option<_>>()?;
            kind = match lines.next() {
                Some("[agents]") => ItemKind::Agent,
                Some("[commands]") => ItemKind::Command,
                _ => return (lock.render_toml() == text).then_some(lock),
            };
        }
    }

    fn parse_any_layout(text: &str) -> Result<Self, LockError> {
        let build_error = |offset: Option<usize>, message: &str, fix| LockError {
            line: offset.map(|byte_offset| {
                text.bytes().take(byte_offset).filter(|&byte| byte == b'\n').count() + 1
            }),
            message: sanitize_and_truncate(message),
            fix,
        };
        let convert_toml_error = |e: toml::de::Error| {
            build_error(e.span().map(|span| span.start), e.message(), REBUILD_HINT)
        };

        if text.len() > MAX_BYTES {
            return Err(build_error(
                None,
                &format!("the lock is larger than {} MB", MAX_BYTES >> 20),
                REBUILD_HINT,
            ));
        }
        if let Some(marker) = skillc_manifest::find_conflict_marker(text) {
            let fix = "keep either side and remove the markers, then run `skillc apply`";
            return Err(build_error(
                Some(marker.start),
                "the lock contains an unresolved merge conflict",
                fix,
            ));
        }
        let table = DeTable::parse(text).map_err(convert_toml_error)?;
        if table.get_ref().is_empty() {
            return Ok(Self::default());
        }
        // Check `version` first: another version may have a different schema, and schema errors
        // would be misleading.
        let Some(version) = table.get_ref().get("version") else {
            return Err(build_error(None, "the lock has no `version`", REBUILD_HINT));
        };
        let version = match version.get_ref() {
            DeValue::Integer(number) if number.as_str() == "1" => LockVersion::V1,
            DeValue::Integer(number) if number.as_str() == "2" => LockVersion::V2,
            _ => {
                let actual_version = text.get(version.span()).unwrap_or_default();
                let message = format!(
                    "the lock has version {actual_version}, and this skillc reads versions 1 and 2"
                );
                let fix =
                    "upgrade skillc, or delete the lock and run `skillc apply`, which rebuilds it";
                return Err(build_error(Some(version.span().start), &message, fix));
            }
        };
        let LockfileDocument { plugins, sources, skills, agents, commands, .. } =
            LockfileDocument::deserialize(toml::de::Deserializer::from(table))
                .map_err(convert_toml_error)?;
        Ok(Self { version, plugins, sources, skills, agents, commands })
    }

    /// Returns whether `planned` differs from this lock at most in its version, `plugins`, `roots`, and
    /// a `path` that this lock lacks. A machine may learn those without any change of a skill.
    pub(crate) fn is_satisfied_by(&self, planned: &Self) -> bool {
        let is_same_item = |stored: &LockedItem, planned: &LockedItem| {
            (stored.hash, stored.mode, &stored.source)
                == (planned.hash, planned.mode, &planned.source)
                && (stored.path.is_none() || stored.path == planned.path)
        };
        self.sources == planned.sources
            && ITEM_KINDS.into_iter().all(|kind| {
                let (stored, planned) = (self.get_table(kind), planned.get_table(kind));
                stored.keys().eq(planned.keys())
                    && stored.values().zip(planned.values()).all(|(a, b)| is_same_item(a, b))
            })
    }

    /// Returns this lock without the fields that version 1 lacks.
    pub(crate) fn into_version_1(mut self) -> Self {
        for kind in ITEM_KINDS {
            for locked in self.get_table_mut(kind).values_mut() {
                (locked.path, locked.roots) = (None, Arc::default());
            }
        }
        Self { version: LockVersion::V1, plugins: BTreeSet::new(), ..self }
    }

    /// Reads the lock at `file`, which must be valid or absent. Returns an empty lock if it is
    /// absent.
    pub fn read_or_default(snapshot: &Snapshot, file: &Utf8Path) -> Self {
        snapshot.read_text(file).and_then(|text| Self::parse_toml(&text).ok()).unwrap_or_default()
    }

    pub fn iter_items(&self) -> impl Iterator<Item = (ItemId, &LockedItem)> {
        ITEM_KINDS.into_iter().flat_map(move |kind| {
            let entries = self.get_table(kind).iter();
            entries.map(move |(name, locked)| (ItemId { kind, name: name.clone() }, locked))
        })
    }

    /// Returns the items whose entry differs from that in `other`, or that only one lock has.
    pub fn list_differing_items(&self, other: &Self) -> Vec<ItemId> {
        let mut ids = Vec::new();
        for kind in ITEM_KINDS {
            let mut other_entries = other.get_table(kind).iter().peekable();
            let mut add_name = |name: &Name| ids.push(ItemId { kind, name: name.clone() });
            for (name, locked) in self.get_table(kind) {
                while let Some((earlier, _)) = other_entries.next_if(|(other, _)| *other < name) {
                    add_name(earlier);
                }
                if other_entries.next_if(|(other, _)| *other == name) != Some((name, locked)) {
                    add_name(name);
                }
            }
            other_entries.for_each(|(name, _)| add_name(name));
        }
        ids
    }

    pub fn get_table(&self, kind: ItemKind) -> &BTreeMap<Name, LockedItem> {
        match kind {
            ItemKind::Skill => &self.skills,
            ItemKind::Agent => &self.agents,
            ItemKind::Command => &self.commands,
        }
    }

    pub(crate) fn get_table_mut(&mut self, kind: ItemKind) -> &mut BTreeMap<Name, LockedItem> {
        match kind {
            ItemKind::Skill => &mut self.skills,
            ItemKind::Agent => &mut self.agents,
            ItemKind::Command => &mut self.commands,
        }
    }

    /// Returns the name of the git source that pins `locked`, if any.
    pub(crate) fn get_pinning_source<'a>(&self, locked: &'a LockedItem) -> Option<&'a str> {
        locked.source.as_deref().filter(|source| self.sources.contains_key(*source))
    }

    /// Returns the hash of each skill and shared entry that `source` provides.
    pub fn list_source_hashes(&self, source: &str) -> BTreeMap<&Name, &ContentHash> {
        let skills = self
            .skills
            .iter()
            .filter(|(_, locked_item)| locked_item.source.as_deref() == Some(source));
        let shared =
            self.sources.get(source).into_iter().flat_map(|locked_source| &locked_source.shared);
        skills.map(|(name, locked)| (name, &locked.hash)).chain(shared).collect()
    }

    pub fn render_toml(&self) -> String {
        let mut text = String::new();
        self.write_toml(&mut text).expect("writing to a string cannot fail");
        text
    }

    /// Writes the TOML manually: serde's layout uses four lines per skill, and one line diffs and
    /// merges better.
    fn write_toml(&self, output: &mut String) -> fmt::Result {
        writeln!(
            output,
            "# Written by `skillc apply`. Commit it with skills.kdl; do not edit it."
        )?;
        writeln!(output, "version = {}", self.version as u8)?;
        if !self.plugins.is_empty() {
            writeln!(output, "plugins = [")?;
            for name in &self.plugins {
                writeln!(output, "    {},", format_toml_string(name))?;
            }
            writeln!(output, "]")?;
        }
        for (name, locked_source) in &self.sources {
            writeln!(
                output,
                "\n[sources.{}]\ngit = {}",
                name.to_toml_key(),
                format_toml_string(&locked_source.git)
            )?;
            for (key, value) in [("rev", &locked_source.rev), ("path", &locked_source.path)] {
                if let Some(value) = value {
                    writeln!(output, "{key} = {}", format_toml_string(value))?;
                }
            }
            for (key, list) in
                [("skills", &locked_source.skills), ("exclude", &locked_source.exclude)]
            {
                if !list.is_empty() {
                    writeln!(output, "{key} = {}", format_toml_array(list))?;
                }
            }
            writeln!(output, "commit = {}", format_toml_string(&locked_source.commit))?;
            for (name, hash) in &locked_source.shared {
                writeln!(output, "shared.{} = \"{hash}\"", name.as_str().to_toml_key())?;
            }
        }
        for (kind, entries) in
            [("skills", &self.skills), ("agents", &self.agents), ("commands", &self.commands)]
        {
            if !entries.is_empty() {
                writeln!(output, "\n[{kind}]")?;
            }
            for (name, LockedItem { hash, mode, source, path, roots }) in entries {
                write!(output, "{} = {{ mode = \"{mode}\", ", name.as_str().to_toml_key())?;
                for (key, value) in [("source", source), ("path", path)] {
                    if let Some(value) = value {
                        write!(output, "{key} = {}, ", format_toml_string(value))?;
                    }
                }
                if !roots.is_empty() {
                    write!(output, "roots = {}, ", format_toml_array(roots))?;
                }
                writeln!(output, "hash = \"{hash}\" }}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for LockError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        write!(f, "{}\nfix: {}", self.message, self.fix)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LockfileDocument {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    plugins: BTreeSet<String>,
    sources: BTreeMap<String, LockedSource>,
    skills: BTreeMap<Name, LockedItem>,
    agents: BTreeMap<Name, LockedItem>,
    commands: BTreeMap<Name, LockedItem>,
}

fn format_toml_string(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

fn format_toml_array(items: &[String]) -> String {
    let items: Vec<_> = items.iter().map(|item| format_toml_string(item)).collect();
    format!("[{}]", items.join(", "))
}

fn deserialize_commit_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if ![40, 64].contains(&text.len()) || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(D::Error::custom("a `commit` must be 40 or 64 hex digits"));
    }
    Ok(text.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render_lock(name: &str, path: &str) -> String {
        let hash = ContentHash::from_content(name.as_bytes());
        let (name, path) = (format_toml_string(name), format_toml_string(path));
        let item = format!(
            "{name} = {{ mode = \"lazy\", source = \"s\", path = {path}, roots = [\"a\", \"b\"], hash = \"{hash}\" }}"
        );
        let plain_item = format!("z = {{ mode = \"off\", hash = \"{hash}\" }}");
        let text = format!("version = 2\n[skills]\n{item}\n{plain_item}\n[commands]\n{item}\n");
        Lockfile::parse_any_layout(&text).unwrap().render_toml()
    }

    #[test]
    fn a_rendered_lock_is_read_without_the_toml_parser() {
        for name in ["pdf", "a.b", "caf\u{e9}"] {
            let text = render_lock(name, "skills/my pdf");
            assert_eq!(Lockfile::parse_rendered(&text), Lockfile::parse_any_layout(&text).ok());
        }
    }

    #[test]
    fn both_parsers_agree_on_escapes_and_edits() {
        let special_texts = ["a b", "a\"b", "\"a\"", "a\\b", "a\nb", "a'b", "a]b"];
        let mut texts = Vec::from_iter(special_texts.map(|text| render_lock(text, "p")));
        texts.extend(special_texts.map(|text| render_lock("n", text)));
        let text = render_lock("pdf", "p");
        for (old, new) in [
            ("z =", "pdf ="),
            ("[commands]", "[skills]"),
            ("[commands]", "[other]"),
            (" }\n", ", other = 1 }\n"),
            ("\n", "\r\n"),
            ("\n[skills]", "\nskills = {}\n[skills]"),
        ] {
            texts.push(text.replace(old, new));
        }
        for text in texts {
            assert_eq!(Lockfile::parse_toml(&text), Lockfile::parse_any_layout(&text), "{text}");
        }
    }
}
