//! One branch on its way through a pull request.

use std::sync::Arc;
use std::time::Duration;

use omh_core::text::{code_span, head_and_tail, one_line, shorten};
use omh_core::{Fault, MergePolicy, Sha};
use omh_git::{Rebased, Remote};
use omh_workspace::{Checkpoints, Workspace};

use crate::checks::Verdict;
use crate::connection::Connection;
use crate::description::Work;
use crate::follow::catch_up;
use crate::forge::{Check, PullRequest, State, Thread};
use crate::merge::Merged;
use crate::publisher::Publisher;
use crate::thread::mark;

const SETTLE: Duration = Duration::from_secs(60);
const CI_TIMEOUT: Duration = Duration::from_secs(3600);
const LOGS_READ: usize = 5;
const LONGEST_LOG: usize = 5000;

/// The work on a publisher's branch, as a pull request into `base`.
pub struct Proposal {
    /// What pushes the branch.
    pub publisher: Publisher,
    /// The forge.
    pub connection: Arc<Connection>,
    /// The branch that is to receive the work.
    pub base: String,
    /// The issue that the work closes.
    pub issue: Option<u64>,
    /// The label that the issue must still have for a pull request to be opened.
    pub label: Option<String>,
    /// Whether omh merges it, and how.
    pub merge: MergePolicy,
}

/// A failure that the work must be revised for.
#[derive(Clone, Debug)]
pub struct Feedback {
    /// What tells it from every other.
    pub key: String,
    /// What has failed.
    pub subject: String,
    /// What that printed.
    pub output: String,
}

/// How far a proposal has come.
#[derive(Clone, Debug)]
pub enum Progress {
    /// The branch has nothing that its base lacks.
    Empty,
    /// The pull request is open, and merging it is left to a person.
    Open,
    /// It may go on by itself, and waits for this reason.
    Waiting(String),
    /// It cannot go on until a person acts, for this reason.
    Held(String),
    /// A hook or a check has refused the work.
    Failed(Vec<Feedback>),
    /// There is none, and its issue has been closed or has lost its label.
    Withdrawn,
    /// Someone has closed the pull request.
    Closed,
    /// It is merged, by omh or by a person and in any way.
    Merged,
}

impl Proposal {
    /// The work.
    pub fn workspace(&self) -> &Workspace {
        &self.publisher.workspace
    }

    /// How long a run waits for CI.
    pub fn patience(&self) -> Duration {
        self.workspace().tools().settings.timeouts.ci.map_or(CI_TIMEOUT, Into::into)
    }

    /// The pull request, if one was ever opened.
    pub async fn find(&self) -> Result<Option<PullRequest>, Fault> {
        self.connection.forge.find([self.workspace().name(), &self.base]).await
    }

    /// Takes every step that can be taken now, and gives the pull request's address if there is one.
    pub async fn advance(&self) -> Result<(Progress, Option<String>), Fault> {
        let (found, remote) = (self.find().await?, self.publisher.require_remote().await?);
        let url = found.as_ref().map(|it| it.url.clone());
        match &found {
            Some(pull) if pull.state == State::Closed => return Ok((Progress::Closed, url)),
            Some(pull) if pull.base != self.base => {
                let why = format!(
                    "it now goes into {}, and the work was verified for {}",
                    pull.base, self.base
                );
                return Ok((Progress::Held(why), url));
            }
            Some(pull) if pull.state == State::Merged => {
                return Ok((self.after_merge(pull, &remote).await?, url));
            }
            _ => {}
        }
        let (repo, branch) = (&self.workspace().checkout.repo, self.workspace().name());
        catch_up(repo, &remote, branch).await?;
        let (base, tip) = (self.base_tip(&remote).await?, self.workspace().branch.tip().await?);
        // A squash or a rebase leaves commits here whose changes the base has.
        if found.is_none()
            && (repo.is_ancestor(&tip, &base).await?
                || repo.changed_files(&base, &tip).await?.is_empty())
        {
            return Ok((Progress::Empty, None));
        }
        if found.is_none() && self.is_withdrawn().await? {
            return Ok((Progress::Withdrawn, None));
        }
        if found.as_ref().is_none_or(|it| it.head != tip)
            && let Err(refusal) = self.publisher.push(&remote, branch, &tip).await?
        {
            let (key, subject) =
                (format!("failed-{}-hook", tip.short()), "the pre-push hook".into());
            return Ok((
                Progress::Failed(vec![Feedback { key, subject, output: refusal.message }]),
                url,
            ));
        }
        let pull = self.put_up(found, &base, &tip).await?;
        Ok((self.settle(&pull, [&base, &tip]).await?, Some(pull.url)))
    }

    /// Closes the issue of a merged pull request if the forge has not, and deletes the branch there.
    pub async fn tidy(&self) -> Result<(), Fault> {
        if let Some((issue, pull)) = self.issue.zip(self.find().await?) {
            let (forge, thread) = (&self.connection.forge, Thread::Issue(issue));
            // With the comment there, it is a person who has opened the issue again.
            if !self.connection.conversation(thread).await?.has("merged") {
                if forge.issue(issue).await?.is_open {
                    // The token of a fork's owner may not, and then the issue is left to its people.
                    let _ = forge.close(issue).await;
                }
                self.connection
                    .post_once(thread, "merged", &format!("The work is merged: {}", pull.url))
                    .await?;
            }
        }
        let (remote, tip) =
            (self.publisher.require_remote().await?, self.workspace().branch.tip().await?);
        // A branch that is left behind harms nothing.
        let _ = remote.delete_branch(self.workspace().name(), &tip).await;
        Ok(())
    }

    /// Whether more has been asked on the open issue since its work was merged. The issue is told
    /// that this takes a new one.
    pub async fn refuses_more(&self) -> Result<bool, Fault> {
        let Some(issue) = self.issue else { return Ok(false) };
        let said = self.connection.conversation(Thread::Issue(issue)).await?.comments;
        let is_asked = said.iter().any(|(_, earlier)| earlier.iter().any(|it| it == "merged"))
            && self.connection.forge.issue(issue).await?.is_open;
        if is_asked {
            let text = "omh makes one pull request for an issue, and this one's is merged. Open a new issue for further work.";
            self.connection.post_once(Thread::Issue(issue), "reopened", text).await?;
        }
        Ok(is_asked)
    }

    /// A person may have merged it while a revision was under way.
    async fn after_merge(&self, pull: &PullRequest, remote: &Remote) -> Result<Progress, Fault> {
        let (repo, tip) = (&self.workspace().checkout.repo, self.workspace().branch.tip().await?);
        let base = self.base_tip(remote).await?;
        let is_whole = pull.description.contains(&mark(tip.as_str()))
            || repo.is_ancestor(&tip, &base).await?
            || match repo.merged(&base, &tip, "Merge\n").await? {
                Rebased::Clean(merged) => repo.changed_files(&base, &merged).await?.is_empty(),
                Rebased::Conflict(_) => false,
            };
        let why = format!(
            "it was merged without the latest revision, which is kept on {}",
            self.workspace().name()
        );
        Ok(if is_whole { Progress::Merged } else { Progress::Held(why) })
    }

    /// Whether the issue has been closed, or has lost its label.
    pub async fn is_withdrawn(&self) -> Result<bool, Fault> {
        let Some(number) = self.issue else { return Ok(false) };
        let issue = self.connection.forge.issue(number).await?;
        Ok(!issue.is_open || self.label.as_ref().is_some_and(|it| !issue.has(it)))
    }

    /// The tip of the base where the pull request goes. A remote that lacks that branch gets it.
    async fn base_tip(&self, remote: &Remote) -> Result<Sha, Fault> {
        if let Some(tip) = self.connection.target(remote).await?.tip(&self.base).await? {
            return Ok(tip);
        }
        let lacking = || {
            Fault::new(
                format!("The remote has no branch {}.", self.base),
                "Push it, then run omh again.",
            )
        };
        let tip = self.workspace().checkout.repo.tip(&self.base).await?.ok_or_else(lacking)?;
        self.publisher.push(remote, &self.base, &tip).await?.map_err(crate::push::refused)?;
        Ok(tip)
    }

    /// Opens the pull request, or brings its description up to date.
    async fn put_up(
        &self,
        found: Option<PullRequest>,
        base: &Sha,
        tip: &Sha,
    ) -> Result<PullRequest, Fault> {
        let (forge, marked) = (&self.connection.forge, mark(tip.as_str()));
        if let Some(pull) = found.clone().filter(|it| it.description.contains(&marked)) {
            return Ok(pull);
        }
        let work = Work::on(self.workspace(), base).await?;
        let description = format!("{}\n\n{marked}", work.description(self.issue));
        let Some(pull) = found else {
            let pull = forge
                .open([self.workspace().name(), &self.base], &work.title(), &description)
                .await?;
            self.workspace().checkout.notice(format!("Opened {}", pull.url));
            return Ok(pull);
        };
        forge.describe(pull.number, &description).await.map(|()| pull)
    }

    async fn settle(&self, pull: &PullRequest, [base, tip]: [&Sha; 2]) -> Result<Progress, Fault> {
        if pull.head != *tip {
            return Ok(Progress::Waiting("it does not show the latest commit yet".into()));
        }
        let quiet = self
            .workspace()
            .tools()
            .settings
            .timeouts
            .settle
            .map_or(SETTLE.min(self.patience() / 2), Into::into);
        Ok(match self.connection.verdict(pull, quiet).await? {
            Verdict::Failed(checks) => Progress::Failed(self.failures(&checks, tip).await),
            _ if self.merge == MergePolicy::Never => Progress::Open,
            Verdict::Unsettled(why) => Progress::Waiting(why),
            Verdict::Stopped(why) => Progress::Held(why),
            Verdict::Passed => {
                let merging = crate::merge::merge(
                    &self.publisher,
                    &self.connection,
                    pull,
                    (&self.base, base),
                    self.merge,
                );
                match merging.await? {
                    Merged::Yes => Progress::Merged,
                    Merged::Later(why) => Progress::Waiting(why),
                    Merged::No(why) => Progress::Held(why),
                }
            }
        })
    }

    async fn failures(&self, checks: &[Check], tip: &Sha) -> Vec<Feedback> {
        let mut failures = Vec::new();
        for Check { name, summary, log, .. } in checks {
            let log = match log.as_ref().filter(|_| failures.len() < LOGS_READ) {
                Some(address) => self.connection.forge.log(address).await.unwrap_or_default(),
                None => String::new(),
            };
            let name = shorten(&one_line(name), 100);
            // Masked before the cut, which could leave a part that no longer looks like a secret.
            let output = omh_validator::redact(&format!("{}\n{log}", summary.trim())).into_owned();
            failures.push(Feedback {
                key: format!("failed-{}-{name}", tip.short()),
                subject: format!("the CI check {}", code_span(&name)),
                output: head_and_tail(output.trim(), LONGEST_LOG),
            });
        }
        failures
    }
}

/// The pause before the next look at a forge, which grows while nothing has happened `since`.
pub(crate) fn pause(since: std::time::Instant) -> Duration {
    (since.elapsed() / 4).clamp(Duration::from_millis(250), Duration::from_secs(60))
}
