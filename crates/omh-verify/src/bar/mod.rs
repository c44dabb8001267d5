//! The bar that a candidate is measured by, and what the candidate does to it.

mod analysis;
mod builds;
mod classify;
mod data;
mod inline;
mod language;
mod make;
mod manifest;
mod new_tests;
mod paths;
mod reach;
mod reading;
mod relaxations;
mod settings;
mod shell;
mod touch;
mod usage;
mod walk;
mod workers;

pub(crate) use language::Language;
pub(crate) use new_tests::NewTest;
pub(crate) use paths::is_among_tests;
pub use paths::is_test_path;
pub(crate) use reach::Reach;
pub(crate) use reading::{Reading, read};
pub(crate) use shell::{Checker, Command, Runner};
pub(crate) use touch::{Part, Touch};
pub(crate) use usage::{loads, test_sources};
