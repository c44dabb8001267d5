//! Results by command and tree. Losing one costs a run and nothing else.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use omh_core::CheckStatus;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Run;

/// Part of every key, so that results of another format are never read.
const FORMAT: &str = "2";
const IN_MEMORY: usize = 256;
const ON_DISK: usize = 256;
/// A person may mend the machine between runs, and a base wrongly held to be red hides regressions.
const FAILURE_LIFE: Duration = Duration::from_secs(10 * 60);

pub(crate) struct Cache {
    dir: Option<PathBuf>,
    recent: Mutex<VecDeque<KnownResult>>,
}

/// The result of a check on one tree, in a form that one [`Gate`](crate::Gate) can give another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KnownResult {
    key: String,
    tree: String,
    run: Run,
}

pub(super) fn key(parts: [&str; 5]) -> String {
    let mut hash = Sha256::new();
    for part in [FORMAT, env!("CARGO_PKG_VERSION")].into_iter().chain(parts) {
        hash.update(part);
        hash.update([0]);
    }
    hash.finalize().iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

impl Cache {
    pub(crate) fn new(dir: Option<PathBuf>) -> Self {
        Self { dir, recent: Mutex::default() }
    }

    pub(super) fn get(&self, key: &str, tree: &str) -> Option<Run> {
        let run = self.forget(key).or_else(|| self.read(key))?;
        self.remember(key, tree, &run);
        Some(run)
    }

    /// What is in memory of `trees`.
    pub(crate) fn export(&self, trees: &[String]) -> Vec<KnownResult> {
        let recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.iter().filter(|it| trees.contains(&it.tree)).cloned().collect()
    }

    pub(crate) fn import(&self, results: &[KnownResult]) {
        results.iter().for_each(|it| self.put(&it.key, &it.tree, &it.run));
    }

    pub(super) fn put(&self, key: &str, tree: &str, run: &Run) {
        self.forget(key);
        self.remember(key, tree, run);
        if let Some(Err(error)) = self.dir.as_ref().map(|dir| write(dir, key, run)) {
            tracing::warn!(%error, "cannot keep a check's result");
        }
    }

    pub(super) fn remove(&self, key: &str) {
        self.forget(key);
        if let Some(dir) = &self.dir {
            // There may be none.
            let _ = fs::remove_file(dir.join(format!("{key}.json")));
        }
    }

    fn forget(&self, key: &str) -> Option<Run> {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let at = recent.iter().position(|it| it.key == key)?;
        recent.remove(at).map(|it| it.run)
    }

    fn remember(&self, key: &str, tree: &str, run: &Run) {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.push_front(KnownResult { key: key.into(), tree: tree.into(), run: run.clone() });
        recent.truncate(IN_MEMORY);
    }

    fn read(&self, key: &str) -> Option<Run> {
        let path = self.dir.as_ref()?.join(format!("{key}.json"));
        let run: Run = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        let age = fs::metadata(&path).ok()?.modified().ok()?.elapsed().unwrap_or_default();
        (run.status == CheckStatus::Passed || age < FAILURE_LIFE).then_some(run)
    }
}

fn write(dir: &Path, key: &str, run: &Run) -> io::Result<()> {
    make_room(dir, "json", ON_DISK)?;
    let writer = omh_store::Writer::quick().private();
    writer.write(&dir.join(format!("{key}.json")), serde_json::to_vec(run)?)
}

/// Makes `dir`. Once it holds `limit` files of one kind, the oldest quarter of them goes.
pub(super) fn make_room(dir: &Path, extension: &str, limit: usize) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    let paths = fs::read_dir(dir)?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
    if files.len() < limit {
        return Ok(());
    }
    files.sort_by_cached_key(|path| path.metadata().and_then(|it| it.modified()).ok());
    files.iter().rev().skip(limit * 3 / 4).try_for_each(fs::remove_file)
}
