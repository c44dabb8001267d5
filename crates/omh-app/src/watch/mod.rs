//! Looking at a project. Nothing here changes it.

mod status;

pub use status::{RoundDetail, RoundSummary, RunState, Status};
