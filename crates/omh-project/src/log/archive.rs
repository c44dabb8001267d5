//! The tasks that finished long ago, in a form that costs next to nothing to load or copy.

use std::ops::Range;

use omh_core::{Id, TaskState};
use serde::{Deserialize, Serialize};

/// An id, which is ASCII and always as long, and one mark.
const WIDTH: usize = 17;

/// Each task's id, in order, with `+` if it is done or `-` if it is obsolete.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Archive(String);

impl Archive {
    pub(super) fn get(&self, id: &Id) -> Option<TaskState> {
        let mark = self.0.get(self.place(id))?.chars().last()?;
        Some(if mark == '+' { TaskState::Done } else { TaskState::Obsolete })
    }

    pub(super) fn insert(&mut self, id: &Id, is_done: bool) {
        let (place, mark) = (self.place(id), if is_done { '+' } else { '-' });
        self.0.replace_range(place, &format!("{id}{mark}"));
    }

    pub(super) fn remove(&mut self, id: &Id) {
        self.0.replace_range(self.place(id), "");
    }

    /// Where the task is, or the empty range where it belongs.
    fn place(&self, id: &Id) -> Range<usize> {
        let (entries, _) = self.0.as_bytes().as_chunks::<WIDTH>();
        match entries.binary_search_by(|entry| entry[..WIDTH - 1].cmp(id.as_str().as_bytes())) {
            Ok(at) => at * WIDTH..(at + 1) * WIDTH,
            Err(at) => at * WIDTH..at * WIDTH,
        }
    }
}
