//! The branch that receives checkpoints and omh's own commits.

use std::sync::atomic::Ordering;

use async_trait::async_trait;
use omh_core::{Fault, Id, Sha};
use omh_engine::{Checkpoints, Delivered, Delivery, Moved, View, Workshop};
use omh_git::{Landed, Landing, Rebased};

use super::Workplace;

/// How many checkpoints back a round that a crash or a person landed is looked for.
const SEARCH_DEPTH: usize = 200;
/// Tries of omh's own commit while the user keeps committing.
const TRIES: usize = 5;
/// After about this many rounds, old transcripts and refs are dropped.
const TRIM_EVERY: usize = 200;

impl Workplace {
    fn landing(&self, parent: &Sha, message: &str) -> Landing {
        let parent = Some(parent.clone()).filter(|it| *it != self.unborn);
        Landing::new(&self.branch, parent, message)
    }

    /// A landing of `.omh` as it stands, unless that is kept out of git.
    fn recording(&self, parent: &Sha, message: &str) -> Result<Landing, Fault> {
        let mut landing = self.landing(parent, message);
        if let Some(desk) = self.desk() {
            (landing.desk, landing.withheld) = (Some(desk), self.flawed_pages()?);
        }
        Ok(landing)
    }

    /// The work with its record and `.omh` as it stands.
    pub(crate) fn checkpoint(&self, delivery: &Delivery) -> Result<Landing, Fault> {
        let mut landing = self.recording(&delivery.base, &delivery.message)?;
        landing.code = Some(delivery.candidate.clone());
        if landing.desk.is_some() {
            landing.files.clone_from(&delivery.files);
        }
        Ok(landing)
    }

    fn desk(&self) -> Option<std::path::PathBuf> {
        (self.settings.local != Some(true)).then(|| self.site.project.dir().to_owned())
    }

    /// Remembers a commit of omh's own on `parent`, in which there is nothing to reconcile.
    fn note(&self, parent: &Sha, commit: &Sha) -> Result<(), Fault> {
        if self.site.has_seen(parent) {
            self.site.note_seen(commit);
        }
        self.site.note_tip(commit)
    }

    /// Commits a change that a person asked for, through their hooks.
    pub(crate) async fn commit_code(
        &self,
        tip: &Sha,
        code: &Sha,
        message: &str,
    ) -> Result<Sha, Fault> {
        let refused =
            |why: String| Fault::new(why, "Nothing was changed. Put that right, and try again.");
        let (code, message) = self
            .hooks(tip, code, &[message.to_owned()])
            .await?
            .map_err(|it| refused(it.message))?;
        let mut landing = self.recording(tip, &message)?;
        landing.code = Some(code);
        match self.site.repo.land(&landing).await? {
            Landed::At(commit) => self.site.note_tip(&commit).map(|()| commit),
            Landed::Obstructed(why) => Err(refused(why)),
            _ => Err(refused(format!("The branch {} has just moved.", self.branch))),
        }
    }

    /// Commits `.omh` as it stands, with the files `also`. The inner error is a refusal by the
    /// user's hooks or checkout, after which the files can wait for the next checkpoint.
    pub(crate) async fn commit_own(
        &self,
        message: &str,
        also: &[String],
    ) -> Result<Result<Option<Sha>, Fault>, Fault> {
        let later = |why| {
            Ok(Err(Fault::new(
                why,
                "They go in with the next checkpoint, or you can commit them yourself.",
            )))
        };
        let (repo, Some(_)) = (&self.site.repo, self.desk()) else { return Ok(Ok(None)) };
        for _ in 0..TRIES {
            let tip = self.tip().await?;
            let mut landing = self.recording(&tip, message)?;
            landing.also = also.to_vec();
            if repo.has_hooks().await? {
                let Some(draft) = repo.draft(&landing).await? else { return Ok(Ok(None)) };
                match self.hooks(&tip, &draft, &[message.to_owned()]).await? {
                    Ok((_, accepted)) => landing.message = accepted,
                    Err(refusal) => return later(refusal.message),
                }
            }
            match repo.land(&landing).await? {
                Landed::At(commit) => {
                    return self.note(&tip, &commit).map(|()| Ok(Some(commit)));
                }
                Landed::Obstructed(why) => return later(why),
                Landed::Moved => {}
                _ => return Ok(Ok(None)),
            }
        }
        later(format!("The branch {} keeps moving.", self.branch))
    }
}

#[async_trait]
impl Checkpoints for Workplace {
    fn branch(&self) -> &str {
        &self.branch
    }

    async fn tip(&self) -> Result<Sha, Fault> {
        let checked_out = async {
            if !self.in_checkout || self.site.current_branch().await? == self.branch {
                return Ok(());
            }
            let cause = format!("The checkout was switched away from the branch {}.", self.branch);
            Err(Fault::new(
                cause,
                format!("Switch back to {}, then `omh run` goes on.", self.branch),
            ))
        };
        let (checked_out, tip) = tokio::join!(checked_out, self.site.repo.tip(&self.branch));
        checked_out.and(Ok(tip?.unwrap_or_else(|| self.unborn.clone())))
    }

    async fn reconcile(&self) -> Result<(), Fault> {
        // A run that goes on for weeks must not fill the disk.
        if self.looks.fetch_add(1, Ordering::Relaxed) % TRIM_EVERY == TRIM_EVERY - 1 {
            self.site.trim().await.map_err(|it| it.fault)?;
        }
        self.site.reconcile(&self.branch, &self.memory).await.map_err(|it| it.fault)
    }

    async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String, Fault> {
        let sides = [base.clone(), candidate.clone()];
        // Held meanwhile, so that a reviewer waits for the diff that is being made ahead.
        let mut last = self.last_diff.lock().await;
        let diff = match last.take() {
            Some((same, diff)) if same == sides => diff,
            _ => self.site.repo.diff(base, candidate).await?,
        };
        Ok(last.insert((sides, diff)).1.clone())
    }

    async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Moved, Fault> {
        let repo = &self.site.repo;
        Ok(match repo.rebase(base, candidate, onto).await? {
            Rebased::Clean(work) if repo.changes(onto, &work).await?.is_empty() => Moved::Absorbed,
            Rebased::Clean(work) => Moved::Clean(work),
            Rebased::Conflict(files) => Moved::Conflict(files),
        })
    }

    async fn find(&self, round: &Id) -> Result<Option<Sha>, Fault> {
        let checkpoints = self.site.repo.checkpoints(&self.branch, SEARCH_DEPTH).await?;
        Ok(checkpoints.into_iter().find(|it| it.round == round.as_str()).map(|it| it.commit))
    }

    async fn land(&self, delivery: &Delivery) -> Result<Delivered, Fault> {
        let mut landing = self.checkpoint(delivery)?;
        landing.held = self.held(&delivery.base, &delivery.candidate).await?;
        // With more jobs, the planner could be in that slot.
        let show = |commit: &Sha| {
            if self.is_alone() {
                self.expect(View::Read(commit));
            }
        };
        Ok(match self.site.repo.land_telling(&landing, show).await? {
            // Work on a live system, in a project whose records are not committed.
            Landed::Nothing if self.hand.is_some() => Delivered::At(delivery.base.clone()),
            Landed::At(checkpoint) => {
                // Both only tidy up, and must not hide that the work has landed.
                let _ = self.note(&delivery.base, &checkpoint);
                let _ = self.site.repo.unpark(delivery.task.as_str()).await;
                Delivered::At(checkpoint)
            }
            Landed::Moved => Delivered::Overtaken,
            Landed::Obstructed(why) => Delivered::Obstructed(why),
            _ => Delivered::Obstructed("it changes nothing".into()),
        })
    }

    async fn park(&self, delivery: &Delivery) -> Result<String, Fault> {
        let mut landing = self.landing(&delivery.base, &delivery.message);
        landing.code = Some(delivery.candidate.clone());
        self.site.repo.park(&landing, delivery.task.as_str()).await?;
        Ok(format!("omh/{}", delivery.task))
    }

    async fn keep(&self, name: &str, work: &Sha) -> Result<String, Fault> {
        Ok(self.site.repo.keep(&format!("work/{name}"), work).await?)
    }

    async fn close(&self, message: &str) -> Result<(), Fault> {
        // On another branch, the folder is not this one's to write.
        self.tip().await?;
        self.write_views()?;
        self.commit_own(message, &[]).await?.map(drop)
    }
}
