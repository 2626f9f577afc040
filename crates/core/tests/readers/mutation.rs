//! Seeded mutation tests on valid files. `SKILLC_MUTATIONS=1000000` overrides the default of 1,500
//! iterations.

use fastrand::Rng;
use skillc_core::lock::Lockfile;
use skillc_manifest as manifest;
use skillc_manifest::{Manifest, edit};

use crate::edit::{disable_web, enable_web};
use crate::{format_without_spans, parse_valid_manifest, render_errors};

const NODES: &[&str] = &[
    "manage user // why\n",
    "harnesses claude codex; adopt all\n",
    "library #\"~/skills\"#\n\n",
    "default mode=lazy\n",
    "/* a /* nested */ comment */ grant-reads #false\n",
    "group web mode=lazy optional=#true {\n  skills \"a-*\" pdf \\\n    c\n  description \"\"\"\n    Té\\u{41}\n    \"\"\"\n}\n",
    "/-group old { skills x }\n",
    "scope \"~/a\" {\n\tuse db /-x mode=lazy\n\thide pdf\n}\n",
    "scope \"~/a\" \"~/b\" { use web pdf; budget { body lines=0x10 } }\n",
    "budget { catalogue tokens=1_500 harness=claude }\n",
    "exception pdf mode=off reason=\"a \\\" b\"\n",
    "source up git=\"o/r\" rev=\"1.10\" path=\"s\" { skills pdf x }\n",
];

const FRAGMENTS: &[&str] = &[
    "{", "}", "\"", "\"\"\"", "#", "\\", "/-", "/*", "*/", "//", "=", ";", ",", " ", "\n", "\r",
    "\r\n", "\t", "[", "]", "(", ")", "'", "“", "é", "\u{feff}", "\u{2028}", "\0", "\x1b", "-",
    ".", "..", "/", ":", "*", "0", "r", "true", "~",
];

#[test]
fn mutated_manifest_is_parsed_or_rejected_with_a_fix() {
    let (mut parsed_count, mut rejected_count) = (0, 0);
    for mut rng in iter_seeded_rngs() {
        let text: String = NODES.iter().filter(|_| rng.u8(..3) == 0).copied().collect();
        let text = mutate_text(&text, &mut rng);
        match manifest::parse_manifest(&text) {
            Ok(manifest) => {
                parsed_count += 1;
                assert_matches_kdl_crate(&text);
                assert_edit_invariants(&text, &manifest);
            }
            Err(errors) => {
                rejected_count += 1;
                assert!(errors.iter().all(|error| error.fix.is_some()), "{text:?}");
                assert!(
                    errors
                        .iter()
                        .flat_map(|error| &error.labels)
                        .all(|(span, _)| text.get(span.bytes.clone()).is_some())
                );
                assert!(has_no_control_chars(&render_errors(&errors, &text)), "{text:?}");
            }
        }
    }
    assert!(
        parsed_count * 10 > rejected_count && rejected_count * 10 > parsed_count,
        "{parsed_count} read, {rejected_count} refused"
    );
}

#[test]
fn mutated_lockfile_is_parsed_or_rejected() {
    let text = crate::lock::create_sample_lockfile().render_toml();
    for mut rng in iter_seeded_rngs() {
        match Lockfile::parse_toml(&mutate_text(&text, &mut rng)) {
            Ok(lock) => assert_eq!(Lockfile::parse_toml(&lock.render_toml()), Ok(lock)),
            Err(error) => assert!(has_no_control_chars(&error.to_string())),
        }
    }
}

/// Asserts that `text`, if it is valid KDL 2, parses to the same manifest as the kdl crate's
/// document reformatted.
fn assert_matches_kdl_crate(text: &str) {
    fn format_document(document: &kdl::KdlDocument) -> String {
        let mut output = String::new();
        for node in document.nodes() {
            output += &manifest::quote_string(node.name().value());
            for entry in node.entries() {
                let key = entry.name().map(|key| format!("{}=", key.value())).unwrap_or_default();
                let get_literal = || entry.format().unwrap().value_repr.clone();
                output += &format!(
                    " {key}{}",
                    entry.value().as_string().map_or_else(get_literal, manifest::quote_string)
                );
            }
            output += &node
                .children()
                .map_or("\n".into(), |children| format!(" {{\n{}}}\n", format_document(children)));
        }
        output
    }
    // An unquoted comma is an identifier character in KDL, but whitespace in skillc.
    if let Some(document) = kdl::KdlDocument::parse(text).ok().filter(|_| !text.contains(',')) {
        assert_eq!(
            format_without_spans(text),
            format_without_spans(&format_document(&document)),
            "{text:?}"
        );
    }
}

fn assert_edit_invariants(text: &str, before: &Manifest) {
    let collect_scope_entries = |manifest: &Manifest, directory: &str| {
        let mut entries = std::collections::BTreeSet::new();
        for scope in manifest
            .scopes
            .iter()
            .filter(|scope| scope.directories.iter().any(|path| path.value == directory))
        {
            entries.extend(scope.uses.iter().map(|used| (used.name.value.clone(), "use")));
            entries.extend(scope.hides.iter().map(|name| (name.value.clone(), "hide")));
        }
        entries
    };
    if before.scopes.iter().flat_map(|scope| &scope.directories).any(|path| path.value == "~/*") {
        return;
    }
    for (edited, expected_list) in [(enable_web(text), "use"), (disable_web(text, true), "hide")] {
        let after =
            parse_valid_manifest(&edited.unwrap_or_else(|errors| panic!("{text:?}: {errors:?}")));
        let mut expected = collect_scope_entries(before, "~/a");
        expected.retain(|(name, _)| name != "web");
        expected.insert(("web".into(), expected_list));
        assert_eq!(collect_scope_entries(&after, "~/a"), expected, "{text:?}");
        assert_eq!(
            collect_scope_entries(&after, "~/b"),
            collect_scope_entries(before, "~/b"),
            "{text:?}"
        );
    }
    if collect_scope_entries(before, "~/a").iter().all(|(name, _)| name != "web") {
        assert_eq!(disable_web(&enable_web(text).unwrap(), false).unwrap(), text);
    }
    let without_skill = parse_valid_manifest(
        &edit::remove_skill_references(text, "pdf")
            .unwrap_or_else(|errors| panic!("{text:?}: {errors:?}")),
    );
    assert!(
        without_skill.exceptions.iter().all(|exception| exception.name.value != "pdf"),
        "{text:?}"
    );
    assert_eq!(
        (without_skill.groups.len(), without_skill.sources.len()),
        (before.groups.len(), before.sources.len()),
        "{text:?}"
    );
}

fn iter_seeded_rngs() -> impl Iterator<Item = Rng> {
    let count = std::env::var("SKILLC_MUTATIONS").map_or(1500, |count| count.parse().unwrap());
    (0..count).map(Rng::with_seed)
}

fn mutate_text(text: &str, rng: &mut Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.usize(1..4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..12));
        match rng.u8(..4) {
            0 => text.replace_range(start..end, ""),
            1 => text = [&text[..end], &text[start..]].concat(),
            _ => text.insert_str(start, FRAGMENTS[rng.usize(..FRAGMENTS.len())]),
        }
    }
    text
}

fn has_no_control_chars(rendered: &str) -> bool {
    !rendered.contains(|c: char| c.is_control() && c != '\n')
}
