//! Puts anybody's text into Markdown so that it stays text, and a formatter leaves it alone.

use std::fmt::Write;
use std::sync::LazyLock;

use omh_core::text::{code_span, fenced, one_line};
use omh_store::normalized;
use omh_validator::{Validator, hidden, redact, redact_command, visible};

use crate::Error;

/// `text` as one line of prose, with secrets masked and hidden characters shown.
pub fn prose(text: &str) -> String {
    let text = flat(text);
    if is_plain(&text) {
        return text;
    }
    if text.contains('`') {
        return code_span(&text);
    }
    let word = |(index, word): (usize, &str)| {
        let fits = is_inert(word) && !word.contains('$') && (index > 0 || !opens_block(word));
        if fits { word.to_owned() } else { code_span(word) }
    };
    text.split(' ').enumerate().map(word).collect::<Vec<_>>().join(" ")
}

/// As [`prose`], for a command or a path.
pub(crate) fn code(text: &str) -> String {
    Some(flat(text)).filter(|it| !it.is_empty()).map_or_else(String::new, |it| code_span(&it))
}

fn flat(text: &str) -> String {
    let text = one_line(&harmless(text));
    let word = |word: &str| if is_suspect(word) { ascii(word) } else { word.to_owned() };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// `text` with secrets masked and hidden characters shown.
pub(crate) fn harmless(text: &str) -> String {
    visible(&redact(text).replace('\u{feff}', "<U+FEFF>")).into_owned()
}

/// As [`harmless`], in a code block. None of its lines passes for a merge conflict.
pub(crate) fn code_block(text: &str) -> String {
    let line = |line: &str| {
        let is_marker = line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>");
        format!("{}{}\n", if is_marker { " " } else { "" }, line.trim_end())
    };
    fenced("text", &normalized(&harmless(text)).trim().lines().map(line).collect::<String>())
}

/// Refuses a person's text that must not be committed.
pub(crate) fn refuse_unsafe(what: &str, text: &str) -> Result<(), Error> {
    if let Some(finding) = hidden(text).first() {
        let problem = format!("{what} holds a hidden character: {}", finding.message);
        return Err(Error::refused(problem, "Type it again without that character."));
    }
    if redact_command(text) != text {
        let cure = "Name the variable or the file that holds the secret instead.";
        return Err(Error::refused(
            format!("{what} holds a secret, which would be committed"),
            cure,
        ));
    }
    Ok(())
}

/// Whether the validator would object to a character of `text`.
pub(crate) fn is_suspect(text: &str) -> bool {
    static RULES: LazyLock<Validator> = LazyLock::new(Validator::new);
    !text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !RULES.check_text("", &format!(" {text}")).is_empty()
}

/// `text` with JSON's escapes for everything but printable ASCII.
pub(crate) fn ascii(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => escaped.push(char::from(byte)),
            _ => _ = write!(escaped, "\\u{unit:04x}"),
        }
    }
    escaped
}

/// Whether `text` has only single, ordinary spaces, and those between words.
pub(crate) fn is_one_line(text: &str) -> bool {
    one_line(text) == text
}

/// Whether `text` can stand as it is, with simple code spans as its only markup.
pub(crate) fn is_plain(text: &str) -> bool {
    let parts: Vec<_> = text.split('`').collect();
    let is_span = |it: &&str| !it.is_empty() && it.trim() == *it;
    is_one_line(text)
        && !opens_block(text.split(' ').next().unwrap_or_default())
        && !text.contains("``")
        && text.matches('$').count() < 2
        && parts.len() % 2 == 1
        && parts.iter().skip(1).step_by(2).all(is_span)
        && parts.iter().step_by(2).all(|it| it.split(' ').all(is_inert))
}

fn opens_block(word: &str) -> bool {
    let after_number = word.trim_start_matches(|c: char| c.is_ascii_digit());
    word.starts_with(['#', '>', '-', '+', '=', '|', ':']) || matches!(after_number, "." | ")")
}

fn is_inert(word: &str) -> bool {
    let is_word = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
    word.char_indices().all(|(at, character)| {
        let (before, after) = (&word[..at], &word[at + character.len_utf8()..]);
        match character {
            '*' | '[' | ']' | '\\' | '~' => false,
            '_' => is_word(before.chars().next_back()) && is_word(after.chars().next()),
            '<' => after.is_empty(),
            '{' => !after.starts_with(['{', '%']),
            '&' => !word.contains(';'),
            '#' => !after.is_empty() || is_word(before.chars().next_back()),
            _ => true,
        }
    })
}

/// The content of the code span that `text` starts with, and what follows it.
pub(crate) fn split_span(text: &str) -> Option<(&str, &str)> {
    let ticks = |it: &str| it.len() - it.trim_start_matches('`').len();
    let fence = Some(ticks(text)).filter(|count| *count > 0)?;
    let mut end = fence;
    loop {
        end += text[end..].find('`')?;
        match ticks(&text[end..]) {
            run if run == fence => break,
            run => end += run,
        }
    }
    let inside = &text[fence..end];
    let unpadded = inside.strip_prefix(' ').and_then(|it| it.strip_suffix(' '));
    Some((unpadded.unwrap_or(inside), &text[end + fence..]))
}

/// A page under construction, whose blocks are one empty line apart.
#[derive(Default)]
pub(crate) struct Page(Vec<String>);

impl Page {
    pub(crate) fn titled(title: &str) -> Self {
        Self(vec![format!("# {title}").trim_end().to_owned()])
    }

    pub(crate) fn block(&mut self, markdown: impl AsRef<str>) -> &mut Self {
        let markdown = markdown.as_ref().trim();
        if !markdown.is_empty() {
            self.0.push(markdown.to_owned());
        }
        self
    }

    /// A heading and its text, or nothing if there is no text.
    pub(crate) fn section(&mut self, heading: &str, markdown: impl AsRef<str>) -> &mut Self {
        if markdown.as_ref().trim().is_empty() {
            return self;
        }
        self.block(format!("## {heading}")).block(markdown)
    }

    pub(crate) fn text(&self) -> String {
        self.0.join("\n\n") + "\n"
    }
}

/// A list of items that are Markdown already.
pub(crate) fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let items = items.into_iter().filter(|it| !it.is_empty());
    items.map(|it| format!("- {}\n", it.trim_end())).collect()
}

/// A list of items that are anybody's text.
pub(crate) fn prose_list(items: &[String]) -> String {
    bullets(items.iter().map(|it| prose(it)))
}
