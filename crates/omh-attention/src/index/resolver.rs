//! Finds the files that imports name.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::imports::{HEADERS, SCRIPTS};
use super::paths;

/// Finds the files that imports name, from their paths alone.
pub(super) struct Resolver<'a> {
    corpus: &'a Corpus,
    /// Each file under the last part of every name that it can be imported by.
    named: FxHashMap<String, Vec<(usize, &'a str)>>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(corpus: &'a Corpus) -> Self {
        let mut named = FxHashMap::<_, Vec<_>>::default();
        for (file, path) in corpus.files.iter().map(|file| file.path.as_str()).enumerate() {
            for name in names(path) {
                named.entry(last_part(name)).or_default().push((file, name));
            }
        }
        Self { corpus, named }
    }

    /// None for a module from outside the tree, and several for a Go package.
    pub(super) fn resolve(&self, importer: &str, module: &str) -> Vec<usize> {
        let family = family(importer);
        let (mut name, is_exact) = anchor(importer, module);
        loop {
            let fits = |(file, known): &&(usize, &str)| {
                let path = self.corpus.path(*file);
                let is_named = match family {
                    _ if is_exact => *known == name,
                    "go" => paths::ends_with(&name, known) && !path.ends_with("_test.go"),
                    "rs" => paths::ends_with(&known.replace('-', "_").replace("/src", ""), &name),
                    // `import json` means no `app/formats/json.py`, unless that is a neighbour.
                    "py" | "js" if !name.contains('/') => {
                        ["", "src", "lib", paths::folder(importer)].contains(&paths::folder(known))
                            && (family == "py" || paths::folder(known) != paths::folder(importer))
                    }
                    _ => paths::ends_with(known, &name),
                };
                is_named && self::family(path) == family
            };
            let found: Vec<_> =
                self.named.get(&last_part(&name)).into_iter().flatten().filter(fits).collect();
            let nearness = |(_, known): &&&(usize, &str)| match family {
                "go" => known.len(),
                _ => known.split('/').zip(importer.split('/')).take_while(|(a, b)| a == b).count(),
            };
            if let Some((_, best)) = found.iter().max_by_key(nearness) {
                return found
                    .iter()
                    .filter(|(_, known)| known == best)
                    .map(|(file, _)| *file)
                    .collect();
            }
            // In these languages an import may go on past the module, to a name inside it.
            let Some((outer, _)) =
                name.rsplit_once('/').filter(|_| paths::listed("py rs java", family))
            else {
                return Vec::new();
            };
            name = outer.to_owned();
        }
    }
}

/// Rust knows a crate in the folder `a-b` as `a_b`.
fn last_part(name: &str) -> String {
    paths::name(name).replace('-', "_")
}

/// The paths by which the file can be imported.
pub(super) fn names(path: &str) -> Vec<&str> {
    let module = paths::module(path);
    let mut names = match family(path) {
        "go" => vec![paths::folder(path)],
        "c" => vec![path],
        "rs" if paths::name(path) == "main.rs" => vec![module],
        "rs" => vec![module, module.trim_end_matches("/src")],
        _ => vec![paths::bare(path), module],
    };
    names.dedup();
    names
}

/// One extension for all those whose files import one another.
fn family(path: &str) -> &str {
    match paths::extension(path) {
        "pyi" => "py",
        "kt" | "scala" => "java",
        "rake" => "rb",
        other if paths::listed(SCRIPTS, other) => "js",
        other if paths::listed(HEADERS, other) => "c",
        other => other,
    }
}

/// The module's path, and whether that starts at the top of the tree.
fn anchor(importer: &str, module: &str) -> (String, bool) {
    let is_script = family(importer) == "js" && paths::listed(SCRIPTS, paths::extension(module));
    let module = if is_script { paths::bare(module) } else { module };
    let base = match (family(importer), module.split('/').next().unwrap_or_default()) {
        (_, "." | "..") => paths::folder(importer),
        ("rs", "self" | "super") => paths::module(importer),
        ("rs", "crate") => importer.rfind("src/").map_or("", |at| &importer[..at + 3]),
        _ => return (module.to_owned(), false),
    };
    let mut parts: Vec<_> = base.split_terminator('/').collect();
    for part in module.split('/') {
        match part {
            ".." | "super" => drop(parts.pop()),
            "" | "." | "self" | "crate" => {}
            _ => parts.push(part),
        }
    }
    (parts.join("/"), true)
}
