//! The tree-sitter grammars with which omh reads code. Without the default feature
//! `all-grammars`, only the shell's is compiled.
//!
//! ```
//! use omh_syntax::Language;
//!
//! let tree = Language::of("app.py").unwrap().parse("def add(a, b): return a + b").unwrap();
//! assert_eq!(tree.root_node().child(0).unwrap().kind(), "function_definition");
//! ```

pub mod shell;

use std::ops::ControlFlow;

pub use tree_sitter::{Node, Tree};
use tree_sitter::{ParseOptions, ParseState, Parser};

/// The longest text that is parsed. A syntax tree takes some fifty times the memory of its text.
pub const LARGEST: usize = 1 << 20;
/// The parser reports once in a hundred steps. Only text that it keeps failing on takes this many.
const MOST_REPORTS: usize = 50_000;

/// A language that has a grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::exhaustive_enums, reason = "a new language needs a row in each of omh's tables")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Language {
    C,
    Cpp,
    CSharp,
    Go,
    Java,
    JavaScript,
    Python,
    Ruby,
    Rust,
    Shell,
    Tsx,
    TypeScript,
}

impl Language {
    /// The language that the extension of `path` stands for.
    pub fn of(path: &str) -> Option<Self> {
        Some(match path.rsplit_once('.')?.1 {
            "c" => Self::C,
            "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" => Self::Cpp,
            "cs" => Self::CSharp,
            "go" => Self::Go,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "py" | "pyi" => Self::Python,
            "rb" | "rake" => Self::Ruby,
            "rs" => Self::Rust,
            "sh" | "bash" | "zsh" | "bats" => Self::Shell,
            "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            _ => return None,
        })
    }

    /// The syntax tree of `text`, with error nodes where it is not valid. There is none for a
    /// text longer than [`LARGEST`], or one on which the parser makes no headway.
    pub fn parse(self, text: &str) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.grammar()?).ok().filter(|()| text.len() <= LARGEST)?;
        let mut reports = 0;
        let mut patience = |_: &ParseState| {
            reports += 1;
            if reports > MOST_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut patience);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(options))
    }

    #[cfg(not(feature = "all-grammars"))]
    fn grammar(self) -> Option<tree_sitter::Language> {
        (self == Self::Shell).then(|| tree_sitter_bash::LANGUAGE.into())
    }

    #[cfg(feature = "all-grammars")]
    fn grammar(self) -> Option<tree_sitter::Language> {
        Some(tree_sitter::Language::new(match self {
            Self::C => tree_sitter_c::LANGUAGE,
            Self::Cpp => tree_sitter_cpp::LANGUAGE,
            Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
            Self::Go => tree_sitter_go::LANGUAGE,
            Self::Java => tree_sitter_java::LANGUAGE,
            Self::JavaScript => tree_sitter_javascript::LANGUAGE,
            Self::Python => tree_sitter_python::LANGUAGE,
            Self::Ruby => tree_sitter_ruby::LANGUAGE,
            Self::Rust => tree_sitter_rust::LANGUAGE,
            Self::Shell => tree_sitter_bash::LANGUAGE,
            Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        }))
    }
}

/// The wanted nodes at or under `top` that are inside no other, in order.
pub fn outermost<'a>(top: Node<'a>, is_wanted: impl Fn(Node<'a>) -> bool) -> Vec<Node<'a>> {
    let (mut found, mut ahead) = (Vec::new(), vec![top]);
    while let Some(node) = ahead.pop() {
        match is_wanted(node) {
            true => found.push(node),
            false => ahead.extend(node.children(&mut node.walk())),
        }
    }
    found.into_iter().rev().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_grammar_loads_and_reads_its_language() {
        for (path, text) in [
            ("a.c", "int a;"),
            ("a.cc", "class A {};"),
            ("a.cs", "class A {}"),
            ("a.go", "package a\n"),
            ("A.java", "class A {}"),
            ("a.js", "let a;"),
            ("a.py", "pass"),
            ("a.rb", "def a; end"),
            ("a.rs", "fn a() {}"),
            ("a.sh", "a | b"),
            ("a.tsx", "let a: A = <b/>;"),
            ("a.ts", "let a = <A>b;"),
        ] {
            let tree = Language::of(path).unwrap().parse(text).unwrap();
            assert!(!tree.root_node().has_error(), "{path}");
        }
        assert!(Language::Python.parse(&"#".repeat(LARGEST + 1)).is_none());
    }
}
