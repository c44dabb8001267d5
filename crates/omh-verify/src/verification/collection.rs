//! Which of the new tests are evidence: those that a runner collects and runs, and that can fail.

use omh_core::{Fault, Finding, Objection};

use super::reading::{place, subject};
use super::{Trial, Verification};
use crate::bar::{NewTest, test_sources};
use crate::code::Grammar;
use crate::globs::folder;
use crate::inventory::leaf;
use crate::pattern::{mentions, quoted};

/// How many tests that are no evidence are told of.
const SHOWN: usize = 20;
/// How many of a run's tests are looked for beside a new one.
const MAX_COMPARED: usize = 2000;
const COLLECT: &str = "Name and place it as the project's other tests are. If another runner is \
                       meant to collect it, keep it: the planner is asked.";

/// What the checks' reports say of a new test.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seen {
    /// No report names its tests.
    Unknown,
    Absent,
    Skipped,
    Ran,
}

impl Verification<'_> {
    /// Objects to new tests that nothing collects, and tells of those that prove nothing. Gives the
    /// names of the rest.
    pub(super) async fn vet_new_tests(
        &mut self,
        trials: &[Trial<'_>],
    ) -> Result<Vec<String>, Fault> {
        let (tests, mut proofs, mut notes) =
            (std::mem::take(&mut self.reading.new_tests), Vec::new(), Vec::new());
        for test in &tests {
            let (seen, name) = (self.seen(test, trials), quoted(test.name()));
            let is_uncollected = match seen {
                Seen::Ran | Seen::Skipped => false,
                _ if !test.is_collected => true,
                Seen::Absent => {
                    !test.is_conditional
                        && !test.is_marked
                        && self.neighbours_run(test, trials).await?
                }
                Seen::Unknown => false,
            };
            let flaw = match seen {
                _ if is_uncollected => {
                    let message = format!(
                        "No runner collects the new test {name} in {}.",
                        quoted(&test.path)
                    );
                    let finding = Finding::new(
                        Objection::UncollectedTest,
                        subject(&test.path, &test.names),
                        message,
                    );
                    self.unless_declared(finding.at(&test.path, test.line), COLLECT);
                    continue;
                }
                Seen::Skipped => "was skipped here, or is expected to fail",
                Seen::Absent => "is in no check's report",
                Seen::Unknown if test.is_conditional => "may be skipped, or is expected to fail",
                _ if test.is_hollow => "asserts nothing",
                _ => {
                    proofs.push(test.name().to_owned());
                    continue;
                }
            };
            notes.push(format!(
                "{}: The new test {name} {flaw}, so it is no evidence.",
                place(&test.path, test.line)
            ));
        }
        let more = notes.len().saturating_sub(SHOWN);
        notes.splice(
            notes.len() - more..,
            (more > 0).then(|| format!("{more} more new tests are no evidence.")),
        );
        notes.into_iter().for_each(|it| self.note(it));
        self.reading.new_tests = tests;
        Ok(proofs)
    }

    fn seen(&self, test: &NewTest, trials: &[Trial<'_>]) -> Seen {
        // A title that is made at run time cannot be looked for.
        let is_spelt_out = !test.name().contains(['%', '$', '{', '+']) && !test.name().is_empty();
        let is_it = |id: &String| leaf(id) == test.name() || mentions(id, test.name());
        let of = |trial: &Trial<'_>| match &trial.after.tests {
            Some(now) if now.passed.iter().chain(&now.failed).any(is_it) => Seen::Ran,
            Some(now) if now.skipped.iter().any(is_it) => Seen::Skipped,
            Some(now)
                if now.is_named()
                    && is_spelt_out
                    && !now.stopped_early
                    && now.unloaded.is_empty()
                    && self.checks.iter().any(|it| it.run == trial.check.command) =>
            {
                Seen::Absent
            }
            _ => Seen::Unknown,
        };
        let all: Vec<_> = trials.iter().filter(|it| it.check.may_run_tests()).map(of).collect();
        let surest = all.iter().max().copied().unwrap_or(Seen::Unknown);
        // A check that names no tests may have run it.
        let is_open = trials.iter().any(|it| {
            it.check.may_run_tests()
                && it.after.tests.as_ref().is_none_or(|it| !it.is_named())
                && self.checks.iter().any(|check| check.run == it.check.command)
        });
        if surest == Seen::Absent && is_open { Seen::Unknown } else { surest }
    }

    /// Whether the checks run the old tests that stand nearest to `test`, and so ought to run it.
    async fn neighbours_run(
        &mut self,
        test: &NewTest,
        trials: &[Trial<'_>],
    ) -> Result<bool, Fault> {
        let reports = trials.iter().filter_map(|it| it.before.tests.as_ref());
        let ran: Vec<_> =
            reports.flat_map(|it| it.passed.union(&it.failed)).map(|id| leaf(id)).collect();
        if let Some(home) =
            self.touches.iter().find(|it| it.file.path == test.path && !it.old_tests.is_empty())
        {
            return Ok(ran.iter().any(|it| home.old_tests.contains(*it)));
        }
        let mut kin = test_sources(&self.files);
        kin.extend(
            self.files
                .entries
                .keys()
                .filter(|it| it.ends_with(".rs") && folder(it) == folder(&test.path))
                .cloned(),
        );
        kin.retain(|it| Grammar::of(it) == Grammar::of(&test.path) && !it.ends_with("__init__.py"));
        if kin.iter().any(|it| folder(it) == folder(&test.path)) {
            kin.retain(|it| folder(it) == folder(&test.path));
        }
        self.files.load(self.context.trees.as_ref(), &kin).await?;
        let sample = ran.iter().step_by(ran.len() / MAX_COMPARED + 1);
        Ok(sample.clone().any(|name| kin.iter().any(|it| mentions(self.files.text(it), name))))
    }
}
