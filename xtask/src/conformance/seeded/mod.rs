//! Generates random homes that exercise the cases on which clients differ.

mod documents;
mod files;
mod generator;
mod manifest;
mod plugins;
mod spec;

pub use self::generator::{HomeGenerator, format_ordered_object};
pub use self::manifest::generate_manifest;
pub use self::spec::{Relocation, SeedSpec};
use super::home_spec::HomeSpec;

pub fn generate_home(seed: u64, specs: &[&SeedSpec]) -> HomeSpec {
    let mut generator = HomeGenerator::new(seed);
    generator.choose_directories(specs);
    generator.generate_skills(specs);
    let config_directories = generator.config_directories.clone();
    for (spec, config_directory) in specs.iter().zip(&config_directories) {
        if let Some(write_items) = spec.write_items {
            write_items(&mut generator, config_directory);
        }
    }
    generator.generate_instructions(specs);
    for (spec, config_directory) in specs.iter().zip(&config_directories) {
        (spec.write_settings)(&mut generator, config_directory);
    }
    for set_variables in specs.iter().filter_map(|spec| spec.set_variables) {
        set_variables(&mut generator);
    }
    generator.home
}
