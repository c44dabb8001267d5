//! What a person has said, which is kept until a role that can act on it has done so.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_workspace::versioned;
use serde::{Deserialize, Serialize};

use crate::position::Position;

/// How many of those that were acted on are still told to the run's later roles.
const REPEATED: usize = 10;

/// The messages of all jobs, oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Messages {
    #[serde(skip)]
    file: PathBuf,
    texts: Vec<String>,
    /// How many of them a planner, a researcher or an executor has acted on.
    acted_on: usize,
}

/// The messages under `state` that the loop has taken in, and that no role has acted on.
#[doc(hidden)]
pub fn waiting_messages(state: &Path) -> Result<Vec<String>, Fault> {
    Messages::read(state).map(|it| it.texts.into_iter().skip(it.acted_on).collect())
}

impl Messages {
    pub(crate) fn read(state: &Path) -> Result<Self, Fault> {
        let file = state.join("messages.json");
        if let Some(stored) = versioned::read(&file) {
            return Ok(Self { file, ..stored });
        }
        // Format 1 kept them in the journals.
        let texts = Position::read_all(state)?.into_iter().flat_map(|it| it.said).collect();
        Ok(Self { file, texts, acted_on: 0 })
    }

    pub(crate) fn len(&self) -> usize {
        self.texts.len()
    }

    /// How many there are, and those that a role is told.
    pub(crate) fn current(&self) -> (usize, Vec<String>) {
        (
            self.len(),
            self.texts.iter().skip(self.acted_on.saturating_sub(REPEATED)).cloned().collect(),
        )
    }

    pub(crate) fn add(&mut self, text: String) -> Result<(), Fault> {
        self.texts.push(text);
        versioned::write(&self.file, self)
    }

    /// Notes that a role has acted on the first `count`.
    pub(crate) fn act_on(&mut self, count: usize) -> Result<(), Fault> {
        if count <= self.acted_on {
            return Ok(());
        }
        self.acted_on = count;
        versioned::write(&self.file, self)
    }

    /// Forgets those that were acted on.
    pub(crate) fn end_run(&mut self) -> Result<(), Fault> {
        if self.texts.is_empty() {
            return Ok(());
        }
        self.texts.drain(..std::mem::take(&mut self.acted_on).min(self.texts.len()));
        versioned::write(&self.file, self)
    }
}
