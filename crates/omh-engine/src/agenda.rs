//! What a run does between rounds, as a pure function of the ledger.

use omh_core::text::count;
use omh_core::{Ask, Authority, Goal, Id, Outcome, Task, TaskState};
use omh_project::{Ledger, Standing};

use crate::halt::Halt;
use crate::report::how_to_answer;

/// Plans in a row from which nothing landed, after which planning again is taken as futile.
const BARREN_PLANS: u32 = 3;

/// What this run has seen so far.
#[derive(Default)]
pub(crate) struct Tally {
    /// Tasks whose verified work waits on a side branch, and that this run has tried to land.
    pub(crate) parked: Vec<Id>,
    /// Blocked tasks that were already searched for such work.
    pub(crate) looked_at: Vec<Id>,
    /// The longest that the checks have taken.
    pub(crate) suite: std::time::Duration,
    /// Plans since the last checkpoint.
    pub(crate) barren_plans: u32,
    /// Whether an audit failed since the last checkpoint.
    pub(crate) audit_failed: bool,
}

pub(crate) enum Next<'a> {
    Work(&'a Standing),
    Authorise(&'a Task, &'a Authority),
    Plan(&'a Goal),
}

pub(crate) fn next<'a>(
    ledger: &'a Ledger,
    goal: Option<&'a Goal>,
    proven: bool,
    tally: &Tally,
) -> Result<Next<'a>, Halt> {
    let ready = wanted(ledger, goal).filter(|it| it.state == TaskState::Ready);
    if let Some(standing) = ready.min_by_key(|it| it.task.priority) {
        return Ok(match &standing.task.authority {
            Some(needed) if !approvals(standing).contains(needed) => {
                Next::Authorise(&standing.task, needed)
            }
            _ => Next::Work(standing),
        });
    }
    let of_goal = |id: &Id| ledger.task(id).is_some_and(|it| it.task.goal.is_some());
    let waits_for_person = ledger.pending.iter().any(|it| it.task.as_ref().is_none_or(of_goal));
    let parked =
        |it: &Standing| it.state == TaskState::Blocked && tally.parked.contains(&it.task.id);
    match goal {
        // A goal that is not recorded yet is new, and waits for nothing that an older one asked.
        Some(goal) if ledger.goal.as_ref().is_none_or(|open| open.id != goal.id) => {
            Ok(Next::Plan(goal))
        }
        Some(_) if waits_for_person || ledger.tasks.iter().any(parked) => {
            Err(standstill(ledger, goal))
        }
        Some(_) if tally.barren_plans >= BARREN_PLANS => Err(Halt::end(
            Outcome::NoProgress,
            format!("Nothing landed from the last {BARREN_PLANS} plans."),
            "`omh log` shows why. Narrow the goal, or steer with `omh say`, then `omh run`.",
        )),
        Some(goal) => Ok(Next::Plan(goal)),
        None if proven && ledger.pending.is_empty() => Err(Halt::end(
            Outcome::MissionComplete,
            "The goal is met.",
            "`omh log` shows the evidence.",
        )),
        None => Err(standstill(ledger, None)),
    }
}

/// How a run ends when no task is ready and none will be planned.
pub(crate) fn standstill(ledger: &Ledger, goal: Option<&Goal>) -> Halt {
    if let Some(first) = ledger.pending.first() {
        let reason = format!("Waiting for you on {}.", count(ledger.pending.len(), "request"));
        return Halt::end(Outcome::AuthorityRequired, reason, how_to_answer(first));
    }
    let blocked: Vec<_> =
        wanted(ledger, goal).filter(|it| it.state == TaskState::Blocked).collect();
    match blocked.first().map(|it| &it.task.id) {
        Some(id) => Halt::end(
            Outcome::Blocked,
            format!("{} cannot go on.", count(blocked.len(), "task")),
            format!(
                "`omh task show {id}` says why. Then `omh task retry {id}` or `omh task drop {id}`."
            ),
        ),
        None => Halt::end(
            Outcome::QueueEmpty,
            "The queue is empty.",
            "Give a goal with `omh run \"…\"`, or a task with `omh task add \"…\"`.",
        ),
    }
}

/// The tasks of people and of `goal`, without those of a goal that it supersedes.
pub(crate) fn wanted<'a>(
    ledger: &'a Ledger,
    goal: Option<&'a Goal>,
) -> impl Iterator<Item = &'a Standing> {
    let superseded = ledger.goal.as_ref().filter(|open| goal.is_some_and(|it| it.id != open.id));
    ledger
        .tasks
        .iter()
        .filter(move |it| superseded.is_none_or(|old| it.task.goal.as_ref() != Some(&old.id)))
}

/// The actions that a person has approved for this task.
pub(crate) fn approvals(standing: &Standing) -> Vec<Authority> {
    let granted = standing.decisions.iter().filter(|it| it.granted);
    granted
        .filter_map(|it| match &it.request.ask {
            Ask::Authority(authority) => Some(authority.clone()),
            _ => None,
        })
        .collect()
}
