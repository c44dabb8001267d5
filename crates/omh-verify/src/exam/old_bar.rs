//! Step 5: the base's tests and configuration, as they were, pass on the new code.
//!
//! Reading settles every change that takes something from the bar. This run undoes the rest, the
//! changes that seem only to add, and so finds an addition that disarms what was there. Since it
//! leaves the settled changes alone, declaring them does not call for another run.

use omh_core::{Edit, Fault};

use super::compare::{self, Regression};
use super::{Exam, Trial};
use crate::BenchError;
use crate::bar::{Language, Part, Touch, test_sources};
use crate::globs::{file_name, folder, module_name};
use crate::pattern::{listed, mentions, quoted, re};
use crate::run::Run;

impl Exam<'_> {
    pub(super) async fn hold_to_the_old_bar(
        &mut self,
        trials: &[Trial<'_>],
    ) -> Result<(), BenchError> {
        let edits = self.additions();
        let is_undone = |path: &str| edits.iter().any(|(undone, _)| undone == path);
        let undoes_config =
            self.touches.iter().any(|it| it.part == Part::Config && is_undone(&it.file.path));
        let mut trials: Vec<_> = trials.iter().collect();
        trials.retain(|trial| {
            (undoes_config || trial.check.may_run_tests()) && self.has_old_bar(trial, undoes_config)
        });
        if edits.is_empty() || trials.is_empty() {
            return Ok(());
        }
        let variant = self.gate.trees.overlay(self.candidate, &edits).await?;
        for trial in trials {
            let run = self.session.run(&variant, trial.check, trial.before.elapsed).await?;
            let Some(failure) = self.old_bar_failure(trial, &run, undoes_config).await? else {
                self.roll_call(trial, &run, &is_undone).await?;
                continue;
            };
            if let Regression::Tests(names) = &failure
                && self.pass_alone(&variant, trial, names).await?
            {
                self.note(format!("Flaky: {} failed, then passed when run again.", listed(names)));
                let result =
                    self.report.checks.iter_mut().find(|it| it.command == trial.check.command);
                result.into_iter().for_each(|it| it.flaky.extend(names.iter().cloned()));
                continue;
            }
            for (path, _) in &edits {
                let problem = format!(
                    "With the tests and their configuration as they were, {} {}. So {}, or another \
                     addition to them, changes what the old tests see.\n{}\n",
                    quoted(&trial.check.command),
                    failure.describe(),
                    quoted(path),
                    if *path == edits[0].0 { run.output.trim_end() } else { "" },
                );
                self.bar_moved(path, &problem);
            }
        }
        Ok(())
    }

    /// The edits that undo what the candidate adds to the bar, except what something else needs.
    fn additions(&self) -> Vec<(String, Edit)> {
        let (settled, open): (Vec<_>, Vec<_>) =
            self.touches.iter().partition(|it| self.is_settled(it));
        let config_changes =
            settled.iter().any(|it| matches!(it.part, Part::Config | Part::Shared));
        let stays = |path: &str| !open.iter().any(|it| it.file.path == path);
        let users: Vec<_> = (self.diff.files.iter())
            .filter(|file| stays(&file.path))
            .filter(|file| {
                file.language() != Language::Data
                    || re!(r"(?i)\.(json|toml|mk)$|makefile$").is_match(&file.path)
            })
            .map(|file| (file, file.language().mask(file.after()).code))
            .collect();
        let is_needed = |touch: &Touch<'_>| {
            let (path, name) = (&touch.file.path, module_name(&touch.file.path));
            let takes_over = |other: &&Touch<'_>| {
                let is_moved =
                    other.file.new.is_none() && file_name(&other.file.path) == file_name(path);
                let supports = re!(r"(conftest|__init__)\.py$").is_match(path)
                    && other.file.path.starts_with(folder(path));
                is_moved
                    || supports
                    || touch
                        .new_tests
                        .iter()
                        .any(|it| other.old_tests.contains(it) && !other.new_tests.contains(it))
            };
            let is_named = users.iter().any(|(user, code)| {
                let is_settled = settled.iter().any(|it| it.file.path == user.path);
                mentions(code, name)
                    && (is_settled || !mentions(user.before(), name))
                    && name != "tests"
            });
            (touch.part != Part::Inline && is_named)
                || settled.iter().any(takes_over)
                || (touch.part == Part::Config && config_changes)
        };
        let undone = open.iter().filter(|touch| !is_needed(touch));
        undone.filter_map(|touch| Some((touch.file.path.clone(), touch.undo()?))).collect()
    }

    /// Whether the check measured anything at the base.
    fn has_old_bar(&self, trial: &Trial<'_>, undoes_config: bool) -> bool {
        match &trial.before.tests {
            Some(tests) if tests.counts.passed > 0 => true,
            _ if trial.before.obstacle.is_some()
                || (!trial.before.passed() && self.asks_for_new_tests(trial)) =>
            {
                false
            }
            Some(tests) => tests.executed() > 0 || !tests.unloaded.is_empty(),
            None => {
                let edits_tests = self.touches.iter().any(|it| {
                    it.file.old.is_some() && it.part != Part::Inline || !it.old_tests.is_empty()
                });
                undoes_config
                    || edits_tests
                    || trial.before.passed()
                    || !test_sources(&self.files).is_empty()
            }
        }
    }

    /// Whether the check names a test or a file that the candidate adds.
    fn asks_for_new_tests(&self, trial: &Trial<'_>) -> bool {
        let files = self.touches.iter().filter(|it| it.file.old.is_none() && it.part == Part::Test);
        let mut names = files
            .map(|it| module_name(&it.file.path))
            .filter(|name| !re!(r"^tests?$").is_match(name));
        names.any(|name| mentions(&trial.check.text, name))
            || (trial.required
                && self.new_tests().iter().any(|name| mentions(&trial.check.command, name)))
    }

    /// What `run` of the old bar shows that the candidate's own run did not.
    async fn old_bar_failure(
        &mut self,
        trial: &Trial<'_>,
        run: &Run,
        undoes_config: bool,
    ) -> Result<Option<Regression>, Fault> {
        let is_awaited = !trial.before.passed() && self.asks_for_new_tests(trial);
        let mut names = Vec::new();
        for name in run.failures().filter(|name| !trial.after.failures().any(|it| it == *name)) {
            let home = self.home(name).await?;
            let is_settled =
                |it: &Touch<'_>| Some(&it.file.path) == home.as_ref() && self.is_settled(it);
            if !self.touches.iter().any(is_settled) && !(is_awaited && home.is_none()) {
                names.push(name.clone());
            }
        }
        if !names.is_empty() {
            return Ok(Some(Regression::Tests(names)));
        }
        // With every test passing, a failure may be no more than coverage lost with the new tests.
        let tests_decide = run
            .tests
            .as_ref()
            .is_some_and(|it| !it.unfinished && (it.shows_failure() || !undoes_config));
        Ok(match compare::regression(&trial.before, run, &self.new_tests()) {
            _ if run.passed() || tests_decide => None,
            None if trial.after.passed() && !is_awaited => Some(Regression::Whole("still fails")),
            worse => worse,
        })
    }
}
