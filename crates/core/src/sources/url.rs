//! Parses the supported formats of a repository address.

use skillc_disk::git::redact_url;
use skillc_manifest::Location;
use skillc_manifest::name::to_slug;

/// Parses `address`: a URL, `owner/repo`, `owner/repo/directory`, or the URL of a directory page on
/// GitHub.
pub fn parse_location(address: &str) -> Location {
    let build_plain_location = || Location::Git { url: address.to_owned(), rev: None, path: None };
    let parts: Vec<_> = strip_github_prefix(address).trim_end_matches('/').split('/').collect();
    let [owner, repository, rest @ ..] = &parts[..] else { return build_plain_location() };
    if rest.is_empty() || owner.is_empty() || owner.contains([':', '.', '~']) {
        return build_plain_location();
    }
    let (rev, directories) = match rest {
        ["tree" | "blob", rev, directories @ ..] => (Some((*rev).to_owned()), directories),
        directories => (None, directories),
    };
    let directories = directories.strip_suffix(&[crate::item::SKILL_FILE]).unwrap_or(directories);
    let path = Some(directories.join("/")).filter(|path| !path.is_empty());
    Location::Git { url: format!("{owner}/{repository}"), rev, path }
}

/// Returns whether `requested`, an argument of `add`, matches the manifest's `existing` location.
/// An omitted `rev` or `path` matches any value.
pub fn matches_location(requested: &Location, existing: &Location) -> bool {
    let (
        Location::Git { url, rev, path },
        Location::Git { url: existing_url, rev: existing_rev, path: existing_path },
    ) = (requested, existing)
    else {
        return requested == existing;
    };
    let [url, existing_url] = [url, existing_url]
        .map(|url| strip_github_prefix(url).trim_end_matches('/').trim_end_matches(".git"));
    url == existing_url
        && (rev.is_none() || rev == existing_rev)
        && (path.is_none() || path == existing_path)
}

/// Returns the slug of the repository or directory name, or of the preceding component if that name
/// is generic, such as `skills`.
pub fn derive_default_name(location: &Location) -> String {
    let address = match location {
        Location::Git { url, .. } => redact_url(url),
        Location::Directory(path) => path.clone(),
    };
    let is_distinctive =
        |name: &String| !matches!(name.as_str(), "" | "skills" | "agent-skills" | "cli");
    let mut names = address
        .split('?')
        .take(1)
        .flat_map(|text| text.rsplit(['/', ':']))
        .map(|part| to_slug(part.trim_end_matches(".git")));
    names.find(is_distinctive).unwrap_or_else(|| "skills".to_owned())
}

fn strip_github_prefix(address: &str) -> &str {
    let prefixes = ["https://github.com/", "github.com/"];
    prefixes.into_iter().find_map(|prefix| address.strip_prefix(prefix)).unwrap_or(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_url_format_parses_to_a_location_and_a_default_name() {
        let format_parsed = |address| {
            let location = parse_location(address);
            let Location::Git { url, rev, path } = &location else { unreachable!() };
            format!("{} {url} {rev:?} {path:?}\n", derive_default_name(&location))
        };
        let addresses = [
            "acme/tools",
            "acme/skills/office/pdf",
            "https://github.com/acme/skills/tree/v2/office/pdf/",
            "https://github.com/acme/tools/blob/main/pdf/SKILL.md",
            "git@example.invalid:Acme/Team_Tools.git",
            "https://example.invalid/a/b/tree/c.git",
            "file:///srv/git/tools",
        ];
        insta::assert_snapshot!(addresses.map(format_parsed).concat(), @r#"
        tools acme/tools None None
        acme acme/skills None Some("office/pdf")
        acme acme/skills Some("v2") Some("office/pdf")
        tools acme/tools Some("main") Some("pdf")
        team-tools git@example.invalid:Acme/Team_Tools.git None None
        c https://example.invalid/a/b/tree/c.git None None
        tools file:///srv/git/tools None None
        "#);
    }
}
