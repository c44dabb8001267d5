//! The `omh` binary, driven as a user drives it: real git, real checks, a scripted agent.
#![allow(clippy::expect_used, clippy::unwrap_used, clippy::panic, unreachable_pub)]

mod advisor;
mod authority;
mod bad_input;
mod check;
mod checkout;
mod context;
mod docs;
mod evidence;
mod evolve;
mod forever;
mod gated;
mod hooks;
mod in_place;
mod interactive;
mod limits;
mod main_loop;
mod manual;
mod marathon;
mod mcp;
mod memory;
mod milestones;
mod notify;
mod parallel;
mod plugins;
mod real_agents;
mod remote;
mod repositories;
mod set_up;
mod soak;
mod stored;
mod survival;
mod validate;
mod verdicts;
mod watch;
mod world;
