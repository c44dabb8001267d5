//! A slot that holds work in progress.

use omh_core::Sha;

use super::{Slot, View};
use crate::Result;

impl Slot {
    /// Resets the slot to `base`, with `files` on top as uncommitted edits.
    pub async fn reset_with_edits(&self, base: &Sha, files: &Sha) -> Result<()> {
        self.show(files, View { head: base, files, blind: false }).await
    }
}
