//! The environment of one invocation.

use std::time::{Duration, SystemTime};
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use skillc_core::directories::Directories;
use skillc_core::scan::Cache;
use skillc_disk::{Snapshot, git};
use skillc_harness::Env;
use skillc_text::format::quote_shell_word;

use crate::exit::{CommandError, CommandResult};

const CONTENT_CACHE: &str = "content";

#[derive(Clone)]
pub struct Session {
    pub env: Env,
    pub cwd: Utf8PathBuf,
    /// From `--manifest` or `SKILLC_MANIFEST`.
    pub manifest_argument: Option<Utf8PathBuf>,
    /// skillc's user-level directories, regardless of the manifest in use.
    pub user_directories: Directories,
}

impl Session {
    pub fn from_environment(manifest_argument: Option<Utf8PathBuf>) -> CommandResult<Self> {
        let vars = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let mut env = Env { home: Utf8PathBuf::new(), vars: vars.collect() };
        let home = env
            .get_var("HOME")
            .map(Utf8Path::new)
            .filter(|home| home.is_absolute() && home.is_dir());
        env.home = home
            .ok_or_else(|| {
                CommandError::new(
                    format!(
                        "`HOME` must be the absolute path of an existing directory, got `{}`",
                        std::env::var_os("HOME").unwrap_or_default().to_string_lossy()
                    ),
                    "set `HOME` to your home directory",
                )
            })?
            .components()
            .collect();
        let cwd = env::current_dir().ok().and_then(|cwd| Utf8PathBuf::try_from(cwd).ok());
        let cwd = cwd.ok_or_else(|| {
            CommandError::new(
                "the current directory does not exist, or its path is not UTF-8",
                "change to another directory",
            )
        })?;
        #[cfg(debug_assertions)]
        env.get_var("SKILLC_FAULT").inspect(|spec| skillc_disk::fault::configure_faults(spec));
        let manifest_argument =
            manifest_argument.or_else(|| env.get_var("SKILLC_MANIFEST").map(Into::into));
        let manifest_argument =
            manifest_argument.map(|path| cwd.join(env.expand_tilde(path.as_str())));
        Ok(Self {
            user_directories: Directories::from_user_env(&env, &Snapshot::new()),
            env,
            cwd,
            manifest_argument,
        })
    }

    /// Resolves a path argument against `cwd`. Expands `~`, which a shell does not in quotes or
    /// after `--option=`.
    pub fn resolve_argument(&self, argument: impl AsRef<str>) -> Utf8PathBuf {
        self.cwd.join(self.env.expand_tilde(argument.as_ref()))
    }

    /// The command line of this process, with the credentials of any URL redacted.
    pub fn format_command_line(&self) -> String {
        let format_argument = |argument: std::ffi::OsString| {
            format!(" {}", quote_shell_word(&git::redact_url(&argument.to_string_lossy())))
        };
        format!("skillc{}", String::from_iter(env::args_os().skip(1).map(format_argument)))
    }

    /// The time since the epoch.
    pub fn get_current_time(&self) -> Duration {
        SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }

    pub fn load_cache(&self) -> Cache {
        Cache::new(
            self.read_cache_file(CONTENT_CACHE).unwrap_or_default(),
            self.get_current_time().as_nanos() as i64,
        )
    }

    /// Saves `cache` if it changed. `plan` and `check` never call this, so that they write nothing.
    pub fn save_cache(&self, mut cache: Cache) {
        if let Some(parts) = cache.serialize_if_changed() {
            self.write_cache_file(CONTENT_CACHE, &parts);
        }
    }

    pub fn read_cache_file(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.user_directories.cache_directory.join(name)).ok()
    }

    pub fn write_cache_file(&self, name: &str, parts: &[&[u8]]) {
        // Ignore the error: a missing cache only makes the next run slower.
        let _ = skillc_disk::write_cache_parts(
            &self.user_directories.cache_directory.join(name),
            parts,
        );
    }
}
