//! The literals in values.

use crate::code::Expr;

/// The strings, numbers and constants in `values`, in a fixed order and without the names of fields.
pub(super) fn literals(values: &[Expr]) -> Vec<String> {
    let (mut found, mut ahead) = (Vec::new(), Vec::from_iter(values));
    while let Some(next) = ahead.pop() {
        found.extend(next.is_scalar().then(|| next.text.clone()));
        ahead.extend(
            next.parts
                .iter()
                .skip(usize::from(next.key().is_some()))
                .filter(|_| !next.is_op("parameter")),
        );
    }
    found.sort_unstable();
    found
}

pub(super) fn is_within(few: &[String], many: &[String]) -> bool {
    let mut many = many.iter();
    few.iter().all(|it| many.any(|other| other == it))
}
