//! Small things done to omh's own files.

use std::fs;
use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_store::Writer;
use sha2::{Digest, Sha256};

use crate::error::at;

/// A short name for `bytes`.
pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}

/// Writes a file of omh's state, so that a reader sees all of it or none.
pub fn write_state(path: &Path, text: &str) -> Result<(), Fault> {
    Writer::quick().private().write(path, text).map_err(at(path))
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<(), Fault> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => omh_process::remove_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .map_err(at(path))
}

/// The entries of `dir` by name, or none if it is not there.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(dir).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

/// Every file under `path`, by name. Links are not followed.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => entries(path).iter().flat_map(|it| files_under(it)).collect(),
        Ok(_) => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}
