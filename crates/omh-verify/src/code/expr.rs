//! The tree.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::Grammar;

/// One version of a file.
pub(crate) struct Source {
    pub(crate) path: String,
    pub(crate) text: String,
    pub(crate) grammar: Grammar,
}

/// What a node is. The comments give its text, and then its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Name,
    Text,
    Number,
    /// `true`, `false` or `null`.
    Constant,
    /// The first segment of an imported path.
    Module,
    /// The member's name; the object.
    Member,
    /// The function, then the arguments.
    Call,
    /// The key and the value of a named argument, a field or an entry.
    Pair,
    /// The name of its type, if any; the items.
    List,
    /// An operator, or the grammar's name for anything else; the operands.
    Op,
    /// Its name; a list of parameters and the body.
    Function,
    /// Its name; a list of bases and the body.
    Class,
    /// The item, then its decorators, attributes or annotations.
    Marked,
    Block,
    /// `let`, `=` or an operator such as `+=`; the target and the value.
    Assign,
    /// The condition and both branches.
    If,
    /// The pattern, the collection and the body.
    For,
    /// The condition and the body.
    While,
    /// The body, then for each handler a pair of its types and its body.
    Try,
    /// The context and the body.
    With,
    /// `return`, `yield`, `break`, `continue` or `throw`; the value.
    Leave,
    Nothing,
}

/// A shared node. Two are equal if they are the same code, wherever they stand.
#[derive(Clone)]
pub(crate) struct Expr(Arc<Node>);

pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) text: String,
    pub(crate) parts: Vec<Expr>,
    pub(crate) hash: u64,
    /// How many nodes it has, counting a shared one each time.
    pub(crate) size: usize,
    origin: Option<(Arc<Source>, Range<usize>)>,
}

impl Deref for Expr {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl std::fmt::Debug for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}:{}", self.kind, self.text)?;
        if self.parts.is_empty() { Ok(()) } else { write!(f, "{:?}", self.parts) }
    }
}

impl Expr {
    pub(crate) fn new(kind: Kind, text: impl Into<String>, parts: Vec<Self>) -> Self {
        let (text, mut hasher) = (text.into(), DefaultHasher::new());
        (kind, &text).hash(&mut hasher);
        parts.iter().for_each(|part| hasher.write_u64(part.hash));
        let size = parts.iter().fold(1, |size: usize, part| size.saturating_add(part.size));
        Self(Arc::new(Node { kind, text, parts, hash: hasher.finish(), size, origin: None }))
    }

    pub(crate) fn leaf(kind: Kind, text: impl Into<String>) -> Self {
        Self::new(kind, text, Vec::new())
    }

    pub(crate) fn name(text: &str) -> Self {
        Self::leaf(Kind::Name, text)
    }

    pub(crate) fn nothing() -> Self {
        Self::leaf(Kind::Nothing, "")
    }

    pub(crate) fn null() -> Self {
        Self::leaf(Kind::Constant, "null")
    }

    pub(crate) fn boolean(value: bool) -> Self {
        Self::leaf(Kind::Constant, value.to_string())
    }

    pub(crate) fn numeral(value: f64) -> Self {
        Self::leaf(Kind::Number, value.to_string())
    }

    pub(crate) fn op(text: &str, parts: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::Op, text, parts.into())
    }

    pub(crate) fn of(kind: Kind, parts: impl Into<Vec<Self>>) -> Self {
        Self::new(kind, "", parts.into())
    }

    pub(crate) fn pair(key: &str, value: Self) -> Self {
        Self::of(Kind::Pair, [Self::leaf(Kind::Text, key), value])
    }

    pub(crate) fn member(self, name: &str) -> Self {
        Self::new(Kind::Member, name, vec![self])
    }

    pub(crate) fn call(self, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::of(Kind::Call, std::iter::once(self).chain(arguments).collect::<Vec<_>>())
    }

    /// This node with other parts.
    pub(crate) fn with(&self, parts: Vec<Self>) -> Self {
        Self::new(self.kind, &self.text, parts).from(self)
    }

    /// Says where a node that was just made stands.
    pub(super) fn at(mut self, source: &Arc<Source>, range: Range<usize>) -> Self {
        if let Some(node) = Arc::get_mut(&mut self.0) {
            node.origin.get_or_insert_with(|| (source.clone(), range));
        }
        self
    }

    /// Says that a node that was just made stands where `other` does.
    pub(crate) fn from(self, other: &Self) -> Self {
        match &other.origin {
            Some((source, range)) => self.at(source, range.clone()),
            None => self,
        }
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        self.origin.as_ref().map(|it| &*it.0)
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.origin.as_ref().map_or(0..0, |it| it.1.clone())
    }

    /// The code as it was written.
    pub(crate) fn written(&self) -> &str {
        self.source().and_then(|it| it.text.get(self.range())).unwrap_or_default()
    }

    pub(crate) fn line(&self) -> Option<usize> {
        Some(self.source()?.text.get(..self.range().start)?.matches('\n').count() + 1)
    }

    /// The part at `index`, or nothing.
    pub(crate) fn part(&self, index: usize) -> Self {
        self.parts.get(index).cloned().unwrap_or_else(Self::nothing)
    }

    /// The arguments of a call, or the marks of a marked item.
    pub(crate) fn rest(&self) -> &[Self] {
        self.parts
            .get(1..)
            .filter(|_| matches!(self.kind, Kind::Call | Kind::Marked))
            .unwrap_or_default()
    }

    pub(crate) fn is(&self, kind: Kind, text: &str) -> bool {
        self.kind == kind && self.text == text
    }

    pub(crate) fn is_op(&self, text: &str) -> bool {
        self.is(Kind::Op, text)
    }

    pub(crate) fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Number | Kind::Constant)
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.text.parse().ok().filter(|_| self.kind == Kind::Number)
    }

    /// The key of a pair, where that is a plain word.
    pub(crate) fn key(&self) -> Option<&str> {
        let key =
            self.parts.first().filter(|it| self.kind == Kind::Pair && it.kind == Kind::Text)?;
        Some(&key.text)
    }

    /// The last name in `a.b` or `a.b()`.
    pub(crate) fn last_name(&self) -> &str {
        match (self.kind, self.parts.first()) {
            (Kind::Call | Kind::Marked, Some(callee)) => callee.last_name(),
            (Kind::Name | Kind::Member | Kind::Module | Kind::Function | Kind::Class, _) => {
                &self.text
            }
            _ => "",
        }
    }

    /// `a.b().c`, then `a.b()`, `a.b` and `a`.
    pub(crate) fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |it| {
            let goes_on = matches!(it.kind, Kind::Member | Kind::Call)
                || (it.kind == Kind::Op && matches!(&*it.text, "[]" | "await" | "changed"));
            it.parts.first().filter(|_| goes_on)
        })
    }

    /// What a chain starts from.
    pub(crate) fn root(&self) -> &Self {
        self.chain().last().unwrap_or(self)
    }

    /// The names in `a.b.c`, if that is all there is.
    pub(crate) fn path(&self) -> Option<Vec<&str>> {
        let is_plain = |it: &Self| matches!(it.kind, Kind::Name | Kind::Member | Kind::Module);
        let mut names: Vec<_> =
            self.chain().map(|it| is_plain(it).then_some(&*it.text)).collect::<Option<_>>()?;
        names.reverse();
        Some(names)
    }

    /// This node and all below it, outermost first.
    pub(crate) fn walk(&self) -> impl Iterator<Item = &Self> + Clone {
        let mut ahead = vec![self];
        std::iter::from_fn(move || {
            let next = ahead.pop()?;
            ahead.extend(next.parts.iter().rev());
            Some(next)
        })
    }

    pub(crate) fn holds(&self, other: &Self) -> bool {
        self == other || (self.size > other.size && self.parts.iter().any(|it| it.holds(other)))
    }

    /// The item under any marks, and those marks.
    pub(crate) fn unmarked(&self) -> (&Self, &[Self]) {
        match self.parts.split_first() {
            Some((item, marks)) if self.kind == Kind::Marked => (item, marks),
            _ => (self, &[]),
        }
    }
}
