//! Facts, lessons, operating rules and trust that a project keeps.
//!
//! [`Memory`] keeps one immutable note for each event under `.omh/memory/notes/`; all that it
//! believes is a function of that set. A loop uses it through [`MemoryStore`]: it learns from each
//! [`Episode`], and recalls what bears on a [`Scope`]. People add an [`Entry`] or a [`Rule`], and
//! read each category's [`Trust`]. What models and people propose is in [`omh_core::memory`].
//!
//! ```
//! use jiff::Timestamp;
//! use omh_core::memory::{LearnerReply, Proposal, Tuning};
//! use omh_core::{Id, Role, Task};
//! use omh_memory::{Episode, Memory, MemoryStore, Scope};
//!
//! # let dir = tempfile::tempdir()?;
//! # let project = dir.path().to_owned();
//! let (memory, now) = (Memory::at(&project, Tuning::default())?, Timestamp::now());
//! let task = |number, title| Task::new(Id::new('T', now, number), title);
//!
//! let mut reply = LearnerReply::default();
//! reply.lessons.push(Proposal::new("Amounts are whole cents, never floats.", 4, 4));
//! let episode = Episode::new(Id::new('R', now, 1), now, task(1, "Parse invoices"), true);
//! memory.learn(&episode, Some(&reply), &project)?;
//!
//! let recall = |task| memory.recall(&Scope::new(Role::Executor, Some(&task), &project));
//! assert_eq!(recall(task(2, "Add invoice totals"))?.len(), 1);
//! assert_eq!(recall(task(3, "Add a dark theme"))?.len(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod admit;
mod anonymity;
mod citations;
mod disk;
mod documents;
mod gate;
mod memory;
mod notes;
mod overreach;
mod patterns;
mod recall;
mod related;
mod rules;
mod share;
mod state;
mod store;
mod text;
mod views;
mod words;

pub use citations::{Files, missing_citations};
pub use gate::Disposition;
pub use memory::{Added, Memory};
pub use omh_store::Error;
pub use rules::{Proof, Submission};
pub use share::Exchanged;
pub use state::{Entry, Level, Origin, Rule, Trust, TrustEvent};
pub use store::{Consolidation, Episode, Kind, Learned, MemoryStore, Recalled, Scope};
