//! Command results and exit codes.

use std::process::ExitCode;

use skillc_manifest::{Diagnostic, find_closest_match};
use skillc_text::format::quote_shell_word;

use crate::terminal;

pub type CommandResult<T = ExitStatus> = Result<T, CommandError>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    /// The command ran and reported a finding that requires action.
    Finding,
}

/// The command could not run. Holds the message to print.
#[derive(Debug)]
pub struct CommandError(String);

impl ExitStatus {
    pub fn from_has_findings(has_findings: bool) -> Self {
        if has_findings { Self::Finding } else { Self::Success }
    }
}

impl From<ExitStatus> for ExitCode {
    fn from(status: ExitStatus) -> Self {
        Self::from(u8::from(status == ExitStatus::Finding))
    }
}

impl CommandError {
    pub fn new(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Diagnostic::from_title(message).with_fix(fix).into()
    }

    /// Creates the error for a `name` that is not in `known_names`.
    pub fn from_unknown_name<'a>(
        noun: &str,
        name: &str,
        known_names: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let fix = match find_closest_match(name, known_names) {
            Some(closest) => format!("did you mean `{closest}`?"),
            None => format!("search with `skillc find {}`", quote_shell_word(name)),
        };
        Self::new(format!("no {noun} is named `{name}`"), fix)
    }

    /// Renders `errors`, whose spans may refer to the manifest `text` at `path`.
    pub fn from_diagnostics(errors: &[Diagnostic], path: &str, text: &str) -> Self {
        let rendered: Vec<_> =
            errors.iter().map(|error| error.render_report(path, text, true)).collect();
        Self(rendered.join("\n\n"))
    }

    pub fn print_error(self) -> ExitCode {
        terminal::print_stderr(&self.0);
        ExitCode::from(2)
    }
}

impl From<Diagnostic> for CommandError {
    fn from(error: Diagnostic) -> Self {
        Self::from_diagnostics(&[error], "", "")
    }
}

impl From<skillc_disk::Error> for CommandError {
    fn from(error: skillc_disk::Error) -> Self {
        Self(format!(
            "{} {}",
            terminal::apply_style(terminal::ERROR, "error:"),
            terminal::escape_control_chars(&error)
        ))
    }
}

/// Converts a manifest error to a note and `None`, because no `cost` view requires a manifest.
pub fn ignore_manifest_error<T>(result: CommandResult<T>) -> Option<T> {
    if result.is_err() {
        terminal::print_stderr(
            "The manifest is ignored because it has errors; `skillc plan` shows them.",
        );
    }
    result.ok()
}
