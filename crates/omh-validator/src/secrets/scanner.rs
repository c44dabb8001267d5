//! Searches a text for formats of credentials.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Regex, RegexBuilder};

use super::formats::{Format, Shape};
use super::key_block;
use super::placeholder::{is_placeholder, is_stock_password, is_words};

/// Searches for all prefixes at once, and compiles a pattern only when its prefix turns up.
pub(super) struct Scanner {
    prefixes: Option<AhoCorasick>,
    /// One for each prefix.
    formats: Vec<(&'static Format, OnceLock<Option<Regex>>)>,
}

impl Scanner {
    pub(super) fn new(formats: impl IntoIterator<Item = &'static Format>) -> Self {
        let each = formats
            .into_iter()
            .flat_map(|f| f.prefixes.split('|').map(move |p| (p, (f, OnceLock::new()))));
        let (prefixes, formats): (Vec<_>, Vec<_>) = each.unzip();
        let prefixes =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(prefixes).ok();
        Self { prefixes, formats }
    }

    /// The place and the name of each secret, in order.
    pub(super) fn find(&self, text: &str) -> impl Iterator<Item = (Range<usize>, &'static str)> {
        let mut offset = 0;
        std::iter::from_fn(move || {
            loop {
                let hit =
                    self.prefixes.as_ref()?.find(aho_corasick::Input::new(text).range(offset..))?;
                offset = hit.end();
                let (format, compiled) = &self.formats[hit.pattern().as_usize()];
                let (Shape::Token(pattern) | Shape::Labelled(pattern) | Shape::KeyBlock(pattern)) =
                    format.shape;
                if matches!(format.shape, Shape::Token(_)) && !starts_word(&text[..hit.start()]) {
                    continue;
                }
                let regex = compiled.get_or_init(|| compile(pattern).ok()).as_ref()?;
                let rest = &text.as_bytes()[offset..];
                let Some(found) = regex.is_match(rest).then(|| regex.captures(rest)).flatten()
                else {
                    continue;
                };
                let (start, value) = match found.get(1) {
                    Some(group) => {
                        (offset + group.start(), offset + group.start()..offset + group.end())
                    }
                    None => (hit.start(), offset..offset + found[0].len()),
                };
                offset = value.end;
                let is_secret = match format.shape {
                    Shape::Token(_) => {
                        text.get(value).is_some_and(|v| !is_placeholder(v) && !is_words(v))
                    }
                    Shape::Labelled(_) => text.get(value).is_some_and(|v| {
                        !is_placeholder(v) && !is_stock_password(&text[hit.end()..start], v)
                    }),
                    Shape::KeyBlock(_) => {
                        key_block::length(&text[offset..]).inspect(|n| offset += n).is_some()
                    }
                };
                if is_secret {
                    return Some((start..offset, format.name));
                }
            }
        })
    }
}

fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(&format!("^(?:{pattern})")).unicode(false).build()
}

/// Whether a word can start after this text. Logs often hold a token straight after the letters of
/// an escape: `\n`, `%3D`, `\u0022` or a terminal colour.
fn starts_word(before: &str) -> bool {
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    match before.as_bytes() {
        [.., b'\\', _] => true,
        [.., b'%', a, b] if is_hex(&[*a, *b]) => true,
        [.., b'\\', b'u', a, b, c, d] if is_hex(&[*a, *b, *c, *d]) => true,
        [rest @ .., b'm' | b'K'] => {
            rest.iter().rev().take(24).find(|b| !b.is_ascii_digit() && **b != b';') == Some(&b'[')
        }
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::formats;

    #[test]
    fn every_format_compiles() {
        let scanner = Scanner::new(formats::CERTAIN.iter().chain(formats::LIKELY));
        assert!(scanner.prefixes.is_some());
        for (format, _) in scanner.formats {
            let (Shape::Token(pattern) | Shape::Labelled(pattern) | Shape::KeyBlock(pattern)) =
                format.shape;
            compile(pattern).unwrap();
        }
    }
}
