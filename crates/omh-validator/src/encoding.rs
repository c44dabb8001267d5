//! Tells text from binary data.

use crate::document::has_extension;

/// How much of a file decides whether it is binary.
pub(crate) const HEAD: usize = 8192;

/// A NUL must not be a way to keep one of these from being checked.
const SOURCE_EXTENSIONS: &str = "md markdown txt rs py js mjs cjs jsx ts tsx go c h cc cpp java kt \
    cs rb php swift sh bash ps1 sql html css xml json yaml yml toml vue svelte scala lua pl";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    /// UTF-8, or a legacy encoding that shares its ASCII.
    Text,
    /// UTF-16 or UTF-32.
    WideText,
    Binary,
}

impl Content {
    pub(crate) fn of(path: &str, bytes: &[u8]) -> Self {
        let head = &bytes[..bytes.len().min(HEAD)];
        // The head may end in the middle of a character.
        let is_utf8 = simdutf8::compat::from_utf8(head).err().and_then(|e| e.error_len()).is_none();
        let has_nul = memchr::memchr(0, head).is_some();
        if is_utf8 && !has_nul {
            return if head.starts_with(b"%PDF-") { Self::Binary } else { Self::Text };
        }
        if is_wide(head) {
            return Self::WideText;
        }
        let is_source = has_extension(path, SOURCE_EXTENSIONS) || head.starts_with(b"#!");
        let controls = head.iter().filter(|&&byte| is_binary_control(byte.into())).count();
        let is_readable = controls * 50 <= head.len() && !head.starts_with(b"%PDF-");
        let is_text = if has_nul { is_source && (is_utf8 || is_readable) } else { is_readable };
        if is_text { Self::Text } else { Self::Binary }
    }
}

fn is_binary_control(unit: u16) -> bool {
    matches!(unit, 0..=0x08 | 0x0e..=0x1a | 0x1c..=0x1f)
}

fn is_wide(head: &[u8]) -> bool {
    if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") {
        return true;
    }
    [u16::from_le_bytes, u16::from_be_bytes].iter().any(|decode| {
        let units = || head.as_chunks::<2>().0.iter().map(|&pair| decode(pair));
        let mostly_ascii =
            || head.len() >= 8 && units().filter(|&u| u < 0x7f).count() * 3 > head.len();
        !units().any(is_binary_control) && (units().next() == Some(0xfeff) || mostly_ascii())
    })
}
