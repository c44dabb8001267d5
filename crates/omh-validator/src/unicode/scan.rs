//! The fast pass that skips plain ASCII.

use super::Kind;

/// A hidden character and the text on either side of it.
#[derive(Clone, Copy)]
pub(super) struct Suspect<'a> {
    pub(super) before: &'a str,
    pub(super) character: char,
    pub(super) after: &'a str,
    pub(super) kind: Kind,
}

impl Suspect<'_> {
    pub(super) fn previous(&self) -> Option<char> {
        self.before.chars().next_back()
    }

    pub(super) fn next(&self) -> Option<char> {
        self.after.chars().next()
    }

    pub(super) fn touches(&self, is_wanted: impl Fn(char) -> bool) -> bool {
        self.previous().into_iter().chain(self.next()).any(is_wanted)
    }

    /// Whether a wanted character from beyond ASCII stands close by on the same line.
    pub(super) fn is_near(&self, is_wanted: impl Fn(char) -> bool) -> bool {
        const REACH: usize = 120;
        let before = self.before.chars().rev().take(REACH).take_while(|&c| c != '\n');
        let after = self.after.chars().take(REACH).take_while(|&c| c != '\n');
        before.chain(after).any(|c| !c.is_ascii() && Kind::of(c).is_none() && is_wanted(c))
    }
}

/// Every hidden character of the text, except the CR of a CRLF.
pub(super) fn suspects(text: &str) -> impl Iterator<Item = Suspect<'_>> {
    let is_unusual = |byte: u8| !matches!(byte, b' '..=b'~' | b'\t' | b'\n');
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            offset += position(&text.as_bytes()[offset..], is_unusual)?;
            let (before, rest) = text.split_at(offset);
            let character = rest.chars().next()?;
            offset += character.len_utf8();
            if let Some(kind) = Kind::of(character).filter(|_| !rest.starts_with("\r\n")) {
                return Some(Suspect { before, character, after: &text[offset..], kind });
            }
        }
    })
}

/// As `Iterator::position`, but tests whole blocks without a branch so that it compiles to SIMD.
#[inline]
pub(super) fn position(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> Option<usize> {
    const BLOCK: usize = 32;
    if is_wanted(*bytes.first()?) {
        return Some(0);
    }
    let is_clear =
        |block: &&[u8; BLOCK]| block.iter().fold(0, |any, &b| any | u8::from(is_wanted(b))) == 0;
    let clear = bytes.as_chunks::<BLOCK>().0.iter().take_while(is_clear).count() * BLOCK;
    bytes[clear..].iter().position(|&byte| is_wanted(byte)).map(|found| clear + found)
}
