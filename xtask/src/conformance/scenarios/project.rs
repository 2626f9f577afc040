//! Under `manage project`, a client started in a subdirectory opens a lazy skill with no prompt.

use std::fs;

use anyhow::{Result, ensure};

use super::fixtures::{create_environment, format_description, format_skill};
use crate::conformance::client::Client;
use crate::conformance::environment::PROJECT;
use crate::conformance::script::Action::{Load, Read, Search};
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

pub(super) fn check_subdirectory(suite: &mut ConformanceSuite, client: Client) -> Result<()> {
    let home = TempHome::new(None)?;
    let environment = create_environment(&home, &format!("{PROJECT}/src/parser"))?;
    let (project, root) = (home.root.join(PROJECT), client.driver.root_parent);
    // Enough members for the stub to have index files.
    for name in (0..300).map(|number| format!("map-{number:03}")) {
        let file = project.join(root).join("skills").join(&name).join("SKILL.md");
        home.write_file(file, format_skill(&name, "Unfold the sheet."))?;
    }
    let manifest = project.join("skills.kdl");
    let rules = "group atlas mode=lazy { skills \"map-*\" }";
    fs::write(&manifest, format!("manage project\nharnesses {}\n{rules}\n", client.get_id()))?;
    let mut apply = home.create_command(&suite.skillc.0);
    let output = apply.args(["apply", "--yes"]).env("SKILLC_MANIFEST", manifest).output()?;
    ensure!(output.status.success(), "apply failed: {}", String::from_utf8_lossy(&output.stderr));

    let stub = project.join(root).join("skills/atlas");
    let actions = [
        Load(stub.clone()),
        Search {
            directory: project.join(".skillc/build/index"),
            pattern: "name map-007".into(),
            expected: format_description("map-007"),
        },
        Read(stub.join("index/1.md")),
        Read(project.join(".skillc/library/map-000/SKILL.md")),
        Read(stub.join("../../../.skillc/library/map-001/SKILL.md")),
    ];
    let run = suite.run_client(client, &environment, None, &actions)?;
    suite.report_result("project, from a subdirectory", client, &run.capture, &run.differences);
    Ok(())
}
