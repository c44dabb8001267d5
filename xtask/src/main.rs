//! Chores for this repository.
fn main() {}
