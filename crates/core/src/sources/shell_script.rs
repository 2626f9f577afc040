//! Gives a fetched shell script a variable with the absolute path of the library.

use camino::Utf8Path;

use crate::marker::LIBRARY_PATH_FILE;

pub(super) const LIBRARY_VARIABLE: &str = "skillc_library";

/// Returns whether the file `path` with the content `text` has POSIX shell syntax.
pub(super) fn is_shell_script(path: &Utf8Path, text: &str) -> bool {
    let is_shell = |name: &str| matches!(name, "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash");
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    path.extension().is_some_and(is_shell)
        || shebang.is_some_and(|line| line.split([' ', '\t', '/']).any(is_shell))
}

/// Assigns [`LIBRARY_VARIABLE`] before the first command of `script`, which can change the working
/// directory. `depth` is the number of directories between the entry's root and the script.
///
/// A sourced script keeps its caller's value, since in `sh` its `$0` is the caller's path.
pub(super) fn insert_library_assignment(script: &mut String, depth: usize) {
    let is_header = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let offset = script.split_inclusive('\n').take_while(is_header).map(str::len).sum();
    let parents = "/..".repeat(depth);
    let assignment = format!(
        "[ -n \"${{{LIBRARY_VARIABLE}-}}\" ] || {LIBRARY_VARIABLE}=$(unset CDPATH; \
         cd -P -- \"$(dirname -- \"${{BASH_SOURCE:-$0}}\"){parents}\" && \
         cd -P -- \"$(cat {LIBRARY_PATH_FILE})\" && pwd)\n"
    );
    if offset < script.len() {
        script.insert_str(offset, &assignment);
    }
}

/// Returns each `NAME` of `${skillc_library}/NAME` in `script`.
pub(super) fn find_library_entry_names(script: &str) -> impl Iterator<Item = &str> {
    let is_name_end = |c: char| !c.is_alphanumeric() && !"-_.@+".contains(c);
    let suffixes = script.split(LIBRARY_VARIABLE).skip(1);
    suffixes.filter_map(move |suffix| {
        Some(suffix.strip_prefix("}/")?.split(is_name_end).next()?.trim_end_matches('.'))
    })
}
