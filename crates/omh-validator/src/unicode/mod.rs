//! Characters that a reader cannot see, and letters that pass for others.

mod disguise;
mod kind;
mod look_alike;
mod scan;
mod writing;

use std::borrow::Cow;
use std::fmt::Write;

pub use disguise::disguises;
pub(crate) use kind::{CodePoint, Kind};
pub(crate) use look_alike::LookAlikes;

use crate::document::without_bom;
use crate::markdown::Decoded;
use crate::{Document, Finding};
use scan::Suspect;

/// The default hidden-character rules alone, for a goal or a task title. The text is read as
/// Markdown, and the findings have an empty path.
pub fn hidden(text: &str) -> Vec<Finding> {
    let document = Document::new("", text);
    report(&document, &Decoded::markdown(document.text), |suspect| !writing::needs(suspect))
}

/// Shows every character that the default rules would report, terminal escapes and look-alike
/// letters included, as `<U+200B>`. Newlines, tabs and ordinary writing are kept, and the result
/// passes those rules, read as Markdown.
pub fn visible(text: &str) -> Cow<'_, str> {
    let body = without_bom(text);
    let Some(mut shown) = spell_out_all(body, &Decoded::markdown(body)) else { return text.into() };
    // Spelling out a character can undo a code block, which brings the entities in it to life, or
    // push a wide space away from the text that explains it.
    while let Some(again) = spell_out_all(&shown, &Decoded::markdown(&shown)) {
        shown = spell_out_all(&again, &Decoded::replacing(&again, |_| true)).unwrap_or(again);
    }
    shown.insert_str(0, &text[..text.len() - body.len()]);
    shown.into()
}

/// Shows only the hidden characters, of a text that is not Markdown.
pub(crate) fn visible_literally(text: &str) -> Cow<'_, str> {
    spell_out(text, &Decoded::plain(text), unneeded(text)).map_or(text.into(), Cow::Owned)
}

pub(crate) fn check_hidden(document: &Document<'_>, strict: bool) -> Vec<Finding> {
    report(document, &Decoded::of(document), |suspect| strict || !writing::needs(suspect))
}

fn report(
    document: &Document<'_>,
    decoded: &Decoded<'_>,
    is_refused: impl Fn(&Suspect<'_>) -> bool,
) -> Vec<Finding> {
    let mut locator = document.locator();
    let findings = scan::suspects(&decoded.text).filter(is_refused).map(|suspect| {
        let Suspect { character, kind, .. } = suspect;
        let source = decoded.source(suspect.before.len(), character);
        let is_entity = document.text[source.clone()].starts_with('&');
        let spelling = if is_entity { ", written as an entity," } else { "" };
        let message = format!("{}{spelling} {}", kind::describe(character), kind.advice());
        locator.finding(source.start, kind.rule(), message).about(character)
    });
    findings.collect()
}

fn unneeded(text: &str) -> impl Iterator<Item = (usize, char)> {
    let suspects = scan::suspects(text).filter(|suspect| !writing::needs(suspect));
    suspects.map(|suspect| (suspect.before.len(), suspect.character))
}

fn spell_out_all(source: &str, decoded: &Decoded<'_>) -> Option<String> {
    let mut characters: Vec<_> =
        unneeded(&decoded.text).chain(look_alike::letters(&decoded.text)).collect();
    characters.sort_unstable();
    spell_out(source, decoded, characters)
}

/// The source with these characters of the decoded text spelled out, if there are any.
fn spell_out(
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
