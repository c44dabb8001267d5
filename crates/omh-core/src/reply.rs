//! What each role answers. The doc comments become the schemas' descriptions, which models read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::words::words;
use crate::{Amendment, Authority, Category, Priority, Profile, Stakes};

/// The planner's reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlannerReply {
    /// The next tasks. None means that the goal is ready for its audit.
    #[schemars(length(max = 200))]
    pub tasks: Vec<ProposedTask>,
    /// Whether these tasks are all that the goal needs, so that you are not asked again.
    #[serde(default)]
    pub covers_goal: bool,
    /// In the first plan: each separate thing that the goal asks for, as an observable fact.
    #[serde(default)]
    #[schemars(length(max = 50))]
    pub criteria: Vec<String>,
    /// Questions that only the person can answer.
    #[serde(default)]
    #[schemars(length(max = 20))]
    pub questions: Vec<String>,
    /// Ids of unfinished tasks that the goal no longer needs.
    #[serde(default)]
    pub drop: Vec<String>,
    /// Outcomes on the way to the goal that the roadmap lacks, in order.
    #[serde(default)]
    #[schemars(length(max = 50))]
    pub milestones: Vec<String>,
    /// The approach that these tasks take.
    pub strategy: Option<String>,
    /// Your answer to each of the person's notes, in order, if there are any.
    #[serde(default)]
    pub answers: Vec<String>,
}

/// The planner's reply when it is asked to widen a task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct AmendReply {
    /// What the task may also change. Leave it out to refuse.
    pub amend: Amendment,
}

/// The planner's reply when it is asked to set a project up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CharterReply {
    /// What the project is for.
    #[serde(flatten)]
    pub charter: Charter,
    /// The first tasks.
    #[schemars(length(max = 200))]
    pub tasks: Vec<ProposedTask>,
}

/// What a project is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Charter {
    /// Why the project exists, in a sentence.
    pub mission: Option<String>,
    /// The outcomes that the mission needs.
    pub core_goals: Vec<String>,
    /// Observable facts that would prove the mission achieved.
    pub success_evidence: Vec<String>,
    /// What the work must respect.
    pub constraints: Vec<String>,
    /// What the project will not do.
    pub non_goals: Vec<String>,
    /// Choices that belong to the person and are not made yet.
    pub open_decisions: Vec<String>,
    /// The kind of project.
    pub profile: Option<Profile>,
    /// Outcomes on the way, in order.
    pub milestones: Vec<String>,
}

/// A task as the planner proposes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProposedTask {
    /// The work, in one imperative line.
    #[schemars(length(min = 1, max = 2000))]
    pub title: String,
    /// A short name that other tasks in this reply can list under `after`.
    pub id: Option<String>,
    /// Observable facts that must be true afterwards.
    #[serde(default)]
    pub criteria: Vec<String>,
    /// Shell commands that fail now and must pass afterwards.
    #[serde(default)]
    pub checks: Vec<String>,
    /// Globs of the files that the task may change. None means the whole project.
    #[serde(default)]
    pub owns: Vec<String>,
    /// Globs of further files that the task depends on.
    #[serde(default)]
    pub reads: Vec<String>,
    /// Globs of existing tests or check configuration that the task must change.
    #[serde(default)]
    pub changes_tests: Vec<String>,
    /// Ids of tasks that must be done first.
    #[serde(default)]
    pub after: Vec<String>,
    /// The kind of work.
    pub category: Option<Category>,
    /// `high` for security, money, real data or production.
    pub stakes: Option<Stakes>,
    /// Which ready task goes first.
    pub priority: Option<Priority>,
    /// The milestone that it advances.
    pub milestone: Option<String>,
    /// The core goal that it serves.
    pub core_goal: Option<String>,
    /// What you found out that the executor would otherwise have to: files, lines and pitfalls.
    pub notes: Option<String>,
    /// What you expect to happen, and the main risk.
    pub prediction: Option<String>,
    /// An action that the task cannot do without, and that a person must approve first.
    pub authority: Option<Authority>,
}

words! {
    /// How an executor's turn ended.
    #[derive(Default)]
    ExecutorStatus {
        /// The work is ready to be verified.
        #[default]
        Done = "done",
        /// Nothing needs changing. The checks and the judge decide whether that is so.
        AlreadyDone = "already-done",
        /// The task cannot be done as it stands.
        Blocked = "blocked",
        /// A fresh context should go on from here.
        Handoff = "handoff",
        /// A person must approve an action first.
        NeedsAuthority = "needs-authority",
    }
}

/// The executor's reply. It is never evidence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ExecutorReply {
    /// How the turn ended.
    pub status: ExecutorStatus,
    /// What you did; or what blocks you; or, for a handoff, what is done and what comes next.
    #[serde(default)]
    pub summary: String,
    /// The action to approve, with `needs-authority`.
    pub authority: Option<Authority>,
    /// A commit subject, only if a commit hook refused the task's title.
    pub commit_subject: Option<String>,
}

/// The challenger's reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChallengerReply {
    /// Each way in which the change fails, with the place and how to show it. Empty if none.
    pub findings: Vec<String>,
}

/// The refiner's reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RefinerReply {
    /// What the executor should know before it starts.
    pub guidance: String,
}

/// The advisor's reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TextReply {
    /// The answer, in plain text.
    pub text: String,
}

/// The researcher's reply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ResearchReply {
    /// What you found, whole, in Markdown.
    #[schemars(length(min = 1))]
    pub text: String,
    /// Your answer to each of the person's notes, in order, if there are any.
    #[serde(default)]
    pub answers: Vec<String>,
}

/// The researcher's reply when it is asked how the project is built and tested.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Recipe {
    /// One shell command that installs the dependencies in a fresh clone. Leave it out to keep the present one.
    pub setup: Option<String>,
    /// Shell commands that build and test the project.
    #[schemars(length(max = 8))]
    pub checks: Vec<String>,
    /// Git-ignored files of the person's checkout that the tests need, and that no command can make.
    #[schemars(length(max = 20))]
    pub copy: Vec<String>,
}
