//! The narrower rules for source code: only what can disguise it or smuggle instructions.

use unicode_script::{Script, UnicodeScript};

use super::scan::Suspect;
use super::{Kind, LookAlikes, report, writing};
use crate::document::has_extension;
use crate::{Document, Finding, Rule};

/// Finds only the characters that can disguise code or smuggle instructions: bidirectional
/// controls, tag characters, invisible or look-alike characters in identifiers, runs of invisible
/// characters, and line breaks that only a compiler sees.
///
/// No-break spaces, Persian text, direction marks in translations, emoji, form feeds and terminal
/// escapes in snapshots pass. The path tells what kind of file the text is from.
pub fn disguises(path: &str, text: &str) -> Vec<Finding> {
    let document = Document::new(path, text);
    let purpose = Purpose::of(&document);
    let is_refused =
        |suspect: &Suspect<'_>| !writing::needs(suspect) && can_disguise(suspect, purpose);
    let mut findings = report(&document, &document.decoded(), is_refused);
    if matches!(purpose, Purpose::Code | Purpose::Data) {
        LookAlikes.check(&document, &mut findings);
        findings.sort();
    }
    findings
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Code,
    Data,
    /// Documents and recorded output.
    Text,
    Translation,
}

impl Purpose {
    fn of(document: &Document<'_>) -> Self {
        const CATALOGUES: &str = "po pot ftl xlf xliff strings stringsdict xcstrings arb resx resw";
        const DATA: &str = "json yaml yml toml xml properties ini csv tsv";
        const TEXT: &str =
            "txt rst adoc snap ambr golden expected out stdout stderr log ansi cast srt vtt";
        const FOLDERS: &str = "locale locales i18n l10n lang langs translations messages strings";
        let path = document.path;
        let is_data = has_extension(path, DATA);
        let names_translations =
            |part: &str| FOLDERS.split(' ').any(|one| part.eq_ignore_ascii_case(one));
        if has_extension(path, CATALOGUES)
            || is_data && path.split(['/', '.', '_']).any(names_translations)
        {
            Self::Translation
        } else if document.is_markdown() || has_extension(path, TEXT) {
            Self::Text
        } else if is_data {
            Self::Data
        } else {
            Self::Code
        }
    }
}

fn can_disguise(suspect: &Suspect<'_>, purpose: Purpose) -> bool {
    let is_read_by_program = matches!(purpose, Purpose::Code | Purpose::Data);
    match (suspect.kind, suspect.character) {
        (Kind::Space, _) => false,
        (Kind::Tag, _) | (_, '\u{202e}') => true,
        (Kind::Filler, _) => {
            !suspect.touches(|c| c.script() == Script::Hangul && Kind::of(c).is_none())
        }
        (Kind::LineSeparator, _) | (_, '\u{85}' | '\x08') => is_read_by_program,
        (_, '\r') => is_read_by_program && !suspect.after.starts_with("\r\n"),
        (_, '\x1b') => is_read_by_program && !sets_colour(suspect.after),
        (Kind::Control, _) => false,
        (Kind::VariationSelector, '\u{fe0e}' | '\u{fe0f}') => {
            is_in_run(suspect, 3) || touches_name(suspect)
        }
        (Kind::VariationSelector, _) => true,
        _ if purpose == Purpose::Translation => is_in_run(suspect, 6),
        _ if is_in_run(suspect, 4) => true,
        (_, '\u{200e}') => touches_name(suspect) && !is_near_right_to_left(suspect),
        (_, '\u{200f}' | '\u{61c}') => !is_near_right_to_left(suspect),
        (Kind::Bidi, _) => purpose == Purpose::Code || !is_near_right_to_left(suspect),
        (Kind::SoftHyphen, _) if purpose == Purpose::Text => false,
        _ => touches_name(suspect),
    }
}

/// Whether the text after an escape character only styles what follows, and does not conceal it.
fn sets_colour(after: &str) -> bool {
    let Some(rest) = after.strip_prefix('[') else { return false };
    let end = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    let mut codes =
        rest[..rest.len() - end.len()].split(';').map(|code| code.trim_start_matches('0'));
    // After 38 or 48 the numbers describe a colour.
    end.starts_with('m') && codes.find(|code| ["8", "38", "48"].contains(code)) != Some("8")
}

fn is_invisible(character: &char) -> bool {
    Kind::of(*character).is_some_and(|kind| !matches!(kind, Kind::Space | Kind::Control))
}

/// Whether enough invisible characters stand together to encode a message.
fn is_in_run(suspect: &Suspect<'_>, length: usize) -> bool {
    let before = suspect.before.chars().rev().take(length).take_while(is_invisible).count();
    before + 1 + suspect.after.chars().take(length).take_while(is_invisible).count() >= length
}

/// Whether the character makes an ASCII name differ from its twin on screen. Between a name and a
/// word of another script it is typography.
fn touches_name(suspect: &Suspect<'_>) -> bool {
    suspect.touches(|c| c.is_ascii_alphanumeric() || c == '_')
        && !suspect.touches(|c| {
            c > '\u{24f}' && !is_invisible(&c) && (c.is_alphabetic() || writing::is_mark(c))
        })
}

fn is_near_right_to_left(suspect: &Suspect<'_>) -> bool {
    use Script::{Adlam, Arabic, Hebrew, Nko, Syriac, Thaana};
    suspect.is_near(|c| matches!(c.script(), Arabic | Hebrew | Syriac | Thaana | Nko | Adlam))
}
