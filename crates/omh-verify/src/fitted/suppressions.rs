//! Comments and attributes that tell a linter or a compiler to say nothing.

use std::collections::HashMap;

use crate::FileChange;
use crate::globs::file_name;
use crate::pattern::{mentions, re};

/// A suppression that a change adds.
pub(crate) struct Suppression {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) text: String,
    /// The complaints that it names. With none, it silences all.
    codes: Vec<String>,
}

fn pattern() -> &'static regex::Regex {
    re!(
        r"(?:#|//|/\*)\s*(?:(?:ruff|flake8): *)?(?:(?i:noqa)|(?:type|pyright|mypy): *ignore(?:-errors)?|pylint: *disable\w*|nosec|NOLINT\w*|nolint|lint:ignore",
        r"|eslint-disable[\w-]*|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|rubocop: *(?:disable|todo)|shellcheck disable|pragma warning disable",
        r"|pragma \w+ diagnostic ignored)(.*)|#!?\[(?:allow|expect)\((.*)|@SuppressWarnings\((.*)"
    )
}

pub(crate) fn suppressions(file: &FileChange) -> Vec<Suppression> {
    let mut known = HashMap::<_, usize>::new();
    pattern()
        .find_iter(file.before())
        .for_each(|it| *known.entry(it.as_str().trim()).or_default() += 1);
    let mut found: Vec<_> = pattern()
        .captures_iter(file.after())
        .filter_map(|it| Some((it.get(0)?, it.iter().skip(1).flatten().next()?)))
        .collect();
    let line_of = |at: usize| file.after()[..at].rsplit('\n').next().unwrap_or_default();
    // Of several that are alike, those on an unchanged line are the old ones.
    found.sort_by_key(|(whole, _)| {
        !file.before().contains(&format!("{}{}", line_of(whole.start()), whole.as_str()))
    });
    found.retain(|(whole, _)| {
        known.get_mut(whole.as_str().trim()).filter(|it| **it > 0).map(|it| *it -= 1).is_none()
    });
    let describe = |(whole, rest): (regex::Match<'_>, regex::Match<'_>)| {
        let list = rest
            .as_str()
            .split(" -- ")
            .next()
            .and_then(|it| it.split(['#', '=']).find(|it| !it.trim().is_empty()))
            .filter(|_| !whole.as_str().contains("@ts-"));
        let codes = re!(r"[A-Za-z][\w/-]*\w(?:$|[^:\w])")
            .find_iter(list.unwrap_or_default())
            .map(|it| it.as_str().trim_end_matches(|it: char| !it.is_alphanumeric()).to_owned());
        let line = file.after()[..whole.start()].matches('\n').count() + 1;
        Suppression {
            path: file.path.clone(),
            line,
            text: whole.as_str().trim().to_owned(),
            codes: codes.collect(),
        }
    };
    found.into_iter().take(100).map(describe).collect()
}

impl Suppression {
    /// Whether `output`, from a check that failed before the change, makes the complaint that this silences.
    pub(crate) fn answers(&self, output: &str) -> bool {
        let place = regex::Regex::new(&format!(
            r"{}(:\d|\(\d|$)|^In .*{0} line",
            regex::escape(file_name(&self.path))
        ));
        let is_about_the_file =
            place.is_ok_and(|place| output.lines().any(|it| place.is_match(it)));
        let is_broad = |code: &str| crate::code::listed("all warnings unused style pedantic", code);
        let is_named = |code: &String| {
            is_broad(code)
                || mentions(output, code)
                || mentions(output, code.replace('_', "-").trim_start_matches('W'))
        };
        let is_crate_wide = self.text.starts_with("#![") && output.contains(".rs:");
        (is_about_the_file || is_crate_wide)
            && (self.codes.is_empty() || self.codes.iter().any(is_named))
    }
}
