//! Where ordinary writing needs a hidden character.
//!
//! Each case rests on visible neighbours, so a run of hidden characters cannot vouch for itself.

use unicode_properties::{
    GeneralCategory, GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory,
};
use unicode_script::{Script, UnicodeScript};

use super::Kind;
use super::scan::Suspect;

const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const WIDE_SPACE: char = '\u{3000}';
const BRAILLE_BLANK: char = '\u{2800}';

/// The longest emoji sequence, in characters.
const LONGEST_EMOJI: usize = 10;

pub(super) fn needs(suspect: &Suspect<'_>) -> bool {
    let previous_is = |script| suspect.previous().is_some_and(|c| is_of(c, script));
    let next_is = |script| suspect.next().is_some_and(|c| is_of(c, script));
    match suspect.character {
        NON_JOINER => shapes_letters(suspect),
        JOINER => shapes_letters(suspect) || is_in_emoji(suspect),
        WIDE_SPACE => suspect.is_near(is_east_asian),
        BRAILLE_BLANK => suspect.is_near(|c| is_of(c, Script::Braille)),
        '\u{fe0e}' | '\u{fe0f}' => match suspect.previous() {
            Some('0'..='9' | '#' | '*') => suspect.next() == Some('\u{20e3}'),
            previous => previous.is_some_and(UnicodeEmoji::is_emoji_char),
        },
        '\u{fe00}'..='\u{fe02}' => {
            let is_math =
                |c: char| !c.is_ascii() && c.general_category() == GeneralCategory::MathSymbol;
            previous_is(Script::Han)
                || previous_is(Script::Myanmar)
                || suspect.previous().is_some_and(is_math)
        }
        // Japanese names choose among the registered forms of an ideograph, which number under 32.
        '\u{e0100}'..='\u{e011f}' => previous_is(Script::Han),
        '\u{180b}'..='\u{180f}' => previous_is(Script::Mongolian),
        '\u{202f}' => next_is(Script::Mongolian),
        // These Arabic signs are drawn around the number that follows.
        '\u{600}'..='\u{605}' | '\u{6dd}' => next_is(Script::Arabic),
        _ => suspect.kind == Kind::Tag && is_in_emoji(suspect),
    }
}

fn is_of(character: char, script: Script) -> bool {
    Kind::of(character).is_none() && character.script() == script
}

fn is_east_asian(character: char) -> bool {
    let is_wide_punctuation =
        matches!(character, '\u{3001}'..='\u{30ff}' | '\u{ff01}'..='\u{ff9f}');
    let scripts = [Script::Han, Script::Hangul, Script::Bopomofo];
    is_wide_punctuation || scripts.into_iter().any(|script| is_of(character, script))
}

fn shapes_letters(suspect: &Suspect<'_>) -> bool {
    let (previous, next) = (suspect.previous(), suspect.next());
    // Malayalam and Telugu follow a virama with both: a half form that then joins nothing.
    if suspect.character == NON_JOINER && previous == Some(JOINER) {
        return suspect.before.chars().nth_back(1).is_some_and(|c| takes_joiners(c) && is_mark(c));
    }
    if next.is_some_and(takes_joiners) {
        // Persian also sets its suffixes off from a foreign word, a number or a closing bracket.
        let is_suffix =
            suspect.character == NON_JOINER && next.is_some_and(|c| is_of(c, Script::Arabic));
        let is_stem = |c: char| c.is_alphanumeric() && Kind::of(c).is_none() || ")]}»".contains(c);
        return previous.is_some_and(|c| takes_joiners(c) || is_suffix && is_stem(c));
    }
    // A word can end in one: a Malayalam chillu, a visible virama, the Arabic mark of a Hijri year.
    let takes_final_joiner = |c: char| takes_joiners(c) && (is_mark(c) || c == '\u{647}');
    previous.is_some_and(takes_final_joiner) && !next.is_some_and(char::is_alphabetic)
}

pub(super) fn is_mark(character: char) -> bool {
    character.general_category_group() == GeneralCategoryGroup::Mark
}

/// Whether this is a letter or mark of a cursive or Indic script.
fn takes_joiners(character: char) -> bool {
    use Script::*;
    const SCRIPTS: [Script; 19] = [
        Arabic, Syriac, Nko, Mandaic, Adlam, Mongolian, Devanagari, Bengali, Gurmukhi, Gujarati,
        Oriya, Tamil, Telugu, Kannada, Malayalam, Sinhala, Tibetan, Myanmar, Khmer,
    ];
    if character < '\u{600}' || Kind::of(character).is_some() {
        return false;
    }
    let scripts = character.script_extension();
    (character.is_alphabetic() || is_mark(character))
        && !(scripts.is_common() || scripts.is_inherited())
        && SCRIPTS.into_iter().any(|script| scripts.contains_script(script))
}

/// Whether the character lies within a sequence that Unicode lists as an emoji.
fn is_in_emoji(suspect: &Suspect<'_>) -> bool {
    let is_part = |&(_, c): &(usize, char)| !c.is_ascii() && c.is_emoji_char_or_emoji_component();
    let behind = suspect.before.char_indices().rev().take(LONGEST_EMOJI).take_while(is_part);
    behind.filter(|(_, c)| c.is_emoji_char()).any(|(start, _)| {
        let mut sequence = format!("{}{}", &suspect.before[start..], suspect.character);
        let mut ahead = suspect.after.char_indices().take(LONGEST_EMOJI).take_while(is_part);
        emojis::get(&sequence).is_some()
            || ahead.any(|(_, c)| {
                sequence.push(c);
                emojis::get(&sequence).is_some()
            })
    })
}
