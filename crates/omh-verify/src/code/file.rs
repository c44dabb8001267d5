//! Parses a file into the tree.

use std::sync::Arc;

use super::lower::Lowering;
use super::{Expr, Source, grammar};

/// A parsed file.
#[derive(Clone)]
pub(crate) struct Code {
    pub(crate) source: Arc<Source>,
    pub(crate) root: Expr,
    /// Each name that it defines outside a function's body, with a hash of its signature.
    pub(crate) definitions: Vec<(String, u64)>,
}

impl Code {
    /// `None` if no grammar reads the file, or it is too long.
    pub(crate) fn parse(path: &str, text: &str) -> Option<Self> {
        let grammar = grammar(path, text)?;
        let source =
            Arc::new(Source { path: path.into(), text: text.replace("\r\n", "\n"), grammar });
        let tree = grammar.parse(&source.text)?;
        let mut lowering = Lowering::new(&source);
        let root = lowering.block(tree.root_node());
        let definitions = lowering.definitions;
        Some(Self { source, root, definitions })
    }
}
