//! Making a small folder hold exactly some files, whatever an agent left there, with few writes.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::At;
use crate::{Result, disk};

/// Each file's bytes, and `None` for an empty folder.
pub(crate) type Contents = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub(crate) fn mirror(root: &Path, contents: &Contents) -> Result<()> {
    prune(root, Path::new(""), contents)?;
    for (path, bytes) in contents {
        let file = root.join(path);
        match bytes {
            None => fs::create_dir_all(&file).at(file)?,
            Some(bytes) if file.exists() => overwrite(&file, bytes).at(file)?,
            Some(bytes) => disk::write(root, path, bytes)?,
        }
    }
    Ok(())
}

/// Leaves under `folder` only real folders and plain files that `contents` has a use for.
fn prune(root: &Path, folder: &Path, contents: &Contents) -> Result<()> {
    let dir: PathBuf = root.join(folder).components().collect();
    disk::make_folder(&dir)?;
    for entry in fs::read_dir(&dir).at(&dir)? {
        let entry = entry.at(&dir)?;
        let path = folder.join(entry.file_name());
        // Writing to a file with a second name would change that one too.
        let is_plain = |it: Metadata| it.is_file() && it.nlink() == 1 && it.mode() & 0o700 == 0o600;
        match contents.range(path.clone()..).next().filter(|(next, _)| next.starts_with(&path)) {
            Some((file, Some(_))) if *file == path && entry.metadata().is_ok_and(is_plain) => {}
            Some((file, bytes)) if *file != path || bytes.is_none() => {
                prune(root, &path, contents)?
            }
            _ => disk::remove(&entry.path())?,
        }
    }
    Ok(())
}

/// Not by truncating first, which makes ext4 flush the file.
fn overwrite(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if file.metadata()?.len() == bytes.len() as u64 && fs::read(file)? == bytes {
        return Ok(());
    }
    let mut open = File::options().write(true).open(file)?;
    open.write_all(bytes)?;
    open.set_len(bytes.len() as u64)
}
