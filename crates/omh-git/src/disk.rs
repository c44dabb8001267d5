//! Files in folders that an agent may have left in any state.

use std::fs::{self, File, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::error::At;
use crate::{Error, Result};

const SCRATCH: &str = "omh-scratch-";

/// Refuses a path that would leave the working tree or enter `.git`.
pub(crate) fn check_relative(path: &Path) -> Result<()> {
    let plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    if path.file_name().is_some() && path.components().all(plain) {
        return Ok(());
    }
    Err(Error::BadPath { path: path.into(), problem: "is not a file of the project" })
}

/// The outermost thing above `path` in `root` that exists and is no real folder.
pub(crate) fn blocker<'a>(root: &Path, path: &'a Path) -> Option<&'a Path> {
    let above = path.ancestors().skip(1).filter(|dir| dir.file_name().is_some());
    above.filter(|dir| root.join(dir).symlink_metadata().is_ok_and(|meta| !meta.is_dir())).last()
}

/// What is at `path` in `root`, following no symbolic link on the way.
pub(crate) fn stat(root: &Path, path: &Path) -> Option<Metadata> {
    root.join(path).symlink_metadata().ok().filter(|_| blocker(root, path).is_none())
}

/// Whether git could store what is at `path` in `root` as a blob.
pub(crate) fn is_blob(root: &Path, path: &Path) -> bool {
    stat(root, path).is_some_and(|meta| meta.is_file() || meta.is_symlink())
}

/// Everything but folders at or below `path` in `root`, as paths from `root`.
pub(crate) fn files_under(root: &Path, path: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(root.join(path)).standard_filters(false).build();
    let files = walk.flatten().filter(|file| file.file_type().is_some_and(|kind| !kind.is_dir()));
    files.filter_map(|file| Some(file.path().strip_prefix(root).ok()?.into())).collect()
}

/// Removes the named pipes below `root`. Whoever is waiting to read one finds it empty.
pub(crate) fn remove_pipes(root: &Path) {
    let files = files_under(root, Path::new("")).into_iter().map(|it| root.join(it));
    for pipe in files.filter(|it| it.symlink_metadata().is_ok_and(|it| it.file_type().is_fifo())) {
        // Opened for both, it waits for nobody.
        let open = File::options().read(true).write(true).open(&pipe);
        drop((fs::remove_file(pipe), open));
    }
}

/// Makes `dir` a real folder that its owner can use, whatever was there.
pub(crate) fn make_folder(dir: &Path) -> Result<()> {
    match dir.symlink_metadata() {
        Ok(meta) if meta.is_dir() => {
            grant(dir, &meta);
            Ok(())
        }
        _ => remove(dir).and_then(|()| fs::create_dir_all(dir).at(dir)),
    }
}

/// Clears the way for a new file at `path` in `root`, so that writing it cannot leave `root`.
pub(crate) fn make_room(root: &Path, path: &Path) -> Result<PathBuf> {
    remove(&root.join(blocker(root, path).unwrap_or(path)))?;
    let file = root.join(path);
    file.parent().map_or(Ok(()), fs::create_dir_all).at(&file)?;
    Ok(file)
}

pub(crate) fn write(root: &Path, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let file = make_room(root, path.as_ref())?;
    fs::write(&file, bytes).at(file)
}

/// Removes whatever is at `path`, read-only folders included.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_up(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        Err(error) => Err(error),
    }
    .at(path)
}

/// Gives the owner back the right to read and change everything at or below `path`.
pub(crate) fn open_up(path: &Path) {
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        let Ok(meta) = path.symlink_metadata() else { continue };
        grant(&path, &meta);
        if meta.is_dir() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|e| e.path()));
        }
    }
}

fn grant(path: &Path, meta: &Metadata) {
    let (mode, needed) = (meta.permissions().mode(), if meta.is_dir() { 0o700 } else { 0o400 });
    if mode & needed != needed && !meta.is_symlink() {
        // If this fails, so does the step that needs it, with a better message.
        let _ = fs::set_permissions(path, Permissions::from_mode(mode | needed));
    }
}

/// Copies an index with its time, by which git tells which files it must read again.
pub(crate) fn copy_index(from: &Path, to: &Path) -> Result<()> {
    let time = from.metadata().and_then(|meta| meta.modified()).at(from)?;
    fs::copy(from, to).at(to)?;
    set_time(to, time)
}

/// Gives `to` the time of `from`.
pub(crate) fn copy_time(from: &Path, to: &Path) -> Result<()> {
    set_time(to, from.metadata().and_then(|meta| meta.modified()).at(from)?)
}

fn set_time(file: &Path, time: SystemTime) -> Result<()> {
    File::options().write(true).open(file).and_then(|it| it.set_modified(time)).at(file)
}

pub(crate) fn scratch_in(dir: &Path) -> Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix(SCRATCH).tempdir_in(dir).at(dir)
}

/// Removes the temporary folders that killed processes left in `dir` a day or more ago.
pub(crate) fn sweep_scratch(dir: &Path) {
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|meta| meta.modified()).map(|time| time.elapsed());
        if entry.file_name().to_string_lossy().starts_with(SCRATCH)
            && matches!(age, Ok(Ok(age)) if age > Duration::from_hours(24))
        {
            let _ = remove(&entry.path());
        }
    }
}
