//! Tries the new tests on the base, to tell the judge which of them prove the change.

use std::collections::BTreeMap;
use std::time::Duration;

use omh_core::{Fault, Sha};

use super::{Trial, Verification, selection};
use crate::BenchError;
use crate::bar::{Part, Reach, Touch};
use crate::globs::module_name;
use crate::inventory::leaf;
use crate::pattern::{listed, mentions};
use crate::run::Run;

/// How many commands are tried where no check shows how to run the new tests.
const MAX_GUESSES: usize = 10;

/// A command that runs the new tests that have names, or else the one test `script`.
struct Way {
    command: String,
    script: Option<String>,
}

impl Verification<'_> {
    pub(super) async fn try_new_tests(
        &mut self,
        trials: &[Trial<'_>],
        proofs: &[String],
    ) -> Result<(), Fault> {
        let usual = trials.iter().map(|trial| trial.before.elapsed).max().unwrap_or_default();
        let mut passes: BTreeMap<_, _> = proofs.iter().map(|it| (it.clone(), None)).collect();
        let ways = self.ways_to_run_new_tests(trials, proofs, usual).await?;
        if !ways.is_empty() {
            let backport = |it: &Touch<'_>| Some((it.file.path.clone(), it.backport()?));
            let edits: Vec<_> = self.touches.iter().filter_map(backport).collect();
            let variant = self.context.trees.overlay(self.base, &edits).await?;
            self.session.name(&variant, "the base with the new tests");
            for Way { command, script } in ways {
                let Some(run) = self.try_on(&variant, &command, usual).await? else { continue };
                match script {
                    Some(path) => drop(passes.insert(path, Some(run.passed()))),
                    None => passes.iter_mut().for_each(|(name, it)| *it = self.passes(name, &run)),
                }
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

    async fn ways_to_run_new_tests(
        &mut self,
        trials: &[Trial<'_>],
        proofs: &[String],
        usual: Duration,
    ) -> Result<Vec<Way>, Fault> {
        let names = Vec::from_iter(proofs.iter().map(String::as_str));
        let by_name =
            |check: &Reach| Some(Way { command: selection::only(check, &names)?, script: None });
        let trials = trials.iter().rev().filter(|trial| trial.check.may_run_tests());
        if let Some(way) = trials.clone().find_map(|trial| by_name(trial.check)) {
            return Ok(vec![way]);
        }
        let scripts = self.touches.iter().filter_map(|touch| {
            Some(Way {
                command: selection::as_script(touch)?,
                script: Some(touch.file.path.clone()),
            })
        });
        let runner = selection::usual_runner(&self.touches).and_then(|runner| by_name(&runner));
        let limit = if trials.count() == 0 { 0 } else { MAX_GUESSES };
        let mut ways = Vec::new();
        // A failure on the base means nothing unless the same command passes on the candidate.
        for guess in runner.into_iter().chain(scripts).take(limit).collect::<Vec<_>>() {
            let run = self.try_on(self.candidate, &guess.command, usual).await?;
            ways.extend(run.is_some_and(|run| run.passed()).then_some(guess));
        }
        Ok(ways)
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
