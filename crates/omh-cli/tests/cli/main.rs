//! The `omh` binary, driven as a user drives it: real git, real checks, a scripted agent.
#![allow(clippy::unwrap_used, clippy::panic, unreachable_pub)]

mod authority;
mod bad_input;
mod checkout;
mod hooks;
mod main_loop;
mod verdicts;
mod world;
