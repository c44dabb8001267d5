//! What the records add up to.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use omh_core::day::day;
use omh_core::text::gist;
use omh_core::{
    Ask, Audit, Decision, Fact, Goal, GoalMode, Id, Pending, Plan, Record, Round, Scoring,
    Spending, Task, TaskState, Usage, Verdict, add_spending,
};
use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::course::{self, Course, Evolution, Progress, Strategy};
use crate::log::Rounds;

/// How many finished tasks and rounds are remembered in full.
const RECENT: usize = 200;

/// The fold of all records, in the order of their times and then their ids.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// By branch. Records that name none are under the empty name.
    pub(crate) courses: BTreeMap<String, Course>,
    /// The branch of the latest record that has one.
    pub(crate) latest_branch: String,
    pub(crate) pending: Vec<Pending>,
    pub(crate) rounds: Rounds,
    pub(crate) first_round: Option<Timestamp>,
    pub(crate) spending: Spending,
    pub(crate) spent_on_last_day: Usage,
    pub(crate) strategies: Vec<Strategy>,
    /// By the gist of their titles.
    pub(crate) milestones: BTreeMap<String, Progress>,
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

impl History {
    pub(crate) fn apply(&mut self, record: &Record) {
        self.edition = Arc::new(());
        if self.latest.as_ref().is_some_and(|(at, _)| day(*at) < day(record.at)) {
            self.spent_on_last_day = Usage::default();
        }
        self.latest = self.latest.take().max(Some((record.at, record.id.clone())));
        add_spending(&mut self.spending, &record.spending);
        self.spent_on_last_day += omh_core::total(&record.spending);
        self.rounds.apply(record);
        self.rounds.lines.drain(..self.rounds.lines.len().saturating_sub(RECENT));
        if let Some(branch) = self.branch_of(record) {
            let unnamed = self.courses.remove("").unwrap_or_default();
            self.courses.entry(branch.clone()).or_insert(unnamed);
            self.latest_branch = branch;
        }
        self.course().charge(record);
        match &record.fact {
            Fact::Goal(goal) => self.open(goal),
            Fact::Consultation(advice) => {
                self.course().evolution.iter_mut().for_each(|it| it.advice = Some(advice.clone()));
            }
            Fact::Plan(plan) => {
                self.course().planned = Some(record.at);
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
                self.course().covered &= task.goal.is_none();
            }
            Fact::Inherit(branch) => self.inherit(branch),
            _ => {}
        }
    }
}

impl History {
    /// The branch whose goal `record` bears on. A decision belongs where it was asked for.
    fn branch_of(&self, record: &Record) -> Option<String> {
        let Fact::Decision(decision) = &record.fact else { return record.branch.clone() };
        let mut courses = self.courses.iter();
        let asked = courses.find(|it| it.1.asked.contains(&decision.request.id));
        asked.map(|it| it.0.clone()).or(record.branch.clone())
    }

    fn course(&mut self) -> &mut Course {
        self.courses.entry(self.latest_branch.clone()).or_default()
    }

    fn open(&mut self, goal: &Goal) {
        if self.course().goal.as_ref().is_none_or(|it| it.id != goal.id) {
            let is_gated = |it: &Goal| it.mode == GoalMode::Gated;
            // A project has one plan.md, and so one gated goal.
            let is_replaced = |branch: &String, it: &mut Course| {
                is_gated(goal)
                    && *branch != self.latest_branch
                    && it.latest_goal().is_some_and(is_gated)
            };
            let replaced: Vec<_> = self.courses.extract_if(.., is_replaced).collect();
            self.pending.retain(|it| replaced.iter().all(|old| !old.1.asked.contains(&it.id)));
            self.close();
            let course = self.course();
            // A raised goal that waits for approval is superseded too.
            let raised = course.evolution.as_ref().and_then(|it| it.scores.last()?.request.clone());
            if course.proven.as_ref().is_none_or(|it| it.0.id != goal.id) {
                (course.answers, course.queued_plan) = Default::default();
                (course.base, course.own_milestones, course.spending) = Default::default();
            }
            course.goal = Some(goal.clone());
            self.pending.retain(|it| Some(&it.id) != raised.as_ref());
            let is_open =
                |id: &Id| self.courses.values().flat_map(|it| &it.goal).any(|it| it.id == *id);
            for id in self.ids(|task, _| task.goal.as_ref().is_some_and(|it| !is_open(it))) {
                self.abandon(&id, "its goal was superseded");
            }
        }
        let course = self.course();
        if goal.mode != GoalMode::Evolve {
            course.evolution = None;
        } else if course.evolution.as_ref().is_none_or(|it| !it.includes(&goal.id)) {
            course.evolution = Some(Evolution::new(goal.clone()));
        }
        (course.goal, course.proven, course.covered) = (Some(goal.clone()), None, false);
    }

    fn inherit(&mut self, branch: &str) {
        if let Some(course) = self.courses.remove(branch).filter(|_| self.course().goal.is_none()) {
            *self.course() = course;
        }
    }

    fn score(&mut self, scoring: &Scoring) {
        self.course().evolution.iter_mut().for_each(|it| it.score(scoring));
        scoring.next.iter().filter(|_| scoring.request.is_none()).for_each(|it| self.open(it));
    }

    fn close(&mut self) {
        let course = self.course();
        (course.audit, course.planned, course.covered) = (None, None, false);
        if course.goal.take().is_some() {
            // These were the planner's questions about that goal.
            let asked = std::mem::take(&mut course.asked);
            self.pending.retain(|it| !asked.contains(&it.id));
        }
    }

    fn plan(&mut self, plan: &Plan) {
        course::note_plan(&mut self.strategies, plan);
        self.course().covered = plan.covers_goal;
        let own = plan.milestones.iter().filter(|_| plan.covers_goal);
        self.course().own_milestones.extend(own.cloned());
        self.course().queued_plan = plan.approved.clone().or(self.course().queued_plan.take());
        let tasks = &plan.tasks;
        let goal = self.course().goal.as_ref().map(|it| it.id.clone());
        for title in plan.milestones.iter().chain(tasks.iter().flat_map(|it| &it.milestone)) {
            self.milestones.entry(gist(title)).or_default().goal.clone_from(&goal);
        }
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

        self.first_round.get_or_insert(record.at);
        if self.state(id) == Some(TaskState::Done) {
            return;
        }
        course::note_round(&mut self.strategies, round);
        let course = self.course();
        let is_of = |goal: &Goal| round.task.goal.as_ref() == Some(&goal.id);
        // A record may be a stranger's, and its text must not become an option of git's.
        let is_commit = round.base.as_str().bytes().all(|it| it.is_ascii_hexdigit());
        if round.verdict == Verdict::Pass && is_commit && course.goal.as_ref().is_some_and(is_of) {
            course.base.get_or_insert_with(|| round.base.clone());
        }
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
        if self.course().goal.as_ref().is_none_or(|it| it.id != audit.goal) {
            return;
        }
        self.course().audit = Some(audit.clone());
        self.course().covered &= audit.proven();
        for title in audit.reached.iter().filter(|_| audit.proven()) {
            let progress = self.milestones.entry(gist(title)).or_default();
            (progress.audited, progress.is_proven) = (progress.landed, true);
        }
        if let Some(title) = &audit.milestone {
            let progress = self.milestones.entry(gist(title)).or_default();
            (progress.audited, progress.is_proven) = (progress.landed, audit.proven());
        } else if audit.proven() {
            self.course().proven =
                self.course().goal.clone().map(|goal| (goal, audit.commit.clone()));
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
        } else if !matches!(request.ask, Ask::Remote { .. }) {
            self.course().asked.push(request.id.clone());
        }
        let is_plan = |it: &Pending| matches!(it.ask, Ask::Plan { .. });
        self.pending.retain(|it| it.id != request.id && !(is_plan(it) && is_plan(request)));
        self.pending.push(request.clone());
    }

    /// Whether `request` has had its decision, which may have been made in another clone.
    fn has_decided(&mut self, request: &Pending) -> bool {
        let earlier = match &request.task {
            Some(task) => self.known(task).map_or(&[][..], |it| &it.decisions),
            None => &self.course().answers,
        };
        earlier.iter().any(|it| it.request.id == request.id)
    }

    fn decide(&mut self, decision: &Decision) {
        if self.has_decided(&decision.request) {
            return;
        }
        self.pending.retain(|it| it.id != decision.request.id);
        // Its answer is kept on the machine where it was given.
        if let Ask::Remote { .. } = decision.request.ask {
            return;
        }
        if let Some(raised) =
            self.course().evolution.as_ref().and_then(|it| it.approved_by(decision))
        {
            self.open(&raised);
        }
        let Some(task) = &decision.request.task else {
            let Course { answers, asked, .. } = self.course();
            asked.retain(|it| *it != decision.request.id);
            answers.push(decision.clone());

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
