//! What a retriever is asked, and what it answers.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::Error;

/// Finds the parts of a tree that matter to a query.
pub trait Retriever: Send + Sync {
    /// Blocks while it works, so call it off an async runtime's threads.
    fn retrieve(&self, query: &Query) -> Result<Retrieval, Error>;
}

/// A question about a tree of files.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Query {
    /// A checkout, a slot, or a plain folder.
    pub tree: PathBuf,
    /// Any text: there is no query syntax. The first line counts most.
    pub text: String,
    /// The most [`tokens`](crate::tokens()) that the answer may hold.
    pub budget: usize,
    /// Globs or paths of the files that the task may change; empty means all. Code is taken from
    /// those files, and from the tests that cover it.
    pub owns: Vec<String>,
    /// The text of a refusal, such as compiler or test output or a judge's findings. Each
    /// `path:line` in it that exists in the tree comes first, with the lines around it, even
    /// outside `owns`.
    pub cited: String,
    /// For a packet: leaves out whatever scores low, absolutely or against the best, even if that
    /// leaves nothing. The text is then always searched for, however it is phrased.
    pub selective: bool,
}

impl Query {
    /// Enough for the best passages of about ten files.
    pub const DEFAULT_BUDGET: usize = 4000;

    /// A query with the default budget.
    pub fn new(tree: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self {
            tree: tree.into(),
            text: text.into(),
            budget: Self::DEFAULT_BUDGET,
            owns: Vec::new(),
            cited: String::new(),
            selective: false,
        }
    }

    /// The same query with another budget.
    #[must_use]
    pub fn with_budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }
}

/// The answer to a [`Query`].
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Retrieval {
    /// The strategy that led the ranking.
    pub strategy: Strategy,
    /// The sum of [`Item::tokens`], which never exceeds the query's budget.
    pub tokens: usize,
    /// One for each file, best first.
    pub items: Vec<Item>,
}

impl Retrieval {
    /// An answer that holds `items`, which come best first.
    pub fn new(strategy: Strategy, items: Vec<Item>) -> Self {
        Self { strategy, tokens: items.iter().map(Item::tokens).sum(), items }
    }
}

/// The parts of one file that matter.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Item {
    /// Relative to the tree, with `/` between its parts.
    pub path: String,
    /// In the file's order, and never overlapping.
    pub spans: Vec<Span>,
    /// Why the file was chosen, for a person or a model to read.
    pub reason: String,
    /// Comparable only within one retrieval.
    pub score: f32,
}

impl Item {
    /// An item with a score of zero.
    pub fn new(path: impl Into<String>, spans: Vec<Span>, reason: impl Into<String>) -> Self {
        Self { path: path.into(), spans, reason: reason.into(), score: 0.0 }
    }

    /// What the path, the reason and the spans cost together.
    pub fn tokens(&self) -> usize {
        let spans = self.spans.iter().map(|span| span.text.as_str());
        spans.chain([self.path.as_str(), &self.reason]).map(crate::tokens).sum()
    }
}

/// Consecutive lines of a file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Span {
    /// The first line, counted from 1.
    pub start: usize,
    /// The last line, inclusive.
    pub end: usize,
    /// The lines joined by `\n`, with secrets redacted. A very long line ends in `…`.
    pub text: String,
}

impl Span {
    /// The lines of `text`, of which the first is line `start` of its file.
    pub fn new(start: usize, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { start, end: start.saturating_add(text.lines().skip(1).count()), text }
    }
}

/// How a query was understood.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Strategy {
    /// The definition of a named symbol.
    Symbol,
    /// Ranked search over identifiers, paths and comments.
    #[default]
    Search,
    /// Ranked search, blended with embeddings.
    Semantic,
    /// What uses a file or a symbol.
    Dependents,
    /// What a file or a symbol needs.
    Dependencies,
    /// What changed lately.
    Recent,
}

impl fmt::Display for Strategy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
