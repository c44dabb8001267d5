//! The merge with which the gated workflow ends.

use std::path::PathBuf;
use std::sync::Arc;

use omh_core::text::{code_span, one_line, shorten};
use omh_core::{CheckResult, CheckStatus, Fault, Goal, GoalMode, Manifest, Sha};
use omh_engine::{Checkpoints, Verifier, verdict_on};
use omh_git::{Landed, Rebased};
use omh_project::Paper;
use serde::{Deserialize, Serialize};

use crate::disk::remove;
use crate::error::{Error, Result};
use crate::gated::{BRANCHES, RECORD};
use crate::site::Site;
use crate::workplace::Workplace;
use crate::{App, versioned};

/// What `omh ship` did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Shipped {
    /// The goal.
    pub goal: Goal,
    /// The branch that received the work.
    pub branch: String,
    /// The merge commit.
    pub checkpoint: Sha,
}

/// Work that has passed its evaluation.
pub(crate) struct Shipment {
    pub(crate) goal: Goal,
    pub(crate) branch: String,
    pub(crate) tip: Sha,
}

/// Why the latest `omh ship` failed, which stands until either side has a new commit.
#[derive(Serialize, Deserialize)]
struct Refusal {
    head: Option<Sha>,
    work: Sha,
    cause: String,
    cure: String,
}

impl Shipment {
    pub(crate) fn title(&self) -> String {
        format!("Merge: {}", shorten(&one_line(&self.goal.text), 90))
    }

    pub(crate) fn message(&self) -> String {
        format!("{}\n\nOmh-Goal: {}\n", self.title(), self.goal.id)
    }
}

pub(crate) fn refused(cause: &str, cure: impl Into<String>) -> Fault {
    Fault::new(format!("Nothing was shipped: {cause}."), cure)
}

impl App {
    /// Merges the gated work that has passed its evaluation into the branch that is checked out.
    pub async fn ship(&self) -> Result<Shipped> {
        self.only_in_person("ship")?;
        let site = self.site().await?;
        let site = Site { project: site.checkout(), ..site };
        let _lock = site.lock().await?;
        let (repo, target) = (&site.repo, site.current_branch().await.map_err(Error::refusal)?);
        let Some(branch) = repo.branches(BRANCHES).await?.pop().filter(|it| *it != target) else {
            let cure = "Run it on the branch that should receive the work, after `omh evaluate`.";
            return Err(Error::usage("There is no gated work to ship to this branch.", cure));
        };
        let settings = self.settings(&Manifest::default(), Some(&site))?;
        let (launcher, settings) = (self.sandbox(&settings)?, settings.merged);
        let desk = site.open_desk(&branch).await?;
        let work = self.workplace(desk, branch.clone(), settings.clone(), launcher.clone()).await?;
        let goal = work.evaluated_goal().await?;

        site.project.retire_papers(&goal.id)?;
        work.site.project.copy_papers(&site.project)?;
        work.close(RECORD).await?;
        let place =
            Arc::new(self.workplace(site.clone(), target.clone(), settings, launcher).await?);
        place.close(RECORD).await?;
        let shipment = Shipment { goal, tip: work.tip().await?, branch };
        let publisher = self.publisher(&place);
        let merged = if publisher.uses_pull_requests() {
            publisher.ship(&shipment).await
        } else {
            place.ship(&shipment).await
        };
        site.keep_refusal(&shipment, merged.as_ref().err()).await;
        let checkpoint = merged?;

        if repo.delete_branch(&shipment.branch, &shipment.tip).await?
            && work.site.has_private_desk()
        {
            remove(work.site.project.dir())?;
        }
        if let Err(fault) = self.checkpoints(&place).close(RECORD).await {
            self.notice(fault.to_string());
        }
        Ok(Shipped { goal: shipment.goal, branch: target, checkpoint })
    }
}

impl Site {
    /// What keeps the work at `tip`, which was evaluated at `evaluated`, from being shipped.
    pub(crate) async fn unshippable(&self, evaluated: &Sha, tip: &Sha) -> Result<Option<Fault>> {
        if let Some(fault) = self.outdated(evaluated, tip).await? {
            return Ok(Some(fault));
        }
        let (refusal, head) =
            (versioned::read::<Refusal>(&self.refusal()), self.repo.head().await?);
        let standing = refusal.filter(|it| it.head == head && it.work == *tip);
        Ok(standing.map(|it| Fault::new(it.cause, it.cure)))
    }

    async fn outdated(&self, evaluated: &Sha, tip: &Sha) -> Result<Option<Fault>> {
        let has_changed = !self.repo.diff(evaluated, tip).await?.is_empty();
        let cause = "The work has changed since its evaluation, and cannot be shipped.";
        Ok(has_changed.then(|| Fault::new(cause, "Run `omh evaluate`.")))
    }

    /// The note must not hide how the merge went, so its own failure is of no account.
    async fn keep_refusal(&self, shipment: &Shipment, fault: Option<&Fault>) {
        let _ = match (fault.cloned(), self.repo.head().await) {
            (Some(Fault { cause, cure, .. }), Ok(head)) => {
                let work = shipment.tip.clone();
                versioned::write(&self.refusal(), &Refusal { head, work, cause, cure })
            }
            _ => remove(&self.refusal()),
        };
    }

    fn refusal(&self) -> PathBuf {
        self.state.join("unshipped.json")
    }
}

impl Workplace {
    /// The goal, if the code and the plan are still those that passed the evaluation.
    async fn evaluated_goal(&self) -> Result<Goal> {
        let cure = "`omh run --gated` goes on with it.";
        let ledger = self.site.project.ledger()?;
        let proven = ledger.proven.clone().filter(|it| it.0.mode == GoalMode::Gated);
        let (goal, commit) =
            proven.ok_or_else(|| refused("the work has not passed an evaluation", cure))?;
        let plan = self.site.checkout().paper(Paper::Plan)?;
        if plan.and_then(|it| verdict_on(&it, &ledger)) != Some(true) {
            return Err(refused("the plan has changed since it was approved", cure).into());
        }
        match self.site.outdated(&commit, &self.tip().await?).await? {
            Some(fault) => Err(fault.into()),
            None => Ok(goal),
        }
    }

    async fn ship(self: &Arc<Self>, shipment: &Shipment) -> Result<Sha, Fault> {
        let (ours, merged) = self.verified_merge(shipment).await?;
        match self.site.repo.fast_forward(&self.branch, &ours, &merged).await? {
            Landed::At(_) | Landed::Nothing => Ok(merged),
            Landed::Obstructed(why) => Err(refused(&why, "Clear the way, then `omh ship`.")),
            Landed::Moved => Err(refused("the branch has just moved", "Run `omh ship` again.")),
        }
    }

    /// This branch's tip, and its merge with `shipment`, which breaks no check and is on no branch.
    pub(crate) async fn verified_merge(
        self: &Arc<Self>,
        shipment: &Shipment,
    ) -> Result<(Sha, Sha), Fault> {
        let (ours, theirs) = (self.tip().await?, &shipment.tip);
        let cure = format!(
            "Merge {} into {} and mend it there, then `omh evaluate` and `omh ship`.",
            self.branch, shipment.branch
        );
        let merged = match self.site.repo.merged(&ours, theirs, &shipment.message()).await? {
            Rebased::Clean(merged) => merged,
            Rebased::Conflict(files) => {
                let files = files.join(", ");
                return Err(refused(
                    &format!("the work conflicts with newer commits in {files}"),
                    cure,
                ));
            }
        };
        // Two sides that pass alone can fail together.
        if !self.diff(theirs, &merged).await?.is_empty() {
            let verifier = self.verifier();
            let passed_before =
                [verifier.audit(&ours, &[]).await?, verifier.audit(theirs, &[]).await?].concat();
            let is_broken = |check: &CheckResult| {
                let passed = |it: &CheckResult| {
                    it.command == check.command && it.status == CheckStatus::Passed
                };
                !passed(check) && (check.required || passed_before.iter().any(passed))
            };
            let results = verifier.audit(&merged, &shipment.goal.checks).await?;
            if let Some(CheckResult { command, status, .. }) = results.into_iter().find(is_broken) {
                let cause = format!("with the newer commits, {} {status}", code_span(&command));
                return Err(refused(&cause, cure));
            }
        }
        Ok((ours, merged))
    }
}
