//! Results as text for people.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use omh_app::{Banner, CiCheck, Cleaned, Closeout, InitMode, InitReport, Live, TaskView};
use omh_attention::Retrieval;
use omh_core::text::{count, one_line, shorten};
use omh_core::{Sha, Task};
use omh_engine::RunReport;
use serde::Serialize;

pub(crate) const FILES_SHOWN: usize = 12;
const IN_PLACE: &str = "the executor changes your checkout and the live system before anything is\nverified, and omh undoes nothing that it refuses";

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

pub(crate) fn some_of(mut items: Vec<String>, limit: usize) -> Vec<String> {
    if items.len() > limit {
        let more = items.split_off(limit).len();
        items.push(format!("and {more} more"));
    }
    items
}

pub(crate) fn checks(commands: &[String]) -> String {
    let none = "none found, so only each task's own checks and the judge verify the work (`omh init --check CMD` names one)";
    field("checks", commands.iter().map(String::as_str).chain(commands.is_empty().then_some(none)))
}

/// What "proven" will say of the project's CI.
fn ci(all: &[CiCheck]) -> String {
    const SHOWN: usize = 8;
    let runs = all
        .iter()
        .filter(|it| it.runs_as.is_some())
        .map(|it| format!("`{}`", shorten(&it.command, 60)));
    let left_out = all.iter().filter_map(|it| {
        Some(format!("`{}` ({}): {}", shorten(&it.command, 60), it.source, it.left_out.as_ref()?))
    });
    let mut left_out: Vec<_> = left_out.collect();
    if left_out.len() > SHOWN {
        let more = left_out.split_off(SHOWN).len();
        left_out.push(format!("and {more} more, which `omh doctor` lists"));
    }
    field("from CI", some_of(runs.collect(), SHOWN)) + &field("leaves out", left_out)
}

pub(crate) fn clock(at: Timestamp) -> String {
    at.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub(crate) fn banner(banner: &Banner) -> String {
    let budget = &banner.budget;
    let beyond = if banner.estimated && !budget.counts_plan { " beyond your plan" } else { "" };
    let cost = budget.cost_usd.map_or("no cost limit".into(), |it| format!("${it}{beyond}"));
    let mut models: Vec<(&String, Vec<&str>)> = Vec::new();
    for (role, model) in &banner.models {
        match models.iter_mut().find(|it| it.0 == model) {
            Some((_, roles)) => roles.push(role.as_str()),
            None => models.push((model, vec![role.as_str()])),
        }
    }
    let unconfined = "off: roles and checks have all your rights";
    let gaps = (!banner.gaps.is_empty()).then(|| format!("but {}", banner.gaps.join(";\n")));
    let withheld = (!banner.withheld.is_empty()).then(|| {
        format!(
            "{}\n(an agent still gets its own key; --allow-env NAME passes one on)",
            banner.withheld.join(", ")
        )
    });
    let unapproved =
        banner.unapproved.iter().map(|it| format!("`omh approve {}` to {}", it.id, it.ask));
    let unseen = (!banner.uncommitted.is_empty()).then(|| {
        format!(
            "agents will not see: {}",
            some_of(banner.uncommitted.clone(), FILES_SHOWN).join(", ")
        )
    });
    field(
        "goal",
        [banner.goal.as_ref().map_or("none; working through the queue".into(), |it| {
            shorten(
                &one_line(if it.issue.is_some() {
                    omh_core::text::headline(&it.text).0
                } else {
                    &it.text
                }),
                200,
            )
        })],
    ) + &field("package", &banner.package)
        + &field("branch", [&banner.branch])
        + &field(
            "budget",
            [format!(
                "{}, {}, {cost}, {} tokens{}",
                budget.rounds.map_or("no round limit".into(), |it| count(it as usize, "round")),
                if budget.open_ended {
                    format!("{} with no cost reported", budget.time)
                } else {
                    budget.time.to_string()
                },
                compact(budget.tokens),
                if budget.daily { ", each day" } else { "" }
            )],
        )
        + &field("jobs", Some(banner.jobs).filter(|it| *it > 1))
        + &field(
            "workers",
            banner
                .workers
                .iter()
                .map(|it| format!("make the attempts and run the checks, through {it}")),
        )
        + &field("in place", banner.in_place.then_some(IN_PLACE))
        + &field("agent", &banner.agents)
        + &field(
            "models",
            models.iter().map(|(model, roles)| format!("{model}: {}", roles.join(", "))),
        )
        + &checks(&banner.checks)
        + &ci(&banner.ci)
        + &field("goal checks", banner.goal.iter().flat_map(|it| &it.checks))
        + &field(
            "confinement",
            [banner.confinement.as_deref().unwrap_or(unconfined)]
                .into_iter()
                .chain(gaps.as_deref()),
        )
        + &field("withheld", withheld)
        + &field("unapproved", unapproved)
        + &field("uncommitted", unseen)
}

/// What `run` has cost so far in brief, where any of that is known.
pub(crate) fn cost_so_far(run: &Live) -> Option<String> {
    let mark = if run.estimated || run.usage.estimated { "~" } else { "" };

    run.usage.cost_usd.map(|it| format!("{mark}{}", omh_core::text::dollars(it)))
}

/// A number that may run to millions, as in `2.4M`.
pub(crate) fn compact(number: u64) -> String {
    if number < 1_000_000 {
        number.to_string()
    } else {
        format!("{}M", (number / 100_000) as f64 / 10.0)
    }
}

pub(crate) fn report(report: &RunReport) -> String {
    let worded = if report.reply == report.summary {
        String::new()
    } else {
        format!("{}\n\n", report.reply)
    };
    let tokens = compact(report.usage.input_tokens.saturating_add(report.usage.output_tokens));
    let cost = report.usage.cost_text();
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
        (_, false) => format!("omh is already set up in {path}, with these settings."),
    };
    let next = match report.tasks {
        0 => "`omh run \"a goal\"`".to_owned(),
        tasks => format!("`omh run` works on the queue of {}", count(tasks, "task")),
    };
    format!("{headline}\n")
        + &field("agent", &report.agent)
        + &checks(&report.checks)
        + &ci(&report.ci)
        + &field("set-up", &report.setup)
        + &field("next", [next])
}

fn task_state(view: &TaskView) -> &str {
    match (view.interrupted, view.reverted) {
        (true, _) => "interrupted",
        (_, true) => "reverted",
        _ => view.state.as_str(),
    }
}

pub(crate) fn task_line(view: &TaskView) -> String {
    let reason = view.reason.as_ref().map(|it| format!(" ({})", shorten(&one_line(it), 160)));
    format!(
        "{}  {:<8}  {}{}",
        view.task.id,
        task_state(view),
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

pub(crate) fn spec(task: &Task) -> String {
    field("task", [format!("{}  {}", task.id, task.title)])
        + &field(
            "kind",
            [format!("{}, {} priority, {} stakes", task.category, task.priority, task.stakes)],
        )
        + &field("milestone", &task.milestone)
        + &field("core goal", &task.core_goal)
        + &field("criteria", task.acceptance().iter().map(|it| format!("{}: {}", it.id, it.text)))
        + &field("details", &task.details)
        + &field("notes", &task.notes)
        + &field("checks", &task.checks)
        + &field("owns", &task.owns)
        + &field("may change", &task.changes_tests)
        + &field("after", &task.after)
        + &field("needs", &task.authority)
}

pub(crate) fn task(view: &TaskView) -> String {
    spec(&view.task)
        + &field("state", [task_state(view)])
        + &field("why", &view.reason)
        + &field("last round", &view.last_round)
        + &field("cost so far", &view.cost)
        + &field("next", [&view.next])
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
        + &field("pushed to", &closeout.remote)
        + &field("blocked by", closeout.blockers.iter().map(|it| &it.cause))
        + &field("left alone", some_of(closeout.excluded.clone(), FILES_SHOWN))
        + &field("next", [&closeout.next])
}

pub(crate) fn cleaned(freed: &Cleaned) -> String {
    format!(
        "Freed {} and {}. The work of open tasks is kept.",
        indicatif::HumanBytes(freed.bytes),
        count(freed.refs, "ref")
    )
}
