//! Finding an agent's reply in what it printed.

use omh_core::text::head_and_tail;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

/// The most text that a reply keeps, in bytes.
const TEXT_LIMIT: usize = 64 * 1024;
/// How much of a stream is kept for scanning, and so the largest reply that is sure to be read.
const WINDOW: usize = 4 * 1024 * 1024;

/// What an agent answered.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// Its words, cut to 64 KiB with the cut marked.
    pub text: String,
    /// Its last JSON object, without the keys whose value is null. Not yet validated.
    pub json: Option<Value>,
}

impl Reply {
    /// A reply whose JSON, if any, arrived apart from its text.
    pub fn new(text: &str, mut json: Option<Value>) -> Self {
        json.iter_mut().for_each(strip_nulls);
        Self { text: head_and_tail(text.trim(), TEXT_LIMIT), json }
    }

    /// Takes the last top-level JSON object in `text` that has its lines to itself or ends the
    /// text. One quoted in the middle of a sentence does not count, and a malformed object
    /// cancels those before it.
    ///
    /// ```
    /// use omh_agents::Reply;
    ///
    /// assert!(Reply::from_text(r#"My answer: {"verdict": "pass"}"#).json.is_some());
    /// assert!(Reply::from_text(r#"I cannot say {"verdict": "pass"} yet."#).json.is_none());
    /// ```
    pub fn from_text(text: &str) -> Self {
        Self::new(text, last_object(text, None, true))
    }
}

/// A final message that arrives in pieces, of which the last few MiB are kept.
#[derive(Default)]
pub(crate) struct Words(String);

impl Words {
    pub(crate) fn push(&mut self, piece: &str) {
        self.0.push_str(piece);
        if self.0.len() > 2 * WINDOW {
            self.0.drain(..self.0.floor_char_boundary(self.0.len() - WINDOW));
        }
    }

    pub(crate) fn line(&mut self, line: &str) {
        self.push(line);
        self.push("\n");
    }

    pub(crate) fn reply(&self) -> Reply {
        Reply::from_text(&self.0)
    }
}

/// Reads a stream of any length, in bounded memory, as [`Reply::from_text`] reads a text.
pub(crate) struct ReplyReader<'a> {
    prompt: &'a str,
    tail: String,
    earlier: Option<Value>,
}

impl<'a> ReplyReader<'a> {
    /// A reader that disregards an echo of `prompt`, whose examples are nobody's reply.
    pub(crate) fn new(prompt: &'a str) -> Self {
        Self { prompt: prompt.trim(), tail: String::new(), earlier: None }
    }

    pub(crate) fn line(&mut self, line: &str) {
        self.tail.push_str(line);
        self.tail.push('\n');
        if self.tail.len() > 2 * WINDOW {
            self.drop_echo();
            self.earlier = last_object(&self.tail, self.earlier.take(), false);
            self.tail
                .drain(..self.tail.floor_char_boundary(self.tail.len().saturating_sub(WINDOW)));
        }
    }

    /// The reply, if nothing more were to come.
    pub(crate) fn reply(&mut self) -> Reply {
        self.drop_echo();
        Reply::new(&self.tail, last_object(&self.tail, self.earlier.clone(), true))
    }

    /// The reply's object, if the stream so far ends as an object does.
    pub(crate) fn closing_object(&mut self) -> Option<Value> {
        self.reply().json.filter(|_| without_fence(&self.tail).ends_with('}'))
    }

    fn drop_echo(&mut self) {
        // A prompt with no object in it can do no harm, and a short one may recur by chance.
        if !self.prompt.contains('{') {
            return;
        }
        let echo: String = self.prompt.lines().flat_map(|line| [line, "\n"]).collect();
        self.tail = self.tail.replace(echo.trim_end(), "");
    }
}

/// One pass: each value is skipped whole, and a malformed one up to its fault, so nothing nested
/// is looked at on its own.
fn last_object(text: &str, earlier: Option<Value>, ended: bool) -> Option<Value> {
    let end_of_text = without_fence(text).len();
    let mut last = None;
    let mut at = 0;
    while let Some(start) = text[at..].find(['{', '[']).map(|found| at + found) {
        at = start + 1;
        let is_object = text[start..].starts_with('{');
        let inside = text[at..].trim_start();
        let first_on_line = opens_line(&text[..start]);
        let promising = match is_object {
            true => inside.starts_with('"') || (first_on_line && inside.starts_with('}')),
            false => inside.starts_with('{'),
        };
        if !promising {
            continue;
        }
        match value_length(&text[start..]) {
            Ok(length) => {
                at = start + length;
                let alone = first_on_line && closes_line(&text[at..]);
                let ends_text = ended && at == end_of_text;
                if is_member(&text[..start], &text[at..]) {
                    last = if ends_text { Some("") } else { last };
                } else if is_object && (alone || ends_text) {
                    last = Some(&text[start..at]);
                }
            }
            Err(fault) => {
                at = text.ceil_char_boundary(at.max(start + fault));
                let hides_last = ended && at >= end_of_text && text[..end_of_text].ends_with('}');
                if (is_object && first_on_line) || hides_last {
                    last = Some("");
                }
            }
        }
    }
    last.map_or(earlier, |json| serde_json::from_str(json).ok())
}

/// The length of the JSON value that `text` starts with, or the offset of its fault.
fn value_length(text: &str) -> Result<usize, usize> {
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) if !error.is_eof() => {
            let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let fault = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            // serde_json takes the four bytes after `\u` before it looks at them.
            let near = text.floor_char_boundary(fault.saturating_sub(5));
            let escape = text[near..text.floor_char_boundary(fault)].find("\\u");
            Err(escape.map_or(fault, |it| near + it))
        }
        Some(Ok(_)) => Ok(values.byte_offset()),
        _ => Err(text.len()),
    }
}

fn without_fence(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_whitespace() || c == '`')
}

fn is_padding(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '`' | '\u{feff}')
}

fn opens_line(before: &str) -> bool {
    let before = before.trim_end_matches(is_padding);
    let before = before.strip_suffix("```json").unwrap_or(before);
    before.is_empty() || before.ends_with('\n')
}

fn closes_line(after: &str) -> bool {
    let after = after.trim_start_matches(is_padding);
    after.is_empty() || after.starts_with('\n')
}

/// Whether its neighbours show an object to be part of a larger value that did not parse.
fn is_member(before: &str, after: &str) -> bool {
    before.trim_end().ends_with("\":") || after.trim_start().starts_with([',', ']', '}'])
}

fn strip_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, value| !value.is_null());
            map.values_mut().for_each(strip_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(strip_nulls),
        _ => {}
    }
}
