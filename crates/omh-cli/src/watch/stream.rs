//! A run's lines in a terminal.

use std::io::{self, Write};

use anstyle::Style;
use jiff::tz::TimeZone;
use omh_app::{App, Error, Line, Tone};
use omh_core::Id;
use omh_validator::visible;
use serde_json::json;

use crate::output::{BAD, DIM, GOOD, NOTE, Output};

const BACKLOG: usize = 20;

/// Prints the latest lines, then each new one until a run has ended.
pub(super) async fn follow(app: &App, backlog: Option<usize>, json: bool) -> Result<Output, Error> {
    let mut follower = app.follow(0).await?;
    let mut update = follower.next().await;
    update.lines.drain(..update.lines.len().saturating_sub(backlog.unwrap_or(BACKLOG)));
    let mut has_seen_a_run = update.is_running;
    if print(&update.lines, json).is_ok() && !has_seen_a_run {
        let _ = writeln!(io::stderr(), "No run is in progress; waiting for one.");
    }
    while update.is_running || !has_seen_a_run {
        update = follower.next().await;
        has_seen_a_run |= !update.lines.is_empty();
        if print(&update.lines, json).is_err() {
            break;
        }
    }
    Ok(Output::nothing())
}

fn print(lines: &[Line], json: bool) -> io::Result<()> {
    lines.iter().try_for_each(|line| {
        if json {
            return writeln!(io::stdout(), "{}", json!(line));
        }
        let clock = line.at.to_zoned(TimeZone::system()).strftime("%H:%M:%S");
        writeln!(anstream::stdout(), "{DIM}{clock}{DIM:#} {}", stream_line(line, true))
    })
}

/// `line` in colour; if `tagged`, after the end of its round's id, which `omh show` takes.
pub(crate) fn stream_line(line: &Line, tagged: bool) -> String {
    let style = match line.tone {
        Tone::Heading => Style::new().bold(),
        Tone::Good => GOOD,
        Tone::Bad => BAD,
        Tone::Note => NOTE,
        _ => DIM,
    };
    let tag = format!("{DIM}{:5}{DIM:#} ", line.round.as_ref().map_or("", Id::tail));
    let (label, text) = (visible(&line.label), visible(line.text.trim_end()));
    let (tag, text) = (if tagged { &tag } else { "" }, text.replace('\n', "\n    "));
    format!("{tag}{style}{label:>10}{style:#}  {text}")
}
