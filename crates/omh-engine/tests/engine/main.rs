//! The engine's decisions, against ports that are fakes: no git, no process and no real time.

#![allow(clippy::unwrap_used, unreachable_pub)]

mod calls;
mod evolve;
mod failures;
mod fakes;
mod goals;
mod landing;
mod verdicts;
mod world;
