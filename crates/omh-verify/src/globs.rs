//! The parts of a path.

pub(crate) use omh_core::globs::{Globs, join};

use crate::pattern::re;

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// The name by which code refers to the file at `path`.
pub(crate) fn module_name(path: &str) -> &str {
    let name = file_name(path);
    match name.rsplit_once('.').map_or(name, |(stem, _)| stem) {
        "__init__" | "mod" | "index" if path.contains('/') => file_name(folder(path)),
        "" => name,
        stem => stem,
    }
}

/// `src/AuthService.ts` as `src auth service ts`.
pub(crate) fn words(path: &str) -> String {
    let spaced = re!(r"([a-z0-9])([A-Z])").replace_all(path, "$1 $2").to_lowercase();
    re!(r"[^a-z0-9]+").replace_all(&spaced, " ").trim().to_owned()
}
