//! Detects features of a body that work only when a harness invokes the skill natively.

use std::cell::LazyCell;

use memchr::memchr_iter;

use super::find_occurrences;
use crate::markdown::{CodeSpans, normalize_line_endings};

/// Variables that a harness substitutes only in this exact form. `${CLAUDE_SESSION_ID:-none}` is
/// left to the shell.
const VARIABLES: [&str; 6] = [
    "${CLAUDE_SKILL_DIR}",
    "${CLAUDE_PROJECT_DIR}",
    "${CLAUDE_SESSION_ID}",
    "${CLAUDE_PLUGIN_ROOT}",
    "${CLAUDE_PLUGIN_DATA}",
    "${CLAUDE_EFFORT}",
];

/// Returns the features of `body` that do not work when it is read as a plain file: `$ARGUMENTS`
/// (also for `$ARGUMENTS[0]` and `$1`), `` !`command` ``, and each variable by name.
pub fn find_native_features(body: &str) -> Vec<&'static str> {
    let body = &*normalize_line_endings(body);
    let code = LazyCell::new(|| CodeSpans::from_markdown(body));
    let find_dollar_signs = || memchr_iter(b'$', body.as_bytes());
    let takes_arguments =
        find_dollar_signs().filter(|&offset| !body[..offset].ends_with('\\')).any(|offset| {
            body[offset..].starts_with("$ARGUMENTS")
                || (is_positional_parameter(&body[offset + 1..])
                    && is_skill_argument(body, offset, &code))
        });
    let runs_command = find_occurrences!("!`", body).any(|offset| {
        is_shell_substitution(body, offset) && !is_in_markdown_sample(body, offset, &code)
    }) || find_occurrences!("```!", body)
        .any(|offset| body[offset + 4..].contains("```"));

    let mut features = Vec::new();
    features.extend(takes_arguments.then_some("$ARGUMENTS"));
    features.extend(runs_command.then_some("!`command`"));
    let variable_candidates: Vec<_> = find_dollar_signs()
        .map(|offset| &body[offset..])
        .filter(|rest| rest.starts_with("${C"))
        .collect();
    features.extend(
        VARIABLES
            .iter()
            .filter(|&variable| variable_candidates.iter().any(|rest| rest.starts_with(variable))),
    );
    features
}

fn is_shell_substitution(body: &str, offset: usize) -> bool {
    let before = &body[..offset];
    let is_at_word_start = before.chars().next_back().is_none_or(char::is_whitespace);
    // In "`a !` and `b`" the backtick after the `!` closes a code span.
    let closes_code_span = || {
        before.bytes().rev().take_while(|&byte| byte != b'\n').filter(|&byte| byte == b'`').count()
            % 2
            == 1
    };
    is_at_word_start
        && body[offset + 2..].find('`').is_some_and(|length| length > 0)
        && !closes_code_span()
}

/// Returns whether `offset` is in a fenced Markdown block. A client runs commands there too, but
/// they are only syntax examples.
fn is_in_markdown_sample(body: &str, offset: usize, code: &CodeSpans) -> bool {
    code.find_span_at(offset).filter(|code_span| code_span.is_fenced).is_some_and(|code_span| {
        let fence = body[code_span.range.clone()].lines().next().unwrap_or_default();
        matches!(fence.trim().trim_start_matches(['`', '~']), "markdown" | "md")
    })
}

/// Returns whether `after` starts with one digit that does not begin a price such as `$5.99`,
/// `$1/day` or `$0–10K`.
fn is_positional_parameter(after: &str) -> bool {
    let Some(rest) = after.strip_prefix(|c: char| c.is_ascii_digit()) else { return false };
    !rest.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '_' | '/' | '–' | '-' | '+'))
        && !rest
            .strip_prefix(['.', ','])
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Returns whether the `$N` at `offset` is intended as a skill argument. Shell functions, awk, SQL
/// and prices use the same syntax, and work better as plain text, where nothing is substituted.
fn is_skill_argument(
    body: &str,
    offset: usize,
    code: &LazyCell<CodeSpans, impl FnOnce() -> CodeSpans>,
) -> bool {
    /// The number of bytes searched on each side of the `$`.
    const CONTEXT_BYTES: usize = 120;
    let before = body[body.floor_char_boundary(offset.saturating_sub(CONTEXT_BYTES))..offset]
        .rsplit('\n')
        .next()
        .unwrap_or("");
    let after = body[offset + 2..body.ceil_char_boundary(offset + CONTEXT_BYTES)]
        .lines()
        .next()
        .unwrap_or("");
    let line = format!("{before} {after}").to_lowercase();
    let contains_any_word = |keywords: &[&str]| {
        crate::tokenizer::split_words(&line).any(|word| keywords.contains(&word))
    };
    if contains_any_word(&[
        "awk", "sed", "perl", "regex", "capture", "sql", "shell", "bash", "script", "function",
        "syntax",
    ]) {
        return false;
    }
    match code.find_span_at(offset) {
        Some(code_span) if code_span.is_fenced => false,
        Some(code_span) => {
            code_span.range.len() == "`$1`".len() || body[..code_span.range.start].ends_with('!')
        }
        // In prose, only the surrounding words distinguish an argument from a price.
        None => {
            let is_labelled =
                before.trim_end_matches([' ', '*']).ends_with(':') && after.trim().is_empty();
            let has_price_keyword = contains_any_word(&[
                "cost", "costs", "price", "budget", "free", "spend", "fee", "total", "pay", "per",
                "month",
            ]);
            let is_low_index = body[offset + 1..].starts_with(['0', '1', '2']);
            is_low_index
                && !has_price_keyword
                && !line.contains('|')
                && !has_price(&line)
                && (is_labelled
                    || before.ends_with(['#', '@'])
                    || contains_any_word(&[
                        "argument",
                        "arguments",
                        "file",
                        "issue",
                        "branch",
                        "path",
                        "component",
                    ]))
        }
    }
}

fn has_price(line: &str) -> bool {
    line.split('$').skip(1).any(|after| {
        after.starts_with(|c: char| c.is_ascii_digit()) && !is_positional_parameter(after)
    })
}
