//! What omh needs of a forge.

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{Fault, MergePolicy, Sha};

/// An issue.
#[derive(Clone, Debug)]
pub struct Issue {
    /// Its number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Its text.
    pub body: String,
    /// Who opened it.
    pub author: String,
    /// Whether it is open.
    pub is_open: bool,
    /// Its labels.
    pub labels: Vec<String>,
}

impl Issue {
    pub(crate) fn has(&self, label: &str) -> bool {
        self.labels.iter().any(|it| it.eq_ignore_ascii_case(label))
    }
}

/// Who put a label on an issue, and when.
#[derive(Clone, Debug)]
pub struct Labelling {
    /// Who.
    pub actor: String,
    /// When.
    pub at: Timestamp,
}

/// Where people comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thread {
    /// On the issue with this number.
    Issue(u64),
    /// On the pull request with this number.
    PullRequest(u64),
}

/// A comment or a review.
#[derive(Clone, Debug)]
pub struct Comment {
    /// What tells it from all others in the repository.
    pub key: String,
    /// Who wrote it.
    pub author: String,
    /// Its text.
    pub text: String,
    /// When it was written.
    pub at: Timestamp,
    /// The file and the line that it is on.
    pub place: Option<String>,
    /// For a review that stands, whether it approves or requests changes.
    pub approves: Option<bool>,
}

impl Comment {
    /// Its text without what it quotes, and with no secret or hidden character.
    pub fn own_words(&self) -> String {
        let lines: Vec<_> =
            self.text.lines().filter(|it| !it.trim_start().starts_with('>')).collect();
        omh_validator::visible(&omh_validator::redact(lines.join("\n").trim())).into_owned()
    }
}

/// What has become of a pull request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing yet.
    Open,
    /// It was closed without a merge.
    Closed,
    /// It was merged, squashed or rebased.
    Merged,
}

/// A pull request, which GitLab calls a merge request.
#[derive(Clone, Debug)]
pub struct PullRequest {
    /// Its number.
    pub number: u64,
    /// Its page.
    pub url: String,
    /// What has become of it.
    pub state: State,
    /// The branch that it goes into.
    pub base: String,
    /// Its latest commit.
    pub head: Sha,
    /// Its description.
    pub description: String,
}

/// How a check stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckState {
    /// It is queued or running.
    Running,
    /// It passed, was skipped, or is allowed to fail.
    Passed,
    /// It failed or timed out.
    Failed,
    /// It was cancelled or waits for a person, which says nothing of the work.
    Stopped,
}

/// A CI job or a commit status.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Check {
    /// Its name.
    pub name: String,
    /// How it stands.
    pub state: CheckState,
    /// What it says of itself, and where its page is.
    pub summary: String,
    /// The address of its log in the forge's API, if that has one.
    pub log: Option<String>,
}

/// What came of asking for a merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    /// It is merged.
    Done,
    /// The forge has yet to work out whether it can be.
    Later,
    /// The forge wants the branch to hold its base first.
    Behind,
    /// The forge's rules are not met, for this reason.
    Refused(String),
}

/// One repository on a forge, and the fork from which pull requests come, if that is another.
#[async_trait]
pub trait Forge: Send + Sync {
    /// The account that the token is of, unless it is an app's.
    async fn account(&self) -> Result<Option<String>, Fault>;

    /// The default branch of the repository at `path`, and the repository that it is a fork of.
    async fn repository(&self, path: &str) -> Result<(String, Option<String>), Fault>;

    /// Whether `user` is known to have write access.
    async fn can_write(&self, user: &str) -> Result<bool, Fault>;

    /// Open issues, among which are all that have `label`.
    async fn issues(&self, label: &str) -> Result<Vec<Issue>, Fault>;

    /// One issue.
    async fn issue(&self, number: u64) -> Result<Issue, Fault>;

    /// The last time that `label` was put on it.
    async fn labelling(&self, issue: u64, label: &str) -> Result<Option<Labelling>, Fault>;

    /// Whether its title or its text may have been edited at `since` or later.
    async fn is_edited(&self, issue: u64, since: Timestamp) -> Result<bool, Fault>;

    /// Closes it.
    async fn close(&self, issue: u64) -> Result<(), Fault>;

    /// Every comment there, with a pull request's reviews and their comments on lines.
    async fn comments(&self, thread: Thread) -> Result<Vec<Comment>, Fault>;

    /// Adds a comment.
    async fn post(&self, thread: Thread, text: &str) -> Result<(), Fault>;

    /// The pull request from the first branch, whatever has become of it. One that goes into the
    /// second comes before any other.
    async fn find(&self, branches: [&str; 2]) -> Result<Option<PullRequest>, Fault>;

    /// Opens one.
    async fn open(
        &self,
        branches: [&str; 2],
        title: &str,
        description: &str,
    ) -> Result<PullRequest, Fault>;

    /// Replaces its description.
    async fn describe(&self, pull: u64, description: &str) -> Result<(), Fault>;

    /// The latest run of each check of its head, and each that is yet to start.
    async fn checks(&self, pull: &PullRequest) -> Result<Vec<Check>, Fault>;

    /// The end of the log at a check's `address`.
    async fn log(&self, address: &str) -> Result<String, Fault>;

    /// Merges its head and nothing newer, unless the forge's rules forbid that. `how` is one way
    /// to merge, and `message` is for a squashed commit.
    async fn merge(
        &self,
        pull: &PullRequest,
        how: MergePolicy,
        message: &str,
    ) -> Result<Merge, Fault>;
}
