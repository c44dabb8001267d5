//! Hidden characters that keyboards and word processors put into ordinary prose.

use std::borrow::Cow;

use unicode_script::{Script, UnicodeScript};

use super::scan::{Suspect, suspects};
use super::{Kind, writing};

/// A person's prose with plain spaces, and without soft hyphens and the marks of direction that
/// right-to-left writing has. What else is hidden stays, to be refused.
pub fn plain_typography(text: &str) -> Cow<'_, str> {
    let (mut plain, mut copied) = (String::new(), 0);
    for suspect in suspects(text).filter(|it| !writing::needs(it)) {
        let Some(stand_in) = stand_in(&suspect) else { continue };
        plain.extend([&text[copied..suspect.before.len()], stand_in]);
        copied = text.len() - suspect.after.len();
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}

/// What the character is in plain text, if it is only typography.
pub(super) fn stand_in(suspect: &Suspect<'_>) -> Option<&'static str> {
    use Script::{Arabic, Hebrew, Khmer, Lao, Myanmar, Nko, Syriac, Thaana, Thai};
    let is_among = |scripts: &[Script]| suspect.is_near(|it| scripts.contains(&it.script()));
    match (suspect.kind, suspect.character) {
        // These reverse letters, which no writing needs.
        (_, '\u{202d}' | '\u{202e}') => None,
        (Kind::Space | Kind::LineSeparator, _) => Some(" "),
        (Kind::SoftHyphen, _) => Some(""),
        (Kind::Bidi, _) => is_among(&[Arabic, Hebrew, Nko, Syriac, Thaana]).then_some(""),
        (_, '\u{200b}') => is_among(&[Khmer, Lao, Myanmar, Thai]).then_some(""),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typography_becomes_plain_and_what_hides_something_stays() {
        assert_eq!(plain_typography("10\u{a0}km hy\u{ad}phen\u{202f}?"), "10 km hyphen ?");
        assert_eq!(plain_typography("أضف\u{200f} API"), "أضف API");
        for hidden in ["pay\u{200b}ment", "a\u{200f}b", "أضف\u{202e}txt", "a\u{e0041}"] {
            assert_eq!(plain_typography(hidden), hidden);
        }
    }
}
