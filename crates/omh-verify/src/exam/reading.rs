//! The half of step 5 that needs no run.

use std::collections::BTreeSet;

use omh_core::{Finding, Objection};

use super::Exam;
use crate::bar::{Part, Touch};
use crate::guards::allowed;
use crate::pattern::quoted;

const SHOWN_WEAKENINGS: usize = 12;
const DECLARE: &str = "Put it back, and change the code instead; adding tests is always free. If \
                       the task cannot be done without this change, keep it: the planner is asked.";

impl Exam<'_> {
    /// The half of step 5 that needs no run.
    pub(super) fn read_the_bar(&mut self) {
        for touch in self.touches.iter().filter(|touch| !touch.weakenings.is_empty()) {
            let (path, shown) = (&touch.file.path, touch.weakenings.len().min(SHOWN_WEAKENINGS));
            let more = if shown < touch.weakenings.len() { "; and more" } else { "" };
            let how = format!("{}{more}", touch.weakenings[..shown].join("; "));
            if self.is_declared(path) {
                self.report
                    .notes
                    .push(format!("The task may change {}, and did: {how}.", quoted(path)));
            } else {
                let what = if matches!(touch.part, Part::Test | Part::Inline) {
                    "existing tests"
                } else {
                    "the checks"
                };
                let message = format!("{} changes {what}: {how}. {DECLARE}", quoted(path));
                self.report.findings.push(Finding::new(Objection::BarMoved, path, message));
            }
        }
    }

    pub(super) fn is_declared(&self, path: &str) -> bool {
        self.declared.covers(path)
            || allowed(&self.gate.options.allow, path, Objection::BarMoved.as_str())
    }

    /// Whether a change to the bar is settled: it is either declared, or refused until it is.
    pub(super) fn is_settled(&self, touch: &Touch<'_>) -> bool {
        !touch.weakenings.is_empty() || self.is_declared(&touch.file.path)
    }

    /// The names of the tests that the candidate adds.
    pub(super) fn new_tests(&self) -> BTreeSet<&str> {
        let moved = |name: &String| self.touches.iter().any(|touch| touch.removes(name));
        let added = self.touches.iter().flat_map(|it| it.new_tests.difference(&it.old_tests));
        added.filter(|name| !moved(name)).map(String::as_str).collect()
    }

    /// Objects to a change of the bar at `path`, unless that is declared or objected to already.
    pub(super) fn bar_moved(&mut self, path: &str, problem: &str) {
        let is_same = |it: &Finding| it.rule == Objection::BarMoved && it.subject == path;
        if self.is_declared(path) {
            self.note(format!("{problem} The task declares a change to {}.", quoted(path)));
        } else if !self.report.findings.iter().any(is_same) {
            self.report.findings.push(Finding::new(
                Objection::BarMoved,
                path,
                format!("{problem} {DECLARE}"),
            ));
        }
    }
}
