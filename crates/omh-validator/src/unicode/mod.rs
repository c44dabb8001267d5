//! Characters that a reader cannot see, and letters that pass for others.

mod disguise;
pub(crate) mod kind;
mod look_alike;
mod scan;
pub(crate) mod spell;
mod typography;
mod writing;

use std::borrow::Cow;

pub use disguise::disguises;
pub(crate) use kind::Kind;
pub(crate) use look_alike::LookAlikes;
pub use typography::plain_typography;

use crate::document::without_bom;
use crate::markdown::Decoded;
use crate::{Document, Finding};
use scan::Suspect;
use spell::{spell_out, unneeded};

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

pub(crate) fn check_hidden(document: &Document<'_>, strict: bool) -> Vec<Finding> {
    report(document, &document.decoded(), |suspect| strict || !writing::needs(suspect))
}

/// The findings that are only typography, where the document is a person's prose.
pub(crate) fn typographic(document: &Document<'_>) -> Vec<Finding> {
    report(document, &document.decoded(), |suspect| typography::stand_in(suspect).is_some())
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

fn spell_out_all(source: &str, decoded: &Decoded<'_>) -> Option<String> {
    let mut characters: Vec<_> =
        unneeded(&decoded.text).chain(look_alike::letters(&decoded.text)).collect();
    characters.sort_unstable();
    spell_out(source, decoded, characters)
}
