//! The loop that turns a goal into verified commits.
//!
//! An [`Engine`] composes the layers: a [`Project`](omh_project::Project) for the queue and the
//! records, a [`Roles`] of agents, and three traits for everything that touches git or runs a
//! check: [`Workshop`], [`Verifier`] and [`Checkpoints`]. Each step is an
//! [`Event`](omh_core::Event) in a journal, and what to do next is a pure function of the
//! [`Position`] that the journal folds to. Resuming after a pause or a crash is therefore the
//! same as going on.
//!
//! ```
//! let nowhere = std::path::Path::new("no/such/state");
//! let position = omh_engine::Position::read(nowhere)?;
//! assert!(position.round().is_none());
//! # Ok::<(), omh_core::Fault>(())
//! ```

mod advisor;
mod agenda;
mod ask;
mod attend;
mod bare;
mod brief;
mod budget;
mod call;
mod conversation;
mod engine;
mod entry;
mod evolve;
mod forever;
mod gated;
mod halt;

mod interactive;
mod interrupt;
mod job;
mod journal;
mod landings;
mod message;
mod messages;
mod notify;
mod orient;
mod overlap;
mod paths;
mod pending;
mod permits;
mod phase;
mod policy;
mod ports;
mod position;
mod prompt;
mod proposal;
mod question;
mod recover;
mod report;
mod retrieve;
mod retry;
mod roles;
mod round;
mod run;
mod serve;
mod shape;
mod step;
mod summary;
mod team;
mod workers;

pub use advisor::ask_advisor;
pub use budget::{Budget, spent_today};
pub use engine::Engine;
pub use gated::{Gated, Stage, verdict_on};
pub use interactive::{Assignment, Submission};
pub use job::JobId;
pub use messages::waiting_messages;
#[doc(hidden)]
pub use omh_workspace::approvals::how_to_answer;
pub use omh_workspace::{
    Checkpoints, Delivered, Delivery, Examined, Moved, Observer, Recipes, Refusal, Signal,
    Unsettled, Verifier, View, WorkDir, Workshop,
};
pub use omh_workspace::{new_id, stamp};
pub use paths::Paths;
pub use policy::Policy;
pub use ports::{
    Clock, Controls, JobParts, Notification, Notifier, Occasion, Permits, SystemClock,
};
pub use position::Position;
pub use prompt::templates;
pub use report::RunReport;
pub use roles::{RoleAgent, Roles};
pub use workers::{AttemptHandle, AttemptOrder, AttemptProgress, Served, WorkerServer, Workers};
