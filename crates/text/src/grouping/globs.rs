//! Writes a set of names as the few patterns that a person would put in a manifest.

use std::collections::{BTreeMap, BTreeSet};

/// All the names that a glob could match, sorted.
pub struct GlobBuilder<'a>(Vec<&'a str>);

/// Sorted `prefix-*` globs and escaped names.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Patterns {
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl<'a> GlobBuilder<'a> {
    pub fn from_names(mut names: Vec<&'a str>) -> Self {
        names.sort_unstable();
        Self(names)
    }

    /// Returns patterns that select `members` and no other name. A glob stands for at least two
    /// members, and has exclusions only where that takes under half as many patterns.
    pub fn build_patterns(&self, members: &[&str]) -> Patterns {
        let members: BTreeSet<_> = members.iter().copied().collect();
        let mut patterns = Patterns::default();
        for (prefix, names) in
            group_names(members.iter().copied(), |name| iter_prefixes(name).next())
        {
            let exact = self.build_exact_patterns(&names, &members);
            let others =
                self.list_names_with_prefix(prefix).iter().filter(|name| !members.contains(*name));
            if (others.clone().count() + 1) * 2 < exact.len() {
                patterns.include.push(escape_glob(prefix) + "*");
                patterns.exclude.extend(others.map(|name| escape_glob(name)));
            } else {
                patterns.include.extend(exact);
            }
        }
        patterns
    }

    /// Returns patterns that match all of `names` and nothing outside `members`.
    fn build_exact_patterns(&self, names: &[&str], members: &BTreeSet<&str>) -> Vec<String> {
        let prefixes: BTreeSet<_> = names.iter().flat_map(|name| iter_prefixes(name)).collect();
        let is_exclusive = |prefix: &&str| {
            self.list_names_with_prefix(prefix).iter().all(|name| members.contains(name))
        };
        let exclusive: BTreeSet<_> = prefixes.into_iter().filter(is_exclusive).collect();
        let groups = group_names(names.iter().copied(), |name| {
            iter_prefixes(name).find(|prefix| exclusive.contains(prefix))
        });
        let build_pattern = |names: Vec<&str>| {
            let is_common = |prefix: &&str| names.iter().all(|name| name.starts_with(prefix));
            match iter_prefixes(names[0]).filter(is_common).last() {
                Some(prefix) if names.len() > 1 => escape_glob(prefix) + "*",
                _ => escape_glob(names[0]),
            }
        };
        groups.into_values().map(build_pattern).collect()
    }

    fn list_names_with_prefix(&self, prefix: &str) -> &[&'a str] {
        let rest = &self.0[self.0.partition_point(|name| *name < prefix)..];
        &rest[..rest.partition_point(|name| name.starts_with(prefix))]
    }
}

/// Groups `names` by the prefix that `get_prefix` returns. A name without one is its own key.
fn group_names<'a>(
    names: impl Iterator<Item = &'a str>,
    get_prefix: impl Fn(&'a str) -> Option<&'a str>,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    names.for_each(|name| groups.entry(get_prefix(name).unwrap_or(name)).or_default().push(name));
    groups
}

/// Returns `a-` and `a-b-` for `a-b-c`.
fn iter_prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['-', '_', ':']).map(|(offset, _)| &name[..=offset])
}

/// Returns a pattern that matches only `name`.
pub fn escape_glob(name: &str) -> String {
    name.chars().map(|c| if "*?[]{}\\".contains(c) { format!("[{c}]") } else { c.into() }).collect()
}
