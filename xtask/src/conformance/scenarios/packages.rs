//! The skills of Codex plugins, Gemini CLI extensions and pi packages are predicted exactly, go
//! lazy, and can be read with no prompt.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use serde_json::json;

use super::fixtures::{create_environment, format_description, format_skill};
use super::search::{find_document, find_index_directory};
use crate::conformance::client::Client;
use crate::conformance::environment::PROJECT;
use crate::conformance::script::Action::{Load, Read, Search};
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

const CODEX_CACHE: &str = ".codex/plugins/cache/market";
/// `kit` goes lazy except for `kit-saw`, `rack` is off outside the scope, and `shed` is unchanged.
const RULES: &str = r#"
    group tools mode=lazy { plugins kit }
    exception "kit:kit-saw" mode=resident
    group storage mode=off { plugins rack }
    scope "~/work/app" { use storage }"#;

pub(super) fn check_packages(suite: &mut ConformanceSuite) -> Result<()> {
    for client in suite.clients.clone() {
        let install_plugins = match client.get_id() {
            "codex" => install_codex_plugins,
            "gemini" => install_gemini_extensions,
            "pi" => install_pi_packages,
            _ => continue,
        };
        let home = TempHome::new(None)?;
        install_plugins(&home)?;
        check_client(suite, client, &home)?;
    }
    Ok(())
}

fn check_client(suite: &mut ConformanceSuite, client: Client, home: &TempHome) -> Result<()> {
    let (project, elsewhere) =
        (create_environment(home, PROJECT)?, create_environment(home, "elsewhere")?);
    let mut run = suite.run_client(client, &project, None, &[])?;
    run.differences.extend(compare_skills(
        &run.session.get_turn_text(0),
        &["kit-drill", "kit-saw", "rack-bin", "shed-key"],
    ));
    suite.report_result("packages", client, &run.capture, &run.differences);

    let manifest = format!("harnesses {}{}", client.get_id(), RULES.replace("work/app", PROJECT));
    let applied = suite.skillc.apply_manifest(&elsewhere, &manifest)?;
    if client.get_id() == "codex" {
        // An update replaces the version directory, and skillc does not run.
        let versions = home.root.join(CODEX_CACHE).join("kit");
        fs::rename(versions.join("1.10.0"), versions.join("2.0.0"))?;
        fs::remove_dir_all(versions.join("1.9.0"))?;
    }
    let roots = client
        .get_harness()
        .list_global_roots(skillc_harness::ItemKind::Skill, &elsewhere.to_env());
    let stub = roots
        .iter()
        .map(|root| root.join("tools"))
        .find(|stub| stub.exists())
        .context("no stub")?;
    let index = find_index_directory(&stub.join("SKILL.md"), client)?;
    let document = expand_version(find_document(&index, "kit-drill")?);
    let (pattern, expected) = ("name kit-drill".to_owned(), format_description("kit-drill"));
    let actions = [
        Load(stub),
        Search { directory: index, pattern, expected },
        Read(document.clone()),
        Read(document.with_file_name("sizes.md")),
    ];
    let mut run = suite.run_client(client, &elsewhere, None, &actions)?;
    run.differences.extend(compare_skills(&run.session.get_turn_text(0), &["kit-saw", "shed-key"]));
    suite.report_result("packages, applied", client, &run.capture, &run.differences);

    if client.get_id() == "codex" {
        let versions = home.root.join(CODEX_CACHE).join("kit");
        fs::rename(versions.join("2.0.0"), versions.join("1.10.0"))?;
    }
    let mut run = suite.run_client(client, &project, Some(&applied), &[])?;
    run.differences.extend(compare_skills(
        &run.session.get_turn_text(0),
        &["kit-saw", "rack-bin", "shed-key"],
    ));
    suite.report_result("packages, in a scope", client, &run.capture, &run.differences);
    Ok(())
}

/// Describes the difference if `request` does not list exactly the `expected` skills.
fn compare_skills(request: &str, expected: &[&str]) -> Option<String> {
    let all_names = ["kit-drill", "kit-saw", "kit-unlisted", "rack-bin", "shed-key"];
    let is_listed = |name: &&str| request.contains(&format!("/{name}/SKILL.md"));
    let actual: Vec<_> = all_names.into_iter().filter(is_listed).collect();
    (actual != expected).then(|| format!("the request lists {actual:?}, not {expected:?}"))
}

/// Replaces a `*` component of `path` with the only entry of its parent, as a shell would.
fn expand_version(path: Utf8PathBuf) -> Utf8PathBuf {
    let expand = || {
        let (parent, rest) = path.as_str().split_once("/*/")?;
        Some(Utf8PathBuf::from(parent).read_dir_utf8().ok()?.next()?.ok()?.path().join(rest))
    };
    expand().unwrap_or(path)
}

fn write_skills(home: &TempHome, root: &str, names: &[&str]) -> Result<()> {
    for name in names {
        home.write_file(format!("{root}/{name}/SKILL.md"), format_skill(name, "See `sizes.md`."))?;
        home.write_file(format!("{root}/{name}/sizes.md"), "It comes in three sizes.\n")?;
    }
    Ok(())
}

fn install_codex_plugins(home: &TempHome) -> Result<()> {
    for (directory, manifest, root, names) in [
        ("kit/1.9.0", json!({"name": "kit"}), "skills", &["kit-unlisted"][..]),
        ("kit/1.10.0", json!({"name": "kit"}), "skills", &["kit-drill", "kit-saw"]),
        (
            "rack/local",
            json!({"name": "rack", "skills": ["./parts"]}),
            "parts/deep",
            &["rack-bin", "rack-hook"],
        ),
        ("shed/0a1b2c", json!({"name": "shed"}), "skills", &["shed-key"]),
    ] {
        home.write_file(
            format!("{CODEX_CACHE}/{directory}/.claude-plugin/plugin.json"),
            manifest.to_string(),
        )?;
        write_skills(home, &format!("{CODEX_CACHE}/{directory}/{root}"), names)?;
    }
    let plugins = ["shed", "kit", "rack"]
        .map(|name| format!("[plugins.\"{name}@market\"]\nenabled = true\n"));
    let trust = format!("[projects.\"{}\"]\ntrust_level = \"trusted\"\n", home.root.join(PROJECT));
    home.write_file(".codex/config.toml", plugins.concat() + &trust)?;
    // The budget shortens the descriptions, so the table of roots must be exact too.
    let project_config =
        "features.omit_skill_descriptions = false\nskills.max_context_tokens = 240\n";
    home.write_file(format!("{PROJECT}/.codex/config.toml"), project_config)?;
    Ok(())
}

fn install_gemini_extensions(home: &TempHome) -> Result<()> {
    for (name, directory, names) in [
        ("kit", ".gemini/extensions/kit", &["kit-drill", "kit-saw"][..]),
        ("rack", "checkouts/rack", &["rack-bin"]),
        ("shed", ".gemini/extensions/other-name", &["shed-key"]),
        ("unused", ".gemini/extensions/unused", &["kit-unlisted"]),
    ] {
        let manifest = json!({"name": name, "version": "1.0.0"});
        home.write_file(format!("{directory}/gemini-extension.json"), manifest.to_string())?;
        home.write_file(format!("{directory}/GEMINI.md"), format!("Instructions of {name}.\n"))?;
        write_skills(home, &format!("{directory}/skills"), names)?;
    }
    let text = "---\nname: shed-map\ndescription: Reads ${extensionPath}${/}map\n---\n";
    home.write_file(".gemini/extensions/other-name/skills/shed-map/SKILL.md", text)?;
    let link = json!({"type": "link", "source": home.root.join("checkouts/rack")});
    home.write_file(".gemini/extensions/rack/.gemini-extension-install.json", link.to_string())?;
    let enablement = json!({"unused": {"overrides": [format!("!{}/*", home.root)]}});
    home.write_file(".gemini/extensions/extension-enablement.json", enablement.to_string())?;
    Ok(())
}

fn install_pi_packages(home: &TempHome) -> Result<()> {
    let kit = ".pi/agent/npm/node_modules/@tools/kit";
    let manifest = json!({"version": "1.0.0", "pi": {"skills": ["./parts/*", "!kit-unlisted"]}});
    home.write_file(format!("{kit}/package.json"), manifest.to_string())?;
    write_skills(home, &format!("{kit}/parts"), &["kit-drill", "kit-saw", "kit-unlisted"])?;
    // The client fails to start if it loads this undeclared file.
    home.write_file(format!("{kit}/extensions/draft.ts"), "process.exit(1);\n")?;
    write_skills(home, "checkouts/rack/skills", &["rack-bin"])?;
    write_skills(home, ".pi/agent/git/example.org/tools/shed/skills", &["shed-key", "shed-lamp"])?;
    write_skills(home, ".pi/agent/skills", &["own"])?;
    let shed = json!({"source": "git:example.org/tools/shed@v1", "skills": ["*-key"]});
    let settings = json!({"packages": [shed, "npm:@tools/kit@1.0.0", "../../checkouts/rack"]});
    home.write_file(".pi/agent/settings.json", format!("{settings:#}"))?;
    Ok(())
}
