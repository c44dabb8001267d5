//! The gated workflow's branch and its plan.

use jiff::Timestamp;
use omh_core::text::shorten;
use omh_core::{Ask, Goal, GoalMode};
use omh_engine::{Checkpoints, Gated, Stage, new_id};
use omh_git::{Landed, Rebased};
use omh_project::{Ledger, Paper};

use crate::error::{Error, Result};
use crate::modes::goes_on;
use crate::site::Site;
use crate::typed::typed_text;
use crate::workplace::Workplace;
use crate::{App, RunOptions};

pub(crate) const BRANCHES: &str = "omh/gated-";
pub(crate) const RECORD: &str = "chore: record the gated workflow\n";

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
            if gated_goal(&ledger).is_none_or(|it| goes_on(it, text.as_deref())) {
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
}
