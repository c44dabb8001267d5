//! The gated workflow's branch, its plan, and the merge with which it ends.

use jiff::Timestamp;
use omh_core::text::shorten;
use omh_core::{Ask, Fact, Fault, Goal, GoalMode, Manifest, Sha};
use omh_engine::{Checkpoints, Gated, Stage, new_id, verdict_on};
use omh_git::{Landed, Rebased};
use omh_project::{Draft, Paper, Project};
use omh_workspace::{Checkout, Error, GATED_BRANCHES, Result, Shipment, Workspace, not_shipped};
use serde::Serialize;

use crate::app::App;
use crate::checkout::record;
use crate::options::goes_on;
use crate::typed::typed_text;
use crate::wiring::{checkpoints, publisher};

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

impl App {
    /// The text of `plan.md`, if there is one.
    pub async fn plan_page(&self) -> Result<Option<String>> {
        Ok(self.plan_draft().await?.map(|it| it.text))
    }

    /// The same with its notes.
    pub async fn plan_draft(&self) -> Result<Option<Draft>> {
        Ok(self.account().await?.checkout.project.paper(Paper::Plan)?)
    }

    /// Rewords the plan's note with this `index`, or with no text removes it.
    pub async fn change_plan_note(&self, index: usize, note: Option<&str>) -> Result<()> {
        let checkout = self.account_to_change("plan").await?.checkout;
        let note = note.map(|it| typed_text("The note", it)).transpose()?;
        checkout.project.change_note(Paper::Plan, index, note.as_deref())?;
        self.save(&checkout).await;
        Ok(())
    }

    /// Writes a note into `plan.md` after its line `after`, which counts from 1. That voids an approval.
    pub async fn annotate_plan(&self, after: usize, note: &str) -> Result<()> {
        let checkout = self.account_to_change("plan").await?.checkout;
        checkout.project.annotate(Paper::Plan, after, &typed_text("The note", note)?)?;
        self.save(&checkout).await;
        Ok(())
    }

    /// Merges the gated work that has passed its evaluation into the branch that is checked out.
    pub async fn ship(&self) -> Result<Shipped> {
        self.only_in_person("ship")?;
        let checkout = self.account_to_change("ship").await?.checkout;
        let _lock = checkout.lock().await?;
        let (repo, target) =
            (&checkout.repo, checkout.current_branch().await.map_err(Error::refusal)?);
        let Some(branch) = repo.branches(GATED_BRANCHES).await?.pop().filter(|it| *it != target)
        else {
            let cure = "Run it on the branch that should receive the work, after `omh evaluate`.";
            return Err(Error::usage("There is no gated work to ship to this branch.", cure));
        };
        let shipment = evaluated(&checkout, branch).await?;
        let settings = self.settings(&Manifest::default(), Some(&checkout))?;
        let workspace =
            self.workspace(&checkout, &target, &settings, self.sandbox(&settings)?, None).await?;
        let publisher = publisher(&workspace);
        let merged = match publisher.uses_pull_requests() {
            true => publisher.ship(&shipment).await,
            false => merge(&workspace, &shipment).await,
        };
        checkout.keep_refusal(&shipment, merged.as_ref().err()).await;
        let checkpoint = merged?;

        checkout.project.retire_papers(&shipment.goal.id)?;
        repo.delete_branch(&shipment.branch, &shipment.tip).await?;
        record(&checkout, Fact::Inherit(shipment.branch), Some(&target))?;
        if let Err(fault) = checkpoints(&workspace).save().await {
            self.notice(fault.to_string());
        }
        Ok(Shipped { goal: shipment.goal, branch: target, checkpoint })
    }
}

/// The branch for a gated run on the goal `text`: the latest, unless the goal is another.
/// With no goal at all, a person's own plan gives one.
pub(crate) async fn gated_branch(
    checkout: &Checkout,
    text: &mut Option<String>,
    stage: Option<Stage>,
) -> Result<String> {
    let here =
        checkout.project.on_branch(&checkout.repo.branch().await?.unwrap_or_default()).ledger()?;
    // A clone knows the branch from the records before it has it.
    let mut known = checkout.repo.branches(GATED_BRANCHES).await?;
    known.extend(
        here.elsewhere.into_iter().filter(|it| it.1.mode == GoalMode::Gated).map(|it| it.0),
    );
    if let Some(branch) = known.into_iter().max() {
        let ledger = checkout.project.on_branch(&branch).ledger()?;
        // A run that was killed early has its goal only in the journal.
        let is_last = checkout.side_branch().as_ref() == Some(&branch);
        if ledger.gated_goal().map_or(is_last, |it| goes_on(it, text.as_deref())) {
            return Ok(branch);
        }
        checkout
            .notice(format!("The work on the earlier gated goal stays on the branch {branch}."));
    }
    if text.is_none() {
        let own = checkout.project.paper(Paper::Plan)?.filter(|it| it.goal.is_none());
        let own = own.filter(|_| stage != Some(Stage::Research));
        let own = own.map(|it| format!("Carry out the plan: {}", shorten(it.title(), 200)));
        let cure = "Give one with `omh research \"…\"`, or write .omh/plans/plan.md yourself.";
        *text = Some(
            here.goal
                .map(|it| it.text)
                .or(own)
                .ok_or_else(|| Error::usage("No goal is open.", cure))?,
        );
    }
    Ok(format!("{GATED_BRANCHES}{}", &new_id('G', Timestamp::now()).as_str()[2..]))
}

/// What a person approves is the plan as they have it now.
pub(crate) fn as_it_stands(project: &Project, ask: &Ask, is_granted: bool) -> Result<Ask> {
    let Ask::Plan { .. } = ask else { return Ok(ask.clone()) };
    let plan = project.paper(Paper::Plan)?;
    let plan = plan.ok_or_else(|| Error::usage("The plan is gone.", "`omh plan` writes one."))?;
    plan.tasks()?;
    if is_granted && !plan.notes.is_empty() {
        let cure = "`omh plan` has them addressed; or take them out.";
        return Err(Error::usage("The plan has notes that nobody has addressed.", cure));
    }
    Ok(Ask::Plan { digest: plan.digest })
}

/// What the engine needs for a gated branch. Until code is written on it, it follows the checkout's.
pub(crate) async fn gated(workspace: &Workspace, stage: Option<Stage>) -> Result<Gated> {
    let (repo, tip) = (&workspace.checkout.repo, workspace.branch.tip().await?);
    let head = repo.head().await?.unwrap_or_else(|| tip.clone());
    let mut base =
        repo.fork_point(&head, std::slice::from_ref(&tip)).await?.unwrap_or_else(|| tip.clone());
    if repo.diff(&base, &tip).await?.is_empty() && !repo.diff(&base, &head).await?.is_empty() {
        let moved = match base == tip {
            true => Rebased::Clean(head.clone()),
            false => repo.merged(&tip, &head, "chore: take in newer commits\n").await?,
        };
        if let Rebased::Clean(moved) = moved
            && let Landed::At(_) = repo.fast_forward(workspace.name(), &tip, &moved).await?
        {
            base = head;
        }
    }
    let mut gated = Gated::new(base);
    gated.stage = stage;
    Ok(gated)
}

/// The work on `branch`, if its code and its plan are still those that passed the evaluation.
async fn evaluated(checkout: &Checkout, branch: String) -> Result<Shipment> {
    let refused = |why| Error::from(not_shipped(why, "`omh run --gated` goes on with it."));
    let ledger = checkout.project.on_branch(&branch).ledger()?;
    let proven = ledger.proven.clone().filter(|it| it.0.mode == GoalMode::Gated);
    let ((goal, commit), tip) = proven
        .zip(checkout.repo.tip(&branch).await?)
        .ok_or_else(|| refused("the work has not passed an evaluation"))?;
    if checkout.project.paper(Paper::Plan)?.and_then(|it| verdict_on(&it, &ledger)) != Some(true) {
        return Err(refused("the plan has changed since it was approved"));
    }
    match checkout.outdated(&commit, &tip).await? {
        Some(fault) => Err(fault.into()),
        None => Ok(Shipment { goal, branch, tip }),
    }
}

async fn merge(workspace: &Workspace, shipment: &Shipment) -> Result<Sha, Fault> {
    let (ours, merged) = workspace.verified_merge(shipment).await?;
    match workspace.checkout.repo.fast_forward(workspace.name(), &ours, &merged).await? {
        Landed::At(_) | Landed::Nothing => Ok(merged),
        Landed::Obstructed(why) => Err(not_shipped(&why, "Clear the way, then `omh ship`.")),
        Landed::Moved => Err(not_shipped("the branch has just moved", "Run `omh ship` again.")),
    }
}
