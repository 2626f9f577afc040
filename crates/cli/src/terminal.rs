//! Terminal output and prompts. Colour is stripped where it is disabled, and a broken pipe is not
//! an error.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::wrap;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const SUCCESS: Style = AnsiColor::Green.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Prints `text` on standard output. Text from skills must have passed through
/// `escape_control_chars` or `apply_style`.
pub fn print_stdout(text: &str) {
    flush_stdout(
        anstream::stdout().lock().write_all(wrap_to_width(text, get_stdout_width()).as_bytes()),
    );
}

/// Returns the width of standard output in columns; `None` if it is not a terminal.
pub fn get_stdout_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Returns the width of standard error in columns; `None` if it is not a terminal.
pub fn get_stderr_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stderr()).map(|(width, _)| width.0.into())
}

/// Writes `bytes` to standard output unmodified.
pub fn print_bytes(bytes: &[u8]) {
    flush_stdout(io::stdout().lock().write_all(bytes));
}

/// Prints skill text unmodified to a pipe, and with control characters escaped to a terminal.
pub fn print_verbatim(text: &str) {
    let output = if io::stdout().is_terminal() { &escape_control_chars(text) } else { text };
    print_bytes(output.as_bytes());
}

pub fn print_json(value: &impl Serialize) {
    let json = serde_json::to_string_pretty(value).expect("every key is a string");
    print_bytes((json + "\n").as_bytes());
}

/// Prints a message for the user on standard error.
pub fn print_stderr(line: &str) {
    // Ignore the error: a failure to write to standard error cannot be reported.
    let _ = writeln!(anstream::stderr().lock(), "{}", wrap_to_width(line, get_stderr_width()));
}

/// Escapes the control characters in `text`, so that the terminal does not interpret them.
pub fn escape_control_chars(text: impl Display) -> String {
    skillc_text::escape_unprintable(&text.to_string()).into_owned()
}

pub fn apply_style(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", escape_control_chars(text))
}

/// Prompts with `question` and returns the answer; `None` if stdin or stderr is not a terminal.
pub fn prompt_yes_no(question: &str) -> Option<bool> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return None;
    }
    write!(anstream::stderr(), "{} [y/N] ", apply_style(BOLD, question)).ok()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).ok()?;
    Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn wrap_to_width(text: &str, width: Option<usize>) -> Cow<'_, str> {
    width.map_or(text.into(), |width| wrap::wrap_text(text, width).into())
}

fn flush_stdout(write_result: io::Result<()>) {
    if let Err(error) = write_result.and_then(|()| io::stdout().flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        print_stderr(&format!("error: cannot write the output: {error}"));
        std::process::exit(2);
    }
}
