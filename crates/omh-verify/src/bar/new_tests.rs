//! What reading tells of the tests that a change adds.

use crate::code::{Grammar, Kind, listed, words};
use crate::globs::{file_name, folder, module_name};
use crate::model::{Act, Role, Suite, Unit, is_collected_name};
use crate::pattern::{mentions, re};
use crate::{Diff, FileChange};

pub(crate) struct NewTest {
    pub(crate) path: String,
    /// Its name, after the groups around it.
    pub(crate) names: Vec<String>,
    pub(crate) line: Option<usize>,
    /// Whether it asserts nothing that could be false.
    pub(crate) is_hollow: bool,
    /// Whether it says that it is skipped or expected to fail, at least on some machines.
    pub(crate) is_conditional: bool,
    /// Whether it has a mark by which a check may choose to leave it out.
    pub(crate) is_marked: bool,
    /// Whether the language's usual runners would collect it.
    pub(crate) is_collected: bool,
}

impl NewTest {
    pub(crate) fn name(&self) -> &str {
        self.names.last().map_or("", |it| it)
    }

    /// `unit` as a new test, if it is one or was plainly meant to be. `base` has the old paths.
    pub(super) fn of(
        unit: &Unit,
        suite: &Suite,
        file: &FileChange,
        diff: &Diff,
        base: &[&str],
    ) -> Option<Self> {
        let is_used = |name: &str| {
            diff.files
                .iter()
                .map(|it| {
                    it.after()
                        .match_indices(name)
                        .filter(|(at, _)| {
                            mentions(
                                &it.after()[at.saturating_sub(1)..]
                                    .chars()
                                    .take(name.len() + 2)
                                    .collect::<String>(),
                                name,
                            )
                        })
                        .count()
                })
                .sum::<usize>()
                > 1
        };
        let is_collected = match unit.role {
            Role::Test
                if unit
                    .conditions
                    .iter()
                    .any(|it| it.is_op("collected") && it.parts.is_empty()) =>
            {
                unit.groups.last().is_some_and(|it| is_used(it)) && !unit.facts.is_empty()
            }
            Role::Test => is_in_a_collected_file(file, diff, base),
            Role::Helper if was_meant_as_a_test(unit, suite) && !is_used(&unit.name) => false,
            _ => return None,
        };
        // A helper that is not in sight may hold the assertions.
        let delegates =
            unit.facts.iter().filter(|it| it.act != Act::Claim && it.what.kind == Kind::Call).any(
                |step| {
                    step.what.rest().iter().any(|it| it.is(Kind::Name, "t"))
                        || words(step.what.last_name())
                            .iter()
                            .any(|it| listed("assert check verify expect test compare", it))
                },
            );
        let is_a_tag = |it: &crate::code::Expr| {
            !re!(r"(?i)test|fact|theory|param|case|data|source|display").is_match(it.last_name())
        };
        Some(Self {
            path: file.path.clone(),
            names: [unit.groups.clone(), vec![unit.name.clone()]].concat(),
            line: unit.code.line(),
            is_hollow: unit.is_hollow() && !delegates,
            is_conditional: unit.conditions.iter().any(|it| !it.is_op("collected")),
            is_marked: unit.code.unmarked().1.iter().any(is_a_tag)
                || re!(r"pytestmark|(?m)^@pytest\.mark\.\w+\s+class|t\.Skip")
                    .is_match(file.after()),
            is_collected,
        })
    }
}

/// A function with assertions that stands among tests, takes nothing and gives nothing.
fn was_meant_as_a_test(unit: &Unit, suite: &Suite) -> bool {
    let parameters = unit.code.part(0);
    let takes_nothing = parameters.parts.iter().all(|it| it.part(1).is(Kind::Name, "t"));
    let is_named_so = words(&unit.name).iter().any(|it| it == "test");
    let is_among_tests = suite.tests().any(|it| it.groups == unit.groups)
        || unit.code.source().is_some_and(|it| {
            it.grammar == Grammar::Go && it.path.ends_with("_test.go") && is_named_so
        });
    let is_a_hook =
        re!(r"(?i)^(set_?up|tear_?down|before|after|dispose|init|TestMain|Benchmark|bench_)")
            .is_match(&unit.name)
            || unit.groups.last() == Some(&unit.name);
    unit.code.kind == Kind::Function
        && parameters.text != "macro"
        && (takes_nothing || is_named_so)
        && is_among_tests
        && !is_a_hook
        && !unit.is_hollow()
        && !unit.facts.iter().any(|it| it.act == Act::Result)
}

fn is_in_a_collected_file(file: &FileChange, diff: &Diff, base: &[&str]) -> bool {
    let path = &*file.path;
    if file.old.is_some()
        || !re!(r"(?i)assert|expect|\bt\.|must|should").is_match(file.after())
        || re!(r"fixtures?/|testdata/|typing|types?[_-]test").is_match(path)
    {
        return true;
    }
    let is_loaded =
        |how: &dyn Fn(&str) -> bool| diff.files.iter().any(|it| it.path != path && how(it.after()));
    if path.ends_with(".rs") {
        let is_a_root = re!(r"(^|/)(tests|examples|benches|bin)/([^/]+|[^/]+/main)\.rs$|(^|/)(lib|main)\.rs$|(^|/)(ui|fixtures|testdata)/").is_match(path);
        return is_a_root || is_loaded(&|text| mentions(text, module_name(path)));
    }
    // A project may have told its runner of other names, so its own habits count too.
    let affixes = |path: &str| {
        let said = words(file_name(path));
        [said.first().cloned(), said.iter().rev().nth(1).cloned()]
    };
    let shares_an_affix = |it: &str| {
        affixes(it).iter().zip(affixes(path)).any(|(one, other)| {
            *one == other && one.as_ref().is_some_and(|it| re!(r"test|spec|check").is_match(it))
        })
    };
    let kin = base.iter().filter(|it| Grammar::of(it) == Grammar::of(path));
    let is_alike = |it: &&str| {
        !is_collected_name(it)
            && (shares_an_affix(it)
                || folder(it) == folder(path)
                    && Grammar::of(path).is_some_and(crate::code::is_script))
    };
    is_collected_name(path)
        || !kin.clone().any(|it| is_collected_name(it))
        || kin.clone().any(is_alike)
        || is_loaded(&|text| super::loads(text, path))
}
