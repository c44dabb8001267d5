//! Whether a change can affect a package that it does not touch. In doubt, it can.

use std::collections::{BTreeMap, BTreeSet};

use omh_core::Fault;
use omh_core::globs::PACKAGE_MANIFESTS;

use crate::diff::Snapshot;
use crate::globs::{file_name, folder, join};
use crate::pattern::{capture, mentions, re};
use crate::{Diff, Trees};

/// The most files of one package that are read.
const MAX_FILES: usize = 3000;
const BATCH: usize = 64;
const LARGEST: usize = 1 << 20;

/// The packages of the base, each by its folder.
pub(super) struct Packages<'a> {
    files: &'a Snapshot,
    all: BTreeSet<&'a str>,
    /// Those that the change touches. `None` stands for a file outside them all.
    changed: BTreeSet<Option<&'a str>>,
    names: Option<Vec<(&'a str, String)>>,
    /// What each package that was read refers to.
    uses: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Packages<'a> {
    pub(super) fn of(files: &'a Snapshot, diff: &Diff) -> Self {
        let manifests = files.entries.keys().filter(|it| is_manifest(it));
        let all = manifests.map(|it| folder(it)).filter(|it| !it.is_empty()).collect();
        let (changed, names, uses) = Default::default();
        let mut packages = Self { files, all, changed, names, uses };
        packages.changed = diff.files.iter().map(|it| packages.holding(&it.path)).collect();
        packages
    }

    /// Whether one of the packages at `folders` refers to a changed one, directly or through others.
    pub(super) async fn reach_a_change(
        &mut self,
        trees: &dyn Trees,
        folders: &[String],
    ) -> Result<bool, Fault> {
        let own = folders.iter().map(|it| self.holding(&format!("{}/", join("", it))));
        let Some(mut open) =
            own.collect::<Option<Vec<_>>>().filter(|_| !self.changed.contains(&None))
        else {
            return Ok(true);
        };
        let mut seen = BTreeSet::new();
        while let Some(package) = open.pop() {
            if self.changed.contains(&Some(package)) {
                return Ok(true);
            } else if seen.insert(package) {
                open.extend(self.used_by(trees, package).await?);
            }
        }
        Ok(false)
    }

    /// The outermost package around `path`.
    fn holding(&self, path: &str) -> Option<&'a str> {
        path.match_indices('/').find_map(|(end, _)| self.all.get(&path[..end]).copied())
    }

    async fn used_by(
        &mut self,
        trees: &dyn Trees,
        package: &'a str,
    ) -> Result<BTreeSet<&'a str>, Fault> {
        if let Some(known) = self.uses.get(package) {
            return Ok(known.clone());
        }
        let own: Vec<_> =
            self.files.entries.keys().filter(|it| self.holding(it) == Some(package)).collect();
        if own.len() > MAX_FILES {
            return Ok(self.all.clone());
        }
        let (names, mut used) = (self.names(trees).await?, BTreeSet::new());
        for batch in own.chunks(BATCH) {
            for (path, text) in batch.iter().zip(self.read(trees, batch).await?) {
                used.extend(
                    names.iter().filter(|it| refers_to(path, &text, it.0, &it.1)).map(|it| it.0),
                );
            }
        }
        self.uses.insert(package, used.clone());
        Ok(used)
    }

    /// The name that each manifest gives its package.
    async fn names(&mut self, trees: &dyn Trees) -> Result<Vec<(&'a str, String)>, Fault> {
        if self.names.is_none() {
            let is_outermost =
                |it: &&String| is_manifest(it) && self.holding(it) == Some(folder(it));
            let manifests: Vec<_> = self.files.entries.keys().filter(is_outermost).collect();
            let name = re!(r#"\bname"?\s*[=:]\s*["']([^"']+)|(?m)^module (\S+)"#);
            let texts = manifests.iter().zip(self.read(trees, &manifests).await?);
            let named = texts.map(|(path, text)| {
                (folder(path), capture(name, &text).unwrap_or(file_name(folder(path))).to_owned())
            });
            self.names = Some(named.collect());
        }
        Ok(self.names.clone().unwrap_or_default())
    }

    /// The text of each file. That of a link is where it leads, and a submodule has none.
    async fn read(&self, trees: &dyn Trees, paths: &[&String]) -> Result<Vec<String>, Fault> {
        let entries = paths.iter().map(|it| &self.files.entries[*it]);
        let is_blob = |it: &&omh_core::Entry| it.mode != omh_core::Entry::GITLINK;
        let objects: Vec<_> = entries.clone().filter(is_blob).map(|it| it.object.clone()).collect();
        let mut blobs = trees.read_starts(&objects, LARGEST).await?.into_iter();
        let text = |entry| is_blob(&entry).then(|| blobs.next()).flatten().unwrap_or_default().0;
        Ok(entries.map(text).map(|it| String::from_utf8_lossy(&it).into()).collect())
    }
}

fn is_manifest(path: &str) -> bool {
    PACKAGE_MANIFESTS.contains(&file_name(path))
}

/// Whether the file at `path` names the package at `dir` by a path, as a dependency or in an import.
fn refers_to(path: &str, text: &str, dir: &str, name: &str) -> bool {
    let (last, module) = (file_name(dir), name.replace('-', "_"));
    let forms = [
        format!("./{last}"),
        format!("/{dir}"),
        format!("{dir}/"),
        format!("import {module}"),
        format!("from {module}"),
        format!("import {last}"),
        format!("from {last}"),
    ];
    let is_quoted =
        |quote| [quote, '/'].iter().any(|end| text.contains(&format!("{quote}{name}{end}")));
    let is_a_path = |form: &String| {
        text.match_indices(form).any(|(at, _)| {
            form.ends_with('/') || !text[at + form.len()..].starts_with(char::is_alphanumeric)
        })
    };
    forms.iter().any(is_a_path)
        || ['"', '\''].into_iter().any(is_quoted)
        || (is_manifest(path) || path.contains("requirements")) && mentions(text, name)
}
