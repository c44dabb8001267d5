//! What a run leaves in omh's state for onlookers in other processes: its lines, and where it is.
//!
//! The run depends on neither file, so a failure to write one is of no account.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use omh_core::text::shorten;
use omh_core::{Event, Id};
use omh_validator::redact;
use omh_workspace::Observer;
use omh_workspace::disk::write_state;
use omh_workspace::versioned::{decode, encode};
use serde::de::DeserializeOwned;

use crate::banner::Banner;
use crate::live::Live;
use crate::narration::{Line, Tone};

pub(crate) const LINES: &str = "feed.jsonl";
/// Its last whole line counts, since adding one costs far less than replacing a file.
const LIVE: &str = "live.jsonl";
const LONGEST_LIVE: u64 = 32 << 10;
/// After this many lines the file is cut down to the latest steps and the latest activity.
const CUT_EVERY: usize = 500;
const STEPS_KEPT: usize = 400;
const ACTIVITY_KEPT: usize = 100;
const LONGEST_LINE: usize = 600;

/// The writing end. It writes nothing until it is opened, which only the lock's holder may do.
#[derive(Clone, Default)]
pub struct Feed(Arc<Mutex<Option<Writer>>>);

struct Writer {
    state: PathBuf,
    live: Live,
    file: Option<File>,
    live_file: Option<File>,
    number: u64,
    appended: usize,
}

impl Feed {
    /// `observer`, with its events going to the feed too.
    pub fn tap(&self, observer: Observer) -> Observer {
        let feed = self.clone();
        Arc::new(move |event, round| {
            feed.writer().iter_mut().for_each(|it| it.hear(event, round));
            observer(event, round);
        })
    }

    /// Begins the feed of a run in the folder `state`.
    pub fn open(&self, state: &Path, banner: &Banner) {
        *self.writer() = Some(Writer::open(state, Live::new(banner)));
    }

    fn writer(&self) -> MutexGuard<'_, Option<Writer>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Writer {
    fn open(state: &Path, live: Live) -> Self {
        let last = lines(state, 0).last().map_or(0, |it| it.number);
        // From the clock, so that numbers rise even where the file was lost.
        let number = last.max(Timestamp::now().as_microsecond().unsigned_abs());
        let mut writer = Self {
            state: state.to_owned(),
            live,
            file: None,
            live_file: None,
            number,
            appended: 0,
        };
        writer.cut();
        writer.save();
        writer
    }

    fn hear(&mut self, event: &Event, round: Option<&Id>) {
        let before = (!matches!(event, Event::Activity { .. })).then(|| self.live.clone());
        for mut line in self.live.hear(event, round) {
            self.number += 1;
            (line.number, line.text) = (self.number, shorten(&redact(&line.text), LONGEST_LINE));
            self.append(&line);
        }
        if before.is_some_and(|it| it != self.live) {
            self.save();
        }
    }

    fn append(&mut self, line: &Line) {
        if self.appended >= CUT_EVERY {
            self.cut();
        }
        self.appended += 1;
        let _ = self.file.as_mut().map(|file| file.write_all(encode(line).as_bytes()));
    }

    fn cut(&mut self) {
        let (mut steps, mut activity) = (0, 0);
        let mut kept = lines(&self.state, 0);
        kept.reverse();
        kept.retain(|line| {
            let (seen, limit) = match line.tone {
                Tone::Activity => (&mut activity, ACTIVITY_KEPT),
                _ => (&mut steps, STEPS_KEPT),
            };
            *seen += 1;
            *seen <= limit
        });
        self.file =
            restart(&self.state.join(LINES), &kept.iter().rev().map(encode).collect::<String>());
        self.appended = 0;
    }

    fn save(&mut self) {
        let line = encode(&self.live);
        let has_room = |file: &&File| file.metadata().is_ok_and(|it| it.len() < LONGEST_LIVE);
        let file = self.live_file.as_ref().filter(has_room);
        if file.is_none_or(|mut file| file.write_all(line.as_bytes()).is_err()) {
            self.live_file = restart(&self.state.join(LIVE), &line);
        }
    }
}

/// Replaces a file with `text`, and opens it for more.
fn restart(path: &Path, text: &str) -> Option<File> {
    write_state(path, text).ok().and_then(|()| File::options().append(true).open(path).ok())
}

fn newest_first<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes.rsplit(|byte| *byte == b'\n').filter_map(decode)
}

/// The lines whose numbers are above `after`, oldest first. A torn one is left out.
pub(crate) fn lines(state: &Path, after: u64) -> Vec<Line> {
    let bytes = fs::read(state.join(LINES)).unwrap_or_default();
    let mut lines: Vec<_> =
        newest_first(&bytes).take_while(|it: &Line| it.number > after).collect();
    lines.reverse();
    lines
}

/// The last run on this machine, which has nothing in flight unless `is_running`.
pub(crate) fn live(state: &Path, is_running: bool) -> Option<Live> {
    let mut live: Live = newest_first(&fs::read(state.join(LIVE)).ok()?).next()?;
    if live.ended.is_some() {
        return Some(live);
    }
    let bytes = fs::read(state.join(LINES)).unwrap_or_default();
    let latest: Vec<Line> = newest_first(&bytes).take(ACTIVITY_KEPT).collect();
    // The lock may have gone to a run that has written nothing yet, or to another command.
    let changed = |file: &str| state.join(file).metadata().and_then(|it| it.modified()).ok();
    if !is_running || changed("holder") > changed(LIVE) {
        live.ended = Some(latest.first().map_or(live.started, |it| it.at.max(live.started)));
        live.jobs.clear();
    }
    for job in &mut live.jobs {
        let said = latest.iter().find(|it| it.round == job.round && it.at > job.since);
        job.activity = said.map(|it| it.text.clone());
    }
    Some(live)
}

#[cfg(test)]
mod tests {
    use omh_core::Role;

    use super::*;

    fn notice(text: &str) -> Event {
        Event::Notice { text: text.into() }
    }

    #[test]
    fn a_flood_of_activity_keeps_the_file_small_and_pushes_out_no_step() {
        let dir = tempfile::tempdir().unwrap();
        let mut writer = Writer::open(dir.path(), Live::default());
        writer.hear(&notice(&"漢".repeat(100_000)), None);
        let call = Event::CallStarted { role: Role::Planner, agent: "a".into(), model: "m".into() };
        writer.hear(&call, None);
        (0..3000).for_each(|n| writer.hear(&Event::Activity { text: format!("line {n}") }, None));

        let kept = lines(dir.path(), 0);
        assert!(kept.len() <= CUT_EVERY + STEPS_KEPT + ACTIVITY_KEPT);
        assert_eq!(kept[0].text.chars().count(), LONGEST_LINE);
        assert!(kept.is_sorted_by(|a, b| a.number < b.number));
        assert_eq!(live(dir.path(), true).unwrap().jobs[0].activity.as_deref(), Some("line 2999"));
        let killed = live(dir.path(), false).unwrap();
        assert_eq!((killed.ended, killed.jobs), (kept.last().map(|it| it.at), Vec::new()));
    }

    #[test]
    fn the_next_run_goes_on_after_a_torn_line_or_a_lost_file() {
        let dir = tempfile::tempdir().unwrap();
        let run = |text| Writer::open(dir.path(), Live::default()).hear(&notice(text), None);
        let after = |number| lines(dir.path(), number).into_iter().map(|it| it.text);
        run("first");
        let (path, first) = (dir.path().join(LINES), lines(dir.path(), 0)[0].number);
        fs::write(&path, fs::read_to_string(&path).unwrap() + r#"{"format":1,"num"#).unwrap();
        run("second");
        assert_eq!(after(0).collect::<Vec<_>>(), ["first", "second"]);
        fs::remove_file(path).unwrap();
        run("third");
        assert_eq!(after(first).collect::<Vec<_>>(), ["third"]);
    }
}
