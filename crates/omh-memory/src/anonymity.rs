//! Masking what ties a text to one project.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::citations::mentioned;
use crate::text::pattern;

/// Whether `text` names no file, address or id.
pub(crate) fn is_general(text: &str) -> bool {
    anonymous(text) == text && !text.contains("[redacted]")
}

pub(crate) fn anonymous(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[^ `'"(),;]*[^ `'"(),;.:!?]"#));
    static PRIVATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"://|.@.+\.|^[~.]*/.|/.*/|/$|\\|^[0-9]+(?:\.[0-9]+){3}|\.(?:com|org|net|io|dev|internal|local|corp|example)\b|^[A-Z]-[0-9a-z]{14}$|^[0-9a-f]{12,}$",
        )
    });
    let masked = WORD.replace_all(text, |word: &Captures<'_>| {
        let is_private = PRIVATE.is_match(&word[0]) || mentioned(&word[0]).next().is_some();
        if is_private { "[redacted]".to_owned() } else { word[0].to_owned() }
    });
    masked.into_owned()
}
