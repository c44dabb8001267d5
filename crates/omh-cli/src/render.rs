//! Results as text for people.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use omh_app::{
    Banner, Cleaned, Closeout, Diagnosis, InitMode, InitReport, RoundDetail, RoundSummary, Status,
    TaskView,
};
use omh_attention::Retrieval;
use omh_core::text::{count, one_line, shorten};
use omh_core::{Attempt, CheckStatus, ContextItem, ContextManifest, Sha, Spending, Task};
use omh_engine::RunReport;
use serde::Serialize;

const FILES_SHOWN: usize = 12;
const TASKS_SHOWN: usize = 15;

/// A label and its values, one to a line. With no value there is no line.
pub(crate) fn field<T: ToString>(label: &str, values: impl IntoIterator<Item = T>) -> String {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    let line = |(label, value): (&str, T)| {
        format!("{label:<12}{}\n", value.to_string().trim_end().replace('\n', "\n            "))
    };
    labels.zip(values).map(line).collect()
}

/// An enum's value as JSON spells it.
pub(crate) fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

fn some_of(mut items: Vec<String>, limit: usize) -> Vec<String> {
    if items.len() > limit {
        let more = items.split_off(limit).len();
        items.push(format!("and {more} more"));
    }
    items
}

fn checks(commands: &[String]) -> String {
    let none = "none found, so only each task's own checks and the judge verify the work (`omh init --check CMD` names one)";
    field("checks", commands.iter().map(String::as_str).chain(commands.is_empty().then_some(none)))
}

pub(crate) fn clock(at: Timestamp) -> String {
    at.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub(crate) fn banner(banner: &Banner) -> String {
    let budget = &banner.budget;
    let cost =
        budget.cost_usd.map_or("no cost limit on a subscription".into(), |it| format!("${it}"));
    let mut models: Vec<(&String, Vec<&str>)> = Vec::new();
    for (role, model) in &banner.models {
        match models.iter_mut().find(|it| it.0 == model) {
            Some((_, roles)) => roles.push(role.as_str()),
            None => models.push((model, vec![role.as_str()])),
        }
    }
    let unconfined =
        "none on this system: a role that oversteps is found afterwards, not prevented";
    let unseen = (!banner.uncommitted.is_empty()).then(|| {
        format!(
            "agents will not see: {}",
            some_of(banner.uncommitted.clone(), FILES_SHOWN).join(", ")
        )
    });
    field(
        "goal",
        [banner.goal.as_ref().map_or("none; working through the queue".into(), |it| {
            shorten(&one_line(&it.text), 200)
        })],
    ) + &field("branch", [&banner.branch])
        + &field(
            "budget",
            [format!(
                "{}, {}, {cost}, {} tokens",
                count(budget.rounds as usize, "round"),
                budget.time,
                budget.tokens
            )],
        )
        + &field("agent", &banner.agents)
        + &field(
            "models",
            models.iter().map(|(model, roles)| format!("{model}: {}", roles.join(", "))),
        )
        + &checks(&banner.checks)
        + &field("goal checks", banner.goal.iter().flat_map(|it| &it.checks))
        + &field("confinement", [banner.confinement.as_deref().unwrap_or(unconfined)])
        + &field("uncommitted", unseen)
}

pub(crate) fn report(report: &RunReport) -> String {
    let worded = if report.reply == report.summary {
        String::new()
    } else {
        format!("{}\n\n", report.reply)
    };
    let tokens = report.usage.input_tokens.saturating_add(report.usage.output_tokens);
    let cost = report.usage.cost_usd.map_or("no cost reported".into(), |it| format!("${it:.2}"));
    let totals = format!(
        "{}: {}, {cost}, {tokens} tokens",
        report.outcome,
        count(report.rounds as usize, "round")
    );
    format!(
        "{worded}{}\n\n{}{}",
        report.summary,
        field("outcome", [totals]),
        field("next", [&report.next])
    )
}

pub(crate) fn init(report: &InitReport) -> String {
    let (path, at) = (report.path.display(), report.checkpoint.as_ref().map_or("", Sha::short));
    let headline = match (report.mode, report.committed) {
        (InitMode::Setup, true) => {
            format!("omh is set up in {path}, in commit {at} on {}.", report.branch)
        }
        (InitMode::Setup, false) => format!("omh is set up in {path}; nothing was committed."),
        (_, true) => format!("omh's files in {path} are updated, in commit {at}."),
        (_, false) => format!("omh is already set up in {path}."),
    };
    let next = match report.tasks {
        0 => "`omh run \"a goal\"`".to_owned(),
        tasks => format!("`omh run` works on the queue of {}", count(tasks, "task")),
    };
    format!("{headline}\n")
        + &field("agent", &report.agent)
        + &checks(&report.checks)
        + &field("set-up", &report.setup)
        + &field("next", [next])
}

fn task_line(view: &TaskView) -> String {
    let reason = view.reason.as_ref().map(|it| format!(" ({})", shorten(&one_line(it), 160)));
    format!(
        "{}  {:<8}  {}{}",
        view.task.id,
        view.state,
        view.task.title,
        reason.unwrap_or_default()
    )
}

pub(crate) fn tasks(tasks: &[TaskView]) -> String {
    if tasks.is_empty() {
        "No tasks.".into()
    } else {
        tasks.iter().map(|it| task_line(it) + "\n").collect()
    }
}

fn spec(task: &Task) -> String {
    field("task", [format!("{}  {}", task.id, task.title)])
        + &field(
            "kind",
            [format!("{}, {} priority, {} stakes", task.category, task.priority, task.stakes)],
        )
        + &field("criteria", task.acceptance().iter().map(|it| format!("{}: {}", it.id, it.text)))
        + &field("checks", &task.checks)
        + &field("owns", &task.owns)
        + &field("may change", &task.changes_tests)
        + &field("after", &task.after)
        + &field("needs", &task.authority)
}

pub(crate) fn task(view: &TaskView) -> String {
    spec(&view.task)
        + &field("state", [view.state])
        + &field("why", &view.reason)
        + &field("last round", &view.last_round)
}

fn spending(spending: &Spending) -> String {
    let used = spending.iter().filter(|(_, it)| **it != Default::default());
    field(
        "spent",
        used.map(|(role, it)| {
            let cost = it.cost_usd.map_or("no cost reported".into(), |it| format!("${it:.2}"));
            format!("{role:<10} {cost}, {} tokens in, {} out", it.input_tokens, it.output_tokens)
        }),
    )
}

pub(crate) fn status(status: &Status) -> String {
    let detail = status
        .role
        .map(|it| format!(" ({it})"))
        .or(status.outcome.map(|it| format!("; the last run ended {it}")));
    field("state", [word(status.state) + &detail.unwrap_or_default()])
        + &field("branch", &status.branch)
        + &field("goal", status.goal.iter().map(|it| shorten(&one_line(&it.text), 200)))
        + &field("rounds", [status.rounds])
        + &field("checkpoint", status.checkpoint.iter().map(Sha::short))
        + &field("tasks", some_of(status.tasks.iter().map(task_line).collect(), TASKS_SHOWN))
        + &field("pending", status.pending.iter().map(|it| format!("{}  {}", it.id, it.ask)))
        + &spending(&status.spending)
        + &field("next", [&status.next])
}

pub(crate) fn log(rounds: &[RoundSummary]) -> String {
    let line = |it: &RoundSummary| {
        let at = it.checkpoint.as_ref().map_or("", Sha::short);
        format!(
            "{}  {}  {:<8} {at:<8}  {} ({})\n",
            it.id,
            clock(it.at),
            it.verdict,
            it.title,
            count(it.attempts, "attempt")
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
        + &field("why", &summary.reason)
        + &field("checkpoint", &summary.checkpoint)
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
        format!("{} {}{before}\n{output}", it.command, it.status)
    });
    let widened = attempt.amendment.iter().flat_map(|it| it.owns.iter().chain(&it.changes_tests));
    let judged = attempt.judgment.iter().flat_map(|it| {
        let criteria =
            it.criteria.iter().map(|it| format!("{} {}: {}", it.id, it.status, it.evidence));
        std::iter::once(it.verdict.to_string()).chain(criteria).chain(it.findings.iter().cloned())
    });
    field("candidate", &attempt.candidate)
        + &field("files", some_of(gate.files.clone(), FILES_SHOWN))
        + &field("checks", checks)
        + &field("refused", gate.findings.iter().map(|it| format!("[{}] {}", it.rule, it.message)))
        + &field("notes", &gate.notes)
        + &field("widened to", widened)
        + &field("challenger", attempt.challenge.iter().flatten())
        + &field("judge", judged)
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

pub(crate) fn retrieval(found: &Retrieval) -> String {
    let spans = found.items.iter().flat_map(|item| {
        item.spans.iter().map(move |span| {
            let lines: String = (span.start..)
                .zip(span.text.lines())
                .map(|(number, line)| format!("{number:>6}  {line}\n"))
                .collect();
            format!("{}:{}-{}  ({})\n{lines}\n", item.path, span.start, span.end, item.reason)
        })
    });
    let total = format!(
        "{}, {} tokens, by {}",
        count(found.items.len(), "file"),
        found.tokens,
        found.strategy
    );
    spans.collect::<String>() + &total
}

pub(crate) fn closeout(closeout: &Closeout) -> String {
    field("receipt", [word(closeout.receipt)])
        + &field("branch", &closeout.branch)
        + &field("checkpoint", &closeout.checkpoint)
        + &field("blocked by", closeout.blockers.iter().map(|it| &it.cause))
        + &field("left alone", some_of(closeout.excluded.clone(), FILES_SHOWN))
        + &field("next", [&closeout.next])
}

pub(crate) fn doctor(lines: &[Diagnosis]) -> String {
    let line = |it: &Diagnosis| {
        let cure = it.cure.iter().map(|it| format!("\n{it}")).collect::<String>();
        format!(
            "{:<5} {}\n",
            word(it.status),
            format!("{}: {}{cure}", it.name, it.detail.trim_end()).replace('\n', "\n      ")
        )
    };
    lines.iter().map(line).collect()
}

pub(crate) fn cleaned(freed: &Cleaned) -> String {
    format!(
        "Freed {} and {}. The work of open tasks is kept.",
        indicatif::HumanBytes(freed.bytes),
        count(freed.refs, "ref")
    )
}
