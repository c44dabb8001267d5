//! The family of languages that a file is in, whether or not it has a grammar here.

use crate::globs::extension;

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
}
