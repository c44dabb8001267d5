//! Why a slot could not be prepared.

use std::io;
use std::path::Path;

use omh_core::Fault;

/// Why a slot is not ready.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PrepareError {
    /// The set-up command failed, which the tree may be to blame for.
    #[error("the set-up command `{command}` failed:\n{output}")]
    Setup {
        /// The command.
        command: String,
        /// What it printed, and how it ended.
        output: String,
    },
    /// The machine is to blame.
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// Turns a failure to use the slot's files into a fault that names the place.
pub(super) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Fault>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Fault> {
        self.map_err(|error| {
            Fault::new(
                format!("cannot prepare {}: {error}", path.display()),
                "See that the disk has room and that the folder is yours, then run omh again.",
            )
        })
    }
}
