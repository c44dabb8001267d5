//! The guards that every gate has.

use super::{Guard, escape, scope, size, text};

pub(crate) fn standard(allow: &[omh_core::Allowance]) -> Vec<Box<dyn Guard>> {
    vec![
        Box::new(scope::empty_diff),
        Box::new(scope::ownership),
        Box::new(escape::escapes),
        Box::new(size::large_files),
        Box::new(text::secret_files),
        Box::new(text::AddedText { allow: allow.to_vec() }),
    ]
}
