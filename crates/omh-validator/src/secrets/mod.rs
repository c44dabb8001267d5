//! Finds and redacts credentials.

mod formats;
mod key_block;
mod redact;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use regex::bytes::{Regex, RegexBuilder};

use crate::{Document, Finding, Rule};
use formats::Format;
pub use redact::{Redactor, redact};

/// Finds well-known token formats and private keys, under the rule `secret`. Placeholders and
/// hashes pass, and no finding holds any part of the secret.
pub fn secrets(path: &str, text: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    Secrets.check(&Document::new(path, text), &mut findings);
    findings
}

pub(crate) struct Secrets;

impl Rule for Secrets {
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>) {
        static SCANNER: LazyLock<Scanner> = LazyLock::new(|| Scanner::new(formats::CERTAIN));
        let mut locator = document.locator();
        findings.extend(SCANNER.find(document.text).map(|(place, name)| {
            let cure = "remove it, read it from the environment, and revoke it if it is real";
            locator.finding(place.start, "secret", format!("this looks like {name}; {cure}"))
        }));
    }
}

/// What follows a prefix, as a pattern. Where it has a group, only the group is secret.
#[derive(Clone, Copy)]
enum Shape {
    /// Random characters, after a prefix that starts a word.
    Token(&'static str),
    /// Any value, after a prefix that may end a longer name.
    Labelled(&'static str),
    /// The rest of a header, which key material must follow.
    KeyBlock(&'static str),
}

/// Searches for all prefixes at once, and compiles a pattern only when its prefix turns up.
struct Scanner {
    prefixes: Option<AhoCorasick>,
    /// One for each prefix.
    formats: Vec<(&'static Format, OnceLock<Option<Regex>>)>,
}

impl Scanner {
    fn new(formats: impl IntoIterator<Item = &'static Format>) -> Self {
        let each = formats
            .into_iter()
            .flat_map(|f| f.prefixes.split('|').map(move |p| (p, (f, OnceLock::new()))));
        let (prefixes, formats): (Vec<_>, Vec<_>) = each.unzip();
        let prefixes =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(prefixes).ok();
        Self { prefixes, formats }
    }

    /// The place and the name of each secret, in order.
    fn find(&self, text: &str) -> impl Iterator<Item = (Range<usize>, &'static str)> {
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
                    Shape::Labelled(_) => text.get(value).is_some_and(|v| !is_placeholder(v)),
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

/// Whether a value says that it is not real, or is one character over and over.
fn is_placeholder(value: &str) -> bool {
    const WORDS: &str = "example EXAMPLE Example your YOUR placeholder PLACEHOLDER dummy DUMMY fake FAKE \
        redacted REDACTED changeme CHANGEME sample SAMPLE xxxxx XXXXX *****";
    let last = value.bytes().next_back();
    WORDS.split(' ').any(|word| value.contains(word))
        || value.len() >= 8
            && value.bytes().rev().take_while(|&b| Some(b) == last).count() * 4 >= value.len() * 3
}

/// Whether a value is short words with separators between them, as names in code are.
fn is_words(value: &str) -> bool {
    let is_one_case = !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase);
    let parts = || value.split(['-', '_', '.']);
    let is_word = |part: &&str| part.len() < 16 && part.chars().all(char::is_alphabetic);
    is_one_case && parts().all(|part| part.len() < 16) && parts().filter(is_word).count() >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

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
