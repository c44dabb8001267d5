//! Real repositories in temporary folders. `OMH_TEST_GIT` names another git than the one on `PATH`.
#![allow(clippy::unwrap_used, clippy::panic)]

mod crash;
mod crossing;
mod held;
mod history;
mod hooks;
mod identity;
mod landing;
mod managers;
mod merges;
mod objects;
mod odd;
mod remotes;
mod repository;
mod slots;
mod world;
