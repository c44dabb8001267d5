//! A repository, with omh's folder in it and omh's state folder outside it.

use std::path::PathBuf;

use omh_core::{Event, Fault, Manifest};
use omh_git::Repository;
use omh_project::Project;

use crate::disk::{remove, write_state};
use crate::error::Result;
use crate::ports::Observer;

/// A repository, with omh's folder in it and omh's state folder outside it.
#[derive(Clone)]
pub struct Checkout {
    /// The repository.
    pub repo: Repository,
    /// The folder for what stays on this machine.
    pub state: PathBuf,
    /// Its `.omh`.
    pub project: Project,
    /// Receives what a person should know.
    pub observer: Observer,
}

impl Checkout {
    /// The checkout of `repo`. Nothing is read yet.
    pub fn new(repo: Repository, state: PathBuf, observer: Observer) -> Self {
        let project = Project::at(repo.top().to_owned()).with_cache(state.join("cache"));
        Self { repo, state, project, observer }
    }

    /// The settings in the manifest, which are empty before the set-up.
    pub fn manifest(&self) -> Result<Manifest> {
        match self.project.manifest() {
            // A set-up that was killed half way counts as none.
            Err(omh_project::Error::NotSetUp(_)) => Ok(Manifest::default()),
            found => Ok(found?),
        }
    }

    /// The branch that is checked out, if it is in a state to take commits.
    pub async fn current_branch(&self) -> Result<String, Fault> {
        self.refuse_operation().await?;
        self.repo.branch().await?.ok_or_else(|| {
            let cure = "Switch to a branch, or name one with `omh run --branch NAME`.";
            Fault::new("HEAD is detached, so there is no branch to commit to.", cure)
        })
    }

    /// Fails in the middle of a merge, a rebase or the like.
    pub async fn refuse_operation(&self) -> Result<(), Fault> {
        if let Some(operation) = self.repo.operation().await? {
            let cause = format!("The repository is in the middle of a {operation}.");
            let cure = "Finish or abort it (`git status` says how), then run omh again.";
            return Err(Fault::new(cause, cure));
        }
        Ok(())
    }

    /// The branch of the last run, if that was not the one checked out.
    pub fn side_branch(&self) -> Option<String> {
        std::fs::read_to_string(self.state.join("side-branch")).ok()
    }

    /// Sets what [`side_branch`](Self::side_branch) gives.
    pub fn set_side_branch(&self, branch: Option<&str>) -> Result<(), Fault> {
        let file = self.state.join("side-branch");
        branch.map_or_else(|| remove(&file), |it| write_state(&file, it))
    }

    /// Why the latest push failed, if it did.
    pub fn unpushed(&self) -> Option<String> {
        let has_remote = || self.manifest().is_ok_and(|it| it.remote.is_some());
        std::fs::read_to_string(self.state.join("unpushed")).ok().filter(|_| has_remote())
    }

    /// Sets what [`unpushed`](Self::unpushed) gives.
    pub fn set_unpushed(&self, why: Option<&str>) -> Result<(), Fault> {
        let file = self.state.join("unpushed");
        why.map_or_else(|| remove(&file), |it| write_state(&file, it))
    }

    /// Tells the person `text`.
    pub fn notice(&self, text: impl Into<String>) {
        (self.observer)(&Event::Notice { text: text.into() }, None);
    }

    /// Says what is going on.
    pub fn announce(&self, text: impl Into<String>) {
        (self.observer)(&Event::Activity { text: text.into() }, None);
    }
}
