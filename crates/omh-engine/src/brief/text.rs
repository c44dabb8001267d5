//! Headings, lists and fences.

use omh_core::Criterion;
use omh_core::text::{fenced, head_and_tail};
use omh_validator::{redact, visible};

pub(super) const LONGEST_DATA: usize = 12 * 1024;
pub(super) const LONGEST_LIST: usize = 20;

pub(crate) fn section(title: &str, body: impl AsRef<str>) -> String {
    match body.as_ref().trim() {
        "" => String::new(),
        body => format!("## {title}\n\n{body}\n\n"),
    }
}

pub(crate) fn data(text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        text => fenced("text", &head_and_tail(&visible(&redact(text)), LONGEST_DATA)) + "\n",
    }
}

pub(crate) fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("- {}\n", item.as_ref().replace('\n', "\n  "))).collect()
}

/// The last few of `items`, saying how many came before.
pub(super) fn latest(mut items: Vec<String>) -> String {
    let earlier = items.len().saturating_sub(LONGEST_LIST);
    items.splice(..earlier, (earlier > 0).then(|| format!("({earlier} more)")));
    bullets(items)
}

pub(super) fn criteria(criteria: &[Criterion]) -> String {
    bullets(criteria.iter().map(|it| format!("{}: {}", it.id, it.text)))
}
