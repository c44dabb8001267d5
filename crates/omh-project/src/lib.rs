//! The `.omh/` folder of a project: its set-up, settings, queue and records.
//!
//! A [`Project`] reads and writes the folder. [`SetUp`] installs it, people and the planner add
//! tasks to the queue, and each [`Record`](omh_core::Record) that is stored says what happened.
//! The [`Ledger`] is where all that leaves the project. Everything here is synchronous file I/O,
//! and nothing knows of git.
//!
//! ```
//! use omh_core::{Fact, Id, Record, Task, TaskState};
//! use omh_project::{Project, SetUp};
//!
//! let dir = tempfile::tempdir()?;
//! let project = Project::at(dir.path().to_owned());
//! project.set_up(&SetUp::default())?;
//!
//! let now = jiff::Timestamp::now();
//! let task = Task::new(Id::new('T', now, 1), "Add pagination");
//! project.add_task(&task)?;
//! assert_eq!(project.ledger()?.tasks[0].state, TaskState::Ready);
//!
//! project.store(&[Record::new(Id::new('D', now, 2), now, Fact::Drop(Box::new(task)))])?;
//! assert_eq!(project.ledger()?.tasks[0].state, TaskState::Obsolete);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod briefing;
mod documents;
pub mod layout;
mod ledger;
mod log;
mod markdown;
mod migrated;
mod papers;
mod project;
mod queue;
mod roadmap;
mod settings;
mod setup;
mod spelling;
mod standing;
mod store;
mod text;
mod validate;
mod views;

pub use briefing::Briefing;
pub use documents::Documents;
pub use ledger::Ledger;
pub use log::{Evolution, RoundLine, Strategy};
#[doc(hidden)]
pub use markdown::prose;
pub use migrated::Migrated;
pub use omh_store::Error;
pub use papers::{Draft, Paper};
pub use project::Project;
pub use queue::merge_lists;
pub use roadmap::Milestone;
pub use settings::{format_of, read_settings};
pub use setup::{SetUp, Written, check_set_up};
pub use standing::Standing;

const VERSION: &str = env!("CARGO_PKG_VERSION");
