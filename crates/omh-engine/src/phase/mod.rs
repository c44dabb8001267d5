//! The steps of the loop. Each does one thing to the world and records one event.

mod audit;
mod conclude;
mod execute;
mod gate;
mod integrate;
mod learn;
mod plan;
mod probe;
mod review;
mod select;
