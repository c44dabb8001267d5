//! How a check's result differs from its result at the base.

use std::collections::{BTreeMap, BTreeSet};

use omh_core::CheckStatus;

use crate::Inventory;
use crate::bar::Language;
use crate::globs::module_name;
use crate::inventory::{family, leaf, unscoped};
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
    let old = failed_before(base, after);
    let broken = after.failures().filter(|name| match (&base.tests, &after.tests) {
        _ if base.passed() => true,
        (Some(before), Some(now)) => {
            !old.contains(name.as_str()) && (is_new(name) || !was_hidden(name, before, now))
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

/// The failures of `after` that `base` had too, under the same name or one that it has lost.
pub(super) fn failed_before<'r>(base: &Run, after: &'r Run) -> BTreeSet<&'r str> {
    let (Some(before), Some(now)) = (&base.tests, &after.tests) else { return BTreeSet::new() };
    let (before_by_leaf, now_by_leaf) = (namesakes(before), namesakes(now));
    // A moved file, a renamed suite or one more namesake changes the full names of a whole group.
    let is_renamed = |id: &str| match (before_by_leaf.get(leaf(id)), now_by_leaf.get(leaf(id))) {
        (Some(old), Some(new)) => {
            let was_listed = |id: &str| before.passed.contains(id) || before.failed.contains(id);
            let is_same_group = new.iter().all(|id| was_listed(id));
            !is_same_group
                && now.is_named()
                && new.iter().filter(|id| now.fails(id)).count()
                    <= old.iter().filter(|id| before.fails(id)).count()
                && !is_another_case(id, old)
        }
        _ => false,
    };
    now.failures().map(String::as_str).filter(|id| before.fails(id) || is_renamed(id)).collect()
}

/// Whether `id` is a subtest, which is named only when it fails, of a test that keeps its name.
fn is_another_case(id: &str, old: &[&str]) -> bool {
    id.ends_with(")]") && !id.contains(" at 0x") && old.iter().any(|it| family(it) == family(id))
}

fn namesakes(tests: &Inventory) -> BTreeMap<&str, Vec<&str>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for id in tests.passed.union(&tests.failed) {
        groups.entry(leaf(id)).or_default().push(id.as_str());
    }
    groups
}

/// Whether the failing test `name` may not have run at all `before`.
fn was_hidden(name: &str, before: &Inventory, now: &Inventory) -> bool {
    // While the same files stand in the way, nothing new has come into view.
    let newly_unloaded = now.unloaded.contains(name)
        && !before.unloaded.is_empty()
        && before.unloaded.is_subset(&now.unloaded);
    let ran = |id: &str| before.passed.contains(id) || before.failed.contains(id);
    let is_its_case = |id: &String| family(id) == family(name);
    if ran(name) || ran(family(name)) || before.failed.iter().any(is_its_case) || newly_unloaded {
        return false;
    }
    let in_unloaded =
        |module: &String| mentions(name, module) || mentions(name, module_name(module));
    // A JavaScript test's title does not say which file it is in.
    let is_script = |file: &String| Language::of(file, "") == Language::JavaScript;
    let was_cut =
        before.stopped_early || before.unfinished || before.unloaded.iter().any(is_script);
    let grew = now.executed() > before.executed() && now.counts.passed >= before.counts.passed;
    // Where nothing kept tests from running, an unknown name is a new test or a renamed one.
    let is_cut = was_cut || !before.unloaded.is_empty();
    let is_renamed =
        || before.passed.iter().any(|id| leaf(id) == leaf(name) && !now.passed.contains(id));
    (before.is_named() && (is_cut || !is_renamed()))
        || before.unloaded.iter().any(in_unloaded)
        || (was_cut && grew)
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
    let ran: BTreeSet<_> = now.passed.union(&now.failed).map(|id| family(id)).collect();
    // A test keeps its own name when its file moves or its suite is renamed.
    let tally = |tests: &Inventory| {
        let mut counts = BTreeMap::<String, usize>::new();
        let families: BTreeSet<_> =
            tests.passed.union(&tests.failed).map(|id| family(id)).collect();
        families.into_iter().for_each(|id| *counts.entry(unscoped(id).into()).or_default() += 1);
        counts
    };
    let (had, has) = (tally(before), tally(now));
    let is_gone = |id: &&String| {
        let own = unscoped(family(id));
        !ran.contains(family(id))
            && (now.skipped.contains(*id) || (now.is_named() && has.get(own) < had.get(own)))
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
