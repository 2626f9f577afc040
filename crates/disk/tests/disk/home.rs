//! A temporary home directory, with constructors for ops on paths in it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use skillc_disk::history::EntryMetadata;
use skillc_disk::{Error, GeneratedEntry, HistoryAction, Op, Policy, Recovery, TransactionManager};

static METADATA: EntryMetadata = EntryMetadata {
    time: 1,
    command: None,
    summary: None,
    shown_notes: std::collections::BTreeSet::new(),
};
pub const APPLY: HistoryAction = HistoryAction::Record(&METADATA);
pub const STATE_DIRECTORY: &str = "data/skillc/records";

/// Fault injection is process-global, so tests that write hold this lock.
pub fn acquire_test_lock() -> MutexGuard<'static, ()> {
    static TEST_LOCK: Mutex<()> = Mutex::new(());
    TEST_LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct TestHome {
    pub root: Utf8PathBuf,
    temp_directory: Option<tempfile::TempDir>,
}

impl TestHome {
    /// Uses `/dev/shm` if available, because thousands of syncs to a disk are slow.
    pub fn new() -> Self {
        Self::from_temp_directory(
            tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap(),
        )
    }

    pub fn from_temp_directory(temp_directory: tempfile::TempDir) -> Self {
        Self {
            root: temp_directory.path().canonicalize().unwrap().try_into().unwrap(),
            temp_directory: Some(temp_directory),
        }
    }

    pub fn from_existing(root: Utf8PathBuf) -> Self {
        Self { root, temp_directory: None }
    }

    pub fn get_path(&self, path: &str) -> Utf8PathBuf {
        self.root.join(path)
    }

    pub fn write_file(&self, path: &str, text: &str) -> &Self {
        fs::create_dir_all(self.get_path(path).parent().unwrap()).unwrap();
        fs::write(self.get_path(path), text).unwrap();
        self
    }

    pub fn create_directory(&self, path: &str) -> &Self {
        fs::create_dir_all(self.get_path(path)).unwrap();
        self
    }

    pub fn create_symlink(&self, path: &str, target: &str) -> &Self {
        symlink(target, self.get_path(path)).unwrap();
        self
    }

    pub fn create_fifo(&self, path: &str) -> &Self {
        assert!(Command::new("mkfifo").arg(self.get_path(path)).status().unwrap().success());
        self
    }

    pub fn set_mode(&self, path: &str, mode: u32) -> &Self {
        fs::set_permissions(self.get_path(path), fs::Permissions::from_mode(mode)).unwrap();
        self
    }

    pub fn get_mode(&self, path: &str) -> u32 {
        self.get_path(path).metadata().unwrap().mode() & 0o7777
    }

    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.get_path(path)).unwrap()
    }

    pub fn acquire_transaction_manager(&self) -> TransactionManager {
        TransactionManager::acquire_lock(&self.root, &self.get_path(STATE_DIRECTORY), || {})
            .unwrap()
    }

    pub fn commit_ops(&self, ops: &[Op], action: HistoryAction) -> Result<(), Error> {
        self.acquire_transaction_manager()
            .commit_ops(ops, action, &Policy::default(), &|_| {})
            .map(drop)
    }

    pub fn recover_transaction(&self) -> Result<Option<Recovery>, Error> {
        self.acquire_transaction_manager().recover_transaction()
    }

    pub fn needs_recovery(&self) -> bool {
        TransactionManager::needs_recovery(&self.get_path(STATE_DIRECTORY))
    }

    /// Returns `message` with the home path replaced by `~`.
    pub fn normalize_message(&self, message: impl ToString) -> String {
        message.to_string().replace(self.root.as_str(), "~")
    }

    /// Returns the mode and content of every entry, using a traversal that shares no code with the
    /// crate.
    pub fn read_tree(&self) -> BTreeMap<String, String> {
        self.read_subtree("")
    }

    /// As `read_tree`, without the directory of the records, where a move by copy retains its source.
    pub fn read_tree_excluding_data_directory(&self) -> BTreeMap<String, String> {
        let mut tree = self.read_tree();
        tree.retain(|path, _| !path.starts_with("data"));
        tree
    }

    pub fn read_subtree(&self, root: &str) -> BTreeMap<String, String> {
        let root = self.get_path(root).into_std_path_buf();
        let mut entries = BTreeMap::new();
        let mut pending = vec![root.clone()];
        while let Some(path) = pending.pop() {
            let metadata = path.symlink_metadata().unwrap();
            let content = if metadata.is_dir() {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
                String::new()
            } else if metadata.is_symlink() {
                format!("-> {}", path.read_link().unwrap().display())
            } else if metadata.is_file() {
                self.normalize_message(String::from_utf8_lossy(&fs::read(&path).unwrap()))
            } else {
                "special".into()
            };
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            entries.insert(name, format!("{:o} {content}", metadata.mode()));
        }
        entries
    }

    pub fn build_make_dir_op(&self, path: &str) -> Op {
        Op::MakeDir { path: self.get_path(path) }
    }

    pub fn build_remove_dir_op(&self, path: &str) -> Op {
        Op::RemoveDir { path: self.get_path(path) }
    }

    pub fn build_link_op(&self, path: &str, target: &str) -> Op {
        Op::Link { path: self.get_path(path).into(), target: Utf8PathBuf::from(target).into() }
    }

    pub fn build_unlink_op(&self, path: &str, target: &str) -> Op {
        Op::Unlink { path: self.get_path(path), target: target.into() }
    }

    pub fn build_move_op(&self, from: &str, to: &str) -> Op {
        Op::Move { from: self.get_path(from), to: self.get_path(to) }
    }

    pub fn build_copy_op(&self, from: &str, to: &str) -> Op {
        Op::Copy { from: self.get_path(from), to: self.get_path(to) }
    }

    pub fn build_remove_duplicate_op(&self, path: &str, duplicate: &str) -> Op {
        Op::RemoveDuplicate { path: self.get_path(path), duplicate: self.get_path(duplicate) }
    }

    pub fn build_generate_op<const N: usize>(
        &self,
        path: &str,
        entries: [(&str, GeneratedEntry); N],
    ) -> Op {
        Op::Generate {
            path: self.get_path(path),
            entries: entries.map(|(name, entry)| (name.into(), entry)).into(),
        }
    }

    pub fn build_write_op(&self, path: &str, before: Option<&str>, after: Option<&str>) -> Op {
        Op::Write {
            path: self.get_path(path),
            before: before.map(Into::into),
            after: after.map(Into::into),
        }
    }
}

impl Drop for TestHome {
    /// Read-only directories would prevent deletion of the temporary directory.
    fn drop(&mut self) {
        fn make_writable(path: &Path) {
            if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
                let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
                path.read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .for_each(|entry| make_writable(&entry.path()));
            }
        }
        if self.temp_directory.is_some() {
            make_writable(self.root.as_ref());
        }
    }
}

pub fn create_text_entry(text: &str) -> GeneratedEntry {
    GeneratedEntry::Text(text.into())
}

pub fn read_symlink_target(path: &Utf8Path) -> String {
    path.read_link_utf8().unwrap().into()
}
