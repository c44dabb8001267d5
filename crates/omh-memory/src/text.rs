//! Makes anybody's text safe to store, to show and to put in Markdown.

use std::sync::LazyLock;

use omh_core::text::{head_and_tail, one_line, shorten};
use omh_validator::{Validator, redact, visible};
use regex::Regex;
use sha2::{Digest, Sha256};

/// The most characters in an entry, or in one field of a rule.
pub(crate) const LONGEST: usize = 1000;

/// `text` on one line, with secrets masked and hidden characters spelled out.
pub(crate) fn clean(text: &str) -> String {
    let text = redact(text.trim_start_matches('\u{feff}')).replace('\u{feff}', "<U+FEFF>");
    // Joining lines, or showing a character, can complete what looks like a secret.
    redact(&visible(&one_line(&text))).into_owned()
}

/// As [`clean`], within `limit` characters.
pub(crate) fn brief(text: &str, limit: usize) -> String {
    shorten(&clean(&head_and_tail(&redact(text), 8 * limit)), limit)
}

/// Clean text as Markdown that holds no markup but code spans, and that Prettier leaves alone.
pub(crate) fn prose(text: &str) -> String {
    static RULES: LazyLock<Validator> = LazyLock::new(|| Validator::new().strict(true));
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*|[ .,;:/'"()?!%=+@\-]|[^\x00-\x7f])"#;
        pattern(&format!("^(?:{word}|`[^` ](?:[^`]*[^` ])?`)*$"))
    });
    let escaped = |word: &str| {
        let is_suspect = !word.is_ascii() && !RULES.check_text("", &format!(" {word}")).is_empty();
        if is_suspect { word.escape_default().to_string() } else { word.to_owned() }
    };
    let text = text.split_whitespace().map(escaped).collect::<Vec<_>>().join(" ");
    let opens_well = text.starts_with(|first: char| first.is_alphabetic() || first == '`');
    if text.is_empty() || (opens_well && !text.contains("``") && PLAIN.is_match(&text)) {
        return text;
    }
    format!("`{}`", text.replace('`', "'"))
}

/// Compiles a pattern that is written in this crate.
#[expect(clippy::expect_used, reason = "the tests use every pattern")]
pub(crate) fn pattern(source: &str) -> Regex {
    // Unicode's word boundaries and spaces are slow to compile and to match, and not needed.
    let source = source.replace(r"\b", r"(?-u:\b)").replace(r"\S", "[^ \n]");
    Regex::new(&source).expect("a valid pattern")
}

pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> u128 {
    Sha256::digest(bytes).first_chunk().map_or(0, |start| u128::from_be_bytes(*start))
}

/// A digest that a checkout's change of line endings leaves as it was.
pub(crate) fn content_digest(bytes: &[u8]) -> u32 {
    let mut hasher = Sha256::new();
    bytes.split(|byte| *byte == b'\r').for_each(|part| hasher.update(part));
    hasher.finalize().first_chunk().map_or(0, |start| u32::from_be_bytes(*start))
}
