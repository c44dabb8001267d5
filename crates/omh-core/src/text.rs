//! Fitting text into a line, a limit or a Markdown fence.

use std::collections::HashSet;

/// The `&'static Regex` for a literal pattern, in a crate that depends on `regex`.
#[doc(hidden)]
#[macro_export]
macro_rules! re {
    ($($part:literal),+ $(,)?) => {{
        #[allow(clippy::expect_used, reason = "the pattern is a literal")]
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(concat!($($part),+)).expect("a valid pattern")
        });
        &*PATTERN
    }};
}

/// `text` on one line, with runs of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A title without its letter case, spacing and closing punctuation, by which two are the same.
pub fn gist(title: &str) -> String {
    one_line(title).trim_end_matches(['.', '!']).to_lowercase()
}

/// At most `limit` characters of `text`, ending in `…` if any were left out.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The head and the tail of `text` within about `limit` bytes, with the cut marked.
pub fn head_and_tail(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(limit / 3);
    let tail = text.ceil_char_boundary(text.len() - (limit - limit / 3));
    format!("{}\n[… {} bytes left out …]\n{}", &text[..head], tail - head, &text[tail..])
}

/// `1 round` or `2 rounds`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An amount of US dollars. Only nothing at all is shown as `$0.00`.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.005 { "<$0.01".into() } else { format!("${amount:.2}") }
}

/// The first line of `text` without the marks of a heading, and the rest.
pub fn headline(text: &str) -> (&str, &str) {
    let (first, rest) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    (first.trim_start_matches('#').strip_prefix(' ').unwrap_or(first).trim(), rest.trim())
}

/// `text` in a form that a forge does not act on: it mentions nobody, refers to no issue, gives
/// no bot a command and skips no CI.
pub fn inert(text: &str) -> String {
    let mut safe = String::new();
    for (at, mark) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + mark.len_utf8()..]);
        let follows = |word: &str| {
            before
                .get(at.saturating_sub(word.len())..)
                .is_some_and(|it| it.eq_ignore_ascii_case(word))
        };
        let leads =
            |word: &str| after.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        let is_numbered = after.starts_with(|it: char| it.is_ascii_digit());
        let starts_line = || {
            before
                .chars()
                .rev()
                .find(|it| !" \t".contains(*it))
                .is_none_or(|it| "\r\n".contains(it))
        };
        match mark {
            '#' if is_numbered => safe += "no.",
            '/' if starts_line() && after.starts_with(char::is_alphabetic) => safe += "./",
            '@' if !before.ends_with(char::is_alphanumeric)
                && after.starts_with(char::is_alphanumeric) =>
            {
                safe += "@ "
            }
            '[' if ["skip", "ci ", "no ci", "actions skip"].into_iter().any(leads) => safe += "[ ",
            '!' | '-' | '/'
                if is_numbered
                    && (mark == '!'
                        || ["gh", "issues", "work_items", "pull", "pulls"]
                            .into_iter()
                            .any(follows)) =>
            {
                safe.extend([mark, ' '])
            }
            _ => safe.push(mark),
        }
    }
    safe
}

/// `text` as a Markdown code block that nothing in it can close.
pub fn fenced(label: &str, text: &str) -> String {
    let fence = "`".repeat(backtick_runs(text).fold(2, usize::max) + 1);
    format!("{fence}{label}\n{}\n{fence}", text.trim_end_matches('\n'))
}

/// One line of `text` as a Markdown code span that nothing in it can close.
pub fn code_span(text: &str) -> String {
    // Prettier wants the shortest fence that the text does not hold.
    let runs: HashSet<_> = backtick_runs(text).collect();
    let fence = "`".repeat((1..).find(|length| !runs.contains(length)).unwrap_or(1));
    let pad = if text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{fence}{pad}{}{pad}{fence}", text.replace(['\n', '\r'], " "))
}

fn backtick_runs(text: &str) -> impl Iterator<Item = usize> {
    text.split(|c| c != '`').map(str::len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cut_falls_between_characters_and_is_marked() {
        let text = "a漢😀é".repeat(8);
        for limit in 0..text.len() {
            assert!(head_and_tail(&text, limit).contains("bytes left out"));
        }
        assert_eq!(head_and_tail(&text, text.len()), text);
        assert_eq!(shorten("漢字😀漢字", 4), "漢字😀…");
        assert_eq!(shorten("漢字😀", 3), "漢字😀");
    }

    #[test]
    fn text_cannot_close_its_own_fence() {
        assert_eq!(fenced("text", "a\n```\nb\n"), "````text\na\n```\nb\n````");
        assert_eq!(code_span("`x`"), "`` `x` ``");
    }
}
