//! The records under `.omh/logs/`.

mod archive;
mod course;
pub(crate) mod file;
mod history;
mod round_line;
mod since;
mod summary;

pub use course::{Evolution, Strategy};
pub(crate) use history::{History, Known, is_finished};
pub use round_line::RoundLine;
pub(crate) use round_line::Rounds;
