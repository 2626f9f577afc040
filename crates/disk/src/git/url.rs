//! Validates URLs and revisions, so that git cannot interpret them as options, refspecs or remote
//! helpers.

use super::FetchError;

/// The allowed URL schemes. For any other, git would run a remote helper.
pub const SCHEMES: [&str; 7] = ["https", "http", "ssh", "git+ssh", "ssh+git", "git", "file"];

/// Returns `url` with any password or token replaced by `REDACTED`.
pub fn redact_url(url: &str) -> String {
    let (user, query) = find_credentials(url);
    let url = user.map_or(url.to_owned(), |user| {
        url.replacen(&format!("{user}@"), &format!("{REDACTED}@"), 1)
    });
    query
        .map_or(url.clone(), |query| url.replacen(&format!("?{query}"), &format!("?{REDACTED}"), 1))
}

/// Returns `url` with no password, token or redaction marker, so that it is safe to commit.
pub fn strip_credentials(url: &str) -> String {
    let redacted = redact_url(url).replacen(&format!("{REDACTED}@"), "", 1);
    redacted.split(['?', '#']).next().unwrap_or_default().to_owned()
}

/// Replaces the passwords and tokens of the URLs in `text` with asterisks, preserving byte offsets.
pub fn mask_credentials(text: &str) -> String {
    let is_delimiter = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`');
    let mask_token = |token: &str| {
        let url = Some(token.trim_end_matches(is_delimiter)).filter(|word| word.contains("://"));
        let (user, query) = url.map(find_credentials).unwrap_or_default();
        let mask = |secret: &str| "*".repeat(secret.len());
        let user = user.map(|user| (format!("{user}@"), format!("{}@", mask(user))));
        let query = query.map(|query| (format!("?{query}"), format!("?{}", mask(query))));
        let secrets = user.into_iter().chain(query);
        secrets.fold(token.to_owned(), |token, (secret, mask)| token.replacen(&secret, &mask, 1))
    };
    text.split_inclusive(is_delimiter).map(mask_token).collect()
}

#[derive(Clone, Copy)]
pub(super) struct Url<'a>(&'a str);

impl<'a> Url<'a> {
    pub fn new(url: &'a str) -> Result<Self, FetchError> {
        let after_scheme =
            url.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+.-".contains(c));
        let scheme = &url[..url.len() - after_scheme.len()];
        let is_known = SCHEMES.contains(&scheme);
        let problem = if url.is_empty() || url.starts_with('-') || url.contains(char::is_control) {
            "is not a URL or a path"
        } else if after_scheme.starts_with("::") || (after_scheme.starts_with("://") && !is_known) {
            "names a helper program; use https, http, ssh, git, file or a path"
        } else {
            return Ok(Self(url));
        };
        Err(FetchError::Invalid { subject: "the git URL", value: redact_url(url), problem })
    }

    /// `url` must have passed [`Self::new`].
    pub fn from_validated(url: &'a str) -> Self {
        Self(url)
    }

    /// The URL including credentials. Use only as an argument to git.
    pub fn as_unredacted_str(self) -> &'a str {
        self.0
    }

    pub fn to_redacted_string(self) -> String {
        redact_url(self.0)
    }

    /// What git or the server said, on one line, without credentials or terminal escapes.
    pub fn sanitize_stderr(self, stderr: &[u8]) -> String {
        let mut text = String::from_utf8_lossy(stderr).replace(self.0, &self.to_redacted_string());
        // Git may parse a malformed URL differently and print a fragment of the credentials as the
        // host.
        let (user, query) = find_credentials(self.0);
        for fragment in user
            .into_iter()
            .chain(query)
            .flat_map(|secret| secret.split([':', '/', '@']))
            .filter(|fragment| fragment.len() > 3)
        {
            text = text.replace(fragment, REDACTED);
        }
        let lines = text.lines().filter(|line| !line.trim().is_empty()).take(8);
        lines.map(|line| line.trim().replace(char::is_control, "")).collect::<Vec<_>>().join(" ")
    }
}

/// The commit or revision to fetch.
pub(super) enum FetchTarget<'a> {
    /// A full commit id, in lower case.
    PinnedCommit(String),
    /// A branch, a tag, `HEAD` or a commit id.
    Revision(&'a str),
}

impl<'a> FetchTarget<'a> {
    pub fn new(rev: Option<&'a str>, commit: Option<&str>) -> Result<Self, FetchError> {
        let make_invalid_error = |what, value: &str, problem| {
            Err(FetchError::Invalid { subject: what, value: value.to_owned(), problem })
        };
        match (commit, rev.unwrap_or("HEAD")) {
            (Some(commit), _) if is_commit_id(commit) => {
                Ok(Self::PinnedCommit(commit.to_ascii_lowercase()))
            }
            (Some(commit), _) => {
                make_invalid_error("the pinned commit", commit, "is not a full commit id")
            }
            (None, rev) if is_plain_rev(rev) => Ok(Self::Revision(rev)),
            (None, rev) => {
                make_invalid_error("the revision", rev, "is not a branch, a tag or a commit id")
            }
        }
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::PinnedCommit(commit) => commit,
            Self::Revision(rev) => rev,
        }
    }
}

pub(super) fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && is_hex(text)
}

pub(super) fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

const REDACTED: &str = "***";

/// Whether `rev` is a literal name, and not an option, a refspec, a pattern or an expression.
pub fn is_plain_rev(rev: &str) -> bool {
    !rev.starts_with(['-', '+'])
        && !rev.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && !rev.contains("..")
        && !rev.contains("@{")
        && rev.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
}

/// Returns the userinfo and query of `url`, if they may hold credentials. A user name with no
/// password is often a token over HTTP, but not over SSH.
fn find_credentials(url: &str) -> (Option<&str>, Option<&str>) {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let is_http = scheme.to_ascii_lowercase().contains("http");
    let user = rest.rsplit_once('@').map(|(user, _)| user);
    let user = user.filter(|user| user.contains(':') || (is_http && !user.contains('/')));
    let query = rest.split_once('?').map(|(_, query)| query).filter(|_| is_http);
    (user, query)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_are_redacted() {
        for (url, expected) in [
            ("https://me:s3cret@example.invalid/r", "https://***@example.invalid/r"),
            ("https://t@example.invalid/r", "https://***@example.invalid/r"),
            ("https://me:s3/c@ret@example.invalid/r", "https://***@example.invalid/r"),
            ("https://example.invalid/r?token=s3cret", "https://example.invalid/r?***"),
            ("https://example.invalid/@scope/r", "https://example.invalid/@scope/r"),
            ("git@example.invalid:o/r.git", "git@example.invalid:o/r.git"),
            ("ssh://git@example.invalid/r", "ssh://git@example.invalid/r"),
        ] {
            assert_eq!(Url::new(url).unwrap().to_redacted_string(), expected);
        }
    }

    #[test]
    fn stderr_is_stripped_of_credentials_and_escapes() {
        let url = Url::new("https://me:s3cret/x@example.invalid/r").unwrap();
        assert_eq!(
            url.sanitize_stderr(b"fatal: bad port s3cret\n\nremote: \x1b[2Jhi\n"),
            "fatal: bad port *** remote: [2Jhi"
        );
    }
}
