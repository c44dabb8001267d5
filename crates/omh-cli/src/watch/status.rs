//! The dashboard's first screen, as text.

use std::time::Duration;

use jiff::Timestamp;
use omh_app::{JobStatus, Live, RoundSummary, Stage, Status};
use omh_core::text::{count, headline, one_line, shorten};
use omh_core::{Goal, Pending, Period, Sha, TaskState, WorkerStatus};

use super::render::spending;
use crate::render::{compact, cost_so_far, field, some_of, task_line, word};

const LISTED: usize = 15;
const SCORES_LISTED: usize = 8;
const BAR: usize = 20;

pub(super) fn status(status: &Status) -> String {
    let ended = status.outcome.map(|it| format!("; the last run ended {it}"));
    let brief = |goal: &Goal| shorten(headline(&goal.text).0, 200);
    let request = |it: &Pending| {
        let why = it.reason.as_deref().map(|it| format!("\nwhy: {}", shorten(&one_line(it), 600)));
        let task = status.tasks.iter().find(|view| Some(&view.task.id) == it.task.as_ref());
        let task = task.map(|it| format!("\nfor: {}", shorten(&it.task.title, 200)));
        format!("{}  {}{}{}", it.id, it.ask, task.unwrap_or_default(), why.unwrap_or_default())
    };
    let milestones = status.milestones.iter().map(|it| {
        let tasks = format!(" ({} of {})", it.tasks_done, count(it.tasks, "task"));
        let tasks = if it.tasks == 0 { "" } else { &tasks };
        format!("[{}] {}{tasks}", if it.done { 'x' } else { ' ' }, it.title)
    });
    let jobs = status.run.iter().flat_map(|it| &it.jobs);
    let has_jobs = jobs.clone().next().is_some();
    let queued = status.tasks.iter().filter(|it| !has_jobs || it.state != TaskState::Active);
    let sections = [
        field("state", [word(status.state) + &ended.unwrap_or_default()])
            + &field("why", status.obstacle.iter().flat_map(|it| [&it.cause, &it.cure]))
            + &field("branch", &status.branch)
            + &field("remote", &status.unpushed)
            + &field("goal", status.goal.iter().map(brief))
            + &field("proven", status.proven.iter().map(brief))
            + &field("reverted", status.reverted.iter().map(brief))
            + &field("goal cost", &status.goal_cost)
            + &field("plan", status.plan.iter().map(|it| word(it.state)))
            + &field("scores", scores(&status.scores))
            + &field("milestones", some_of(milestones.collect(), LISTED)),
        field("pending", status.pending.iter().map(request))
            + &field("you said", status.messages.iter().map(|it| shorten(&one_line(it), 200))),
        field("now", jobs.map(job_line))
            + &field("workers", workers(status))
            + &field("tasks", some_of(queued.map(task_line).collect(), LISTED)),
        field("rounds", [status.rounds])
            + &field("latest", status.latest.iter().map(round_line))
            + &field("checkpoint", status.checkpoint.iter().map(Sha::short)),
        status.run.iter().map(budget).collect::<String>()
            + &spending(&status.spending)
            + &field("in all", [&status.cost]),
        field("next", [&status.next]),
    ];
    sections.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n")
}

fn workers(status: &Status) -> Vec<String> {
    let line = |it: &WorkerStatus| {
        let doing = if it.doing.is_empty() { "idle".into() } else { it.doing.join("; ") };
        format!("{}  {}", it.name, shorten(&one_line(&doing), 200))
    };
    let expects_some =
        status.run.as_ref().is_some_and(|it| it.workers.is_some() && it.ended.is_none());
    match &status.workers[..] {
        [] if expects_some => vec!["none is there".into()],
        all => some_of(all.iter().map(line).collect(), LISTED),
    }
}

pub(crate) fn job_line(job: &JobStatus) -> String {
    let now = Timestamp::now();
    let title = job.title.as_ref().map(|it| match job.attempt {
        ..=1 => format!("[{}] ", shorten(it, 40)),
        attempt => format!("[{}, attempt {attempt}] ", shorten(it, 40)),
    });
    let actor = match (job.role, job.stage) {
        (Some(role), _) => role.as_str(),
        (None, Stage::Gate) => "gate",
        (None, _) => "omh",
    };
    let doing = match (&job.wait, job.activity.as_ref().or(job.agent.as_ref())) {
        (Some(wait), _) => format!("waits another {}: {}", between(now, wait.until), wait.why),
        (None, Some(doing)) => format!("{actor}, {}: {doing}", between(job.since, now)),
        (None, None) => format!("{actor}, {}", between(job.since, now)),
    };
    title.unwrap_or_default() + &doing
}

fn scores(means: &[f64]) -> Option<String> {
    let latest = &means[means.len().saturating_sub(SCORES_LISTED)..];
    let each: Vec<_> = latest.iter().map(|it| format!("{it:.2}")).collect();
    Some(each.join(" → ")).filter(|it| !it.is_empty())
}

fn round_line(round: &RoundSummary) -> String {
    let word = word(round.state);
    let attempts = count(round.attempts, "attempt");
    format!("{}  {word:<8}  {} ({attempts})", round.id, shorten(&round.title, 100))
}

fn budget(run: &Live) -> String {
    let cost = run.usage.cost_usd.unwrap_or(0.0);
    let dollars = cost_so_far(run).unwrap_or_else(|| "an unknown part".into());
    let tokens = run.usage.input_tokens.saturating_add(run.usage.output_tokens);
    let worked = run.worked();
    let meters = [
        match run.max_cost_usd {
            Some(limit) => meter(cost / limit, &format!("{dollars} of ${limit:.2}")),
            None if run.usage.cost_usd.is_none() => meter(0.0, "no cost reported, and no limit"),
            None => meter(0.0, &format!("{dollars}, with no limit on a subscription")),
        },
        match run.max_rounds {
            Some(limit) => meter(
                f64::from(run.rounds) / f64::from(limit),
                &format!("{} of {}", run.rounds, count(limit as usize, "round")),
            ),
            None => meter(0.0, &format!("{}, with no limit", count(run.rounds as usize, "round"))),
        },
        match run.max_seconds.map(Duration::from_secs) {
            Some(limit) => meter(
                Duration::from(worked).div_duration_f64(limit),
                &format!("{worked} of {}", Period::from(limit)),
            ),
            None => meter(0.0, &format!("{worked}, with no limit")),
        },
        meter(
            tokens as f64 / run.max_tokens as f64,
            &format!("{} of {} tokens", compact(tokens), compact(run.max_tokens)),
        ),
    ];
    let label = if run.daily { "today" } else { "budget" };
    field(if run.ended.is_some() { "last run" } else { label }, meters)
}

fn meter(share: f64, label: &str) -> String {
    let full = ((share * BAR as f64).round() as usize).min(BAR);
    format!("{}{}  {label}", "█".repeat(full), "░".repeat(BAR - full))
}

fn between(from: Timestamp, to: Timestamp) -> Period {
    Duration::from_secs(u64::try_from(to.duration_since(from).as_secs()).unwrap_or(0)).into()
}
