//! Takes credentials out of text that will be stored.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::scanner::Scanner;
use super::{formats, key_block};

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

/// As [`redact`], for a command that is to be run. One is changed only if it holds a well-known
/// kind of secret, or the password of a host on the internet, and not for `DB_PASSWORD=test`.
pub fn redact_command(command: &str) -> Cow<'_, str> {
    let redacted = redact(command);
    let is_remote = |rest: &str| {
        let host = rest.split(['/', ':', ' ', '"', '\'']).next().unwrap_or_default();
        let is_reserved = [".localhost", ".local", ".test"].iter().any(|it| host.ends_with(it));
        host.contains('.') && !is_reserved && !["127.", "0."].iter().any(|it| host.starts_with(it))
    };
    let logs_in = redacted.split(&format!(":{MASK}@")).skip(1).any(is_remote);
    if logs_in || !super::secrets("", command).is_empty() { redacted } else { command.into() }
}

/// Redacts a stream line by line, remembering whether it is inside a private key.
#[derive(Debug, Default)]
pub struct Redactor {
    state: KeyState,
}

#[derive(Debug, Default, Clone, Copy)]
enum KeyState {
    #[default]
    Outside,
    /// After a key's first line, with this many more lines of headers allowed.
    Headers(u8),
    Key,
}

impl Redactor {
    /// A redactor at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`redact`], for the next line of the stream.
    pub fn line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let masked = || format!("{MASK}{}", &line[line.trim_end().len()..]).into();
        let opens = || {
            line.rsplit_once("-----BEGIN ").is_some_and(|(_, rest)| {
                rest.contains("PRIVATE KEY") && !rest.contains("-----END ")
            })
        };
        match std::mem::take(&mut self.state) {
            _ if opens() => self.state = KeyState::Headers(4),
            KeyState::Headers(_) if key_block::first_line(line, key_block::GAP).is_some() => {
                self.state = KeyState::Key;
                return masked();
            }
            KeyState::Headers(left @ 1..) => self.state = KeyState::Headers(left - 1),
            KeyState::Key if key_block::next_line(line, key_block::GAP).is_some() => {
                self.state = KeyState::Key;
                return masked();
            }
            // The short last line, perhaps after a line number.
            KeyState::Key
                if !line.contains("-----END ") && line.split_whitespace().count() <= 2 =>
            {
                return masked();
            }
            _ => {}
        }
        redact(line)
    }
}
