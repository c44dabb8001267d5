//! One walk over a tree, for everything that preparing it needs to know.

use std::path::{Path, PathBuf};

use crate::detect::CMAKE_BUILD_DIR;
use crate::files;

/// Folders of dependencies, which are listed but never entered.
pub(super) const INSTALLED: &[&str] = &["node_modules", ".venv"];

/// Caches that trust a file's size and time, or remember another tree's results.
const CACHES: &[&str] = &["__pycache__", ".mypy_cache", ".pytest_cache", ".eslintcache"];

/// Paths relative to the tree.
#[derive(Default)]
pub(super) struct Listing {
    /// The files that no `.gitignore` covers, sorted.
    pub(super) sources: Vec<PathBuf>,
    /// Whatever the folders of sources hold, ignored or not, except caches.
    pub(super) entries: Vec<PathBuf>,
    pub(super) caches: Vec<PathBuf>,
}

impl Listing {
    pub(super) fn of(tree: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(tree);
        walk.standard_filters(false).git_ignore(true).require_git(false);
        walk.filter_entry(|entry| {
            let name = entry.file_name().to_str().unwrap_or_default();
            let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
            let generated = INSTALLED.contains(&name)
                || [".git", ".tox", ".nox", CMAKE_BUILD_DIR].contains(&name)
                || ([".omh", "target"].contains(&name) && entry.depth() == 1)
                || (is_dir && files::is_venv(entry.path()));
            !generated && !is_cache(name)
        });
        let relative = |path: &Path| path.strip_prefix(tree).unwrap_or(path).to_owned();
        let mut listing = Self::default();
        for entry in walk.build().flatten() {
            let inside = relative(entry.path());
            if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                listing.sources.push(inside);
                continue;
            }
            for child in std::fs::read_dir(entry.path()).into_iter().flatten().flatten() {
                let name = child.file_name();
                if name.to_str().is_some_and(is_cache) {
                    listing.caches.push(inside.join(name));
                } else {
                    listing.entries.push(inside.join(name));
                }
            }
        }
        listing.sources.sort_unstable_by(|a, b| files::by_bytes(a, b));
        listing
    }

    /// The source at `path`, which may hold a doubled `/` or a `/./`.
    pub(super) fn source(&self, path: &str) -> Option<&PathBuf> {
        let path: PathBuf = Path::new(path).components().collect();
        self.sources.get(self.sources.binary_search_by(|it| files::by_bytes(it, &path)).ok()?)
    }

    pub(super) fn has_extension(&self, extension: &str) -> bool {
        self.sources.iter().any(|file| file.extension().is_some_and(|it| it == extension))
    }

    pub(super) fn has_file(&self, names: &[&str]) -> bool {
        self.sources.iter().any(|file| names.contains(&files::name(file)))
    }
}

fn is_cache(name: &str) -> bool {
    CACHES.contains(&name) || name.ends_with(".tsbuildinfo")
}
