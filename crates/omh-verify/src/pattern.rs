//! Regular expressions that are compiled once.

pub(crate) use omh_core::re;

/// The first group that took part in the first match.
pub(crate) fn capture<'t>(pattern: &regex::Regex, text: &'t str) -> Option<&'t str> {
    if !pattern.is_match(text) {
        return None;
    }
    pattern.captures(text)?.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// Whether `text` holds `word` with no letter, digit or underscore on either side.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_';
    !word.is_empty()
        && text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins)
        })
}

/// The first few `names` as a list for a message.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// Somebody else's `text` as a short code span.
pub(crate) fn quoted(text: &str) -> String {
    use omh_core::text::{code_span, shorten};
    code_span(&shorten(&omh_validator::redact(text.trim()), 200))
}
