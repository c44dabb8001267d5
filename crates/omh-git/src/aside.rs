//! Using a repository without writing to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::aside_folder::Aside;
use crate::call::Call;
use crate::error::At;
use crate::{Error, Repository, Result, disk, wire};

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
