//! What a round does next, as a pure function of what has happened in it.

use omh_core::text::{count, one_line, shorten};
use omh_core::{
    Amendment, Ask, Attempt, CheckStatus, ExecutorStatus, Finding, GateReport, JudgePolicy,
    Objection, Round, Stakes, Task, TestPolicy, Verdict,
};

use crate::position::ActiveRound;
use crate::{JobId, Policy};

/// Failures of one criterion, check or file that block a task.
const STRIKES: usize = 3;
/// Attempts after which a task is blocked even though each failed differently.
const MAX_ATTEMPTS: usize = 6;
/// The same where a person's own agent makes them.
const MAX_SUBMISSIONS: usize = 30;

#[derive(Debug, PartialEq)]
pub(crate) enum Step {
    Refine,
    Begin,
    Execute,
    Gate,
    EndTry,
    Choose,
    Amend,
    Challenge,
    Judge,
    Learn { passed: bool },
    Integrate,
    Block(String),
    Escalate(Ask),
    AwaitHosts,
}

pub(crate) fn next_step(active: &ActiveRound, policy: &Policy, job: JobId) -> Step {
    let round = &active.round;
    let is_refused = round.attempts.last().is_some_and(|it| {
        !it.objections(&round.task).is_empty()
            && it.judgment.as_ref().is_none_or(|it| it.verdict != Verdict::Blocked)
    });
    let may_go_on = job == JobId::Interactive && round.attempts.len() < MAX_SUBMISSIONS;
    match work_step(active, policy) {
        Step::Refine | Step::Begin | Step::Block(_) | Step::Escalate(Ask::Authority(_))
            if !active.awaited.is_empty() =>
        {
            Step::AwaitHosts
        }
        Step::Begin if round.attempts.is_empty() && round.tries.len() >= policy.tries.max(1) => {
            Step::Choose
        }
        step @ (Step::Execute | Step::Gate) => step,
        _ if is_a_try(active, policy, job) => Step::EndTry,
        // A person is there to think again, and to decide when to give up.
        Step::Refine if may_go_on => Step::Begin,
        Step::Block(_) if may_go_on && is_refused => Step::Begin,
        Step::Integrate if !active.learned => Step::Learn { passed: true },
        Step::Block(_) if !active.learned => Step::Learn { passed: false },
        step => step,
    }
}

/// Whether the one attempt in flight is among several, of which none has been chosen.
fn is_a_try(active: &ActiveRound, policy: &Policy, job: JobId) -> bool {
    let (round, wants_several) =
        (&active.round, policy.tries > 1 && !policy.in_place && job != JobId::Interactive);
    let is_unreviewed =
        matches!(&round.attempts[..], [only] if only.judgment.is_none()) && !active.inherited;
    is_unreviewed && active.chosen().is_none() && (wants_several || !round.tries.is_empty())
}

fn work_step(active: &ActiveRound, policy: &Policy) -> Step {
    let Some(attempt) = active.round.attempts.last() else { return Step::Begin };
    if attempt.candidate.is_none() {
        return Step::Execute;
    }
    match (active.reply.status, &active.reply.authority) {
        (ExecutorStatus::Done | ExecutorStatus::AlreadyDone, _) => {}
        (ExecutorStatus::NeedsAuthority, Some(authority)) => {
            return Step::Escalate(Ask::Authority(authority.clone()));
        }
        (ExecutorStatus::Handoff, _) => {
            let contexts = count(active.handoffs.len() + 1, "context");
            return Step::Block(format!("The task is too large: it filled {contexts}. Split it."));
        }
        _ => return Step::Block(format!("The executor gave up: {}", active.reply.summary)),
    }
    match &attempt.gate {
        None => Step::Gate,
        Some(gate) if gate.passed() => review(active, attempt, gate, policy),
        Some(gate) if gate.amendable() && attempt.amendment.is_none() => widen(gate, policy),
        Some(_) => revise(active),
    }
}

fn widen(gate: &GateReport, policy: &Policy) -> Step {
    let subjects = |is_declarable| {
        let findings = gate.findings.iter().filter(move |it| it.is_declarable() == is_declarable);
        findings.map(|it| it.subject.clone())
    };
    let mut asked = Amendment::default();
    asked.owns.extend(subjects(false));
    asked.changes_tests.extend(subjects(true));
    asked.changes_tests.dedup();
    if policy.tests == TestPolicy::Locked && !asked.changes_tests.is_empty() {
        Step::Escalate(Ask::Amendment(asked))
    } else {
        Step::Amend
    }
}

fn review(active: &ActiveRound, attempt: &Attempt, gate: &GateReport, policy: &Policy) -> Step {
    let task = &active.round.task;
    let high_stakes = task.stakes == Stakes::High || !gate.high_stakes.is_empty();
    let Some(judgment) = &attempt.judgment else {
        return if high_stakes && attempt.challenge.is_none() {
            Step::Challenge
        } else if !high_stakes
            && policy.judge == JudgePolicy::WhenNeeded
            && checks_prove(task, gate)
        {
            Step::Integrate
        } else {
            Step::Judge
        };
    };
    let objections = attempt.objections(task);
    match judgment.verdict {
        _ if objections.is_empty() => Step::Integrate,
        Verdict::Blocked => Step::Block(format!("The judge sees no way: {}", digest(&objections))),
        Verdict::Escalate => Step::Escalate(Ask::Question { text: digest(&objections) }),
        _ => revise(active),
    }
}

/// Whether checks that failed before the change, and pass now, stand for every criterion.
fn checks_prove(task: &Task, gate: &GateReport) -> bool {
    let turned: Vec<_> = (gate.checks.iter())
        .filter(|it| it.required && it.at_base == Some(CheckStatus::Failed))
        .map(|it| it.command.as_str())
        .collect();
    let named = |criterion: &String| turned.iter().any(|command| criterion.contains(command));
    !turned.is_empty() && task.criteria.iter().all(named)
}

fn revise(active: &ActiveRound) -> Step {
    let round = &active.round;
    let attempts = round.attempts.len();
    let strikes = strikes(round);
    if strikes >= STRIKES || attempts >= MAX_ATTEMPTS {
        let last = round.attempts.last().map(|it| it.objections(&round.task)).unwrap_or_default();
        Step::Block(format!("Refused after {}: {}", count(attempts, "attempt"), digest(&last)))
    } else if strikes > 1 && active.guidance.as_ref().is_none_or(|(knew, _)| *knew < attempts) {
        Step::Refine
    } else {
        Step::Begin
    }
}

/// How often the most persistent objection to the latest refused attempt has been made.
pub(crate) fn strikes(round: &Round) -> usize {
    let refusals: Vec<_> = (round.attempts.iter())
        .map(|attempt| {
            let mut found = attempt.objections(&round.task);
            // The judge's remarks beside a failed criterion are the same failure, not another.
            if found.iter().any(|it| it.rule == Objection::Criterion) {
                found.retain(|it| it.rule != Objection::Review);
            }
            found
        })
        .filter(|found| !found.is_empty())
        .collect();
    let times = |one: &Finding| {
        let same = |it: &Finding| it.rule == one.rule && it.subject == one.subject;
        refusals.iter().filter(|found| found.iter().any(same)).count()
    };
    refusals.last().into_iter().flatten().map(times).max().unwrap_or(0)
}

/// Findings on one line.
pub(crate) fn digest(findings: &[Finding]) -> String {
    let messages: Vec<_> = findings.iter().map(|it| shorten(&one_line(&it.message), 400)).collect();
    shorten(&messages.join(" | "), 1200)
}

#[cfg(test)]
mod tests {
    use omh_core::{Id, Sha};

    use super::*;

    fn refused_for(subjects: &[&str]) -> ActiveRound {
        let task = Task::new(Id::derived('T', 1), "Work");
        let mut round = Round::new(task, Sha::new("base"), jiff::Timestamp::UNIX_EPOCH);
        for subject in subjects {
            let (mut attempt, mut gate) = (Attempt::default(), GateReport::default());
            gate.findings.push(Finding::new(Objection::TaskCheck, *subject, "it fails"));
            (attempt.candidate, attempt.gate) = (Some(Sha::new("work")), Some(gate));
            round.attempts.push(attempt);
        }
        ActiveRound::new(Id::derived('R', 1), round, None)
    }

    #[test]
    fn the_same_failure_brings_a_diagnosis_and_then_blocks_while_new_ones_go_on() {
        let blocked = |n| Step::Block(format!("Refused after {n} attempts: it fails"));
        let cases: [(&[&str], Step); 6] = [
            (&["a"], Step::Begin),
            (&["a", "a"], Step::Refine),
            (&["a", "a", "a"], blocked(3)),
            (&["a", "b", "c"], Step::Begin),
            (&["a", "b", "a", "b", "a"], blocked(5)),
            (&["a", "b", "c", "d", "e", "f"], blocked(6)),
        ];
        for (subjects, expected) in cases {
            assert_eq!(work_step(&refused_for(subjects), &Policy::default()), expected);
        }
    }
}
