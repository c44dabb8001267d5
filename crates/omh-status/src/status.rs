//! Where the project stands. Nothing here runs a command of the project's, or grows with its age.

use jiff::Timestamp;
use omh_core::{
    Fault, Goal, GoalMode, Outcome, Pending, Role, Sha, Spending, WorkerStatus, add_spending,
};
use omh_engine::{Position, Signal, spent_today, verdict_on, waiting_messages};
use omh_project::{Ledger, Milestone, Paper};
use omh_workspace::{Result, is_for_pull_request, is_gated};
use serde::Serialize;

use crate::account::Account;
use crate::feed;
use crate::live::Live;
use crate::plan::PlanStatus;
use crate::rounds::RoundSummary;
use crate::tasks::TaskView;

const LATEST_ROUNDS: usize = 6;

/// Whether a loop is at work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunState {
    /// None is.
    Idle,
    /// One is.
    Running,
    /// One is held by a person.
    Paused,
    /// The last one was killed. `omh run` goes on.
    Interrupted,
}

/// Where the project stands.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// The project's name.
    pub name: String,
    /// Whether a loop is at work.
    pub state: RunState,
    /// The branch.
    pub branch: Option<String>,
    /// The open goal.
    pub goal: Option<Goal>,
    /// The latest goal, if it is proven and no other is open.
    pub proven: Option<Goal>,
    /// Whether that goal is a gated one whose work waits for `omh ship`.
    pub awaits_shipping: bool,
    /// Whether a gated goal's plan is approved as it stands.
    pub plan_approved: bool,
    /// Where the gated workflow's plan stands, if there is one.
    pub plan: Option<PlanStatus>,
    /// The latest goal, if it was proven and some of its work has since been reverted.
    pub reverted: Option<Goal>,
    /// What the latest goal has cost, in words.
    pub goal_cost: Option<String>,
    /// What a person has said, and no role has acted on yet.
    pub messages: Vec<String>,
    /// The mean of each scoring of a goal that evolves, oldest first.
    pub scores: Vec<f64>,
    /// The roadmap.
    pub milestones: Vec<Milestone>,
    /// The run in progress, or else the last one on this machine.
    pub run: Option<Live>,
    /// The workers of the run in progress.
    pub workers: Vec<WorkerStatus>,
    /// How many rounds the project has finished.
    pub rounds: usize,
    /// The latest of them, newest first.
    pub latest: Vec<RoundSummary>,
    /// A role that is being called.
    pub role: Option<Role>,
    /// The open tasks.
    pub tasks: Vec<TaskView>,
    /// What waits for a person.
    pub pending: Vec<Pending>,
    /// The latest checkpoint.
    pub checkpoint: Option<Sha>,
    /// How the last run on this machine ended.
    pub outcome: Option<Outcome>,
    /// Why that run could not go on or its work cannot be shipped, and the cure that it named.
    pub obstacle: Option<Fault>,
    /// Why the latest push to the remote failed, and the cure.
    pub unpushed: Option<String>,
    /// What each role has consumed over the project's life.
    pub spending: Spending,
    /// What that cost, as far as the agents report it.
    pub cost_usd: f64,
    /// The same in words, which say if it is unknown, an estimate or only a part.
    pub cost: String,
    /// What a person should do next.
    pub next: String,
}

impl Account {
    /// The status, in which the next step is empty unless the last run has named it.
    pub(crate) async fn standing(&self, own: Vec<Pending>) -> Result<Status> {
        let checkout = &self.checkout;
        let (live, jobs) = (checkout.is_locked(), Position::read_all(&checkout.state)?);
        let (position, ledger) =
            (jobs.first().cloned().unwrap_or_default(), checkout.project.ledger()?);
        let state = match (live, position.running) {
            (true, _) if checkout.signal() == Signal::Pause => RunState::Paused,
            (true, _) => RunState::Running,
            (false, true) => RunState::Interrupted,
            (false, false) => RunState::Idle,
        };
        let mut run = feed::live(&checkout.state, live);
        if let Some(run) = run.as_mut().filter(|it| it.daily && it.ended.is_none()) {
            run.usage = spent_today(&ledger, &jobs, Timestamp::now());
        }
        let goal = position
            .goal
            .clone()
            .filter(|_| position.branch == self.branch)
            .or(ledger.goal.clone());
        let latest_goal = goal.as_ref().or(ledger.proven.as_ref().map(|it| &it.0));
        let plan = self.plan_status(&ledger, latest_goal);
        // What is wrong with the plan is said where it is read.
        let draft = ledger.gated_goal().and_then(|_| checkout.project.paper(Paper::Plan).ok()?);
        let plan_approved = draft.and_then(|it| verdict_on(&it, &ledger)) == Some(true);
        let goal_cost = latest_goal.map(|it| self.cost_of(it, &ledger, &jobs));
        let proven = ledger.proven.clone().filter(|_| goal.is_none());
        let taken_back = match &proven {
            Some((goal, proof)) => self.taken_back(goal, proof).await,
            None => Vec::new(),
        };
        let milestones = self.milestones_of(ledger.milestones.clone(), latest_goal, &taken_back);
        let (proven, reverted) =
            if taken_back.is_empty() { (proven, None) } else { (None, proven) };
        let scores = ledger.evolution.iter().flat_map(|it| &it.scores).map(|it| it.scores.mean());
        let latest = self
            .summaries(ledger.rounds.iter().rev().take(LATEST_ROUNDS).cloned().collect())
            .await?;
        let mut spending = ledger.spending;
        add_spending(&mut spending, &self.unrecorded(&jobs));
        let (tasks, branch) = (self.tasks(false)?, self.branch.clone());

        let checkpoint = match (latest.iter().find_map(|it| it.checkpoint.clone()), &branch) {
            (None, Some(branch)) if !latest.is_empty() => {
                checkout.repo.checkpoints(branch, 1).await?.pop().map(|it| it.commit)
            }
            (found, _) => found,
        };
        let unshipped = branch.as_ref().filter(|it| is_gated(it));
        let last_next = position.next.clone();
        let (mut awaits_shipping, mut obstacle) = (false, None);
        if let (Some((goal, evaluated)), Some(branch)) = (&proven, unshipped)
            && goal.mode == GoalMode::Gated
            && let Some(tip) = checkout.repo.tip(branch).await?
        {
            (awaits_shipping, obstacle) = (true, checkout.unshippable(evaluated, &tip).await?);
        } else if let Some(Outcome::Blocked | Outcome::NoProgress | Outcome::Unsafe) =
            position.outcome
        {
            obstacle = Some(Fault::new(position.reason, position.next));
        }
        // Only the run knows what its pull request waits for.
        let is_proposed = state == RunState::Idle
            && position.branch == branch
            && branch.as_deref().is_some_and(is_for_pull_request);
        let next = if is_proposed && proven.is_some() { last_next } else { String::new() };
        let status = Status {
            name: self.name()?,
            state,
            awaits_shipping,
            plan_approved,
            plan,
            reverted: reverted.map(|it| it.0),
            goal_cost,
            messages: self.messages()?,
            scores: scores.collect(),
            branch,
            proven: proven.map(|it| it.0),
            goal,
            milestones,
            workers: run
                .as_ref()
                .filter(|_| live)
                .and_then(|it| it.workers.clone())
                .unwrap_or_default(),
            run,
            rounds: ledger.round_count,
            latest,
            role: jobs.iter().find_map(|it| it.role).filter(|_| live),
            tasks,
            pending: self.pending(own)?,
            checkpoint,
            outcome: position.outcome,
            unpushed: checkout.unpushed(),
            obstacle,
            cost_usd: omh_core::cost(&spending).unwrap_or(0.0),
            cost: omh_core::total(&spending).cost_text(),
            spending,
            next,
        };
        Ok(status)
    }

    /// What `jobs` have consumed that is in no record yet.
    pub(crate) fn unrecorded<'a>(&self, jobs: impl IntoIterator<Item = &'a Position>) -> Spending {
        let mut spending = Spending::new();
        jobs.into_iter()
            .for_each(|it| add_spending(&mut spending, &it.unrecorded(&self.checkout.project)));
        spending
    }

    fn cost_of(&self, goal: &Goal, ledger: &Ledger, jobs: &[Position]) -> String {
        let serves = |job: &&Position| {
            job.round().is_none_or(|it| it.1.task.goal.as_ref() == Some(&goal.id))
        };
        let mut spending = self.unrecorded(jobs.iter().filter(serves));
        if ledger.latest_goal().is_some_and(|it| it.id == goal.id) {
            add_spending(&mut spending, &ledger.goal_spending);
        }
        omh_core::total(&spending).cost_text()
    }

    /// What a person has said, and no role has acted on yet.
    pub fn messages(&self) -> Result<Vec<String>> {
        let unread =
            self.checkout.inbox().into_iter().filter_map(|it| std::fs::read_to_string(it).ok());
        Ok(waiting_messages(&self.checkout.state)?.into_iter().chain(unread).collect())
    }

    fn name(&self) -> Result<String> {
        let folder =
            || self.checkout.repo.top().file_name().unwrap_or_default().to_string_lossy().into();
        Ok(self.checkout.manifest()?.name.unwrap_or_else(folder))
    }
}
