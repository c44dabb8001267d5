//! The commands that only read the records.

use omh_core::{Id, Manifest, Pending, Period};
use omh_engine::Permits;
use omh_status::{
    Account, FileDiff, Follower, Report, Review, RoundDetail, RoundSummary, Status, TaskView,
    Trends,
};
use omh_workspace::Result;

use crate::app::App;

impl App {
    /// Where the project stands.
    pub async fn status(&self) -> Result<Status> {
        let account = self.account().await?;
        account.status(self.own_requests(&account).await?).await
    }

    /// What happened in the last `period`, or else in the day that ends with the latest record.
    pub async fn report(&self, period: Option<Period>) -> Result<Report> {
        let account = self.account().await?;
        account.report(period, self.own_requests(&account).await?).await
    }

    /// At most `limit` finished rounds, newest first: the latest, or those before the round `before`.
    pub async fn log(&self, before: Option<&Id>, limit: usize) -> Result<Vec<RoundSummary>> {
        self.account().await?.log(before, limit).await
    }

    /// One round whole, finished or in flight.
    pub async fn show(&self, id: &str) -> Result<RoundDetail> {
        self.account().await?.show(id).await
    }

    /// The patch of a round's attempt, counted from 1, if this clone has it. Secrets are masked.
    pub async fn diff(&self, round: &str, attempt: usize) -> Result<Option<String>> {
        self.account().await?.diff(round, attempt).await
    }

    /// The files that a round's attempt changed, with what the gate has said of each.
    pub async fn review(&self, round: &str, attempt: usize) -> Result<Review> {
        self.account().await?.review(round, attempt).await
    }

    /// At most `limit` lines of that change to the file with these `paths`, the old and the new.
    pub async fn file_diff(
        &self,
        round: &str,
        attempt: usize,
        paths: &[&str],
        limit: usize,
    ) -> Result<FileDiff> {
        self.account().await?.file_diff(round, attempt, paths, limit).await
    }

    /// One of a round's [`prompts`](RoundDetail::prompts), as the role got it.
    pub async fn prompt_given(&self, round: &Id, name: &str) -> Result<String> {
        self.account().await?.prompt_given(round, name)
    }

    /// How the latest rounds went.
    pub async fn trends(&self) -> Result<Trends> {
        self.account().await?.trends()
    }

    /// Follows the project from the line after the one numbered `after`; 0 gives all that are kept.
    pub async fn follow(&self, after: u64) -> Result<Follower> {
        Ok(self.account().await?.follow(after))
    }

    /// The open tasks in queue order, or with `all` the finished ones too.
    pub async fn tasks(&self, all: bool) -> Result<Vec<TaskView>> {
        self.account().await?.tasks(all)
    }

    /// One task.
    pub async fn task(&self, id: &str) -> Result<TaskView> {
        self.account().await?.task(id)
    }

    /// The requests that only this machine knows.
    pub(crate) async fn own_requests(&self, account: &Account) -> Result<Vec<Pending>> {
        Ok(self.requests(&account.checkout, &Manifest::default()).await?.pending())
    }
}
