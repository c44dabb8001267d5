//! The chores, through their binary.

#![allow(clippy::unwrap_used)]

mod imports;
mod manual;
mod validate;
