//! The one stream that the terminal, the logs and crash recovery all read.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::{DocumentEdit, LearnerReply};
use crate::words::words;
use crate::{
    Amendment, ContextManifest, ExecutorReply, Finding, GateReport, Goal, Id, Judgment, Record,
    Returned, Role, Round, Sha, Usage, WorkerStatus,
};

words! {
    /// Why a run ended.
    Outcome {
        /// The auditor proved the goal.
        MissionComplete = "mission-complete",
        /// There is no open goal, and no task is left.
        QueueEmpty = "queue-empty",
        /// Nothing can go on without a change from outside.
        Blocked = "blocked",
        /// A person must decide something.
        AuthorityRequired = "authority-required",
        /// A budget is used up.
        BudgetExhausted = "budget-exhausted",
        /// The work goes round in circles.
        NoProgress = "no-progress",
        /// A role overstepped its rights.
        Unsafe = "unsafe",
        /// A person stopped it.
        Cancelled = "cancelled",
        /// The one step that was asked for is done. `omh run` never ends so.
        StepDone = "step-done",
    }
}

impl Outcome {
    /// Whether no work remains.
    pub fn is_done(self) -> bool {
        matches!(self, Self::MissionComplete | Self::QueueEmpty)
    }
}

/// One step of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Event {
    /// A run began to work on `branch`.
    RunStarted { run: Id, branch: String },
    /// The user gave a goal. It is recorded with its first plan.
    GoalGiven { goal: Goal },
    /// A task was selected. `carried` is an earlier round's work to go on from; it needs no
    /// executor if `round` already has an attempt.
    RoundStarted { id: Id, round: Box<Round>, carried: Option<Sha> },
    /// A person said something for the roles to hear. Not journalled.
    Said { text: String },
    /// The refiner answered, or was done without.
    Refined { guidance: String },
    /// The attempt with this number begins. One that is `detached` is made by a worker, or in a slot
    /// of its own, and not in the job's.
    AttemptStarted {
        number: u32,
        #[serde(default)]
        detached: bool,
    },
    /// A detached attempt was handed over. `serial` tells it from the round's others.
    Sent { serial: usize },
    /// It has come back.
    Returned { serial: usize, returned: Box<Returned> },
    /// One of several tries, counted from 1, was set aside.
    TryEnded { number: usize },
    /// The round goes on with this try.
    Chose { number: usize, why: String },
    /// A role's context was chosen. `shown` names the memory in it.
    Attended { manifest: ContextManifest, shown: Vec<String> },
    /// Memory took in this many of the learner's proposals, and refused others for these reasons.
    Learned { admitted: usize, refused: Vec<String> },
    /// An agent was called.
    CallStarted { role: Role, agent: String, model: String },
    /// The call named `key` ended. Its reply is kept so that it is never paid for twice.
    CallEnded { role: Role, key: String, usage: Usage, reply: Option<serde_json::Value> },
    /// An agent was refused the permission to do this.
    Denied { role: Role, action: String },
    /// A role, or with `by_check` a check, was refused this host. With `awaited`, a person is asked,
    /// and the work may have failed for want of it.
    HostRefused { host: String, by_check: bool, awaited: bool },
    /// The executor put this question to the advisor.
    Asked { question: String },
    /// The executor's context ended, and a fresh one goes on with this note.
    HandedOff { note: String },
    /// The executor ended, and its files became `candidate`. `cut_short` says why it gave no reply.
    Executed { reply: ExecutorReply, candidate: Sha, cut_short: Option<String> },
    /// The hooks and the gate examined `candidate`, to be committed with `message`.
    Gated { candidate: Sha, message: String, report: GateReport },
    /// The planner widened the task, or refused with an empty amendment.
    Amended { amendment: Amendment },
    /// The challenger answered.
    Challenged { findings: Vec<String> },
    /// The judge answered: on the task, on the goal if it was asked, and with what to remember.
    Judged {
        judgment: Judgment,
        on_goal: Option<Box<Judgment>>,
        #[serde(default)]
        proposals: Box<LearnerReply>,
    },
    /// These edits of documents go with the work, if it lands.
    Documented { edits: Vec<DocumentEdit> },
    /// The branch moved to `base`, and the work was moved onto it as `candidate`. The files in
    /// `conflicts` hold conflict markers, and go back to an executor.
    Rebased { base: Sha, candidate: Sha, conflicts: Vec<String> },
    /// Work that had passed was refused on its way to the branch.
    Refused { findings: Vec<Finding> },
    /// The auditor proved the goal at `commit`.
    GoalProven { goal: Goal, commit: Sha },
    /// These records are final, and are about to be stored.
    Concluded { records: Vec<Record> },
    /// The concluded records are stored; a passed round's are in `checkpoint`.
    Stored { records: Vec<Record>, checkpoint: Option<Sha> },
    /// The round in flight was given up, since its task was dropped, changed or done meanwhile.
    RoundAbandoned,
    /// The run ended, for this reason, and a person should do this next.
    RunEnded { outcome: Outcome, reason: String, next: String },
    /// A round that an earlier run left in flight goes on. Not journalled.
    RoundResumed { round: Box<Round> },
    /// What an agent or a check is doing now. Not journalled.
    Activity { text: String },
    /// The run's consumption so far. Not journalled.
    Spent { usage: Usage },
    /// Nothing happens until then, or until a person resumes. Not journalled.
    Waiting { until: Option<Timestamp>, why: String },
    /// The workers that are there now. Not journalled.
    Workers { workers: Vec<WorkerStatus> },
    /// Something that a person should know. Not journalled.
    Notice { text: String },
}
