//! Spells characters out as `<U+200B>`.

use std::borrow::Cow;
use std::fmt::Write;

use super::kind::CodePoint;
use super::{scan, writing};
use crate::markdown::Decoded;

/// Shows only the hidden characters, of a text that is not Markdown.
pub(crate) fn visible_literally(text: &str) -> Cow<'_, str> {
    spell_out(text, &Decoded::plain(text), unneeded(text)).map_or(text.into(), Cow::Owned)
}

pub(super) fn unneeded(text: &str) -> impl Iterator<Item = (usize, char)> {
    let suspects = scan::suspects(text).filter(|suspect| !writing::needs(suspect));
    suspects.map(|suspect| (suspect.before.len(), suspect.character))
}

/// The source with these characters of the decoded text spelled out, if there are any.
pub(super) fn spell_out(
    source: &str,
    decoded: &Decoded<'_>,
    characters: impl IntoIterator<Item = (usize, char)>,
) -> Option<String> {
    let (mut shown, mut copied) = (String::new(), 0);
    for (offset, character) in characters {
        let place = decoded.source(offset, character);
        // One entity can spell two characters.
        let kept = &source[copied.min(place.start)..place.start];
        let _ = write!(shown, "{kept}<{}>", CodePoint(character));
        copied = place.end;
    }
    (copied > 0).then(|| shown + &source[copied..])
}
