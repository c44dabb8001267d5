//! What a person has approved on this machine, and what a manifest asks them to.

pub mod claims;
mod permits;

pub use permits::{Book, Permits, request};
