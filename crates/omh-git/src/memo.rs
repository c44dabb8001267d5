//! Answers of git's that are used again for a moment, while the usual files stay as they are.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::Result;

/// After this long git is asked again, since it may have read other files too, such as an include.
const LIFE: Duration = Duration::from_secs(1);

/// Changes whenever the file does. `None` for one that is missing.
type Stamp = Option<(u64, u64, i64, i64)>;
type Kept<T> = Option<(Instant, Vec<Stamp>, T)>;

#[derive(Clone)]
pub(crate) struct Memo<T>(Arc<Mutex<Kept<T>>>);

impl<T: Clone> Memo<T> {
    pub(crate) fn new() -> Self {
        Self(Arc::default())
    }

    /// The last answer if none of `files` has changed since it was asked for, or else `ask`'s.
    pub(crate) async fn get(
        &self,
        files: &[PathBuf],
        ask: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let stamp = |file: &PathBuf| {
            file.metadata().ok().map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()))
        };
        let stamps: Vec<_> = files.iter().map(stamp).collect();
        let kept = self.0.lock().ok().and_then(|it| it.clone());
        if let Some((asked, then, answer)) = kept
            && asked.elapsed() < LIFE
            && then == stamps
        {
            return Ok(answer);
        }
        let (asked, answer) = (Instant::now(), ask.await?);
        if let Ok(mut kept) = self.0.lock() {
            *kept = Some((asked, stamps, answer.clone()));
        }
        Ok(answer)
    }
}
