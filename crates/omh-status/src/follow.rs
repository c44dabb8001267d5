//! Waiting for changes to a project, from a run in any process or from a person.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use omh_project::layout::MANIFEST;
use omh_workspace::Checkout;
use omh_workspace::disk::entries;
use tokio::time::{Instant, sleep};

use crate::account::Account;
use crate::feed;
use crate::narration::Line;

const POLL: Duration = Duration::from_millis(150);
/// A status costs several git processes, so a busy run is reported no more often than this.
const SHORTEST_GAP: Duration = Duration::from_millis(400);
/// Some changes, such as one to the user's own settings, touch no file that is watched.
const LONGEST_GAP: Duration = Duration::from_secs(10);

/// The changes to a project.
#[derive(Clone, Debug)]
pub struct Update {
    /// The lines since the last update, oldest first.
    pub lines: Vec<Line>,
    /// Whether the status, the tasks, the plan or memory may have changed. It is true in the first update.
    pub is_stale: bool,
    /// Whether a run is in progress. Once it is false, every line of that run has been given.
    pub is_running: bool,
}

/// One onlooker's place in a project's stream.
pub struct Follower {
    checkout: Checkout,
    after: u64,
    feed: Stamp,
    seen: Option<(Instant, bool, Vec<Stamp>)>,
}

type Stamp = Option<(u64, SystemTime)>;

impl Account {
    /// Follows the project from the line after the one numbered `after`; 0 gives all that are kept.
    pub fn follow(self, after: u64) -> Follower {
        Follower { checkout: self.checkout, after, feed: None, seen: None }
    }
}

impl Follower {
    /// Waits until something changes. The first call, and one every ten seconds, returns in any case.
    pub async fn next(&mut self) -> Update {
        loop {
            if self.seen.is_some() {
                sleep(POLL).await;
            }
            let is_running = self.checkout.is_locked();
            let (lines, is_stale) = (self.new_lines(), self.has_changed(is_running));
            if is_stale || !lines.is_empty() {
                return Update { lines, is_stale, is_running };
            }
        }
    }

    fn new_lines(&mut self) -> Vec<Line> {
        let now = stamp(self.checkout.state.join(feed::LINES));
        if std::mem::replace(&mut self.feed, now) == now {
            return Vec::new();
        }
        let lines = feed::lines(&self.checkout.state, self.after);
        self.after = lines.last().map_or(self.after, |it| it.number);
        lines
    }

    fn has_changed(&mut self, is_running: bool) -> bool {
        let stamps: Vec<_> =
            watched(self.checkout.repo.top(), &self.checkout.state, &self.checkout.repo.git_dirs())
                .into_iter()
                .map(stamp)
                .collect();
        let has_changed = self.seen.as_ref().is_none_or(|(at, was_running, before)| {
            let differs = *was_running != is_running || *before != stamps;
            at.elapsed() >= if differs { SHORTEST_GAP } else { LONGEST_GAP }
        });
        if has_changed {
            self.seen = Some((Instant::now(), is_running, stamps));
        }
        has_changed
    }
}

/// What changes with anything that is shown.
fn watched(checkout: &Path, state: &Path, git_dirs: &[PathBuf]) -> Vec<PathBuf> {
    let mut paths = entries(state);
    paths.retain(|it| it.is_file() && !it.ends_with(feed::LINES));
    let inside = |folder| entries(&checkout.join(".omh").join(folder));
    paths.push(checkout.join(MANIFEST));
    paths.extend(["goals", "plans", "memory"].into_iter().flat_map(inside));
    paths.extend(
        ["logs", "memory/notes"]
            .into_iter()
            .filter_map(|it| inside(it).into_iter().rfind(|it| it.is_dir())),
    );
    paths.push(state.join("inbox"));
    let refs = ["HEAD", "FETCH_HEAD", "logs/HEAD", "refs/heads", "reftable"];
    paths.extend(git_dirs.iter().flat_map(|dir| refs.map(|it| dir.join(it))));
    paths
}

fn stamp(path: PathBuf) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_day_of_records_is_watched_whatever_lies_beside_it() {
        let (checkout, state) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let day = checkout.path().join(".omh/logs/2030-01-02");
        std::fs::create_dir_all(&day).unwrap();
        std::fs::write(day.with_file_name("README.md"), "").unwrap();
        assert!(watched(checkout.path(), state.path(), &[]).contains(&day));
    }
}
