//! A revert undoes a checkpoint's change, keeps its record and lowers trust, whoever makes it.

use std::fs;

use jiff::Timestamp;
use omh_core::{Edit, Fact, Id, Manifest, Sha};
use omh_disk::Writer;
use omh_engine::{Checkpoints, Moved};
use omh_git::Revert;
use omh_memory::Memory;
use omh_project::Project;
use serde::Serialize;

use crate::App;
use crate::disk::write_state;
use crate::error::{Error, Result, at};
use crate::site::{MANIFEST, Site, WRITTEN_ONCE};

/// What `omh revert` did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reverted {
    /// The round.
    pub round: Id,
    /// Its checkpoint.
    pub checkpoint: Sha,
    /// The commit that undoes it.
    pub commit: Sha,
    /// The category, which is now supervised.
    pub category: omh_core::Category,
}

impl App {
    /// Undoes the change that `round` landed, in a new commit.
    pub async fn revert(&self, round: &str) -> Result<Reverted> {
        self.only_for_people("revert")?;
        let (site, detail) = (self.site().await?, self.show(round).await?);
        let (_lock, round) = (site.lock().await?, detail.summary.id);
        let checkpoint = detail.summary.checkpoint.ok_or_else(|| {
            Error::usage(
                format!("{round} has no checkpoint on this branch."),
                "`omh log` shows which rounds landed.",
            )
        })?;
        let settings = self.settings(&Manifest::default(), Some(&site))?;
        let (launcher, branch) = (self.sandbox(&settings)?, site.working_branch().await?);
        let place = self.workplace(site, branch, settings.merged, launcher).await?;
        let (repo, tip) = (&place.site.repo, place.tip().await?);

        let changes = repo.changes(&repo.parent(&checkpoint).await?, &checkpoint).await?;
        let code = changes.into_iter().filter(|it| !it.path.starts_with(".omh/"));
        let undo: Vec<_> =
            code.map(|it| (it.path, it.old.map_or(Edit::Remove, Edit::Set))).collect();
        let undone = match place
            .rebase(&checkpoint, &repo.overlay(&checkpoint, &undo).await?, &tip)
            .await?
        {
            Moved::Clean(undone) => undone,
            Moved::Conflict(files) => {
                let cause =
                    format!("Later commits have changed the same lines of {}.", files.join(", "));
                return Err(Error::failure(
                    cause,
                    format!("Use `git revert {}`, which omh notices too.", checkpoint.short()),
                ));
            }
            _ => {
                return Err(Error::usage(
                    format!("The change of {round} is already undone."),
                    "`omh trust` lists the reverts.",
                ));
            }
        };
        let message =
            format!("Revert \"{}\"\n\nThis reverts commit {checkpoint}.\n", detail.spec.title);
        let commit = place.commit_code(&tip, &undone, &message).await?;
        place.reconcile().await?;
        if let Err(fault) = place.close("chore: record the revert\n").await {
            self.notice(format!("The note of the revert is not committed yet. {fault}"));
        }
        Ok(Reverted { round, checkpoint, commit, category: detail.spec.category })
    }
}

impl Site {
    /// Notes each revert on `branch` that is new since the last look, and restores what it deleted.
    pub(crate) async fn reconcile(&self, branch: &str, memory: &Memory) -> Result<()> {
        let Some(tip) = self.repo.tip(branch).await?.filter(|tip| !self.has_seen(tip)) else {
            return Ok(());
        };
        // Most commits are a person's ordinary work, and must not cost a walk through all history.
        if let Some(seen) = self.seen()
            && self.repo.undoes_nothing(&seen, &tip, &WRITTEN_ONCE).await.unwrap_or(false)
        {
            self.note_seen(&tip);
            return Ok(());
        }
        let desk = self.project.dir();
        for (path, bytes) in self.repo.lost(branch, &WRITTEN_ONCE, desk, MANIFEST).await? {
            let path = desk.join(path);
            Writer::durable().write(&path, bytes).map_err(at(&path))?;
        }
        let reverts = match self.project.ledger()?.first_round {
            Some(first) => self.repo.reverts(branch, first.as_second()).await?,
            None => Vec::new(),
        };
        let rounds = if reverts.is_empty() { Vec::new() } else { self.project.rounds()? };
        for Revert { commit, round, .. } in reverts {
            let Some(line) = rounds.iter().find(|it| it.id.as_str() == round) else { continue };
            if !memory.is_reverted(&line.id)?
                && let Fact::Round(round) = self.project.record(&line.id)?.fact
            {
                self.restore_tasks(&commit).await?;
                memory.note_revert(&line.id, &round.task, &commit, Timestamp::now())?;
            }
        }
        self.note_seen(&tip);
        Ok(())
    }

    /// Puts back the open tasks that entered the queue with the checkpoint that `revert` undid.
    async fn restore_tasks(&self, revert: &Sha) -> Result<()> {
        let before = tempfile::tempdir().map_err(at(&std::env::temp_dir()))?;
        self.repo.export(&self.repo.parent(revert).await?, ".omh", before.path()).await?;
        let Ok(earlier) = Project::at(before.path().to_owned()).ledger() else { return Ok(()) };
        let now = self.project.ledger()?;
        let open = earlier.tasks.iter().filter(|it| it.state.is_open());
        Ok(open
            .filter(|it| now.task(&it.task.id).is_none())
            .try_for_each(|it| self.project.add_task(&it.task))?)
    }

    pub(crate) fn has_seen(&self, tip: &Sha) -> bool {
        self.seen().as_ref() == Some(tip)
    }

    fn seen(&self) -> Option<Sha> {
        fs::read_to_string(self.state.join("seen")).ok().map(Sha::new)
    }

    /// Only saves the next look at the history, so a failure is of no account.
    pub(crate) fn note_seen(&self, tip: &Sha) {
        let _ = write_state(&self.state.join("seen"), tip.as_str());
    }
}
