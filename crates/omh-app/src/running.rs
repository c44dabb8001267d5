//! Taking a run to its end.

use std::time::Duration;

use omh_core::{Outcome, TaskState};
use omh_engine::RunReport;
use omh_forge::PullRequestWork;
use omh_workspace::{Checkout, Error, Result};

use crate::launch::{Launch, add};
use crate::options::RunOptions;

impl Launch {
    /// Works until the goal is proven or the loop must yield. Work for a pull request goes on
    /// until that is open, or merged where omh is to merge it.
    pub async fn run(mut self) -> Result<RunReport> {
        if let Some(work) = &mut self.pull_request {
            work.proposal.label.clone_from(&self.options.watched_label);
        }
        let address = self.banner.workers.clone();
        let mut report = match self.pull_request.take() {
            None => self.engine.run(self.goal).await.map_err(Error::refusal),
            Some(work) if self.options.forever => self.run_forever(work).await,
            Some(work) => self.run_for(&work).await,
        }?;
        if let Some(address) = address {
            report.next =
                report.next.replace("`omh run`", &format!("`omh run --temporal {address}`"));
        }
        Ok(report)
    }

    /// Makes one pull request after another, each as soon as a person has given more to do.
    async fn run_forever(mut self, mut work: PullRequestWork) -> Result<RunReport> {
        let (mut earlier, whole, started) = (None, self.engine.budget, std::time::Instant::now());
        loop {
            let mut report = self.run_for(&work).await?;
            add(&mut report, earlier.take());
            let checkout = self.workspace.checkout.clone();
            let look = || what_can_bring_work(&checkout);
            let is_late = || {
                !whole.daily && !whole.open_ended && started.elapsed() > Duration::from(whole.time)
            };
            let is_over = matches!(report.outcome, Outcome::Unsafe | Outcome::Cancelled)
                || report.outcome == Outcome::BudgetExhausted && !whole.daily;
            let (seen, tasks) = (look(), checkout.project.ledger()?.tasks);
            let has_more =
                report.outcome.is_done() && tasks.iter().any(|it| it.state == TaskState::Ready);
            while !is_over && !has_more && !is_late() && look() == seen {
                if !self.app.signals(&checkout).rest(Duration::from_millis(500)).await {
                    report.outcome = Outcome::Cancelled;
                    return Ok(report);
                }
            }
            if is_over || is_late() {
                report.outcome = if is_over { report.outcome } else { Outcome::BudgetExhausted };
                return Ok(report);
            }
            let left = self.engine.budget;
            self =
                Box::pin(self.app.start(RunOptions { goal: None, ..self.options.clone() })).await?;
            (self.engine.budget, earlier) = (if whole.daily { whole } else { left }, Some(report));
            let Some(next) = self.pull_request.take() else { return Box::pin(self.run()).await };
            work = next;
        }
    }
}

/// The records, the queue, the messages and the day, whose budget is new.
fn what_can_bring_work(checkout: &Checkout) -> impl PartialEq + use<> {
    let records = checkout.project.ledger().ok().map(|it| (it.latest, it.tasks));
    (records, checkout.inbox(), omh_core::day::day(jiff::Timestamp::now()))
}
