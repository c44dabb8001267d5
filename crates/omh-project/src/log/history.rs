//! What the records add up to.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use omh_core::{
    Audit, Decision, Fact, Goal, Id, Pending, Record, Round, Spending, Task, TaskState, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::RoundLine;

/// How many finished tasks, and how many answers, are remembered in full.
const RECENT: usize = 200;

/// The fold of all records, in the order of their times and then their ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) goal: Option<Goal>,
    pub(crate) audit: Option<Audit>,
    pub(crate) pending: Vec<Pending>,
    pub(crate) answers: Vec<Decision>,
    pub(crate) rounds: Vec<RoundLine>,
    pub(crate) planned: Option<Timestamp>,
    pub(crate) spending: Spending,
    pub(crate) latest: Option<(Timestamp, Id)>,
    /// The finished tasks that are remembered in full, oldest first.
    pub(crate) recent: VecDeque<Id>,
    tasks: BTreeMap<Id, Known>,
    /// The tasks that finished before those: done, or else obsolete.
    archive: BTreeMap<Id, bool>,
}

/// What the records say of one task.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Known {
    /// The task as it was last recorded. A request names a task without describing it.
    pub(crate) task: Option<Task>,
    /// Blocked, done or obsolete; or ready, after a retry.
    pub(crate) state: Option<TaskState>,
    pub(crate) reason: Option<String>,
    pub(crate) decisions: Vec<Decision>,
    pub(crate) last_round: Option<Id>,
    pub(crate) replanned: bool,
}

pub(crate) fn is_finished(state: Option<TaskState>) -> bool {
    matches!(state, Some(TaskState::Done | TaskState::Obsolete))
}

impl History {
    pub(crate) fn known(&self, id: &Id) -> Option<&Known> {
        self.tasks.get(id)
    }

    pub(crate) fn state(&self, id: &Id) -> Option<TaskState> {
        let archived =
            |is_done: &bool| if *is_done { TaskState::Done } else { TaskState::Obsolete };
        self.known(id).map_or_else(|| self.archive.get(id).map(archived), |it| it.state)
    }

    pub(crate) fn mentions(&self, id: &Id) -> bool {
        self.tasks.contains_key(id) || self.archive.contains_key(id)
    }

    pub(crate) fn apply(&mut self, record: &Record) {
        self.latest = self.latest.take().max(Some((record.at, record.id.clone())));
        for (role, usage) in &record.spending {
            *self.spending.entry(*role).or_default() += *usage;
        }
        match &record.fact {
            Fact::Goal(goal) => self.open(goal),
            Fact::Plan(tasks) => {
                self.planned = Some(record.at);
                self.plan(tasks);
            }
            Fact::Round(round) => self.end_round(record, round),
            Fact::Audit(audit) => self.audit(audit),
            Fact::Request(request) => self.ask(request),
            Fact::Decision(decision) => self.decide(decision),
            Fact::Retry(id) => self.set(id, Some(TaskState::Ready), None),
            Fact::Drop(task) => {
                self.entry(&task.id).task = Some((**task).clone());
                self.abandon(&task.id, "dropped");
            }
            _ => {}
        }
    }

    fn open(&mut self, goal: &Goal) {
        if self.goal.as_ref().is_none_or(|it| it.id != goal.id) {
            self.close();
            self.answers.clear();
            for id in self.ids(|task, _| task.goal.as_ref().is_some_and(|it| *it != goal.id)) {
                self.abandon(&id, "its goal was superseded");
            }
        }
        self.goal = Some(goal.clone());
    }

    fn close(&mut self) {
        (self.audit, self.planned) = (None, None);
        if self.goal.take().is_some() {
            // These were the planner's questions about that goal.
            self.pending.retain(|it| it.task.is_some());
        }
    }

    fn plan(&mut self, tasks: &[Task]) {
        for task in tasks {
            if !self.archive.contains_key(&task.id) {
                self.entry(&task.id).task = Some(task.clone());
            }
        }
        for known in self.tasks.values_mut().filter(|it| it.state == Some(TaskState::Blocked)) {
            known.replanned |= !tasks.is_empty();
        }
    }

    fn end_round(&mut self, record: &Record, round: &Round) {
        let id = &round.task.id;
        self.rounds.push(RoundLine::of(record, round));
        if self.state(id) == Some(TaskState::Done) {
            return;
        }
        let known = self.entry(id);
        (known.task, known.last_round) = (Some(round.task.clone()), Some(record.id.clone()));
        match round.verdict {
            Verdict::Pass => self.set(id, Some(TaskState::Done), None),
            Verdict::Revise => {}
            _ => self.block(id, round.reason.clone()),
        }
    }

    fn audit(&mut self, audit: &Audit) {
        if self.goal.as_ref().is_none_or(|it| it.id != audit.goal) {
            return;
        }
        self.audit = Some(audit.clone());
        if audit.proven() {
            self.close();
            let goal = Some(&audit.goal);
            for id in
                self.ids(|it, state| it.goal.as_ref() == goal && state == Some(TaskState::Blocked))
            {
                self.abandon(&id, "its goal was proven without it");
            }
        }
    }

    fn ask(&mut self, request: &Pending) {
        if let Some(task) = &request.task {
            if is_finished(self.state(task)) {
                return;
            }
            self.block(task, Some("waits for a person".into()));
        }
        self.pending.retain(|it| it.id != request.id);
        self.pending.push(request.clone());
    }

    fn decide(&mut self, decision: &Decision) {
        self.pending.retain(|it| it.id != decision.request.id);
        let Some(task) = &decision.request.task else {
            self.answers.push(decision.clone());
            self.answers.drain(..self.answers.len().saturating_sub(RECENT));
            return;
        };
        if is_finished(self.state(task)) {
            return;
        }
        self.entry(task).decisions.push(decision.clone());
        if !decision.granted {
            let why = decision.text.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
            self.block(task, Some(format!("denied{why}")));
        } else if !self.pending.iter().any(|it| it.task.as_ref() == Some(task)) {
            self.set(task, None, None);
        }
    }

    fn block(&mut self, id: &Id, reason: Option<String>) {
        if !is_finished(self.state(id)) {
            self.set(id, Some(TaskState::Blocked), reason);
        }
    }

    fn abandon(&mut self, id: &Id, reason: &str) {
        if !is_finished(self.state(id)) {
            self.set(id, Some(TaskState::Obsolete), Some(reason.to_owned()));
        }
    }

    fn set(&mut self, id: &Id, state: Option<TaskState>, reason: Option<String>) {
        let known = self.entry(id);
        (known.state, known.reason, known.replanned) = (state, reason, false);
        if state != Some(TaskState::Blocked) {
            self.pending.retain(|it| it.task.as_ref() != Some(id));
        }
        self.recent.retain(|it| it != id);
        if is_finished(state) {
            self.recent.push_back(id.clone());
        }
        if self.recent.len() > RECENT
            && let Some(old) = self.recent.pop_front()
        {
            let is_done = self.tasks.remove(&old).and_then(|it| it.state) == Some(TaskState::Done);
            self.archive.insert(old, is_done);
        }
    }

    fn entry(&mut self, id: &Id) -> &mut Known {
        let state = self.state(id);
        self.archive.remove(id);
        self.tasks.entry(id.clone()).or_insert_with(|| Known { state, ..Known::default() })
    }

    fn ids(&self, wanted: impl Fn(&Task, Option<TaskState>) -> bool) -> Vec<Id> {
        let tasks = self.tasks.values().filter_map(|it| Some((it.task.as_ref()?, it.state)));
        tasks.filter(|(task, state)| wanted(task, *state)).map(|(it, _)| it.id.clone()).collect()
    }
}
