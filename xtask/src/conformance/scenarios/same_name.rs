//! A project's skill is listed although the user's skill of the same name is unlisted.

use anyhow::Result;

use super::fixtures::{create_environment, format_skill, install_skill};
use crate::conformance::binary::HARNESSES;
use crate::conformance::environment::PROJECT;
use crate::conformance::script::Action::{Load, Read};
use crate::conformance::suite::ConformanceSuite;
use crate::home::TempHome;

pub(super) fn check_project_skill(suite: &mut ConformanceSuite) -> Result<()> {
    let home = TempHome::new(None)?;
    for name in ["knot-hitch", "knot-bend"] {
        install_skill(&home, name, "Tie it around $ARGUMENTS.")?;
    }
    home.write_file(
        ".agents/skills/knot-bend/sheet/SKILL.md",
        format_skill("sheet", "Join two ropes."),
    )?;
    let project_skill = format!("{PROJECT}/.agents/skills/knot-hitch");
    let text = format_skill("knot-hitch", "") + "Attach the trailer.\n";
    home.write_file(format!("{project_skill}/SKILL.md"), text)?;
    let environment = create_environment(&home, PROJECT)?;
    let manifest = format!("{}group knots mode=lazy {{ skills \"knot-*\" }}\n", *HARNESSES);
    let applied = suite.skillc.apply_manifest(&environment, &manifest)?;

    for client in suite
        .clients
        .clone()
        .into_iter()
        .filter(|client| client.get_harness().requires_skill_name())
    {
        let user_document = home.root.join(".local/share/skillc/library/knot-hitch/SKILL.md");
        let actions = [Load(home.root.join(&project_skill)), Read(user_document)];
        let mut run = suite.run_client(client, &environment, Some(&applied), &actions)?;
        run.check_names(&["knot-hitch", "knots"]);
        suite.report_result(
            "a project's skill of the same name",
            client,
            &run.capture,
            &run.differences,
        );
    }
    Ok(())
}
