//! The branch of work that is for a pull request, and the forge that it goes to.

use std::sync::Arc;

use omh_core::Integration;
use omh_forge::{
    Connection, IssueRef, PullRequestWork, branch_into, catch_up, remote_for_pull_requests,
    take_issue,
};
use omh_workspace::{Checkout, Error, Result, Workspace, is_for_pull_request, is_gated};

use crate::app::App;
use crate::options::RunOptions;
use crate::settings::Settings;
use crate::wiring::publisher;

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
            options.branch = Some(
                take_issue(
                    &checkout,
                    &remote_for_pull_requests(&checkout, &settings.merged).await?,
                    &connection,
                    &issue,
                )
                .await?,
            );
        }
        let mut branch = omh_control::branch(&checkout, text, &options.wish()).await?;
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
                &connection
                    .target(&remote_for_pull_requests(&checkout, &settings.merged).await?)
                    .await?,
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

    pub(crate) fn pull_request_work(
        &self,
        workspace: &Workspace,
        connection: Arc<Connection>,
    ) -> PullRequestWork {
        let signals = self.signals(&workspace.checkout);
        PullRequestWork::new(publisher(workspace), connection, Arc::new(self.clone()), signals)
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
                let (remote, wanted) = (
                    remote_for_pull_requests(checkout, &settings.merged).await?,
                    (settings.merged.forge, issue),
                );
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
