//! What the rules need to know of Markdown: where its code is, and what its entities spell.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

pub(crate) fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES)
}

/// The code spans and code blocks of a text, in order.
#[derive(Default)]
pub(crate) struct Code(Vec<Range<usize>>);

impl Code {
    pub(crate) fn of(text: &str) -> Self {
        let events = parser(text).into_offset_iter();
        let code =
            events.filter(|(e, _)| matches!(e, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
        Self(code.map(|(_, range)| range).collect())
    }

    pub(crate) fn contains(&self, offset: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= offset);
        self.0.get(next).is_some_and(|range| range.contains(&offset))
    }
}

/// A text with its entities replaced by the characters that they spell, so that a character is
/// judged among the same neighbours however it was written.
pub(crate) struct Decoded<'a> {
    pub(crate) text: Cow<'a, str>,
    /// For each entity, its place in `text` and its place in the source.
    entities: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Decoded<'a> {
    pub(crate) fn plain(source: &'a str) -> Self {
        Self { text: source.into(), entities: Vec::new() }
    }

    /// Entities in code are left alone, since a reader sees them as they are written.
    pub(crate) fn markdown(source: &'a str) -> Self {
        let code = std::cell::LazyCell::new(|| Code::of(source));
        Self::replacing(source, |offset| !code.contains(offset))
    }

    pub(crate) fn replacing(source: &'a str, is_live: impl Fn(usize) -> bool) -> Self {
        let (mut text, mut entities, mut copied) = (String::new(), Vec::new(), 0);
        for start in memchr::memchr_iter(b'&', source.as_bytes()) {
            let Some((length, spelled)) = entity(&source[start..]) else { continue };
            let backslashes = source[..start].bytes().rev().take_while(|&b| b == b'\\').count();
            let is_plain = spelled.bytes().all(|b| matches!(b, b' '..=b'~' | b'\t' | b'\n'));
            if is_plain || backslashes % 2 == 1 || !is_live(start) {
                continue;
            }
            text.push_str(&source[copied..start]);
            copied = start + length;
            entities.push((text.len()..text.len() + spelled.len(), start..copied));
            text.push_str(&spelled);
        }
        if entities.is_empty() {
            return Self::plain(source);
        }
        text.push_str(&source[copied..]);
        Self { text: text.into(), entities }
    }

    /// Where the source writes the character that stands at `offset` in the decoded text.
    pub(crate) fn source(&self, offset: usize, character: char) -> Range<usize> {
        let passed = self.entities.partition_point(|(decoded, _)| decoded.start <= offset);
        let start = match self.entities[..passed].last() {
            Some((decoded, source)) if decoded.contains(&offset) => return source.clone(),
            Some((decoded, source)) => source.end + (offset - decoded.end),
            None => offset,
        };
        start..start + character.len_utf8()
    }
}

/// The length of the entity at the start of `text`, and what it spells.
fn entity(text: &str) -> Option<(usize, String)> {
    let name_length = text[1..].find(|c: char| !c.is_ascii_alphanumeric() && c != '#')?;
    let written = text.get(..name_length + 2).filter(|written| written.ends_with(';'))?;
    // Numbers are read here because HTML inside Markdown allows more digits than Markdown does.
    let spelled = if let Some(number) = written[1..=name_length].strip_prefix('#') {
        let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
        char::from_u32(u32::from_str_radix(digits, radix).ok()?)?.to_string()
    } else {
        Parser::new(written).find_map(|event| match event {
            Event::Text(spelled) => Some(spelled.into_string()),
            _ => None,
        })?
    };
    Some((written.len(), spelled))
}
