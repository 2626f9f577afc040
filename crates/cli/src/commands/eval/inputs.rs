//! Reads and validates the cases, the saved report and the choice of client.

use camino::Utf8Path;
use skillc_analysis::cost::list_installed_harnesses;
use skillc_analysis::eval::cases::{Case, CaseError, parse_cases};
use skillc_analysis::eval::report::{FORMAT_VERSION, Report};
use skillc_analysis::eval::scoring::SkillIndex;
use skillc_disk::Snapshot;
use skillc_harness::headless::HeadlessClient;
use skillc_manifest::find_closest_match;

use crate::exit::{CommandError, CommandResult};
use crate::files;
use crate::session::Session;

const MAX_FILE_BYTES: u64 = 64 << 20;

pub fn load_cases(session: &Session, file: &Utf8Path) -> CommandResult<Vec<Case>> {
    let fix = r#"write one case a line, such as {"request": "Merge two PDFs", "skill": "pdf"}"#;
    let cases = parse_cases(&read_argument(session, file)?).map_err(|error| {
        let CaseError { line, message } = error;
        CommandError::new(format!("line {line} of {file} is not a case: {message}"), fix)
    })?;
    if cases.is_empty() {
        return Err(CommandError::new(format!("{file} has no case"), fix));
    }
    Ok(cases)
}

pub fn load_report(session: &Session, file: &Utf8Path) -> CommandResult<Report> {
    let report = serde_json::from_str::<Report>(&read_argument(session, file)?).ok();
    report.filter(|report| report.format_version == FORMAT_VERSION).ok_or_else(|| {
        CommandError::new(
            format!("{file} is not a version {FORMAT_VERSION} report of `skillc eval`"),
            "pass `--compare` a file that `--save` wrote",
        )
    })
}

/// Returns the client that is set up here, if there is exactly one.
pub fn select_client(session: &Session) -> CommandResult<HeadlessClient> {
    let installed = list_installed_harnesses(&session.env, &Snapshot::new());
    let clients = HeadlessClient::list_all().filter(|client| installed.contains(&client.harness));
    let (message, choices) = match &clients.collect::<Vec<_>>()[..] {
        [client] => return Ok(*client),
        [] => ("no client that `eval` can run is set up", HeadlessClient::list_all().collect()),
        several => ("several clients are set up", several.to_vec()),
    };
    let ids: Vec<_> = choices.iter().map(|client| client.harness.id).collect();
    Err(CommandError::new(message, format!("pass `--harness` with one of {}", ids.join(", "))))
}

pub fn require_known_skills(
    cases: &[Case],
    index: &SkillIndex,
    file: &Utf8Path,
) -> CommandResult<()> {
    let mut names =
        cases.iter().filter_map(|case| Some((case.line, case.expected_skill.as_ref()?)));
    let Some((line, name)) = names.find(|(_, name)| !index.has_name(name)) else { return Ok(()) };
    let fix = match find_closest_match(name, index.iter_names()) {
        Some(closest) => format!("did you mean `{closest}`?"),
        None => "install it, or remove the case; `skillc list` shows the names".into(),
    };
    let message = format!("line {line} of {file} expects `{name}`, which is not installed");
    Err(CommandError::new(message, fix))
}

fn read_argument(session: &Session, file: &Utf8Path) -> CommandResult<String> {
    files::read_text(&session.resolve_argument(file), &session.user_directories, MAX_FILE_BYTES)
}
