//! Which folders are searched for projects and their source.

use std::path::Path;

use crate::files;

/// Folders whose manifests are not the project's own.
const NOT_PROJECTS: &[&str] = &[
    "build",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixtures",
    "node_modules",
    "site-packages",
    "target",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];

/// The most folders that are taken as projects of their own.
pub(super) const MAX_PROJECTS: usize = 16;

/// Whether `dir` is a plain folder: not hidden, in `NOT_PROJECTS`, a link or a virtual environment.
pub(super) fn may_hold_source(dir: &Path) -> bool {
    let name = files::name(dir);
    let plain = !name.is_empty() && !name.starts_with('.') && !name.contains(char::is_control);
    plain
        && !NOT_PROJECTS.contains(&name)
        && dir.symlink_metadata().is_ok_and(|meta| meta.is_dir())
        && !files::is_venv(dir)
}
