//! The list of clients, and the values derived from it that lower layers receive as parameters.

use std::sync::LazyLock;

use crate::client::Client;
use crate::clients;
use crate::env::Env;
use crate::frontmatter::Dialect;
use crate::json_edit::Syntax;
use crate::json_edit::edit::Edit;
use crate::json_edit::reconcile::SyntaxRules;
use crate::logs::files::LogSource;
use crate::spec::HarnessSpec;

static MODELLED_CLIENTS: &[&dyn Client] = &[
    &clients::claude::Claude,
    &clients::codex::Codex,
    &clients::gemini::Gemini,
    &clients::opencode::OpenCode,
    &clients::pi::Pi,
    &clients::copilot::Copilot,
    &clients::qwen::Qwen,
];

pub(crate) static DIALECTS: LazyLock<Vec<&Dialect>> =
    LazyLock::new(|| list_clients().filter_map(|client| client.get_dialect()).collect());

pub(crate) static CLAUDE_MD_FALLBACK_HARNESSES: LazyLock<Vec<&HarnessSpec>> = LazyLock::new(|| {
    let clients = list_clients().filter(|client| client.has_claude_md_fallback());
    clients.map(|client| client.get_spec()).collect()
});

pub(crate) const SYNTAX_RULES: SyntaxRules = SyntaxRules {
    get_syntax: detect_syntax,
    allows_shorthand: may_be_shorthand,
    get_specificity: |edit| list_clients().find_map(|client| client.get_rule_specificity(edit)),
};

/// Returns every client, in display order.
pub(crate) fn list_clients() -> impl Iterator<Item = &'static dyn Client> {
    let generic = clients::generic::GENERIC_CLIENTS.iter().map(|client| client as &dyn Client);
    MODELLED_CLIENTS.iter().copied().chain(generic)
}

/// Returns the log directories and parser of each client that writes logs.
pub(crate) fn list_log_sources(
    env: &Env,
) -> impl Iterator<Item = (&'static HarnessSpec, LogSource)> {
    list_clients().filter_map(|client| {
        let spec = client.get_spec();
        Some((spec, client.locate_logs(&spec.get_config_directory(env), env)?))
    })
}

/// Identifies the client, and so the syntax, from the keys of `edit`. The file name is ambiguous:
/// two clients use `settings.json`, and a symlink's target may have any name.
fn detect_syntax(edit: &Edit) -> Syntax {
    let client_syntax = list_clients().find_map(|client| client.get_edit_syntax(edit));
    client_syntax.unwrap_or(Syntax::Strict)
}

fn may_be_shorthand(keys: &[String]) -> bool {
    list_clients().any(|client| client.has_shorthand_at(keys))
}
