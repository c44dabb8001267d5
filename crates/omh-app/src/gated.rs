//! The gated workflow's branch, and the merge with which it ends.

use std::sync::Arc;

use jiff::Timestamp;
use omh_core::text::{code_span, one_line, shorten};
use omh_core::{Ask, CheckStatus, Goal, GoalMode, Manifest, Sha};
use omh_engine::{Checkpoints, Gated, Stage, Verifier, new_id, verdict_on};
use omh_git::{Landed, Rebased};
use omh_project::{Ledger, Paper};
use serde::Serialize;

use crate::disk::remove;
use crate::error::{Error, Result};
use crate::queue::typed_text;
use crate::site::Site;
use crate::workplace::Workplace;
use crate::{App, RunOptions};

const BRANCHES: &str = "omh/gated-";
const RECORD: &str = "chore: record the gated workflow\n";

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

/// The gated goal that is open, or proven and not yet shipped.
pub(crate) fn gated_goal(ledger: &Ledger) -> Option<&Goal> {
    let goal = ledger.goal.as_ref().or(ledger.proven.as_ref().map(|it| &it.0));
    goal.filter(|it| it.mode == GoalMode::Gated)
}

pub(crate) fn is_gated(branch: &str) -> bool {
    branch.starts_with(BRANCHES)
}

impl App {
    /// The text of `plan.md`, if there is one.
    pub async fn plan_page(&self) -> Result<Option<String>> {
        Ok(self.site().await?.checkout().paper(Paper::Plan)?.map(|it| it.text))
    }

    /// Writes a note into `plan.md` after its line `after`, which counts from 1. That voids an approval.
    pub async fn annotate_plan(&self, after: usize, note: &str) -> Result<()> {
        self.only_for_people("plan")?;
        Ok(self.site().await?.checkout().annotate(
            Paper::Plan,
            after,
            &typed_text("The note", note)?,
        )?)
    }

    /// The branch for a gated run on the goal `text`: the latest, unless the goal is another.
    /// With no goal at all, a person's own plan gives one.
    pub(crate) async fn gated_branch(
        &self,
        site: &Site,
        text: &mut Option<String>,
        options: &RunOptions,
    ) -> Result<String> {
        if let Some(branch) = site.repo.branches(BRANCHES).await?.pop() {
            let ledger = site.desk_of(&branch).await?.project.ledger()?;
            let is_same = |text: &String| {
                gated_goal(&ledger).is_none_or(|it| one_line(&it.text) == one_line(text))
            };
            if text.as_ref().is_none_or(is_same) {
                return Ok(branch);
            }
            self.notice(format!(
                "The work on the earlier gated goal stays on the branch {branch}."
            ));
        }
        if text.is_none() && site.project.ledger()?.goal.is_none() {
            let own = site.project.paper(Paper::Plan)?.filter(|it| it.goal.is_none());
            let own = own.filter(|_| options.stage != Some(Stage::Research)).ok_or_else(|| {
                let cure =
                    "Give one with `omh research \"…\"`, or write .omh/plans/plan.md yourself.";
                Error::usage("No goal is open.", cure)
            })?;
            *text = Some(format!("Carry out the plan: {}", shorten(own.title(), 200)));
        }
        Ok(format!("{BRANCHES}{}", &new_id('G', Timestamp::now()).as_str()[2..]))
    }

    /// Merges the gated work that has passed its evaluation into the branch that is checked out.
    pub async fn ship(&self) -> Result<Shipped> {
        self.only_for_people("ship")?;
        let site = self.site().await?;
        let site = Site { project: site.checkout(), ..site };
        let _lock = site.lock().await?;
        let (repo, target) = (&site.repo, site.current_branch().await.map_err(Error::refusal)?);
        let Some(branch) = repo.branches(BRANCHES).await?.pop().filter(|it| *it != target) else {
            let cure = "Run it on the branch that should receive the work, after `omh evaluate`.";
            return Err(Error::usage("There is no gated work to ship to this branch.", cure));
        };
        let settings = self.settings(&Manifest::default(), site.manifest()?)?.merged;
        let launcher = self.launcher(&settings)?;
        let desk = site.open_desk(&branch).await?;
        let work = self.workplace(desk, branch.clone(), settings.clone(), launcher.clone()).await?;
        let goal = work.evaluated_goal().await?;

        site.project.retire_papers(&goal.id)?;
        work.site.project.copy_papers(&site.project)?;
        work.close(RECORD).await?;
        let place =
            Arc::new(self.workplace(site.clone(), target.clone(), settings, launcher).await?);
        place.close(RECORD).await?;
        let theirs = work.tip().await?;
        let checkpoint = place.merge(&branch, &theirs, &goal).await?;

        if repo.delete_branch(&branch, &theirs).await? && work.site.has_private_desk() {
            remove(work.site.project.dir())?;
        }
        if let Err(fault) = self.checkpoints(&place).close(RECORD).await {
            self.notice(fault.to_string());
        }
        Ok(Shipped { goal, branch: target, checkpoint })
    }
}

impl Site {
    async fn desk_of(&self, branch: &str) -> Result<Self> {
        let is_checked_out = self.repo.branch().await?.is_some_and(|it| it == branch);
        if is_checked_out { Ok(self.clone()) } else { self.open_desk(branch).await }
    }

    /// What a person approves is the plan as they have it now.
    pub(crate) fn as_it_stands(&self, ask: &Ask, is_granted: bool) -> Result<Ask> {
        let Ask::Plan { .. } = ask else { return Ok(ask.clone()) };
        let plan = self.checkout().paper(Paper::Plan)?;
        let plan =
            plan.ok_or_else(|| Error::usage("The plan is gone.", "`omh plan` writes one."))?;
        plan.tasks()?;
        if is_granted && !plan.notes.is_empty() {
            let cure = "`omh plan` has them addressed; or take them out.";
            return Err(Error::usage("The plan has notes that nobody has addressed.", cure));
        }
        Ok(Ask::Plan { digest: plan.digest })
    }
}

impl Workplace {
    /// What the engine needs for this branch. Until code is written on it, it follows the checkout's.
    pub(crate) async fn gated(&self, stage: Option<Stage>) -> Result<Gated> {
        let (repo, tip) = (&self.site.repo, self.tip().await?);
        let head = repo.head().await?.unwrap_or_else(|| tip.clone());
        let mut base = repo.fork_point(&head, &tip).await?.unwrap_or_else(|| tip.clone());
        if self.diff(&base, &tip).await?.is_empty() && !self.diff(&base, &head).await?.is_empty() {
            self.close(RECORD).await?;
            let tip = self.tip().await?;
            if let Rebased::Clean(merged) =
                repo.merged(&tip, &head, "chore: take in newer commits\n").await?
                && let Landed::At(_) = repo.fast_forward(&self.branch, &tip, &merged).await?
            {
                Site { project: self.site.checkout(), ..self.site.clone() }
                    .open_desk(&self.branch)
                    .await?;
                base = head;
            }
        }
        let mut gated = Gated::new(self.site.checkout(), base);
        gated.stage = stage;
        Ok(gated)
    }

    /// The goal, if the code and the plan are still those that passed the evaluation.
    async fn evaluated_goal(&self) -> Result<Goal> {
        let refused = |cause: &str, cure: &str| {
            Error::failure(format!("Nothing was shipped: {cause}."), cure)
        };
        let ledger = self.site.project.ledger()?;
        let Some((goal, commit)) = ledger.proven.clone().filter(|it| it.0.mode == GoalMode::Gated)
        else {
            return Err(refused(
                "the work has not passed an evaluation",
                "`omh run --gated` goes on with it.",
            ));
        };
        let plan = self.site.checkout().paper(Paper::Plan)?;
        if plan.and_then(|it| verdict_on(&it, &ledger)) != Some(true) {
            return Err(refused(
                "the plan has changed since it was approved",
                "`omh run --gated` goes on with it.",
            ));
        }
        if !self.diff(&commit, &self.tip().await?).await?.is_empty() {
            return Err(refused(
                "the work has changed since its evaluation",
                "Run `omh evaluate`.",
            ));
        }
        Ok(goal)
    }

    async fn merge(self: &Arc<Self>, branch: &str, theirs: &Sha, goal: &Goal) -> Result<Sha> {
        let (repo, ours) = (&self.site.repo, self.tip().await?);
        let refused = |cause: String| {
            let cure = format!(
                "Merge {} into {branch} and mend it there, then `omh evaluate` and `omh ship`.",
                self.branch
            );
            Error::failure(format!("Nothing was shipped: {cause}."), cure)
        };
        let message =
            format!("Merge: {}\n\nOmh-Goal: {}\n", shorten(&one_line(&goal.text), 90), goal.id);
        let merged = match repo.merged(&ours, theirs, &message).await? {
            Rebased::Clean(merged) => merged,
            Rebased::Conflict(files) => {
                return Err(refused(format!(
                    "the work conflicts with newer commits in {}",
                    files.join(", ")
                )));
            }
        };
        // Two sides that pass alone can fail together.
        if !self.diff(theirs, &merged).await?.is_empty() {
            let verifier = self.verifier();
            let passed_before =
                [verifier.audit(&ours, &[]).await?, verifier.audit(theirs, &[]).await?].concat();
            let is_broken = |check: &omh_core::CheckResult| {
                let passed = |it: &omh_core::CheckResult| {
                    it.command == check.command && it.status == CheckStatus::Passed
                };
                !passed(check) && (check.required || passed_before.iter().any(passed))
            };
            if let Some(check) =
                verifier.audit(&merged, &goal.checks).await?.into_iter().find(is_broken)
            {
                return Err(refused(format!(
                    "with the newer commits, {} {}",
                    code_span(&check.command),
                    check.status
                )));
            }
        }
        match repo.fast_forward(&self.branch, &ours, &merged).await? {
            Landed::At(_) | Landed::Nothing => Ok(merged),
            Landed::Obstructed(why) => Err(Error::failure(
                format!("Nothing was shipped: {why}."),
                "Clear the way, then `omh ship`.",
            )),
            Landed::Moved => {
                Err(Error::failure("The branch has just moved.", "Run `omh ship` again."))
            }
        }
    }
}
