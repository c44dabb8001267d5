//! The branch that receives checkpoints.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use omh_core::{Fault, Id, Sha};
use omh_git::{Claim, Landed, Landing, Rebased};
use omh_memory::Memory;
use tokio::sync::{Mutex, OnceCell};

use crate::checkout::Checkout;
use crate::disk::digest;
use crate::edits::Edits;
use crate::ports::{Checkpoints, Delivered, Delivery, Moved, TaskClaim};

/// How many checkpoints back a round that a crash or a person landed is looked for.
const SEARCH_DEPTH: usize = 200;
/// After about this many rounds, old transcripts and refs are dropped.
const TRIM_EVERY: usize = 200;
/// How long the user's own git may keep the branch from moving, as in a quick rebase.
const PATIENCE: Duration = Duration::from_secs(3);

/// The branch that receives checkpoints, whether it is checked out or not.
pub struct Branch {
    checkout: Checkout,
    name: String,
    memory: Arc<Memory>,
    /// Stands for the branch while it has no commit.
    unborn: Sha,
    /// The work in the checkout, if it is done there.
    edits: Option<Arc<Edits>>,
    /// How often it has been looked at between rounds.
    looks: AtomicUsize,
    /// Whether it has been seen with a commit.
    existed: AtomicBool,
    /// Set once the user's signer has been seen to work, or not to be needed.
    can_sign: OnceCell<Option<String>>,
    /// The claims that this run's jobs hold, which they share.
    claims: Mutex<BTreeMap<Id, Weak<Claim>>>,
}

impl Branch {
    pub(crate) fn new(
        checkout: Checkout,
        name: String,
        memory: Arc<Memory>,
        unborn: Sha,
        edits: Option<Arc<Edits>>,
    ) -> Self {
        let (looks, existed, can_sign, claims) = Default::default();
        Self { checkout, name, memory, unborn, edits, looks, existed, can_sign, claims }
    }

    pub(crate) fn landing(&self, parent: &Sha, message: &str) -> Landing {
        Landing::new(&self.name, Some(parent.clone()).filter(|it| *it != self.unborn), message)
    }

    /// The commit that `delivery` is to become.
    pub fn checkpoint(&self, delivery: &Delivery) -> Landing {
        let mut landing = self.landing(&delivery.base, &delivery.message);
        landing.code = Some(delivery.candidate.clone());
        landing
    }
}

#[async_trait]
impl Checkpoints for Branch {
    fn branch(&self) -> &str {
        &self.name
    }

    async fn tip(&self) -> Result<Sha, Fault> {
        Ok(self.checkout.repo.tip(&self.name).await?.unwrap_or_else(|| self.unborn.clone()))
    }

    async fn ready(&self) -> Result<(), Fault> {
        let (name, start) = (&self.name, Instant::now());
        if self.edits.is_some() && self.checkout.current_branch().await? != *name {
            let cause = format!("The checkout was switched away from the branch {name}.");
            return Err(Fault::new(
                cause,
                format!("Switch back to {name}, then `omh run` goes on."),
            ));
        }
        while let Some(why) = self.checkout.repo.obstacle(name).await? {
            if start.elapsed() > PATIENCE {
                let cure = "Finish what git is doing there, or remove a lock that no git holds. \
                            Then `omh run` goes on.";
                return Err(Fault::new(format!("Nothing can land on {name}: {why}."), cure));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let exists = self.checkout.repo.tip(name).await?.is_some();
        if self.existed.fetch_or(exists, Ordering::Relaxed) && !exists {
            let cause = format!("The branch {name} was renamed or deleted.");
            return Err(Fault::new(cause, "`omh run` goes on on the branch that you are on."));
        }
        self.can_sign.get_or_try_init(|| self.checkout.repo.check_signing()).await?;
        Ok(self.checkout.repo.mend_crossed_switch().await?)
    }

    async fn reconcile(&self) -> Result<(), Fault> {
        // A run that goes on for weeks must not fill the disk.
        if self.looks.fetch_add(1, Ordering::Relaxed) % TRIM_EVERY == TRIM_EVERY - 1 {
            self.checkout.trim().await?;
        }
        self.checkout.catch_up().await?;
        Ok(self.checkout.note_reverts(&self.name, &self.memory).await?)
    }

    async fn claim(&self, task: &Id) -> Result<Option<TaskClaim>, Fault> {
        let mut claims = self.claims.lock().await;
        claims.retain(|_, it| it.strong_count() > 0);
        if let Some(shared) = claims.get(task).and_then(Weak::upgrade) {
            return Ok(Some(shared));
        }
        let Some(claim) = self.checkout.repo.claim(task.as_str())?.map(Arc::new) else {
            return Ok(None);
        };
        claims.insert(task.clone(), Arc::downgrade(&claim));
        // Whoever had it may have finished it just now.
        self.checkout.catch_up().await?;
        Ok(Some(claim))
    }

    async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String, Fault> {
        Ok(self.checkout.repo.diff(base, candidate).await?)
    }

    async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Moved, Fault> {
        let repo = &self.checkout.repo;
        Ok(match repo.rebase(base, candidate, onto).await? {
            Rebased::Clean(work) if repo.changes(onto, &work).await?.is_empty() => Moved::Absorbed,
            Rebased::Clean(work) => Moved::Clean(work),
            Rebased::Conflict(files) => Moved::Conflict(files),
        })
    }

    async fn find(&self, round: &Id) -> Result<Option<Sha>, Fault> {
        let checkpoints = self.checkout.repo.checkpoints(&self.name, SEARCH_DEPTH).await?;
        Ok(checkpoints.into_iter().find(|it| it.round == round.as_str()).map(|it| it.commit))
    }

    async fn land(&self, delivery: &Delivery) -> Result<Delivered, Fault> {
        let (repo, mut landing) = (&self.checkout.repo, self.checkpoint(delivery));
        if let Some(edits) = &self.edits {
            landing.held = edits.held(&delivery.base, &delivery.candidate).await?;
        }
        let mut landed = repo.land(&landing).await?;
        // The user's git may have been at work for just that instant.
        for _ in 0..2 {
            if matches!(landed, Landed::Obstructed(_)) && self.ready().await.is_ok() {
                landed = repo.land(&landing).await?;
            }
        }
        Ok(match landed {
            Landed::At(checkpoint) => {
                // Both only tidy up, and must not hide that the work has landed.
                self.checkout.note_own_commit(&delivery.base, &checkpoint);
                let _ = repo.unpark(delivery.task.as_str()).await;
                Delivered::At(checkpoint)
            }
            Landed::Nothing => Delivered::Empty,
            Landed::Moved => Delivered::Overtaken,
            Landed::Obstructed(why) => Delivered::Obstructed(why),
        })
    }

    async fn park(&self, delivery: &Delivery) -> Result<String, Fault> {
        self.checkout.repo.park(&self.checkpoint(delivery), delivery.task.as_str()).await?;
        Ok(format!("omh/{}", delivery.task))
    }

    async fn keep(&self, name: &str, work: &Sha) -> Result<String, Fault> {
        Ok(self.checkout.repo.keep(&format!("work/{name}"), work).await?)
    }

    async fn protect(&self, job: &str, work: Option<&Sha>) -> Result<(), Fault> {
        let repo = &self.checkout.repo;
        // Worktrees share their refs.
        let name = format!("in-flight/{}-{job}", digest(repo.top().as_os_str().as_encoded_bytes()));
        Ok(match work {
            Some(work) => repo.keep(&name, work).await.map(drop),
            None => repo.release(&[name]).await,
        }?)
    }

    async fn save(&self) -> Result<(), Fault> {
        let project = &self.checkout.project;
        self.checkout.save().await.map_err(|it| {
            Fault::new(
                format!("omh's state is not on its branch yet. {}", it.fault.cause),
                it.fault.cure,
            )
        })?;
        project.write_views(&*project.shared_ledger()?)?;
        Ok(self.memory.write_views()?)
    }
}
