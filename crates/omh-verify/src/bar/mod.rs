//! The bar that a candidate is measured by, and what the candidate does to it.

mod classify;
mod inline;
mod language;
mod make;
mod manifest;
mod outline;
mod paths;
mod reach;
mod sabotage;
mod shell;
mod touch;
mod walk;
mod weakening;

pub(crate) use classify::{test_sources, touches};
pub(crate) use language::Language;
pub(crate) use paths::{is_among_tests, is_test_path};
pub(crate) use reach::Reach;
pub(crate) use sabotage::loads;
pub(crate) use shell::{Checker, Command, Runner};
pub(crate) use touch::{Part, Touch};
