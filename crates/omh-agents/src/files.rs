//! The files that an adapter makes for one call.

use std::fmt::Display;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use omh_core::Fault;
use tempfile::TempDir;

use crate::launch::absolute;
use crate::{Call, Host};

/// A folder that only the user can enter. Dropping this deletes it.
pub(crate) struct Files(TempDir);

impl Files {
    pub(crate) fn new(inside: &Path) -> Result<Self, Fault> {
        let mut folder = tempfile::Builder::new();
        folder.prefix("omh-").permissions(Permissions::from_mode(0o700));
        folder.tempdir_in(absolute(inside)).map(Self).map_err(|error| unwritable(inside, &error))
    }

    /// A folder for what is no call.
    pub(crate) fn temporary(host: &Host) -> Result<Self, Fault> {
        Self::new(host.var("TMPDIR").map_or(Path::new("/tmp"), Path::new))
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.folder().join(name).to_string_lossy().into_owned()
    }

    /// Writes a file, and gives its path.
    pub(crate) fn write(&self, name: &str, content: impl Display) -> Result<String, Fault> {
        self.make(name, |path| {
            fs::write(path, content.to_string())?;
            fs::set_permissions(path, Permissions::from_mode(0o600))
        })
    }

    /// Writes a shell script that can be run, and gives its path.
    pub(crate) fn program(&self, name: &str, script: &str) -> Result<String, Fault> {
        self.write(name, format_args!("#!/bin/sh\n{script}"))?;
        self.make(name, |path| fs::set_permissions(path, Permissions::from_mode(0o700)))
    }

    /// Makes `name` a link to `target`.
    pub(crate) fn link(&self, name: &str, target: &Path) -> Result<(), Fault> {
        self.make(name, |path| symlink(absolute(target), path)).map(drop)
    }

    fn make(&self, name: &str, make: impl Fn(&Path) -> io::Result<()>) -> Result<String, Fault> {
        let path = self.folder().join(name);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| make(&path));
        made.map(|()| self.path(name)).map_err(|error| unwritable(self.folder(), &error))
    }
}

/// The folder for the record of `call`'s conversation. A fresh call finds it empty, so that no
/// role reads another's.
pub(crate) fn conversation_folder(call: &Call) -> Result<PathBuf, Fault> {
    let folder = absolute(&call.scratch).join("conversation");
    // An earlier call could have left a link there.
    if folder.is_symlink() || call.resume.is_none() {
        let _ = fs::remove_file(&folder).or_else(|_| omh_process::remove_all(&folder));
    }
    fs::create_dir_all(&folder).map_err(|error| unwritable(&call.scratch, &error))?;
    Ok(folder)
}

pub(crate) fn unwritable(folder: &Path, error: &io::Error) -> Fault {
    Fault::new(
        format!("cannot write in {}: {error}", folder.display()),
        "Check that the folder exists and that its disk has room.",
    )
}
