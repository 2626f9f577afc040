//! Finds the URL of a submodule.

use super::FetchError;
use super::repository::{Repository, run_command};

/// Returns the URL that `.gitmodules` in `commit` gives the submodule at `path`.
pub(super) fn read_submodule_url(
    repository: &Repository,
    commit: &str,
    path: &str,
) -> Result<String, FetchError> {
    let mut command = repository.create_command("config");
    command.args(["--no-includes", "--null", "--list", "--blob", &format!("{commit}:.gitmodules")]);
    let output = run_command(&mut command)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let settings: Vec<_> = text.split('\0').filter_map(|line| line.split_once('\n')).collect();
    let section = settings.iter().find_map(|(key, value)| {
        key.strip_suffix(".path").filter(|_| value.trim_end_matches('/') == path)
    });
    let url =
        settings.iter().find(|(key, _)| section.is_some() && key.strip_suffix(".url") == section);
    let make_error = |problem| FetchError::SubmoduleUrl { problem };
    let (_, url) = url.ok_or_else(|| make_error("`.gitmodules` has no URL for it"))?;
    let parent_url = repository.get_unredacted_url();
    let url = resolve_url(parent_url, url)
        .ok_or_else(|| make_error("its relative URL leaves the host of its parent"))?;
    match is_local(&url) && !is_local(parent_url) {
        true => Err(make_error("its URL is a local path, which a remote repository may not name")),
        false => Ok(url),
    }
}

/// Resolves a `url` that starts with `./` or `../`, treating `parent_url` as a directory. The host
/// never changes, since `parent_url` may hold credentials.
fn resolve_url(parent_url: &str, url: &str) -> Option<String> {
    if !url.starts_with("./") && !url.starts_with("../") {
        return Some(url.to_owned());
    }
    let path_start = match parent_url.split_once("://") {
        Some((scheme, rest)) => scheme.len() + "://".len() + rest.find('/')?,
        None if is_local(parent_url) => 0,
        None => parent_url.find(':')? + 1,
    };
    let (host, path) = parent_url.split_at(path_start);
    let mut names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
    for component in url.split('/') {
        match component {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    Some(format!("{host}{}{}", if path.starts_with('/') { "/" } else { "" }, names.join("/")))
}

/// As for git, a colon before the first slash makes an SSH address.
fn is_local(url: &str) -> bool {
    url.starts_with("file://") || url.split('/').next().is_none_or(|first| !first.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_url_stays_on_the_host_of_its_parent() {
        for (parent_url, url, expected) in [
            ("https://h.invalid/o/r.git", "../s.git", Some("https://h.invalid/o/s.git")),
            ("https://h.invalid/o/r/", "../../p/s", Some("https://h.invalid/p/s")),
            ("https://t@h.invalid/o/r", "../../../other.invalid/s", None),
            ("git@h.invalid:o/r", "../../p/s", Some("git@h.invalid:p/s")),
            ("file:///srv/r", "./s", Some("file:///srv/r/s")),
            ("/srv/r", "../s", Some("/srv/s")),
            ("/srv/r", "ssh://h.invalid/s", Some("ssh://h.invalid/s")),
        ] {
            assert_eq!(resolve_url(parent_url, url).as_deref(), expected, "{parent_url} {url}");
        }
    }
}
