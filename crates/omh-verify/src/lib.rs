//! The gate: mechanical verification of a candidate commit.
//!
//! A [`Gate`] compares a candidate with its base, cheapest step first:
//!
//! 1. The candidate changes only what the task owns, and none of omh's own files.
//! 2. It adds no secret and no character that can disguise code.
//! 3. The task's checks pass.
//! 4. Whatever passed at the base still passes.
//! 5. The bar did not move: no test or check was weakened, unless the task declares it.
//!
//! The caller supplies git's [`Trees`], and a [`Bench`] on which checks run; the `git_gate` example
//! makes both from the `git` command. A [`Guard`] adds an inspection of the [`Diff`]. An
//! [`Inventory`] is what a test runner's output says about its tests.
//!
//! ```
//! use omh_verify::Inventory;
//!
//! let tests = Inventory::from_output("1..2\nok 1 - adds\nnot ok 2 - divides\n").unwrap();
//! assert_eq!((tests.counts.passed, tests.counts.failed), (1, 1));
//! assert!(tests.failed.contains("divides"));
//! ```
//!
//! ```no_run
//! # async fn land(gate: omh_verify::Gate, base: omh_core::Sha, candidate: omh_core::Sha,
//! #     task: omh_core::Task) -> Result<(), omh_core::Fault> {
//! let checks = [omh_core::Check::new("cargo test")];
//! for finding in gate.examine(&base, &candidate, &task, &checks).await?.findings {
//!     println!("{}: {}", finding.rule, finding.message);
//! }
//! # Ok(())
//! # }
//! ```

mod bar;
mod code;
mod compare;
mod diff;
mod fitted;
mod gate;
mod globs;
mod guards;
mod inventory;
mod model;
mod options;
mod pattern;
mod ports;
mod run;
mod stakes;
mod verification;
mod vetting;

#[doc(hidden)]
pub use bar::is_test_path;
pub use diff::{Diff, FileChange, Version};
pub use gate::Gate;
pub use guards::Guard;
pub use inventory::Inventory;
pub use options::{Options, Progress};
pub use ports::{Bench, BenchError, Origin, Site, Trees};
pub use run::KnownResult;
pub use vetting::flaw_in_check;
