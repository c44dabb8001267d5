//! The sections of a prompt. Each is bounded, and what agents or tools wrote is fenced as data.

use omh_attention::Offer;
use omh_core::text::{code_span, count, fenced, head_and_tail, one_line, shorten};
use omh_core::{
    Ask, CheckResult, CheckStatus, Criterion, Decision, Finding, GateReport, Goal, Provenance,
    Role, Round, Task, TaskState,
};
use omh_project::{Briefing, Evolution, Ledger, Standing};
use omh_validator::{redact, visible};

use crate::Policy;
use crate::policy::MOST_QUESTIONS;

const LONGEST_DATA: usize = 12 * 1024;
const LONGEST_LIST: usize = 20;

pub(crate) fn section(title: &str, body: impl AsRef<str>) -> String {
    match body.as_ref().trim() {
        "" => String::new(),
        body => format!("## {title}\n\n{body}\n\n"),
    }
}

pub(crate) fn data(text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        text => fenced("text", &head_and_tail(&visible(&redact(text)), LONGEST_DATA)) + "\n",
    }
}

pub(crate) fn bullets<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("- {}\n", item.as_ref().replace('\n', "\n  "))).collect()
}

/// The last few of `items`, saying how many came before.
fn latest(mut items: Vec<String>) -> String {
    let earlier = items.len().saturating_sub(LONGEST_LIST);
    items.splice(..earlier, (earlier > 0).then(|| format!("({earlier} more)")));
    bullets(items)
}

fn criteria(criteria: &[Criterion]) -> String {
    bullets(criteria.iter().map(|it| format!("{}: {}", it.id, it.text)))
}

pub(crate) fn project(briefing: &Briefing, role: Role, goal: Option<&Goal>) -> String {
    let only = |wanted: bool, text: &str| if wanted { text } else { "" }.to_owned();
    let roadmap = head_and_tail(&briefing.roadmap, LONGEST_DATA);
    section("The project's core goals", &briefing.core_goals)
        + &section("What counts as evidence here", only(role != Role::Refiner, &briefing.evidence))
        + &section("Its roadmap", only(role == Role::Planner, &roadmap))
        + &section("The goal that the task serves", goal.map_or("", |it| &it.text))
}

pub(crate) fn goal(goal: &Goal) -> String {
    section("The goal", criteria(&goal.acceptance()))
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

pub(crate) fn task(task: &Task) -> String {
    let listed = |label: &str, items: &[String]| match items {
        [] => String::new(),
        items => format!("\n{label}:\n{}", bullets(items.iter().map(|it| format!("`{it}`")))),
    };
    let body = format!("{}\n\nCriteria:\n{}", task.title, criteria(&task.acceptance()))
        + &listed("Its checks, which must pass", &task.checks)
        + &listed("It depends on", &task.reads)
        + &listed("It may change only", &task.owns)
        + &listed("It may change these existing tests", &task.changes_tests);
    section("The task", body)
}

pub(crate) fn person<'a>(said: &[String], decisions: impl Iterator<Item = &'a Decision>) -> String {
    // Work on an approved plan is given the plan, and other work must not take it for its own.
    let decisions =
        decisions.filter(|it| !(it.granted && matches!(it.request.ask, Ask::Plan { .. })));
    let decided = decisions.map(|it| {
        let ask = shorten(&one_line(&it.request.ask.to_string()), 500);
        let word = if it.granted { "Approved" } else { "Denied" };
        format!("{word}: {}. {}", code_span(&ask), it.text.as_deref().unwrap_or_default())
    });
    section("From the person", latest(decided.chain(said.iter().cloned()).collect()))
}

/// Each check's result, with the output of those that failed, or of all if `whole`.
pub(crate) fn checks(checks: &[CheckResult], whole: bool) -> String {
    let describe = |check: &CheckResult| {
        let mut line = format!("{}: {}", code_span(&check.command), check.summary());
        line.extend(check.at_base.map(|status| format!("; before the change it {status}")));
        let output = match check.status {
            CheckStatus::Passed if whole => data(&head_and_tail(&check.output, 1200)),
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

/// Why each attempt was refused: the last in full, with the output of its failed checks.
pub(crate) fn failures(round: &Round) -> String {
    let refused: Vec<_> = round
        .attempts
        .iter()
        .map(|it| (it, it.objections(&round.task)))
        .filter(|it| !it.1.is_empty())
        .collect();
    let Some(((last, objections), earlier)) = refused.split_last() else { return String::new() };
    let earlier = (1..)
        .zip(earlier)
        .map(|(n, (_, found))| format!("Attempt {n}: {}", crate::step::digest(found)));
    let unquoted = |check: &&CheckResult| {
        check.status != CheckStatus::Passed
            && !objections.iter().any(|it| it.message.contains(check.output.trim()))
    };
    let failed: Vec<_> =
        last.gate.iter().flat_map(|it| &it.checks).filter(unquoted).cloned().collect();
    let refusal = last.amendment.as_ref().filter(|it| it.is_empty());
    section("Earlier refusals", data(&bullets(earlier)))
        + &section(
            "Why the last attempt was refused",
            findings(objections)
                + &checks(&failed, false)
                + refusal
                    .map_or("", |_| "The planner did not widen the task, so undo those changes.\n"),
        )
}

/// The objections to the latest refused attempt, with the output that they quote.
pub(crate) fn last_refusal(round: &Round) -> String {
    let mut refusals = round.attempts.iter().rev().map(|it| it.objections(&round.task));
    let cite = |it: &Finding| {
        let place = it.path.as_ref().zip(it.line).map(|(path, line)| format!("{path}:{line} "));
        format!("{}{}\n", place.unwrap_or_default(), it.message)
    };
    refusals.find(|it| !it.is_empty()).iter().flatten().map(cite).collect()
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

fn of_goal<'a>(ledger: &'a Ledger, goal: &'a Goal) -> impl Iterator<Item = &'a Standing> {
    ledger.tasks.iter().filter(|it| it.task.goal.as_ref().is_none_or(|id| *id == goal.id))
}

pub(crate) fn landed(ledger: &Ledger, goal: &Goal) -> String {
    let done = of_goal(ledger, goal).filter(|it| it.state == TaskState::Done).map(|it| &it.task);
    let mut done: Vec<_> = done
        .map(|it| (ledger.task(&it.id).map(|it| &it.last_round), shorten(&it.title, 200)))
        .collect();
    done.sort();
    section("Tasks that are done", data(&latest(done.into_iter().map(|it| it.1).collect())))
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

/// Asks for a task's place in the project's aims, where there are any to choose from.
pub(crate) fn aims(briefing: &Briefing) -> String {
    let asked = [
        (
            &briefing.roadmap,
            "Give as `milestone` the outcome on the roadmap that a task advances, if there is one.",
        ),
        (&briefing.core_goals, "Give as `core_goal` the core goal that a task serves."),
    ];
    asked.iter().filter(|it| !it.0.is_empty()).map(|it| format!("{}\n", it.1)).collect()
}

pub(crate) fn jobs(jobs: usize) -> String {
    let how = format!(
        "Up to {jobs} tasks run at once, where none owns a file that another owns or `reads`. Give \
         at least that many independent tasks if you can, each with narrow `owns`."
    );
    if jobs > 1 { section("Parallel work", how) } else { String::new() }
}

pub(crate) const PLAN_IN_PLACE: &str = "\nThe work is done in place, on a live system, so a task need \
change no file. Give each one `checks` that look at that system, where a command can.\n";

pub(crate) const IN_PLACE: &str = "\nThe work is done in place, on a live system, so the files may not \
show it. Inspect that system with your tools, and change nothing there.\n";

/// Stands in a packet for the command that reaches the advisor, which each machine has elsewhere.
pub(crate) const ASK: &str = "{{omh ask}}";

/// The same for the command that searches the code.
pub(crate) const CONTEXT: &str = "{{omh context}}";

/// What `role` has beyond its working directory.
pub(crate) fn means(policy: &Policy, role: Role) -> String {
    let search =
        format!("`{CONTEXT} \"a name, or what the code does\"` finds code in the project.");
    let ask = format!(
        "For a hard question, `{ASK} \"…\"` reaches a stronger model, at most {MOST_QUESTIONS} times. Allow it minutes."
    );
    let in_place = "This time the directory is the person's own checkout, and the work may lie in a \
                    live system. Touch only what the task needs, and run no git command that changes anything.";
    let tools = "The project's tools are set up, with the packages that it needed before this work. \
                 Whatever you run can write only outside the project.";
    let lines = [
        (tools, !role.writes()),
        (&search, policy.context_command.is_some()),
        (&ask, role.writes() && policy.ask_command.is_some()),
        (in_place, role.writes() && policy.in_place),
    ];
    lines.iter().filter(|it| it.1).map(|it| format!("{}\n", it.0)).collect()
}

/// The documents that a learner may have edited. Those under `.omh/` are not in its tree.
pub(crate) fn documents(documents: &[(&str, String)]) -> String {
    let listed = documents.iter().map(|(path, text)| match path.starts_with(".omh/") {
        true => format!("- {path}:\n{}", data(&head_and_tail(text, 6000))),
        false => format!("- {path}\n"),
    });
    section("Documents to keep current", listed.collect::<String>())
}
