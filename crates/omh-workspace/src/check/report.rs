//! What `omh check` answers.

use omh_core::text::count;
use omh_core::{CheckResult, Finding, GateReport, Objection, Sha};
use serde::Serialize;

use super::range::Range;

/// Whether the gate objects to a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckVerdict {
    /// It has no finding.
    Pass,
    /// It has at least one.
    Fail,
}

/// One reason why a change fails.
#[derive(Clone, Debug, Serialize)]
pub struct CheckFinding {
    /// The kind of objection.
    pub rule: Objection,
    /// The file, from the top of the project, where there is one.
    pub path: Option<String>,
    /// The line in that file, from 1, where there is one.
    pub line: Option<usize>,
    /// What is wrong and what to do.
    pub message: String,
    /// The entry for `--changes-tests` that answers it, where one can.
    pub declare: Option<String>,
}

/// The gate's verdict on a range or on the working tree.
#[derive(Clone, Debug, Serialize)]
pub struct CheckReport {
    /// Whether there is a finding.
    pub verdict: CheckVerdict,
    /// The verdict in words, with what was compared and whether anything ran.
    pub summary: String,
    /// Why it fails.
    pub findings: Vec<CheckFinding>,
    /// What a reviewer should know. One about a place starts with `path:line: `.
    pub notes: Vec<String>,
    /// The checks that ran, which may be none.
    pub checks: Vec<CheckResult>,
    /// The project's checks, whose scripts and settings were guarded whether or not they ran.
    pub project_checks: Vec<String>,
    /// Why the change deserves a closer look, going by what it touches.
    pub high_stakes: Vec<String>,
    /// The paths that changed.
    pub files: Vec<String>,
    /// The commit that the change was compared with.
    pub base: Sha,
    /// The commit that was checked, or none for the working tree.
    pub head: Option<Sha>,
    #[serde(skip)]
    compared: String,
    #[serde(skip)]
    no_run: bool,
}

impl CheckReport {
    pub(super) fn of(range: &Range, no_run: bool) -> Self {
        let head = range.head_name.as_deref().unwrap_or("the working tree");
        let base = match (&range.base_name, range.base.short()) {
            (name, short) if name.starts_with(short) => name.clone(),
            (name, short) => format!("{name} ({short})"),
        };
        Self {
            verdict: CheckVerdict::Pass,
            summary: String::new(),
            findings: Vec::new(),
            notes: range.notes.clone(),
            checks: Vec::new(),
            project_checks: Vec::new(),
            high_stakes: Vec::new(),
            files: Vec::new(),
            base: range.base.clone(),
            head: range.head_name.as_ref().map(|_| range.head.clone()),
            compared: format!("from {base} to {head}"),
            no_run,
        }
    }

    pub(super) fn conclude(mut self, found: GateReport) -> Self {
        let GateReport { files, checks, findings, notes, high_stakes, .. } = found;
        let placed = |it: Finding| CheckFinding {
            declare: it.is_declarable().then(|| it.subject.clone()),
            path: it.path.or_else(|| files.contains(&it.subject).then_some(it.subject)),
            rule: it.rule,
            line: it.line,
            // The gate words its findings for an executor in a run.
            message: it.message.replace(": the planner is asked", " and have it declared"),
        };
        self.findings = findings.into_iter().map(placed).collect();
        self.notes.extend(notes);
        (self.files, self.checks, self.high_stakes) = (files, checks, high_stakes);
        if !self.findings.is_empty() {
            self.verdict = CheckVerdict::Fail;
        }
        self.summary = self.in_words();
        self
    }

    fn in_words(&self) -> String {
        if self.files.is_empty() {
            return format!("Nothing changed {}, so nothing was checked.", self.compared);
        }
        let ran = match (self.checks.len(), self.findings.is_empty()) {
            _ if self.no_run && self.project_checks.is_empty() => {
                "The change was only read: no check ran, and none was found to guard.".into()
            }
            _ if self.no_run => "The change was only read: no check ran.".into(),
            _ if self.project_checks.is_empty() => {
                "No check was found, so no test ran; name one with `--check CMD`.".into()
            }
            (0, true) => "No check applies to these files, so no test ran.".into(),
            (0, false) => "No check ran.".into(),
            (number, _) if !self.checks.iter().any(shows_a_pass) => {
                format!("{} ran, and nothing passed.", count(number, "check"))
            }
            (number, _) => format!("{} ran.", count(number, "check")),
        };
        let findings = match self.findings.len() {
            0 => "No findings".into(),
            number => count(number, "finding"),
        };
        format!(
            "{findings} in {} changed {}. {ran}",
            count(self.files.len(), "file"),
            self.compared
        )
    }
}

fn shows_a_pass(check: &CheckResult) -> bool {
    check.is_pass() || check.tests.is_some_and(|it| it.passed > 0)
}
