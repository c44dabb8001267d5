//! Whether the tests of a change ask less than they did.

mod explain;
mod implies;
mod interference;
mod likely;
mod losses;
mod pairing;
mod renames;
mod same;
mod steps;
mod weight;

pub(crate) use losses::{Comparison, Loss, Version, compare};
pub(crate) use renames::Renames;
