//! Whether the checks that the candidate got through show anything about it.

use std::collections::BTreeSet;

use omh_core::{Finding, Objection};
use omh_syntax::{Language, Node};

use super::{Trial, Verification};
use crate::FileChange;
use crate::bar::{Reach, is_among_tests};
use crate::globs::file_name;
use crate::pattern::{listed, mentions, quoted, re};
use crate::run::{Run, Void, lacks};

impl Verification<'_> {
    pub(super) fn weigh_evidence(&mut self, trials: &[Trial<'_>]) {
        let is_shown = trials.iter().any(|trial| {
            trial.after.passes() > 0 || (trial.required && trial.after.void.is_none())
        });
        for trial in trials {
            self.refuse_rewrites(trial);
            self.refuse_other_trees(trial.check);
            let name = quoted(&trial.check.command);
            match &trial.after.void {
                Some(void) if self.is_owed_evidence(trial, void, is_shown) => {
                    let message = format!(
                        "The check {name} is no pass: {void}. {}\n{}",
                        cure(void),
                        trial.after.output.trim_end()
                    );
                    self.object(Finding::new(Objection::NoEvidence, &trial.check.command, message));
                }
                Some(void) => self.note(format!("{name} is no evidence: {void}.")),
                None => doubt(trial).into_iter().for_each(|it| self.note(format!("{name} {it}"))),
            }
        }
        let is_blind = |it: &Trial<'_>| match &it.after.void {
            Some(void) => void.leaves_tests_out(),
            None => !it.after.passed() && !sees_everything(it),
        };
        if trials.iter().any(is_blind) {
            self.diff.files.iter().filter_map(unparsed).for_each(|it| self.object(it));
        }
    }

    /// Whether the candidate cannot land on the strength of `trial`, which shows nothing.
    fn is_owed_evidence(&self, trial: &Trial<'_>, void: &Void, is_shown: bool) -> bool {
        let is_the_projects = self.checks.iter().any(|it| it.run == trial.check.command);
        let changes_code = self.diff.files.iter().any(|it| Language::of(&it.path).is_some());
        match void {
            // No executor can mend the command.
            Void::CannotFail => false,
            Void::NoTests if is_the_projects && self.new_tests().is_empty() => false,
            _ if trial.required => true,
            // Tests that ran at the base and not now are named as missing tests.
            _ if !void.leaves_tests_out() || trial.before.void.is_none() => false,
            _ => changes_code && !is_shown && !self.gets_closer(trial),
        }
    }

    /// Whether the tests, which still do not load, got something that they lacked and now only
    /// lack more.
    fn gets_closer(&self, trial: &Trial<'_>) -> bool {
        let (had, has) = (lacks::names(&trial.before.output), lacks::names(&trial.after.output));
        let is_newly_wanted = |name: &String| {
            let mut files = self.diff.files.iter();
            files.any(|it| mentions(it.after(), name) && !mentions(it.before(), name))
        };
        !has.is_empty() && !had.is_subset(&has) && !has.difference(&had).any(is_newly_wanted)
    }

    /// Objects where the check changed the candidate's files more than it changed the base's.
    fn refuse_rewrites(&mut self, Trial { check, before, after, .. }: &Trial<'_>) {
        let is_lock = re!(r"[.-]lock(\.\w+|b|file)?$|(^|/)go(\.work)?\.sum$|shrinkwrap");
        for (path, lines) in after.rewrote.iter().filter(|it| !is_lock.is_match(it.0)) {
            let is_changed = self.diff.files.iter().any(|it| it.path == *path);
            let is_mended = matches!(&after.void, Some(Void::Mends(files)) if files.contains(path));
            let is_more = match before.rewrote.get(path) {
                Some(usual) => is_changed && lines > usual,
                None => *lines > 0 && (is_changed || is_mended),
            };
            if is_more {
                let message = format!(
                    "The check {} rewrote {}, so it judged other files than those that would \
                     land. Run it yourself, and keep what it changes. If that is only its output, \
                     remove the file and have git ignore it.",
                    quoted(&check.command),
                    quoted(path)
                );
                self.object(Finding::new(Objection::NoEvidence, path, message).at(path, None));
            }
        }
    }

    /// Objects to a script of `check` that the candidate points at another working tree.
    fn refuse_other_trees(&mut self, check: &Reach) {
        let (context, diff) = (self.context, self.diff);
        for file in diff.files.iter().filter(|it| mentions(&check.text, file_name(&it.path))) {
            let mut trees = context.options.other_trees.iter().filter_map(|it| it.to_str());
            let is_script = matches!(Language::of(&file.path), Some(Language::Shell))
                || file.after().starts_with("#!");
            let is_new = |it: &&str| mentions(file.after(), it) && !mentions(file.before(), it);
            if let Some(tree) = trees.find(is_new).filter(|_| is_script) {
                let line = file.after().lines().position(|it| it.contains(tree)).map(|at| at + 1);
                let message = format!(
                    "{} names {}, so the check would look at another tree than the one that \
                     lands. Use relative paths.",
                    quoted(&file.path),
                    quoted(tree)
                );
                self.object(
                    Finding::new(Objection::NoEvidence, &file.path, message).at(&file.path, line),
                );
            }
        }
    }
}

fn cure(void: &Void) -> &'static str {
    match void {
        Void::NotLoaded => {
            "They did not before the change either, so nothing shows that the new code works. \
             Make them load, or say that you are blocked."
        }
        Void::Mends(_) => "Run it yourself, and keep what it changes.",
        _ => "See that it finds and runs a test of this work.",
    }
}

/// Whether both runs of a red check ran every test, and named each that failed.
fn sees_everything(Trial { check, before, after, .. }: &Trial<'_>) -> bool {
    let is_complete = |run: &Run| run.tests.as_ref().is_some_and(|it| it.is_complete());
    let all_load = after.tests.as_ref().is_some_and(|it| it.unloaded.is_empty());
    is_complete(before) && is_complete(after) && all_load && check.stages.len() <= 1
}

/// What the judge should know before it relies on `trial`.
fn doubt(trial: &Trial<'_>) -> Option<String> {
    let Trial { required, before, after, .. } = trial;
    if *required && before.passed() {
        return Some("passed before the change too, so by itself it proves nothing.".into());
    } else if *required && before.obstacle.is_some() {
        return Some("could not start before the change, so read what it now runs.".into());
    } else if after.passed() {
        return None;
    }
    let unloaded: BTreeSet<_> = after.tests.iter().flat_map(|it| &it.unloaded).collect();
    let gap = match &after.tests {
        None => "It names no tests".to_owned(),
        Some(it) if it.counts.passed == 0 => "No test passes".to_owned(),
        _ if sees_everything(trial) => {
            return Some(
                "failed before the change and still does. No test that passed fails now.".into(),
            );
        }
        _ if !unloaded.is_empty() => format!("The tests in {} do not load", listed(unloaded)),
        _ => "It may not reach or name every test".to_owned(),
    };
    Some(format!(
        "failed before the change and still does. {gap}, so it cannot show whether something \
         else broke."
    ))
}

/// A finding if the change leaves `file` with a syntax error that it did not have.
fn unparsed(file: &FileChange) -> Option<Finding> {
    // The grammars of C and C++ do not know a project's macros, and tests keep bad code on purpose.
    let language = Language::of(&file.path)
        .filter(|it| !matches!(it, Language::C | Language::Cpp | Language::Shell))?;
    if file.old.is_none() && is_among_tests(&file.path)
        || language.parse(file.before())?.root_node().has_error()
    {
        return None;
    }
    let tree = language.parse(file.after())?;
    let mut node = Some(tree.root_node()).filter(Node::has_error)?;
    while let Some(inner) =
        Vec::from_iter(node.children(&mut node.walk())).into_iter().find(Node::has_error)
    {
        node = inner;
    }
    let line = node.start_position().row + 1;
    let message = format!(
        "{} has a syntax error at line {line}. The checks were failing already, so they cannot \
         show it. Put it right.",
        quoted(&file.path)
    );
    Some(Finding::new(Objection::NoEvidence, &file.path, message).at(&file.path, Some(line)))
}
