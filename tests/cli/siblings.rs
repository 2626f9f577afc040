//! Every `../` path resolves, both lexically and through symlinks, whichever skills are hidden.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use fastrand::Rng;

use crate::home::{LIBRARY, TestHome};

const SEED_COUNT: u64 = 20;
const SKILL_COUNT: usize = 6;
const SHARED_FILE: &str = "_shared/notes.md";
const SCOPES: [&str; 2] = ["work/one", "work/two"];

/// Generates skills in which each file ends with its own path and has up to two backtick-quoted
/// references to others.
fn generate_skill_suite(rng: &mut Rng) -> TestHome {
    let home = TestHome::new();
    let files = (0..SKILL_COUNT)
        .flat_map(|n| ["SKILL.md", "references/more.md"].map(|f| format!("s{n}/{f}")));
    let files: Vec<String> = files.chain([SHARED_FILE.into()]).collect();
    for file in &files {
        let (directory, rest) = file.split_once('/').unwrap();
        let parent_prefix = "../".repeat(file.matches('/').count());
        let mut text =
            format!("---\nname: {directory}\ndescription: Does part {directory} of it.\n---\n");
        for _ in (0..rng.usize(..3)).filter(|_| file != SHARED_FILE) {
            text += &format!("See `{parent_prefix}{}`.\n", rng.choice(&files).unwrap());
        }
        home.write_file(format!(".agents/skills/{file}"), format!("{text}{file}"));
        if rest != "references/more.md" {
            home.create_symlink(
                format!(".claude/skills/{directory}"),
                format!("../../.agents/skills/{directory}"),
            );
        }
    }
    for scope in SCOPES {
        home.write_file(format!("{scope}/main.txt"), "");
    }
    home
}

fn generate_manifest(rng: &mut Rng) -> String {
    let mut text = "harnesses claude pi\n".to_owned();
    text += rng.choice(["", "", "", "links copy\n", "adopt all\n"]).unwrap();
    for number in 0..SKILL_COUNT {
        let modes = ["resident", "resident description=Short", "lazy", "lazy", "off", "pointer"];
        text += &format!("exception s{number} mode={}\n", rng.choice(modes).unwrap());
    }
    for scope in SCOPES {
        let used = (0..SKILL_COUNT).filter(|_| rng.u8(..4) == 0).map(|n| format!("use s{n}; "));
        text += &format!("scope \"~/{scope}\" {{ {} }}\n", used.collect::<String>());
    }
    text
}

fn normalize_lexically(path: &Utf8Path) -> Utf8PathBuf {
    let mut normalized = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::ParentDir => drop(normalized.pop()),
            _ => normalized.push(component),
        }
    }
    normalized
}

/// Follows every reference from every path at which an agent can be given a file, and returns the
/// broken ones.
fn find_broken_references(home: &TestHome) -> Vec<String> {
    let base_directories =
        ["", SCOPES[0], SCOPES[1]].map(|base_directory| home.get_path(base_directory));
    let roots = base_directories.iter().flat_map(|base_directory| {
        [".agents/skills", ".claude/skills"].map(|r| base_directory.join(r))
    });
    let mut pending = Vec::new();
    for root in roots.chain([home.get_path(LIBRARY)]) {
        for directory in (0..SKILL_COUNT).map(|n| root.join(format!("s{n}"))).filter(|f| f.exists())
        {
            // Codex and Gemini CLI may list a symlinked directory by its canonical path.
            for directory in [directory.canonicalize_utf8().unwrap(), directory] {
                pending.extend(["SKILL.md", "references/more.md"].map(|file| directory.join(file)));
            }
        }
    }
    let (mut visited, mut broken) = (BTreeSet::new(), Vec::new());
    while let Some(file) = pending.pop() {
        if !visited.insert(file.clone()) {
            continue;
        }
        for reference in fs::read_to_string(&file).unwrap().split('`').skip(1).step_by(2) {
            let path = file.with_file_name("").join(reference);
            for path in [normalize_lexically(&path), path] {
                let text = fs::read_to_string(&path).unwrap_or_default();
                if text.lines().last().is_none_or(|last_line| !reference.ends_with(last_line)) {
                    broken.push(format!("{reference} in {file}, as {path}"));
                } else if !path.as_str().contains("..") {
                    pending.push(path);
                }
            }
        }
    }
    broken
}

#[test]
fn every_reference_resolves_lexically_and_physically_for_any_modes_and_scopes() {
    for seed in 0..SEED_COUNT {
        let mut rng = Rng::with_seed(seed);
        let home = generate_skill_suite(&mut rng);
        for _ in 0..2 {
            let manifest = generate_manifest(&mut rng);
            home.write_manifest(&manifest).apply_manifest();
            assert_eq!(find_broken_references(&home), [""; 0], "seed {seed}:\n{manifest}");
        }
    }
}
