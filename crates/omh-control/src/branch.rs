//! Which branch a run goes on with, and where its work is done.

use omh_core::text::one_line;
use omh_core::{Fact, GoalMode, Outcome, TaskState};
use omh_engine::{Position, Stage};
use omh_status::Account;
use omh_workspace::{Checkout, Editor, Error, GATED_BRANCHES, Result, STATE_BRANCH, is_gated};

use crate::gated::gated_branch;

/// What a person has said of where and how a run works.
pub struct Wish {
    /// How the goal is pursued.
    pub mode: GoalMode,
    /// The one step of the gated workflow to take.
    pub stage: Option<Stage>,
    /// The branch for the checkpoints.
    pub branch: Option<String>,
    /// Whether the executor works in the checkout.
    pub in_place: bool,
    /// Whether the executor is the person's own agent.
    pub interactive: bool,
}

/// The branch to commit to. A named one that does not exist starts where a remote has it, or else
/// where the checkout is.
pub async fn branch(checkout: &Checkout, text: &mut Option<String>, wish: &Wish) -> Result<String> {
    let repo = &checkout.repo;
    let named = match (wish.mode, &wish.branch) {
        (GoalMode::Gated, Some(branch)) if !is_gated(branch) => {
            return Err(Error::usage(
                "Gated work gets a branch of its own.",
                "Leave --branch out.",
            ));
        }
        (_, Some(branch)) => Some(branch.clone()),
        (GoalMode::Gated, None) => Some(gated_branch(checkout, text, wish.stage).await?),
        _ if wish.in_place || wish.interactive => None,
        _ if text.is_some() => same_gated_goal(checkout, text.as_deref()).await?,
        _ => unfinished_branch(checkout).await?,
    };
    // A person may switch branches between any two looks, so a name is never traded for `HEAD`.
    let (branch, is_aside) = match named {
        Some(name) if repo.branch().await?.as_ref() != Some(&name) => (name, true),
        Some(name) => {
            checkout.refuse_operation().await.map(|()| (name, false)).map_err(Error::refusal)?
        }
        None => (checkout.current_branch().await.map_err(Error::refusal)?, false),
    };
    if branch == STATE_BRANCH {
        return Err(Error::usage(
            "The branch omh-state holds only omh's state.",
            "Work on another.",
        ));
    }
    if repo.tip(&branch).await?.is_none()
        && let Some(start) = repo.fetched(&branch).await?.pop().or(repo.head().await?)
    {
        repo.create_branch(&branch, &start).await.map_err(Error::refusal)?;
    }
    if !wish.interactive {
        checkout.set_side_branch(Some(&*branch).filter(|_| is_aside))?;
    }
    Ok(branch)
}

/// The gated branch whose goal has these words. Saying them again must not get round its approval.
async fn same_gated_goal(checkout: &Checkout, text: Option<&str>) -> Result<Option<String>> {
    let Some(branch) = checkout.repo.branches(GATED_BRANCHES).await?.pop() else { return Ok(None) };
    let ledger = checkout.project.on_branch(&branch).ledger()?;
    Ok(ledger.gated_goal().is_some_and(|it| it.is_meant_by(text)).then_some(branch))
}

/// Another branch on which a run with no goal goes on: that of an unfinished `--branch` run, or,
/// with nothing to do here, that of an open goal.
async fn unfinished_branch(checkout: &Checkout) -> Result<Option<String>> {
    let (account, position) =
        (Account::of(checkout.clone()).await?, Position::read(&checkout.state)?);
    let current = checkout.repo.branch().await?.unwrap_or_default();
    let here = checkout.project.on_branch(&current).ledger()?;
    let has_tasks =
        here.tasks.iter().any(|it| it.state == TaskState::Ready && it.task.goal.is_none());
    let is_unfinished = account.is_side_branch
        && checkout.side_branch().is_some()
        && !position.outcome.is_some_and(Outcome::is_done);
    // A person's own tasks have no place on a gated branch.
    let mut branch = account.branch.filter(|it| is_unfinished && !(has_tasks && is_gated(it)));
    if branch.is_none() && position.clone().goal_on(&current, here.goal).is_none() {
        let mut goals: Vec<_> = here.elsewhere.into_iter().collect();
        goals.sort_by_key(|it| (Some(&it.0) == position.branch.as_ref(), it.1.id.clone()));
        let Some((other, goal)) = goals.pop() else { return Ok(None) };
        let (repo, text) = (&checkout.repo, one_line(&goal.text));
        let is_here = repo.tip(&other).await?.is_some();
        if is_here && !has_tasks {
            branch = Some(other);
        } else if is_here || is_gated(&other) || !repo.fetched(&other).await?.is_empty() {
            checkout
                .notice(format!("`omh run --branch {other}` goes on with the goal there: {text}"));
        } else if !current.is_empty() {
            checkout
                .notice(format!("The branch {other} is gone, so its goal goes on here: {text}"));
            checkout.record(Fact::Inherit(other), Some(&current))?;
        }
    }
    let say = |it| checkout.notice(format!("Going on with the unfinished run on the branch {it}."));
    Ok(branch.inspect(|it| say(it.clone())))
}

/// Who works in the checkout, if anybody. A round in flight goes on where it began.
pub fn editor(checkout: &Checkout, position: &Position, wish: &Wish) -> Result<Option<Editor>> {
    if wish.interactive {
        return Ok(Some(Editor::Person));
    }
    let has_begun = position.round().is_some_and(|(_, round)| !round.attempts.is_empty());
    let began_in_place = has_begun && checkout.has_edits(Editor::Executor);
    if began_in_place && !wish.in_place {
        checkout.notice("The unfinished round was begun in place, so this run works in place.");
    } else if has_begun && !began_in_place && wish.in_place {
        let cure = "Finish it with `omh run --max-rounds 1`, or drop its task.";
        return Err(Error::usage("A round that was not begun in place is unfinished.", cure));
    }
    Ok((began_in_place || wish.in_place).then_some(Editor::Executor))
}
