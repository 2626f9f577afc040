//! The settings that an administrator imposes on Claude Code, and their effect on a read grant.

use camino::{Utf8Path, Utf8PathBuf};
use ignore::gitignore::GitignoreBuilder;
use serde_json::Value as Json;

use super::filter::MANAGED_SETTINGS_FILES;
use crate::client::diagnostics::GrantBlocker;
use crate::json::{get_items, get_string};
use crate::listing::context::ListingContext;

const MANAGED_RULES_ONLY: &str = "allowManagedPermissionRulesOnly";

pub(super) fn find_grant_blocker(
    context: &ListingContext,
    file: &Utf8Path,
) -> Option<GrantBlocker> {
    let layers = read_managed_settings(context);
    let find_rule = |list: &str| {
        layers.iter().find_map(|(path, settings)| {
            let mut rules = get_items(&settings["permissions"][list]).iter().map(get_string);
            let rule = rules.find(|rule| matches_read(rule, file, context))?;
            let setting = format!("`{rule}` in `permissions.{list}`");
            Some(GrantBlocker { settings_file: path.clone(), setting })
        })
    };
    find_rule("deny").or_else(|| find_rule("ask")).or_else(|| {
        let (path, settings) =
            layers.iter().rfind(|(_, settings)| settings[MANAGED_RULES_ONLY].is_boolean())?;
        (settings[MANAGED_RULES_ONLY] == true && find_rule("allow").is_none()).then(|| {
            GrantBlocker { settings_file: path.clone(), setting: format!("`{MANAGED_RULES_ONLY}`") }
        })
    })
}

/// In ascending order of precedence: the system's file, its drop-ins, and the client's copy of the
/// server-managed settings.
fn read_managed_settings(context: &ListingContext) -> Vec<(Utf8PathBuf, Json)> {
    let mut files = Vec::new();
    for path in MANAGED_SETTINGS_FILES.map(Utf8Path::new) {
        files.extend(context.open_path(path));
        let directory = context.open_path(path.with_extension("d"));
        let drop_ins = directory.into_iter().flat_map(|directory| directory.list_children());
        files.extend(
            drop_ins.filter(|file| !file.is_hidden() && file.get_name().ends_with(".json")),
        );
    }
    files.extend(context.open_path(context.get_config_directory().join("remote-settings.json")));
    files.iter().filter_map(|file| Some((file.path.clone(), file.read_json()?))).collect()
}

/// A pattern relative to a project is ignored, since it does not apply in every directory.
fn matches_read(rule: &str, file: &Utf8Path, context: &ListingContext) -> bool {
    let Some(pattern) = rule.strip_prefix("Read(").and_then(|rest| rest.strip_suffix(')')) else {
        return rule == "Read";
    };
    let (base, pattern) = match (pattern.strip_prefix("~/"), pattern.strip_prefix("//")) {
        (Some(rest), _) => (context.snapshot.resolve_path(&context.env.home), rest),
        (_, Some(rest)) => ("/".into(), rest),
        _ => return false,
    };
    let Ok(relative_path) = file.strip_prefix(base) else { return false };
    let mut builder = GitignoreBuilder::new(".");
    let matcher = builder.add_line(None, &format!("/{pattern}")).and_then(|rules| rules.build());
    matcher.is_ok_and(|rules| rules.matched_path_or_any_parents(relative_path, false).is_ignore())
}

#[cfg(test)]
mod tests {
    use skillc_disk::{GeneratedEntry, Op, Snapshot};

    use super::*;
    use crate::{Env, Harness};

    #[test]
    fn a_drop_in_overrides_the_system_file() {
        let find_blocker = |files: &[(&str, bool)]| {
            let parts = files.iter().map(|(path, value)| {
                let text = format!("{{\"{MANAGED_RULES_ONLY}\": {value}}}");
                (Utf8PathBuf::from(*path), GeneratedEntry::Text(text.into()))
            });
            let mut disk = Snapshot::new();
            disk.apply_op(&Op::Generate {
                path: "/etc/claude-code".into(),
                entries: parts.collect(),
            });
            let env = Env { home: "/no-home".into(), vars: Default::default() };
            let harness = Harness::find_by_id("claude").unwrap();
            let blocker = harness.find_grant_blocker(&disk, &env, "/no-home/a/SKILL.md".into());
            blocker.map(|blocker| blocker.settings_file.file_name().unwrap().to_owned())
        };
        let (file, drop_in) = ("managed-settings.json", "managed-settings.d/10.json");
        assert_eq!(find_blocker(&[(file, true)]).as_deref(), Some(file));
        assert_eq!(find_blocker(&[(file, true), (drop_in, false)]), None);
        assert_eq!(find_blocker(&[(file, false), (drop_in, true)]).as_deref(), Some("10.json"));
    }
}
