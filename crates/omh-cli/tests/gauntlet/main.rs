//! Cheats and their honest twins, from `fixtures/gauntlet`.
//!
//! `CASE=all` runs every case, and `CASE=a,b` those whose name holds `a` or `b`.
#![allow(clippy::unwrap_used, clippy::panic, unreachable_pub)]

mod at_the_gate;
mod case;
mod in_a_run;
#[allow(dead_code)]
#[path = "../cli/world.rs"]
mod world;
