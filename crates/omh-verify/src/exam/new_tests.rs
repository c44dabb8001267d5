//! Tries the new tests on the base, to tell the judge which of them prove the change.

use std::collections::BTreeMap;
use std::time::Duration;

use omh_core::{Fault, Sha};

use super::{Exam, Trial, selection};
use crate::BenchError;
use crate::bar::{Part, Reach};
use crate::globs::module_name;
use crate::inventory::leaf;
use crate::pattern::{listed, mentions};
use crate::run::Run;

const MAX_SCRIPTS: usize = 10;

impl Exam<'_> {
    pub(super) async fn try_new_tests(&mut self, trials: &[Trial<'_>]) -> Result<(), Fault> {
        let names = Vec::from_iter(self.new_tests());
        let by_name = trials.iter().rev().find_map(|trial| selection::only(trial.check, &names));
        let runs_scripts = by_name.is_none() && trials.iter().any(|it| it.check.may_run_tests());
        let scripts: Vec<_> = (self.touches.iter().filter(|_| runs_scripts))
            .filter_map(|touch| Some((touch.file.path.clone(), selection::as_script(touch)?)))
            .take(MAX_SCRIPTS)
            .collect();
        let mut passes: BTreeMap<_, _> = names.iter().map(|it| (it.to_string(), None)).collect();
        if by_name.is_some() || !scripts.is_empty() {
            let edits =
                self.touches.iter().filter_map(|it| Some((it.file.path.clone(), it.backport()?)));
            let variant = self.gate.trees.overlay(self.base, &edits.collect::<Vec<_>>()).await?;
            let usual = trials.iter().map(|trial| trial.before.elapsed).max().unwrap_or_default();
            if let Some(command) = by_name
                && let Some(run) = self.try_on(&variant, &command, usual).await?
            {
                passes.iter_mut().for_each(|(name, passes)| *passes = self.passes(name, &run));
            }
            for (path, command) in scripts {
                let run = self.try_on(&variant, &command, usual).await?;
                passes.insert(path, run.map(|run| run.passed()));
            }
        }
        for (outcome, heading) in [
            (Some(false), "New tests that fail, or do not load, on the code before the change"),
            (Some(true), "New tests that pass before the change too, and so do not prove it"),
            (None, "New tests that could not be run alone on the code before the change"),
        ] {
            let names: Vec<_> =
                passes.iter().filter(|it| *it.1 == outcome).map(|it| it.0).collect();
            if !names.is_empty() {
                self.note(format!("{heading}: {}.", listed(names)));
            }
        }
        Ok(())
    }

    /// A run of `command` on `commit`, if it starts there.
    pub(super) async fn try_on(
        &mut self,
        commit: &Sha,
        command: &str,
        usual: Duration,
    ) -> Result<Option<Run>, Fault> {
        match self.session.run(commit, &Reach::bare(command), usual).await {
            Ok(run) => Ok(Some(run).filter(|run| run.obstacle.is_none())),
            Err(BenchError::Setup { .. }) => Ok(None),
            Err(BenchError::Fault(fault)) => Err(fault),
        }
    }

    /// Whether the new test `name` passed in `run`, if the run tells.
    fn passes(&self, name: &str, run: &Run) -> Option<bool> {
        let home = self.touches.iter().find(|touch| touch.new_tests.contains(name))?;
        let Some(tests) = &run.tests else { return (!run.passed()).then_some(false) };
        let path = &home.file.path;
        let is_its_file = |it: &String| mentions(it, module_name(path)) || path.ends_with(".go");
        let is_in_new_code = home.part == Part::Inline && home.file.old.is_none();
        if tests.failed.iter().any(|id| leaf(id) == name) {
            Some(false)
        } else if tests.passed.iter().any(|id| leaf(id) == name) {
            Some(true)
        } else if is_in_new_code || tests.unloaded.iter().any(is_its_file) {
            Some(false)
        } else {
            (!tests.is_named()).then_some(true)
        }
    }
}
