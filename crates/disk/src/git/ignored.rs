//! Queries which paths git ignores, and which it stores through a filter.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::query::{QueryError, build_query, run_query};

/// Keeps the command line below the system's length limit.
const PATHS_PER_CALL: usize = 500;

/// The ignored files at or below these absolute paths.
pub fn list_ignored_files<'a>(
    repo_root: &Utf8Path,
    paths: impl Iterator<Item = &'a Utf8Path>,
) -> Result<BTreeSet<Utf8PathBuf>, QueryError> {
    let args = [
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--",
    ];
    let mut ignored = BTreeSet::new();
    for chunk in paths.collect::<Vec<_>>().chunks(PATHS_PER_CALL) {
        let names = run_query(repo_root, build_query(repo_root).args(args).args(chunk), &[], &[0])?;
        ignored.extend(parse_path_list(repo_root, &names));
    }
    Ok(ignored)
}

/// Returns those of the absolute `paths` that git would ignore, whether or not they exist.
pub fn filter_ignored_paths(
    repo_root: &Utf8Path,
    paths: &[Utf8PathBuf],
) -> Result<BTreeSet<Utf8PathBuf>, QueryError> {
    // `check-ignore` prints all names unquoted only with `--stdin`.
    let mut command = build_query(repo_root);
    command.args(["check-ignore", "--no-index", "--stdin", "-z"]);
    let input: String = paths.iter().flat_map(|path| [path.as_str(), "\0"]).collect();
    // Exit code 1 means that none of `paths` is ignored.
    let names = run_query(repo_root, &mut command, input.as_bytes(), &[0, 1])?;
    Ok(parse_path_list(repo_root, &names))
}

/// Returns the `filter` attribute of each of the absolute `paths` that has one, whether or not the
/// path exists.
pub fn read_filter_attributes(
    repo_root: &Utf8Path,
    paths: &[Utf8PathBuf],
) -> Result<BTreeMap<Utf8PathBuf, String>, QueryError> {
    let mut command = build_query(repo_root);
    command.args(["check-attr", "--stdin", "-z", "filter"]);
    let input: String = paths.iter().flat_map(|path| [path.as_str(), "\0"]).collect();
    let output = run_query(repo_root, &mut command, input.as_bytes(), &[0])?;
    let output = String::from_utf8_lossy(&output);
    let fields: Vec<_> = output.split_terminator('\0').collect();
    let records = fields
        .as_chunks()
        .0
        .iter()
        .filter(|[_, _, value]| !matches!(*value, "unspecified" | "unset"));
    Ok(records.map(|[path, _, value]| (repo_root.join(path), (*value).to_owned())).collect())
}

fn parse_path_list(repo_root: &Utf8Path, names: &[u8]) -> BTreeSet<Utf8PathBuf> {
    String::from_utf8_lossy(names).split_terminator('\0').map(|path| repo_root.join(path)).collect()
}
