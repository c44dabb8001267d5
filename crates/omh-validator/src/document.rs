//! The text that is checked, and positions in it.

use std::path::Path;

use crate::Finding;
use crate::markdown::Decoded;

/// A text and the path that it is known by.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Document<'a> {
    /// The name that findings carry. Its extension tells whether the text is Markdown.
    pub path: &'a str,
    /// The content, without a leading byte order mark.
    pub text: &'a str,
}

impl<'a> Document<'a> {
    /// Wraps a text, dropping a leading byte order mark.
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self { path, text: without_bom(text) }
    }

    /// Whether the path names a Markdown file.
    pub fn is_markdown(&self) -> bool {
        has_extension(self.path, "md markdown mdx mdc mdown mkd")
    }

    pub(crate) fn decoded(&self) -> Decoded<'a> {
        if self.is_markdown() { Decoded::markdown(self.text) } else { Decoded::plain(self.text) }
    }

    pub(crate) fn locator(&self) -> Locator<'a> {
        Locator { document: *self, offset: 0, line: 1, column: 1 }
    }
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// Whether the path ends in one of the space-separated extensions, in any letter case.
pub(crate) fn has_extension(path: &str, extensions: &str) -> bool {
    let extension = Path::new(path).extension();
    extension.is_some_and(|own| extensions.split(' ').any(|one| own.eq_ignore_ascii_case(one)))
}

/// Turns byte offsets into lines and columns. It resumes from the last offset, so rising offsets
/// cost one pass over the text in all.
pub(crate) struct Locator<'a> {
    document: Document<'a>,
    offset: usize,
    line: usize,
    column: usize,
}

impl Locator<'_> {
    pub(crate) fn finding(&mut self, offset: usize, rule: &str, message: String) -> Finding {
        if offset < self.offset {
            *self = self.document.locator();
        }
        let mut passed = &self.document.text[self.offset..offset];
        if let Some(last) = memchr::memrchr(b'\n', passed.as_bytes()) {
            self.line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
            self.column = 1;
            passed = &passed[last + 1..];
        }
        self.column += passed.chars().count();
        self.offset = offset;
        Finding::new(self.document.path, self.line, self.column, rule, message)
    }
}
