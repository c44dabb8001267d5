//! The types that omh stores and exchanges, and their JSON Schemas. Nothing here does I/O.
//!
//! A [`Goal`] is reached by [`Task`]s. A [`Round`] takes one to a [`Verdict`], by way of a
//! [`GateReport`] and a [`Judgment`]. [`Event`]s tell of it as it happens, and a [`Record`] keeps it.
//!
//! ```
//! use omh_core::{Id, Judgment, Task};
//!
//! let task = Task::new(Id::derived('T', 1), "Add pagination");
//! let judgment: Judgment = serde_json::from_str(r#"{"verdict": "pass"}"#)?;
//! // A pass that proves no criterion is no pass.
//! assert_eq!(judgment.objections(&task.acceptance()).len(), 1);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod attempt;
mod authority;
mod category;
mod context;
#[doc(hidden)]
pub mod day;
mod event;
mod evolution;
mod gate;
#[doc(hidden)]
pub mod globs;
mod id;
mod judgment;
mod layers;
#[doc(hidden)]
pub mod loose;
mod manifest;
pub mod memory;
#[doc(hidden)]
pub mod note;
mod period;
mod plugin;
mod price;
mod record;
mod reply;
mod request;
mod role;
pub mod schema;
mod size;
mod task;
#[doc(hidden)]
pub mod text;
mod tree;
mod words;

pub use attempt::{AttemptInput, AttemptOutput, Packet, Returned, WorkerStatus};
pub use authority::{Amendment, Ask, Authority, AuthorityClass, Decision, Pending};
pub use category::Category;
pub use context::{ContextItem, ContextManifest, ContextSettings, Provenance};
pub use event::{Event, Outcome};
pub use evolution::{ScorerReply, Scores, Scoring};
pub use gate::{
    Allowance, ChangedTest, Check, CheckResult, CheckStatus, Fault, Finding, GateReport, Objection,
    TestCounts, When,
};
pub use id::{Id, InvalidId, Sha};
pub use judgment::{Assessment, Evaluation, JudgeReply, Judgment, Marks, Proof, Verdict};
pub use manifest::{
    AgentChoice, Budgets, CheckSetting, ForgeKind, Integration, JudgePolicy, Manifest, MergePolicy,
    Profile, SandboxPolicy, TestPolicy, Timeouts,
};
pub use period::{InvalidPeriod, Period};
pub use plugin::{Plugin, Preset};
pub use price::{Price, Prices};
pub use record::{
    Attempt, Audit, FORMAT, Fact, Plan, Record, Round, Spending, Spent, Try, add_spending, cost,
    total,
};
pub use reply::{
    AmendReply, ChallengerReply, Charter, CharterReply, ExecutorReply, ExecutorStatus,
    PlannerReply, ProposedTask, Recipe, RefinerReply, ResearchReply, TextReply,
};
pub use request::{Request, Subject};
pub use role::{Role, Tier, Usage};
pub use size::{InvalidSize, Size};
pub use task::{Criterion, Goal, GoalMode, Priority, Stakes, Task, TaskState};
pub use tree::{Change, Edit, Entry};
pub use words::UnknownWord;
