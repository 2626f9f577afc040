//! The per-client parameters of the home generator.

use super::generator::HomeGenerator;

pub struct SeedSpec {
    /// The default configuration directory, relative to the home.
    pub config_directory: &'static str,
    /// The configuration directory in a project.
    pub project_directory: &'static str,
    pub relocation: Relocation,
    /// The global instruction files, relative to the configuration directory.
    pub instruction_files: &'static [&'static str],
    /// Writes the items other than skills, such as agents and plugins.
    pub write_items: Option<fn(&mut HomeGenerator, config_directory: &str)>,
    /// Writes random settings that hide skills or change the listing budget.
    pub write_settings: fn(&mut HomeGenerator, config_directory: &str),
    /// Sets random environment variables that affect the listing.
    pub set_variables: Option<fn(&mut HomeGenerator)>,
}

/// An environment variable that overrides the configuration directory.
pub struct Relocation {
    pub variable: &'static str,
    /// The value of `variable`, relative to the home.
    pub value: &'static str,
    /// The resulting configuration directory, relative to the home.
    pub config_directory: &'static str,
}
