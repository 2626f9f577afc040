//! A bare repository in the cache, and the git commands that change it.

use std::process::{Command, Output};

use camino::Utf8PathBuf;

use super::FetchError;
use super::command::create_git_command;
use super::prompts::{Prompts, disable_prompts};
use super::url::{FetchTarget, Url, is_commit_id, is_hex};
use crate::atomic_write::{generate_temp_path, write_cache};
use crate::path::get_parent;
use crate::{platform, tree};

/// Holds every branch and tag after a fetch of the full history.
const SOURCE_REFS: &str = "refs/source";

/// Substrings of git's stderr after which a retry would only repeat a timeout or a password prompt.
const UNREACHABLE_PATTERNS: [&str; 6] = [
    "unable to access",
    "Authentication failed",
    "could not read Username",
    "could not read Password",
    "Permission denied",
    "Could not read from remote repository",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HashAlgorithm {
    Sha1,
    Sha256,
}

impl HashAlgorithm {
    pub const ALL: [Self; 2] = [Self::Sha1, Self::Sha256];

    pub fn from_commit_id(commit: &str) -> Self {
        if commit.len() == 64 { Self::Sha256 } else { Self::Sha1 }
    }

    pub fn get_name(self) -> &'static str {
        if self == Self::Sha256 { "sha256" } else { "sha1" }
    }

    /// Whether a fetch's `stderr` says that the server uses the other algorithm.
    pub fn is_mismatch(stderr: &str) -> bool {
        stderr.contains("mismatched algorithms")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FetchDepth {
    OneCommit,
    /// Back to the commits that the repository has. Git then verifies only the new objects.
    NewCommits,
}

pub(super) struct Repository {
    pub directory: Utf8PathBuf,
    /// Validated by [`Url::new`].
    url: String,
    algorithm: HashAlgorithm,
}

impl Repository {
    pub fn new(directory: Utf8PathBuf, url: &str, algorithm: HashAlgorithm) -> Self {
        Self { directory, url: url.to_owned(), algorithm }
    }

    /// The URL including credentials. Use only as an argument to git.
    pub fn get_unredacted_url(&self) -> &str {
        &self.url
    }

    /// Fetches `target`, and returns its commit id. The caller holds the repository's lock.
    pub fn fetch_target(
        &self,
        target: &FetchTarget,
        depth: FetchDepth,
        prompts: Prompts,
    ) -> Result<String, FetchError> {
        self.initialize_directory()?;
        let (name, url) = (target.as_str(), self.get_url().to_redacted_string());
        let options: &[_] = if depth == FetchDepth::OneCommit { &["--depth=1"] } else { &[] };
        let is_final = |detail: &str| {
            HashAlgorithm::is_mismatch(detail)
                || UNREACHABLE_PATTERNS.iter().any(|pattern| detail.contains(pattern))
        };
        let commit = match self.fetch_refspecs(options, &[name], prompts)? {
            None => self.resolve_commit(if is_commit_id(name) { name } else { "FETCH_HEAD" })?,
            Some(detail) if is_final(&detail) => {
                return Err(FetchError::Unreachable { url, detail });
            }
            Some(detail) if detail.contains("couldn't find remote ref") && !is_hex(name) => None,
            // Some servers support neither fetch by commit id nor shallow fetch, and none expands
            // an abbreviated id.
            Some(_) => self.search_full_history(name, prompts)?,
        };
        match (target, commit) {
            (FetchTarget::PinnedCommit(pin), commit) if commit.as_ref() != Some(pin) => {
                Err(FetchError::MissingCommit { url, commit: pin.clone() })
            }
            (_, Some(commit)) => Ok(commit),
            (_, None) => Err(FetchError::UnknownRev { url, rev: name.to_owned() }),
        }
    }

    /// Deletes every object that the trees of `commits` do not contain. Each must have a ref.
    pub fn retain_commits(&self, commits: &[String]) -> Result<(), FetchError> {
        tree::remove_recursively(self.directory.join(SOURCE_REFS).as_ref())?;
        write_cache(&self.directory.join("HEAD"), b"ref: refs/heads/none\n")?;
        let lines: String = commits.iter().map(|commit| format!("{commit}\n")).collect();
        write_cache(&self.directory.join("shallow"), lines.as_bytes())?;
        let mut command = self.build_base_command();
        command.args(["-c", "repack.writeBitmaps=false", "repack", "-adnq"]);
        self.require_success("repack", &mut command)
    }

    /// The subjects of the commits in `old..new`, newest first and without merges.
    pub fn list_subjects(&self, old: &str, new: &str) -> Vec<String> {
        let mut command = self.create_command("rev-list");
        command.args(["--no-merges", "--encoding=UTF-8", "--format=-%s", &format!("{old}..{new}")]);
        let stdout = run_command(&mut command).map(|output| output.stdout).unwrap_or_default();
        let text = String::from_utf8_lossy(&stdout);
        text.lines().filter_map(|line| line.strip_prefix('-')).map(str::to_owned).collect()
    }

    pub fn sanitize_stderr(&self, stderr: &[u8]) -> String {
        self.get_url().sanitize_stderr(stderr)
    }

    pub fn create_command(&self, subcommand: &str) -> Command {
        let mut command = self.build_base_command();
        command.arg(subcommand);
        command
    }

    pub fn build_base_command(&self) -> Command {
        let mut command = create_git_command();
        for setting in [
            "protocol.ext.allow=never",
            "gc.auto=0",
            "maintenance.auto=false",
            "fetch.unpackLimit=1",
            // These bound git's memory, whatever the size of the source.
            "core.packedGitWindowSize=4m",
            "core.packedGitLimit=32m",
            "core.deltaBaseCacheLimit=16m",
            "core.bigFileThreshold=16m",
            // As in a clone, `includeIf "hasconfig:remote.*.url:..."` matches this. It is not
            // stored, since it may hold credentials.
            &format!("remote.origin.url={}", self.url),
        ] {
            command.args(["-c", setting]);
        }
        // Some of git's messages are matched, so they must not be translated.
        command
            .env("LC_ALL", "C")
            .arg("--no-replace-objects")
            .arg("--git-dir")
            .arg(&self.directory);
        command
    }

    fn get_url(&self) -> Url<'_> {
        Url::from_validated(&self.url)
    }

    /// Creates the repository atomically if it is absent, and otherwise deletes the lock file that
    /// a killed fetch may have left.
    fn initialize_directory(&self) -> Result<(), FetchError> {
        if self.directory.is_dir() {
            return Ok(tree::remove_recursively(self.directory.join("shallow.lock").as_ref())?);
        }
        let staged =
            Self::new(generate_temp_path(get_parent(&self.directory)), &self.url, self.algorithm);
        let mut command = staged.create_command("init");
        command.args(["--quiet", "--bare", "--template="]);
        // The cache reads and writes refs as files.
        command.env("GIT_DEFAULT_HASH", self.algorithm.get_name());
        self.require_success("init", command.env("GIT_DEFAULT_REF_FORMAT", "files"))?;
        Ok(platform::rename_exclusive(&staged.directory, &self.directory)?)
    }

    fn require_success(
        &self,
        subcommand: &'static str,
        command: &mut Command,
    ) -> Result<(), FetchError> {
        let output = run_command(command)?;
        match output.status.success() {
            true => Ok(()),
            false => {
                Err(FetchError::Git { subcommand, detail: self.sanitize_stderr(&output.stderr) })
            }
        }
    }

    fn search_full_history(
        &self,
        name: &str,
        prompts: Prompts,
    ) -> Result<Option<String>, FetchError> {
        // An earlier ref could conflict with a new one, as `a` does with `a/b`.
        tree::remove_recursively(self.directory.join(SOURCE_REFS).as_ref())?;
        let all_refspecs =
            ["heads", "tags"].map(|kind| format!("+refs/{kind}/*:{SOURCE_REFS}/{kind}/*"));
        let all_refspecs = all_refspecs.each_ref().map(String::as_str);
        let (refspecs, local_name) =
            if is_hex(name) { (&all_refspecs[..], name) } else { (&[name][..], "FETCH_HEAD") };
        let is_shallow = self.directory.join("shallow").exists();
        let options: &[_] = if is_shallow { &["--unshallow"] } else { &[] };
        match self.fetch_refspecs(options, refspecs, prompts)? {
            None => self.resolve_commit(local_name),
            Some(detail) if detail.contains("couldn't find remote ref") => Ok(None),
            Some(detail) => {
                Err(FetchError::Unreachable { url: self.get_url().to_redacted_string(), detail })
            }
        }
    }

    /// Returns `None` on success, and otherwise git's sanitized stderr.
    fn fetch_refspecs(
        &self,
        options: &[&str],
        refspecs: &[&str],
        prompts: Prompts,
    ) -> Result<Option<String>, FetchError> {
        let mut command = self.build_base_command();
        if prompts == Prompts::Disabled {
            disable_prompts(&mut command, self.read_setting("core.sshCommand")?);
        }
        command.arg("fetch");
        // The source may itself be a shallow clone, whose refs git skips without
        // `--update-shallow`.
        command.args(["--no-tags", "--no-recurse-submodules", "--update-shallow"]).args(options);
        let output = run_command(command.arg("--").arg(&self.url).args(refspecs))?;
        Ok((!output.status.success()).then(|| self.sanitize_stderr(&output.stderr)))
    }

    fn resolve_commit(&self, name: &str) -> Result<Option<String>, FetchError> {
        let output = run_command(self.create_command("rev-parse").args([
            "--verify",
            "--quiet",
            &format!("{name}^{{commit}}"),
        ]))?;
        // FETCH_HEAD has the URL, which may hold a token in its query.
        tree::remove_recursively(self.directory.join("FETCH_HEAD").as_ref())?;
        Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
            .filter(|id| is_commit_id(id)))
    }

    fn read_setting(&self, key: &str) -> Result<Option<String>, FetchError> {
        let output = run_command(self.create_command("config").args(["--get", key]))?;
        Ok(output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
    }
}

pub(super) fn run_command(command: &mut Command) -> Result<Output, FetchError> {
    command.output().map_err(FetchError::GitMissing)
}
