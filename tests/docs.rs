//! The manifests in the documentation are valid.

use std::fs;
use std::path::{Path, PathBuf};

use skillc_core::lock::Lockfile;
use skillc_manifest as manifest;
use skillc_manifest::{Budget, Group, Location, ManagementTarget, Manifest, Scope};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn every_manifest_in_the_docs_parses() {
    let blocks = find_code_blocks("kdl");
    assert!(blocks.iter().any(|(page, _)| page.ends_with("manifest.md")));
    for (page, text) in blocks {
        parse_manifest(&page, &text);
    }
}

#[test]
fn the_lock_in_the_reference_is_as_skillc_writes_it() {
    let (_, text) = find_code_blocks("toml")
        .into_iter()
        .find(|(page, _)| page.ends_with("manifest.md"))
        .unwrap();
    assert_eq!(Lockfile::parse_toml(&text).unwrap().render_toml(), text);
}

/// The patterns name every field, so a new node fails to compile until it is listed here.
#[test]
fn the_example_shows_every_node() {
    let text = fs::read_to_string(Path::new(ROOT).join("skills.kdl.example")).unwrap();
    let Manifest {
        management_target: manage,
        harnesses,
        library,
        default_mode,
        groups,
        scopes,
        budget: Budget { catalogue, agents, description_chars, body },
        exceptions,
        sources,
        adopt_all,
        copy_instead_of_symlink: copy_links,
        grants_disabled,
        listing_filter_disabled,
        roots,
        parity,
        installer_sources,
    } = parse_manifest("skills.kdl.example", &text);

    assert!(manage == ManagementTarget::User && text.contains("\nmanage user"));
    assert!(harnesses.is_some() && library.is_some() && default_mode.is_some());
    assert!(adopt_all.is_some() && copy_links && grants_disabled && listing_filter_disabled);
    assert!(!roots.is_empty() && !parity.is_empty() && !installer_sources.is_empty());
    assert!(
        !catalogue.is_empty()
            && !agents.is_empty()
            && description_chars.is_some()
            && body.is_some()
    );
    assert_all_fields_shown(groups.iter().map(|group| {
        let Group {
            name: _,
            mode,
            optional,
            description,
            skills,
            agents,
            commands,
            plugins,
            sources,
            exclude,
            budget,
        } = group;
        let lists = [skills, agents, commands, plugins, exclude].map(|list| !list.is_empty());
        let rest = [
            mode.is_some(),
            *optional,
            description.is_some(),
            !sources.is_empty(),
            budget.description_chars.is_some(),
        ];
        [lists, rest].concat()
    }));
    assert_all_fields_shown(scopes.iter().map(|Scope { directories: _, uses, hides, budget }| {
        vec![!uses.is_empty(), !hides.is_empty(), !budget.catalogue.is_empty()]
    }));
    assert_all_fields_shown(exceptions.iter().map(|it| {
        vec![
            it.mode.is_some(),
            it.description.is_some(),
            it.from.is_some(),
            it.reason.is_some(),
            it.optional,
        ]
    }));
    assert_all_fields_shown(sources.iter().map(|it| {
        let git = matches!(it.location, Location::Git { rev: Some(_), path: Some(_), .. });
        vec![
            git,
            matches!(it.location, Location::Directory(_)),
            !it.skills.is_empty(),
            !it.exclude.is_empty(),
        ]
    }));
}

/// Each of `rows` flags the fields that one node sets. Asserts that every field is set in some row.
#[track_caller]
fn assert_all_fields_shown(rows: impl Iterator<Item = Vec<bool>>) {
    let shown = rows.reduce(|all, row| {
        all.iter().zip(row).map(|(is_shown, is_in_row)| *is_shown || is_in_row).collect()
    });
    assert_eq!(
        shown.unwrap().iter().position(|shown| !shown),
        None,
        "the example lacks the part at this index"
    );
}

fn parse_manifest(path: &str, text: &str) -> Manifest {
    manifest::parse_manifest(text)
        .unwrap_or_else(|errors| panic!("{}", errors[0].render_report(path, text, false)))
}

/// Returns the page path and text of every code block in `language`.
fn find_code_blocks(language: &str) -> Vec<(String, String)> {
    let mut pages = list_markdown_files(&Path::new(ROOT).join("docs"));
    pages.push(Path::new(ROOT).join("README.md"));
    let mut blocks = Vec::new();
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        let mut lines = text.lines();
        while lines.any(|line| line.trim().strip_prefix("```") == Some(language)) {
            let block = lines
                .by_ref()
                .take_while(|line| line.trim() != "```")
                .flat_map(|line| [line, "\n"])
                .collect();
            blocks.push((page.display().to_string(), block));
        }
    }
    blocks
}

/// Returns the path of every `.md` file in `directory`, recursively.
fn list_markdown_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(list_markdown_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            files.push(path);
        }
    }
    files
}
