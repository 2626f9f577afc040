//! The keys, value types and enum values of every JSON format. A release may add to them.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Deserializer, Value};

use super::archive::restore_home;
use super::get_fixture_path;
use super::journal::{abort_second_apply, find_first_write, is_committed, read_journal};
use crate::home::TestHome;

/// Suffixes of the key paths of objects whose keys are data, such as file paths.
const MAP_PATHS: &str = ".settings .blocks .repointed .origins .places .parts .files .projects \
                         .effective";
/// Suffixes of the key paths whose values are enum variants or format versions.
const ENUM_PATHS: &str = ".op .mode .kind .level .code .fate .part .edit .harness .version \
                          .skillc_plan .places.* .blocks.* .effective.* .containers[][] \
                          .refused[0] journal";

#[test]
fn every_released_key_and_enum_value_is_still_written() {
    let expected = fs::read_to_string(get_fixture_path("schema.txt")).unwrap();
    let actual = collect_schema();
    // A recorded null shows only that the key exists, so any type satisfies it.
    let is_written = |line: &str| match line.strip_suffix("null") {
        Some(prefix) => actual.iter().any(|actual_line| actual_line.starts_with(prefix)),
        None => actual.contains(line),
    };
    let missing: Vec<_> = expected.lines().filter(|line| !is_written(line)).collect();
    assert!(missing.is_empty(), "lines of schema.txt that no output has:\n{}", missing.join("\n"));
}

/// Runs every command, and returns one line for each key path and each of its types or variants.
pub fn collect_schema() -> BTreeSet<String> {
    let home = TestHome::new();
    restore_home(&home, "original");
    home.run_shell(include_str!("scripts/write_outputs.sh"));
    let interrupted_home = abort_second_apply(find_first_write(is_committed)).unwrap();
    home.write_file("../outputs/journal", read_journal(&interrupted_home));
    let mut schema = BTreeSet::new();
    for format in home.list_names("../outputs") {
        let text = home.read_file(format!("../outputs/{format}"));
        for document in Deserializer::from_str(&text).into_iter() {
            let document = document.unwrap_or_else(|error| panic!("{format}: {error} in\n{text}"));
            add_schema_lines(&mut schema, &format, &document);
        }
    }
    schema
}

fn add_schema_lines(schema: &mut BTreeSet<String>, key_path: &str, value: &Value) {
    let has_suffix = |suffixes: &str| suffixes.split(' ').any(|suffix| key_path.ends_with(suffix));
    let description = match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                let key = if has_suffix(MAP_PATHS) { "*" } else { key };
                add_schema_lines(schema, &format!("{key_path}.{key}"), field);
            }
            "object".to_owned()
        }
        Value::Array(elements) => {
            // `refused` is a tuple of a mode and a message.
            let is_tuple = key_path.ends_with(".refused");
            for (index, element) in elements.iter().enumerate() {
                let index = if is_tuple { index.to_string() } else { String::new() };
                add_schema_lines(schema, &format!("{key_path}[{index}]"), element);
            }
            "array".to_owned()
        }
        Value::Null => "null".to_owned(),
        Value::Bool(_) => "boolean".to_owned(),
        // In the journal, `mode` holds permission bits.
        Value::Number(_) if key_path.ends_with(".mode") || !has_suffix(ENUM_PATHS) => {
            "number".to_owned()
        }
        Value::String(_) if !has_suffix(ENUM_PATHS) => "string".to_owned(),
        Value::Number(_) | Value::String(_) => value.to_string(),
    };
    schema.insert(format!("{key_path} {description}"));
}
