//! The skills and working directories that the scenarios share.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;

use anyhow::{Result, ensure};

use crate::conformance::environment::{ClientEnvironment, PROJECT};
use crate::home::TempHome;

/// Returns an environment whose working directory is `directory` under `home`, and initializes
/// `PROJECT` as a git repository.
pub(super) fn create_environment(home: &TempHome, directory: &str) -> Result<ClientEnvironment> {
    let cwd = home.root.join(directory);
    fs::create_dir_all(&cwd)?;
    ensure!(
        home.create_command("git").args(["init", "-q", PROJECT]).status()?.success(),
        "git failed"
    );
    Ok(ClientEnvironment { home: home.root.clone(), cwd, vars: BTreeMap::new() })
}

/// Installs a skill as installers do: a directory in the shared root, and a symlink to it in Claude
/// Code's root.
pub(super) fn install_skill(home: &TempHome, name: &str, body: &str) -> Result<()> {
    home.write_file(format!(".agents/skills/{name}/SKILL.md"), format_skill(name, body))?;
    let root = home.root.join(".claude/skills");
    fs::create_dir_all(&root)?;
    Ok(symlink(format!("../../.agents/skills/{name}"), root.join(name))?)
}

pub(super) fn format_skill(name: &str, body: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: {}\n---\n\n{body}\n\nEnd of {name}.\n",
        format_description(name)
    )
}

pub(super) fn format_description(name: &str) -> String {
    format!("Does all the work that goes by the name {name} and no other")
}
