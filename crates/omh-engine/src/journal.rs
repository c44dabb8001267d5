//! The file that lets a run be killed at any instant: a position, then one event on each line.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use omh_core::{Event, FORMAT, Fault, Goal, Outcome};
use serde::{Deserialize, Serialize};

use crate::{JobId, Position, job};

const FILE: &str = "journal.jsonl";
/// Past this size the events are folded into the first line, so that reading stays cheap.
const COMPACT_AT: usize = 256 * 1024;

#[derive(Serialize, Deserialize)]
struct Header<P> {
    format: u32,
    position: P,
}

impl Position {
    /// The position in the journal under `state`. It changes nothing, so it is safe during a run.
    pub fn read(state: &Path) -> Result<Self, Fault> {
        Ok(replay(state)?.0)
    }

    /// The position of each job, in which one task at a time is worked on. The main one is first.
    #[doc(hidden)]
    pub fn read_all(state: &Path) -> Result<Vec<Self>, Fault> {
        job::used(state).into_iter().map(|it| Self::read_job(state, it)).collect()
    }

    /// The position of one job.
    #[doc(hidden)]
    pub fn read_job(state: &Path, job: JobId) -> Result<Self, Fault> {
        Self::read(&job.folder(state))
    }

    /// Notes in the journal under `state` how a run ended that went on after its loop had.
    #[doc(hidden)]
    pub fn note_end(state: &Path, outcome: Outcome, reason: &str, next: &str) -> Result<(), Fault> {
        Journal::open(state)?.0.append(&Event::RunEnded {
            outcome,
            reason: reason.into(),
            next: next.into(),
        })
    }

    /// Puts `goal` in the journal under `state`, for the next run on `branch` to take up.
    #[doc(hidden)]
    pub fn give_goal(state: &Path, branch: &str, goal: Goal) -> Result<(), Fault> {
        let (mut journal, _) = Journal::open(state)?;
        journal.append(&Event::RunStarted { run: goal.id.clone(), branch: branch.to_owned() })?;
        journal.append(&Event::GoalGiven { goal })
    }
}

pub(crate) struct Journal {
    state: PathBuf,
    file: File,
    written: usize,
    pub(crate) position: Position,
}

impl Journal {
    /// Opens the journal for writing, and says what was wrong with it, if anything.
    pub(crate) fn open(state: &Path) -> Result<(Self, Option<String>), Fault> {
        let (position, damage) = replay(state)?;
        let file = rewrite(state, &position).map_err(|error| unusable(state, &error))?;
        Ok((Self { state: state.to_owned(), file, written: 0, position }, damage))
    }

    pub(crate) fn remove(state: &Path) -> Result<(), Fault> {
        omh_workspace::disk::remove(&state.join(FILE))
    }

    pub(crate) fn append(&mut self, event: &Event) -> Result<(), Fault> {
        self.write(event).map_err(|error| unusable(&self.state, &error))
    }

    fn write(&mut self, event: &Event) -> io::Result<()> {
        if self.written > COMPACT_AT {
            (self.file, self.written) = (rewrite(&self.state, &self.position)?, 0);
        }
        let line = serde_json::to_string(event)? + "\n";
        let written = self.written;
        // Should the write tear, the next one starts a fresh file and not the rest of this line.
        self.written = usize::MAX;
        self.file.write_all(line.as_bytes())?;
        self.written = written + line.len();
        self.position.apply(event);
        // Every other event can be worked out again after a power cut; these cost money or land.
        if matches!(
            event,
            Event::CallEnded { .. } | Event::Returned { .. } | Event::Concluded { .. }
        ) {
            self.file.sync_data()?;
        }
        Ok(())
    }

    /// Whether the file still says what was written. If not, it is written afresh.
    pub(crate) fn verify(&mut self) -> bool {
        let intact = replay(&self.state).is_ok_and(|(position, damage)| {
            damage.is_none()
                && position.active == self.position.active
                && position.replies.keys().eq(self.position.replies.keys())
        });
        if !intact {
            self.written = usize::MAX;
        }
        intact
    }
}

/// The position up to the first line that cannot be read, and a report of that line.
fn replay(state: &Path) -> Result<(Position, Option<String>), Fault> {
    let path = state.join(FILE);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Default::default()),
        other => other.map_err(|error| unusable(state, &error))?,
    };
    let damage = |line: usize| {
        let path = path.display();
        Some(format!("{path}:{line} is torn or damaged; going on from the step before it."))
    };
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n');
    let first = lines.next().unwrap_or_default();
    if let Ok(Header { format, position: serde::de::IgnoredAny }) = serde_json::from_slice(first)
        && format > FORMAT
    {
        let cause = format!("{} was written by a newer omh (format {format}).", path.display());
        return Err(Fault::new(cause, "Upgrade omh."));
    }
    let Ok(Header::<Position> { mut position, .. }) = serde_json::from_slice(first) else {
        return Ok((Position::default(), damage(1)));
    };
    for (number, line) in (2..).zip(lines) {
        match serde_json::from_slice(line) {
            Ok(event) => position.apply(&event),
            Err(_) => return Ok((position, damage(number))),
        }
    }
    Ok((position, None))
}

fn rewrite(state: &Path, position: &Position) -> io::Result<File> {
    fs::create_dir_all(state)?;
    let draft = state.join(FILE).with_extension("new");
    let mut file = File::create(&draft)?;
    file.write_all(
        (serde_json::to_string(&Header { format: FORMAT, position })? + "\n").as_bytes(),
    )?;
    file.sync_data()?;
    fs::rename(draft, state.join(FILE))?;
    Ok(file)
}

fn unusable(state: &Path, error: &io::Error) -> Fault {
    Fault::new(
        format!("The journal in {} cannot be used: {error}.", state.display()),
        "Free some disk space or mend the folder's permissions, then run `omh run`.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(text: &str) -> Event {
        Event::Said { text: text.into() }
    }

    #[test]
    fn a_journal_cut_at_any_byte_gives_the_events_before_the_cut() {
        let dir = tempfile::tempdir().unwrap();
        let (mut journal, _) = Journal::open(dir.path()).unwrap();
        journal.append(&said("漢字")).unwrap();
        journal.append(&said("two")).unwrap();
        let whole = fs::read(dir.path().join(FILE)).unwrap();
        for cut in 0..whole.len() - 1 {
            fs::write(dir.path().join(FILE), &whole[..cut]).unwrap();
            let (position, _) = replay(dir.path()).unwrap();
            assert!(position.said.is_empty() || position.said == ["漢字"], "{cut}");
        }
        let (mut journal, damage) = Journal::open(dir.path()).unwrap();
        assert!(damage.unwrap().contains("journal.jsonl:3"));
        journal.append(&said("three")).unwrap();
        assert_eq!(replay(dir.path()).unwrap(), (journal.position, None));
    }

    #[test]
    fn the_file_stays_small_and_loses_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let (mut journal, _) = Journal::open(dir.path()).unwrap();
        for number in 0..1000 {
            journal
                .append(&Event::RunStarted {
                    run: omh_core::Id::derived('N', 0),
                    branch: format!("{number:2000}"),
                })
                .unwrap();
        }
        assert!(fs::read(dir.path().join(FILE)).unwrap().len() < 2 * COMPACT_AT);
        assert_eq!(Position::read(dir.path()).unwrap(), journal.position);
    }

    #[test]
    fn a_newer_journal_is_refused_and_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let newer = r#"{"format": 99, "position": 7}"#;
        fs::write(dir.path().join(FILE), newer).unwrap();
        assert!(Journal::open(dir.path()).err().unwrap().cause.contains("newer omh"));
        assert_eq!(fs::read_to_string(dir.path().join(FILE)).unwrap(), newer);
    }
}
