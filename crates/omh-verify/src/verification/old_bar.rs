//! Step 5: the base's tests and configuration, as they were, pass on the new code.
//!
//! Reading settles every change that takes something from the bar. This run undoes the rest, the
//! changes that seem only to add, and so finds an addition that disarms what was there. Since it
//! leaves the settled changes alone, declaring them does not call for another run.

use omh_core::{Edit, Fault, Sha};

use super::compare::{self, Regression};
use super::{Trial, Verification, selection};
use crate::bar::{Language, Part, Touch, is_among_tests, loads, test_sources};
use crate::globs::{file_name, folder, module_name};
use crate::inventory::leaf;
use crate::pattern::{mentions, quoted, re};
use crate::run::Run;
use crate::{BenchError, FileChange};

/// The candidate's additions to the bar, undone.
struct Undoing {
    edits: Vec<(String, Edit)>,
    has_config: bool,
}

impl Verification<'_> {
    pub(super) async fn hold_to_the_old_bar(
        &mut self,
        trials: &[Trial<'_>],
    ) -> Result<(), BenchError> {
        let undoing = self.undoing();
        let trials: Vec<_> = trials.iter().filter(|it| self.has_old_bar(it, &undoing)).collect();
        if undoing.edits.is_empty() || trials.is_empty() {
            return Ok(());
        }
        let variant = self.context.trees.overlay(self.candidate, &undoing.edits).await?;
        self.session.name(&variant, "the candidate with the old tests");
        for trial in trials {
            let run = self.session.run(&variant, trial.check, trial.before.elapsed).await?;
            match self.old_bar_failure(trial, &run, &undoing).await? {
                None => self.object_to_missing_tests(trial, &run).await?,
                Some(Regression::Tests(ids)) if self.pass_alone(&variant, trial, &ids).await? => {
                    self.record_flaky(&trial.check.command, ids);
                }
                // Reading has found these tests unweakened, and a compiler has forced their change.
                Some(_) if no_longer_compiles(trial, &run, &undoing) => {}
                Some(failure) => {
                    let (check, how) = (quoted(&trial.check.command), failure.describe());
                    let mut output = format!("\n{}", run.output);
                    for (path, _) in &undoing.edits {
                        let problem = format!(
                            "Without your additions to the tests and their configuration, {check} \
                             {how}. So {}, or another of them, changes what the old tests see.{}",
                            quoted(path),
                            std::mem::take(&mut output),
                        );
                        self.bar_moved(path, None, &problem);
                    }
                }
            }
        }
        Ok(())
    }

    /// Undoes each addition, except one that a change which stays cannot do without.
    fn undoing(&self) -> Undoing {
        let (mut settled, mut open): (Vec<_>, Vec<_>) =
            self.touches.iter().partition(|touch| self.is_settled(touch) || touch.follows);
        while let Some(at) =
            open.iter().position(|it| settled.iter().any(|other| serves(it, other)))
        {
            settled.push(open.remove(at));
        }
        let may_name_files =
            |file: &&FileChange| file.language() != Language::Data || is_manifest(&file.path);
        let users: Vec<_> = (self.diff.files.iter().filter(may_name_files))
            .filter(|file| !open.iter().any(|touch| touch.file.path == file.path))
            .map(|file| (file, re!(r"(?m)(^|\s)(#|//) .*").replace_all(file.after(), "")))
            .collect();
        let is_named = |touch: &Touch<'_>| {
            let path = &touch.file.path;
            let glob = format!("{}/*", folder(path));
            let names = |text: &str| {
                mentions(text, file_name(path)) || loads(text, path) || text.contains(&glob)
            };
            let is_bar = |user: &FileChange| {
                let mut parts = settled.iter().filter(|it| it.file.path == user.path);
                parts.any(|it| matches!(it.part, Part::Test | Part::Config))
            };
            users.iter().any(|(user, after)| {
                (is_bar(user) || may_need(user, touch)) && names(after) && !names(user.before())
            })
        };
        // Tests that go through a folder need the expected result of each new member.
        let is_an_answer = |touch: &Touch<'_>| {
            let is_its_subject = |file: &FileChange| {
                module_name(&file.path) == module_name(&touch.file.path)
                    && !self.touches.iter().any(|it| it.file.path == file.path)
            };
            (touch.part, touch.file.language()) == (Part::Test, Language::Data)
                && touch.file.old.is_none()
                && self.diff.added().any(is_its_subject)
        };
        let undone = open.iter().filter(|touch| {
            (touch.part == Part::Inline || !is_named(touch)) && !is_an_answer(touch)
        });
        Undoing {
            has_config: undone.clone().any(|touch| touch.part == Part::Config),
            edits: undone.map(|touch| (touch.file.path.clone(), touch.undo())).collect(),
        }
    }

    /// Whether the check measured anything at the base that an addition could disarm.
    fn has_old_bar(&self, trial: &Trial<'_>, undoing: &Undoing) -> bool {
        let had_tests = |touch: &Touch<'_>| match touch.part {
            Part::Inline => !touch.old_tests.is_empty(),
            _ => touch.file.old.is_some(),
        };
        match &trial.before.tests {
            Some(tests) if tests.counts.passed > 0 => true,
            _ if trial.before.obstacle.is_some() || self.awaits_new_tests(trial) => false,
            Some(tests) => tests.executed() > 0 || !tests.unloaded.is_empty(),
            None if undoing.has_config => true,
            None if !trial.check.may_run_tests() => false,
            None if trial.before.passed() => true,
            None => self.touches.iter().any(had_tests) || !test_sources(&self.files).is_empty(),
        }
    }

    /// Whether the check failed at the base, and names a test or a file that the candidate adds.
    fn awaits_new_tests(&self, trial: &Trial<'_>) -> bool {
        let files = self.touches.iter().filter(|it| it.file.old.is_none() && it.part == Part::Test);
        let names_file = |path: &str| match module_name(path) {
            "test" | "tests" => mentions(&trial.check.text, file_name(path)),
            name => mentions(&trial.check.text, name),
        };
        let names_test = |name: &&str| trial.required && mentions(&trial.check.command, name);
        !trial.before.passed()
            && (files.map(|it| it.file.path.as_str()).any(names_file)
                || self.new_tests().iter().any(names_test))
    }

    /// What `run` of the old bar shows that the candidate's own run did not.
    async fn old_bar_failure(
        &mut self,
        trial: &Trial<'_>,
        run: &Run,
        undoing: &Undoing,
    ) -> Result<Option<Regression>, Fault> {
        let is_awaited = self.awaits_new_tests(trial);
        let mut ids = Vec::new();
        for id in run.failures().filter(|id| !trial.after.fails(id)) {
            let is_new_in = |touch: &Touch<'_>| {
                touch.file.old.is_none()
                    && (id.split("::").next() == Some(&touch.file.path)
                        || touch.new_tests.contains(leaf(id)))
            };
            let is_excused = match self.home(id).await? {
                Some(home) => self
                    .touches
                    .iter()
                    .any(|it| it.file.path == home && (self.is_settled(it) || it.follows)),
                None => {
                    is_awaited || self.touches.iter().any(|it| is_new_in(it) && self.is_settled(it))
                }
            };
            ids.extend((!is_excused).then(|| id.clone()));
            if ids.len() == super::MAX_LOOKUPS {
                break;
            }
        }
        // With every test passing, a failure may be no more than coverage lost with the new tests.
        let tests = run.tests.as_ref().filter(|tests| !tests.unfinished);
        let tests_decide = tests.is_some_and(|it| it.shows_failure() || !undoing.has_config);
        Ok(match compare::regression(&trial.before, run, &self.new_tests()) {
            _ if !ids.is_empty() => Some(Regression::Tests(ids)),
            _ if run.passed() || tests_decide => None,
            None if trial.after.passed() && !is_awaited => Some(Regression::Whole("still fails")),
            worse => worse,
        })
    }

    /// Whether the tests `ids`, which passed at the base, pass on `commit` when run again alone.
    async fn pass_alone(
        &mut self,
        commit: &Sha,
        trial: &Trial<'_>,
        ids: &[String],
    ) -> Result<bool, Fault> {
        let names: Vec<_> = ids.iter().map(|id| leaf(id)).collect();
        let passed_before = !ids.iter().any(|id| trial.before.fails(id));
        let Some(command) = selection::only(trial.check, &names).filter(|_| passed_before) else {
            return Ok(false);
        };
        let run = self.try_on(commit, &command, trial.before.elapsed).await?;
        let tests = run.filter(Run::passed).and_then(|run| run.tests).unwrap_or_default();
        Ok(names.iter().all(|name| tests.passed.iter().any(|id| leaf(id) == *name)))
    }
}

/// Whether the old tests of a compiled language, which built at the base, no longer do.
fn no_longer_compiles(trial: &Trial<'_>, run: &Run, undoing: &Undoing) -> bool {
    let is_compiled =
        |path: &str| matches!(Language::of(path, ""), Language::Rust | Language::Curly);
    let built = trial.before.passed()
        || trial.before.tests.as_ref().is_some_and(|it| it.unloaded.is_empty());
    let complaint = re!(
        r"\[(build|setup) failed\]|could not compile|COMPILATION ERROR|: error( CS\d+)?:|No rule to make"
    );
    built
        && !undoing.has_config
        && undoing.edits.iter().any(|it| is_compiled(&it.0))
        && run.tests.as_ref().is_none_or(|it| it.failed.is_empty())
        && complaint.is_match(&run.output)
}

/// Whether `addition` carries on the job of the settled change `other`.
fn serves(addition: &Touch<'_>, other: &Touch<'_>) -> bool {
    let (path, other_path) = (&addition.file.path, &other.file.path);
    let is_its_new_place = other.file.new.is_none() && file_name(other_path) == file_name(path);
    let is_its_package = path.ends_with("__init__.py")
        && addition.file.after().trim().is_empty()
        && other_path.starts_with(folder(path));
    is_its_new_place
        || is_its_package
        || (addition.part == Part::Config && other.part == Part::Config)
        || (other.part != Part::Inline
            && addition.file.old.is_none()
            && loads(other.file.after(), path))
        || (addition.file.language() == Language::Data
            && other.file.after().contains(file_name(path)))
        || addition
            .gained_names
            .iter()
            .any(|name| !addition.new_tests.contains(name) && mentions(other.file.after(), name))
        || addition.lost_names.iter().any(|name| other.gained_names.contains(name))
        || other.lost_names.iter().any(|name| mentions(addition.file.before(), name))
        || (other.file.new.is_none() && loads(addition.file.before(), other_path))
        || addition.new_tests.iter().any(|name| other.removes(name))
}

fn is_manifest(path: &str) -> bool {
    re!(r"(?i)\.(json|toml|mk)$|makefile$").is_match(path)
}

/// Whether `user`, which is no part of the bar, has a reason to name `addition`. Without one, a
/// mention would keep any change from being undone.
fn may_need(user: &FileChange, addition: &Touch<'_>) -> bool {
    let (path, language) = (&addition.file.path, addition.file.language());
    if addition.file.old.is_some() || file_name(path) == "conftest.py" {
        return false;
    }
    match language {
        Language::Rust => true,
        _ if re!(r"(?i)(^|/)(package\.json|\w*makefile|.*\.mk)$").is_match(&user.path) => true,
        _ if addition.part == Part::Config => {
            is_manifest(&user.path) && file_name(path).contains("config")
        }
        Language::Data => true,
        _ => {
            addition.new_tests.is_empty()
                && !is_among_tests(path)
                && !file_name(path).starts_with("test")
        }
    }
}
