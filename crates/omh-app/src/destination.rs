//! The branch of work that is for a pull request, and the forge that it goes to.

use std::sync::Arc;

use jiff::Timestamp;
use omh_core::{Fact, Fault, Integration, TaskState};
use omh_engine::new_id;
use omh_forge::{Connection, Issue, IssueRef, approved_remote, catch_up};
use omh_git::Remote;
use omh_project::layout::ISSUE_BRANCHES;
use omh_workspace::{
    Checkout, Error, PULL_REQUEST_BRANCHES, Result, is_for_pull_request, is_gated,
};

use crate::app::App;
use crate::checkout::record;
use crate::modes;
use crate::options::{RunOptions, goes_on};
use crate::settings::Settings;
use crate::wiring::approval;

impl App {
    /// The branch to commit to. Where that is for a pull request, `options` gains the forge, and
    /// this and the checkout that is given back have its token for git.
    pub(crate) async fn choose_branch(
        &mut self,
        mut checkout: Checkout,
        settings: &Settings,
        text: &mut Option<String>,
        options: &mut RunOptions,
    ) -> Result<(Checkout, String)> {
        if let Some(issue) =
            options.issue.as_deref().map(str::parse).transpose().map_err(Error::refusal)?
        {
            let connection = self.connect(&mut checkout, settings, Some(&issue), options).await?;
            let issue = match connection.forge.issue(issue.number).await {
                // A watch outlasts a forge that is down.
                Err(fault) if options.watched_label.is_some() => return Err(fault.into()),
                found => found.map_err(Error::refusal)?,
            };
            options.branch = Some(take_issue(&checkout, settings, &connection, &issue).await?);
        }
        let mut branch = modes::branch(&checkout, text, options).await?;
        let is_in_checkout = options.in_place || options.interactive;
        let needs_branch = settings.merged.integration == Some(Integration::PullRequest)
            && !is_gated(&branch)
            && !is_in_checkout;
        if is_for_pull_request(&branch) && !is_in_checkout {
            let issue = checkout
                .project
                .on_branch(&branch)
                .ledger()?
                .latest_goal()
                .and_then(|it| it.issue.as_ref()?.parse().ok());
            self.connect(&mut checkout, settings, issue.as_ref(), options).await?;
        } else if needs_branch {
            let connection = self.connect(&mut checkout, settings, None, options).await?;
            // If this fails, the pull request is checked together with those commits.
            let _ = catch_up(
                &checkout.repo,
                &connection.target(&remote(&checkout, settings).await?).await?,
                &branch,
            )
            .await;
            branch = branch_into(&checkout, &branch, text.as_deref()).await?;
            checkout.set_side_branch(Some(&branch))?;
        } else {
            options.connection = None;
        }
        Ok((checkout, branch))
    }

    /// The forge of the approved remote, which is reached only once.
    pub(crate) async fn connect(
        &mut self,
        checkout: &mut Checkout,
        settings: &Settings,
        issue: Option<&IssueRef>,
        options: &mut RunOptions,
    ) -> Result<Arc<Connection>> {
        let connection = match options.connection.take() {
            Some(connection) => connection,
            None => {
                let (remote, wanted) =
                    (remote(checkout, settings).await?, (settings.merged.forge, issue));
                let opened =
                    Connection::open(checkout, &remote, wanted, &self.env, self.plain_launcher());
                Arc::new(opened.await.map_err(Error::refusal)?)
            }
        };
        self.env.retain(|it| it.0 != omh_git::TOKEN);
        self.env.push((omh_git::TOKEN.into(), connection.token().into()));
        checkout.repo = self.find_checkout().await?.map_or(checkout.repo.clone(), |it| it.repo);
        Ok(options.connection.insert(connection).clone())
    }
}

async fn remote(checkout: &Checkout, settings: &Settings) -> Result<Remote> {
    let found = approved_remote(checkout, &settings.merged, approval(checkout))
        .await
        .map_err(Error::refusal)?;
    found
        .map_err(|cure| Error::usage("A pull request needs a remote that you have approved.", cure))
}

/// Makes the branch of `issue` and records its goal, unless that is done, and names the branch.
pub(crate) async fn take_issue(
    checkout: &Checkout,
    settings: &Settings,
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
        let (remote, base) = (remote(checkout, settings).await?, &connection.default_branch);
        let start = match remote.tip(&branch).await? {
            Some(pushed) => Some(pushed),
            None => connection.target(&remote).await?.tip(base).await?,
        };
        let start = start.ok_or_else(|| {
            Fault::new(format!("The remote has no branch {base}."), "Push it first.")
        })?;
        repo.create_branch(&branch, &start).await?;
    }
    if is_new {
        record(
            checkout,
            Fact::Goal(connection.goal(new_id('G', Timestamp::now()), issue).await?),
            Some(&branch),
        )?;
    }
    Ok(branch)
}

/// The branch whose pull request brings the goal `text`, or else the work at hand, into `base`.
async fn branch_into(checkout: &Checkout, base: &str, text: Option<&str>) -> Result<String> {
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
            (Some(goal), Some(_)) => goes_on(goal, text),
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
    if here.goal.is_some_and(|it| goes_on(&it, text)) {
        record(checkout, Fact::Inherit(base.into()), Some(&branch))?;
    }
    Ok(branch)
}
