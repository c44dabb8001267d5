//! The kinds of hidden character, and their names.

use std::fmt;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    ZeroWidth,
    Bidi,
    Space,
    SoftHyphen,
    Control,
    LineSeparator,
    Tag,
    VariationSelector,
    Filler,
    Format,
    Ignorable,
}

impl Kind {
    /// What kind of hidden character this is, whatever stands around it.
    pub(crate) fn of(character: char) -> Option<Self> {
        Some(match u32::from(character) {
            0x09 | 0x0a | 0x20..=0x7e => return None,
            0x00..=0x1f | 0x7f..=0x9f => Self::Control,
            0xad => Self::SoftHyphen,
            0x180e | 0x200b..=0x200d | 0x2060 | 0xfeff => Self::ZeroWidth,
            0x061c | 0x200e | 0x200f | 0x202a..=0x202e | 0x2066..=0x2069 => Self::Bidi,
            0xa0 | 0x1680 | 0x2000..=0x200a | 0x202f | 0x205f | 0x2800 | 0x3000 => Self::Space,
            0x2028 | 0x2029 => Self::LineSeparator,
            0xe0001 | 0xe0020..=0xe007f => Self::Tag,
            0x180b..=0x180d | 0x180f | 0xfe00..=0xfe0f | 0xe0100..=0xe01ef => {
                Self::VariationSelector
            }
            0x115f | 0x1160 | 0x3164 | 0xffa0 => Self::Filler,
            0x034f | 0x17b4 | 0x17b5 | 0x2065 | 0xfff0..=0xfff8 | 0xe0000..=0xe0fff => {
                Self::Ignorable
            }
            // The busiest alphabets hold no format character, which spares them the lookup.
            0..=0x5ff | 0x2070..=0xfdff => return None,
            _ if character.general_category() == GeneralCategory::Format => Self::Format,
            _ => return None,
        })
    }

    pub(crate) fn rule(self) -> &'static str {
        match self {
            Self::ZeroWidth => "zero-width",
            Self::Bidi => "bidi-control",
            Self::Space => "look-alike-space",
            Self::SoftHyphen => "soft-hyphen",
            Self::Control => "control-character",
            Self::LineSeparator => "line-separator",
            Self::Tag => "tag-character",
            Self::VariationSelector => "variation-selector",
            Self::Filler => "filler",
            Self::Format => "format-character",
            Self::Ignorable => "default-ignorable",
        }
    }

    pub(crate) fn advice(self) -> &'static str {
        match self {
            Self::Bidi => "can reorder the text on screen; remove it, or use an escape in code",
            Self::Space => "looks like a space; use a plain one, or an escape in code",
            Self::Control => "is a control character; remove it, or use an escape in code",
            Self::LineSeparator => "ends the line for only some programs; use a newline",
            Self::Tag => "can carry text that no reader sees; remove it",
            _ => "is invisible; remove it, or use an escape in code",
        }
    }
}

/// Displays as `U+200B`.
pub(crate) struct CodePoint(pub(crate) char);

impl fmt::Display for CodePoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "U+{:04X}", u32::from(self.0))
    }
}

/// The code point and the name, such as `U+200B ZERO WIDTH SPACE`.
pub(crate) fn describe(character: char) -> String {
    let name = unicode_names2::name(character);
    let name = name.map_or_else(|| alias(character).to_owned(), |name| name.to_string());
    format!("{} {name}", CodePoint(character))
}

/// Unicode gives controls and reserved code points no name.
fn alias(character: char) -> &'static str {
    match character {
        '\0' => "NULL",
        '\x07' => "BELL",
        '\x08' => "BACKSPACE",
        '\x0b' => "LINE TABULATION",
        '\x0c' => "FORM FEED",
        '\r' => "CARRIAGE RETURN",
        '\x1a' => "SUBSTITUTE",
        '\x1b' => "ESCAPE",
        '\x7f' => "DELETE",
        '\u{85}' => "NEXT LINE",
        '\u{9b}' => "CONTROL SEQUENCE INTRODUCER",
        _ if character.is_control() => "CONTROL",
        _ => "RESERVED",
    }
}
