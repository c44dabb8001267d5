//! What git's ignore rules keep out of commits.

use std::path::PathBuf;

use super::Slot;
use crate::{Repository, Result, wire};

const LIST: [&str; 6] =
    ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];

impl Repository {
    /// The ignored files in the checkout. A folder stands for all that it holds.
    pub async fn ignored(&self) -> Result<Vec<PathBuf>> {
        Ok(wire::paths(&self.git(LIST).run().await?))
    }
}

impl Slot {
    /// The files in the slot that the project's rules ignore. A folder stands for all that it holds.
    pub async fn ignored(&self) -> Result<Vec<PathBuf>> {
        let config = self.repository.config().await?;
        Ok(wire::paths(&self.call(&config).args(LIST).run().await?))
    }
}
