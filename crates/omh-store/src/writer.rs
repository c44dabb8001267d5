//! Replacing a file so that a reader, or a crash, finds all of the old one or all of the new.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::TEMPORARY;

/// A way to replace files. A file keeps its permissions, and a link in its place is not followed.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    is_durable: bool,
    mode: u32,
    drafts: Option<&'a Path>,
}

impl<'a> Writer<'a> {
    /// For files that must outlast a power cut.
    pub fn durable() -> Self {
        Self { is_durable: true, ..Self::quick() }
    }

    /// For files that can be made again. It does not wait for the disk.
    pub fn quick() -> Self {
        Self { is_durable: false, mode: 0o666, drafts: None }
    }

    /// Makes new files readable by their owner alone.
    #[must_use]
    pub fn private(self) -> Self {
        Self { mode: 0o600, ..self }
    }

    /// Has the draft, which a crash leaves behind, written in `folder` and not beside the file,
    /// provided that `folder` exists on the same file system.
    #[must_use]
    pub fn drafting_in(self, folder: &'a Path) -> Self {
        Self { drafts: Some(folder), ..self }
    }

    /// Makes `bytes` the content of `path`, and makes its folder if that is missing.
    pub fn write(self, path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let (path, bytes) = (&std::path::absolute(path)?, bytes.as_ref());
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        match self.drafts.filter(|it| it.is_dir()).map(|it| self.replace(it, path, bytes)) {
            Some(Err(error)) if error.kind() != ErrorKind::CrossesDevices => return Err(error),
            Some(Ok(())) => {}
            _ => self.replace(folder, path, bytes)?,
        }
        if self.is_durable { File::open(folder)?.sync_all() } else { Ok(()) }
    }

    fn replace(self, drafts: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::Builder::new()
            .prefix(TEMPORARY)
            .permissions(Permissions::from_mode(self.mode))
            .tempfile_in(drafts)?;
        if let Some(old) = path.symlink_metadata().ok().filter(|it| it.is_file()) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(bytes)?;
        if self.is_durable {
            draft.as_file().sync_all()?;
        }
        Ok(draft.persist(path).map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mode(path: &Path) -> u32 {
        path.metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_file_keeps_its_permissions_and_a_new_one_may_be_private() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("new/file");
        Writer::quick().private().write(&file, "one").unwrap();
        assert_eq!(mode(&file), 0o600);
        fs::set_permissions(&file, Permissions::from_mode(0o775)).unwrap();
        Writer::durable().private().write(&file, "two").unwrap();
        assert_eq!((mode(&file), &*fs::read(&file).unwrap()), (0o775, &b"two"[..]));
    }

    #[test]
    fn a_link_is_replaced_and_its_target_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let (target, link) = (dir.path().join("target"), dir.path().join("link"));
        fs::write(&target, "theirs").unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        Writer::quick().write(&link, "ours").unwrap();
        assert_eq!([target, link].map(|it| fs::read_to_string(it).unwrap()), ["theirs", "ours"]);
    }

    #[test]
    fn no_draft_stays_whether_the_write_works_or_not() {
        let dir = tempfile::tempdir().unwrap();
        let [drafts, missing, file, folder] =
            ["drafts", "missing", "file", "folder"].map(|it| dir.path().join(it));
        [&drafts, &folder].into_iter().try_for_each(fs::create_dir).unwrap();
        for place in [&drafts, &missing] {
            let writer = Writer::durable().drafting_in(place);
            writer.write(&file, "text").unwrap();
            assert_eq!(writer.write(&folder, "text").unwrap_err().kind(), ErrorKind::IsADirectory);
        }
        assert_eq!([dir.path(), &drafts].map(|it| it.read_dir().unwrap().count()), [3, 0]);
    }
}
