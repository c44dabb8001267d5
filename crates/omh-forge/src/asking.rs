//! What omh says on an issue or a pull request when it needs someone, or has revised its work.

use omh_core::{Ask, Fault, Pending, TaskState};
use omh_workspace::disk::digest;

use crate::forge::Thread;
use crate::proposal::Proposal;
use crate::thread::as_text;

pub(crate) const LONGEST_COMMENT: usize = 3000;
pub(crate) const REVIEW_TASK: &str = "Act on ";
pub(crate) const HOW_TO_DECIDE: &str = "Reply with the one word `approve`, or with `deny` and why.";
/// How work goes on that has stopped.
pub(crate) const RETRY: &str =
    "A comment here from someone with write access has omh try again with what it says.";
/// The same where a budget has stopped it.
pub(crate) const MORE_BUDGET: &str = "It goes on when it is started with a higher limit.";

pub(crate) async fn threads(proposal: &Proposal) -> Result<Vec<Thread>, Fault> {
    let pull = proposal.find().await?.map(|it| Thread::PullRequest(it.number));
    Ok(proposal.issue.map(Thread::Issue).into_iter().chain(pull).collect())
}

/// What this machine lets its jobs do is decided on this machine.
pub(crate) fn is_for_forge(request: &&Pending) -> bool {
    !matches!(request.ask, Ask::Host { .. } | Ask::Setting { .. } | Ask::Remote { .. })
}

/// Posts the first of the `pending` requests, so that a reply is plainly to that one, or else `why`
/// the work has stopped and `how` it goes on.
pub(crate) async fn ask(
    proposal: &Proposal,
    pending: &[Pending],
    [why, how]: [&str; 2],
) -> Result<(), Fault> {
    let Some(&thread) = threads(proposal).await?.first() else { return Ok(()) };
    let (key, text) = match pending.iter().find(is_for_forge) {
        Some(Pending { id, ask, reason, .. }) => {
            let how = match ask {
                Ask::Question { .. } => "Your next comment here is taken as the answer.",
                _ => HOW_TO_DECIDE,
            };
            let asked =
                as_text(&format!("{ask}\n\n{}", reason.as_deref().unwrap_or_default()), 8000);
            (
                id.to_string(),
                format!("omh needs the word of someone with write access.\n\n{asked}\n\n{how}"),
            )
        }
        None => {
            let ledger = proposal.workspace().checkout.project.shared_ledger()?;
            let state = format!(
                "{:?}{:?}",
                why.lines().next(),
                ledger.latest_goal().map(|it| &it.feedback)
            );
            (
                format!("stopped-{}", digest(state.as_bytes())),
                format!("omh has stopped.\n\n{}\n\n{how}", as_text(why, 8000)),
            )
        }
    };
    proposal.connection.post_once(thread, &key, &text).await
}

/// Answers the comments for which the work was last revised, with the executor's account.
pub(crate) async fn tell_of_revision(proposal: &Proposal) -> Result<(), Fault> {
    let project = &proposal.workspace().checkout.project;
    let ledger = project.shared_ledger()?;
    let goal = ledger.latest_goal().map(|it| &it.id);
    let done = ledger.tasks.iter().filter(|it| {
        it.state == TaskState::Done
            && it.task.goal.as_ref() == goal
            && it.task.title.starts_with(REVIEW_TASK)
    });
    let Some(id) = done.filter_map(|it| it.last_round.as_ref()).max() else { return Ok(()) };
    let (record, threads) = (project.record(id)?, threads(proposal).await?);
    let said = record.round().and_then(|it| it.attempts.last()).filter(|it| !it.summary.is_empty());
    let said =
        said.map(|it| format!(" The agent says:\n\n{}", as_text(&it.summary, LONGEST_COMMENT)));
    let text = format!("omh has dealt with the latest comments.{}", said.unwrap_or_default());
    match threads.last() {
        Some(&thread) => {
            proposal.connection.post_once(thread, &format!("revised-{id}"), &text).await
        }
        None => Ok(()),
    }
}
