//! What a run does between rounds, as a pure function of the ledger.

use omh_core::text::{count, gist};
use omh_core::{Ask, Authority, Goal, GoalMode, Id, Outcome, Task, TaskState};
use omh_project::{Ledger, Milestone, Standing};

use crate::halt::Halt;
use crate::how_to_answer;
use crate::overlap::overlap;

/// Plans in a row from which nothing landed, after which planning again is taken as futile.
const BARREN_PLANS: u32 = 3;
/// How far down the queue a free job looks for a task.
const LOOK_AHEAD: usize = 200;
/// The cure for work that only the state of the checkout keeps from landing.
pub(crate) const CLEAR_THE_WAY: &str = "Clear the way, and `omh run` lands it.";

/// What this run has seen so far.
#[derive(Default)]
pub(crate) struct Tally {
    /// Tasks whose verified work waits on a side branch, and that this run has tried to land.
    pub(crate) parked: Vec<Id>,
    /// Blocked tasks that were already searched for such work.
    pub(crate) looked_at: Vec<Id>,
    /// Tasks that a run in another worktree was found working on.
    pub(crate) taken: Vec<Task>,
    /// The longest that the checks have taken.
    pub(crate) suite: std::time::Duration,
    /// Plans since the last checkpoint.
    pub(crate) barren_plans: u32,
    /// Whether an audit failed since the last checkpoint.
    pub(crate) audit_failed: bool,
    /// How many of the person's messages the planner has been told.
    pub(crate) planner_heard: usize,
    /// Whether the scorer has failed, which ends the evolution.
    pub(crate) scorer_failed: bool,
    /// Whether it is settled how the project is tested.
    pub(crate) has_recipe: bool,
}

impl Tally {
    pub(crate) fn note_suite(&mut self, took: std::time::Duration) {
        self.suite = self.suite.max(took);
    }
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
    let (taken, ready): (Vec<_>, Vec<_>) = wanted(ledger, goal)
        .filter(|it| it.state == TaskState::Ready)
        .partition(|it| tally.taken.iter().any(|task| task.id == it.task.id));
    if let Some(standing) = ready.into_iter().min_by_key(|it| it.task.priority) {
        let ask_first = |needed| Next::Authorise(&standing.task, needed);
        return Ok(lacks(standing).map_or(Next::Work(standing), ask_first));
    }
    if !taken.is_empty() {
        let reason =
            format!("A run in another worktree has taken the {} left.", count(taken.len(), "task"));
        return Err(Halt::rest(Outcome::Blocked, reason, "`omh status` shows when it is done."));
    }
    let of_goal = |id: &Id| ledger.task(id).is_some_and(|it| it.task.goal.is_some());
    // Work goes on without a remote, and with the default in place of a setting.
    let is_optional = |ask: &Ask| matches!(ask, Ask::Remote { .. } | Ask::Setting { .. });
    let mut asked = ledger.pending.iter().filter(|it| !is_optional(&it.ask));
    let waits_for_person = asked.any(|it| it.task.as_ref().is_none_or(of_goal));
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
        Some(_) if tally.barren_plans >= BARREN_PLANS => Err(Halt::rest(
            Outcome::NoProgress,
            format!("Nothing landed from the last {BARREN_PLANS} plans."),
            "`omh log` shows why. Narrow the goal, or steer with `omh say`, then `omh run`.",
        )),
        Some(goal) => Ok(Next::Plan(goal)),
        None if proven && ledger.pending.is_empty() => {
            let scoring = ledger.evolution.iter().filter_map(|it| it.scores.last());
            let reason: String = scoring.map(|it| format!(" {}", it.reason)).collect();
            let (left, next) = match blocked(ledger, None) {
                Some((tasks, cure)) => (format!(" Apart from it, {tasks} cannot go on."), cure),
                None => (String::new(), "`omh log` shows the evidence.".into()),
            };
            Err(Halt::rest(
                Outcome::MissionComplete,
                format!("The goal is met.{reason}{left}"),
                next,
            ))
        }
        None => Err(standstill(ledger, None)),
    }
}

/// The next task that can run beside those that are `busy`. It overtakes none that it overlaps.
pub(crate) fn beside<'a>(
    ledger: &'a Ledger,
    goal: Option<&'a Goal>,
    busy: &[Task],
) -> Option<&'a Standing> {
    let is_busy = |it: &Standing| busy.iter().any(|task| task.id == it.task.id);
    let mut ready: Vec<_> =
        wanted(ledger, goal).filter(|it| it.state == TaskState::Ready && !is_busy(it)).collect();
    ready.sort_by_key(|it| it.task.priority);
    let free = ready.iter().enumerate().take(LOOK_AHEAD).find(|(place, it)| {
        let mut ahead = busy.iter().chain(ready[..*place].iter().map(|it| &it.task));
        lacks(it).is_none() && !ahead.any(|other| overlap(other, &it.task))
    });
    free.map(|it| *it.1)
}

/// A milestone whose tasks are all done, and that has not been audited since.
pub(crate) fn to_audit<'a>(ledger: &'a Ledger, goal: &Goal) -> Option<&'a Milestone> {
    let is_recorded = ledger.goal.as_ref().is_some_and(|it| it.id == goal.id);
    // Only what this goal has worked on: another's findings would lead it astray.
    let is_its = |it: &&Milestone| {
        let mut tasks = ledger.tasks.iter().map(|it| &it.task);
        tasks.any(|task| {
            task.goal.as_ref() == Some(&goal.id)
                && task.milestone.as_deref().map(gist) == Some(gist(&it.title))
        })
    };
    // Those that were planned for a covered goal are left to its own audit.
    ledger
        .milestones
        .iter()
        .filter(is_due)
        .filter(|it| !is_own(ledger, it))
        .find(is_its)
        .filter(|_| is_recorded)
}

/// The milestones that were planned for the open goal, and whose tasks are all done.
pub(crate) fn reached(ledger: &Ledger) -> Vec<String> {
    let reached = ledger.milestones.iter().filter(is_due).filter(|it| is_own(ledger, it));
    reached.map(|it| it.title.clone()).collect()
}

fn is_own(ledger: &Ledger, milestone: &Milestone) -> bool {
    ledger.own_milestones.iter().any(|it| gist(it) == gist(&milestone.title))
}

fn is_due(milestone: &&Milestone) -> bool {
    !milestone.done && milestone.unaudited && milestone.tasks == milestone.tasks_done
}

/// The tasks of `goal` that count, if the planner has said that they are all that it needs.
pub(crate) fn covering<'a>(ledger: &'a Ledger, goal: &Goal) -> Option<Vec<&'a Standing>> {
    let counts =
        |it: &&Standing| it.task.goal.as_ref() == Some(&goal.id) && it.state != TaskState::Obsolete;
    let is_covered = ledger.covered && ledger.goal.as_ref() == Some(goal);
    is_covered.then(|| ledger.tasks.iter().filter(counts).collect())
}

/// How a run ends when no task is ready and none will be planned.
pub(crate) fn standstill(ledger: &Ledger, goal: Option<&Goal>) -> Halt {
    if let Some(first) = ledger.pending.first() {
        let reason = format!("Waiting for you on {}.", count(ledger.pending.len(), "request"));
        return Halt::rest(Outcome::AuthorityRequired, reason, how_to_answer(first));
    }
    match blocked(ledger, goal) {
        Some((tasks, cure)) => Halt::rest(Outcome::Blocked, format!("{tasks} cannot go on."), cure),
        None => Halt::rest(
            Outcome::QueueEmpty,
            "The queue is empty.",
            "Give a goal with `omh run \"…\"`, or a task with `omh task add \"…\"` or as a line \
             `- [ ] …` in .omh/goals/todo.md.",
        ),
    }
}

/// How many tasks are blocked, if any is, and what a person can do about the first.
pub(crate) fn blocked(ledger: &Ledger, goal: Option<&Goal>) -> Option<(String, String)> {
    let blocked: Vec<_> =
        wanted(ledger, goal).filter(|it| it.state == TaskState::Blocked).collect();
    let Standing { task: Task { id, .. }, reason, .. } = blocked.first()?;
    let cure = match reason.as_ref().filter(|it| it.ends_with(CLEAR_THE_WAY)) {
        // To retry it would pay again for work that is verified.
        Some(_) => format!("`omh task show {id}` says what its work waits for. {CLEAR_THE_WAY}"),
        None => format!(
            "`omh task show {id}` says why. Then `omh task retry {id}` or `omh task drop {id}`."
        ),
    };
    Some((count(blocked.len(), "task"), cure))
}

/// The tasks of people and of `goal`, without those of a goal that it supersedes or another
/// branch has. A gated goal wants only its own, since they alone are in the approved plan.
pub(crate) fn wanted<'a>(
    ledger: &'a Ledger,
    goal: Option<&'a Goal>,
) -> impl Iterator<Item = &'a Standing> {
    let superseded = ledger.goal.as_ref().filter(|open| goal.is_some_and(|it| it.id != open.id));
    let gated = goal.filter(|it| it.mode == GoalMode::Gated);
    ledger.tasks.iter().filter(move |it| {
        let is_of = |goal: &Goal| it.task.goal.as_ref() == Some(&goal.id);
        !superseded.is_some_and(is_of) && !ledger.is_elsewhere(&it.task) && gated.is_none_or(is_of)
    })
}

/// The approval that a task needs before it starts, and does not have.
fn lacks(standing: &Standing) -> Option<&Authority> {
    standing.task.authority.as_ref().filter(|needed| !approvals(standing).contains(needed))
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
