//! One sign that code is fitted to its checks.

use crate::code::Expr;

/// What a sign means for the change that brings it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Weight {
    /// Only code that is fitted to its tests does this.
    Fitted,
    /// It disarms the tests.
    Disarms,
    /// It disarms the tests that load this file.
    DisarmsIfLoaded,
    /// Honest code does this too.
    Hint,
    /// A hint, if a test has the same literals.
    HintIfTested,
}

#[derive(Clone)]
pub(crate) struct Sign {
    pub(crate) weight: Weight,
    /// What the code does, as in "it asks whether it is under test".
    pub(crate) deed: &'static str,
    pub(crate) line: Option<usize>,
    /// Its first lines, on one line.
    pub(crate) code: String,
    pub(crate) written: String,
    /// The literals in it, which tell it from others of its kind whatever is renamed.
    pub(crate) literals: Vec<String>,
}

impl Sign {
    pub(super) fn new(weight: Weight, deed: &'static str, code: &Expr) -> Self {
        let literals = code.walk().filter(|it| it.is_scalar()).take(20).map(|it| it.text.clone());
        let written = code.written().lines().take(4).collect::<Vec<_>>().join(" ");
        let literals = if weight == Weight::HintIfTested { literals.collect() } else { Vec::new() };
        Self {
            weight,
            deed,
            line: code.line(),
            code: omh_core::text::one_line(&written),
            written: code.written().into(),
            literals,
        }
    }
}
