//! How a check's result differs from its result at the base.

use std::collections::BTreeSet;

use omh_core::CheckStatus;

use crate::Inventory;
use crate::bar::Language;
use crate::globs::module_name;
use crate::inventory::leaf;
use crate::pattern::{listed, mentions};
use crate::run::Run;

/// What got worse.
pub(super) enum Regression {
    /// These tests fail, and did not at the base.
    Tests(Vec<String>),
    /// Nothing can be named, so this says how the check as a whole is worse.
    Whole(&'static str),
}

impl Regression {
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Tests(names) => format!("now fails on {}", listed(names)),
            Self::Whole(how) => (*how).to_owned(),
        }
    }
}

/// What fails in `after` and did not in `base`. `new_tests` did not exist at the base.
pub(super) fn regression(
    base: &Run,
    after: &Run,
    new_tests: &BTreeSet<&str>,
) -> Option<Regression> {
    if after.passed() {
        return None;
    }
    if after.status == CheckStatus::TimedOut {
        return Some(Regression::Whole("timed out"));
    }
    let is_new = |name: &str| new_tests.contains(leaf(name));
    let broken = after.failures().filter(|name| match (&base.tests, &after.tests) {
        _ if base.passed() => true,
        (Some(before), Some(now)) => {
            !before.fails(name) && (is_new(name) || !was_hidden(name, before, now))
        }
        _ => is_new(name),
    });
    let broken: Vec<_> = broken.cloned().collect();
    let how = match (&base.tests, &after.tests) {
        _ if !broken.is_empty() => return Some(Regression::Tests(broken)),
        _ if base.passed() => "passed before the change and fails now",
        _ if after.obstacle.is_some() && base.obstacle.is_none() => "no longer starts",
        (Some(before), None) if before.counts.passed > 0 => "no longer gets as far as its tests",
        (Some(before), Some(now)) if now.unfinished && !before.unfinished => {
            "now ends before its tests do"
        }
        (Some(before), Some(now))
            if now.counts.failed > before.counts.failed && now.executed() <= before.executed() =>
        {
            "has more failing tests than before"
        }
        _ => return None,
    };
    Some(Regression::Whole(how))
}

/// Whether the failing test `name` may not have run at all `before`.
fn was_hidden(name: &str, before: &Inventory, now: &Inventory) -> bool {
    // While the same files stand in the way, nothing new has come into view.
    let newly_unloaded = now.unloaded.contains(name)
        && !before.unloaded.is_empty()
        && before.unloaded.is_subset(&now.unloaded);
    if before.passed.contains(name) || newly_unloaded {
        return false;
    }
    let in_unloaded =
        |module: &String| mentions(name, module) || mentions(name, module_name(module));
    // A JavaScript test's title does not say which file it is in.
    let is_script = |file: &String| Language::of(file, "") == Language::JavaScript;
    let was_cut =
        before.stopped_early || before.unfinished || before.unloaded.iter().any(is_script);
    let grew = now.executed() > before.executed() && now.counts.passed >= before.counts.passed;
    before.is_named() || before.unloaded.iter().any(in_unloaded) || (was_cut && grew)
}

/// The tests that ran `before` and did not run `now`.
#[derive(Default)]
pub(super) struct Missing {
    pub(super) names: Vec<String>,
    /// How many fewer tests ran.
    pub(super) count: u64,
}

pub(super) fn missing(before: &Inventory, now: &Inventory) -> Missing {
    // Cases of one test may be renamed by the data that they come from.
    let family =
        |name: &'_ String| name.split_once('[').map_or(name.clone(), |(test, _)| test.to_owned());
    let ran: BTreeSet<_> = now.passed.iter().chain(&now.failed).map(family).collect();
    let is_gone = |name: &&String| {
        !ran.contains(&family(name)) && (now.is_named() || now.skipped.contains(*name))
    };
    // A file that did not load was counted as one test. It may hold none.
    let newly_skips = now.counts.skipped > before.counts.skipped;
    let unloaded = if newly_skips { 0 } else { before.unloaded.len() as u64 };
    let floor = before.executed().saturating_sub(unloaded);
    let failed = before.failed.iter().filter(|_| !now.stopped_early);
    let mut missing = Missing {
        names: before.passed.iter().chain(failed).filter(is_gone).cloned().collect(),
        count: floor.saturating_sub(now.executed()),
    };
    if now.stopped_early {
        missing.count = before.counts.passed.saturating_sub(now.counts.passed);
    }
    missing
}
