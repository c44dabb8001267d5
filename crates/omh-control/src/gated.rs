//! The gated workflow's branch, from its start to what may be shipped.

use jiff::Timestamp;
use omh_core::GoalMode;
use omh_core::text::shorten;
use omh_engine::{Checkpoints, Gated, Stage, new_id, verdict_on};
use omh_git::{Landed, Rebased};
use omh_project::Paper;
use omh_workspace::{Checkout, Error, GATED_BRANCHES, Result, Shipment, Workspace, not_shipped};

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
        if ledger.gated_goal().map_or(is_last, |it| it.is_meant_by(text.as_deref())) {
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

/// What the engine needs for a gated branch. Until code is written on it, it follows the checkout's.
pub async fn gated(workspace: &Workspace, stage: Option<Stage>) -> Result<Gated> {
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
pub async fn evaluated(checkout: &Checkout, branch: String) -> Result<Shipment> {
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
