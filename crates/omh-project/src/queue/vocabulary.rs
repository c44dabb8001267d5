//! The words that people and other tools have for a task's priority, stakes and category.

use std::str::FromStr;

use omh_core::{Category, Priority, Stakes, UnknownWord};

const PRIORITIES: &[(&str, Priority)] = &[
    ("p0 0 urgent blocker highest asap", Priority::Critical),
    ("p1 1 important major", Priority::High),
    ("p2 2 medium med mid moderate", Priority::Normal),
    ("p3 3 p4 4 p5 5 lowest minor trivial", Priority::Low),
];
const STAKES: &[(&str, Stakes)] = &[("low medium", Stakes::Normal), ("critical", Stakes::High)];
const CATEGORIES: &[(&str, Category)] = &[
    ("frontend front-end ux design css", Category::Ui),
    ("back-end api server", Category::Backend),
    ("infrastructure ci build devops deployment tooling", Category::Infra),
    ("database db schema migration", Category::Data),
    ("doc documentation", Category::Docs),
    ("ops", Category::Operations),
    ("tests testing qa", Category::Test),
];

pub(super) fn priority(text: &str) -> Result<Priority, UnknownWord> {
    read(text, PRIORITIES)
}

pub(super) fn stakes(text: &str) -> Result<Stakes, UnknownWord> {
    read(text, STAKES)
}

pub(super) fn category(text: &str) -> Result<Category, UnknownWord> {
    read(text, CATEGORIES)
}

/// The priority of a title that starts with `P1`, or has `(P1)` or `[P1]` anywhere.
pub(super) fn priority_in(title: &str) -> Option<Priority> {
    let words = title.split(' ').enumerate();
    let marked = words.filter(|(at, it)| *at == 0 || it.starts_with(['(', '[', '#']));
    let mut labels = marked.map(|(_, it)| bare(it)).filter(|it| it.len() == 2);
    labels.find_map(|it| priority(it).ok().filter(|_| it.starts_with(['P', 'p'])))
}

/// The label that a title starts with, such as `T012`.
pub(super) fn label(title: &str) -> Option<&str> {
    let first = bare(title.split(' ').next()?);
    (first.starts_with('T') && first.ends_with(|c: char| c.is_ascii_digit())).then_some(first)
}

/// The words of a title's `(depends on T012, T013)`, which may be labels.
pub(super) fn depends_on(title: &str) -> impl Iterator<Item = &str> {
    let rest = title.split_once("(depends on ").and_then(|it| it.1.split(')').next());
    rest.unwrap_or_default().split([',', ' ']).filter(|it| !it.is_empty())
}

/// The value of the first word in `text` that has one.
fn read<T: Copy + FromStr<Err = UnknownWord>>(
    text: &str,
    others: &[(&str, T)],
) -> Result<T, UnknownWord> {
    let value = |word: &str| {
        let other =
            others.iter().find(|it| it.0.split(' ').any(|it| it.eq_ignore_ascii_case(word)));
        other.map(|it| it.1).or(word.parse().ok())
    };
    text.split(' ').map(bare).find_map(value).map_or_else(|| text.parse(), Ok)
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}
