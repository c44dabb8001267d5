//! The `omh` command.
fn main() {}
