//! Runs pi in print mode.

use crate::client::headless::{HeadlessContext, HeadlessOptions, HeadlessSpec};

pub(super) static SPEC: HeadlessSpec = HeadlessSpec {
    program: "pi",
    build_options,
    run_id_key: "id",
    // pi expands `@FILE` only in its arguments.
    mention_prefix: None,
    parse_event: |_| None,
    sign_in_instruction: "run `pi` and enter `/login`",
};

fn build_options(context: &HeadlessContext) -> HeadlessOptions {
    HeadlessOptions::from_arguments(&[
        &["--print", "--session-id", context.run_id],
        &["--session-dir", context.scratch_directory.as_str()],
        &["--tools", "read,grep,find,ls", "--no-mcp"],
    ])
}
