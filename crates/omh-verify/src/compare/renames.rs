//! What a change does to the names that tests can use.

use std::collections::{HashMap, HashSet};

use crate::code::{Code, Expr, Kind, listed};

/// The names that the program defines, and those that the tests' own files do.
#[derive(Default)]
pub(crate) struct Renames {
    pub(crate) program: Names,
    pub(crate) tests: Names,
}

#[derive(Default)]
pub(crate) struct Names {
    /// Each definition's signature and file, before the change and after it.
    definitions: HashMap<String, [Vec<(u64, String)>; 2]>,
    /// The words in the paths of files that go, and of those that come.
    paths: [HashSet<String>; 2],
    /// Names that stay only to lead to another.
    aliases: HashSet<(String, String)>,
}

impl Names {
    /// Takes in one changed file, whose versions are `None` where it does not exist.
    pub(crate) fn add(&mut self, path: &str, exists: [bool; 2], versions: [Option<&Code>; 2]) {
        for (side, code) in versions.into_iter().enumerate() {
            for (name, signature) in code.iter().flat_map(|it| &it.definitions) {
                self.definitions.entry(name.clone()).or_default()[side]
                    .push((*signature, path.into()));
            }
            // A method that is called and not defined here counts once, as `.name`.
            let calls = code
                .iter()
                .flat_map(|it| it.root.walk())
                .filter(|it| it.kind == Kind::Call && it.part(0).kind == Kind::Member);
            for name in calls.map(|it| it.last_name()).collect::<HashSet<_>>() {
                self.definitions.entry(format!(".{name}")).or_default()[side]
                    .push((0, path.into()));
            }
            if exists[side] && !exists[1 - side] {
                self.paths[side].extend(
                    path.split(['/', '.']).flat_map(|it| [it.to_owned(), it.replace('-', "_")]),
                );
                self.paths[side].insert(crate::globs::file_name(path).to_owned());
            }
        }
        self.aliases.extend(versions[1].iter().flat_map(|it| it.root.walk()).filter_map(alias));
    }

    fn counts(&self, name: &str) -> [usize; 2] {
        self.definitions.get(name).map_or([0, 0], |it| [it[0].len(), it[1].len()])
    }

    pub(crate) fn is_gone(&self, name: &str) -> bool {
        let [old, new] = self.counts(name);
        old > new || (self.paths[0].contains(name) && !self.paths[1].contains(name) && new == 0)
    }

    pub(crate) fn is_new(&self, name: &str) -> bool {
        let [old, new] = self.counts(name);
        new > old || (self.paths[1].contains(name) && !self.paths[0].contains(name) && old == 0)
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.counts(name)[1] > 0
    }

    /// Whether `name` has left a file for another.
    pub(super) fn has_moved(&self, name: &str) -> bool {
        self.definitions.get(name).is_some_and(|[old, new]| {
            !new.is_empty() && old.iter().any(|old| new.iter().all(|new| new.1 != old.1))
        })
    }

    /// Whether `name` takes other parameters or gives another type than it did.
    pub(super) fn is_redefined(&self, name: &str) -> bool {
        let differs = |name: &str| {
            self.definitions.get(name).is_some_and(|[old, new]| {
                !new.is_empty() && old.iter().any(|old| new.iter().all(|new| new.0 != old.0))
            })
        };
        let constructs = name.starts_with(char::is_uppercase) || name == "new";
        differs(name)
            || (constructs && ["__init__", "constructor", "initialize"].into_iter().any(differs))
    }

    pub(super) fn follows(&self, old: &str, new: &str) -> bool {
        (self.is_gone(old) && self.is_new(new))
            || self.aliases.contains(&(old.to_owned(), new.to_owned()))
            || (self.is_new(new) && self.aliases.contains(&(new.to_owned(), old.to_owned())))
    }
}

impl Renames {
    /// Whether the change has put the name `new` in the place of `old`.
    pub(crate) fn follows(&self, old: &str, new: &str) -> bool {
        self.program.follows(old, new) || self.tests.follows(old, new)
    }

    /// The same for the name of a field or a named argument.
    pub(super) fn key_follows(&self, old: &str, new: &str) -> bool {
        self.follows(old, new) || self.follows(&format!("({old})"), &format!("({new})"))
    }

    /// Whether two texts differ only in names that follow the code.
    pub(crate) fn text_follows(&self, old: &str, new: &str) -> bool {
        let pieces = |text| crate::pattern::re!(r"\w+|\W").find_iter(text).map(|it| it.as_str());
        let [from, to] = [old, new].map(crate::globs::file_name);
        let has_moved = |names: &Names| {
            names.paths[0].contains(from)
                && names.paths[1].contains(to)
                && (from == to || names.follows(from, to))
        };
        (from.contains('.')
            && !from.contains(' ')
            && (has_moved(&self.tests) || has_moved(&self.program)))
            || pieces(old).count() == pieces(new).count()
                && pieces(old)
                    .zip(pieces(new))
                    .all(|(old, new)| old == new || self.follows(old, new))
    }
}

/// `old = new`, or a function `old` that hands its own parameters to `new`.
fn alias(item: &Expr) -> Option<(String, String)> {
    match item.kind {
        Kind::Assign if listed("= let", &item.text) && item.part(1).path().is_some() => {
            Some((item.part(0).last_name().into(), item.part(1).last_name().into()))
        }
        Kind::Function
            if !item.text.is_empty()
                && item.part(1).parts.len() <= 3
                && item.part(1).parts.iter().rev().skip(1).all(|it| {
                    it.kind == Kind::Text
                        || it.last_name().to_lowercase().contains("warn")
                        || it.part(1).text == "self"
                }) =>
        {
            let last = item.part(1).parts.last()?.clone();
            let call = if last.kind == Kind::Leave { last.part(0) } else { last };
            let hands_on = call.kind == Kind::Call
                && call.rest().len() >= item.part(0).parts.len().min(1)
                && call
                    .rest()
                    .iter()
                    .all(|it| it.walk().all(|it| !it.is_scalar() && it.kind != Kind::Call));
            hands_on.then(|| (item.text.clone(), call.last_name().into()))
        }
        _ => None,
    }
}
