//! A job's access, as rules over real paths.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Right {
    None,
    Read,
    Write,
}

/// For each path, what may be done with it and what lies below it, until a deeper rule says
/// otherwise. The paths exist and hold no symbolic link.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    rights: BTreeMap<PathBuf, Right>,
    /// The symbolic links that lead to those paths, each with its text.
    pub(super) links: BTreeMap<PathBuf, PathBuf>,
    /// The folders that the way to them enters and leaves again by `..`.
    pub(super) passed: BTreeSet<PathBuf>,
}

impl Rules {
    pub(crate) fn right(&self, path: &Path) -> Right {
        path.ancestors().find_map(|path| self.rights.get(path)).copied().unwrap_or(Right::None)
    }

    /// Lets `path` be read, if it exists.
    pub(super) fn read(&mut self, path: &Path) {
        let path = self.follow(path);
        if self.right(&path) == Right::None && path.exists() {
            // Each rule is a mount, and one that now says nothing new only slows every start.
            let is_covered = |rule: &PathBuf| {
                rule.starts_with(&path)
                    && rule
                        .ancestors()
                        .all(|it| self.rights.get(it).is_none_or(|it| *it == Right::Read))
            };
            let covered: Vec<_> = self.rights.keys().filter(|it| is_covered(it)).cloned().collect();
            self.rights.retain(|rule, _| !covered.contains(rule));
            self.rights.insert(path, Right::Read);
        }
    }

    /// Takes every right to `path` away, if it exists.
    pub(super) fn hide(&mut self, path: &Path) {
        let path = resolve(path).0;
        if path.exists() && path.parent().is_some() {
            self.rights.entry(path).or_insert(Right::None);
        }
    }

    /// Gives at least `right` to `path` and to all that is below it. A path that is to be written
    /// is made if it is missing.
    pub(super) fn allow(&mut self, path: &Path, right: Right) -> io::Result<()> {
        // An earlier job could have planted a link there, to widen the next one's rights.
        if resolve(path).1.iter().any(|(link, _)| self.right(link) == Right::Write) {
            return Ok(());
        }
        let path = self.follow(path);
        if right == Right::Write {
            create_if_missing(&path)?;
        }
        self.rights.retain(|rule, own| !rule.starts_with(&path) || *own > right);
        if self.right(&path) < right && path.exists() {
            self.rights.insert(path, right);
        }
        Ok(())
    }

    /// Gives exactly `right` to `path`, which is made if that is needed to enforce it.
    pub(super) fn set(&mut self, path: &Path, right: Right) -> io::Result<()> {
        let path = self.follow(path);
        let now = self.right(&path);
        if now == right || now == Right::None && right == Right::Read && !path.exists() {
            return Ok(());
        }
        match create_if_missing(&path) {
            // What can never be created needs no protection.
            Err(error) if error.kind() == ErrorKind::ReadOnlyFilesystem && right < now => Ok(()),
            made => made.map(|()| _ = self.rights.insert(path, right)),
        }
    }

    fn follow(&mut self, path: &Path) -> PathBuf {
        let (real, links) = resolve(path);
        self.links.extend(links);
        let left = path.ancestors().filter(|it| it.ends_with("..")).filter_map(Path::parent);
        self.passed.extend(left.filter_map(|it| it.canonicalize().ok()));
        real
    }

    /// Every rule, parents before their children.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Path, Right)> {
        self.rights.iter().map(|(path, &right)| (path.as_path(), right))
    }

    /// The folders that have `right` and lie above a path that lacks it, parents first.
    pub(super) fn above_exceptions(&self, right: Right) -> BTreeSet<&Path> {
        self.iter()
            .filter(|(_, own)| *own < right)
            .flat_map(|(path, _)| path.ancestors().skip(1))
            .filter(|folder| self.right(folder) >= right)
            .collect()
    }
}

fn create_if_missing(path: &Path) -> io::Result<()> {
    let made = if path.exists() { Ok(()) } else { std::fs::create_dir_all(path) };
    made.map_err(|it| io::Error::new(it.kind(), format!("cannot create {}: {it}", path.display())))
}

/// Where an absolute path leads, or will once it exists, and the links on the way.
pub(super) fn resolve(path: &Path) -> (PathBuf, Vec<(PathBuf, PathBuf)>) {
    /// The system's own limit, which also ends a loop of links.
    const MAX_LINKS: usize = 40;

    fn walk(real: &mut PathBuf, path: &Path, links: &mut Vec<(PathBuf, PathBuf)>) {
        for part in path.components() {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if let Some(target) = real.read_link().ok().filter(|_| links.len() < MAX_LINKS) {
                links.push((real.components().collect(), target.clone()));
                real.pop();
                walk(real, &target, links);
            }
        }
    }

    let (mut real, mut links) = (PathBuf::new(), Vec::new());
    walk(&mut real, path, &mut links);
    (real.components().collect(), links)
}
