//! Just enough of each language to tell code from comments and strings.

use regex::Regex;

use crate::globs::extension;
use crate::pattern::re;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Python,
    JavaScript,
    Rust,
    /// Go, C, Java and others with `//` comments.
    Curly,
    /// Ruby, Perl and others with `#` comments.
    Hashed,
    Shell,
    /// Anything that is not a program.
    Data,
}

/// A text twice over, with every byte still in its place.
pub(crate) struct Masked {
    /// Without comments.
    pub(crate) code: String,
    /// Without comments, and with nothing inside its strings.
    pub(crate) bare: String,
}

impl Language {
    pub(crate) fn of(path: &str, text: &str) -> Self {
        let shebang = text.lines().next().filter(|line| line.starts_with("#!"));
        match extension(path) {
            "py" => Self::Python,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => Self::JavaScript,
            "rs" => Self::Rust,
            "go" | "c" | "h" | "cc" | "cpp" | "hpp" | "java" | "kt" | "scala" | "cs" | "swift"
            | "php" | "dart" | "zig" => Self::Curly,
            "rb" | "pl" | "t" | "ex" | "exs" | "r" | "R" | "jl" => Self::Hashed,
            "sh" | "bash" | "zsh" | "bats" => Self::Shell,
            _ => match shebang {
                Some(line) if line.contains("python") => Self::Python,
                Some(line) if line.contains("node") => Self::JavaScript,
                Some(line) if line.contains("sh") => Self::Shell,
                Some(_) => Self::Hashed,
                None => Self::Data,
            },
        }
    }

    pub(crate) fn mask(self, text: &str) -> Masked {
        let (mut code, mut bare, mut copied) = (String::new(), String::new(), 0);
        for token in self.tokens().into_iter().flat_map(|tokens| tokens.find_iter(text)) {
            let (between, token_text) = (&text[copied..token.start()], token.as_str());
            code += between;
            bare += between;
            copied = token.end();
            let blank: String =
                token_text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
            if token_text.starts_with('\\') {
                code += token_text;
                bare += token_text;
            } else if token_text.trim_start().starts_with(['#', '/'])
                || is_docstring(token_text, &code)
            {
                code += &blank;
                bare += &blank;
            } else {
                code += token_text;
                bare.extend(["\"", &blank[1..blank.len() - 1], "\""]);
            }
        }
        Masked { code: code + &text[copied..], bare: bare + &text[copied..] }
    }

    /// Matches each comment and each string.
    fn tokens(self) -> Option<&'static Regex> {
        Some(match self {
            Self::Python => re!(
                r#"(?s)"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''"#,
                r#"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#[^\n]*"#
            ),
            Self::JavaScript | Self::Curly => re!(
                r#"(?s)\\.|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"#,
                r"|//[^\n]*|/\*.*?\*/"
            ),
            Self::Rust => re!(
                r####"(?s)\bb?r(?:###".*?"###|##".*?"##|#".*?"#|"[^"]*")"####,
                r#"|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\])'|//[^\n]*|/\*.*?\*/"#
            ),
            Self::Shell | Self::Hashed => {
                re!(r#"(?m)\\.|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|(?:^|[ \t])#[^\n]*"#)
            }
            Self::Data => return None,
        })
    }
}

/// Whether `token` is a long Python string that stands as a statement, after `before`.
fn is_docstring(token: &str, before: &str) -> bool {
    let line_start = before.trim_end_matches([' ', '\t', 'r']);
    (token.starts_with("\"\"\"") || token.starts_with("'''"))
        && (line_start.is_empty() || line_start.ends_with('\n'))
        && !line_start.trim_end().ends_with(['(', '[', '{', ',', '=', '+', '%', '\\'])
}
