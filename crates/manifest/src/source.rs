//! Decodes `source` nodes. Their values become arguments of git, so they are validated strictly.

use skillc_disk::git::{SCHEMES, is_plain_rev};

use crate::lexer::Scalar;
use crate::parser::Node;
use crate::value::{Decoder, escapes_directory};
use crate::{Location, Source, quote_string};

const MAX_VALUE_BYTES: usize = 2048;

impl Decoder<'_> {
    pub fn decode_source(&mut self, node: &Node) -> Option<Source> {
        let name = self.decode_name(&node.args[0]);
        let location = self.decode_location(node);
        let (mut skills, mut exclude) = (Vec::new(), Vec::new());
        for child in &node.children {
            let list = if child.name.text == "skills" { &mut skills } else { &mut exclude };
            list.extend(self.decode_patterns(child));
        }
        Some(Source { name: name?, location: location?, skills, exclude })
    }

    fn decode_location(&mut self, node: &Node) -> Option<Location> {
        match (node.get_property("git"), node.get_property("rev"), node.get_property("path")) {
            (Some(url), rev, path) => {
                let url = self.decode_url(url);
                let rev = rev.and_then(|rev| self.decode_revision(rev));
                let path = path
                    .and_then(|path| self.decode_repository_path(path))
                    .filter(|path| !path.is_empty());
                Some(Location::Git { url: url?, rev, path })
            }
            (None, None, Some(path)) => {
                self.decode_path(path).map(|path| Location::Directory(path.value))
            }
            (None, Some(_), _) => self.report_missing(
                node,
                "`git=` to go with `rev=`",
                r#"NAME git="owner/repo" rev="main""#,
            ),
            (None, None, None) => {
                self.report_missing(node, "`git=` or `path=`", r#"NAME git="owner/repo""#)
            }
        }
    }

    fn decode_url(&mut self, scalar: &Scalar) -> Option<String> {
        self.check_single_line(scalar, "address", MAX_VALUE_BYTES)?;
        let text = scalar.text.as_str();
        let (scheme, rest) =
            text.split_once("://").map_or((None, text), |(scheme, rest)| (Some(scheme), rest));
        let authority = rest.split('/').next().unwrap_or_default();
        let fix = r#"write it like "owner/repo", "https://host/repo.git" or "git@host:repo.git""#;
        // The user, host and path are passed to ssh, which would parse a leading `-` as an option.
        if authority.split(['@', ':', '[']).any(|part| part.starts_with('-')) {
            return self.report_error(&scalar.span, "git would parse this URL as an option", fix);
        }
        let uses_remote_helper =
            authority.split('[').next().is_some_and(|host| host.contains("::"));
        if uses_remote_helper || scheme.is_some_and(|scheme| !SCHEMES.contains(&scheme)) {
            return self.report_error(
                &scalar.span,
                "git would run a helper program for this URL",
                fix,
            );
        }
        let repository = text.strip_prefix("github.com/").unwrap_or(text).trim_end_matches('/');
        Some(if is_shorthand(repository) {
            format!("https://github.com/{repository}")
        } else {
            text.to_owned()
        })
    }

    fn decode_revision(&mut self, scalar: &Scalar) -> Option<String> {
        self.check_single_line(scalar, "revision", MAX_VALUE_BYTES)?;
        let Scalar { text, span, .. } = scalar;
        if !is_plain_rev(text) {
            self.report_error(
                span,
                format!("`{text}` is not a branch, a tag or a commit"),
                r#"write it like `rev="main"` or `rev="v1.2"`"#,
            )
        } else if scalar.parse_number().is_some() {
            self.report_error(
                span,
                "KDL reads this revision as a number",
                format!("write `rev={}`", quote_string(text)),
            )
        } else {
            Some(text.clone())
        }
    }

    /// Removes `.` components and trailing slashes, so that a directory has one representation in
    /// the lock.
    fn decode_repository_path(&mut self, scalar: &Scalar) -> Option<String> {
        self.check_single_line(scalar, "path", MAX_VALUE_BYTES)?;
        let parts: Vec<_> =
            scalar.text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        let path = parts.join("/");
        let fix = r#"write a directory relative to the repository root, like `path="skills"`"#;
        if escapes_directory(&scalar.text)
            || parts.iter().any(|part| part.eq_ignore_ascii_case(".git"))
        {
            self.report_error(
                &scalar.span,
                "this path is outside the repository's working tree",
                fix,
            )
        } else if path.starts_with(['-', ':']) {
            self.report_error(&scalar.span, "git would parse this path as an option", fix)
        } else {
            Some(path)
        }
    }
}

fn is_shorthand(text: &str) -> bool {
    let is_valid_component = |part: &str, extra_chars: &str| {
        !part.is_empty()
            && part.chars().all(|c| c.is_ascii_alphanumeric() || extra_chars.contains(c))
    };
    text.split_once('/').is_some_and(|(owner, repo)| {
        is_valid_component(owner, "-_")
            && is_valid_component(repo, "-_.")
            && !matches!(repo, "." | "..")
    })
}
