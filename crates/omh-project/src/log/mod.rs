//! The records under `.omh/logs/`.

mod archive;
mod course;
pub(crate) mod file;
mod fold;
mod history;
mod since;
mod summary;

use std::fs::Metadata;

pub use course::{Evolution, Strategy};
pub(crate) use fold::{Fold, Sum};
pub(crate) use history::{History, Known, is_finished};

use crate::Error;
use crate::files::{Root, linked};
use crate::layout::LOGS;

/// The folders that hold records.
pub(crate) fn days(root: &Root) -> Result<Vec<(String, Metadata)>, Error> {
    let mut entries = root.list(LOGS)?;
    if let Some((name, _)) = entries.iter().find(|(_, it)| it.is_symlink()) {
        return Err(linked(&format!("{LOGS}/{name}")));
    }
    entries.retain(|(_, it)| it.is_dir());
    Ok(entries)
}
