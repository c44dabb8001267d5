//! Runs some tests and not the rest: the new ones on the base, to learn whether they prove anything.

use std::collections::BTreeSet;

use omh_core::{Fault, Sha};

use super::{Exam, Trial};
use crate::BenchError;
use crate::bar::{Language, Part, Reach, Touch};
use crate::globs::{file_name, module_name};
use crate::inventory::leaf;
use crate::pattern::{listed, mentions, re};
use crate::run::Run;

/// More names than this may not fit in a command.
const MAX_NAMES: usize = 200;

impl Exam<'_> {
    pub(super) async fn try_new_tests(&mut self, trials: &[Trial<'_>]) -> Result<(), Fault> {
        let names: BTreeSet<_> =
            self.new_tests().into_iter().take(MAX_NAMES).map(str::to_owned).collect();
        let is_script = |it: &&Touch<'_>| {
            let is_named = re!(r"(?i)test|spec|\.sh$").is_match(file_name(&it.file.path));
            it.part == Part::Test
                && it.file.old.is_none()
                && is_named
                && !it.file.path.ends_with("conftest.py")
        };
        let selection: Vec<_> = names.iter().map(String::as_str).collect();
        let by_name = trials
            .iter()
            .rev()
            .filter(|_| !names.is_empty())
            .find_map(|trial| Some((trial, only(trial, &selection)?)));
        let scripts: Vec<_> = (self.touches.iter().filter(is_script))
            .filter(|_| by_name.is_none() && trials.iter().any(|it| it.check.may_run_tests()))
            .filter_map(|it| Some((it.file.path.clone(), as_script(it)?)))
            .collect();
        if by_name.is_none() && scripts.is_empty() {
            if !names.is_empty() {
                self.note(format!(
                    "The new tests {} were not tried on the code before the change, since no check \
                     can be made to run them alone.",
                    listed(&names)
                ));
            }
            return Ok(());
        }
        let edits: Vec<_> = self
            .touches
            .iter()
            .filter_map(|it| Some((it.file.path.clone(), it.backport()?)))
            .collect();
        let variant = self.gate.trees.overlay(self.base, &edits).await?;
        let usual = trials.iter().map(|trial| trial.before.elapsed).max().unwrap_or_default();
        let (mut failing, mut passing) = (Vec::new(), Vec::new());
        let jobs = by_name.map(|(_, command)| (None, command)).into_iter();
        for (script, command) in
            jobs.chain(scripts.into_iter().take(10).map(|(path, it)| (Some(path), it)))
        {
            let run = match self.session.run(&variant, &Reach::bare(&command), usual).await {
                Ok(run) if run.obstacle.is_none() => run,
                Ok(_) | Err(BenchError::Setup { .. }) => continue,
                Err(BenchError::Fault(fault)) => return Err(fault),
            };
            let verdicts = match script {
                Some(path) => vec![(path, Some(run.passed()))],
                None => names.iter().map(|name| (name.clone(), self.passes(name, &run))).collect(),
            };
            for (name, passes) in verdicts {
                match passes {
                    Some(true) => passing.push(name),
                    Some(false) => failing.push(name),
                    None => {}
                }
            }
        }
        if !failing.is_empty() {
            self.note(format!(
                "New tests that fail, or do not load, on the code before the change: {}.",
                listed(failing)
            ));
        }
        if !passing.is_empty() {
            self.note(format!(
                "New tests that pass before the change too, and so do not prove it: {}.",
                listed(passing)
            ));
        }
        Ok(())
    }

    /// Whether the new test `name` passed in `run`, if the run tells.
    fn passes(&self, name: &str, run: &Run) -> Option<bool> {
        let home = self.touches.iter().find(|touch| touch.new_tests.contains(name))?;
        let Some(tests) = &run.tests else { return (!run.passed()).then_some(false) };
        let is_it = |id: &String| leaf(id) == name;
        let is_its_file = |it: &String| {
            mentions(it, module_name(&home.file.path)) || home.file.path.ends_with(".go")
        };
        if tests.passed.iter().any(is_it) && !tests.failed.iter().any(is_it) {
            Some(true)
        } else if tests.failed.iter().any(is_it)
            || tests.unloaded.iter().any(is_its_file)
            || home.file.old.is_none() && home.part == Part::Inline
        {
            Some(false)
        } else {
            (!tests.is_named()).then_some(true)
        }
    }

    /// Whether the tests `ids`, which failed on `commit`, pass there when they run again alone.
    pub(super) async fn pass_alone(
        &mut self,
        commit: &Sha,
        trial: &Trial<'_>,
        ids: &[String],
    ) -> Result<bool, BenchError> {
        let names: Vec<_> = ids.iter().map(|id| leaf(id)).collect();
        let failed_before = ids.iter().any(|id| trial.before.failures().any(|it| it == id));
        let Some(command) =
            only(trial, &names).filter(|_| !failed_before && names.len() <= MAX_NAMES)
        else {
            return Ok(false);
        };
        let run = self.session.run(commit, &Reach::bare(&command), trial.before.elapsed).await?;
        let passed = |tests: &crate::Inventory| {
            names.iter().all(|name| tests.passed.iter().any(|id| leaf(id) == *name))
        };
        Ok(run.passed() && run.tests.as_ref().is_some_and(passed))
    }
}

/// A command that starts the check's runner as the check does, for the tests `names` alone.
fn only(trial: &Trial<'_>, names: &[&str]) -> Option<String> {
    let each =
        |form: &dyn Fn(&str) -> String| names.iter().map(|name| form(name)).collect::<Vec<_>>();
    let pattern = format!(
        "({})$",
        each(&|name| re!(r"[\\^$.|?*+()\[\]{}]").replace_all(name, r"\$0").into()).join("|")
    );
    let mut prelude = r#"PATH="$PWD/node_modules/.bin:$PATH""#.to_owned();
    for (dir, command) in &trial.check.commands {
        let (program, mut typed) = (command.program(), command.typed.clone());
        typed.drain(
            ..typed
                .iter()
                .take_while(|it| re!(r"^(if|then|else|do|!|\{|exec)$").is_match(it))
                .count(),
        );
        let line = program.iter().map(|word| file_name(word)).collect::<Vec<_>>().join(" ");
        let arguments: Vec<String> = if re!(r"^(python[\d.]* .*-m |python[\d.]* -m )?py\.?test\b")
            .is_match(&line)
        {
            vec![
                "--continue-on-collection-errors".into(),
                "--maxfail=0".into(),
                "-k".into(),
                names.join(" or "),
            ]
        } else if re!(r"^(python[\d.]* (.* )?)?unittest\b").is_match(&line)
            || (re!(r"^python[\d.]* \S*test\S*\.py").is_match(&line)
                && trial.check.text.contains("unittest.main("))
        {
            typed.retain(|word| !matches!(word.as_str(), "-q" | "-f" | "--quiet" | "--failfast"));
            each(&|name| format!("-k*.{name}")).into_iter().chain(["-v".into()]).collect()
        } else if re!(r"^cargo (\+\S+ )?(test|nextest run)\b").is_match(&line) {
            typed.truncate(typed.iter().position(|word| word == "--").unwrap_or(typed.len()));
            typed.retain(|word| !matches!(word.as_str(), "-q" | "--quiet" | "--no-fail-fast"));
            ["--no-fail-fast", "--"].iter().chain(names).map(|word| (*word).to_owned()).collect()
        } else if line.starts_with("go test") {
            vec![format!("-run=^{pattern}")]
        } else if let Some(at) = typed.iter().position(|word| word == "--test") {
            typed.insert(at + 1, quote(&format!("--test-name-pattern={pattern}"))?);
            Vec::new()
        } else if re!(r"^(jest|vitest|mocha)\b").is_match(&line) {
            vec![if line.starts_with("mocha") { "--grep" } else { "-t" }.into(), pattern]
        } else {
            if re!(r"^(export )?\w+=\S+$").is_match(&typed.join(" ")) {
                prelude = format!("{prelude}; {}", typed.join(" "));
            }
            continue;
        };
        typed.extend(arguments.iter().map(|word| quote(word)).collect::<Option<Vec<_>>>()?);
        return Some(format!(
            "{prelude}; cd {} && {}",
            quote(&format!("./{dir}"))?,
            typed.join(" ")
        ));
    }
    None
}

/// A command that runs a test which is a program of its own.
fn as_script(touch: &Touch<'_>) -> Option<String> {
    let text = touch.file.after();
    let program = match touch.file.language() {
        Language::Shell if text.lines().next()?.contains("bash") => "bash",
        Language::Shell if touch.new_tests.is_empty() => "sh",
        Language::Python if touch.new_tests.is_empty() || text.contains("__main__") => {
            "PYTHONPATH=. python3"
        }
        Language::JavaScript
            if re!(r#"["'](node:)?assert"#).is_match(text) && !text.contains("describe(") =>
        {
            "node"
        }
        _ => return None,
    };
    Some(format!("{program} {}", quote(&format!("./{}", touch.file.path))?))
}

fn quote(word: &str) -> Option<String> {
    shlex::try_quote(word).ok().map(Into::into)
}
