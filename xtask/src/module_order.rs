//! Tests that no crate has an import cycle, and that the modules of `core` keep their order.

mod import_graph;

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use self::import_graph::ImportGraph;
use crate::workspace::get_root;

/// The top-level modules of `crates/core`. Each imports only those before it. The rows are those
/// of the table in `docs/internals/architecture.md`.
const CORE_MODULE_ORDER: &[&[&str]] = &[
    &["item", "hash", "reason", "options", "finding_code"],
    &["directories", "file_tree", "repository", "chezmoi", "templates", "diff", "finding"],
    &["lock_line", "lock", "lock_merge", "marker", "provenance", "state", "persisted_state"],
    &["workspace"],
    &["scan", "context"],
    &["resolve"],
    &["placement", "layout"],
    &["plan"],
    &["sources", "generate", "missing_library"],
    &["prepare", "emit", "undo"],
    &["budget", "persist"],
    &["compile"],
];

#[test]
fn no_crate_has_an_import_cycle() {
    let mut reports = Vec::new();
    for crate_root in list_crate_roots() {
        let graph = ImportGraph::read_crate(&crate_root);
        let mut imports = graph.list_cyclic_imports();
        imports.extend(graph.merge_submodules().list_cyclic_imports());
        reports.extend(imports.iter().map(|import| format!("{crate_root}: {import}")));
    }
    assert!(
        reports.is_empty(),
        "these imports form a cycle; move the shared items to a module that both sides import:\n{}",
        reports.join("\n")
    );
}

#[test]
fn core_modules_import_only_earlier_modules() {
    let graph = ImportGraph::read_crate(&get_root().join("crates/core/src/lib.rs"));
    let violations = list_order_violations(&graph, &CORE_MODULE_ORDER.concat());
    assert!(
        violations.is_empty(),
        "crates/core does not match the table `CORE_MODULE_ORDER` in {}; change the import, or \
         edit that table and the one in docs/internals/architecture.md:\n{}",
        file!(),
        violations.join("\n")
    );
}

#[test]
fn cycles_are_found_through_reexports_parents_and_macros() {
    let list_cycles = |files: &[(&str, &str)]| read_sample_crate(files).list_cyclic_imports();
    let through_reexport = [
        ("lib.rs", "mod a; mod b; pub use b::B;"),
        ("a.rs", "use crate::B;"),
        ("b.rs", "pub struct B(crate::a::A);"),
    ];
    assert_eq!(list_cycles(&through_reexport), ["a -> b", "b -> a"]);
    let through_macro = [
        ("lib.rs", "mod a;"),
        ("a/mod.rs", "mod b; const N: u8 = 0; fn f() { println!(\"{}\", b::g()); }"),
        ("a/b.rs", "use super::N;"),
    ];
    assert_eq!(list_cycles(&through_macro), ["a -> a::b", "a::b -> a"]);
    let only_in_tests = [
        ("lib.rs", "mod a; mod b;"),
        ("a.rs", "use crate::b::B;"),
        ("b.rs", "#[cfg(test)] mod tests { use crate::a::A; }"),
    ];
    assert_eq!(list_cycles(&only_in_tests), [""; 0]);
}

#[test]
fn order_violations_name_the_modules() {
    let files = [("lib.rs", "mod a; mod b; mod c;"), ("a.rs", "use crate::b::B;")];
    let graph = read_sample_crate(&[&files[..], &[("b.rs", ""), ("c.rs", "")]].concat());
    assert_eq!(list_order_violations(&graph, &["b", "a", "c"]), [""; 0]);
    assert_eq!(
        list_order_violations(&graph, &["a", "b", "d"]),
        [
            "`c` is not in the table",
            "`d` is in the table, but there is no such module",
            "`a` imports `b`, which comes later",
        ]
    );
}

/// Compares the top-level modules of `graph` and their imports with `order`.
fn list_order_violations(graph: &ImportGraph, order: &[&str]) -> Vec<String> {
    let graph = graph.merge_submodules();
    let modules = BTreeSet::from_iter(graph.list_modules());
    let listed_modules = BTreeSet::from_iter(order.iter().map(|name| name.to_string()));
    let find_index = |name: &str| order.iter().position(|listed| *listed == name);
    let unlisted_modules = modules.difference(&listed_modules);
    let missing_modules = listed_modules.difference(&modules);
    let forward_imports = graph.list_imports().filter(|(importer, imported)| {
        find_index(importer).is_some_and(|index| find_index(imported) > Some(index))
    });
    (unlisted_modules.map(|name| format!("`{name}` is not in the table")))
        .chain(
            missing_modules
                .map(|name| format!("`{name}` is in the table, but there is no such module")),
        )
        .chain(forward_imports.map(|(a, b)| format!("`{a}` imports `{b}`, which comes later")))
        .collect()
}

/// Returns the `lib.rs` or `main.rs` of every crate in the workspace.
fn list_crate_roots() -> Vec<Utf8PathBuf> {
    let crates = get_root().join("crates").read_dir_utf8().unwrap();
    let directories = crates.map(|entry| entry.unwrap().into_path());
    let directories = directories.chain([get_root().join("xtask")]);
    let files = directories.flat_map(|path| ["src/lib.rs", "src/main.rs"].map(|f| path.join(f)));
    files.filter(|file| file.exists()).collect()
}

/// Returns the graph of a crate that consists of `files`, each a relative path and its text.
fn read_sample_crate(files: &[(&str, &str)]) -> ImportGraph {
    let temp_directory = tempfile::tempdir().unwrap();
    let directory = Utf8Path::from_path(temp_directory.path()).unwrap();
    for (path, text) in files {
        let file = directory.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    ImportGraph::read_crate(&directory.join("lib.rs"))
}
