//! The temporary folder of a repository that is used aside.

use std::path::PathBuf;
use std::time::Duration;

use crate::disk;

/// A job that is being ended may still add files for a moment.
const REMOVAL_TRIES: usize = 20;
const REMOVAL_PAUSE: Duration = Duration::from_millis(100);

/// A temporary folder that takes whatever would have been written to the git directory.
pub(crate) struct Aside {
    pub(crate) dir: PathBuf,
}

impl Aside {
    /// An object folder that borrows from no other. Git renews the time of a borrowed object
    /// that it is asked to store again, which would be a write to the user's repository.
    pub(crate) fn inbox(&self) -> PathBuf {
        self.dir.join("inbox")
    }
}

impl Drop for Aside {
    fn drop(&mut self) {
        for _ in 0..REMOVAL_TRIES {
            if disk::remove(&self.dir).is_ok() {
                return;
            }
            std::thread::sleep(REMOVAL_PAUSE);
        }
    }
}
