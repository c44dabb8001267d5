//! The extent of a private key, however its lines are broken, quoted, numbered or escaped.

use std::ops::Range;

use super::placeholder::is_placeholder;

/// Shorter runs of base64 could be words.
const SHORTEST_LINE: usize = 32;
/// Room for indentation, quotes and line numbers between two lines of a key.
pub(super) const GAP: usize = 64;
/// Room for encryption headers before the first line, or for a short last line and a checksum.
const WIDE_GAP: usize = 256;

/// How much of the text after a key's header belongs to the key, if any key material follows.
pub(super) fn length(body: &str) -> Option<usize> {
    let near = |from: usize| &body[from..body.floor_char_boundary(from + WIDE_GAP)];
    let has_headers =
        ["Proc-Type:", "Version:", "Comment:"].iter().any(|name| near(0).contains(name));
    // An encrypted key's headers end in hexadecimal digits, which are no line of the key.
    let vector = near(0).split_once("DEK-Info:").and_then(|(_, rest)| rest.split_once(','));
    let start = vector.map_or(0, |(_, rest)| {
        near(0).len() - rest.trim_start_matches(|c: char| c.is_ascii_hexdigit()).len()
    });
    let mut end = start + first_line(&body[start..], if has_headers { WIDE_GAP } else { GAP })?;
    while let Some(line) = next_line(&body[end..], GAP) {
        end += line.end;
    }
    let footer = near(end).split_once("-----END ").and_then(|(_, rest)| rest.split_once("-----"));
    Some(end + footer.map_or(0, |(_, rest)| near(end).len() - rest.len()))
}

/// As [`next_line`], but only for random data: hashes, paths and camel-case names have few capitals.
pub(super) fn first_line(text: &str, gap: usize) -> Option<usize> {
    let place = next_line(text, gap)?;
    let line = &text[place.clone()];
    let capitals = line.bytes().filter(u8::is_ascii_uppercase).count();
    (capitals * 6 >= line.len() && !is_placeholder(line)).then_some(place.end)
}

/// The first line of base64 that starts within `gap` bytes and before any footer.
pub(super) fn next_line(text: &str, gap: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    // Some JSON writers escape the slash.
    let is_base64 = |&at: &usize| {
        bytes[at].is_ascii_alphanumeric()
            || b"+/=".contains(&bytes[at])
            || bytes[at..].starts_with(b"\\/")
    };
    let mut start = 0;
    while start <= gap && start < bytes.len() && !bytes[start..].starts_with(b"-----") {
        let length = (start..bytes.len()).take_while(is_base64).count();
        if length >= SHORTEST_LINE {
            return Some(start..start + length);
        }
        start += length.max(1);
    }
    None
}
