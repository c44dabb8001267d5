//! The steps of the loop. Each does one thing to the world and records one event.

mod attempt;
mod audit;
mod batch;
mod conclude;
mod covered;
mod detached;
mod document;
mod execute;
mod gate;
mod integrate;
mod learn;
mod plan;
mod probe;
mod recipe;
mod review;
mod select;
mod tries;
mod verdict;

pub(crate) use plan::occasion;
pub(crate) use verdict::complete;
