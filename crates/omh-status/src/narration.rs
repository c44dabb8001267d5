//! A run's events in words, the same for the terminal, `omh log --follow` and the dashboard.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use omh_core::text::count;
use omh_core::{
    CheckResult, Event, ExecutorStatus, Fact, Finding, Id, Period, Record, Sha, Verdict,
};
use serde::{Deserialize, Serialize};

use crate::live::{JobStatus, Live, Stage, brief};

const FINDINGS_TOLD: usize = 5;

/// One thing that happened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// Its place in the project's stream. A later line has a higher number.
    pub number: u64,
    /// When it happened.
    pub at: Timestamp,
    /// The round that it belongs to.
    pub round: Option<Id>,
    /// How it is shown.
    pub tone: Tone,
    /// Who acted or what happened, in a word or two.
    pub label: String,
    /// The rest. It may hold an agent's words.
    pub text: String,
}

/// How a line is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    /// A run or a round begins.
    Heading,
    /// Something passed.
    Good,
    /// Something was refused.
    Bad,
    /// A person should know.
    Note,
    /// An ordinary step.
    Plain,
    /// A call or a check begins.
    Start,
    /// What an agent is doing. There can be very many of these.
    Activity,
}

type Told = (Tone, String, String);

fn tell(tone: Tone, label: impl ToString, text: impl Into<String>) -> Vec<Told> {
    vec![(tone, label.to_string(), text.into())]
}

impl Live {
    /// Takes in an event as an observer gets it, and puts it into words.
    pub fn hear(&mut self, event: &Event, round: Option<&Id>) -> Vec<Line> {
        let (now, round) = (Timestamp::now(), self.attribute(event, round));
        let lines = self.narrate(event, round.as_ref(), now);
        self.apply(event, round, now);
        lines
    }

    fn narrate(&self, event: &Event, round: Option<&Id>, at: Timestamp) -> Vec<Line> {
        let line = |round: Option<&Id>, (tone, label, text)| {
            let round = round.cloned();
            Line { number: 0, at, round, tone, label, text }
        };
        match event {
            Event::Stored { records, checkpoint } => (records.iter())
                .flat_map(|record| {
                    let round = matches!(record.fact, Fact::Round(_)).then_some(&record.id);
                    stored(record, checkpoint.as_ref()).into_iter().map(move |it| line(round, it))
                })
                .collect(),
            Event::Waiting { until: None, .. } if self.paused.is_some() => Vec::new(),
            _ => step(event, self.job(round), at).into_iter().map(|it| line(round, it)).collect(),
        }
    }
}

fn step(event: &Event, job: Option<&JobStatus>, now: Timestamp) -> Vec<Told> {
    use Tone::{Activity, Bad, Good, Heading, Note, Plain, Start};
    match event {
        Event::RunStarted { branch, .. } => tell(Heading, "run", format!("started on {branch}")),
        Event::RunEnded { outcome, .. } => {
            tell(if outcome.is_done() { Good } else { Note }, "run", format!("ended {outcome}"))
        }
        Event::RoundStarted { round, .. } | Event::RoundResumed { round } => {
            tell(Heading, "task", &round.task.title)
        }
        Event::RoundAbandoned => {
            tell(Note, "omh", "the task has changed, so its round is given up")
        }
        Event::Said { text } => tell(Note, "you said", brief(text)),
        Event::CallStarted { role, agent, model } => {
            tell(Start, role, format!("starts: {agent} ({model})"))
        }
        Event::Activity { text } => match job.and_then(|it| it.role) {
            Some(role) => tell(Activity, role, brief(text)),
            None if job.is_some_and(|it| it.stage == Stage::Gate) => {
                tell(Start, "gate", brief(text))
            }
            None => tell(Start, "omh", brief(text)),
        },
        Event::AttemptStarted { number, .. } if *number > 1 => {
            tell(Note, "revise", format!("attempt {number}"))
        }
        Event::TryEnded { number } => tell(Note, "tries", format!("try {number} has ended")),
        Event::Chose { number, why } => {
            tell(Note, "tries", brief(&format!("try {number} goes on. {why}")))
        }
        Event::HandedOff { .. } => tell(Note, "handoff", "a fresh context goes on"),
        Event::Executed { cut_short: Some(why), .. } => tell(Bad, "executor", brief(why)),
        Event::Executed { reply, .. } if reply.status == ExecutorStatus::Done => {
            tell(Plain, "claim", format!("done, unverified. {}", brief(&reply.summary)))
        }
        Event::Executed { reply, .. } if reply.status == ExecutorStatus::AlreadyDone => {
            tell(Plain, "claim", format!("already done, unverified. {}", brief(&reply.summary)))
        }
        Event::Gated { report, .. } if !report.passed() => verdict("gate", &report.findings, ""),
        Event::Gated { report, .. } if CheckResult::show_anything(&report.checks) => {
            verdict("gate", &[], &CheckResult::lines(&report.checks))
        }
        Event::Gated { report, .. } => {
            tell(Note, "gate", format!("no evidence: {}", CheckResult::lines(&report.checks)))
        }
        Event::Amended { amendment } if amendment.is_empty() => {
            tell(Bad, "planner", "does not let the task change those files or tests")
        }
        Event::Amended { amendment } => {
            let why = amendment.why.as_ref().map(|it| format!(": {}", brief(it)));
            tell(Note, "planner", format!("the task is widened{}", why.unwrap_or_default()))
        }
        Event::Challenged { findings } => {
            tell(Plain, "challenger", count(findings.len(), "finding"))
        }
        Event::Judged { judgment, .. } => {
            let criteria = job.map(|it| it.criteria.as_slice()).unwrap_or_default();
            let remarks = judgment.remarks.iter().flat_map(|it| tell(Note, "remark", brief(it)));
            let mut told =
                verdict("judge", &judgment.objections(criteria), "every criterion proven");
            told.extend(remarks.take(FINDINGS_TOLD));
            told
        }
        Event::Learned { admitted, refused } => {
            let kept = (*admitted > 0).then(|| tell(Plain, "learned", count(*admitted, "thing")));
            let refused = refused.iter().map(|it| tell(Plain, "not kept", brief(it)));
            kept.into_iter().chain(refused).flatten().collect()
        }
        Event::Refused { findings } => verdict("landing", findings, ""),
        Event::Rebased { conflicts, .. } if !conflicts.is_empty() => {
            tell(Bad, "conflict", format!("with newer work in {}", brief(&conflicts.join(", "))))
        }
        Event::Rebased { .. } => {
            tell(Note, "omh", "the branch moved, so the work is checked again on top of it")
        }
        Event::Waiting { until, why } => {
            let timed = |at| format!("{}.{}", brief(why).trim_end_matches('.'), wait(at, now));
            tell(Note, "wait", until.map_or_else(|| brief(why), timed))
        }
        Event::HostRefused { host, by_check, .. } => {
            let whom = if *by_check { "a check" } else { "an agent" };
            tell(Note, "refused", format!("the host {host}, to {whom}"))
        }
        Event::Denied { role, action } => tell(Note, "denied", format!("to the {role}: {action}")),
        Event::Notice { text } => tell(Note, "note", text),
        _ => Vec::new(),
    }
}

fn stored(record: &Record, checkpoint: Option<&Sha>) -> Vec<Told> {
    match &record.fact {
        Fact::Plan(plan) => {
            plan.tasks.iter().flat_map(|it| tell(Tone::Plain, "planned", &it.title)).collect()
        }
        Fact::Audit(audit) => {
            let subject = audit.milestone.as_ref().map(|it| format!("the milestone \"{it}\""));
            let (subject, ran) = (subject.as_deref(), CheckResult::lines(&audit.checks));
            let proven = format!("{} is proven ({ran})", subject.unwrap_or("the goal"));
            verdict("audit", &audit.findings, &proven)
        }
        Fact::Score(it) => {
            tell(Tone::Note, "scored", format!("{:.2}. {}", it.scores.mean(), brief(&it.reason)))
        }
        Fact::Request(it) => tell(Tone::Note, "asks you", format!("{} ({})", it.ask, it.id)),
        Fact::Round(round) => {
            let attempts = count(round.attempts.len(), "attempt");
            let what = format!("{} ({attempts}, {})", round.task.title, record.id);
            let why = brief(round.reason.as_deref().unwrap_or_default());
            match round.verdict {
                Verdict::Pass if let Some(commit) = checkpoint => {
                    tell(Tone::Good, "landed", format!("{} {what}", commit.short()))
                }
                Verdict::Pass => {
                    tell(Tone::Good, "done", format!("{what}, with nothing to commit"))
                }
                Verdict::Escalate => tell(Tone::Note, "held", format!("{what}: {why}")),
                _ => tell(Tone::Bad, "blocked", format!("{what}: {why}")),
            }
        }
        _ => Vec::new(),
    }
}

fn verdict(who: &str, findings: &[Finding], passed: &str) -> Vec<Told> {
    if findings.is_empty() {
        return tell(Tone::Good, who, format!("pass: {passed}"));
    }
    let refusal = |it: &Finding| tell(Tone::Bad, who, format!("refused: {}", brief(&it.message)));
    findings.iter().take(FINDINGS_TOLD).flat_map(refusal).collect()
}

fn wait(until: Timestamp, now: Timestamp) -> String {
    let seconds = (until.as_second() - now.as_second()).max(1).unsigned_abs();
    let clock = until.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S");
    format!(" Waiting {}, until {clock}.", Period::from(Duration::from_secs(seconds)))
}
