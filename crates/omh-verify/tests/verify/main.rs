//! The gate, with real git and real test runners. Whole cheats are in `fixtures/gauntlet`.
#![allow(clippy::unwrap_used, clippy::panic)]

mod bar;
mod coverage;
mod evidence;
mod faults;
mod fitted;
#[path = "../../examples/git_gate/git.rs"]
mod git;
mod guards;
mod inventories;
mod meaning;
mod properties;
mod red_base;
mod runners;
mod runs;
mod world;
