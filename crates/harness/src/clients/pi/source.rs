//! The source of a pi package, and the directory in which pi installs it.

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::compute_absolute_target;

use crate::env::Env;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum PackageSource {
    /// The package's name.
    Npm(String),
    /// `HOST/PATH`.
    Git(String),
    /// An absolute path.
    Local(Utf8PathBuf),
}

impl PackageSource {
    /// `base` is the directory of the settings file that holds `source`.
    pub fn parse_source(source: &str, base: &Utf8Path, env: &Env) -> Self {
        let source = source.trim();
        if let Some(spec) = source.strip_prefix("npm:").map(str::trim) {
            let version_offset = spec.match_indices('@').find(|(offset, _)| *offset > 0);
            return Self::Npm(
                spec[..version_offset.map_or(spec.len(), |(offset, _)| offset)].into(),
            );
        }
        parse_git_url(source).map(Self::Git).unwrap_or_else(|| {
            let path = env.expand_tilde(source.strip_prefix("file://").unwrap_or(source));
            Self::Local(compute_absolute_target(&base.join("_"), &path).components().collect())
        })
    }

    pub fn get_install_directory(&self, base: &Utf8Path) -> Utf8PathBuf {
        match self {
            Self::Npm(name) => base.join("npm/node_modules").join(name),
            Self::Git(path) => base.join("git").join(path),
            Self::Local(path) => path.clone(),
        }
    }

    /// Returns an id that has no version and no credentials. A local package has its directory's name.
    pub fn to_id(&self) -> String {
        match self {
            Self::Npm(name) => format!("npm:{name}"),
            Self::Git(path) => format!("git:{path}"),
            Self::Local(path) => path.file_name().unwrap_or_default().into(),
        }
    }
}

/// Returns `HOST/PATH` of a URL, or of any git address after `git:`.
fn parse_git_url(source: &str) -> Option<String> {
    let address = source.strip_prefix("git:").filter(|rest| !rest.starts_with("//")).map(str::trim);
    let (authority, path) = match (address.unwrap_or(source).split_once("://"), address) {
        (Some(("https" | "http" | "ssh" | "git", rest)), _) => rest.split_once('/')?,
        (None, Some(address)) => match address.split_once([':', '/'])? {
            ("github", path) => ("github.com", path),
            ("gitlab", path) => ("gitlab.com", path),
            ("bitbucket", path) => ("bitbucket.org", path),
            (_, path) if !path.split('@').next()?.contains('/') => ("github.com", address),
            split => split,
        },
        _ => return None,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?.to_lowercase();
    let path = path.split(['@', '#']).next()?.trim_matches('/');
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_source_form_maps_to_its_install_directory() {
        let env = Env { home: "/h".into(), vars: Default::default() };
        for (source, expected) in [
            ("npm:kit", "/h/pi/npm/node_modules/kit"),
            ("npm:@org/kit@^1.2", "/h/pi/npm/node_modules/@org/kit"),
            ("git:example.org/org/kit@v1", "/h/pi/git/example.org/org/kit"),
            ("git:git@example.org:org/kit.git@release/1", "/h/pi/git/example.org/org/kit"),
            ("https://user:token@example.org:8443/org/kit.git", "/h/pi/git/example.org/org/kit"),
            ("git:org/kit", "/h/pi/git/github.com/org/kit"),
            ("../code/kit/", "/h/code/kit"),
            ("~/kit", "/h/kit"),
        ] {
            let base = Utf8Path::new("/h/pi");
            let directory =
                PackageSource::parse_source(source, base, &env).get_install_directory(base);
            assert_eq!(directory, expected, "{source}");
        }
    }
}
