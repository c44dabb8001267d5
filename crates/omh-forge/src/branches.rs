//! The branches of work that is for a pull request.

use jiff::Timestamp;
use omh_core::{Fact, Fault, TaskState};
use omh_git::Remote;
use omh_project::layout::ISSUE_BRANCHES;
use omh_workspace::{Checkout, Error, PULL_REQUEST_BRANCHES, Result, new_id};

use crate::connection::Connection;
use crate::forge::Issue;

/// Makes the branch of `issue` and records its goal, unless that is done, and names the branch.
pub async fn take_issue(
    checkout: &Checkout,
    remote: &Remote,
    connection: &Connection,
    issue: &Issue,
) -> Result<String> {
    let (repo, branch) = (&checkout.repo, format!("{ISSUE_BRANCHES}{}", issue.number));
    let is_new = checkout.project.on_branch(&branch).ledger()?.latest_goal().is_none();
    if is_new && !issue.is_open {
        return Err(Error::usage(
            format!("{} is closed.", issue.url),
            "Open it again to have it worked on.",
        ));
    }
    if repo.tip(&branch).await?.is_none() {
        let base = &connection.default_branch;
        let start = match remote.tip(&branch).await? {
            Some(pushed) => Some(pushed),
            None => connection.target(remote).await?.tip(base).await?,
        };
        let start = start.ok_or_else(|| {
            Fault::new(format!("The remote has no branch {base}."), "Push it first.")
        })?;
        repo.create_branch(&branch, &start).await?;
    }
    if is_new {
        checkout.record(
            Fact::Goal(connection.goal(new_id('G', Timestamp::now()), issue).await?),
            Some(&branch),
        )?;
    }
    Ok(branch)
}

/// The branch whose pull request brings the goal `text`, or else the work at hand, into `base`.
pub async fn branch_into(checkout: &Checkout, base: &str, text: Option<&str>) -> Result<String> {
    let (repo, prefix) = (&checkout.repo, format!("{PULL_REQUEST_BRANCHES}{base}/"));
    let here = checkout.project.on_branch(base).ledger()?;
    let has_tasks =
        here.tasks.iter().any(|it| it.state == TaskState::Ready && it.task.goal.is_none());
    for branch in repo
        .branches(&prefix)
        .await?
        .into_iter()
        .rev()
        .filter(|it| !it[prefix.len()..].contains('/'))
    {
        let ledger = checkout.project.on_branch(&branch).ledger()?;
        let is_it = match (ledger.latest_goal(), text) {
            (Some(goal), Some(_)) => goal.is_meant_by(text),
            (Some(_), None) => ledger.goal.is_some() || !has_tasks,
            (None, text) => text.is_none(),
        };
        if is_it {
            return Ok(branch);
        }
    }
    let branch = format!("{prefix}{}", &new_id('G', Timestamp::now()).as_str()[2..]);
    let start = repo.tip(base).await?.ok_or_else(|| {
        Error::usage(format!("The branch {base} has no commit."), "Commit something first.")
    })?;
    repo.create_branch(&branch, &start).await?;
    if here.goal.is_some_and(|it| it.is_meant_by(text)) {
        checkout.record(Fact::Inherit(base.into()), Some(&branch))?;
    }
    Ok(branch)
}
