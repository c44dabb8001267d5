//! The three spellings of a value in the queue, each of which fits on one line.
//!
//! Ordinary prose stands as it is. A value that is one code span is that span's content. Anything
//! else is the word `json` and a code span that holds a JSON string.

use omh_core::Id;
use omh_core::text::{code_span, one_line};

use crate::markdown::{ascii, is_one_line, is_plain, is_suspect, split_span};

pub(crate) fn write_prose(text: &str) -> String {
    let fits = !text.is_empty() && is_plain(text) && !is_suspect(text) && literal(text).is_none();
    if fits { text.to_owned() } else { write_code(text) }
}

pub(super) fn write_code(text: &str) -> String {
    if !text.is_empty() && is_one_line(text) && !is_suspect(text) {
        code_span(text)
    } else {
        format!("json {}", code_span(&quoted(text)))
    }
}

/// `text` as a JSON string that hides nothing, and has no white space for a formatter to tidy.
fn quoted(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string().replace("  ", " \\u0020");
    if is_suspect(&json) || !is_one_line(&json) { ascii(&json) } else { json }
}

pub(super) fn split_id(text: &str) -> (&str, Option<Id>) {
    let split = text.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    match split.and_then(|(title, id)| Some((title, id.parse().ok()?))) {
        Some((title, id)) => (title.trim_end(), Some(id)),
        None => (text, None),
    }
}

pub(crate) fn read_prose(source: &str) -> String {
    literal(source).unwrap_or_else(|| one_line(source))
}

/// A command, unless it is a code span with more text after it, which a shell would misread.
pub(super) fn read_command(source: &str) -> Option<String> {
    literal(source).or_else(|| split_span(source).is_none().then(|| unwrapped(source)))
}

/// Values with commas between them. Commas in a code span or in a glob's braces part nothing.
pub(super) fn read_list(source: &str) -> Vec<String> {
    if let Some(only) = literal(source) {
        return vec![only];
    }
    let (mut depth, mut in_span) = (0_usize, false);
    let parts = source.split(|character| {
        match character {
            '`' => in_span = !in_span,
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0 && !in_span
    });
    parts.map(|it| read_prose(it.trim())).filter(|it| !it.is_empty()).collect()
}

fn literal(source: &str) -> Option<String> {
    let whole = |text| split_span(text).filter(|(_, rest)| rest.is_empty()).map(|(it, _)| it);
    match source.strip_prefix("json ") {
        Some(rest) => serde_json::from_str(whole(rest)?).ok(),
        None => whole(source).map(unwrapped),
    }
}

fn unwrapped(source: &str) -> String {
    let lines = source.split(['\r', '\n']).map(str::trim).filter(|it| !it.is_empty());
    lines.collect::<Vec<_>>().join(" ")
}
