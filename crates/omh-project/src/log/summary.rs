//! The part of a record that people read.

use omh_core::text::{count, shorten};
use omh_core::{Attempt, CheckResult, Fact, Finding, Judgment, Record, Task};

use crate::markdown::{Page, bullets, code, harmless, prose, prose_list};

pub(super) fn summary(record: &Record) -> String {
    let title = match &record.fact {
        Fact::Goal(goal) => format!("Goal {}", goal.id),
        Fact::Consultation(_) => "Consultation".into(),
        Fact::Plan(plan) => format!("Plan: {}", count(plan.tasks.len(), "task")),
        Fact::Score(it) => format!("Score of {}: {:.2}", it.goal, it.scores.mean()),
        Fact::Audit(audit) if audit.milestone.is_some() => {
            format!("Audit: a milestone is {}proven", if audit.proven() { "" } else { "not " })
        }
        Fact::Round(round) => format!("Round {}: {}", record.id, round.verdict),
        Fact::Audit(audit) if audit.proven() => format!("Audit: {} is proven", audit.goal),
        Fact::Audit(audit) => format!("Audit: {} is not proven", audit.goal),
        Fact::Request(request) => format!("Request {}", request.id),
        Fact::Decision(it) => format!("{}: {}", it.word(), it.request.id),
        Fact::Spent(_) => "Spending".into(),
        Fact::Retry(task) => format!("Reopened: {task}"),
        Fact::Drop(task) => format!("Dropped: {}", task.id),
        Fact::Inherit(branch) => format!("The goal of {} has moved", code(branch)),
        _ => format!("Record {}", record.id),
    };
    let mut page = Page::titled(&title);
    let cost = Some(omh_core::total(&record.spending)).filter(|it| it.cost_usd.is_some());
    let cost = cost.map(|it| format!(", at a cost of {}", prose(&it.cost_text())));
    let time = record.at.strftime("%Y-%m-%d %H:%M:%S");
    page.block(format!("Recorded {time} UTC{}.", cost.unwrap_or_default()));
    match &record.fact {
        Fact::Goal(goal) => {
            page.block(prose(&goal.text)).section("Criteria", prose_list(&goal.criteria));
            page.section("Checks", bullets(goal.checks.iter().map(|it| code(it))));
        }
        Fact::Consultation(advice) => _ = page.block(bullets(advice.iter().map(|it| brief(it)))),
        Fact::Plan(plan) => {
            page.block(brief(plan.strategy.as_deref().unwrap_or_default()));
            page.block(bullets(plan.tasks.iter().map(named)));
            page.section("New milestones", prose_list(&plan.milestones));
        }
        Fact::Score(it) => {
            page.block(bullets(
                it.scores.dimensions().map(|(name, it)| format!("{name}: {it:.2}")),
            ));
            page.block(prose(&it.reason));
            page.section("The next goal", prose(it.next.as_ref().map_or("", |it| &it.text)));
        }
        Fact::Round(round) => {
            page.block(named(&round.task)).section("Criteria", prose_list(&round.task.criteria));
            page.section("Why it did not pass", brief(round.reason.as_deref().unwrap_or_default()));
            page.section(
                "The branch where it waits",
                code(round.parked.as_deref().unwrap_or_default()),
            );
            let tries: Vec<_> = round.tries.iter().map(omh_core::Try::summary).collect();
            page.section("Tries", prose_list(&tries));
            for (number, it) in (1..).zip(&round.attempts) {
                page.section(&format!("Attempt {number}"), attempt(it));
            }
        }
        Fact::Audit(it) => {
            page.block(prose(it.milestone.as_deref().unwrap_or_default()));
            page.block(bullets(evidence(&it.checks, it.judgment.as_ref(), &it.findings)));
        }
        Fact::Request(request) => {
            page.block(prose(&request.ask.to_string()));
            page.section("Why", brief(request.reason.as_deref().unwrap_or_default()));
        }
        Fact::Decision(it) => {
            page.block(prose(&it.request.ask.to_string()));
            page.section("Answer", prose(it.text.as_deref().unwrap_or_default()));
        }
        Fact::Drop(task) => _ = page.block(named(task)),
        _ => {}
    }
    page.text()
}

fn named(task: &Task) -> String {
    format!("{}: {}", task.id, prose(&task.title))
}

/// Secrets are masked before the cut, which could leave a part that no longer looks like one.
fn brief(text: &str) -> String {
    prose(&shorten(&harmless(text), 500))
}

fn attempt(attempt: &Attempt) -> String {
    let gate = attempt.gate.clone().unwrap_or_default();
    let changed = attempt.candidate.iter().map(|it| {
        format!("Candidate {} changes {}.", code(it.short()), count(gate.files.len(), "file"))
    });
    let challenges =
        attempt.challenge.iter().flatten().map(|it| format!("Challenge: {}", brief(it)));
    let evidence = evidence(&gate.checks, attempt.judgment.as_ref(), &gate.findings);
    bullets(changed.chain(evidence).chain(challenges))
}

fn evidence(checks: &[CheckResult], judged: Option<&Judgment>, found: &[Finding]) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(
        checks.iter().map(|it| format!("Check {}: {}", code(&it.command), brief(&it.summary()))),
    );
    lines.extend(found.iter().map(|it| format!("Finding ({}): {}", it.rule, brief(&it.message))));
    if let Some(judgment) = judged {
        lines.push(format!("Verdict: {}", judgment.verdict));
        let answers = judgment.criteria.iter();
        lines.extend(answers.map(|it| brief(&format!("{} {}: {}", it.id, it.status, it.evidence))));
        let remarks = judgment.findings.iter().chain(&judgment.remarks);
        lines.extend(remarks.map(|it| format!("Remark: {}", brief(it))));
    }
    lines
}
