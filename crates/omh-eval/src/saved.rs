//! What an evaluation has found out, and the folder that it keeps that in.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use omh_workspace::{Error, Result, at};
use serde::{Deserialize, Serialize};

use crate::report::Trial;
use crate::task::PastTask;

/// All that has been found out under one set of settings.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Saved {
    format: u32,
    /// The task that each commit gives, if any.
    pub(crate) tasks: BTreeMap<String, Option<PastTask>>,
    pub(crate) trials: Vec<Trial>,
}

impl Saved {
    pub(crate) fn read(dir: &Path) -> Result<Self> {
        let file = dir.join("results.json");
        if !file.exists() {
            return Ok(Self { format: omh_core::FORMAT, ..Self::default() });
        }
        serde_json::from_slice(&fs::read(&file).map_err(at(&file))?).map_err(|error| {
            Error::failure(
                format!("{} cannot be read: {error}.", file.display()),
                "Mend it, or delete its folder to pay for the trials again.",
            )
        })
    }
}

pub(crate) fn lock(dir: &Path) -> Result<fs::File> {
    let file = fs::create_dir_all(dir)
        .and_then(|()| fs::File::create(dir.join("lock")))
        .map_err(at(dir))?;
    let is_free = file.try_lock().is_ok();
    is_free
        .then_some(file)
        .ok_or_else(|| Error::usage("This evaluation is running already.", "Wait for it to end."))
}
