//! What the records say of the course that the work takes: approaches tried, and goals raised.

use jiff::Timestamp;
use omh_core::text::{one_line, shorten};
use omh_core::{
    Audit, Decision, Fact, Goal, Id, Plan, Record, Round, Scoring, Sha, Spending, Verdict,
    add_spending,
};
use serde::{Deserialize, Serialize};

const STRATEGIES_KEPT: usize = 12;
const SCORES_KEPT: usize = 200;

/// One branch's goal, and how far it has come. [`Ledger`](crate::Ledger) describes the fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Course {
    pub(crate) goal: Option<Goal>,
    pub(crate) audit: Option<Audit>,
    pub(crate) planned: Option<Timestamp>,
    pub(crate) covered: bool,
    pub(crate) base: Option<Sha>,
    pub(crate) own_milestones: Vec<String>,
    pub(crate) proven: Option<(Goal, Sha)>,
    pub(crate) evolution: Option<Evolution>,
    pub(crate) queued_plan: Option<String>,
    pub(crate) answers: Vec<Decision>,
    /// The requests that concern the goal, and no task.
    pub(crate) asked: Vec<Id>,
    pub(crate) spending: Spending,
}

impl Course {
    /// Counts what `record` has cost, if the goal has caused that.
    pub(super) fn charge(&mut self, record: &Record) {
        let own = self.latest_goal().map(|it| &it.id);
        let cause = match &record.fact {
            Fact::Round(round) => round.task.goal.as_ref(),
            Fact::Spent(spent) => spent.goal.as_ref(),
            _ => own,
        };
        if cause.is_some() && cause == own {
            add_spending(&mut self.spending, &record.spending);
        }
    }

    pub(super) fn latest_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().or(self.proven.as_ref().map(|it| &it.0))
    }
}

/// An approach that the planner took, and how it went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Strategy {
    /// The approach, or the titles of its tasks where the planner named none.
    pub text: String,
    /// Its tasks.
    pub tasks: Vec<Id>,
    /// How many rounds on them landed.
    pub landed: usize,
    /// How many attempts all rounds on them took.
    pub attempts: usize,
    /// Why the latest round that did not land failed.
    pub failure: Option<String>,
}

/// A goal that is raised each time that it is met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evolution {
    /// The goal that the person gave.
    pub origin: Goal,
    /// What the specialists said, once they have been asked.
    pub advice: Option<Vec<String>>,
    /// The latest rounds of scoring, oldest first.
    pub scores: Vec<Scoring>,
}

/// How far a milestone has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    /// The goal whose plan last named it.
    pub(crate) goal: Option<Id>,
    pub(crate) landed: usize,
    /// How many tasks had landed at its last audit.
    pub(crate) audited: usize,
    pub(crate) is_proven: bool,
}

pub(super) fn note_plan(strategies: &mut Vec<Strategy>, plan: &Plan) {
    if plan.tasks.is_empty() {
        return;
    }
    let titles = || plan.tasks.iter().map(|it| it.title.as_str()).collect::<Vec<_>>().join("; ");
    let text = shorten(&one_line(&plan.strategy.clone().unwrap_or_else(titles)), 300);
    let tasks = plan.tasks.iter().map(|it| it.id.clone()).collect();
    strategies.push(Strategy { text, tasks, ..Strategy::default() });
    strategies.drain(..strategies.len().saturating_sub(STRATEGIES_KEPT));
}

pub(super) fn note_round(strategies: &mut [Strategy], round: &Round) {
    if let Some(strategy) = strategies.iter_mut().rfind(|it| it.tasks.contains(&round.task.id)) {
        strategy.attempts += round.attempts.len();
        match round.verdict {
            Verdict::Pass => strategy.landed += 1,
            _ => strategy.failure = round.reason.as_deref().map(|it| shorten(it, 300)),
        }
    }
}

impl Evolution {
    pub(super) fn new(origin: Goal) -> Self {
        Self { origin, advice: None, scores: Vec::new() }
    }

    /// Whether `goal` is the first one, or the one that the last scoring raised it to.
    pub fn includes(&self, goal: &Id) -> bool {
        let raised = self.scores.last().and_then(|it| it.next.as_ref());
        self.origin.id == *goal || raised.is_some_and(|it| it.id == *goal)
    }

    pub(super) fn score(&mut self, scoring: &Scoring) {
        self.scores.push(scoring.clone());
        self.scores.drain(..self.scores.len().saturating_sub(SCORES_KEPT));
    }

    /// The raised goal that `decision` lets go ahead.
    pub(super) fn approved_by(&self, decision: &Decision) -> Option<Goal> {
        let waiting =
            self.scores.last().filter(|it| it.request.as_ref() == Some(&decision.request.id));
        waiting.filter(|_| decision.granted)?.next.clone()
    }
}
