//! The sections on what the checks found, and what was changed.

use omh_attention::Offer;
use omh_core::text::{code_span, count, fenced, head_and_tail};
use omh_core::{CheckResult, CheckStatus, Finding, GateReport, Provenance};
use omh_validator::{redact, visible};

use super::text::{LONGEST_LIST, bullets, data, section};

/// Each check's result, with the output of those that failed, or of all if `whole`.
pub(crate) fn checks(checks: &[CheckResult], whole: bool) -> String {
    let describe = |check: &CheckResult| {
        let mut line = format!("{}: {}", code_span(&check.command), check.summary());
        line.extend(check.at_base.map(|status| format!("; before the change it {status}")));
        let output = match check.status {
            // Its counts say more than an excerpt would.
            CheckStatus::Passed if whole && check.tests.is_none() => {
                data(&head_and_tail(&check.output, 1200))
            }
            CheckStatus::Passed => String::new(),
            _ => data(&check.output),
        };
        format!("{line}.\n{output}")
    };
    checks.iter().map(describe).collect()
}

/// What a judge or an auditor is told of `results`.
pub(crate) fn ran(results: &[CheckResult]) -> String {
    let lack = match results {
        [] => "No check ran",
        _ if CheckResult::show_anything(results) => return checks(results, true),
        _ => "No check shows that anything works",
    };
    format!("{}{lack}, so only what you see yourself can prove anything.\n", checks(results, true))
}

pub(crate) fn baseline(results: &[CheckResult]) -> String {
    section("The project's checks, before this work", checks(results, false))
}

pub(crate) fn evidence(gate: Option<&GateReport>) -> String {
    let Some(gate) = gate else { return String::new() };
    section(
        "What omh found when it ran the checks",
        ran(&gate.checks) + &data(&bullets(&gate.notes)),
    ) + &section("Why the stakes are high", data(&bullets(&gate.high_stakes)))
}

pub(crate) fn findings(findings: &[Finding]) -> String {
    findings
        .iter()
        .take(LONGEST_LIST)
        .map(|it| data(&format!("[{}] {}", it.rule, it.message)))
        .collect::<String>()
        + &match findings.len().saturating_sub(LONGEST_LIST) {
            0 => String::new(),
            more => format!("And {} more.\n", count(more, "finding")),
        }
}

/// The paths that `diff` changes.
pub(crate) fn paths_in(diff: &str) -> impl Iterator<Item = &str> {
    diff.lines().filter_map(|line| Some(line.strip_prefix("diff --git a/")?.rsplit_once(" b/")?.1))
}

/// `diff` under `title`, or where it does not fit, a way to read it.
pub(crate) fn change(title: &str, diff: &str) -> Offer {
    let whole =
        if diff.is_empty() { String::new() } else { fenced("diff", &visible(&redact(diff))) };
    let mut offer = Offer::required("change", Provenance::Untrusted, section(title, whole));
    let how = "The diff is too long to show. `git diff HEAD~1 --stat` lists it, and `git diff HEAD~1 -- FILE` shows a file's part.";
    let files: Vec<_> = paths_in(diff).collect();
    let touches =
        format!("{how} It touches {}:\n{}", count(files.len(), "file"), data(&files.join("\n")));
    offer.stand_in = Some(section(title, touches));
    offer
}
