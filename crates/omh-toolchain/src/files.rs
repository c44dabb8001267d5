//! Reading a tree whose files may be huge, broken or not files at all.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The largest file that is read. Big lock files reach a few megabytes.
const MAX_MIB: u64 = 64;

/// The bytes of a regular file. A link to a device or a pipe would never end.
pub(crate) fn bytes(file: &Path) -> io::Result<Vec<u8>> {
    let meta = file.metadata()?;
    if !meta.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if meta.len() > MAX_MIB << 20 {
        return Err(io::Error::other(format!("it is larger than {MAX_MIB} MiB")));
    }
    fs::read(file)
}

/// The text of a file, without a byte order mark.
pub(crate) fn read(file: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&bytes(file)?).trim_start_matches('\u{feff}').to_owned())
}

/// The text of a file, or nothing if it cannot be read.
pub(crate) fn text(file: impl AsRef<Path>) -> String {
    read(file.as_ref()).unwrap_or_default()
}

/// What a JSON file holds, or nothing if it cannot be read.
pub(crate) fn json(file: &Path) -> serde_json::Value {
    serde_json::from_str(&text(file)).unwrap_or_default()
}

/// What a folder holds, sorted.
pub(crate) fn children(dir: impl AsRef<Path>) -> Vec<PathBuf> {
    sorted_paths(fs::read_dir(dir).into_iter().flatten().flatten())
}

/// The same without its plain files, which may be thousands: folders, and links that may lead to one.
pub(crate) fn folders(dir: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    sorted_paths(entries.filter(|entry| !entry.file_type().is_ok_and(|kind| kind.is_file())))
}

fn sorted_paths(entries: impl Iterator<Item = fs::DirEntry>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| by_bytes(a, b));
    paths
}

/// An order of paths that costs far less than their own, which takes them apart.
pub(crate) fn by_bytes(a: &Path, b: &Path) -> Ordering {
    a.as_os_str().cmp(b.as_os_str())
}

/// The last part of a path, or nothing if that is not text.
pub(crate) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// `path` with its links resolved, as far as it exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}

/// Removes a file, a link or a folder, if it is there. Links are not followed.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

/// Whether `dir` is a Python virtual environment.
pub(crate) fn is_venv(dir: &Path) -> bool {
    dir.join("pyvenv.cfg").is_file()
}

/// The folders in which a virtual environment keeps its packages.
pub(crate) fn site_packages(venv: &Path) -> Vec<PathBuf> {
    let versions = children(venv.join("lib")).into_iter();
    versions.map(|dir| dir.join("site-packages")).filter(|dir| dir.is_dir()).collect()
}
