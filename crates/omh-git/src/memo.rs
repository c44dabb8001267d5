//! Answers of git's that are used again while the files that it read stay as they are.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use omh_store::stamp;

use crate::Result;

/// Changes whenever the file does. `None` for one that is missing.
pub(crate) type Stamp = Option<u64>;
type Kept<T> = Option<(Instant, Vec<Stamp>, T)>;

#[derive(Clone)]
pub(crate) struct Memo<T> {
    kept: Arc<Mutex<Kept<T>>>,
    /// After this long git is asked again in any case.
    life: Duration,
}

impl<T: Clone> Memo<T> {
    pub(crate) fn new(life: Duration) -> Self {
        Self { kept: Arc::default(), life }
    }

    /// The last answer if none of `files` has changed since it was asked for, or else `ask`'s.
    pub(crate) async fn get(
        &self,
        files: &[PathBuf],
        ask: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let stamps: Vec<_> = files.iter().map(|file| Some(stamp(&file.metadata().ok()?))).collect();
        let kept = self.kept.lock().ok().and_then(|it| it.clone());
        if let Some((asked, then, answer)) = kept
            && asked.elapsed() < self.life
            && then == stamps
        {
            return Ok(answer);
        }
        let (asked, answer) = (Instant::now(), ask.await?);
        if let Ok(mut kept) = self.kept.lock() {
            *kept = Some((asked, stamps, answer.clone()));
        }
        Ok(answer)
    }
}
