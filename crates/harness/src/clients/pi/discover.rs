//! Discovery of pi's skills, filtered by its settings.

use std::collections::HashSet;

use camino::Utf8PathBuf;

use super::config::Settings;
use super::filter::PathFilter;
use super::package;
use super::walk::find_skill_files;
use crate::listing::context::ListingContext;
use crate::listing::walk::VisitedPath;
use crate::spec::{SHARED_PROJECT_ROOT, get_shared_root};

/// Returns the enabled skill files in descending order of precedence, each with the id of its package.
pub(super) fn discover_skill_files<'a>(
    context: &ListingContext<'a>,
) -> Vec<(VisitedPath<'a>, Option<String>)> {
    let package_skills = package::list_package_skills(context);
    // A path that a package provides is the package's, even if it is also in a root.
    let package_paths: HashSet<_> =
        package_skills.iter().map(|skill| skill.file.path.clone()).collect();
    let project_layer = context.get_cwd().map(|cwd| {
        let shared = context
            .list_ancestors_to_git_root()
            .into_iter()
            .map(|directory| directory.join(SHARED_PROJECT_ROOT));
        (cwd.join(".pi"), shared.filter(|root| *root != get_shared_root(context.env)).collect())
    });
    let mut canonical_paths = HashSet::new();
    let mut enabled = Vec::new();
    for (config_directory, shared) in project_layer
        .into_iter()
        .chain([(context.get_config_directory(), vec![get_shared_root(context.env)])])
    {
        let settings = Settings::read_file(context.snapshot, &config_directory);
        let overrides = PathFilter::from_overrides(context.env, &settings.skills);
        let configured_paths =
            settings.skills.iter().filter(|item| !item.starts_with(['!', '+', '-']));
        let native_roots = configured_paths
            .map(|path| config_directory.join(context.env.expand_tilde(path)))
            .chain([config_directory.join("skills")]);
        let native_roots = native_roots.map(|root| (root, config_directory.clone(), true));
        let shared_roots = shared
            .into_iter()
            .map(|root: Utf8PathBuf| (root.clone(), root.with_file_name(""), false));
        for (root, base, is_native_root) in native_roots.chain(shared_roots) {
            let files = context
                .open_path(&root)
                .map(|root| find_skill_files(root, is_native_root))
                .unwrap_or_default();
            // Only the first path to a file is considered, even if a setting disables that path.
            let unique_files = files.into_iter().filter(|file| {
                !package_paths.contains(&file.path)
                    && canonical_paths.insert(file.get_canonical_path().as_str().to_owned())
            });
            enabled.extend(
                unique_files
                    .filter(|file| overrides.is_enabled(file, &base))
                    .map(|file| (file, None)),
            );
        }
    }
    for skill in package_skills {
        if canonical_paths.insert(skill.file.get_canonical_path().as_str().to_owned())
            && skill.enabled
        {
            enabled.push((skill.file, Some(skill.package_id)));
        }
    }
    enabled
}
