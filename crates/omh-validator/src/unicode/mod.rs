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

/// Shows every character that [`hidden`] would report, terminal escapes included, as `<U+200B>`.
/// Newlines, tabs and ordinary writing are kept, and the result passes [`hidden`].
pub fn visible(text: &str) -> Cow<'_, str> {
    let body = without_bom(text);
    let Cow::Owned(mut shown) = spell_out(body, &Decoded::markdown(body)) else {
        return text.into();
    };
    // Spelling out a character can undo a code span, which brings the entities in it to life.
    if !hidden(&shown).is_empty() {
        shown = spell_out(&shown, &Decoded::replacing(&shown, |_| true)).into_owned();
    }
    shown.insert_str(0, &text[..text.len() - body.len()]);
    shown.into()
}

/// As [`visible`], for text that is not Markdown.
pub(crate) fn visible_literally(text: &str) -> Cow<'_, str> {
    spell_out(text, &Decoded::plain(text))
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

fn spell_out<'a>(source: &'a str, decoded: &Decoded<'_>) -> Cow<'a, str> {
    let (mut shown, mut copied) = (String::new(), 0);
    for suspect in scan::suspects(&decoded.text).filter(|suspect| !writing::needs(suspect)) {
        let place = decoded.source(suspect.before.len(), suspect.character);
        // One entity can spell two characters.
        let kept = &source[copied.min(place.start)..place.start];
        let _ = write!(shown, "{kept}<{}>", CodePoint(suspect.character));
        copied = place.end;
    }
    if copied == 0 { source.into() } else { (shown + &source[copied..]).into() }
}
