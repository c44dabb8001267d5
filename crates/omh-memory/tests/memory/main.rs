//! Memory through its public interface, on real files.
#![allow(clippy::unwrap_used, clippy::panic)]

mod citations;
mod fixture;
mod gate;
mod notes;
mod overreach;
mod properties;
mod recall;
mod rules;
mod share;
mod trust;
