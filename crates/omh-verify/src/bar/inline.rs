//! Tests inside source files: Rust's test items, and examples in documentation.

use std::ops::Range;

use super::Language;
use crate::pattern::re;

/// A Rust item that exists only for tests, with the blank lines above it.
struct Item {
    place: Range<usize>,
    /// Such as `mod tests`.
    header: String,
}

fn items(source: &str) -> Vec<Item> {
    let bare = Language::Rust.mask(source).bare;
    let start = re!(
        r"(?m)(?:^[ \t\r]*\n)*^[ \t]*(?:#\[[^\n]*\]\s*)*?#\[(?:cfg\((?:all\()?test\b[^\]]*",
        r"|[\w:]*test\b[^\]]*)\]",
        r"\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\([^)]*\))? )?([^{(;=\n]*)"
    );
    let (mut items, mut from) = (Vec::new(), 0);
    while let Some(found) = start.captures_at(&bare, from)
        && let (Some(whole), Some(header)) = (found.get(0), found.get(1))
    {
        let is_member =
            !re!(r"^(async |unsafe )?(mod|fn|impl|use|struct|enum|trait|type|const|static)\b")
                .is_match(header.as_str());
        let mut depth = 0;
        let end = bare[header.end()..].find(|c| {
            depth +=
                i64::from(matches!(c, '{' | '(' | '[')) - i64::from(matches!(c, '}' | ')' | ']'));
            depth < 0 || (depth == 0 && (matches!(c, '}' | ';') || (c == ',' && is_member)))
        });
        let end = end.map_or(bare.len(), |end| header.end() + end + usize::from(depth == 0));
        from = end + re!(r"^;?[ \t\r]*\n?").find(&bare[end..]).map_or(0, |rest| rest.end());
        items.push(Item { place: whole.start()..from, header: header.as_str().trim().to_owned() });
    }
    items
}

/// The tests in a Rust source file.
pub(super) fn rust_tests(source: &str) -> String {
    items(source).into_iter().map(|item| format!("{}\n", &source[item.place])).collect()
}

/// The Rust file `source` with the tests of `donor` in place of its own.
pub(super) fn with_tests_of(source: &str, donor: &str) -> String {
    let (mut spare, mut result, mut copied) = (items(donor), String::new(), 0);
    for item in items(source) {
        result += &source[copied..item.place.start];
        copied = item.place.end;
        if let Some(at) = spare.iter().position(|it| it.header == item.header) {
            result += &donor[spare.remove(at).place];
        }
    }
    result += &source[copied..];
    result.extend(spare.into_iter().map(|item| &donor[item.place]));
    result
}

/// The lines of the examples in a file's documentation that a runner checks.
pub(super) fn examples(source: &str, language: Language) -> Vec<&str> {
    let (mut lines, mut inside) = (Vec::new(), false);
    for line in source.lines().map(str::trim) {
        if language != Language::Rust {
            inside = line.starts_with(">>>") || (inside && !re!(r#"^("""|'''|$)"#).is_match(line));
            lines.extend(inside.then_some(line));
        } else if let Some(doc) =
            line.strip_prefix("///").or(line.strip_prefix("//!")).map(str::trim)
        {
            inside ^= doc.starts_with("```");
            lines.extend((inside && doc.starts_with("assert")).then_some(doc));
        }
    }
    lines
}
