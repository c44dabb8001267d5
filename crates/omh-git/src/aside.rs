//! Using a repository without writing to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::call::Call;
use crate::error::At;
use crate::{Error, Repository, Result, disk, wire};

/// A job that is being ended may still add files for a moment.
const REMOVAL_TRIES: usize = 20;
const REMOVAL_PAUSE: Duration = Duration::from_millis(100);

/// A temporary folder that takes whatever would have been written to the git directory.
pub(crate) struct Aside {
    pub(crate) dir: PathBuf,
}

impl Aside {
    /// An object folder that borrows from no other. Git renews the time of a borrowed object
    /// that it is asked to store again, which would be a write to the user's repository.
    pub(crate) fn inbox(&self) -> PathBuf {
        self.dir.join("inbox")
    }
}

impl Drop for Aside {
    fn drop(&mut self) {
        for _ in 0..REMOVAL_TRIES {
            if disk::remove(&self.dir).is_ok() {
                return;
            }
            std::thread::sleep(REMOVAL_PAUSE);
        }
    }
}

impl Repository {
    /// This repository with its new objects and indexes in a new folder under `temp`, and that
    /// folder. It is removed, with all that was put in it, when the last clone is dropped.
    ///
    /// What is made this way must not be landed, since the repository itself never has it.
    pub fn aside(&self, temp: &Path) -> Result<(Self, PathBuf)> {
        let temp = temp.canonicalize().at(temp)?;
        if temp.starts_with(&self.top) {
            let problem = "is the temporary folder (TMPDIR), and lies inside the project";
            return Err(Error::BadPath { path: temp, problem });
        }
        let aside = Aside { dir: disk::scratch_in(&temp)?.keep() };
        let (dir, inbox) = (aside.dir.clone(), aside.inbox());
        std::fs::create_dir(&inbox).at(&inbox)?;
        let lenders = [wire::bytes(&self.objects()), b"\n", wire::bytes(&inbox), b"\n"].concat();
        disk::write(&dir, "objects/info/alternates", lenders)?;
        Ok((Self { aside: Some(Arc::new(aside)), ..self.clone() }, dir))
    }

    /// The folder to which objects are written, and through which all are found.
    pub(crate) fn objects(&self) -> PathBuf {
        self.aside.as_ref().map_or(&self.common_dir, |it| &it.dir).join("objects")
    }

    /// `call`, kept from writing objects to a repository that is used aside.
    pub(crate) fn diverted(&self, call: Call) -> Call {
        match self.aside {
            None => call,
            // A partial clone fetches what it lacks, and a fetch may start a clean-up.
            Some(_) => {
                call.env("GIT_OBJECT_DIRECTORY", self.objects()).set("maintenance.auto", "false")
            }
        }
    }
}
