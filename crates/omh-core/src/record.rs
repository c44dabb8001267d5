//! What the repository remembers. Records are only added, never edited.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Amendment, ChangedTest, CheckResult, ContextManifest, Decision, Finding, GateReport, Goal, Id,
    Judgment, Marks, Pending, Role, Scoring, Sha, Task, Usage, Verdict,
};

/// The version of everything that omh stores. A higher one comes from a newer omh.
pub const FORMAT: u32 = 2;

/// What each role consumed.
pub type Spending = BTreeMap<Role, Usage>;

/// What all roles cost in US dollars, where that is known.
pub fn cost(spending: &Spending) -> Option<f64> {
    total(spending).cost_usd
}

/// What all roles consumed.
pub fn total(spending: &Spending) -> Usage {
    let mut total = Usage::default();
    spending.values().for_each(|it| total += *it);
    total.incomplete |= spending.values().any(|it| it.cost_usd.is_none());
    total
}

/// Adds `more` to `spending`, where a known cost does not hide an unknown one.
pub fn add_spending(spending: &mut Spending, more: &Spending) {
    for (role, usage) in more {
        let is_mixed =
            spending.get(role).is_some_and(|it| it.cost_usd.is_some() != usage.cost_usd.is_some());
        let sum = spending.entry(*role).or_default();
        *sum += *usage;
        sum.incomplete |= is_mixed;
    }
}

/// One file under `.omh/logs/`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Record {
    /// The format's version.
    pub format: u32,
    /// The record's id. A round's record has the round's.
    pub id: Id,
    /// When it was made, and always later than every record that its maker knew.
    pub at: Timestamp,
    /// The branch that the run which made it worked on. Each branch has a goal of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// What the model calls behind it consumed.
    #[serde(default)]
    pub spending: Spending,
    /// What each of those calls was given.
    #[serde(default)]
    pub contexts: Vec<ContextManifest>,
    /// What happened.
    pub fact: Fact,
}

impl Record {
    /// A record in the current format.
    pub fn new(id: Id, at: Timestamp, fact: Fact) -> Self {
        let (branch, spending, contexts) = Default::default();
        Self { format: FORMAT, id, at, branch, spending, contexts, fact }
    }

    /// The round that it tells of, if any.
    pub fn round(&self) -> Option<&Round> {
        if let Fact::Round(round) = &self.fact { Some(round) } else { None }
    }
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fact {
    /// A goal was opened, which supersedes any other, or was restated under the same id.
    Goal(Goal),
    /// Specialists looked at the project for a goal that evolves, and said this.
    Consultation(Vec<String>),
    /// The planner added tasks.
    Plan(Plan),
    /// A round ended.
    Round(Box<Round>),
    /// A goal or a milestone was audited.
    Audit(Box<Audit>),
    /// A goal that is met was scored.
    Score(Box<Scoring>),
    /// A person was asked something.
    Request(Pending),
    /// A person decided.
    Decision(Decision),
    /// A person reopened this task.
    Retry(Id),
    /// This task is no longer wanted.
    Drop(Box<Task>),
    /// The goal of this branch, which was shipped or is gone, now belongs to the record's.
    Inherit(String),
    /// Calls were paid for that have led to no other record yet.
    Spent(Spent),
}

/// What calls were made for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Spent {
    /// The goal, if they served one.
    pub goal: Option<Id>,
    /// The round, which has yet to end, if they were part of one.
    pub round: Option<Id>,
}

/// Tasks that were planned together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Plan {
    /// The tasks.
    pub tasks: Vec<Task>,
    /// Whether they are all that the goal needs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub covers_goal: bool,
    /// What the roadmap gains.
    pub milestones: Vec<String>,
    /// The approach that the tasks take.
    pub strategy: Option<String>,
    /// The digest of the approved `plan.md` that the tasks come from.
    pub approved: Option<String>,
}

impl From<Vec<Task>> for Plan {
    fn from(tasks: Vec<Task>) -> Self {
        Self { tasks, ..Self::default() }
    }
}

/// One task, taken from selection to a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Round {
    /// The task, with the amendments made in this round.
    pub task: Task,
    /// The commit that the last attempt was compared with.
    pub base: Sha,
    /// When it started.
    pub started: Timestamp,
    /// How it ended: `pass`, `blocked` or `escalate`. In flight, it is `revise`.
    pub verdict: Verdict,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// The `omh/…` branch on which verified work waits, if it could not reach the user's.
    pub parked: Option<String>,
    /// The hosts that its roles and checks were refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refused_hosts: Vec<String>,
    /// The independent tries with which it began, if there were several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tries: Vec<Try>,
    /// Its attempts, of which the first is the chosen try's.
    pub attempts: Vec<Attempt>,
}

impl Round {
    /// The checks that ran on the last attempt that reached the gate.
    pub fn checks(&self) -> &[CheckResult] {
        self.attempts.iter().rev().find_map(|it| it.gate.as_ref()).map_or(&[], |it| &it.checks)
    }

    /// What its last judge had to tell the person.
    pub fn remarks(&self) -> &[String] {
        self.attempts.last().and_then(|it| it.judgment.as_ref()).map_or(&[], |it| &it.remarks)
    }

    /// The existing tests that its last attempt changed, each with why it was allowed to.
    pub fn changed_tests(&self) -> impl Iterator<Item = (&ChangedTest, String)> {
        let changed = self.attempts.last().into_iter().flat_map(|it| &it.gate);
        changed.flat_map(|it| &it.changed_tests).map(|test| {
            let mut granted = self.attempts.iter().flat_map(|it| &it.amendment);
            let why = match granted.rfind(|it| it.changes_tests.contains(&test.subject)) {
                Some(it) => {
                    it.why.clone().unwrap_or("The planner allowed it, with no reason.".into())
                }
                None => format!("It is a declared part of the task: {}", self.task.title),
            };
            (test, why)
        })
    }

    /// A round that has only just started.
    pub fn new(task: Task, base: Sha, started: Timestamp) -> Self {
        let (verdict, (refused_hosts, tries, attempts)) = (Verdict::Revise, Default::default());
        Self {
            task,
            base,
            started,
            verdict,
            reason: None,
            parked: None,
            refused_hosts,
            tries,
            attempts,
        }
    }

    /// The latest work, whether it passed or not.
    pub fn candidate(&self) -> Option<&Sha> {
        self.attempts.iter().rev().find_map(|it| it.candidate.as_ref())
    }
}

/// One of several independent first attempts at a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Try {
    /// The agent and the model that made it.
    pub agent: String,
    /// What that cost, as far as the agent reports it.
    pub cost_usd: Option<f64>,
    /// The work, and what the gate found.
    pub attempt: Attempt,
    /// Why the round went on with this one, if it did.
    pub chosen: Option<String>,
}

impl Try {
    /// Who made it, what it cost and how it ended.
    pub fn summary(&self) -> String {
        let cost = self.cost_usd.map_or("no cost reported".into(), crate::text::dollars);
        let gate = match &self.attempt.gate {
            Some(it) if it.passed() => "passed the gate",
            Some(_) => "was refused by the gate",
            None => "was not finished",
        };
        let chosen = self.chosen.as_ref().map(|why| format!(", and was chosen. {why}"));
        format!("{}, {cost}: it {gate}{}", self.agent, chosen.unwrap_or(".".into()))
    }
}

/// One piece of work by an executor, and what verification made of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Attempt {
    /// The commit made from the executor's slot.
    pub candidate: Option<Sha>,
    /// The executor's own account of it, which is no evidence and reaches no judge.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// What the gate found.
    pub gate: Option<GateReport>,
    /// How the planner widened the task; empty if it refused.
    pub amendment: Option<Amendment>,
    /// What the challenger found.
    pub challenge: Option<Vec<String>>,
    /// What the judge said.
    pub judgment: Option<Judgment>,
    /// What the judge said of the goal at `candidate`, where this one task covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_goal: Option<Judgment>,
    /// Whether a check was refused a host that a person has yet to decide on.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub check_lacked_host: bool,
}

impl Attempt {
    /// Why the candidate was not accepted as work on `task`.
    pub fn objections(&self, task: &Task) -> Vec<Finding> {
        let judged = self.judgment.iter().flat_map(|it| it.objections(&task.acceptance()));
        self.gate.iter().flat_map(|it| it.findings.clone()).chain(judged).collect()
    }
}

/// A look at whether a goal, or a milestone on the way to it, is met.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Audit {
    /// The goal.
    pub goal: Id,
    /// The milestone, where that and not the goal was examined.
    pub milestone: Option<String>,
    /// The milestones that were planned for the goal, and are reached with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reached: Vec<String>,
    /// The commit that was examined.
    pub commit: Sha,
    /// The goal's checks and the project's, as omh ran them there.
    pub checks: Vec<CheckResult>,
    /// What the auditor said, if the goal's checks let it be asked.
    pub judgment: Option<Judgment>,
    /// The auditor's marks, for a gated goal.
    pub marks: Option<Marks>,
    /// Why it is not met. With none, it is closed.
    pub findings: Vec<Finding>,
}

impl Audit {
    /// An audit that found `findings`.
    pub fn new(goal: Id, commit: Sha, checks: Vec<CheckResult>, findings: Vec<Finding>) -> Self {
        let (milestone, reached, judgment, marks) = Default::default();
        Self { goal, milestone, reached, commit, checks, judgment, marks, findings }
    }

    /// Whether it is met.
    pub fn proven(&self) -> bool {
        self.findings.is_empty()
    }
}
