//! Takes credentials out of text that will be stored.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::{Scanner, formats, key_block};

/// Holds no quote or backslash, so that JSON stays JSON.
const MASK: &str = "[redacted]";

/// Replaces with `[redacted]` all that [`secrets`](crate::secrets()) finds, and also bearer tokens,
/// passwords in URLs and the values of variables such as `DB_PASSWORD`.
///
/// A private key goes whole, also when it is escaped inside a JSON string. For a key that arrives
/// a line at a time, use a [`Redactor`].
pub fn redact(text: &str) -> Cow<'_, str> {
    static SCANNER: LazyLock<Scanner> =
        LazyLock::new(|| Scanner::new(formats::CERTAIN.iter().chain(formats::LIKELY)));
    let (mut redacted, mut copied) = (String::new(), 0);
    for (place, _) in SCANNER.find(text) {
        redacted.extend([&text[copied..place.start], MASK]);
        copied = place.end;
    }
    if copied == 0 { text.into() } else { (redacted + &text[copied..]).into() }
}

/// Redacts a stream line by line, remembering whether it is inside a private key.
#[derive(Debug, Default)]
pub struct Redactor {
    /// How many more lines without key material may pass before the key is taken to be over.
    patience: u8,
}

impl Redactor {
    /// Enough for a key's own headers.
    const PATIENCE: u8 = 5;

    /// A redactor at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`redact`], for the next line of the stream.
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let content = line.trim_end();
        if content.contains("-----END ") {
            self.patience = 0;
        } else if content.contains("-----BEGIN ")
            && content.contains("PRIVATE KEY")
            && content.ends_with("-----")
        {
            self.patience = Self::PATIENCE;
        } else if self.patience > 0 {
            let is_full_line = key_block::next_line(content, key_block::GAP) == Some(content.len());
            let is_last_line =
                self.patience > Self::PATIENCE && content.split_whitespace().count() <= 2;
            self.patience = if is_full_line { Self::PATIENCE + 1 } else { self.patience - 1 };
            if is_full_line || is_last_line {
                return format!("{MASK}{}", &line[content.len()..]).into();
            }
        }
        redact(line)
    }
}
