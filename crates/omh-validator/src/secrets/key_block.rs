//! The extent of a private key, however its lines are broken, quoted, numbered or escaped.

use super::is_placeholder;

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
    let mut end = next_line(body, if has_headers { WIDE_GAP } else { GAP })?;
    while let Some(length) = next_line(&body[end..], GAP) {
        end += length;
    }
    let footer = near(end).split_once("-----END ").and_then(|(_, rest)| rest.split_once("-----"));
    Some(end + footer.map_or(0, |(_, rest)| near(end).len() - rest.len()))
}

/// The end of the first line of key material that starts within `gap` bytes and before any footer.
pub(super) fn next_line(text: &str, gap: usize) -> Option<usize> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let bytes = text.as_bytes();
    let mut start = 0;
    while start <= gap && start < bytes.len() && !bytes[start..].starts_with(b"-----") {
        let run = &bytes[start..start + bytes[start..].iter().take_while(|b| is_base64(b)).count()];
        if run.len() >= SHORTEST_LINE && is_key_material(&text[start..start + run.len()]) {
            return Some(start + run.len());
        }
        start += run.len().max(1);
    }
    None
}

/// Hashes, paths and camel-case names have few capitals.
fn is_key_material(run: &str) -> bool {
    run.bytes().filter(u8::is_ascii_uppercase).count() * 5 >= run.len() && !is_placeholder(run)
}
