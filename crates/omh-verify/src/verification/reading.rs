//! The half of step 5 that needs no run.

use std::collections::{BTreeMap, BTreeSet};

use omh_core::{Finding, Objection};

use super::Verification;
use crate::bar::Touch;
use crate::compare::Loss;
use crate::guards::allowed;
use crate::pattern::{listed, quoted};
use crate::run::Run;

/// How many ways in which one test asks less are told.
const SHOWN_LOSSES: usize = 6;
/// How many notes of one kind are made.
const SHOWN_NOTES: usize = 12;
const DECLARE: &str = "Put it back, and change the code instead; adding tests is always free. If \
                       the task cannot be done without this change, keep it: the planner is asked.";
const UNFIT: &str = "Make the code right for any caller. If the task asks for this very behaviour, \
                     keep it: the planner is asked.";

pub(super) fn subject(path: &str, names: &[String]) -> String {
    [path].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>().join("::")
}

/// `path:line`, with which a note on one place begins.
pub(super) fn place(path: &str, line: Option<usize>) -> String {
    format!("{path}:{}", line.unwrap_or(1))
}

impl Verification<'_> {
    pub(super) fn read_the_bar(&mut self) {
        let mut by_subject = BTreeMap::<_, Vec<&Loss>>::new();
        self.reading
            .losses
            .iter()
            .for_each(|it| by_subject.entry(subject(&it.path, &it.names)).or_default().push(it));
        let describe = |(subject, losses): (String, Vec<&Loss>)| {
            let mut texts: Vec<_> = losses.iter().map(|it| &*it.text).take(SHOWN_LOSSES).collect();
            texts.extend((losses.len() > SHOWN_LOSSES).then_some("and more"));
            let message =
                format!("{} asks less than before: {}.", quoted(&losses[0].path), texts.join("; "));
            (
                Finding::new(Objection::BarMoved, subject, message)
                    .at(&losses[0].path, losses.iter().find_map(|it| it.line)),
                DECLARE,
            )
        };
        let mut findings: Vec<_> = by_subject.into_iter().map(describe).collect();
        findings.extend(self.reading.fitted.iter().map(|(path, sign)| {
            let message = format!("{} {}: {}.", quoted(path), sign.deed, quoted(&sign.code));
            (Finding::new(Objection::Fitted, path, message).at(path, sign.line), UNFIT)
        }));
        findings.into_iter().for_each(|(finding, cure)| self.unless_declared(finding, cure));

        let hints = self.reading.hints.iter().take(SHOWN_NOTES);
        let mut notes: Vec<_> = hints
            .map(|(path, it)| {
                format!(
                    "{}: The new code {}: {}. Check that it is not fitted to the tests.",
                    place(path, it.line),
                    it.deed,
                    quoted(&it.code)
                )
            })
            .collect();
        if !notes.is_empty() {
            let paths: BTreeSet<_> = self.reading.hints.iter().map(|it| &it.0).collect();
            self.report.high_stakes.push(format!("may be fitted to the tests: {}", listed(paths)));
        }
        let doubts = self.reading.doubts.iter().take(SHOWN_NOTES);
        notes.extend(doubts.map(|it| {
            format!("{}: Check that it asks no less: {}.", place(&it.path, it.line), it.text)
        }));
        let silenced = self.reading.suppressions.iter().take(SHOWN_NOTES);
        notes.extend(silenced.map(|it| {
            format!("{}: The change adds {}.", place(&it.path, Some(it.line)), quoted(&it.text))
        }));
        notes.into_iter().for_each(|it| self.note(it));
    }

    /// Objects to each new suppression of a complaint that made `before`, a run of `command`, fail.
    pub(super) fn hear_complaints(&mut self, command: &str, before: &Run) {
        let answers = self
            .reading
            .suppressions
            .iter()
            .filter(|it| !before.passed() && it.answers(&before.output));
        let findings = answers.map(|it| {
            let message = format!(
                "{} silences the complaint that made {} fail: {}.",
                quoted(&it.path),
                quoted(command),
                quoted(&it.text)
            );
            Finding::new(Objection::Fitted, &it.path, message).at(&it.path, Some(it.line))
        });
        for finding in findings.collect::<Vec<_>>() {
            self.unless_declared(finding, "Mend what it complains of. If the complaint is wrong, keep this: the planner is asked.");
        }
    }

    /// Makes `finding`, or only a note of it where the task or a person has allowed it.
    pub(super) fn unless_declared(&mut self, mut finding: Finding, cure: &str) {
        let path = finding.path.clone().unwrap_or_default();
        let is_same = |it: &Finding| (it.rule, &it.subject) == (finding.rule, &finding.subject);
        if self.declared.covers(&finding.subject)
            || allowed(&self.context.options.allow, &path, finding.rule.as_str())
        {
            self.note(format!(
                "{}: {} The task declares this change.",
                place(&path, finding.line),
                finding.message
            ));
            let changed = &mut self.report.changed_tests;
            if changed.iter().all(|it| it.subject != finding.subject) {
                changed.extend((finding.rule == Objection::BarMoved).then(|| finding.into()));
            }
        } else if !self.report.findings.iter().any(is_same) {
            finding.message = format!("{} {cure}", finding.message);
            self.report.findings.push(finding);
        }
    }

    /// Whether all of the file at `path` may change.
    pub(super) fn is_declared(&self, path: &str) -> bool {
        self.declared.covers(path)
            || allowed(&self.context.options.allow, path, Objection::BarMoved.as_str())
    }

    /// Whether a change to the bar is either declared, or refused until it is.
    pub(super) fn is_settled(&self, touch: &Touch<'_>) -> bool {
        self.reading.losses.iter().any(|it| it.path == touch.file.path)
            || self.is_declared(&touch.file.path)
    }

    /// The names of the tests that the candidate adds.
    pub(super) fn new_tests(&self) -> BTreeSet<&str> {
        self.reading.new_tests.iter().map(|it| it.name()).collect()
    }

    /// Objects to a change of the bar at `path`, in the test `name` if that is known.
    pub(super) fn bar_moved(&mut self, path: &str, name: Option<&str>, problem: &str) {
        let is_known = |it: &&Loss| {
            it.path == path
                && (name.is_none()
                    || it.names.is_empty()
                    || it.names.iter().any(|it| Some(&**it) == name))
        };
        if !self.reading.losses.iter().any(|it| is_known(&it)) {
            let subject = subject(path, &Vec::from_iter(name.map(Into::into)));
            self.unless_declared(
                Finding::new(Objection::BarMoved, subject, problem).at(path, None),
                DECLARE,
            );
        }
    }
}
