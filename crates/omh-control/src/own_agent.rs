//! Handing a task to a person's own agent, and taking its work from the checkout.

use omh_project::layout::QUEUE;
use std::path::Path;

use omh_core::{Fact, Finding, Objection, TaskState};
use omh_engine::{Assignment, Engine, JobId, Position, Submission};
use omh_workspace::{Checkout, Error, Result, Workspace};

/// The task to do, which stays the same until it is settled.
pub async fn next(engine: &Engine, workspace: &Workspace) -> Result<Assignment> {
    reopen_ticked(&workspace.checkout)?;
    let main = Position::read(&workspace.checkout.state)?;
    let given = main.goal.filter(|_| main.branch.as_deref() == Some(workspace.name()));
    let ledger = workspace.checkout.project.ledger()?;
    let known = ledger.goal.as_ref().or(ledger.proven.as_ref().map(|it| &it.0));
    let unrecorded = given.filter(|goal| known.is_none_or(|it| it.id < goal.id));
    engine.next(unrecorded).await.map_err(Error::refusal)
}

/// Has the work on that task verified. The paths in `include` start at `dir`.
pub async fn submit(
    engine: &Engine,
    workspace: &Workspace,
    dir: &Path,
    include: &[String],
) -> Result<Submission> {
    let position = Position::read_job(&workspace.checkout.state, JobId::Interactive)?;
    let Some(((id, round), edits)) = position.round().zip(workspace.edits.as_ref()) else {
        return Err(Error::usage("No task is being worked on.", "`omh next` gives one."));
    };
    let top = workspace.checkout.repo.top();
    let from_top = |path: &String| {
        let path = std::path::absolute(dir.canonicalize().ok()?.join(path)).ok()?;
        Some(path.strip_prefix(top).ok()?.to_str()?.to_owned())
    };
    let include: Option<Vec<_>> = include.iter().map(from_top).collect();
    edits
        .include(
            &include.ok_or_else(|| Error::usage("A path is outside the project.", "Check it."))?,
        )
        .await?;

    let mut findings = edits.moved_rules().await?;
    findings.extend(edits.capture(&round.base).await?.err().unwrap_or_default());
    if !findings.is_empty() {
        return Ok(Submission::refused(id.clone(), round.task.id.clone(), findings));
    }
    let was_ticked = reopen_ticked(&workspace.checkout)?;
    let mut submission = engine.submit().await?;
    if was_ticked && !submission.findings.is_empty() {
        let message = "The task's tick is undone: only work that passes is done.";
        submission.findings.push(Finding::new(Objection::HarnessFile, QUEUE, message));
    }
    Ok(submission)
}

/// Undoes a tick that the task of `next` has been given, and says whether there was one.
fn reopen_ticked(checkout: &Checkout) -> Result<bool> {
    let (position, ledger) =
        (Position::read_job(&checkout.state, JobId::Interactive)?, checkout.project.ledger()?);
    let standing = position.round().and_then(|(_, round)| ledger.task(&round.task.id));
    let Some(standing) = standing.filter(|it| it.state == TaskState::Done) else {
        return Ok(false);
    };
    let has_landed =
        standing.last_round.iter().filter_map(|id| checkout.project.record(id).ok()).any(
            |it| matches!(it.fact, Fact::Round(round) if round.verdict == omh_core::Verdict::Pass),
        );
    if has_landed || position.is_concluding() {
        return Ok(false);
    }
    checkout.record(Fact::Retry(standing.task.id.clone()), None)?;
    Ok(true)
}
