//! pi's path patterns: `glob` includes, `!glob` excludes, and `+path` and `-path` override both.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use globset::{Glob, GlobBuilder, GlobSet};

use crate::env::Env;
use crate::listing::walk::VisitedPath;

pub(super) const OVERRIDE_PREFIXES: [char; 3] = ['!', '+', '-'];

pub(super) struct PathFilter {
    /// `None` includes every file.
    included: Option<GlobSet>,
    excluded: GlobSet,
    forced_on: HashSet<Utf8PathBuf>,
    forced_off: HashSet<Utf8PathBuf>,
}

impl PathFilter {
    /// Uses only those of `patterns` that have a prefix.
    pub fn from_overrides(env: &Env, patterns: &[String]) -> Self {
        let list_paths = |prefix| {
            let items = patterns.iter().filter_map(move |item| item.strip_prefix(prefix));
            items.map(|item| env.expand_tilde(item.trim_start_matches("./")))
        };
        Self {
            included: None,
            excluded: GlobSet::new(list_paths('!').filter_map(|glob| parse_glob(glob.as_str())))
                .unwrap_or_default(),
            forced_on: list_paths('+').collect(),
            forced_off: list_paths('-').collect(),
        }
    }

    pub fn from_patterns(env: &Env, patterns: &[String]) -> Self {
        let mut includes =
            patterns.iter().filter(|item| !item.starts_with(OVERRIDE_PREFIXES)).peekable();
        let included = includes.peek().is_some().then(|| {
            GlobSet::new(includes.filter_map(|glob| parse_glob(env.expand_tilde(glob).as_str())))
                .unwrap_or_default()
        });
        Self { included, ..Self::from_overrides(env, patterns) }
    }

    /// Relative patterns start at `base`.
    pub fn is_enabled(&self, file: &VisitedPath, base: &Utf8Path) -> bool {
        if self.included.is_none() && self.excluded.is_empty() && self.forced_off.is_empty() {
            return true;
        }
        let candidates =
            std::iter::once(&*file.path).chain(file.is_skill_file().then(|| file.get_parent()));
        let paths: Vec<&Utf8Path> =
            candidates.flat_map(|path| [path, path.strip_prefix(base).unwrap_or(path)]).collect();
        let is_in_set = |set: &HashSet<Utf8PathBuf>| paths.iter().any(|path| set.contains(*path));
        let is_match = |globs: &GlobSet| {
            paths.iter().any(|path| {
                globs.is_match(path) || path.file_name().is_some_and(|name| globs.is_match(name))
            })
        };
        let is_selected = self.included.as_ref().is_none_or(is_match) && !is_match(&self.excluded);
        !is_in_set(&self.forced_off) && (is_in_set(&self.forced_on) || is_selected)
    }
}

/// The patterns of an entry with `autoload: false`, of which the last match decides.
pub(super) struct DeltaFilter(Vec<(PathFilter, bool)>);

impl DeltaFilter {
    pub fn new(env: &Env, patterns: &[String]) -> Self {
        // Each pattern becomes a filter that rejects exactly the files that the pattern matches.
        let build_rule = |pattern: &String| {
            let prefix = if pattern.starts_with(['+', '-']) { '-' } else { '!' };
            let target = pattern.strip_prefix(OVERRIDE_PREFIXES).unwrap_or(pattern);
            (
                PathFilter::from_overrides(env, &[format!("{prefix}{target}")]),
                !pattern.starts_with(['!', '-']),
            )
        };
        Self(patterns.iter().map(build_rule).collect())
    }

    /// Returns the index of the first pattern that matches `file`, and whether the last enables it.
    pub fn find_match(&self, file: &VisitedPath, base: &Utf8Path) -> Option<(usize, bool)> {
        let is_match = |(filter, _): &(PathFilter, bool)| !filter.is_enabled(file, base);
        Some((self.0.iter().position(is_match)?, self.0.iter().rfind(|rule| is_match(rule))?.1))
    }
}

/// Returns `None` for an invalid glob, which matches nothing.
pub(super) fn parse_glob(pattern: &str) -> Option<Glob> {
    GlobBuilder::new(pattern).literal_separator(true).build().ok()
}
