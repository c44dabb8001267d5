//! One problem at one place.

use std::fmt;

use serde::Serialize;

use crate::unicode::kind::CodePoint;
use crate::unicode::spell::visible_literally;

/// One problem at one place. Findings sort by path, line and column.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The file, as the caller named it.
    pub path: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1, in code points. A leading byte order mark takes none.
    pub column: usize,
    /// The rule's stable name, such as `zero-width`.
    pub rule: String,
    /// The character at fault, such as `U+200B`, where there is one.
    pub codepoint: Option<String>,
    /// What is wrong and how to put it right.
    pub message: String,
}

impl Finding {
    /// A finding that is not about one particular character.
    pub fn new(
        path: impl Into<String>,
        line: usize,
        column: usize,
        rule: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        let (path, rule, message) = (path.into(), rule.into(), message.into());
        Self { path, line, column, rule, codepoint: None, message }
    }

    pub(crate) fn about(self, character: char) -> Self {
        Self { codepoint: Some(CodePoint(character).to_string()), ..self }
    }
}

/// Always one line, with nothing in it that a terminal would act on.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, column, rule, message, .. } = self;
        f.write_str(&one_line(&format!("{path}:{line}:{column}: {rule}: {message}")))
    }
}

pub(crate) fn one_line(text: &str) -> String {
    visible_literally(text).replace('\r', "<U+000D>").replace('\n', "<U+000A>")
}
