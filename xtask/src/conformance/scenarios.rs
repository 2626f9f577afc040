//! Scenarios with fixed skills that verify a compiled install end to end in real clients.

mod claude_plugin;
mod claude_plugin_items;
pub mod eval;
mod fixtures;
mod packages;
mod project;
mod same_name;
mod search;

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use self::fixtures::{create_environment, format_description, format_skill, install_skill};
use super::binary::HARNESSES;
use super::client::Client;
use super::environment::PROJECT;
use super::script::Action::{Load, Read};
use super::suite::{ClientRun, ConformanceSuite};
use crate::home::TempHome;

pub(super) fn run_scenarios(suite: &mut ConformanceSuite) -> Result<()> {
    check_lazy_groups(suite).context("the lazy suite")?;
    search::check_search_and_invocation(suite).context("the search index")?;
    same_name::check_project_skill(suite).context("the skill of the same name")?;
    packages::check_packages(suite).context("the packages")?;
    check_modes(suite).context("the modes")?;
    if let Some(&client) = suite.clients.iter().find(|client| client.get_id() == "claude") {
        check_scoped_plugin(suite, client).context("the scoped plugin")?;
        project::check_subdirectory(suite, client).context("the project")?;
        claude_plugin::check_plugin(suite, client).context("the generated plugin")?;
        claude_plugin_items::check_plugin_items(suite, client).context("a plugin's items")?;
    }
    Ok(())
}

/// Checks every kind of reference from a listed skill to an unlisted file.
fn check_lazy_groups(suite: &mut ConformanceSuite) -> Result<()> {
    let home = TempHome::new(None)?;
    install_skill(&home, "post-letters", "First read `../post-basics/SKILL.md`.")?;
    home.write_file(
        ".agents/skills/post-letters/references/rates.md",
        "A letter takes one stamp.\n",
    )?;
    home.write_file(".agents/skills/post-letters/forms.md", "Fill in the green form.\n")?;
    home.write_file(".agents/skills/post-letters/zones.json", "{\"near\": 1}\n")?;
    home.write_file(".agents/skills/post-letters/assets/label.txt", "To whom it concerns.\n")?;
    let abroad = "For forms see `../../post-parcels/SKILL.md`.\n";
    home.write_file(".agents/skills/post-letters/references/abroad.md", abroad)?;
    install_skill(&home, "post-basics", "Write the address clearly.")?;
    install_skill(
        &home,
        "post-parcels",
        "Weigh it, then see `../post-letters/references/rates.md`.",
    )?;
    home.write_file(
        "checkout/post-cards/SKILL.md",
        format_skill("post-cards", "Choose a picture."),
    )?;
    symlink("../../checkout/post-cards", home.root.join(".agents/skills/post-cards"))?;
    symlink("../../checkout/post-cards", home.root.join(".claude/skills/post-cards"))?;
    home.write_file("stowed/post-boxes/SKILL.md", format_skill("post-boxes", "Empty it at noon."))?;
    fs::create_dir(home.root.join(".agents/skills/post-boxes"))?;
    symlink(
        "../../../stowed/post-boxes/SKILL.md",
        home.root.join(".agents/skills/post-boxes/SKILL.md"),
    )?;
    symlink("../../.agents/skills/post-boxes", home.root.join(".claude/skills/post-boxes"))?;
    for index in 0..300 {
        install_skill(&home, &format!("map-{index:03}"), &format!("Unfold sheet {index}."))?;
    }
    let manifest = r#"
        group post mode=lazy { skills "post-*" }
        group atlas mode=lazy { skills "map-*" }
        exception post-letters mode=resident"#;
    let environment = create_environment(&home, PROJECT)?;
    let applied =
        suite.skillc.apply_manifest(&environment, &format!("{}{manifest}", *HARNESSES))?;

    for client in suite.clients.clone() {
        let root = home.root.join(client.driver.root_parent).join("skills");
        let [post, atlas, letters] = ["post", "atlas", "post-letters"].map(|name| root.join(name));
        let pattern = find_quoted_path(&post.join("SKILL.md"), "/NAME/SKILL.md")?;
        let get_member_path = |name| Utf8PathBuf::from(pattern.as_str().replace("/NAME/", name));
        let actions = [
            Load(post.clone()),
            Read(find_quoted_path(&post.join("SKILL.md"), "/post-boxes/SKILL.md")?),
            Read(get_member_path("/post-parcels/")),
            Read(find_quoted_path(&post.join("SKILL.md"), "/post-cards/SKILL.md")?),
            Read(get_member_path("/post-parcels/../post-letters/")),
            Load(letters.clone()),
            Read(letters.join("forms.md")),
            Read(letters.join("zones.json")),
            Read(letters.join("assets/label.txt")),
            Read(letters.join("references/rates.md")),
            Read(letters.join("references/abroad.md")),
            Read(find_quoted_path(&letters.join("SKILL.md"), "/post-basics/SKILL.md")?),
            Load(atlas.clone()),
            Read(find_quoted_path(&atlas.join("SKILL.md"), "/index/1.md")?),
            Read(get_member_path("/map-000/")),
        ];
        let mut client_run = suite.run_client(client, &environment, Some(&applied), &actions)?;
        client_run.check_names(&["atlas", "post", "post-letters"]);
        suite.report_result("lazy suite", client, &client_run.capture, &client_run.differences);
    }
    Ok(())
}

/// Checks that each mode has the planned effect in each client, globally and in a scope.
fn check_modes(suite: &mut ConformanceSuite) -> Result<()> {
    const MODES: [&str; 6] = ["resident", "name-only", "manual", "pointer", "inline", "off"];
    let home = TempHome::new(None)?;
    let mut manifest =
        format!("{}scope \"~/{PROJECT}\" {{ use is-off; hide is-resident }}\n", *HARNESSES);
    for mode in MODES {
        install_skill(&home, &format!("is-{mode}"), &format!("Steps of is-{mode}."))?;
        home.write_file(
            format!(".agents/skills/is-{mode}/more.md"),
            format!("More of is-{mode}.\n"),
        )?;
        manifest += &format!("exception is-{mode} mode={mode}\n");
    }
    let (unscoped, scope) =
        (create_environment(&home, "work/other")?, create_environment(&home, PROJECT)?);
    let applied = suite.skillc.apply_manifest(&scope, &manifest)?;
    let library = home.root.join(".local/share/skillc/library");

    for client in suite.clients.clone() {
        let reads = ["is-pointer/SKILL.md", "is-inline/more.md"].map(|f| Read(library.join(f)));
        let mut client_run = suite.run_client(client, &unscoped, Some(&applied), &reads)?;
        let request = client_run.session.get_turn_text(0);
        for name in MODES.map(|mode| format!("is-{mode}")) {
            let mode = applied.get_effective_mode(client, &name).unwrap_or("resident");
            let is_described = request.contains(&format_description(&name));
            let actual_mode = match client_run.capture.list_names().contains(&&*name) {
                true if is_described
                    || (!client.driver.lists_descriptions && mode == "resident") =>
                {
                    "resident"
                }
                true => "name-only",
                false if request.contains(&format!("Steps of {name}.")) => "inline",
                false if is_described => "pointer",
                false
                    if home
                        .root
                        .join(client.driver.root_parent)
                        .join("skills")
                        .join(&name)
                        .exists() =>
                {
                    "manual"
                }
                false => "off",
            };
            if actual_mode != mode {
                client_run
                    .differences
                    .push(format!("{name} is {actual_mode}, and the plan says {mode}"));
            }
        }
        suite.report_result("modes", client, &client_run.capture, &client_run.differences);

        let enabled_skill = scope.cwd.join(client.driver.root_parent).join("skills/is-off");
        let actions = [Load(enabled_skill.clone()), Read(enabled_skill.join("more.md"))];
        let mut client_run = suite.run_client(client, &scope, Some(&applied), &actions)?;
        let mut names = vec!["is-name-only", "is-off"];
        let has_no_manual = applied.get_effective_mode(client, "is-manual") == Some("name-only");
        names.extend(has_no_manual.then_some("is-manual"));
        names.extend((!client.driver.can_hide_in_scope).then_some("is-resident"));
        client_run.check_names(&names);
        suite.report_result(
            "modes, in a scope",
            client,
            &client_run.capture,
            &client_run.differences,
        );
    }
    Ok(())
}

/// Checks that a plugin of a local marketplace is enabled only in its scope directory and that
/// directory's descendants.
fn check_scoped_plugin(suite: &mut ConformanceSuite, client: Client) -> Result<()> {
    let home = TempHome::new(None)?;
    let marketplace = home.root.join("market");
    let marketplace_index = json!({"name": "yard", "owner": {"name": "Ada"}, "plugins": [{"name": "garden", "source": "./garden"}]});
    let known_marketplaces = json!({"yard": {
        "source": {"source": "directory", "path": marketplace},
        "installLocation": marketplace,
        "lastUpdated": "2026-01-01T00:00:00.000Z",
    }});
    let installation =
        json!({"scope": "user", "installPath": marketplace.join("garden"), "version": "1"});
    for (file, content) in [
        ("market/.claude-plugin/marketplace.json", marketplace_index),
        ("market/garden/.claude-plugin/plugin.json", json!({"name": "garden"})),
        (".claude/plugins/known_marketplaces.json", known_marketplaces),
        (
            ".claude/plugins/installed_plugins.json",
            json!({"version": 2, "plugins": {"garden@yard": [installation]}}),
        ),
        (".claude/settings.json", json!({"enabledPlugins": {"garden@yard": true}})),
    ] {
        home.write_file(file, content.to_string())?;
    }
    home.write_file(
        "market/garden/skills/prune/SKILL.md",
        format_skill("prune", "Cut above a bud."),
    )?;
    let manifest = format!(
        "group outdoors mode=off {{ plugins \"garden@yard\" }}\nscope \"~/{PROJECT}\" {{ use outdoors }}"
    );
    let applied = suite.skillc.apply_manifest(&create_environment(&home, PROJECT)?, &manifest)?;

    let listed: &[&str] = &["garden:prune"];
    for (directory, names) in [("work/other", &[][..]), (PROJECT, listed), ("work/app/src", listed)]
    {
        let mut client_run = suite.run_client(
            client,
            &create_environment(&home, directory)?,
            Some(&applied),
            &[],
        )?;
        client_run.check_names(names);
        let label = format!("scoped plugin, from {directory}");
        suite.report_result(&label, client, &client_run.capture, &client_run.differences);
    }
    Ok(())
}

impl ClientRun {
    fn check_names(&mut self, expected: &[&str]) {
        let (mut names, mut expected) = (self.capture.list_names(), expected.to_vec());
        names.sort_unstable();
        expected.sort_unstable();
        if names != expected {
            self.differences.push(format!("lists {names:?}, not {expected:?}"));
        }
    }
}

/// Returns the first backtick-quoted path in `file` that ends with `suffix`.
fn find_quoted_path(file: &Utf8Path, suffix: &str) -> Result<Utf8PathBuf> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let path = text.split('`').find(|part| part.ends_with(suffix));
    Ok(path.with_context(|| format!("{file} names no {suffix}"))?.into())
}
