//! What the records add up to.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use omh_core::day::day;
use omh_core::text::gist;
use omh_core::{
    Ask, Audit, Decision, Fact, Goal, GoalMode, Id, Pending, Plan, Record, Round, Scoring, Sha,
    Spending, Task, TaskState, Usage, Verdict,
};
use serde::{Deserialize, Serialize};

use super::Sum;
use super::archive::Archive;
use super::course::{self, Evolution, Progress, Strategy};
use crate::RoundLine;

/// How many finished tasks, rounds and answers are remembered in full.
const RECENT: usize = 200;

/// The fold of all records, in the order of their times and then their ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    pub(crate) goal: Option<Goal>,
    pub(crate) audit: Option<Audit>,
    pub(crate) pending: Vec<Pending>,
    pub(crate) answers: Vec<Decision>,
    pub(crate) rounds: VecDeque<RoundLine>,
    pub(crate) round_count: usize,
    pub(crate) first_round: Option<Timestamp>,
    pub(crate) planned: Option<Timestamp>,
    pub(crate) spending: Spending,
    pub(crate) spent_on_last_day: Usage,
    pub(crate) proven: Option<(Goal, Sha)>,
    pub(crate) evolution: Option<Evolution>,
    pub(crate) strategies: Vec<Strategy>,
    /// By the gist of their titles.
    pub(crate) milestones: BTreeMap<String, Progress>,
    pub(crate) queued_plan: Option<String>,
    pub(crate) latest: Option<(Timestamp, Id)>,
    /// The finished tasks that are remembered in full, oldest first.
    pub(crate) recent: VecDeque<Id>,
    tasks: BTreeMap<Id, Known>,
    /// The tasks that finished before those: done, or else obsolete.
    archive: Archive,
    /// A new one with each record, which tells that what was made of the history is outdated.
    #[serde(skip)]
    pub(crate) edition: Arc<()>,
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
        self.known(id).map_or_else(|| self.archive.get(id), |it| it.state)
    }

    pub(crate) fn mentions(&self, id: &Id) -> bool {
        self.tasks.contains_key(id) || self.archive.get(id).is_some()
    }
}

impl Sum for History {
    fn apply(&mut self, record: &Record) {
        self.edition = Arc::new(());
        if self.latest.as_ref().is_some_and(|(at, _)| day(*at) < day(record.at)) {
            self.spent_on_last_day = Usage::default();
        }
        self.latest = self.latest.take().max(Some((record.at, record.id.clone())));
        for (role, usage) in &record.spending {
            *self.spending.entry(*role).or_default() += *usage;
            self.spent_on_last_day += *usage;
        }
        match &record.fact {
            Fact::Goal(goal) => self.open(goal),
            Fact::Consultation(advice) => {
                self.evolution.iter_mut().for_each(|it| it.advice = Some(advice.clone()));
            }
            Fact::Plan(plan) => {
                self.planned = Some(record.at);
                self.plan(plan);
            }
            Fact::Score(scoring) => self.score(scoring),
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
}

impl History {
    fn open(&mut self, goal: &Goal) {
        if self.goal.as_ref().is_none_or(|it| it.id != goal.id) {
            let is_reopened = self.proven.as_ref().is_some_and(|it| it.0.id == goal.id);
            self.close();
            // A raised goal that waits for approval is superseded too.
            let raised = self.evolution.as_ref().and_then(|it| it.scores.last()?.request.clone());
            self.pending.retain(|it| Some(&it.id) != raised.as_ref());
            if !is_reopened {
                (self.answers, self.queued_plan) = Default::default();
            }
            for id in self.ids(|task, _| task.goal.as_ref().is_some_and(|it| *it != goal.id)) {
                self.abandon(&id, "its goal was superseded");
            }
        }
        if goal.mode != GoalMode::Evolve {
            self.evolution = None;
        } else if self.evolution.as_ref().is_none_or(|it| !it.includes(&goal.id)) {
            self.evolution = Some(Evolution::new(goal.clone()));
        }
        (self.goal, self.proven) = (Some(goal.clone()), None);
    }

    fn score(&mut self, scoring: &Scoring) {
        self.evolution.iter_mut().for_each(|it| it.score(scoring));
        scoring.next.iter().filter(|_| scoring.request.is_none()).for_each(|it| self.open(it));
    }

    fn close(&mut self) {
        (self.audit, self.planned) = (None, None);
        if self.goal.take().is_some() {
            // These were the planner's questions about that goal.
            self.pending.retain(|it| it.task.is_some() || matches!(it.ask, Ask::Remote { .. }));
        }
    }

    fn plan(&mut self, plan: &Plan) {
        course::note_plan(&mut self.strategies, plan);
        self.queued_plan = plan.approved.clone().or(self.queued_plan.take());
        let tasks = &plan.tasks;
        for task in tasks {
            if self.archive.get(&task.id).is_none() {
                self.entry(&task.id).task = Some(task.clone());
            }
        }
        for known in self.tasks.values_mut().filter(|it| it.state == Some(TaskState::Blocked)) {
            known.replanned |= !tasks.is_empty();
        }
    }

    fn end_round(&mut self, record: &Record, round: &Round) {
        let id = &round.task.id;
        self.rounds.push_back(RoundLine::of(record, round));
        self.rounds.drain(..self.rounds.len().saturating_sub(RECENT));
        self.round_count += 1;
        self.first_round.get_or_insert(record.at);
        if self.state(id) == Some(TaskState::Done) {
            return;
        }
        course::note_round(&mut self.strategies, round);
        if let (Verdict::Pass, Some(title)) = (round.verdict, &round.task.milestone) {
            self.milestones.entry(gist(title)).or_default().landed += 1;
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
        if let Some(title) = &audit.milestone {
            let progress = self.milestones.entry(gist(title)).or_default();
            (progress.audited, progress.is_proven) = (progress.landed, audit.proven());
        } else if audit.proven() {
            self.proven = self.goal.clone().map(|goal| (goal, audit.commit.clone()));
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
        let is_plan = |it: &Pending| matches!(it.ask, Ask::Plan { .. });
        self.pending.retain(|it| it.id != request.id && !(is_plan(it) && is_plan(request)));
        self.pending.push(request.clone());
    }

    fn decide(&mut self, decision: &Decision) {
        self.pending.retain(|it| it.id != decision.request.id);
        // Its answer is kept on the machine where it was given.
        if let Ask::Remote { .. } = decision.request.ask {
            return;
        }
        if let Some(raised) = self.evolution.as_ref().and_then(|it| it.approved_by(decision)) {
            self.open(&raised);
        }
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
            self.archive.insert(&old, is_done);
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
