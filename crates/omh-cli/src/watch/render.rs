//! Rounds as text for a person.

use omh_app::{RoundDetail, RoundSummary};
use omh_core::text::count;
use omh_core::{Attempt, CheckStatus, ContextItem, ContextManifest, Sha, Spending};

use crate::render::{FILES_SHOWN, clock, field, some_of, spec, word};

pub(super) fn spending(spending: &Spending) -> String {
    let used = spending.iter().filter(|(_, it)| **it != Default::default());
    field(
        "spent",
        used.map(|(role, it)| {
            let cost = it.cost_text();
            format!("{role:<10} {cost}, {} tokens in, {} out", it.input_tokens, it.output_tokens)
        }),
    )
}

pub(crate) fn log(rounds: &[RoundSummary]) -> String {
    let line = |it: &RoundSummary| {
        let at = it.checkpoint.as_ref().map_or("", Sha::short);
        format!(
            "{}  {}  {:<8} {at:<8}  {} ({}; {}; {})\n",
            it.id,
            clock(it.at),
            word(it.state),
            it.title,
            count(it.attempts, "attempt"),
            it.cost,
            it.ran
        )
    };
    if rounds.is_empty() {
        "No round has finished yet.".into()
    } else {
        rounds.iter().map(line).collect()
    }
}

pub(crate) fn round(round: &RoundDetail) -> String {
    let summary = &round.summary;
    let attempts = (1..)
        .zip(&round.history)
        .map(|(number, it)| format!("\nAttempt {number}\n{}", attempt(it)));
    field("round", [format!("{}  {}", summary.id, clock(summary.at))])
        + &spec(&round.spec)
        + &field("verdict", [summary.verdict])
        + &field("state", [word(summary.state)])
        + &field("continues", &summary.continues)
        + &field("why", &summary.reason)
        + &field("checkpoint", &summary.checkpoint)
        + &field("no access", &round.refused_hosts)
        + &field("tries", round.tries.iter().map(omh_core::Try::summary))
        + &spending(&round.spending)
        + &field("transcripts", round.transcripts.iter().map(|it| it.display()))
        + &attempts.collect::<String>()
        + &round.contexts.iter().map(context).collect::<String>()
}

fn attempt(attempt: &Attempt) -> String {
    let gate = attempt.gate.clone().unwrap_or_default();
    let checks = gate.checks.iter().map(|it| {
        let before = it.at_base.map(|status| format!(" (before: {status})")).unwrap_or_default();
        let output = if it.status == CheckStatus::Passed { "" } else { &it.output };
        format!("{}: {}{before}\n{output}", it.command, it.summary())
    });
    let widened = attempt.amendment.iter().flat_map(|it| it.owns.iter().chain(&it.changes_tests));
    let judged = attempt.judgment.iter().flat_map(|it| {
        let criteria =
            it.criteria.iter().map(|it| format!("{} {}: {}", it.id, it.status, it.evidence));
        std::iter::once(it.verdict.to_string()).chain(criteria).chain(it.findings.iter().cloned())
    });
    field("candidate", &attempt.candidate)
        + &field("unverified", Some(&attempt.summary).filter(|it| !it.is_empty()))
        + &field("files", some_of(gate.files.clone(), FILES_SHOWN))
        + &field("checks", checks)
        + &field("refused", gate.findings.iter().map(|it| format!("[{}] {}", it.rule, it.message)))
        + &field("notes", &gate.notes)
        + &field("widened to", widened)
        + &field("challenger", attempt.challenge.iter().flatten())
        + &field("judge", judged)
        + &field("remarks", attempt.judgment.iter().flat_map(|it| &it.remarks))
}

fn context(context: &ContextManifest) -> String {
    let line = |it: &ContextItem| {
        format!("{} [{}] {}: {}", it.id, it.provenance, count(it.tokens, "token"), it.reason)
    };
    let size = format!("{} of {} tokens", context.tokens(), context.budget);
    format!("\nContext of the {}, attempt {}: {size}\n", context.role, context.attempt)
        + &field("given", context.given.iter().map(line))
        + &field("left out", context.left_out.iter().map(line))
}
