//! Seeing a branch's work through its pull request.

use std::sync::Arc;
use std::time::Instant;

use omh_core::{Fact, Fault, Integration, MergePolicy, Outcome, Pending};
use omh_project::layout::ISSUE_BRANCHES;
use omh_workspace::{Checkpoints, PULL_REQUEST_BRANCHES, Result, Signals};

use crate::asking::{MORE_BUDGET, RETRY, ask, tell_of_revision};
use crate::connection::Connection;
use crate::follow::catch_up;
use crate::forge::State;
use crate::listening::Decisions;
use crate::proposal::{Progress, Proposal, pause};
use crate::publisher::Publisher;
use crate::revising::revise_for_failures;

/// The work on one branch, and its pull request.
pub struct PullRequestWork {
    /// The branch, and where it is to go.
    pub proposal: Proposal,
    decisions: Arc<dyn Decisions>,
    signals: Signals,
}

/// How a run ends for the sake of its pull request.
pub struct Ending {
    /// With none, all is done.
    pub outcome: Option<Outcome>,
    /// Why it ends.
    pub reason: String,
    /// What to do next.
    pub next: String,
    /// The pull request.
    pub url: Option<String>,
}

impl PullRequestWork {
    /// The work on the branch of `publisher`.
    pub fn new(
        publisher: Publisher,
        connection: Arc<Connection>,
        decisions: Arc<dyn Decisions>,
        signals: Signals,
    ) -> Self {
        let workspace = &publisher.workspace;
        let (branch, settings) = (workspace.name(), &workspace.tools().settings);
        let issue = branch.strip_prefix(ISSUE_BRANCHES).and_then(|it| it.parse().ok());
        let base = branch.strip_prefix(PULL_REQUEST_BRANCHES).and_then(|it| it.rsplit_once('/'));
        let base = base.map_or(connection.default_branch.clone(), |it| it.0.into());
        let is_chosen = issue.is_none() && settings.integration == Some(Integration::PullRequest);
        let merge = settings.merge.unwrap_or(if is_chosen {
            MergePolicy::Auto
        } else {
            MergePolicy::Never
        });
        Self {
            decisions,
            signals,
            proposal: Proposal { publisher, connection, base, issue, label: None, merge },
        }
    }

    /// Takes in the comments that are new, and says whether there is work to do for them.
    pub async fn listen(&self) -> Result<bool> {
        self.proposal.listen(&*self.decisions).await
    }

    /// Takes in what people have said and pushed, unless the pull request has ended.
    pub async fn before_work(&self) -> Result<Option<Ending>> {
        if self.proposal.find().await?.is_some_and(|it| it.state != State::Open) {
            return Ok(self.after_work(true).await);
        }
        let workspace = self.proposal.workspace();
        catch_up(
            &workspace.checkout.repo,
            &self.proposal.publisher.require_remote().await?,
            workspace.name(),
        )
        .await?;
        self.listen().await.map(|_| None)
    }

    /// Brings the pull request as far as it goes, waiting for it unless the caller `watches`.
    /// With no ending, the work is to be revised.
    pub async fn after_work(&self, watches: bool) -> Option<Ending> {
        let checkout = &self.proposal.workspace().checkout;
        let waited = async {
            let start = Instant::now();
            loop {
                match self.step().await? {
                    Some((Progress::Waiting(why), url))
                        if !watches && start.elapsed() < self.proposal.patience() =>
                    {
                        checkout
                            .announce(format!("waiting for {}: {why}", url.unwrap_or_default()));
                        self.signals.rest(pause(start)).await;
                    }
                    Some((Progress::Merged, url)) if self.proposal.refuses_more().await? => {
                        let reason =
                            "The issue was opened again, but its one pull request is merged."
                                .into();
                        let next = "Open a new issue for further work.".into();
                        return Ok(Some(Ending {
                            outcome: Some(Outcome::Blocked),
                            reason,
                            next,
                            url,
                        }));
                    }
                    reached => return Ok::<_, Fault>(reached.map(|it| self.ending(it, watches))),
                }
            }
        };
        let (outcome, Fault { cause, cure, .. }) = match self.signals.unless_stopped(waited).await {
            Some(Ok(ending)) => return ending,
            Some(Err(fault)) => (Outcome::Blocked, fault),
            None => (
                Outcome::Cancelled,
                Fault::new("The run was stopped.", "`omh run` goes on where it stopped."),
            ),
        };
        Some(Ending { outcome: Some(outcome), reason: cause, next: cure, url: None })
    }

    /// One look at the pull request. It gives nothing where that has led to more work.
    pub async fn step(&self) -> Result<Option<(Progress, Option<String>)>, Fault> {
        let has_ended = self.proposal.find().await?.is_some_and(|it| it.state != State::Open);
        if !has_ended && self.listen().await? {
            return Ok(None);
        }
        let (mut progress, url) = self.proposal.advance().await?;
        if let Progress::Failed(failures) = &progress {
            let Err(why) = revise_for_failures(&self.proposal, failures)? else { return Ok(None) };
            progress = Progress::Held(why);
        }
        if !has_ended {
            tell_of_revision(&self.proposal).await?;
        }
        match &progress {
            Progress::Held(why) => {
                ask(
                    &self.proposal,
                    &[],
                    [
                        &format!("The pull request cannot go on: {why}."),
                        "omh goes on once someone has seen to that.",
                    ],
                )
                .await?
            }
            Progress::Empty if self.proposal.issue.is_some() => {
                ask(
                    &self.proposal,
                    &[],
                    ["The project already does what is asked, so nothing was changed.", RETRY],
                )
                .await?
            }
            Progress::Merged | Progress::Empty => self.put_away().await?,
            _ => {}
        }
        Ok(Some((progress, url)))
    }

    /// Ends the branch of work that is merged, or came to nothing.
    async fn put_away(&self) -> Result<(), Fault> {
        let (proposal, workspace) = (&self.proposal, self.proposal.workspace());
        let (checkout, branch) = (&workspace.checkout, workspace.name());
        if proposal.issue.is_none() {
            let target =
                proposal.connection.target(&proposal.publisher.require_remote().await?).await?;
            catch_up(&checkout.repo, &target, &proposal.base).await?;
            if checkout.project.shared_ledger()?.latest_goal().is_some() {
                checkout.record(Fact::Inherit(branch.into()), Some(&proposal.base))?;
            }
        }
        proposal.publisher.save().await?;
        proposal.tidy().await?;
        checkout.repo.delete_branch(branch, &workspace.branch.tip().await?).await?;
        checkout.set_side_branch(checkout.side_branch().as_deref().filter(|it| *it != branch))
    }

    fn ending(&self, (progress, url): (Progress, Option<String>), watches: bool) -> Ending {
        let (at, base) = (url.clone().unwrap_or_default(), &self.proposal.base);
        let (outcome, reason, next) = match progress {
            Progress::Merged => (
                None,
                format!("The work is merged into {base}: {at}"),
                "`omh log` shows the evidence.",
            ),
            Progress::Empty | Progress::Failed(_) => (
                None,
                format!("There is nothing that {base} lacks, so no pull request was opened."),
                "Give a goal with `omh run \"…\"`, or a task with `omh task add \"…\"`.",
            ),
            Progress::Waiting(why) if !watches => (
                Some(Outcome::Blocked),
                format!("{at} gave no result in time: {why}."),
                "`omh run` waits again, and `timeouts.ci` says how long. Or merge it yourself.",
            ),
            Progress::Open | Progress::Waiting(_) => (
                None,
                format!("The work is verified, and its pull request is open: {at}"),
                "Review it there. `omh run` then acts on comments and failed checks.",
            ),
            Progress::Held(why) => (
                Some(Outcome::Blocked),
                format!("The pull request cannot go on: {why}. {at}"),
                "See to that, or merge it yourself. Then `omh run` goes on.",
            ),
            Progress::Withdrawn => (
                Some(Outcome::Blocked),
                "No pull request was opened, since the issue was closed or has lost its label."
                    .into(),
                "The work is kept on its branch. Undo that, and `omh run` goes on.",
            ),
            Progress::Closed => (
                Some(Outcome::Blocked),
                format!("Someone has closed {at}"),
                "Open it again to have `omh run` go on with it, or delete its branch here.",
            ),
        };
        Ending { outcome, reason, next: self.with_command(next), url }
    }

    /// `next`, in which the command that goes on is the one for this work.
    pub fn with_command(&self, next: &str) -> String {
        self.proposal
            .issue
            .map_or(next.into(), |it| next.replace("`omh run`", &format!("`omh run --issue {it}`")))
    }

    /// Says on the forge why a run has yielded. The terminal says so too, so a failure is only noted.
    pub async fn tell_of(&self, outcome: Outcome, pending: &[Pending], summary: &str) {
        let how = match outcome {
            Outcome::BudgetExhausted => MORE_BUDGET,
            _ => RETRY,
        };
        // A watch knows which of its budgets is used up, and says so itself.
        let is_for_watch = how == MORE_BUDGET && self.proposal.label.is_some();
        if outcome != Outcome::Cancelled
            && !is_for_watch
            && let Err(fault) = ask(&self.proposal, pending, [summary, how]).await
        {
            self.proposal.workspace().checkout.notice(fault.to_string());
        }
    }
}
