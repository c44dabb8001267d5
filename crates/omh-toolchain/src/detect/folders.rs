//! Which folders are searched for projects and their source.

use std::collections::VecDeque;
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

/// How deep they may lie, and how many folders are searched for them.
pub(super) const MAX_DEPTH: usize = 3;
const MAX_SEARCHED: usize = 2000;

/// The outermost folders below `top` that are `wanted`, relative to it.
pub(super) fn below(
    top: &Path,
    is_entered: impl Fn(&Path) -> bool,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<String> {
    let (mut found, mut open) = (Vec::new(), VecDeque::from([(String::new(), 1)]));
    for _ in 0..MAX_SEARCHED {
        let Some((parent, depth)) = open.pop_front() else { break };
        for dir in files::folders(top.join(&parent)).iter().filter(|it| is_entered(it)) {
            let folder = omh_core::globs::join(&parent, files::name(dir));
            if is_wanted(&folder) {
                found.push(folder);
            } else if depth < MAX_DEPTH {
                open.push_back((folder, depth + 1));
            }
        }
    }
    found
}

/// Whether a folder of this name holds things beside the project, such as its examples.
pub(crate) fn is_aside(name: &str) -> bool {
    NOT_PROJECTS.contains(&name)
}

/// Whether `dir` is a plain folder: not hidden, in `NOT_PROJECTS`, a link or a virtual environment.
pub(super) fn may_hold_source(dir: &Path) -> bool {
    let name = files::name(dir);
    let plain = !name.is_empty() && !name.starts_with('.') && !name.contains(char::is_control);
    plain
        && !is_aside(name)
        && dir.symlink_metadata().is_ok_and(|meta| meta.is_dir())
        && !files::is_venv(dir)
}
