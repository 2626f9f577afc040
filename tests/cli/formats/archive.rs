//! A home directory as one file: a JSON array `[path, kind, mode, content]` on each line.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::get_fixture_path;
use crate::home::TestHome;

const HOME_PLACEHOLDER: &str = "@HOME@";

/// Writes everything in `home` except the cache to the fixture `name`.
pub fn save_home(home: &TestHome, name: &str) {
    let mut archive = String::new();
    for relative_path in
        home.read_full_tree().into_keys().filter(|path| !path.starts_with(".cache"))
    {
        let path = home.get_path(&relative_path);
        let metadata = path.symlink_metadata().unwrap();
        let (kind, content) = if metadata.is_symlink() {
            ("symlink", json!(home.read_symlink_target(&relative_path)))
        } else if metadata.is_dir() {
            ("directory", Value::Null)
        } else {
            let text = String::from_utf8(fs::read(&path).unwrap());
            ("file", text.map_or_else(|error| json!(error.as_bytes()), Value::String))
        };
        let mode = format!("{:o}", metadata.permissions().mode() & 0o777);
        archive += &format!("{}\n", json!([relative_path, kind, mode, content]));
    }
    for (placeholder, digest) in compute_path_dependent_digests(home, &archive) {
        archive = archive.replace(&digest, &placeholder);
    }
    let archive = archive.replace(home.root.as_str(), HOME_PLACEHOLDER);
    fs::write(get_fixture_path(&format!("{name}.jsonl")), archive).unwrap();
}

/// Replaces the contents of `home` with the fixture `name`.
pub fn restore_home(home: &TestHome, name: &str) {
    fs::remove_dir_all(&home.root).unwrap();
    fs::create_dir(&home.root).unwrap();
    let archive = fs::read_to_string(get_fixture_path(&format!("{name}.jsonl"))).unwrap();
    let mut archive = archive.replace(HOME_PLACEHOLDER, home.root.as_str());
    for (placeholder, digest) in compute_path_dependent_digests(home, &archive) {
        archive = archive.replace(&placeholder, &digest);
    }
    for (relative_path, kind, mode, content) in parse_entries(&archive) {
        let path = home.get_path(&relative_path);
        match (kind.as_str(), content) {
            ("symlink", Value::String(target)) => {
                home.create_symlink(relative_path, target);
                continue;
            }
            ("directory", _) => fs::create_dir(&path),
            ("file", Value::String(text)) => fs::write(&path, text),
            (_, bytes) => fs::write(&path, serde_json::from_value::<Vec<u8>>(bytes).unwrap()),
        }
        .unwrap();
        let permissions = Permissions::from_mode(u32::from_str_radix(&mode, 8).unwrap());
        fs::set_permissions(path, permissions).unwrap();
    }
}

fn parse_entries(archive: &str) -> impl Iterator<Item = (String, String, String, Value)> {
    archive.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// Returns a placeholder and the digest, as 0.1.0 computes it, for each generated Markdown file or
/// block in `archive` that contains the path of `home`. A stale digest would count as a manual edit.
fn compute_path_dependent_digests(home: &TestHome, archive: &str) -> Vec<(String, String)> {
    let compute_digest = |text: &str| {
        let block =
            text.split_once("\n<!-- skillc:end").and_then(|(start, _)| start.split_once("-->\n"));
        let (input, length) = block.map_or((text, 32), |(_, body)| (body, 12));
        blake3::hash(input.as_bytes()).to_hex()[..length].to_owned()
    };
    let markdown_entries = parse_entries(archive).filter(|(path, ..)| path.ends_with(".md"));
    markdown_entries
        .filter_map(|(path, .., content)| {
            let text = content.as_str().filter(|text| text.contains(home.root.as_str()))?;
            Some((format!("@DIGEST:{path}@"), compute_digest(text)))
        })
        .collect()
}
