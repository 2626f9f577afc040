//! The user's environment, captured once so that no crate below the CLI reads the process
//! environment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};

static READ_VARIABLES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

#[derive(Debug, Clone)]
pub struct Env {
    /// The home directory as given to the harnesses; not canonicalized.
    pub home: Utf8PathBuf,
    /// Read with [`Self::get_var`], so that [`Self::list_read_variables`] is complete.
    pub vars: BTreeMap<String, String>,
}

impl Env {
    /// Returns the value of the variable `name`, or `None` if it is unset or empty.
    pub fn get_var(&self, name: &str) -> Option<&str> {
        let mut read_variables = READ_VARIABLES.lock().unwrap_or_else(PoisonError::into_inner);
        if !read_variables.contains(name) {
            read_variables.insert(name.to_owned());
        }
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Returns the name of each variable that this process has looked up. A cached result depends
    /// on these, and not on the many that differ between shells.
    pub fn list_read_variables() -> Vec<String> {
        READ_VARIABLES.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// Returns the absolute path in the variable `name`, or else `default` joined to the home
    /// directory.
    pub fn get_directory(&self, name: &str, default: &str) -> Utf8PathBuf {
        self.get_var(name)
            .map(|value| self.expand_tilde(value))
            .filter(|path| path.is_absolute())
            .unwrap_or_else(|| self.home.join(default))
    }

    /// Replaces a leading `~` in `path` with the home directory.
    pub fn expand_tilde(&self, path: &str) -> Utf8PathBuf {
        match Utf8Path::new(path).strip_prefix("~") {
            Ok(rest) if rest.as_str().is_empty() => self.home.clone(),
            Ok(rest) => self.home.join(rest),
            Err(_) => path.into(),
        }
    }
}
