//! No files of a crate import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::{Item, UseTree, Visibility};

type Name = Vec<String>;

/// Each module's imports, as full paths from the crate's root, and whether each is a re-export.
type Modules = BTreeMap<Name, Vec<(Name, bool)>>;

fn paths(tree: &UseTree, start: Name) -> Vec<Name> {
    let with = |part: &syn::Ident| [start.clone(), vec![part.to_string()]].concat();
    match tree {
        UseTree::Path(it) => paths(&it.tree, with(&it.ident)),
        UseTree::Name(it) => vec![with(&it.ident)],
        UseTree::Rename(it) => vec![with(&it.ident)],
        UseTree::Glob(_) => vec![start],
        UseTree::Group(it) => it.items.iter().flat_map(|it| paths(it, start.clone())).collect(),
    }
}

fn imports(module: &Name, text: &str) -> Vec<(Name, bool)> {
    let step = |mut at: Name, part: String| {
        match &*part {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ => at.push(part),
        }
        at
    };
    let mut found = Vec::new();
    for item in syn::parse_file(text).unwrap().items {
        let Item::Use(item) = item else { continue };
        let whole = paths(&item.tree, Vec::new())
            .into_iter()
            .map(|it| it.into_iter().fold(module.clone(), step));
        found.extend(whole.map(|it| (it, !matches!(item.vis, Visibility::Inherited))));
    }
    found
}

/// The module that defines what `path` names.
fn owner(modules: &Modules, path: &[String]) -> Name {
    let depth = (0..=path.len()).rfind(|it| modules.contains_key(&path[..*it])).unwrap();
    let is_its_source = |it: &&(Name, bool)| it.0.last() == path.get(depth) && it.0 != path;
    let source = modules[&path[..depth]].iter().find(is_its_source);
    source.map_or_else(|| path[..depth].to_vec(), |it| owner(modules, &it.0))
}

/// The modules that lie on a circle, or lead into one.
fn circular(modules: &Modules) -> BTreeSet<Name> {
    let needs = |module: &Name| {
        let used = modules[module].iter().filter(|it| !it.1).map(|it| owner(modules, &it.0));
        used.filter(|it| it != module).collect::<Vec<_>>()
    };
    let mut left: BTreeSet<_> = modules.keys().cloned().collect();
    while let Some(leaf) =
        left.iter().find(|it| needs(it).iter().all(|it| !left.contains(it))).cloned()
    {
        left.remove(&leaf);
    }
    left
}

fn modules(source: &Path) -> Modules {
    let files = ignore::Walk::new(source).map(|it| it.unwrap().into_path());
    let files = files.filter(|it| it.extension().is_some_and(|it| it == "rs"));
    let read = |file: std::path::PathBuf| {
        let inside = file.strip_prefix(source).unwrap().with_extension("");
        let mut name: Name = inside.iter().map(|it| it.to_string_lossy().into()).collect();
        name.pop_if(|it| ["mod", "lib", "main"].contains(&it.as_str()));
        let found = imports(&name, &std::fs::read_to_string(file).unwrap());
        (name, found)
    };
    files.map(read).collect()
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    for (second, count) in [("use crate::A;", 2), ("use std::fs;", 0)] {
        let files = [("", "pub use a::A;"), ("a", "use super::b::B;"), ("b", second)];
        let read = |(name, text): (&str, &str)| {
            let name: Name = name.split_terminator('/').map(Into::into).collect();
            (name.clone(), imports(&name, text))
        };
        assert_eq!(circular(&files.map(read).into()).len(), count);
    }
}

#[test]
fn no_crate_has_one() {
    for folder in Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").read_dir().unwrap() {
        let source = folder.unwrap().path().join("src");
        assert_eq!(circular(&modules(&source)), BTreeSet::new(), "{}", source.display());
    }
}
