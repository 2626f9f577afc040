//! `skillc eval`, with a shell script in place of each client.

mod failures;
mod inputs;
mod results;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::home::{CommandOutput, TestHome};

const CLIENTS: [&str; 4] = ["claude", "codex", "gemini", "pi"];

/// Creates a home with the resident skill `pdf`, and `knot-bowline` behind the stub `knots`.
fn create_home() -> TestHome {
    let home = TestHome::new();
    for (name, description) in [("pdf", "Fills PDF forms."), ("knot-bowline", "Ties a loop.")] {
        home.write_skill(format!(".agents/skills/{name}"), description);
        home.create_symlink(
            format!(".claude/skills/{name}"),
            format!("../../.agents/skills/{name}"),
        );
    }
    home.write_manifest(
        "harnesses claude codex gemini pi\ngroup knots mode=lazy { skills \"knot-*\" }\n",
    );
    home.apply_manifest();
    // Written by a child process: a descriptor that another test's fork inherits would make the
    // script busy.
    home.write_file("client.sh", include_str!("stand_in_client.sh"));
    home.run_shell("mkdir bin tmp; cp client.sh bin/client");
    fs::set_permissions(home.get_path("bin/client"), fs::Permissions::from_mode(0o755)).unwrap();
    for client in CLIENTS {
        home.create_symlink(format!("bin/{client}"), "client");
    }
    home
}

fn write_cases(home: &TestHome, cases: &[(&str, Option<&str>)]) {
    let lines = cases.iter().map(|(request, skill)| json!({"request": request, "skill": skill}));
    home.write_file("cases.jsonl", lines.map(|line| format!("{line}\n")).collect::<String>());
}

/// Runs `eval` on `cases.jsonl`. The stand-ins precede every real client on the `PATH`.
fn run_eval(home: &TestHome, options: &str) -> CommandOutput {
    let mut command = home.create_skillc_command(&format!("eval cases.jsonl {options}"));
    let path = format!("{}:{}", home.get_path("bin"), std::env::var("PATH").unwrap());
    home.run_command(command.env("PATH", path).env("TMPDIR", home.get_path("tmp")))
}

/// Returns `key` of the first run of each case; `null` for a case without runs.
fn list_run_values(report: &Value, key: &str) -> Value {
    report["cases"].as_array().unwrap().iter().map(|case| case["runs"][0][key].clone()).collect()
}
