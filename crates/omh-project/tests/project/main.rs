//! Tests of the `.omh/` folder, through the crate's public interface.

#![allow(clippy::unwrap_used, clippy::panic)]

mod fixture;
mod fold;
mod merge;
mod prettier;
mod queue;
mod records;
mod settings;
mod setup;
mod validate;
