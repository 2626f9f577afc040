//! Invariants that hold for random homes, manifests, external edits and commands.
//!
//! `SKILLC_SEEDS=0..10000` overrides the default seed range.

mod generator;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;

use rayon::prelude::*;

use self::generator::{NAMES, ScenarioGenerator};
use crate::home::{CommandOutput, FileTree, STATE_DIRECTORY, TestHome};
use crate::prompt::run_with_edit_at_prompt;

#[test]
fn no_content_is_lost_no_symlink_breaks_and_apply_converges_and_can_be_undone() {
    get_seeds().into_par_iter().for_each(|seed| {
        let home = TestHome::new();
        let mut generator = ScenarioGenerator::new(&home, seed);
        for _ in 0..3 {
            let harnesses = generator.pick_harnesses();
            generator.write_random_manifest(harnesses);
            apply_and_maybe_undo(&home, &mut generator);
            for _ in 0..generator.rng.u8(..4) {
                generator.apply_random_edit();
            }
            let command = match generator.rng.u8(..8) {
                0 => "undo --yes".to_owned(),
                1 => "eject --yes".to_owned(),
                2 => format!("remove {} --yes", generator.pick_name()),
                _ => continue,
            };
            run_and_check_invariants(&home, &mut generator, &command);
        }
    });
}

#[test]
fn the_result_does_not_depend_on_earlier_manifests_and_eject_restores_all() {
    get_seeds().into_par_iter().for_each(|seed| {
        let home = TestHome::new();
        let mut generator = ScenarioGenerator::new(&home, seed);
        let (original, harnesses) = (home.read_tree(), generator.pick_harnesses());
        let mut applied = false;
        for _ in 0..3 {
            generator.write_random_manifest(harnesses);
            applied =
                !has_conflict(&run_and_check_invariants(&home, &mut generator, "apply --yes"));
        }
        let (manifest, incremental_tree) =
            (home.read_file(crate::home::MANIFEST), read_normalized_tree(&home));
        run_and_check_invariants(&home, &mut generator, "eject --yes").assert_exit_code(0);
        assert_trees_equal(
            &generator,
            "eject",
            &original,
            &exclude_state_directory(home.read_tree()),
        );

        if applied {
            fs::remove_dir_all(&home.root).unwrap();
            fs::create_dir(&home.root).unwrap();
            ScenarioGenerator::new(&home, seed);
            // An earlier `from=` may have resolved a name conflict that this manifest does not.
            if !has_conflict(&home.write_manifest(manifest).run_skillc("apply --yes")) {
                assert_trees_equal(
                    &generator,
                    "the last manifest alone",
                    &incremental_tree,
                    &read_normalized_tree(&home),
                );
            }
        }
    });
}

#[test]
fn an_edit_between_plan_and_commit_is_never_lost() {
    get_seeds().into_par_iter().for_each(|seed| {
        let home = TestHome::new();
        let mut generator = ScenarioGenerator::new(&home, seed);
        let harnesses = generator.pick_harnesses();
        generator.write_random_manifest(harnesses);
        home.run_skillc("apply --yes");
        generator.write_random_manifest(harnesses);
        let command = ["apply", "undo", "eject"][generator.rng.usize(..3)];
        let mut expected = BTreeSet::new();
        let output = run_with_edit_at_prompt(&home, &format!("{command} -v"), || {
            for _ in 0..generator.rng.u8(1..5) {
                generator.apply_random_edit();
            }
            expected = collect_tokens(&home, &home.read_tree());
        });
        let actual = collect_tokens(&home, &home.read_tree());
        let lost: Vec<_> = expected.difference(&actual).collect();
        assert!(
            lost.is_empty(),
            "{}$ skillc {command}\n{output}lost: {lost:?}",
            generator.event_log
        );
        assert!(matches!(output.exit_code, Some(0..=2)), "{}{output}", generator.event_log);
    });
}

fn get_seeds() -> Range<u64> {
    let Ok(range) = std::env::var("SKILLC_SEEDS") else { return 0..48 };
    let (from, to) = range.split_once("..").expect("FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

fn apply_and_maybe_undo(home: &TestHome, generator: &mut ScenarioGenerator) {
    let before = home.read_tree();
    let mut output = run_and_check_invariants(home, generator, "apply --yes");
    if has_conflict(&output) {
        assert_trees_equal(generator, "a refused apply", &before, &home.read_tree());
        let mut format_flag = |name| {
            format!(" --{} {name}", if generator.rng.bool() { "keep-edits" } else { "overwrite" })
        };
        let flags: String = NAMES.into_iter().map(&mut format_flag).collect();
        output = run_and_check_invariants(
            home,
            generator,
            &format!("apply --yes --overwrite one{flags}"),
        );
    }
    if has_conflict(&output) {
        return;
    }
    let applied = home.read_tree();
    let read_state = || home.read_file(format!("{STATE_DIRECTORY}/state.json"));
    let (recorded, second_output) = (read_state(), home.run_skillc("apply --yes -v --diff"));
    assert!(
        second_output.stdout.contains("No changes"),
        "{}a second apply:\n{second_output}",
        generator.event_log
    );
    assert_eq!(
        skillc_text::diff_texts("first", &recorded, "second", &read_state()),
        "",
        "{}",
        generator.event_log
    );
    assert_trees_equal(generator, "a second apply", &applied, &home.read_tree());
    if applied != before && generator.sample_one_in(3) {
        run_and_check_invariants(home, generator, "undo --yes").assert_exit_code(0);
        assert_trees_equal(
            generator,
            "undo",
            &exclude_state_directory(before),
            &exclude_state_directory(home.read_tree()),
        );
    }
}

fn has_conflict(output: &CommandOutput) -> bool {
    output.stderr.contains("conflict:")
}

/// Runs `command`, and asserts that it loses no content and breaks no symlink.
fn run_and_check_invariants(
    home: &TestHome,
    generator: &mut ScenarioGenerator,
    command: &str,
) -> CommandOutput {
    let before = home.read_tree();
    let (tokens_before, valid_before) =
        (collect_tokens(home, &before), collect_symlinks(home, &before, true));

    let broken_before = collect_symlinks(home, &before, false);

    let output = home.run_skillc(&format!("{command} -v"));
    generator.event_log += &format!("$ skillc {command}\n{output}");
    generator.previously_broken_symlinks.extend(broken_before);
    let is_usage_error = output.stderr.contains("no managed skill");
    assert!(matches!(output.exit_code, Some(0 | 1)) || is_usage_error, "{}", generator.event_log);

    let after = home.read_tree();
    let tokens_after = collect_tokens(home, &after);
    // Undoing `--keep-edits` leaves the edit only in the overlay, where it was made.
    let must_be_kept = |(token, is_original): &&(String, bool)| {
        !is_original || !token.ends_with("-EDIT") || !command.starts_with("undo")
    };
    let lost: Vec<_> = tokens_before.difference(&tokens_after).filter(must_be_kept).collect();
    assert!(lost.is_empty(), "{}lost: {lost:?}", generator.event_log);
    // `undo` may restore a symlink that was broken before the apply. A symlink inside a skill
    // breaks if the user removes its target, and a skill that replaces another has its own
    // symlinks.
    let is_exempt = |path: &String| {
        let is_replaced = |path: &str| before.get(path) != after.get(path);
        (command.starts_with("undo")
            && (is_replaced(path) || generator.previously_broken_symlinks.contains(path)))
            || (path.ends_with("near.md")
                && (command.starts_with("remove")
                    || generator.event_log.contains("delete from the library")
                    || (is_replaced(path) && is_replaced(&path.replace("near.md", "SKILL.md")))))
    };
    // skillc does not track a library that `eject` left and that the manifest no longer names.
    let is_known = |path: &String| {
        !path.starts_with("dotfiles/library")
            || home.read_file(crate::home::MANIFEST).contains("dotfiles/library")
    };
    let broken = collect_symlinks(home, &after, false).into_iter().filter(is_known).collect();
    let broken: Vec<_> =
        valid_before.intersection(&broken).filter(|path| !is_exempt(path)).collect();
    assert!(broken.is_empty(), "{}dangling: {broken:?}", generator.event_log);
    output
}

/// Returns the tokens in persistent files, each with whether it occurs in a file that skillc did
/// not generate.
fn collect_tokens(home: &TestHome, tree: &FileTree) -> BTreeSet<(String, bool)> {
    let is_transient =
        |path: &str| path.starts_with(STATE_DIRECTORY) && !path.contains("/backups/");
    let mut collected = BTreeSet::new();
    for (path, _) in
        tree.iter().filter(|(path, summary)| summary.starts_with("file") && !is_transient(path))
    {
        let is_generated = path
            .match_indices('/')
            .any(|(index, _)| tree.contains_key(&format!("{}/.skillc", &path[..index])));
        let is_instructions = ["CLAUDE", "GEMINI", "AGENTS"].iter().any(|name| path.contains(name));
        let prefix = if is_instructions { "NOTE-" } else { "TOKEN-" };
        for token in home.read_file(path).split_whitespace().filter(|word| word.starts_with(prefix))
        {
            // Generated text can be rebuilt from its original, but an edit may exist only in the
            // generated file.
            collected.extend(token.ends_with("-EDIT").then(|| (token.to_owned(), false)));
            collected.extend((!is_generated).then(|| (token.to_owned(), true)));
        }
    }
    collected
}

fn collect_symlinks(home: &TestHome, tree: &FileTree, is_valid: bool) -> BTreeSet<String> {
    let symlinks = tree
        .iter()
        .filter(|(path, summary)| summary.starts_with("->") && !path.starts_with(STATE_DIRECTORY));
    symlinks
        .map(|(path, _)| path.clone())
        .filter(|path| home.get_path(path).exists() == is_valid)
        .collect()
}

fn exclude_state_directory(mut tree: FileTree) -> FileTree {
    tree.retain(|path, _| {
        !path.starts_with(STATE_DIRECTORY) && !STATE_DIRECTORY.starts_with(path.as_str())
    });
    tree
}

/// Reads the tree, ignoring the order of lines in JSON files, because settings entries are
/// appended.
fn read_normalized_tree(home: &TestHome) -> FileTree {
    let mut tree = exclude_state_directory(home.read_tree());
    for (path, summary) in tree.iter_mut().filter(|(path, _)| path.contains(".json")) {
        let text = home.read_file(path).replace(',', "");
        *summary = format!("{:?}", text.lines().map(str::trim).collect::<BTreeSet<_>>());
    }
    // A failure then shows the lock's text instead of its hash.
    tree.entry(crate::home::LOCK.into())
        .and_modify(|summary| *summary = home.read_file(crate::home::LOCK));
    tree
}

#[track_caller]
fn assert_trees_equal(
    generator: &ScenarioGenerator,
    step: &str,
    expected: &FileTree,
    actual: &FileTree,
) {
    let paths = expected
        .keys()
        .chain(actual.keys())
        .filter(|path| expected.get(*path) != actual.get(*path));
    let differences: BTreeMap<_, _> =
        paths.map(|path| (path, (expected.get(path), actual.get(path)))).collect();
    assert!(
        differences.is_empty(),
        "{}after {step}, (expected, actual): {differences:#?}",
        generator.event_log
    );
}
