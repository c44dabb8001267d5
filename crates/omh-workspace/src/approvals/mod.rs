//! What a person has approved on this machine, and what a manifest asks them to.

mod answers;
pub mod claims;
mod permits;

pub use answers::how_to_answer;
pub use permits::{Book, Permits, request};
