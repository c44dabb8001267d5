//! Rust's tests inside source files.

use std::ops::Range;

use crate::code::{Code, Expr, Kind};
use crate::model::is_for_tests;
use crate::pattern::re;

/// Whether a change to a Rust file can have touched its tests.
pub(super) fn may_differ(old: &str, new: &str) -> bool {
    fn tests(text: &str) -> Option<&str> {
        let first = re!(r"#\[(cfg\((all\()?test\b|[\w:]*test\b)").find(text)?;
        text.get(text[..first.start()].rfind("\n\n").unwrap_or(0)..)
    }
    tests(old) != tests(new)
        || (tests(old).is_some()
            && re!(r"(?m)^use .* as ").find_iter(new).any(|it| !old.contains(it.as_str())))
}

fn items(block: &Expr, found: &mut Vec<(String, Range<usize>)>) {
    for item in &block.parts {
        if is_for_tests(item) {
            let inner = item.unmarked().0;
            found.push((format!("{:?} {}", inner.kind, inner.last_name()), item.range()));
        } else if item.unmarked().0.kind == Kind::Class {
            items(&item.unmarked().0.part(1), found);
        }
    }
}

/// The file `code` with the tests of `donor` in place of its own.
pub(super) fn with_tests_of(code: &Code, donor: &Code) -> String {
    let (mut own, mut spare) = (Vec::new(), Vec::new());
    items(&code.root, &mut own);
    items(&donor.root, &mut spare);
    let (source, donor) = (&code.source.text, &donor.source.text);
    let (mut result, mut copied) = (String::new(), 0);
    for (header, place) in own {
        result += source.get(copied..place.start).unwrap_or_default();
        copied = place.end;
        if let Some(at) = spare.iter().position(|it| it.0 == header) {
            result += donor.get(spare.remove(at).1).unwrap_or_default();
        }
    }
    result += source.get(copied..).unwrap_or_default();
    result.extend(spare.into_iter().map(|it| format!("{}\n", donor.get(it.1).unwrap_or_default())));
    result
}
