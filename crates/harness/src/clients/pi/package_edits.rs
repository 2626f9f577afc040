//! The edits to a package's filters in pi's `packages` setting.
//!
//! The user's entry becomes an object with filters. A project gets an entry with `autoload: false`,
//! whose filters override the user's.

use super::config::{PACKAGES_KEY, SETTINGS_FILE};
use super::package::{EXCLUDE_ALL, InstalledPackage, RESOURCE_TYPES, SKILLS, list_configured};
use super::source::PackageSource;
use crate::client::settings::{Layer, Setting, SettingsContext, abbreviate_home};
use crate::json_edit::edit::Edit;
use crate::json_edit::strip_version;
use crate::listing::walk::VisitedPath;
use crate::plugin::{Plugin, PluginItem, PluginItemState};

pub(super) fn build_package_settings(
    id: &str,
    enabled: bool,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let package = find_package(context, |package| package.configured.source.to_id() == id)?;
    let pattern = if enabled { "**" } else { EXCLUDE_ALL };
    let resource_types =
        RESOURCE_TYPES.into_iter().filter(|name| !enabled || !package.is_undeclared(name));
    build_filter_settings(
        &package,
        resource_types.map(|name| (name, pattern.into())).collect(),
        context,
    )
}

pub(super) fn build_item_settings(
    plugin: &Plugin,
    item: &PluginItem,
    state: PluginItemState,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let prefix = match state {
        PluginItemState::Listed => '+',
        PluginItemState::Unlisted | PluginItemState::Off => '-',
        PluginItemState::NameOnly | PluginItemState::Manual => return None,
    };
    let package = find_package(context, |package| package.directory.path == plugin.directory)?;
    let entry = &package.configured.entry;
    let mut patterns =
        vec![(SKILLS, format!("{prefix}{}", item.document.strip_prefix(&plugin.directory).ok()?))];
    if matches!(context.layer, Layer::User) {
        // An empty filter excludes every skill, and any pattern in it would include the others.
        if entry.get_filter(SKILLS).is_some_and(|filter| filter.is_empty()) {
            return Some(Vec::new());
        }
        // As an object, the entry must not load a directory that it ignored as a string.
        let was_ignored = |name: &&str| {
            package.is_undeclared(name)
                && package.directory.open_relative(name).is_some()
                && *name != SKILLS
                && (!entry.is_object()
                    || entry.get_filter(name).is_some_and(|filter| filter == [EXCLUDE_ALL]))
        };
        patterns.extend(
            RESOURCE_TYPES.into_iter().filter(was_ignored).map(|name| (name, EXCLUDE_ALL.into())),
        );
    }
    build_filter_settings(&package, patterns, context)
}

fn find_package<'a>(
    context: &SettingsContext<'a>,
    is_match: impl Fn(&InstalledPackage) -> bool,
) -> Option<InstalledPackage<'a>> {
    let base = context.harness.get_config_directory(context.env);
    let snapshot = context.snapshot;
    let packages = list_configured(snapshot, &base, context.env).into_iter();
    packages
        .filter_map(|package| {
            InstalledPackage::open_package(package, &base, |path| {
                VisitedPath::open_path(snapshot, &[], path)
            })
        })
        .find(is_match)
}

/// Adds each of `patterns` to the filter of its resource type. Returns `None` for a project with
/// its own installation of `package`.
fn build_filter_settings(
    package: &InstalledPackage,
    patterns: Vec<(&str, String)>,
    context: &SettingsContext,
) -> Option<Vec<Setting>> {
    let (directory, source) = (context.get_settings_directory(), &package.configured.source);
    let is_user_layer = matches!(context.layer, Layer::User);
    let existing = list_configured(context.snapshot, &directory, context.env)
        .into_iter()
        .find(|other| other.source == *source);
    let key = match (&existing, source) {
        (Some(existing), _) if !is_user_layer && !existing.entry.is_delta() => return None,
        (Some(existing), PackageSource::Local(_)) => existing.entry.get_source()?.to_owned(),
        (Some(existing), _) => strip_version(existing.entry.get_source()?).to_owned(),
        (None, PackageSource::Local(path)) => abbreviate_home(path, &context.env.home),
        (None, _) => source.to_id(),
    };
    let delta_edit =
        (!is_user_layer).then(|| Edit::set_key(&[PACKAGES_KEY, &key], "autoload", false));
    let edits = patterns
        .into_iter()
        .map(|(name, pattern)| Edit::add_item(&[PACKAGES_KEY, &key, name], pattern));
    Some(
        edits
            .chain(delta_edit)
            .map(|edit| Setting { file: directory.join(SETTINGS_FILE), edit })
            .collect(),
    )
}
