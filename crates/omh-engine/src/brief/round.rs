//! The sections on a task and its attempts.

use omh_core::text::{count, fenced, shorten};
use omh_core::{CheckResult, CheckStatus, Finding, Round, Task};
use omh_validator::visible;

use super::evidence::{checks, findings};
use super::text::{bullets, criteria, data, latest, section};

pub(crate) fn task(task: &Task) -> String {
    let listed = |label: &str, items: &[String]| match items {
        [] => String::new(),
        items => format!("\n{label}:\n{}", bullets(items.iter().map(|it| format!("`{it}`")))),
    };
    let details = task.details.iter().map(|it| {
        format!(
            "The person's details, which are part of it:\n{}\n\n",
            fenced("markdown", &visible(it))
        )
    });
    let (details, asked) = (details.collect::<String>(), criteria(&task.acceptance()));
    let body = format!("{}\n\n{details}Criteria:\n{asked}", task.title)
        + &listed("Its checks, which must pass", &task.checks)
        + &listed("It depends on", &task.reads)
        + &listed("It may change only", &task.owns)
        + &listed("It may change these existing tests", &task.changes_tests);
    section("The task", body)
}

/// What proves a round's work, for a person to read.
pub(crate) fn proof(round: &Round) -> String {
    let last = round.attempts.last().cloned().unwrap_or_default();
    let asked = data(&criteria(&round.task.acceptance()));
    let ran = last.gate.iter().map(|it| checks(&it.checks, false)).collect::<String>();
    let proofs = last.judgment.iter().flat_map(|it| &it.criteria);
    let proofs = proofs.map(|it| format!("{} {}: {}", it.id, it.status, it.evidence));
    section("Criteria", asked)
        + &section("Checks that omh ran", ran.replace(".\n", ".\n\n"))
        + &section("The judge's evidence", data(&bullets(proofs)))
}

/// Why each attempt was refused: the last in full, with the output of its failed checks.
pub(crate) fn failures(round: &Round) -> String {
    let refused: Vec<_> = (1..)
        .zip(&round.attempts)
        .map(|(n, it)| (n, it, it.objections(&round.task)))
        .filter(|it| !it.2.is_empty())
        .collect();
    let Some(((number, last, objections), earlier)) = refused.split_last() else {
        return String::new();
    };
    let earlier =
        earlier.iter().map(|(n, _, found)| format!("Attempt {n}: {}", crate::step::digest(found)));
    let unquoted = |check: &&CheckResult| {
        check.status != CheckStatus::Passed
            && !objections.iter().any(|it| it.message.contains(check.output.trim()))
    };
    let failed: Vec<_> =
        last.gate.iter().flat_map(|it| &it.checks).filter(unquoted).cloned().collect();
    let refusal = last.amendment.as_ref().filter(|it| it.is_empty());
    section("Earlier refusals", data(&bullets(earlier)))
        + &section(
            &format!("Why attempt {number} was refused"),
            findings(objections)
                + &checks(&failed, false)
                + refusal
                    .map_or("", |_| "The planner did not widen the task, so undo those changes.\n"),
        )
}

/// The objections to the latest refused attempt, with the output that they quote.
pub(crate) fn last_refusal(round: &Round) -> Option<String> {
    let mut refusals = round.attempts.iter().rev().map(|it| it.objections(&round.task));
    let cite = |it: &Finding| {
        let place = it.path.as_ref().zip(it.line).map(|(path, line)| format!("{path}:{line} "));
        format!("{}{}\n", place.unwrap_or_default(), it.message)
    };
    Some(refusals.find(|it| !it.is_empty())?.iter().map(cite).collect())
}

/// What earlier judges of this round refused.
pub(crate) fn earlier_verdicts(round: &Round) -> String {
    let judged = (1..).zip(&round.attempts).filter_map(|(n, it)| Some((n, it.judgment.as_ref()?)));
    let refusals = judged.flat_map(|(n, judgment)| {
        let found = judgment.objections(&round.task.acceptance());
        found.into_iter().map(move |it| format!("Attempt {n}: {}", shorten(&it.message, 1500)))
    });
    section(
        "What a judge refused before: see that each is put right",
        data(&latest(refusals.collect())),
    )
}

/// What the executors of `round` said that they did.
pub(crate) fn accounts(round: &Round) -> String {
    let told = (1..).zip(&round.attempts).filter(|it| !it.1.summary.is_empty());
    data(&bullets(told.map(|(n, it)| format!("Attempt {n}: {}", it.summary))))
}

/// How a round ended, beside what the planner expected.
pub(crate) fn outcome(round: &Round, passed: bool) -> String {
    let last = round.attempts.last().cloned().unwrap_or_default();
    let verdict = if passed { "passed" } else { "did not pass" };
    let predicted = round.task.prediction.iter().map(|it| format!("The planner expected: {it}"));
    let files =
        last.gate.iter().map(|it| format!("Files changed: {}", shorten(&it.files.join(", "), 600)));
    let proofs = last.judgment.iter().flat_map(|it| &it.criteria);
    let proofs =
        proofs.map(|it| format!("{} {}: {}", it.id, it.status, shorten(&it.evidence, 300)));
    let facts = data(&bullets(predicted.chain(files).chain(proofs)));
    section(
        "The outcome",
        format!(
            "It {verdict} after {}. `git diff HEAD~1` shows the change.\n{facts}",
            count(round.attempts.len(), "attempt")
        ),
    ) + &section("The executor's own account, unverified", accounts(round))
}
