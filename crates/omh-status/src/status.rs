//! Where the project stands. Nothing here runs a command of the project's, or grows with its age.

use jiff::Timestamp;
use omh_core::{Fault, Goal, GoalMode, Outcome, Pending, Role, Sha, Spending, Task, TaskState};
use omh_engine::{Position, Signal, how_to_answer, spent_today, verdict_on};
use omh_project::{Milestone, Paper};
use omh_workspace::{Result, is_gated};
use serde::Serialize;

use crate::account::Account;
use crate::feed;
use crate::live::Live;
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
    /// The mean of each scoring of a goal that evolves, oldest first.
    pub scores: Vec<f64>,
    /// The roadmap.
    pub milestones: Vec<Milestone>,
    /// The run in progress, or else the last one on this machine.
    pub run: Option<Live>,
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
    /// What a person should do next.
    pub next: String,
}

impl Account {
    /// Where the project stands. The requests in `own` are those that only this machine knows.
    pub async fn status(&self, own: Vec<Pending>) -> Result<Status> {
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
        // What is wrong with the plan is said where it is read.
        let plan = ledger.gated_goal().and_then(|_| checkout.project.paper(Paper::Plan).ok()?);
        let plan_approved = plan.and_then(|it| verdict_on(&it, &ledger)) == Some(true);
        let scores = ledger.evolution.iter().flat_map(|it| &it.scores).map(|it| it.scores.mean());
        let latest = self
            .summaries(ledger.rounds.iter().rev().take(LATEST_ROUNDS).cloned().collect())
            .await?;
        let mut spending = ledger.spending;
        jobs.iter().for_each(|it| add(&mut spending, &it.spending));
        let (tasks, branch) = (self.tasks(false)?, self.branch.clone());
        let goal = position.goal.filter(|_| position.branch == branch).or(ledger.goal);
        let proven = ledger.proven.filter(|_| goal.is_none());
        let checkpoint = match (latest.iter().find_map(|it| it.checkpoint.clone()), &branch) {
            (None, Some(branch)) if !latest.is_empty() => {
                checkout.repo.checkpoints(branch, 1).await?.pop().map(|it| it.commit)
            }
            (found, _) => found,
        };
        let unshipped = branch.as_ref().filter(|it| is_gated(it));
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
        let mut status = Status {
            name: self.name()?,
            state,
            awaits_shipping,
            plan_approved,
            scores: scores.collect(),
            branch,
            proven: proven.map(|it| it.0),
            goal,
            milestones: ledger.milestones,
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
            spending,
            next: String::new(),
        };
        status.next = next(&status);
        Ok(status)
    }

    /// What was consumed and is in no record yet.
    pub(crate) fn unrecorded(&self) -> Result<Spending> {
        let mut spending = Spending::new();
        Position::read_all(&self.checkout.state)?
            .iter()
            .for_each(|it| add(&mut spending, &it.spending));
        Ok(spending)
    }

    fn name(&self) -> Result<String> {
        let folder =
            || self.checkout.repo.top().file_name().unwrap_or_default().to_string_lossy().into();
        Ok(self.checkout.manifest()?.name.unwrap_or_else(folder))
    }
}

pub(crate) fn add(total: &mut Spending, more: &Spending) {
    more.iter().for_each(|(role, usage)| *total.entry(*role).or_default() += *usage);
}

fn next(status: &Status) -> String {
    let first = |state| status.tasks.iter().find(|it| it.state == state).map(|it| &it.task);
    let ready = status
        .tasks
        .iter()
        .filter(|it| it.state == TaskState::Ready)
        .min_by_key(|it| it.task.priority);
    match (status.state, status.pending.first()) {
        (RunState::Paused, _) => "`omh resume` goes on, and `omh stop` ends the run.".into(),
        (RunState::Running, Some(pending)) => {
            how_to_answer(pending).replace(", then `omh run`.", "; the run takes it up.")
        }
        (_, Some(pending)) => how_to_answer(pending),
        (RunState::Running, _) if status.run.as_ref().is_some_and(|it| it.paused.is_some()) => {
            "The run waits for work: `omh task add \"…\"` gives it some.".into()
        }
        (RunState::Running, _) => {
            "Nothing; `omh pause` holds the run, and `omh stop` ends it.".into()
        }
        _ if status.awaits_shipping && status.plan_approved => {
            let ship = "`omh ship` merges the work, which has passed its evaluation.";
            status.obstacle.as_ref().map_or(ship.into(), |it| it.cure.clone())
        }
        _ if status.awaits_shipping => {
            "The plan has changed since it was approved; `omh run --gated` goes on.".into()
        }
        _ if let Some(task) = first(TaskState::Active).or(ready.map(|it| &it.task)) => {
            format!("`omh run` goes on with {}: {}", task.id, task.title)
        }
        _ if let Some(Task { id, .. }) = first(TaskState::Blocked) => {
            format!("`omh task retry {id}` or `omh task drop {id}`, then `omh run`.")
        }
        _ if status.goal.is_some() || status.state == RunState::Interrupted => {
            "`omh run` goes on.".into()
        }
        _ => "Give a goal with `omh run \"…\"`, or a task with `omh task add \"…\"`.".into(),
    }
}
