//! Working through a forge's labelled issues as they come.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use omh_core::text::dollars;
use omh_core::{Fault, Outcome};
use omh_project::Ledger;
use omh_project::layout::ISSUE_BRANCHES;
use omh_workspace::{Error, ErrorKind, Result, Signals};
use serde::Serialize;

use crate::asking::{MORE_BUDGET, RETRY, ask};
use crate::branches::take_issue;
use crate::connection::Connection;
use crate::forge::{Issue, State};
use crate::proposal::{Progress, pause};
use crate::remotes::remote_for_pull_requests;
use crate::runner::{Funds, IssueRun, IssueRunner};
use crate::work::PullRequestWork;

/// How a watch ended.
#[derive(Clone, Debug, Serialize)]
pub struct Watched {
    /// Why it ended.
    pub outcome: Outcome,
    /// How many rounds it finished.
    pub rounds: u32,
    /// What it cost, as far as the agents report it.
    pub cost_usd: f64,
    /// How each issue last stood, by its number.
    pub issues: BTreeMap<u64, String>,
}

/// Takes each open issue that has a label to a pull request, and keeps up with those.
pub struct Watch<'a> {
    runner: &'a dyn IssueRunner,
    connection: Arc<Connection>,
    signals: Signals,
    label: &'a str,
    /// How each issue stood when a run on it yielded. No other starts until that changes.
    yielded: BTreeMap<u64, String>,
    /// The issues that are no longer listed, and have been tidied up after.
    tidied: BTreeSet<u64>,
    deadline: Option<Instant>,
    changed: Instant,
    report: Watched,
}

impl<'a> Watch<'a> {
    /// A watch on the issues that have `label`, which ends at the `deadline`.
    pub fn new(
        runner: &'a dyn IssueRunner,
        connection: Arc<Connection>,
        signals: Signals,
        label: &'a str,
        deadline: Option<Instant>,
    ) -> Self {
        let report = Watched {
            outcome: Outcome::Cancelled,
            rounds: 0,
            cost_usd: 0.0,
            issues: BTreeMap::new(),
        };
        let (yielded, tidied) = Default::default();
        Self {
            runner,
            connection,
            signals,
            label,
            yielded,
            tidied,
            deadline,
            changed: Instant::now(),
            report,
        }
    }

    /// Watches until it is stopped.
    pub async fn run(mut self) -> Result<Watched> {
        let label = self.label;
        self.signals
            .checkout
            .notice(format!("Watching for issues with the label {label}. `omh stop` ends this."));
        let mut complaint = String::new();
        loop {
            match self.look().await {
                Ok(Some(outcome)) => return Ok(Watched { outcome, ..self.report }),
                Ok(None) => complaint.clear(),
                // Bad settings or a missing agent stay so, where a forge that is down comes back.
                Err(error) if error.kind == ErrorKind::Usage => return Err(error),
                Err(error) if std::mem::replace(&mut complaint, error.to_string()) != complaint => {
                    self.signals.checkout.notice(format!("{error} omh keeps trying."));
                }
                Err(_) => {}
            }
            let left = self
                .deadline
                .map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return Ok(Watched { outcome: Outcome::BudgetExhausted, ..self.report });
            }
            if !self.signals.rest(pause(self.changed).max(Duration::from_secs(1)).min(left)).await {
                return Ok(self.report);
            }
        }
    }

    /// Sees to every issue once, and gives the outcome if the watch must end.
    async fn look(&mut self) -> Result<Option<Outcome>> {
        let Some(issues) = self.signals.unless_stopped(self.connection.labelled(self.label)).await
        else {
            return Ok(Some(Outcome::Cancelled));
        };
        let (mut issues, last, mut fault) = (issues?, self.runner.last_branch()?, None);
        // A round in flight is given up by a run on another branch.
        issues.sort_by_key(|it| Some(branch_of(it.number)) != last);
        for branch in self.signals.checkout.repo.branches(ISSUE_BRANCHES).await? {
            let number = branch[ISSUE_BRANCHES.len()..].parse().ok();
            if let Some(number) =
                number.filter(|number| issues.iter().all(|it| it.number != *number))
            {
                self.put_away(number).await?;
            }
        }
        for issue in issues {
            self.tidied.remove(&issue.number);
            match self.see_to(&issue).await {
                Ok(Some(outcome @ (Outcome::Cancelled | Outcome::Unsafe))) => {
                    return Ok(Some(outcome));
                }
                Ok(_) => {}
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        fault.map_or(Ok(None), Err)
    }

    async fn see_to(&mut self, issue: &Issue) -> Result<Option<Outcome>> {
        let (number, signals) = (issue.number, self.signals.clone());
        match signals.unless_stopped(self.has_work(number)).await.transpose()? {
            None => return Ok(Some(Outcome::Cancelled)),
            Some(false) => return Ok(None),
            Some(true) => {}
        }
        let Some(report) = self.work_on(number).await? else { return Ok(None) };
        (self.report.rounds, self.report.cost_usd) =
            (self.report.rounds + report.rounds, self.report.cost_usd + report.cost_usd);
        self.note(number, report.reason.lines().next().unwrap_or_default());
        Ok(Some(report.outcome))
    }

    /// Does all for the issue that needs no agent, and says whether one is needed.
    async fn has_work(&mut self, number: u64) -> Result<bool> {
        if self.ledger(number)?.latest_goal().is_none() {
            match self.connection.vouched_for(number, self.label).await? {
                Ok(issue) => drop(
                    take_issue(
                        &self.signals.checkout,
                        &remote_for_pull_requests(&self.signals.checkout, self.runner.settings())
                            .await?,
                        &self.connection,
                        &issue,
                    )
                    .await?,
                ),
                Err(why) => {
                    self.note(number, &format!("It is left alone, since {why}."));
                    return Ok(false);
                }
            }
        }
        let work = self.work(number).await?;
        let pull = work.proposal.find().await?.map(|it| it.state);
        let has_branch = self.signals.checkout.repo.tip(&branch_of(number)).await?.is_some();
        // The list of issues may be hours old.
        if pull != Some(State::Merged) && work.proposal.is_withdrawn().await? {
            return Ok(false);
        }
        if pull == Some(State::Closed) || pull == Some(State::Merged) && !has_branch {
            if work.proposal.refuses_more().await? {
                self.note(
                    number,
                    "It was opened again after its merge. Further work needs a new issue.",
                );
            }
            return Ok(false);
        }
        if self.ledger(number)?.goal.is_some() && pull != Some(State::Merged) || !has_branch {
            work.listen().await?;
            return Ok(self.yielded.get(&number) != Some(&self.standing(number)?));
        }
        let Some((progress, url)) = work.step().await? else { return Ok(true) };
        let state = match progress {
            Progress::Waiting(why) | Progress::Held(why) => format!("waits: {why}"),
            Progress::Merged => "is merged".into(),
            Progress::Empty | Progress::Withdrawn => "is not needed".into(),
            _ => "is open".into(),
        };
        self.note(
            number,
            format!("Its pull request {state}. {}", url.unwrap_or_default()).trim_end(),
        );
        Ok(false)
    }

    /// One run on the issue, unless the day's money is spent.
    async fn work_on(&mut self, number: u64) -> Result<Option<IssueRun>> {
        let Funds { limit, for_issue, today } = self.runner.funds(&self.ledger(number)?)?;
        if for_issue < 1e-9 {
            let why = format!("The issue's budget of {} is used up.", dollars(limit));
            ask(&self.work(number).await?.proposal, &[], [&why, MORE_BUDGET]).await?;
            self.note(number, &why);
            self.yielded.insert(number, self.standing(number)?);
            return Ok(None);
        }
        if today < 1e-9 {
            self.note(number, "It waits for midnight, UTC, since the day's budget is used up.");
            return Ok(None);
        }
        let time = self.deadline.map(|it| it.saturating_duration_since(Instant::now()));
        let report = self.runner.run(number, for_issue.min(today), time).await?;
        let is_limited = report.outcome == Outcome::BudgetExhausted;
        let is_late = self.deadline.is_some_and(|it| it <= Instant::now());
        // The next look tells of a limit of dollars, and that of the day passes by itself.
        if !is_limited || !is_late && report.billed_usd < for_issue.min(today) {
            self.yielded.insert(number, self.standing(number)?);
            if is_limited {
                ask(&self.work(number).await?.proposal, &[], [&report.summary, RETRY]).await?;
            }
        }
        Ok(Some(report))
    }

    /// Tidies up after an issue that is no longer listed, if a person has merged its work.
    async fn put_away(&mut self, number: u64) -> Result<(), Fault> {
        if !self.tidied.contains(&number) {
            let work = self.work(number).await?;
            if work.proposal.find().await?.is_some_and(|it| it.state == State::Merged) {
                work.step().await?;
                self.note(number, "Its pull request is merged.");
            }
            self.yielded.remove(&number);
            self.tidied.insert(number);
        }
        Ok(())
    }

    async fn work(&self, number: u64) -> Result<PullRequestWork, Error> {
        let mut work = self.runner.work(&branch_of(number)).await?;
        work.proposal.label = Some(self.label.into());
        Ok(work)
    }

    fn ledger(&self, number: u64) -> Result<Ledger> {
        Ok(self.signals.checkout.project.on_branch(&branch_of(number)).ledger()?)
    }

    /// All that a person can change to let the work on the issue go on.
    fn standing(&self, number: u64) -> Result<String> {
        let ledger = self.ledger(number)?;
        let own = ledger
            .tasks
            .iter()
            .filter(|it| it.task.goal.as_ref() == ledger.latest_goal().map(|it| &it.id));
        Ok(format!("{:?}", (ledger.latest_goal(), &ledger.pending, own.collect::<Vec<_>>())))
    }

    fn note(&mut self, number: u64, state: &str) {
        if self.report.issues.insert(number, state.into()).as_deref() != Some(state) {
            self.signals.checkout.notice(format!("Issue {number}: {state}"));
            self.changed = Instant::now();
        }
    }
}

fn branch_of(number: u64) -> String {
    format!("{ISSUE_BRANCHES}{number}")
}
