//! Detection on rows of files, and preparation with real git and real tools.

#![allow(clippy::unwrap_used, clippy::panic)]

mod caches;
mod detect;
mod managers;
mod python;
mod setup;
mod world;
