//! The sections on a goal, and how far it has come.

use omh_core::text::{code_span, count, shorten};
use omh_core::{CheckResult, Criterion, Goal, TaskState};
use omh_project::{Evolution, Ledger, Standing};

use super::evidence::{checks, findings};
use super::text::{bullets, criteria, data, latest, section};

pub(crate) fn goal(goal: &Goal) -> String {
    let package = goal.package.iter().map(|it| {
        format!(
            "\nThe person gave it in the package {}, so that is what it is about.",
            code_span(it)
        )
    });
    section("The goal", criteria(&goal.acceptance()) + &package.collect::<String>())
        + &section(
            "Commands that must pass before it is met",
            bullets(goal.checks.iter().map(|it| code_span(it))),
        )
}

/// The goal's `bar`, for a judge whose call is its audit too.
pub(crate) fn goal_too(bar: &[Criterion], results: &[CheckResult]) -> String {
    let how = "This one task is meant to meet the whole goal, so no auditor follows you: if you pass \
               these criteria too, the person is told that it is done. Look for each in the project \
               as it now is. If one fails and this task can put it right, the verdict is `revise`; \
               if it needs other work, pass the change and fail that criterion. Give `text`.";
    let required: Vec<_> = results.iter().filter(|it| it.required).cloned().collect();
    section(
        "The goal's own criteria",
        format!("{how}\n\n{}\n{}", criteria(bar), checks(&required, true)),
    )
}

fn of_goal<'a>(ledger: &'a Ledger, goal: &'a Goal) -> impl Iterator<Item = &'a Standing> {
    ledger.tasks.iter().filter(|it| it.task.goal.as_ref().is_none_or(|id| *id == goal.id))
}

pub(crate) fn landed(ledger: &Ledger, goal: &Goal) -> String {
    let done = of_goal(ledger, goal).filter(|it| it.state == TaskState::Done).map(|it| &it.task);
    let mut done: Vec<_> = done
        .map(|it| (ledger.task(&it.id).map(|it| &it.last_round), shorten(&it.title, 200)))
        .collect();
    done.sort();
    section(
        "Tasks that are done, each in a commit of its own",
        data(&latest(done.into_iter().map(|it| it.1).collect())),
    )
}

pub(crate) fn progress(ledger: &Ledger, goal: &Goal) -> String {
    let open = of_goal(ledger, goal).filter(|it| it.state.is_open());
    let open = open.map(|it| {
        let reason = shorten(it.reason.as_deref().unwrap_or_default(), 500);
        format!("{} [{}] {}: {reason}", it.task.id, it.state, shorten(&it.task.title, 200))
    });
    let audit = ledger.audit.iter().filter(|it| it.goal == goal.id);
    landed(ledger, goal)
        + &section("Tasks that are not done", data(&latest(open.collect())))
        + &section(
            "What the last audit found missing",
            audit.map(|it| findings(&it.findings)).collect::<String>(),
        )
}

/// What earlier approaches came to, and for a goal that evolves, the advice and the scores.
pub(crate) fn course(ledger: &Ledger) -> String {
    let tried = ledger.strategies.iter().filter(|it| it.attempts > 0).rev().take(6).map(|it| {
        let failure =
            it.failure.as_ref().map(|it| format!(" Last failure: {it}")).unwrap_or_default();
        let (tasks, attempts) = (count(it.tasks.len(), "task"), count(it.attempts, "attempt"));
        format!(
            "{}: {} of {tasks} landed, in {attempts}.{failure}",
            shorten(&it.text, 160),
            it.landed
        )
    });
    let advice = ledger.evolution.iter().flat_map(|it| it.advice.iter().flatten());
    section("Approaches so far, latest first; repeat none that failed", data(&bullets(tried)))
        + &section("What specialists advised", advice.map(|it| data(it)).collect::<String>())
        + &ledger.evolution.as_ref().map(scores).unwrap_or_default()
}

pub(crate) fn scores(evolution: &Evolution) -> String {
    let rounds = evolution.scores.iter().map(|it| {
        let scores = it.scores.dimensions().map(|(name, score)| format!("{name} {score:.2}"));
        let next = it.next.as_ref().map(|it| format!("; then: {}", shorten(&it.text, 200)));
        scores.join(", ") + &next.unwrap_or_default()
    });
    section("Scores so far, oldest first", data(&latest(rounds.collect())))
}
