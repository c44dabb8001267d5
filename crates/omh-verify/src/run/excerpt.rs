//! The part of a long output that is worth reading: its head, its failures and its tail.

use std::collections::VecDeque;
use std::fmt::Write;

use crate::pattern::re;

const HEAD: usize = 1000;
const FAILURES: usize = 3000;
const TAIL: usize = 2000;
/// Lines kept below one that shows a failure.
const CONTEXT: usize = 3;

#[derive(Default)]
pub(super) struct Excerpt {
    /// The start of the output, for as long as it may turn out to be all of it.
    start: String,
    failures: Vec<(usize, String)>,
    failure_bytes: usize,
    tail: VecDeque<(usize, String)>,
    tail_bytes: usize,
    head: Vec<(usize, String)>,
    context: usize,
    lines: usize,
    redactor: omh_validator::Redactor,
}

impl Excerpt {
    pub(super) fn line(&mut self, line: &str) {
        let failure = re!(
            r"\b(FAIL(ED|URE)?|ERROR|Traceback|panicked|not ok)\b|\w(Error|Exception)\b|^E  ",
            r"|(?i:\berror(\[\w+\]| TS\d+)?:|\bassertion\b|^fail)|[✕✖×●]"
        );
        let line = &*self.redactor.line(line);
        self.lines += 1;
        if self.start.len() <= HEAD + FAILURES + TAIL {
            self.start.extend([line, "\n"]);
        }
        if self.start.len() <= HEAD {
            return self.head.push((self.lines, line.to_owned()));
        }
        if self.failure_bytes < FAILURES {
            self.context = if failure.is_match(line) { CONTEXT + 1 } else { self.context };
            if self.context > 0 {
                let line = omh_core::text::shorten(line, 300);
                self.context -= 1;
                // A gap's marker takes room too.
                self.failure_bytes += line.len() + 10;
                self.failures.push((self.lines, line));
            }
        }
        self.tail_bytes += line.len() + 1;
        self.tail.push_back((self.lines, line.to_owned()));
        while self.tail_bytes > TAIL && self.tail.len() > 1 {
            self.tail_bytes -= self.tail.pop_front().map_or(0, |(_, line)| line.len() + 1);
        }
    }

    pub(super) fn finish(self) -> String {
        let mut text = self.start;
        if text.len() > HEAD + FAILURES + TAIL {
            text.clear();
            let mut last = 0;
            for (number, line) in self.head.into_iter().chain(self.failures).chain(self.tail) {
                if number > last + 1 {
                    let _ = writeln!(text, "[… {} lines left out …]", number - last - 1);
                }
                if number > last {
                    text.extend([&line, "\n"]);
                    last = number;
                }
            }
        }
        text
    }
}

/// `output`, redacted and cut to about 6 KB.
pub(crate) fn bounded(output: &str) -> String {
    let mut excerpt = Excerpt::default();
    output.lines().for_each(|line| excerpt.line(&crate::inventory::plain(line)));
    excerpt.finish()
}
