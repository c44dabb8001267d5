//! Finding programs.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The executable file that `name` stands for on `path`, a list like `PATH`.
///
/// Relative folders in the list are passed over, so that the current directory, which may be a
/// stranger's repository, supplies no program. A name with a slash is taken as it is.
pub fn find_program(name: &str, path: &OsStr) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(PathBuf::from(name)).filter(|file| is_executable(file));
    }
    first_executable(name.as_ref(), std::env::split_paths(path).filter(|dir| dir.is_absolute()))
}

/// The programs and scripts that a shell `command` names by their full paths, or from `home`. A file
/// of any other kind is left out, since naming it is no sign that it is meant to be run.
pub fn named_programs(command: &str, home: &Path) -> Vec<PathBuf> {
    const SCRIPTS: &str = "bash cjs jar js mjs php pl py pyz rb sh ts";
    let is_script = |file: &Path| {
        file.extension().is_some_and(|it| SCRIPTS.split(' ').any(|known| it == known))
    };
    let path = |word: String| match ["~/", "$HOME/", "${HOME}/"]
        .iter()
        .find_map(|it| word.strip_prefix(it))
    {
        Some(rest) => home.join(rest),
        None => word.into(),
    };
    let paths = shlex::Shlex::new(command).map(path).filter(|it| it.is_absolute());
    paths.filter(|it| is_executable(it) || is_script(it) && it.is_file()).collect()
}

fn first_executable(name: &OsStr, dirs: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    dirs.map(|dir| dir.join(name)).find(|file| is_executable(file))
}

pub(crate) fn is_executable(file: &Path) -> bool {
    file.metadata().is_ok_and(|meta| meta.is_file() && meta.permissions().mode() & 0o111 != 0)
}

/// The file that a shell in `dir` would run for `program`. A path that exists is returned even if
/// it cannot be run, so that the system can say why.
pub(crate) fn resolve(program: &OsStr, path: &OsStr, dir: &Path) -> Option<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Some(dir.join(program)).filter(|file| file.exists());
    }
    first_executable(program, std::env::split_paths(path).map(|entry| dir.join(entry)))
}
