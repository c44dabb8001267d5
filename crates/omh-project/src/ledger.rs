//! Where the project stands: the queue, read in the light of the records.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;
use omh_core::{
    Ask, Audit, Decision, Goal, GoalMode, Id, Pending, Sha, Spending, Task, TaskState, Usage,
};

use crate::log::{History, is_finished};
use crate::queue::{Entry, Mark, Queue};
use crate::{Error, Evolution, Milestone, RoundLine, Standing, Strategy, roadmap};

/// Where the project stands.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Ledger {
    /// The branch's open goal.
    pub goal: Option<Goal>,
    /// The open goals of other branches, by branch.
    pub elsewhere: BTreeMap<String, Goal>,
    /// Whether the branch is an issue's, and so no place for a person's other tasks.
    pub is_for_issue: bool,
    /// The queue's tasks in its order, then recently finished ones that have left it.
    pub tasks: Vec<Standing>,
    /// What waits for a person.
    pub pending: Vec<Pending>,
    /// What does so for the goals of other branches.
    pub pending_elsewhere: Vec<Pending>,
    /// The decisions that concern no task, since the latest goal began.
    pub answers: Vec<Decision>,
    /// The latest 200 rounds, oldest first. [`Project::rounds`](crate::Project::rounds) has all.
    pub rounds: Vec<RoundLine>,
    /// How many rounds there have been.
    pub round_count: usize,
    /// When the first of them ended.
    pub first_round: Option<Timestamp>,
    /// The open goal's latest audit.
    pub audit: Option<Audit>,
    /// What all recorded model calls consumed.
    pub spending: Spending,
    /// The part of that which the latest goal has caused.
    pub goal_spending: Spending,
    /// The part of that which is of rounds that have not ended, by round.
    pub unfinished_spending: BTreeMap<Id, Spending>,
    /// What those on the day of the latest record consumed, in UTC.
    pub spent_on_last_day: Usage,
    /// The latest goal and the commit at which it was proven, until another is opened.
    pub proven: Option<(Goal, Sha)>,
    /// The roadmap, in its order.
    pub milestones: Vec<Milestone>,
    /// The latest approaches, oldest first.
    pub strategies: Vec<Strategy>,
    /// How the latest goal has evolved, if it is one that does.
    pub evolution: Option<Evolution>,
    /// The digest of the approved plan whose tasks were last queued.
    pub queued_plan: Option<String>,
    /// The time of the open goal's latest plan.
    pub planned: Option<Timestamp>,
    /// Whether that plan was all that the goal needs, and nothing has shown otherwise since.
    pub covered: bool,
    /// The commit on which the goal's first work landed.
    pub base: Option<Sha>,
    /// The milestones that a plan which covered the goal put on the roadmap.
    pub own_milestones: Vec<String>,
    /// The time of the latest record.
    pub latest: Option<Timestamp>,
}

impl Ledger {
    /// The task with this id.
    pub fn task(&self, id: &Id) -> Option<&Standing> {
        self.tasks.iter().find(|it| it.task.id == *id)
    }

    /// The gated goal that is open, or proven.
    pub fn gated_goal(&self) -> Option<&Goal> {
        self.latest_goal().filter(|it| it.mode == GoalMode::Gated)
    }

    /// The goal that is open, or else the one that was last proven.
    pub fn latest_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().or(self.proven.as_ref().map(|it| &it.0))
    }

    /// Whether `task` belongs on another branch.
    pub fn is_elsewhere(&self, task: &Task) -> bool {
        self.is_for_issue && task.goal.is_none()
            || self.elsewhere.values().any(|it| task.goal.as_ref() == Some(&it.id))
    }

    fn of(
        queue: &Queue,
        roadmap: &str,
        history: &History,
        branch: Option<&str>,
    ) -> Result<Self, Error> {
        let queued = queue.tasks(|id| history.mentions(id))?.into_iter().zip(&queue.entries);
        let queued = queued.map(|(task, entry)| {
            let (state, known) = (state_of(entry, history), history.known(&task.id));
            Standing::of(task, state, known)
        });
        let departed = history.recent.iter().filter(|id| queue.entry(id).is_none());
        let departed = departed.filter_map(|id| {
            let known = history.known(id)?;
            Some(Standing::of(known.task.clone()?, known.state?, Some(known)))
        });
        let mut tasks: Vec<_> = queued.chain(departed).collect();

        let open: HashMap<_, _> = tasks
            .iter()
            .filter(|it| !is_finished(Some(it.state)))
            .map(|it| (it.task.id.clone(), it.task.title.clone()))
            .collect();
        let dropped: HashMap<_, _> = tasks
            .iter()
            .filter(|it| it.state == TaskState::Obsolete)
            .map(|it| (it.task.id.clone(), it.task.title.clone()))
            .collect();
        for standing in tasks.iter_mut().filter(|it| it.state == TaskState::Ready) {
            // A retry is a person's word that it can do without.
            let was_retried = history.state(&standing.task.id) == Some(TaskState::Ready);
            if let Some((id, title)) =
                standing.task.after.iter().find_map(|id| dropped.get_key_value(id))
                && !was_retried
            {
                standing.reason = Some(format!("it comes after {id} ({title}), which was dropped"));
                standing.state = TaskState::Blocked;
                continue;
            }
            let awaited = standing.task.after.iter().filter_map(|id| open.get_key_value(id));
            let awaited: Vec<_> = awaited.map(|(id, title)| format!("{id} ({title})")).collect();
            if !awaited.is_empty() {
                standing.state = TaskState::Inbox;
                standing.reason = Some(format!("waits for {}", awaited.join(", ")));
            }
        }
        for standing in tasks.iter_mut().filter(|it| it.state == TaskState::Blocked) {
            let mut asked =
                history.pending.iter().filter(|it| it.task.as_ref() == Some(&standing.task.id));
            if asked.any(|it| matches!(it.ask, Ask::Review { .. })) {
                standing.state = TaskState::Review;
            }
        }
        let still_matters = |it: &&Pending| it.task.as_ref().is_none_or(|id| open.contains_key(id));
        let mut others = history.courses.clone();
        let own = others.remove(branch.unwrap_or(&history.latest_branch));
        let own = own.or(others.remove("")).unwrap_or_default();
        let goals =
            others.iter().filter_map(|(branch, it)| Some((branch.clone(), it.goal.clone()?)));
        let mut ledger = Self {
            goal: own.goal,
            elsewhere: goals.collect(),
            is_for_issue: branch.is_some_and(|it| it.starts_with(crate::layout::ISSUE_BRANCHES)),
            milestones: roadmap::milestones(roadmap, history, &tasks),
            tasks,
            spent_on_last_day: history.spent_on_last_day,
            proven: own.proven,
            strategies: history.strategies.clone(),
            evolution: own.evolution,
            queued_plan: own.queued_plan,
            answers: own.answers,
            rounds: history.rounds.lines.clone().into(),
            round_count: history.rounds.count,
            unfinished_spending: history.rounds.unfinished.clone(),
            goal_spending: own.spending,
            first_round: history.first_round,
            audit: own.audit,
            spending: history.spending.clone(),
            planned: own.planned,
            covered: own.covered,
            base: own.base,
            own_milestones: own.own_milestones,
            latest: history.latest.as_ref().map(|(at, _)| *at),
            ..Self::default()
        };
        let is_elsewhere = |it: &Pending| match it.task.as_ref().and_then(|id| ledger.task(id)) {
            Some(standing) => ledger.is_elsewhere(&standing.task),
            None => others.values().any(|course| course.asked.contains(&it.id)),
        };
        (ledger.pending_elsewhere, ledger.pending) =
            history.pending.iter().filter(still_matters).cloned().partition(is_elsewhere);
        Ok(ledger)
    }
}

/// The ledger that was last made, since a round asks for it many times between two changes.
#[derive(Clone, Default)]
pub(crate) struct LastLedger(Arc<Mutex<Option<Made>>>);

struct Made {
    queue: Arc<Queue>,
    roadmap: String,
    edition: Arc<()>,
    ledger: Arc<Ledger>,
}

impl LastLedger {
    pub(crate) fn of(
        &self,
        queue: Arc<Queue>,
        roadmap: String,
        history: &History,
        branch: Option<&str>,
    ) -> Result<Arc<Ledger>, Error> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let current = last.take().filter(|it| {
            Arc::ptr_eq(&it.queue, &queue)
                && Arc::ptr_eq(&it.edition, &history.edition)
                && it.roadmap == roadmap
        });
        let ledger = match current {
            Some(made) => made.ledger,
            None => Arc::new(Ledger::of(&queue, &roadmap, history, branch)?),
        };
        let edition = history.edition.clone();
        Ok(last.insert(Made { queue, roadmap, edition, ledger }).ledger.clone())
    }
}

fn state_of(entry: &Entry, history: &History) -> TaskState {
    let recorded = history.state(&entry.task.id);
    // Where a merge left copies that differ, a tick counts, unless the task was reopened since.
    let was_reopened = recorded == Some(TaskState::Ready);
    let mark = if was_reopened { entry.marks().min() } else { entry.marks().max() };
    match (recorded, mark) {
        (Some(TaskState::Done), _) | (_, Some(Mark::Ticked)) => TaskState::Done,
        (_, Some(Mark::Struck)) => TaskState::Obsolete,
        (recorded, _) => recorded.unwrap_or(TaskState::Ready),
    }
}
