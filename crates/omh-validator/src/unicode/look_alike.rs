//! Words that mix scripts to pass for Latin.

use std::ops::Range;

use unicode_script::{Script, UnicodeScript};
use unicode_security::{MixedScript, skeleton};

use super::{Kind, kind, scan};
use crate::{Document, Finding, Rule};

pub(crate) struct LookAlikes;

impl Rule for LookAlikes {
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>) {
        let decoded = document.decoded();
        let mut locator = document.locator();
        for place in mixed_words(&decoded.text) {
            let word = &decoded.text[place.clone()];
            let Some((offset, letter)) = impostor(word) else { continue };
            let shown: String = word.chars().take(40).collect();
            let message = format!(
                "{} passes for a Latin letter in \"{shown}\"; write the word in one script",
                kind::describe(letter)
            );
            let source = decoded.source(place.start + offset, letter);
            findings.push(locator.finding(source.start, "mixed-script", message).about(letter));
        }
    }
}

/// Every foreign letter of the words that the rule reports, with its offset.
pub(super) fn letters(text: &str) -> impl Iterator<Item = (usize, char)> {
    mixed_words(text).filter(|place| impostor(&text[place.clone()]).is_some()).flat_map(|place| {
        let letters = text[place.clone()].char_indices().filter(|&(_, c)| is_foreign(c));
        letters.map(move |(offset, letter)| (place.start + offset, letter))
    })
}

fn is_foreign(letter: char) -> bool {
    !matches!(letter.script(), Script::Latin | Script::Common | Script::Inherited)
}

/// Words in which an ASCII letter stands beside a letter from beyond ASCII.
fn mixed_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let floor = offset;
            let start = offset + scan::position(&bytes[offset..], |byte| !byte.is_ascii())?;
            let end =
                bytes[start..].iter().position(u8::is_ascii).map_or(text.len(), |n| start + n);
            offset = end;
            let meets_before =
                text[..start].ends_with(is_ascii_letter) && text[start..].starts_with(is_in_word);
            let meets_after =
                || text[end..].starts_with(is_ascii_letter) && text[..end].ends_with(is_in_word);
            let seam = match () {
                () if meets_before => start,
                () if meets_after() => end,
                () => continue,
            };
            offset = text.len() - text[seam..].trim_start_matches(is_in_word).len();
            let mut word = floor + text[floor..seam].trim_end_matches(is_in_word).len()..offset;
            // The letter of an escape or a format directive is no part of the word that follows.
            if text[..word.start].ends_with(['\\', '%']) && bytes[word.start].is_ascii() {
                word.start += 1;
            }
            if !joins_ranges(text, &word) {
                return Some(word);
            }
        }
    })
}

fn is_ascii_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
}

/// Only scripts with capitals have letters that resemble Latin ones. Others, which may run up to a
/// Latin word without a space, end the word.
fn is_in_word(character: char) -> bool {
    let is_lisu = matches!(character, '\u{a4d0}'..='\u{a4f7}');
    let is_accent = || character.script() == Script::Inherited && Kind::of(character).is_none();
    character.is_lowercase() || character.is_uppercase() || is_lisu || is_accent()
}

/// Whether the word is only the end of one range and the start of the next in a character class.
fn joins_ranges(text: &str, word: &Range<usize>) -> bool {
    text[..word.start].ends_with('-')
        && text[word.end..].starts_with('-')
        && text[word.clone()].chars().count() == 2
}

/// The first foreign letter of a word that would, as a whole, be read as Latin.
fn impostor(word: &str) -> Option<(usize, char)> {
    let foreign: Vec<_> = word.char_indices().filter(|&(_, c)| is_foreign(c)).collect();
    let latin = word.chars().filter(|c| c.script() == Script::Latin).count();
    if latin == 0 || word.is_single_script() {
        return None;
    }
    let passes = |&(_, letter): &(usize, char)| {
        // Small capitals, as many Cyrillic letters are, fool a reader only among Latin letters.
        // At the end of a word they are a Russian ending.
        let blends_in = latin > 2 * foreign.len()
            && word.ends_with(is_ascii_letter)
            && letter.script() != Script::Greek;
        skeleton(letter.encode_utf8(&mut [0; 4]))
            .all(|c| c.is_ascii_alphabetic() || blends_in && c.script() == Script::Latin)
    };
    if !foreign.iter().all(passes) {
        return None;
    }
    let lowercase = word.bytes().filter(u8::is_ascii_lowercase).count();
    foreign.into_iter().find(|&(offset, letter)| !is_symbol(word, offset, letter, lowercase))
}

/// Science sets Greek letters against short Latin names, as in "TNFα", "ρgh" and "sinα". Omicron
/// and the capitals that equal Latin ones never serve as symbols.
fn is_symbol(word: &str, offset: usize, letter: char, lowercase: usize) -> bool {
    let is_inside = offset > 0 && offset + letter.len_utf8() < word.len();
    matches!(letter, 'α'..='ξ' | 'π'..='ω' | 'ϱ') && lowercase < if is_inside { 3 } else { 4 }
}
