//! The loop that turns a goal into verified commits.
//!
//! An [`Engine`] composes the layers: a [`Project`](omh_project::Project) for the queue and the
//! records, a [`Cast`] of agents, and three traits for everything that touches git or runs a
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
mod brief;
mod budget;
mod call;
mod cast;
mod engine;
mod evolve;
mod forever;
mod gated;
mod halt;
mod heed;
mod herald;
mod interactive;
mod journal;
mod message;
mod orient;
mod overlap;
mod paths;
mod permits;
mod phase;
mod ports;
mod position;
mod prompt;
mod proposal;
mod recover;
mod report;
mod retrieve;
mod retry;
mod round;
mod run;
mod shape;
mod step;
mod team;

pub use advisor::ask_advisor;
pub use budget::{Budget, spent_today};
pub use cast::{Cast, Player};
pub use engine::{Engine, Policy, new_id, stamp};
pub use gated::{Gated, Stage, verdict_on};
pub use herald::{Herald, News, Occasion};
pub use interactive::{Assignment, Submission};
pub use journal::Lane;
pub use omh_workspace::{
    Checkpoints, Delivered, Delivery, Examined, Moved, Observer, Place, Refusal, Signal, Verifier,
    View, Workshop,
};
pub use paths::Paths;
pub use permits::Permits;
pub use ports::{Clock, Controls, Station, SystemClock};
pub use position::Position;
pub use prompt::templates;
pub use report::{RunReport, how_to_answer};
