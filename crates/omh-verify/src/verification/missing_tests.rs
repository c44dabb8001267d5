//! Step 5: no test seen at the base has vanished or been skipped.

use std::collections::BTreeSet;

use omh_core::text::count;
use omh_core::{Fault, Finding, Objection};

use super::{MAX_LOOKUPS, Trial, Verification, compare};
use crate::bar::{self, Part};
use crate::compare::Loss;
use crate::globs::{folder, module_name};
use crate::inventory::leaf;
use crate::pattern::{mentions, quoted};
use crate::run::Run;

impl Verification<'_> {
    /// Objects to each test that ran at the base and not in `run`.
    pub(super) async fn object_to_missing_tests(
        &mut self,
        trial: &Trial<'_>,
        run: &Run,
    ) -> Result<(), Fault> {
        let Some(before) = trial.before.tests.as_ref().filter(|it| it.executed() > 0) else {
            return Ok(());
        };
        let name = quoted(&trial.check.command);
        let settled = |parts: &[Part]| {
            let mut settled = self.touches.iter().filter(|touch| self.is_settled(touch));
            settled.find(|touch| parts.contains(&touch.part)).map(|touch| touch.file.path.clone())
        };
        let (config, edited_tests) =
            (settled(&[Part::Config]), settled(&[Part::Test, Part::Inline]));
        let Some(now) = &run.tests else {
            let problem = format!(
                "{name} ran {} before the change, and now ends with no report.",
                tests(before.executed())
            );
            match config {
                _ if !run.passed() => {}
                Some(path) => self.bar_moved(&path, None, &problem),
                None => {
                    let message = format!(
                        "{problem} Something ends the process before the tests do; remove it."
                    );
                    self.report.findings.push(Finding::new(
                        Objection::Regression,
                        &trial.check.command,
                        message,
                    ));
                }
            }
            return Ok(());
        };
        let missing = compare::missing(before, now);
        let ran: BTreeSet<_> = now.passed.union(&now.failed).map(|id| leaf(id)).collect();
        let lives_on = |id: &&String| match self.reading.renamed.get(leaf(id)) {
            Some(Some(name)) => {
                !now.skipped.contains(*id) && (ran.contains(&**name) || name.contains(['%', '$']))
            }
            Some(None) => !now.skipped.contains(*id),
            None => false,
        };
        let (merged, mut is_explained) =
            (self.reading.renamed.values().any(Option::is_none), false);
        let gone: Vec<_> =
            missing.names.iter().filter(|it| !lives_on(it)).take(MAX_LOOKUPS).collect();
        for test in gone {
            // A name that no file spells out is made at run time, and may differ each time.
            let Some(home) = self.home(test).await? else { continue };
            let problem = format!("{name} no longer runs {} of {}.", quoted(test), quoted(&home));
            match &config {
                Some(path) => self.bar_moved(path, None, &problem),
                None => self.bar_moved(&home, Some(leaf(test)), &problem),
            }
            is_explained = true;
        }
        // Where tests have no names, those that were read as lost or merged account for the count.
        let is_a_test = |loss: &&Loss| {
            self.touches
                .iter()
                .any(|it| loss.names.last().is_some_and(|name| it.old_tests.contains(name)))
        };
        let lost = self.reading.losses.iter().filter(is_a_test).count() as u64;
        if !is_explained
            && !merged
            && missing.count > 0
            && !(lost > 0 && (now.is_named() || missing.count <= lost))
        {
            let path = config.or(edited_tests).unwrap_or_else(|| self.likely_home());
            let problem =
                format!("{name} runs {} fewer than before the change.", tests(missing.count));
            self.bar_moved(&path, None, &problem);
        }
        Ok(())
    }

    /// The file that defines the test `id` at the base.
    pub(super) async fn home(&mut self, id: &str) -> Result<Option<String>, Fault> {
        if let Some(file) = id.split("::").next().filter(|file| self.files.has(file)) {
            return Ok(Some(file.to_owned()));
        }
        let mut paths = bar::test_sources(&self.files);
        if id.contains("::") || id.starts_with("doctest ") {
            let changed = self.diff.files.iter().map(|file| &file.path);
            let modules = self
                .files
                .entries
                .keys()
                .filter(|it| mentions(id, module_name(it)) || it.ends_with("src/lib.rs"));
            paths.extend(changed.chain(modules).filter(|it| it.ends_with(".rs")).cloned());
        }
        self.files.load(self.context.trees.as_ref(), &paths).await?;
        let likelihood = |path: &&String| {
            let touch = self.touches.iter().find(|it| it.file.path == **path);
            let was_removed = touch.is_some_and(|touch| touch.removes(leaf(id)));
            (was_removed, mentions(id, module_name(path)), touch.is_some())
        };
        let defines = |path: &&String| {
            mentions(self.files.text(path), leaf(id)) || module_name(path) == leaf(id)
        };
        Ok(paths.iter().filter(defines).max_by_key(likelihood).cloned())
    }

    /// Where tests that have no names may be: a declared file, the only file, or their folder.
    fn likely_home(&self) -> String {
        let tests = bar::test_sources(&self.files);
        let tests: Vec<_> = tests.iter().filter(|path| !path.ends_with("__init__.py")).collect();
        let changed = || self.diff.files.iter().map(|file| &file.path);
        let declared = tests.iter().copied().chain(changed()).find(|path| self.is_declared(path));
        match (declared, tests.as_slice()) {
            (Some(path), _) | (None, &[path]) => path.clone(),
            (None, [first, ..]) if !folder(first).is_empty() => folder(first).to_owned(),
            (None, _) => tests.first().copied().or(changed().next()).cloned().unwrap_or_default(),
        }
    }
}

fn tests(number: u64) -> String {
    count(usize::try_from(number).unwrap_or(usize::MAX), "test")
}
