//! Guards the layout of the Rust, the JavaScript and the TypeScript: no two modules of one folder depend on each other, directly or through others.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use syn::visit::Visit;

type ModulePath = Vec<String>;

/// For each module, the siblings that it or anything inside it names.
type Graph = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

/// Every path that a file names, in an import or in place.
#[derive(Default)]
struct Paths(Vec<ModulePath>);

impl Paths {
    fn add_tree(&mut self, start: &[String], tree: &syn::UseTree) {
        let longer = |name: &syn::Ident| [start, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&longer(&path.ident), &path.tree),
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add_tree(start, tree))
            }
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => self.0.push(longer(ident)),
            syn::UseTree::Glob(_) => self.0.push(start.to_vec()),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.0.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    // Tests and the lists of what a crate exports may name anything.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn add_file(graph: &mut Graph, module: &[String], source: &str) {
    let mut paths = Paths::default();
    paths.visit_file(&syn::parse_file(source).unwrap());
    for path in paths.0 {
        let ups = path.iter().take_while(|part| *part == "super").count();
        let target = match path.first().map(String::as_str) {
            Some("crate") => path[1..].to_vec(),
            Some("super") => [&module[..module.len() - ups], &path[ups..]].concat(),
            _ => continue,
        };
        add_edge(graph, module, &target);
    }
}

fn add_edge(graph: &mut Graph, module: &[String], target: &[String]) {
    if let Some(fork) = module.iter().zip(target).position(|(own, other)| own != other) {
        graph.entry(module[..=fork].to_vec()).or_default().insert(target[..=fork].to_vec());
    }
}

/// Follows imports, also of types, but not what a comment names. Biome puts each path in double quotes.
fn add_script(graph: &mut Graph, module: &[String], source: &str) {
    let import =
        r#"(?m)^(?:(?:import|export) (?:[^;"]* from )?|[^*\n]*\bawait import\()"(\.[^"]*)""#;
    let import = Regex::new(import).unwrap();
    for found in import.captures_iter(source) {
        let mut target = module[..module.len() - 1].to_vec();
        for part in found[1].split('/').filter(|part| *part != ".") {
            match part {
                ".." => drop(target.pop()),
                _ => target.push(script_name(part)),
            }
        }
        add_edge(graph, module, &target);
    }
}

/// Without its ending, since TypeScript imports `a.ts` as `a.js`.
fn script_name(file: &str) -> String {
    file.rsplit_once('.').map_or(file, |(name, _)| name).to_owned()
}

fn add_scripts(graph: &mut Graph, module: &[String], folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let inner = [module, &[script_name(path.file_name().unwrap().to_str().unwrap())]].concat();
        match path.is_dir() {
            // A warm host proves on this circle that it can load one.
            true if path.ends_with("harness-session/js/proof") => {}
            true => add_scripts(graph, &inner, &path),
            false => add_script(graph, &inner, &fs::read_to_string(&path).unwrap()),
        }
    }
}

fn add_folder(graph: &mut Graph, module: &[String], folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let inner = [module, &[name.to_owned()]].concat();
        match name {
            "tests" => {}
            _ if path.is_dir() => add_folder(graph, &inner, &path),
            "mod" | "lib" | "main" => add_file(graph, module, &fs::read_to_string(&path).unwrap()),
            _ => add_file(graph, &inner, &fs::read_to_string(&path).unwrap()),
        }
    }
}

/// The edges that lie on a circle or between two.
fn circles(mut graph: Graph) -> Vec<String> {
    loop {
        let before = graph.clone();
        let is_named =
            |module: &ModulePath| before.values().any(|targets| targets.contains(module));
        graph.values_mut().for_each(|targets| targets.retain(|target| before.contains_key(target)));
        graph.retain(|module, targets| !targets.is_empty() && is_named(module));
        if graph == before {
            let edges = graph
                .iter()
                .flat_map(|(module, targets)| targets.iter().map(move |target| (module, target)));
            return edges
                .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
                .collect();
        }
    }
}

#[test]
fn no_crate_has_a_circle_between_sibling_modules() {
    let crates = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap();
    let sources = crates
        .map(|entry| entry.unwrap().path().join("src"))
        .filter(|folder| folder.join("../Cargo.toml").exists());
    let mut found = Vec::new();
    for folder in sources {
        let mut graph = Graph::new();
        add_folder(&mut graph, &[], &folder);
        found.extend(circles(graph).iter().map(|edge| format!("{}: {edge}", folder.display())));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn no_scripts_have_a_circle_between_sibling_modules() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let embedded = fs::read_dir(&root).unwrap().map(|entry| entry.unwrap().path().join("js"));
    let mut found = Vec::new();
    let own = embedded.filter(|folder| folder.exists() && !folder.ends_with("xtask/js"));
    for folder in own.chain([root.join("npm/src")]) {
        let mut graph = Graph::new();
        add_scripts(&mut graph, &[], &folder);
        found.extend(circles(graph).iter().map(|edge| format!("{}: {edge}", folder.display())));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_guard_finds_a_circle_of_scripts_and_passes_over_comments() {
    let mut graph = Graph::new();
    let module = |path: &str| path.split('/').map(str::to_owned).collect::<Vec<_>>();
    add_script(
        &mut graph,
        &module("a/inner"),
        "import {\n  b,\n} from \"../b.js\";\nimport \"../c.mjs\";",
    );
    add_script(&mut graph, &module("b"), "export type { A } from \"./a/other.mjs\";");
    add_script(&mut graph, &module("c"), "/** @type {import(\"./a/inner.js\").A} */");
    assert_eq!(circles(graph), ["a -> b", "b -> a"]);
}

#[test]
fn the_guard_finds_a_circle_however_its_paths_are_written() {
    let mut graph = Graph::new();
    let module = |path: &str| path.split("::").map(str::to_owned).collect::<Vec<_>>();
    add_file(&mut graph, &module("a::inner"), "use crate::{b::B, c};");
    add_file(&mut graph, &module("b"), "fn f() -> Vec<super::a::A> {}");
    assert_eq!(circles(graph), ["a -> b", "b -> a"]);
}
