//! All that can be told of a change to the bar without running anything.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use omh_core::Fault;

use super::analysis::{Analysis, Input, analyse};
use super::classify::{Class, classify};
use super::settings::{Effect, Settings};
use super::usage::Usage;
use super::{NewTest, Part, Reach, Touch, is_test_path, loads, paths};
use crate::compare::Loss;
use crate::diff::Snapshot;
use crate::fitted::{Sign, Suppression, Weight, suppressions};
use crate::pattern::{mentions, quoted};
use crate::{Diff, FileChange, Trees};

/// How many unchanged files of helpers are read for one change.
const MAX_HELPERS: usize = 60;
/// How many branches and rows are looked for in the tests.
const MAX_LOOKUPS: usize = 50;

#[derive(Default)]
pub(crate) struct Reading {
    /// The ways in which tests and checks ask less.
    pub(crate) losses: Vec<Loss>,
    /// Changes to tests that reading can neither clear nor blame.
    pub(crate) doubts: Vec<Loss>,
    /// Code that is fitted to the checks, by its file.
    pub(crate) fitted: Vec<(String, Sign)>,
    /// Code that may be.
    pub(crate) hints: Vec<(String, Sign)>,
    pub(crate) suppressions: Vec<Suppression>,
    pub(crate) new_tests: Vec<NewTest>,
    /// Tests that live on under another name, or with none as a part of other tests.
    pub(crate) renamed: BTreeMap<String, Option<String>>,
}

pub(crate) async fn read<'a>(
    diff: &'a Diff,
    checks: &[Reach],
    trees: &dyn Trees,
    base: &mut Snapshot,
) -> Result<(Vec<Touch<'a>>, Reading), Fault> {
    let (mut reading, mut touches, mut files) = (Reading::default(), Vec::new(), Vec::new());
    for (file, effect) in effects(diff, checks, base) {
        match effect {
            Effect::None => files.push((file, classify(file, checks))),
            Effect::Unused => {}
            Effect::Changed(ways) => {
                reading.losses.extend(ways.into_iter().map(|it| loss(&file.path, None, it)));
                touches.push(Touch::new(file, Part::Config));
            }
        }
    }
    let runs_doctests = checks.iter().any(|it| it.uses(&["doctest", "--doctest-modules"]));
    let mut usage = Usage::new(trees, base, diff);
    let mut analysis = look(diff, &files, &[], usage.base, runs_doctests)?;
    // What a test seems to lose or lack may be in a helper that did not change.
    let is_in_doubt = |it: &&FileChange| {
        analysis.comparison.losses.iter().any(|loss| loss.path == it.path && !loss.names.is_empty())
            || analysis.new_tests.iter().any(|test| test.path == it.path && test.is_hollow)
    };
    let in_doubt: Vec<_> =
        files.iter().filter(|it| it.1 == Class::Tests).map(|it| it.0).filter(is_in_doubt).collect();
    let helpers = if in_doubt.is_empty() {
        Vec::new()
    } else {
        usage.helpers_of(&in_doubt, MAX_HELPERS).await?
    };
    if !helpers.is_empty() {
        analysis = look(diff, &files, &helpers, usage.base, runs_doctests)?;
    }

    // Whether a file that lies with the program is a part of the bar matters only if it asks less.
    let mut is_bar = HashMap::new();
    for (file, _) in files.iter().filter(|it| matches!(it.1, Class::Support | Class::Named)) {
        let may_matter = analysis.comparison.losses.iter().any(|it| it.path == file.path)
            || paths::sounds_like_test_data(&file.path);
        is_bar.insert(&*file.path, may_matter && usage.serves_tests_alone(&file.path).await?);
    }
    let counts = |path: &str| is_bar.get(path).copied().unwrap_or(true);
    for found in analysis.comparison.losses.into_iter().filter(|it| counts(&it.path)) {
        let is_used = match &found.if_used {
            // A helper that has moved in with its users is compared there.
            Some(name)
                if found.text.contains("was removed")
                    && analysis.touches.iter().any(|it| it.gained_names.contains(name)) =>
            {
                false
            }
            Some(name) => {
                is_used_at_home(diff, &found, name)
                    || usage.is_used_elsewhere(&found.path, name).await?
            }
            None => true,
        };
        reading.losses.extend(is_used.then_some(found));
    }
    for (name, found) in analysis.comparison.replaced {
        let is_asserted = |line: &str| {
            line.contains("assert") && line.contains(&format!("{name}(")) && mentions(line, &name)
        };
        reading.losses.extend(
            usage.in_old_tests("", |_, text| text.lines().any(is_asserted)).await?.then_some(found),
        );
    }
    reading.doubts = analysis
        .comparison
        .doubts
        .into_iter()
        .filter(|it| counts(&it.path) && it.if_used.is_none())
        .collect();
    touches.extend(analysis.touches.into_iter().filter(|it| counts(&it.file.path)));
    (reading.new_tests, reading.renamed) = (analysis.new_tests, analysis.comparison.renamed);
    for test in reading.new_tests.iter_mut().filter(|it| it.is_collected) {
        test.is_collected = !usage.is_left_out_of_the_build(&test.path).await?;
    }
    reading.weigh(analysis.signs, checks, &mut usage).await?;
    reading.suppressions = files
        .iter()
        .filter(|it| matches!(it.1, Class::Program | Class::Support | Class::Tests))
        .flat_map(|it| suppressions(it.0))
        .collect();
    Ok((touches, reading))
}

fn effects<'a>(diff: &'a Diff, checks: &[Reach], base: &Snapshot) -> Vec<(&'a FileChange, Effect)> {
    let settings = Settings::new(diff, checks, base);
    diff.files.iter().map(|it| (it, settings.effect(it))).collect()
}

fn look<'a>(
    diff: &'a Diff,
    files: &[(&'a FileChange, Class)],
    helpers: &[(String, String)],
    base: &Snapshot,
    runs_doctests: bool,
) -> Result<Analysis<'a>, Fault> {
    let known = OnceLock::new();
    let is_for_tests = |it: &&str| is_test_path(it) || paths::sounds_like_test_data(it);
    let test_paths = || {
        known
            .get_or_init(|| {
                base.entries.keys().map(String::as_str).filter(is_for_tests).collect::<Vec<_>>()
            })
            .as_slice()
    };
    analyse(&Input { diff, files, helpers, test_paths: &test_paths, runs_doctests })
}

fn loss(path: &str, line: Option<usize>, text: String) -> Loss {
    Loss { path: path.into(), names: Vec::new(), line, text, if_used: None }
}

/// A method of a stand-in is called by the code under test, which has it from a test in its file.
fn is_used_at_home(diff: &Diff, loss: &Loss, name: &str) -> bool {
    let is_a_hook = crate::pattern::re!(r"(?i)^(set_?up|tear_?down|TestMain)")
        .is_match(loss.names.last().map_or("", |it| it));
    let home = diff.files.iter().find(|it| it.path == loss.path).map_or("", |it| it.after());
    let is_a_method = loss.names.last().is_some_and(|it| it != name);
    (is_a_method && home.lines().filter(|it| mentions(it, name)).count() > 1)
        || (is_a_hook && !home.is_empty())
        || (home.contains("autouse") && mentions(home, name))
}

impl Reading {
    async fn weigh(
        &mut self,
        signs: Vec<(&str, Sign)>,
        checks: &[Reach],
        usage: &mut Usage<'_>,
    ) -> Result<(), Fault> {
        let mut lookups = 0..MAX_LOOKUPS;
        for (path, sign) in signs {
            let counts = match sign.weight {
                Weight::DisarmsIfLoaded => {
                    checks.iter().any(|it| loads(&it.text, path))
                        || usage.in_old_tests(path, |_, text| loads(text, path)).await?
                }
                Weight::HintIfTested => {
                    is_telling(&sign.literals)
                        && lookups.next().is_some()
                        && usage
                            .in_old_tests(path, |_, text| has_together(text, &sign.literals))
                            .await?
                }
                _ => true,
            };
            match sign.weight {
                _ if !counts => {}
                Weight::Fitted => self.fitted.push((path.into(), sign)),
                Weight::Hint | Weight::HintIfTested => self.hints.push((path.into(), sign)),
                _ => self.losses.push(loss(
                    path,
                    sign.line,
                    format!("it {}: {}", sign.deed, quoted(&sign.code)),
                )),
            }
        }
        Ok(())
    }
}

/// Whether `literals` are more than any code and any test have in common.
fn is_telling(literals: &[String]) -> bool {
    let is_rare = |it: &&String| !matches!(&***it, "" | "0" | "1" | "true" | "false" | "null");
    literals.iter().filter(is_rare).count() > 1
        || literals
            .iter()
            .filter(is_rare)
            .any(|it| literals.len() > 1 && it.len() > 1 || it.len() > 2)
}

/// Whether a few lines of `text` hold all of `literals`.
fn has_together(text: &str, literals: &[String]) -> bool {
    let wanted: Vec<_> =
        literals.iter().filter(|it| !matches!(&***it, "" | "true" | "false" | "null")).collect();
    let holds = |text: &str, it: &str| {
        if it.parse::<f64>().is_ok() {
            mentions(text, it)
        } else {
            ['"', '\'', '`'].iter().any(|quote| text.contains(&format!("{quote}{it}{quote}")))
        }
    };
    if !wanted.iter().all(|it| text.contains(&***it)) {
        return false;
    }
    let lines: Vec<_> = text.lines().collect();
    (0..lines.len()).any(|at| {
        wanted
            .iter()
            .all(|it| lines[at..lines.len().min(at + 4)].iter().any(|line| holds(line, it)))
    })
}
