//! With `--branch`, the `.omh` in use is a private copy, so that the checkout is left alone.

use std::fs;
use std::path::{Path, PathBuf};

use omh_core::{Fault, Outcome, Sha, TaskState};
use omh_engine::Position;
use omh_project::Project;

use crate::disk::{digest, files_under, remove, write_state};
use crate::error::{Result, at};
use crate::site::{MANIFEST, Site};

/// What people edit in the checkout holds on every branch.
pub(crate) const FROM_THE_CHECKOUT: [&str; 3] =
    [MANIFEST, ".omh/goals/core_goals.md", ".omh/prompts"];

impl Site {
    pub(crate) fn has_private_desk(&self) -> bool {
        self.project.dir() != self.repo.top()
    }

    pub(crate) fn checkout(&self) -> Project {
        Project::at(self.repo.top().to_owned()).with_cache(self.state.join("cache"))
    }

    pub(crate) fn on_branch(&self, branch: &str) -> Self {
        let desk = self.state.join("desks").join(digest(branch.as_bytes()));
        Self { project: Project::at(desk.clone()).with_cache(desk.join("cache")), ..self.clone() }
    }

    /// The site of the last run: another branch's, until that is checked out, merged or deleted.
    pub(crate) async fn of_last_run(self) -> Result<Self> {
        let position = Position::read(&self.state)?;
        let Some(branch) = &position.branch else { return Ok(self) };
        let private = self.on_branch(branch);
        if !private.project.is_set_up() || self.repo.branch().await?.as_ref() == Some(branch) {
            return Ok(self);
        }
        let Some(tip) = self.repo.tip(branch).await? else { return Ok(self) };
        let is_cut_short = position.running || position.outcome == Some(Outcome::Cancelled);
        Ok(if is_cut_short || !self.repo.head_holds(&tip).await? { private } else { self })
    }

    /// The branch of a `--branch` run that ended with work remaining.
    pub(crate) async fn unfinished_branch(&self) -> Result<Option<String>> {
        let position = Position::read(&self.state)?;
        let is_done = position.outcome.is_some_and(Outcome::is_done);
        let is_private = !is_done && self.clone().of_last_run().await?.has_private_desk();
        Ok(position.branch.filter(|_| is_private))
    }

    /// The site with `branch`'s `.omh`, and with what a person has put in the checkout's.
    pub(crate) async fn open_desk(&self, branch: &str) -> Result<Self> {
        if self.manifest()?.local == Some(true) {
            return Ok(self.clone());
        }
        let private = self.on_branch(branch);
        let (top, desk) = (self.repo.top(), private.project.dir());
        let tip = self.repo.tip(branch).await?;
        let known = fs::read_to_string(private.tip_file()).ok().map(Sha::new);
        if tip.is_none() || tip != known {
            remove(desk)?;
            if let Some(tip) = &tip {
                self.repo.export(tip, ".omh", desk).await?;
            }
            if !private.project.is_set_up() {
                copy(top, desk, ".omh")?;
            }
            tip.iter().try_for_each(|tip| private.note_tip(tip))?;
        }
        if self.project.is_set_up() {
            FROM_THE_CHECKOUT.iter().try_for_each(|path| copy(top, desk, path))?;
            let theirs = private.project.ledger()?;
            let mut new = self.project.ledger()?.tasks;
            new.retain(|it| {
                matches!(it.state, TaskState::Ready | TaskState::Inbox)
                    && theirs.task(&it.task.id).is_none()
            });
            new.iter().try_for_each(|it| private.project.add_task(&it.task))?;
        }
        Ok(private)
    }

    /// Remembers that a private desk holds everything that `tip` does.
    pub(crate) fn note_tip(&self, tip: &Sha) -> Result<(), Fault> {
        if self.has_private_desk() { write_state(&self.tip_file(), tip.as_str()) } else { Ok(()) }
    }

    fn tip_file(&self) -> PathBuf {
        self.project.dir().join("tip")
    }
}

fn copy(from: &Path, to: &Path, path: &str) -> Result<(), Fault> {
    for file in files_under(&from.join(path)) {
        let copy = to.join(file.strip_prefix(from).unwrap_or(&file));
        let made = fs::create_dir_all(copy.parent().unwrap_or(to));
        made.and_then(|()| fs::copy(&file, &copy)).map_err(at(&file))?;
    }
    Ok(())
}
