//! Runs with workers, through a real Temporal server and a real remote.
#![cfg(all(target_os = "linux", feature = "temporal"))]

mod failures;
mod limits;
mod soak;
mod team;
mod work;
