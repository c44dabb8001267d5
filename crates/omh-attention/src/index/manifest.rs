//! The record of which content each file of one tree had when it was last read.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::walk::File;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    tree: Vec<u8>,
    /// Sorted by path.
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: String,
    stamp: Option<u64>,
    key: Option<u64>,
}

impl Manifest {
    /// Empty when there is none, or it is damaged.
    pub(super) fn of(folder: &Path, tree: &Path) -> Self {
        Self::read(&place(folder, tree)).unwrap_or_default()
    }

    fn read(path: &Path) -> Option<Self> {
        let bytes = fs::read(path).ok()?;
        let (body, sum) = bytes.split_last_chunk()?;
        postcard::from_bytes(body).ok().filter(|_| xxh3_64(body) == u64::from_le_bytes(*sum))
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Gives each unchanged file its key, and returns the positions of the others.
    pub(super) fn recall(
        &self,
        files: &mut [File],
        is_indexed: impl Fn(u64) -> bool,
    ) -> Vec<usize> {
        let mut entries = self.entries.iter().peekable();
        let mut changed = Vec::new();
        for (at, file) in files.iter_mut().enumerate() {
            while entries.next_if(|entry| entry.path < file.path).is_some() {}
            let entry = entries.next_if(|entry| entry.path == file.path);
            match entry.filter(|entry| entry.stamp.is_some() && entry.stamp == file.stamp) {
                Some(entry) if entry.key.is_none_or(&is_indexed) => file.key = entry.key,
                _ => changed.push(at),
            }
        }
        changed
    }

    pub(super) fn save(folder: &Path, tree: &Path, files: &[File]) -> io::Result<()> {
        let entry =
            |file: &File| Entry { path: file.path.clone(), stamp: file.stamp, key: file.key };
        let entries = files.iter().map(entry).collect();
        let manifest = Self { tree: tree.as_os_str().as_bytes().into(), entries };
        let mut bytes = postcard::to_stdvec(&manifest).map_err(io::Error::other)?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        fs::create_dir_all(folder)?;
        // Ext4 flushes a file that is written over. The checksum catches a write that was cut short.
        let _ = fs::remove_file(place(folder, tree));
        fs::write(place(folder, tree), bytes)
    }

    /// Counts the distinct contents of all trees, and forgets the trees that are gone.
    pub(super) fn count_live(folder: &Path) -> usize {
        let mut keys = FxHashSet::default();
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let exists = |one: &Self| Path::new(std::ffi::OsStr::from_bytes(&one.tree)).is_dir();
            match Self::read(&path).filter(exists) {
                Some(manifest) => keys.extend(manifest.entries.iter().filter_map(|one| one.key)),
                None => drop(fs::remove_file(path)),
            }
        }
        keys.len()
    }
}

fn place(folder: &Path, tree: &Path) -> PathBuf {
    folder.join(format!("{:016x}", xxh3_64(tree.as_os_str().as_bytes())))
}
