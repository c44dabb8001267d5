//! The gated workflow's branch and its plan.

use jiff::Timestamp;
use omh_core::text::shorten;
use omh_core::{Ask, GoalMode};
use omh_engine::{Checkpoints, Gated, Stage, new_id};
use omh_git::{Landed, Rebased};
use omh_project::{Draft, Paper, Project};
use omh_workspace::{Checkout, Error, GATED_BRANCHES, Result, Workspace};

use crate::app::App;
use crate::typed::typed_text;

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
