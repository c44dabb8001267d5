//! The types that omh stores and exchanges, and their JSON Schemas. Nothing here does I/O.

mod authority;
mod gate;
mod id;
mod request;
mod role;
mod task;
pub mod text;
mod tree;
mod words;

pub use authority::{Amendment, Ask, Authority, AuthorityClass, Decision, Pending};
pub use gate::{
    Allowance, Check, CheckResult, CheckStatus, Fault, Finding, GateReport, Objection, TestCounts,
    When,
};
pub use id::{Id, InvalidId, Sha};
pub use request::{Request, Subject};
pub use role::{Role, Tier, Usage};
pub use task::{Category, Criterion, Goal, Priority, Stakes, Task, TaskState};
pub use tree::{Change, Edit, Entry};
pub use words::UnknownWord;
