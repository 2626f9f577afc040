//! A temporary home directory, in which the binary runs with a cleared environment.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};

pub const MANIFEST: &str = ".config/skillc/skills.kdl";
pub const LOCK: &str = ".config/skillc/skills.lock";
pub const LIBRARY: &str = ".local/share/skillc/library";
pub const BUILD: &str = ".local/share/skillc/build";
pub const STATE_DIRECTORY: &str = ".local/share/skillc/records";
pub const BACKUPS: &str = ".local/share/skillc/records/backups";

/// Maps each path below a directory to its file type, mode, and symlink target or content hash.
pub type FileTree = BTreeMap<String, String>;

pub struct TestHome {
    /// The canonical path.
    pub root: Utf8PathBuf,
    _temp: tempfile::TempDir,
}

#[derive(Debug)]
pub struct CommandOutput {
    /// `None` if the process was terminated by a signal.
    pub exit_code: Option<i32>,
    /// With the home path replaced by `$HOME`.
    pub stdout: String,
    pub stderr: String,
}

impl TestHome {
    pub fn new() -> Self {
        let parent =
            std::env::var_os("SKILLC_TEST_DIRECTORY").map_or_else(std::env::temp_dir, Into::into);
        let temp = tempfile::tempdir_in(parent).unwrap();
        let root = Utf8PathBuf::try_from(temp.path().canonicalize().unwrap().join("home")).unwrap();
        fs::create_dir(&root).unwrap();
        Self { root, _temp: temp }
    }

    /// Whether the home's file system treats names that differ only in case as one.
    pub fn ignores_case(&self) -> bool {
        self.root.with_file_name("HOME").exists()
    }

    pub fn get_path(&self, relative_path: impl AsRef<str>) -> Utf8PathBuf {
        self.root.join(relative_path.as_ref())
    }

    pub fn write_file(&self, path: impl AsRef<str>, text: impl AsRef<[u8]>) -> &Self {
        fs::write(self.create_parents(path), text).unwrap();
        self
    }

    pub fn create_symlink(&self, path: impl AsRef<str>, target: impl AsRef<str>) -> &Self {
        symlink(target.as_ref(), self.create_parents(path)).unwrap();
        self
    }

    /// Writes a skill in the directory `path`, named after that directory.
    pub fn write_skill(&self, path: impl AsRef<str>, description: &str) -> &Self {
        let name = Utf8Path::new(path.as_ref()).file_name().unwrap();
        let text =
            format!("---\nname: {name}\ndescription: {description}\n---\n\nSteps of {name}.\n");
        self.write_file(format!("{}/SKILL.md", path.as_ref()), text)
    }

    pub fn write_manifest(&self, text: impl AsRef<str>) -> &Self {
        self.write_file(MANIFEST, text.as_ref())
    }

    pub fn read_file(&self, path: impl AsRef<str>) -> String {
        let path = self.get_path(path);
        fs::read_to_string(&path)
            .unwrap_or_else(|error| panic!("{path}: {error}"))
            .replace(self.root.as_str(), "$HOME")
    }

    /// Returns the sorted entry names of `directory`; empty if it is absent.
    pub fn list_names(&self, directory: impl AsRef<str>) -> Vec<String> {
        let entries = self.get_path(directory).read_dir_utf8().into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().to_owned()).collect();
        names.sort();
        names
    }

    /// Reads the home's tree, except the manifest, its parent directories and the cache.
    pub fn read_tree(&self) -> FileTree {
        let mut tree = self.read_full_tree();
        tree.retain(|path, _| {
            ![".config/skillc/skills.kdl", ".cache"]
                .iter()
                .any(|excluded| path.starts_with(excluded))
        });
        tree.retain(|path, _| path != ".config" && path != ".config/skillc");
        tree
    }

    pub fn read_full_tree(&self) -> FileTree {
        let mut tree = FileTree::new();
        let mut pending = vec![self.root.as_std_path().to_owned()];
        while let Some(directory) = pending.pop() {
            for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
                let stat = path.symlink_metadata().unwrap();
                let mode = stat.permissions().mode() & 0o7777;
                let summary = match stat.file_type() {
                    kind if kind.is_symlink() => {
                        format!("-> {}", path.read_link().unwrap().display())
                    }
                    kind if kind.is_file() => {
                        format!("file {mode:o} {}", blake3::hash(&fs::read(&path).unwrap()))
                    }
                    kind if kind.is_dir() => format!("folder {mode:o}"),
                    _ => "special".to_owned(),
                };
                tree.insert(
                    path.strip_prefix(&self.root).unwrap().to_string_lossy().into_owned(),
                    summary,
                );
                pending.extend(stat.is_dir().then_some(path));
            }
        }
        tree
    }

    /// Creates a command for `program` with a cleared environment and this home.
    pub fn create_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.root).env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// Creates a skillc command; `args` is split at whitespace.
    pub fn create_skillc_command(&self, args: &str) -> Command {
        let mut command = self.create_command(&get_binary_path());
        command.args(args.split_whitespace());
        command
    }

    pub fn run_skillc(&self, args: &str) -> CommandOutput {
        self.run_command(&mut self.create_skillc_command(args))
    }

    pub fn run_command(&self, command: &mut Command) -> CommandOutput {
        let output = command.output().unwrap();
        let normalize_output =
            |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(self.root.as_str(), "$HOME");
        CommandOutput {
            exit_code: output.status.code(),
            stdout: normalize_output(&output.stdout),
            stderr: normalize_output(&output.stderr),
        }
    }

    /// Runs `apply`, and asserts that a following `plan` has no changes.
    #[track_caller]
    pub fn apply_manifest(&self) -> CommandOutput {
        let output = self.run_skillc("apply --yes").assert_exit_code(0);
        self.run_skillc("plan --exit-code").assert_exit_code(0);
        output
    }

    /// Runs skillc in `directory`, relative to the home.
    pub fn run_in(&self, directory: &str, args: &str) -> CommandOutput {
        self.run_command(self.create_skillc_command(args).current_dir(self.get_path(directory)))
    }

    /// Returns the listing that `harness` is sent when started in `directory`, relative to the
    /// home.
    pub fn get_listing(&self, harness: &str, directory: &str) -> String {
        self.run_in(directory, &format!("cost --listing --harness {harness}"))
            .assert_exit_code(0)
            .stdout
    }

    /// Runs skillc with one of the faults that docs/internals/development.md lists.
    pub fn run_with_fault(&self, fault: &str, args: &str) -> CommandOutput {
        self.run_command(self.create_skillc_command(args).env("SKILLC_FAULT", fault))
    }

    /// Runs `script` in the home, with `skillc` defined and a git identity configured.
    #[track_caller]
    pub fn run_shell(&self, script: &str) -> CommandOutput {
        let prelude = r#"skillc() { "$0" "$@"; }
            git() { command git -c user.name=Ada -c user.email=ada@example.com "$@"; }"#;
        let mut shell = self.create_command("sh");
        shell.args(["-ec", &format!("{prelude}\n{script}"), &get_binary_path()]);
        self.run_command(&mut shell).assert_exit_code(0)
    }

    pub fn append_to_file(&self, path: impl AsRef<str>, text: &str) -> &Self {
        self.write_file(&path, fs::read_to_string(self.get_path(&path)).unwrap() + text)
    }

    /// `None` if `path` is not a symlink.
    pub fn read_symlink_target(&self, path: impl AsRef<str>) -> Option<String> {
        self.get_path(path).read_link_utf8().ok().map(Into::into)
    }

    /// Returns the paths of the regular files below `directory` that contain `text`.
    pub fn find_files_containing(&self, directory: impl AsRef<str>, text: &str) -> Vec<String> {
        let contains_text =
            |path: &str| fs::read_to_string(self.get_path(path)).is_ok_and(|t| t.contains(text));
        let files =
            self.read_full_tree().into_iter().filter(|(_, summary)| summary.starts_with("file"));
        let paths = files.map(|(path, _)| path);
        paths.filter(|path| path.starts_with(directory.as_ref()) && contains_text(path)).collect()
    }

    /// Returns the broken symlinks outside the state directory.
    pub fn find_broken_symlinks(&self) -> Vec<String> {
        let paths = self.read_full_tree().into_keys();
        paths
            .filter(|path| !path.starts_with(STATE_DIRECTORY) && !self.get_path(path).exists())
            .collect()
    }

    /// Asserts that `read_tree` equals `before`. A failure shows only the differences.
    #[track_caller]
    pub fn assert_tree_unchanged(&self, before: &FileTree) {
        assert_eq!(diff_trees(before, &self.read_tree()), [""; 0]);
    }

    /// Like `assert_tree_unchanged`, but ignores backups, which even `eject` keeps.
    #[track_caller]
    pub fn assert_tree_unchanged_except_backups(&self, before: &FileTree) {
        let mut actual = self.read_tree();
        let is_backup_path = |path: &str| BACKUPS.starts_with(path) || path.starts_with(BACKUPS);
        actual.retain(|path, _| before.contains_key(path) || !is_backup_path(path));
        assert_eq!(diff_trees(before, &actual), [""; 0]);
    }

    fn create_parents(&self, path: impl AsRef<str>) -> Utf8PathBuf {
        let path = self.get_path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

/// The binary under test. `SKILLC_TEST_BINARY` selects another build, such as an earlier release.
pub fn get_binary_path() -> String {
    std::env::var("SKILLC_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_skillc").to_owned())
}

/// Returns the entries only in `before`, prefixed `-`, and those only in `after`, prefixed `+`.
pub fn diff_trees(before: &FileTree, after: &FileTree) -> Vec<String> {
    let list_unique = |sign: char, left: &FileTree, right: &FileTree| -> Vec<String> {
        let unique = left.iter().filter(|(path, summary)| right.get(*path) != Some(summary));
        unique.map(|(path, summary)| format!("{sign} {path} {summary}")).collect()
    };
    [list_unique('-', before, after), list_unique('+', after, before)].concat()
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_exit_code(self, code: i32) -> Self {
        assert_eq!(self.exit_code, Some(code), "{self}");
        self
    }

    /// Asserts that stdout or stderr contains `expected`.
    #[track_caller]
    pub fn assert_contains(self, expected: &str) -> Self {
        assert!(
            self.stdout.contains(expected) || self.stderr.contains(expected),
            "no `{expected}` in:\n{self}"
        );
        self
    }

    /// Asserts that neither stdout nor stderr contains `text`.
    #[track_caller]
    pub fn assert_not_contains(self, text: &str) -> Self {
        assert!(!self.to_string().contains(text), "`{text}` in:\n{self}");
        self
    }

    #[track_caller]
    pub fn parse_json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{self}"))
    }
}

impl fmt::Display for CommandOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        Ok(())
    }
}
