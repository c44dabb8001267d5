//! A job's access, as rules over real paths.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use crate::Access;

/// For each path, whether it and what lies below it may be written, until a deeper rule says
/// otherwise. The paths exist and hold no symbolic link, and the root always has a rule.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rules {
    writable: BTreeMap<PathBuf, bool>,
    /// The paths that the job's access protects, as opposed to those merely not allowed.
    protected: Vec<PathBuf>,
}

impl Rules {
    /// Rules with nothing but the root's.
    pub(super) fn everywhere(writable: bool) -> Self {
        Self { writable: BTreeMap::from([("/".into(), writable)]), protected: Vec::new() }
    }

    pub(super) fn new(access: &Access, dir: &Path, elsewhere: bool) -> io::Result<Self> {
        let resolved = |paths: &[PathBuf]| -> Vec<_> {
            paths.iter().map(|path| resolve(&dir.join(path))).collect()
        };
        let mut rules =
            Self { protected: resolved(&access.protected), ..Self::everywhere(elsewhere) };
        let mut wanted = BTreeMap::new();
        wanted.extend(resolved(&access.writable).into_iter().map(|path| (path, true)));
        wanted.extend(rules.protected.iter().map(|path| (path.clone(), false)));
        // Parents come first, so a rule that changes nothing is known, and creates nothing.
        for (path, writable) in wanted {
            if rules.allows(&path) == writable {
                continue;
            }
            match create_if_missing(&path) {
                Ok(()) => drop(rules.writable.insert(path, writable)),
                // What can never be created needs no protection.
                Err(error) if !writable && error.kind() == ErrorKind::ReadOnlyFilesystem => {}
                Err(error) => {
                    let reason = format!("cannot create {}: {error}", path.display());
                    return Err(io::Error::new(error.kind(), reason));
                }
            }
        }
        Ok(rules)
    }

    /// Allows `path` too, unless it is protected. `create` is run first if it is missing.
    pub(super) fn allow(&mut self, path: &Path, create: impl FnOnce(&Path) -> io::Result<()>) {
        // An earlier job could have planted this link, to widen the next one's rights.
        let planted = |link: &Path| {
            link.is_symlink() && link.parent().is_some_and(|folder| self.allows(&resolve(folder)))
        };
        if path.ancestors().any(planted) && !self.allows(&resolve(path)) {
            return;
        }
        let path = resolve(path);
        if !self.allows(&path) && self.protected.iter().any(|outer| path.starts_with(outer)) {
            return;
        }
        if !(path.exists() || create(&path).is_ok()) || self.allows(&path) {
            return;
        }
        // Protected paths below had no need of a rule until now.
        for inner in self.protected.clone() {
            if inner.starts_with(&path) && !self.allows(&inner) {
                if create_if_missing(&inner).is_err() {
                    return;
                }
                self.writable.insert(inner, false);
            }
        }
        self.writable.insert(path, true);
    }

    pub(super) fn allows(&self, path: &Path) -> bool {
        path.ancestors().find_map(|path| self.writable.get(path)).is_some_and(|&writable| writable)
    }

    /// Every rule, parents before their children.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Path, bool)> {
        self.writable.iter().map(|(path, &writable)| (path.as_path(), writable))
    }

    /// The writable folders above a protected path, parents first. To rename one would move that
    /// path, and leave its name free for a forgery.
    pub(super) fn above_protected(&self) -> BTreeSet<&Path> {
        self.iter()
            .filter(|(_, writable)| !writable)
            .flat_map(|(path, _)| path.ancestors().skip(1))
            .filter(|folder| self.allows(folder))
            .collect()
    }
}

fn create_if_missing(path: &Path) -> io::Result<()> {
    if path.exists() { Ok(()) } else { std::fs::create_dir_all(path) }
}

/// Where an absolute path leads, or will once it exists. Dangling links are followed too.
pub(super) fn resolve(path: &Path) -> PathBuf {
    /// The system's own limit, which also ends a loop of links.
    const MAX_LINKS: u32 = 40;

    fn walk(real: &mut PathBuf, path: &Path, links_left: &mut u32) {
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let (Ok(target), 1..) = (real.read_link(), *links_left) {
                *links_left -= 1;
                real.pop();
                walk(real, &target, links_left);
            }
        }
    }

    path.canonicalize().unwrap_or_else(|_| {
        let mut real = PathBuf::new();
        walk(&mut real, path, &mut { MAX_LINKS });
        real.components().collect()
    })
}
