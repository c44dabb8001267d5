//! Finds the list items in the queue's text, and where each one stands.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::Error;
use crate::layout::QUEUE;

const MOST_WRAPPED_LINES: usize = 500;

/// A list item outside code and comments.
pub(crate) struct Item {
    pub(crate) number: usize,
    pub(crate) indent: usize,
    /// The item's whole lines, with the last one's ending.
    pub(crate) lines: Range<usize>,
    /// Its text after the bullet, without a closing comment.
    pub(crate) text: Range<usize>,
    /// What that comment says.
    pub(crate) comment: Option<String>,
    /// The code block right under it.
    pub(crate) code: Option<String>,
    /// Whether text that belongs to no list stands between it and the item before.
    pub(crate) starts_list: bool,
}

/// A code block or a comment.
struct Opaque {
    place: Range<usize>,
    code: Option<String>,
}

/// The list items of `source`.
///
/// Markdown says what is code or comment. Lists are read by their indentation alone, which forgives
/// what Markdown does not: a note right under a task, or a list that starts at 2 right under a note.
pub(crate) fn items(source: &str) -> Result<Vec<Item>, Error> {
    let text = parseable(source);
    // The line break that stands for a byte order mark ends no line of the file.
    let first = usize::from(!source.starts_with('\u{feff}'));
    let mut opaque = opaque(&text, first)?.into_iter().peekable();
    let mut items: Vec<Item> = Vec::new();
    let (mut end, mut starts_list) = (0, true);
    for (number, line) in (first..).zip(text.split_inclusive('\n')) {
        let start = end;
        end += line.len();
        let content = line.trim_start();
        let at = end - content.len();
        let margin = &line[..at - start];
        let indent = margin.chars().count() + 3 * margin.matches('\t').count();
        while opaque.next_if(|it| it.place.end <= at).is_some() {}
        let above = items.last_mut().filter(|it| !starts_list && indent > it.indent);

        if content.is_empty() {
            continue;
        } else if let Some(block) = opaque.peek_mut().filter(|it| it.place.start <= at) {
            if let (Some(item), Some(code)) = (above, block.code.take()) {
                item.code.get_or_insert(code);
            }
        } else if let Some(rest) = after_bullet(content) {
            let (text, comment) = without_comment(&text, end - rest.len()..end);
            let (lines, code) = (start..end, None);
            items.push(Item { number, indent, lines, text, comment, code, starts_list });
            starts_list = false;
        } else if let Some(item) = above.filter(|it| it.lines.end == start) {
            if item.comment.is_none()
                && super::value::split_id(&text[item.text.clone()]).1.is_none()
            {
                if number - item.number >= MOST_WRAPPED_LINES {
                    let problem =
                        format!("this item runs over more than {MOST_WRAPPED_LINES} lines");
                    return Err(Error::at(QUEUE, item.number, problem, "Move the text to a file."));
                }
                item.lines.end = end;
                (item.text, item.comment) = without_comment(&text, item.text.start..end);
            }
        } else if indent == 0 {
            starts_list = true;
        }
    }
    Ok(items)
}

/// `source` at the same offsets, with no byte order mark and no lone carriage return.
fn parseable(source: &str) -> String {
    let mut text =
        source.split("\r\n").map(|it| it.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n");
    if text.starts_with('\u{feff}') {
        text.replace_range(..3, "  \n");
    }
    text
}

fn after_bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if unnumbered.len() < line.len() {
        unnumbered.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+', '\u{2022}', '\u{2013}'])?
    };
    rest.chars().next().is_none_or(|it| it.is_whitespace() || it == '[').then(|| rest.trim_start())
}

fn without_comment(text: &str, place: Range<usize>) -> (Range<usize>, Option<String>) {
    let all = text[place.clone()].trim_end();
    let split = all.strip_suffix("-->").and_then(|it| it.rsplit_once("<!--"));
    let (kept, comment) =
        split.map_or((all, None), |(kept, it)| (kept.trim_end(), Some(it.trim())));
    (place.start..place.start + kept.len(), comment.map(str::to_owned))
}

fn opaque(text: &str, first_line: usize) -> Result<Vec<Opaque>, Error> {
    let mut found: Vec<Opaque> = Vec::new();
    for (event, place) in Parser::new(text).into_offset_iter() {
        let raw = text[place.clone()].trim();
        let unclosed = match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                found.push(Opaque { place: place.clone(), code: Some(String::new()) });
                let is_closed = raw.contains('\n') && raw.ends_with(raw.get(..3).unwrap_or(raw));
                (kind != CodeBlockKind::Indented && !is_closed).then_some("code block")
            }
            Event::Text(part) => {
                let block = found.last_mut().filter(|it| it.place.contains(&place.start));
                block.and_then(|it| it.code.as_mut()).into_iter().for_each(|it| *it += &part);
                None
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                let mut rest = place.start;
                loop {
                    let Some(start) = text[rest..place.end].find("<!--") else { break None };
                    let start = rest + start;
                    let Some(length) = text[start..place.end].find("-->") else {
                        break Some("comment");
                    };
                    rest = start + length + "-->".len();
                    found.push(Opaque { place: start..rest, code: None });
                }
            }
            _ => None,
        };
        if let Some(kind) = unclosed {
            let line = first_line + text[..place.start].matches('\n').count();
            let problem = format!("this {kind} is never closed, so it hides the tasks after it");
            return Err(Error::at(QUEUE, line, problem, "Close it, or delete it."));
        }
    }
    Ok(found)
}
