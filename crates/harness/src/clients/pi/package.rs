//! pi's installed packages, and the skills that their manifests and filters select.

use std::collections::HashSet;

use camino::Utf8Path;
use serde_json::Value as Json;
use skillc_disk::Snapshot;

use super::config::{PackageEntry, Settings, read_patterns};
use super::filter::{DeltaFilter, OVERRIDE_PREFIXES, PathFilter, parse_glob};
use super::source::PackageSource;
use super::walk::find_skill_files;
use crate::env::Env;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;

pub(super) const SKILLS: &str = "skills";
pub(super) const RESOURCE_TYPES: [&str; 4] = ["extensions", SKILLS, "prompts", "themes"];
/// The pattern that excludes every resource of one type.
pub(super) const EXCLUDE_ALL: &str = "!**";

/// An item of `packages` in one settings file.
#[derive(Clone)]
pub(super) struct ConfiguredPackage {
    pub entry: PackageEntry,
    pub source: PackageSource,
}

pub(super) struct InstalledPackage<'a> {
    pub configured: ConfiguredPackage,
    pub directory: VisitedPath<'a>,
    /// The `pi` object of its `package.json`.
    manifest: Json,
}

pub(super) struct PackageSkill<'a> {
    pub file: VisitedPath<'a>,
    pub package_id: String,
    pub enabled: bool,
}

/// Returns the packages in the settings in `base`. Of two entries for one package, the first is kept.
pub(super) fn list_configured(
    snapshot: &Snapshot,
    base: &Utf8Path,
    env: &Env,
) -> Vec<ConfiguredPackage> {
    let mut packages = Vec::<ConfiguredPackage>::new();
    for entry in Settings::read_file(snapshot, base).packages {
        let Some(source) =
            entry.get_source().map(|source| PackageSource::parse_source(source, base, env))
        else {
            continue;
        };
        if packages.iter().all(|other| other.source != source) {
            packages.push(ConfiguredPackage { entry, source });
        }
    }
    packages
}

/// Returns the user's installed packages.
pub(super) fn list_user_packages<'a>(context: &ListingContext<'a>) -> Vec<InstalledPackage<'a>> {
    let base = context.get_config_directory();
    let packages = list_configured(context.snapshot, &base, context.env).into_iter();
    packages
        .filter_map(|package| {
            InstalledPackage::open_package(package, &base, |path| context.open_path(path))
        })
        .collect()
}

/// Returns the skills of the project's packages, then of the user's. A project's entry replaces
/// the user's entry for the same package, unless it is a delta.
pub(super) fn list_package_skills<'a>(context: &ListingContext<'a>) -> Vec<PackageSkill<'a>> {
    let mut user_packages = list_user_packages(context);
    let mut packages = Vec::new();
    if let Some(base) = context.get_cwd().map(|cwd| cwd.join(".pi")) {
        for package in list_configured(context.snapshot, &base, context.env) {
            let index =
                user_packages.iter().position(|other| other.configured.source == package.source);
            let install_base = match index {
                Some(_) if package.entry.is_delta() => context.get_config_directory(),
                Some(index) => {
                    user_packages.remove(index);
                    base.clone()
                }
                None => base.clone(),
            };
            packages.extend(InstalledPackage::open_package(package, &install_base, |path| {
                context.open_path(path)
            }));
        }
    }
    packages.append(&mut user_packages);
    let mut paths = HashSet::new();
    let skills = packages.iter().flat_map(|package| package.list_skills(context.env));
    skills.filter(|skill| paths.insert(skill.file.path.clone())).collect()
}

impl<'a> InstalledPackage<'a> {
    /// Returns `None` if the package is not installed below `base`, or is a single file.
    pub fn open_package(
        configured: ConfiguredPackage,
        base: &Utf8Path,
        open_path: impl FnOnce(&Utf8Path) -> Option<VisitedPath<'a>>,
    ) -> Option<Self> {
        let directory = open_path(&configured.source.get_install_directory(base))
            .filter(VisitedPath::is_dir)?;
        let package_json: Option<Json> =
            directory.open_relative("package.json").and_then(|file| file.read_json());
        let manifest = package_json.map(|json| json["pi"].clone()).unwrap_or_default();
        Some(Self { configured, directory, manifest })
    }

    /// Whether the user's entry does not exclude all of it.
    pub fn is_enabled(&self) -> bool {
        let filter = self.configured.entry.get_filter(SKILLS);
        !self.configured.entry.is_delta()
            && filter.is_none_or(|patterns| {
                !patterns.is_empty() && patterns.iter().all(|item| item != EXCLUDE_ALL)
            })
    }

    /// Whether the manifest declares other resource types but not `resource_type`. An entry that
    /// is a string then ignores the default directory of that type; an object loads it.
    pub fn is_undeclared(&self, resource_type: &str) -> bool {
        let is_declared =
            |resource_type: &str| read_patterns(&self.manifest[resource_type]).is_some();
        !is_declared(resource_type) && RESOURCE_TYPES.into_iter().any(is_declared)
    }

    /// Returns its skill files before the entry's filter is applied.
    pub fn list_skill_files(&self, env: &Env) -> Vec<VisitedPath<'a>> {
        let entry = &self.configured.entry;
        let declared = read_patterns(&self.manifest[SKILLS])
            .filter(|patterns| !patterns.is_empty() || entry.get_filter(SKILLS).is_none());
        let Some(patterns) = declared else {
            let is_loaded = entry.is_object() || !self.is_undeclared(SKILLS);
            let root = self.directory.open_relative(SKILLS).filter(|_| is_loaded);
            return root.map(|root| find_skill_files(root, true)).unwrap_or_default();
        };
        let overrides = PathFilter::from_overrides(env, &patterns);
        let roots = patterns
            .iter()
            .filter(|item| !item.starts_with(OVERRIDE_PREFIXES))
            .flat_map(|item| self.expand_pattern(item));
        let files = roots.flat_map(|root| find_skill_files(root, true));
        let mut paths = HashSet::new();
        files
            .filter(|file| {
                overrides.is_enabled(file, &self.directory.path) && paths.insert(file.path.clone())
            })
            .collect()
    }

    fn list_skills(&self, env: &Env) -> Vec<PackageSkill<'a>> {
        let (entry, base) = (&self.configured.entry, &self.directory.path);
        let package_id = self.configured.source.to_id();
        let build_skill =
            |file, enabled| PackageSkill { file, package_id: package_id.clone(), enabled };
        let (files, patterns) = (self.list_skill_files(env).into_iter(), entry.get_filter(SKILLS));
        if entry.is_delta() {
            let filter = DeltaFilter::new(env, &patterns.unwrap_or_default());
            let mut matches: Vec<_> =
                files.filter_map(|file| Some((filter.find_match(&file, base)?, file))).collect();
            matches.sort_by_key(|((pattern_index, _), _)| *pattern_index);
            return matches
                .into_iter()
                .map(|((_, enabled), file)| build_skill(file, enabled))
                .collect();
        }
        let excludes_all = patterns.as_ref().is_some_and(Vec::is_empty);
        let filter = PathFilter::from_patterns(env, &patterns.unwrap_or_default());
        files
            .map(|file| {
                let enabled = !excludes_all && filter.is_enabled(&file, base);
                build_skill(file, enabled)
            })
            .collect()
    }

    /// Returns the paths that the manifest's `pattern` names, sorted. A glob matches no hidden path.
    fn expand_pattern(&self, pattern: &str) -> Vec<VisitedPath<'a>> {
        let Some(wildcard_offset) = pattern.find(['*', '?']) else {
            return self.directory.open_relative(pattern).into_iter().collect();
        };
        let (literal, rest) =
            pattern.split_at(pattern[..wildcard_offset].rfind('/').map_or(0, |offset| offset + 1));
        let rest = rest.trim_end_matches('/');
        let (Some(root), Some(glob)) = (self.directory.open_relative(literal), parse_glob(rest))
        else {
            return Vec::new();
        };
        let (matcher, mut matches) = (glob.compile_matcher(), Vec::new());
        root.walk_directories(|directory, depth| {
            if depth > 0 && directory.is_hidden() {
                return false;
            }
            let is_match = |child: &VisitedPath| {
                !child.is_hidden()
                    && child.path.strip_prefix(&root.path).is_ok_and(|path| matcher.is_match(path))
            };
            matches.extend(directory.list_children().into_iter().filter(is_match));
            rest.contains("**") || depth < rest.matches('/').count()
        });
        matches.sort_by(|a, b| a.path.as_str().cmp(b.path.as_str()));
        matches
    }
}
