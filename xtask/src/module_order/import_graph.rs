//! The import graph of one crate, read from its source files.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Item, Token, UseTree, Visibility};

/// The segments of a module's path below its crate root.
type ModulePath = Vec<String>;

/// For each source file, the files that define the items which it names. Re-exports are followed,
/// and test modules are left out.
pub struct ImportGraph(BTreeMap<ModulePath, BTreeSet<ModulePath>>);

#[derive(Default)]
struct Module {
    /// The path that each `use` binds to a name.
    imports: BTreeMap<String, Vec<String>>,
    /// Every path that is written in the module, apart from re-exports.
    paths: Vec<Vec<String>>,
}

impl ImportGraph {
    /// Reads the crate whose `lib.rs` or `main.rs` is `crate_root`.
    pub fn read_crate(crate_root: &Utf8Path) -> Self {
        let mut modules = BTreeMap::new();
        read_module(crate_root, Vec::new(), &mut modules);
        let list_imported_modules = |(path, module): (&ModulePath, &Module)| {
            let owners = module.paths.iter().map(|written| resolve_owner(&modules, path, written));
            (path.clone(), owners.filter(|owner| owner != path).collect())
        };
        Self(modules.iter().map(list_imported_modules).collect())
    }

    /// Returns the graph of the top-level modules, each with the imports of its submodules.
    pub fn merge_submodules(&self) -> Self {
        let mut merged = BTreeMap::<_, BTreeSet<_>>::new();
        for (importer, imports) in &self.0 {
            let Some(importer) = importer.get(..1) else { continue };
            let imports = imports.iter().filter_map(|imported| imported.get(..1));
            let imports = imports.filter(|imported| *imported != importer).map(Vec::from);
            merged.entry(importer.to_vec()).or_default().extend(imports);
        }
        Self(merged)
    }

    pub fn list_modules(&self) -> impl Iterator<Item = String> {
        self.0.keys().map(format_module_path)
    }

    /// Returns each import as the paths of the importing and the imported module.
    pub fn list_imports(&self) -> impl Iterator<Item = (String, String)> {
        self.list_edges().map(|(from, to)| (format_module_path(from), format_module_path(to)))
    }

    /// Returns the imports that are part of a cycle, each as `importer -> imported`.
    pub fn list_cyclic_imports(&self) -> Vec<String> {
        let edges = self.list_edges().filter(|(from, to)| self.can_reach(to, from));
        edges.map(|(from, to)| [from, to].map(format_module_path).join(" -> ")).collect()
    }

    fn list_edges(&self) -> impl Iterator<Item = (&ModulePath, &ModulePath)> {
        self.0.iter().flat_map(|(from, imports)| imports.iter().map(move |to| (from, to)))
    }

    fn can_reach(&self, start: &ModulePath, target: &ModulePath) -> bool {
        let (mut pending, mut visited) = (vec![start], BTreeSet::new());
        while let Some(module) = pending.pop() {
            if visited.insert(module) {
                pending.extend(&self.0[module]);
            }
        }
        visited.contains(target)
    }
}

fn format_module_path(path: &ModulePath) -> String {
    if path.is_empty() { "crate".into() } else { path.join("::") }
}

fn read_module(file: &Utf8Path, path: ModulePath, modules: &mut BTreeMap<ModulePath, Module>) {
    let text = std::fs::read_to_string(file).unwrap();
    let syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
    let directory = match file.file_stem() {
        Some("mod" | "lib" | "main") => file.with_file_name(""),
        _ => file.with_extension(""),
    };
    let mut module = Module::default();
    for item in &syntax.items {
        match item {
            Item::Mod(child) if child.attrs.iter().any(is_test_attribute) => {}
            Item::Mod(child) if child.content.is_none() => {
                let name = child.ident.to_string();
                let files = [format!("{name}.rs"), format!("{name}/mod.rs")];
                let file = files.iter().map(|file| directory.join(file)).find(|file| file.exists());
                read_module(&file.unwrap(), [&path[..], &[name]].concat(), modules);
            }
            item => module.visit_item(item),
        }
    }
    modules.insert(path, module);
}

fn is_test_attribute(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("cfg")
        && attribute.parse_args::<syn::Ident>().is_ok_and(|condition| condition == "test")
}

/// The module that defines what `written` names in `module`; `module` itself for a local name or
/// one of another crate.
fn resolve_owner(
    modules: &BTreeMap<ModulePath, Module>,
    module: &ModulePath,
    written: &[String],
) -> ModulePath {
    let mut owner = module.clone();
    for (index, segment) in written.iter().enumerate() {
        let child = [&owner[..], std::slice::from_ref(segment)].concat();
        let import = modules[&owner].imports.get(segment).filter(|path| path[0] != *segment);
        match (segment.as_str(), import) {
            ("crate", _) => owner.clear(),
            ("super", _) => drop(owner.pop()),
            ("self", _) => {}
            _ if modules.contains_key(&child) && written.len() > 1 => owner = child,
            (_, Some(path)) => {
                return resolve_owner(modules, &owner, &[path, &written[index + 1..]].concat());
            }
            _ => break,
        }
    }
    owner
}

impl Module {
    fn add_imports(&mut self, prefix: &[String], tree: &UseTree, is_reexport: bool) {
        let extend_prefix = |ident: &syn::Ident| [prefix, &[ident.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(path) => {
                return self.add_imports(&extend_prefix(&path.ident), &path.tree, is_reexport);
            }
            UseTree::Group(group) => {
                let trees = group.items.iter();
                return trees.for_each(|tree| self.add_imports(prefix, tree, is_reexport));
            }
            UseTree::Glob(_) => {
                assert!(!is_reexport, "`pub use {}::*` hides what it exports", prefix.join("::"));
                return self.paths.push(prefix.to_vec());
            }
            UseTree::Name(last) if last.ident == "self" => {
                (prefix[prefix.len() - 1].clone(), prefix.to_vec())
            }
            UseTree::Name(last) => (last.ident.to_string(), extend_prefix(&last.ident)),
            UseTree::Rename(last) => (last.rename.to_string(), extend_prefix(&last.ident)),
        };
        self.paths.extend((!is_reexport).then(|| path.clone()));
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_imports(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// Visits the arguments of a macro such as `format!` or `vec!`, which are expressions.
    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }

    /// `pub(super)` and `pub(crate)` import nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
