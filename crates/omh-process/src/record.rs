//! What is kept of a job's output: a log, and an excerpt in memory.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::Redact;

const HEAD: usize = 16 << 10;
const TAIL: usize = 48 << 10;
/// The most that one job adds to its log, before the closing tail.
const MAX_LOG: usize = 2 << 30;

pub(crate) struct Record {
    redact: Option<Redact>,
    log: Option<Log>,
    excerpt: Excerpt,
}

impl Record {
    pub(crate) fn new(log: Option<Log>, redact: Option<Redact>) -> Self {
        Self { redact, log, excerpt: Excerpt::new(HEAD) }
    }

    pub(crate) fn push(&mut self, text: &str) {
        let redacted = self.redact.as_ref().map(|redact| redact_lines(redact, text));
        let text = redacted.as_deref().unwrap_or(text);
        self.excerpt.push(text);
        if let Some(log) = &mut self.log {
            log.push(text);
        }
    }

    /// Returns the excerpt.
    pub(crate) fn finish(self) -> String {
        self.excerpt.text()
    }
}

fn redact_lines(redact: &Redact, text: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        redacted.push_str(&redact(content));
        redacted.push_str(&line[content.len()..]);
    }
    redacted
}

/// The start and the end of a text of any length.
struct Excerpt {
    head: String,
    head_room: usize,
    tail: String,
    total: usize,
}

impl Excerpt {
    fn new(head_room: usize) -> Self {
        Self { head: String::new(), head_room, tail: String::new(), total: 0 }
    }

    fn push(&mut self, text: &str) {
        self.total = self.total.saturating_add(text.len());
        let (head, rest) = take(text, &mut self.head_room);
        self.head.push_str(head);
        // Trimming only now and then keeps the cost of a byte constant.
        if self.tail.len() > 2 * TAIL {
            self.tail = last(&self.tail).to_owned();
        }
        if rest.len() > TAIL {
            self.tail.clear();
        }
        self.tail.push_str(last(rest));
    }

    fn text(&self) -> String {
        let (head, tail) = (&self.head, last(&self.tail));
        match self.total - head.len() - tail.len() {
            0 => format!("{head}{tail}"),
            cut => format!("{head}\n[... {cut} bytes cut ...]\n{tail}"),
        }
    }
}

fn last(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(TAIL))..]
}

/// Splits off what fits in `room`, which is used up for good once anything does not fit.
fn take<'a>(text: &'a str, room: &mut usize) -> (&'a str, &'a str) {
    let parts = text.split_at(text.floor_char_boundary(*room));
    *room = room.saturating_sub(text.len());
    parts
}

/// A file that takes output as it comes, and past its limit only the end of it.
pub(crate) struct Log {
    /// `None` after a failed write. A full disk must not cost the job its result.
    file: Option<File>,
    room: usize,
    overflow: Excerpt,
}

impl Log {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        if let Some(parent) = path.parent() {
            std::fs::create_dir_all(parent)?;
        }
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        Ok(Self { file: Some(file), room: MAX_LOG, overflow: Excerpt::new(0) })
    }

    fn push(&mut self, text: &str) {
        let (fits, rest) = take(text, &mut self.room);
        self.write(fits);
        self.overflow.push(rest);
    }

    fn write(&mut self, text: &str) {
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(text.as_bytes())) {
            tracing::warn!(%error, "the job's log cannot be written, and ends here");
            self.file = None;
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.write(&self.overflow.text());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters_and_are_counted() {
        for (offset, repeats, lines) in [(0, 10, 5000), (1, 50_000, 1), (2, 9000, 3), (3, 7, 9000)]
        {
            let line = format!("{}{}", "a".repeat(offset), "\u{4e2d}\u{1f980}".repeat(repeats));
            let mut excerpt = Excerpt::new(HEAD);
            (0..lines).for_each(|_| excerpt.push(&line));
            let whole = line.repeat(lines);
            let (head, tail) = (&whole[..whole.floor_char_boundary(HEAD)], last(&whole));
            let cut = whole.len() - head.len() - tail.len();
            assert!(excerpt.text() == format!("{head}\n[... {cut} bytes cut ...]\n{tail}"));
        }
    }

    #[test]
    fn text_that_fits_is_whole() {
        let whole = "x".repeat(HEAD + TAIL);
        let mut excerpt = Excerpt::new(HEAD);
        excerpt.push(&whole);
        assert!(excerpt.text() == whole);
    }

    #[test]
    fn a_full_log_still_gets_the_end() -> io::Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let mut log = Log::open(file.path())?;
        log.room = 5;
        log.push("first and ");
        log.push(&"x".repeat(TAIL));
        drop(log);
        let expected = format!("first\n[... 5 bytes cut ...]\n{}", "x".repeat(TAIL));
        assert!(std::fs::read_to_string(file.path())? == expected);
        Ok(())
    }
}
