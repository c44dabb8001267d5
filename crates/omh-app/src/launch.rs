//! A run that is ready to go, and what follows its loop where the work is for a pull request.

use omh_core::{Goal, Outcome};
use omh_engine::{Budget, Engine, Notification, Notifier, Position, RunReport};
use omh_forge::{Ending, PullRequestWork};
use omh_status::Banner;
use omh_workspace::{Error, Result, Workspace};

use crate::app::App;
use crate::notify::Notify;
use crate::options::RunOptions;

/// A run that is ready to go. No other can start while it exists.
pub struct Launch {
    /// What it is about to do.
    pub banner: Banner,
    pub(crate) app: App,
    pub(crate) engine: Engine,
    pub(crate) workspace: Workspace,
    pub(crate) goal: Option<Goal>,
    /// What it was told, with the lock.
    pub(crate) options: RunOptions,
    pub(crate) pull_request: Option<PullRequestWork>,
    /// State that lasts only as long as the run.
    pub(crate) scratch: Option<tempfile::TempDir>,
}

impl Launch {
    /// The engine, whose retriever, router, memory or clock can be replaced before it runs.
    pub fn engine_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }

    pub(crate) async fn run_for(&mut self, work: &PullRequestWork) -> Result<RunReport> {
        let (mut earlier, mut ending) = (None, work.before_work().await?);
        let mut report = loop {
            // Where the pull request has ended, the loop is to start no round.
            self.engine.budget.rounds =
                if ending.is_some() { Some(0) } else { self.engine.budget.rounds };
            let mut report = self.engine.run(self.goal.take()).await.map_err(Error::refusal)?;
            spend(&mut self.engine.budget, &report);
            add(&mut report, earlier.take());
            if ending.is_none() && !report.outcome.is_done() {
                work.tell_of(report.outcome, &report.pending, &report.summary).await;
                break report;
            }
            ending = if ending.is_some() {
                ending
            } else {
                work.after_work(self.options.watched_label.is_some()).await
            };
            match ending.take() {
                Some(ending) => break self.end(report, ending)?,
                None => earlier = Some(report),
            }
        };
        report.next = work.with_command(&report.next);
        self.notify(&report).await;
        Ok(report)
    }

    fn end(
        &self,
        mut report: RunReport,
        Ending { outcome, reason, next, url }: Ending,
    ) -> Result<RunReport> {
        let is_worded = report.reply != report.summary && outcome.is_none();
        report.summary = report.summary.replacen(&report.reason, &reason, 1);
        report.reply = if is_worded {
            format!("{}\n\n{reason}", report.reply)
        } else {
            report.summary.clone()
        };
        let has_goal = self.banner.goal.is_some()
            || self.workspace.checkout.project.shared_ledger()?.is_for_issue;
        report.outcome = outcome.unwrap_or(if has_goal {
            Outcome::MissionComplete
        } else {
            Outcome::QueueEmpty
        });
        (report.reason, report.next, report.pull_request) = (reason, next, url);
        Position::note_end(
            &self.workspace.checkout.state,
            report.outcome,
            &report.reason,
            &report.next,
        )?;
        Ok(report)
    }

    async fn notify(&self, report: &RunReport) {
        let notifier = Notify { workspace: self.workspace.clone(), tells_of_end: true };
        if let Some(mut end) = Notification::of_end(
            report.outcome,
            self.workspace.name(),
            &report.summary,
            &report.next,
        ) {
            (end.pending, end.cost_usd) = (report.pending.clone(), report.cost_usd);
            notifier
                .notify(&end)
                .await
                .unwrap_or_else(|it| self.workspace.checkout.notice(it.to_string()));
        }
    }
}

/// Takes what a loop has used out of `budget`. A daily one counts the day's records by itself.
fn spend(budget: &mut Budget, report: &RunReport) {
    budget.rounds = budget.rounds.map(|it| it.saturating_sub(report.rounds));
    if !budget.daily {
        *budget = budget.after(&report.usage);
    }
}

/// Counts what an `earlier` loop did in `report`.
pub(crate) fn add(report: &mut RunReport, earlier: Option<RunReport>) {
    let Some(earlier) = earlier else { return };
    report.checkpoints.splice(..0, earlier.checkpoints);
    report.rounds += earlier.rounds;
    report.usage += earlier.usage;
    report.cost_usd += earlier.cost_usd;
}
