//! Finds the list items, headings and other lines in the queue's text, and where each one stands.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::boxes::has_box;
use super::field::{self, is_bare_field};
use crate::Error;
use crate::layout::QUEUE;

const MOST_WRAPPED_LINES: usize = 500;

/// The level of a line that is no heading in Markdown, and introduces a list as one does.
const LEAD_IN: usize = 7;
/// A longer line is a sentence about the task above it.
const LONGEST_NAME: usize = 40;

/// What stands on a line, or on the several that an item takes. Comments are left out.
pub(super) enum Line {
    Item(Item),
    Heading {
        level: usize,
        title: String,
    },
    /// `indent` is that of the code block, where the line is in one.
    Text {
        place: Range<usize>,
        indent: usize,
        is_code: bool,
    },
    Rule,
}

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

pub(crate) fn items(source: &str) -> Result<Vec<Item>, Error> {
    let item = |line| if let Line::Item(item) = line { Some(item) } else { None };
    Ok(lines(source)?.into_iter().filter_map(item).collect())
}

/// The lines of `source`.
///
/// Markdown says what is code or comment. Lists are read by their indentation alone, which forgives
/// what Markdown does not: a note right under a task, or a list that starts at 2 right under a note.
pub(super) fn lines(source: &str) -> Result<Vec<Line>, Error> {
    let text = parseable(source);
    // The line break that stands for a byte order mark ends no line of the file.
    let first = usize::from(!source.starts_with('\u{feff}'));
    let mut opaque = opaque(&text, first)?.into_iter().peekable();
    let (mut lines, mut last_item) = (Vec::<Line>::new(), None);
    let (mut end, mut block_indent) = (0, None);
    for (number, line) in (first..).zip(text.split_inclusive('\n')) {
        let start = end;
        end += line.len();
        let content = line.trim_start();
        let at = end - content.len();
        let margin = &line[..at - start];
        let indent = margin.chars().count() + 3 * margin.matches('\t').count();
        while opaque.next_if(|it| it.place.end <= at).is_some() {
            block_indent = None;
        }
        let above = match last_item.and_then(|at| lines.get_mut(at)) {
            Some(Line::Item(item)) => Some(item),
            _ => None,
        };
        let is_in_list = above.is_some();
        let above = above.filter(|it| indent > it.indent);
        let is_bare_item = has_box(content) || is_in_list && is_bare_field(content);

        if content.is_empty() {
            continue;
        } else if let Some(block) = opaque.peek_mut().filter(|it| it.place.start <= at) {
            let Some(code) = &block.code else { continue };
            if let Some(item) = above {
                item.code.get_or_insert_with(|| code.clone());
            }
            let indent = *block_indent.get_or_insert(indent);
            lines.push(Line::Text { place: start..end, indent, is_code: true });
        } else if hides_box(content) {
            let problem = "this looks like a task, in a form that omh cannot tick";
            return Err(Error::at(QUEUE, number, problem, "Start the line with `- [ ] `."));
        } else if is_rule(content) {
            last_item = None;
            let level = if content.starts_with('=') { 1 } else { 2 };
            let underlined = lines.pop_if(|it| matches!(it, Line::Text { place, indent: 0, is_code: false } if place.end == start));
            lines.push(match underlined {
                Some(Line::Text { place, .. }) => {
                    Line::Heading { level, title: text[place].trim().into() }
                }
                _ => Line::Rule,
            });
        } else if let Some(rest) = after_bullet(content).or(is_bare_item.then_some(content)) {
            if has_box(rest) {
                make_lead_in(&mut lines, &text, indent);
            }
            let (text, comment) = without_comment(&text, end - rest.len()..end);
            last_item = Some(lines.len());
            let (code, starts_list) = (None, !is_in_list);
            let item = Item { number, indent, lines: start..end, text, comment, code, starts_list };
            lines.push(Line::Item(item));
        } else if let Some(item) = above.filter(|it| it.lines.end == start && is_open(it, &text)) {
            if number - item.number >= MOST_WRAPPED_LINES {
                let problem = format!("this item runs over more than {MOST_WRAPPED_LINES} lines");
                return Err(Error::at(QUEUE, item.number, problem, "Move the text to a file."));
            }
            item.lines.end = end;
            (item.text, item.comment) = without_comment(&text, item.text.start..end);
        } else {
            last_item = last_item.filter(|_| indent > 0);
            let heading = heading(content).filter(|_| last_item.is_none());
            lines.push(heading.unwrap_or(Line::Text { place: start..end, indent, is_code: false }));
        }
    }
    Ok(lines)
}

/// Whether the next line may go on with `item`, which an id or a comment ends.
fn is_open(item: &Item, text: &str) -> bool {
    item.comment.is_none() && super::value::split_id(&text[item.text.clone()]).1.is_none()
}

fn heading(line: &str) -> Option<Line> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let is_heading = (1..=6).contains(&level) && title.starts_with(char::is_whitespace);
    is_heading.then(|| Line::Heading { level, title: title.trim().into() })
}

fn is_rule(line: &str) -> bool {
    let line = line.trim_end();
    line.len() >= 3 && ['-', '=', '*', '_'].iter().any(|mark| line.chars().all(|it| it == *mark))
}

/// Whether an open box stands at the start of a heading, or of bold or italic text.
fn hides_box(line: &str) -> bool {
    let text = after_bullet(line).unwrap_or(line);
    let inner = text.trim_start_matches(['#', '*', '_', ' ']);
    inner.len() < text.len() && inner.starts_with("[ ]")
}

/// Takes the last of `lines` for a heading, if it names the tasks that follow at `indent`.
fn make_lead_in(lines: &mut [Line], text: &str, indent: usize) {
    let Some(last) = lines.last_mut() else { return };
    let title = match last {
        Line::Item(item) if item.indent < 2 && item.indent + 1 < indent => {
            let title = &text[item.text.clone()];
            Some(title).filter(|it| !has_box(it) && !matches!(field::split(it), Ok(Some(_))))
        }
        Line::Text { place, indent: 0, is_code: false } => {
            let (before, title) =
                (text[..place.start].trim_end_matches([' ', '\t']), text[place.clone()].trim());
            let stands_alone =
                before.trim().is_empty() || before.ends_with("\n\n") || before.ends_with("\n\r\n");
            let is_a_name = title.len() < LONGEST_NAME
                && title.ends_with(|c: char| c.is_alphanumeric() || c == '>');
            let is_bold = title.starts_with("**") && title.ends_with("**");
            Some(title).filter(|it| {
                it.ends_with(':') || is_bold || stands_alone && is_a_name && !it.starts_with('>')
            })
        }
        _ => None,
    };
    if let Some(title) = title {
        *last = Line::Heading { level: LEAD_IN, title: title.into() };
    }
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

pub(super) fn after_bullet(line: &str) -> Option<&str> {
    // Such as `a.` and `1.2`, which start sentences too.
    if let Some((number, rest)) = line.split_once(' ').filter(|it| has_box(it.1.trim_start()))
        && (number.len() == 2 && number.ends_with(['.', ')'])
            || number.trim_matches(|c: char| c.is_ascii_digit() || c == '.').is_empty())
    {
        return Some(rest.trim_start());
    }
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
            // Nobody means a list of tasks as code by indenting it.
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
                if has_box(after_bullet(raw).unwrap_or(raw)) =>
            {
                None
            }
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
