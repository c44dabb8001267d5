//! A run as it happens, on stderr: a live line on a terminal, and plain lines anywhere else.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anstyle::Style;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use jiff::Timestamp;
use omh_app::Banner;
use omh_core::text::{count, one_line, shorten};
use omh_core::{Event, ExecutorStatus, Fact, Finding, Period, Record, Sha, Task, Usage, Verdict};
use omh_engine::Observer;
use omh_validator::visible;

use crate::output::{BAD, DIM, GOOD, NOTE};
use crate::render;

/// In a log file, what an agent is doing is worth a line this often.
const ACTIVITY_EVERY: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(crate) struct Progress(Arc<Mutex<Screen>>);

struct Screen {
    live: Option<ProgressBar>,
    /// What the live line counts down to.
    until: Arc<Mutex<Option<Timestamp>>>,
    started: Instant,
    last_line: Instant,
    usage: Usage,
    estimated: bool,
    task: Option<Task>,
    actor: String,
}

impl Progress {
    pub(crate) fn new() -> Self {
        let now = Instant::now();
        let (until, usage, actor) = Default::default();
        let screen = Screen {
            live: None,
            until,
            started: now,
            last_line: now,
            usage,
            estimated: false,
            task: None,
            actor,
        };
        Self(Arc::new(Mutex::new(screen)))
    }

    pub(crate) fn observer(&self) -> Observer {
        let progress = self.clone();
        Arc::new(move |event, _| progress.screen().show(event))
    }

    pub(crate) fn begin(&self, banner: &Banner) {
        let mut screen = self.screen();
        screen.estimated = banner.estimated;
        let _ = writeln!(anstream::stderr(), "{}", visible(&render::banner(banner)));
        if std::io::stderr().is_terminal() {
            let until = screen.until.clone();
            let countdown = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
                let _ = until
                    .lock()
                    .ok()
                    .and_then(|it| *it)
                    .map(|at| write!(out, "{} left: ", left(at)));
            };
            let style = ProgressStyle::with_template(
                "{spinner} {elapsed_precise} {prefix} {countdown}{wide_msg}",
            );
            let style = style
                .unwrap_or_else(|_| ProgressStyle::default_spinner())
                .with_key("countdown", countdown);
            let live = ProgressBar::new_spinner().with_style(style);
            live.enable_steady_tick(Duration::from_millis(120));
            screen.live = Some(live);
        }
    }

    pub(crate) fn end(&self) {
        self.screen().live.take().inspect(|live| live.finish_and_clear());
        let _ = writeln!(anstream::stderr());
    }

    fn screen(&self) -> std::sync::MutexGuard<'_, Screen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Screen {
    fn show(&mut self, event: &Event) {
        let until = if let Event::Waiting { until, .. } = event { *until } else { None };
        self.until.lock().into_iter().for_each(|mut it| *it = until);
        match event {
            Event::RoundStarted { round, .. } | Event::RoundResumed { round } => {
                self.task = Some(round.task.clone());
                self.line(Style::new().bold(), "task", &round.task.title);
            }
            Event::CallStarted { role, agent, model } => {
                self.actor = role.to_string();
                self.doing(&format!("{agent} ({model})"), true);
            }
            Event::CallEnded { .. } => self.actor = "omh".into(),
            Event::Activity { text } => {
                self.doing(text, text.starts_with("running") && self.actor == "omh")
            }
            Event::Spent { usage } => self.usage = *usage,
            Event::AttemptStarted { number } if *number > 1 => {
                self.line(NOTE, "revise", &format!("attempt {number}"))
            }
            Event::HandedOff { .. } => self.line(NOTE, "handoff", "a fresh context goes on"),
            Event::Executed { cut_short: Some(why), .. } => self.line(BAD, "executor", &brief(why)),
            Event::Executed { reply, .. } if reply.status == ExecutorStatus::Done => {
                self.line(DIM, "claim", &format!("done, unverified. {}", brief(&reply.summary)));
            }
            Event::Gated { report, .. } => {
                self.verdict("gate", &report.findings, &count(report.checks.len(), "check"))
            }
            Event::Amended { amendment } if amendment.is_empty() => {
                self.line(BAD, "planner", "the task is not widened")
            }
            Event::Amended { .. } => {
                self.line(NOTE, "planner", "the task is widened, and its stakes are now high")
            }
            Event::Challenged { findings } => {
                self.line(DIM, "challenger", &count(findings.len(), "finding"))
            }
            Event::Judged { judgment } => {
                let criteria = self.task.as_ref().map(Task::acceptance).unwrap_or_default();
                self.verdict("judge", &judgment.objections(&criteria), "every criterion proven");
            }
            Event::Learned { admitted, refused } => {
                if *admitted > 0 {
                    self.line(DIM, "learned", &count(*admitted, "thing"));
                }
                refused.iter().for_each(|it| self.line(DIM, "not kept", &brief(it)));
            }
            Event::Rebased { .. } => self.line(
                NOTE,
                "omh",
                "the branch moved, so the work is checked again on top of it",
            ),
            Event::Stored { records, checkpoint } => {
                records.iter().for_each(|it| self.stored(it, checkpoint.as_ref()))
            }
            Event::Waiting { until, why } => {
                let resume =
                    until.map(|at| format!(" Waiting {}, until {}.", left(at), render::clock(at)));
                self.line(NOTE, "wait", &format!("{}{}", brief(why), resume.unwrap_or_default()));
                self.live
                    .iter()
                    .for_each(|live| live.set_message(visible(&brief(why)).into_owned()));
            }
            Event::Denied { role, action } => {
                self.line(NOTE, "denied", &format!("to the {role}: {action}"))
            }
            Event::Notice { text } => self.line(NOTE, "note", text),
            _ => {}
        }
        if let Some(live) = &self.live {
            let title =
                self.task.as_ref().map(|it| format!(" [{}]", shorten(&visible(&it.title), 30)));
            live.set_prefix(format!("{}{}", self.cost(), title.unwrap_or_default()));
        }
    }

    fn stored(&mut self, record: &Record, checkpoint: Option<&Sha>) {
        match &record.fact {
            Fact::Plan(plan) => {
                plan.tasks.iter().for_each(|task| self.line(DIM, "planned", &task.title))
            }
            Fact::Audit(audit) => self.verdict("audit", &audit.findings, "the goal is proven"),
            Fact::Request(pending) => {
                self.line(NOTE, "asks you", &format!("{} ({})", pending.ask, pending.id))
            }
            Fact::Round(round) => {
                self.task = None;
                let what = format!(
                    "{} ({}, {})",
                    round.task.title,
                    count(round.attempts.len(), "attempt"),
                    record.id
                );
                match (round.verdict, checkpoint) {
                    (Verdict::Pass, at) => {
                        self.line(GOOD, "landed", &format!("{} {what}", at.map_or("-", Sha::short)))
                    }
                    _ => self.line(
                        BAD,
                        "blocked",
                        &format!("{what}: {}", brief(round.reason.as_deref().unwrap_or_default())),
                    ),
                }
            }
            _ => {}
        }
    }

    fn verdict(&mut self, who: &str, findings: &[Finding], passed: &str) {
        if findings.is_empty() {
            self.line(GOOD, who, &format!("pass: {passed}"));
        }
        findings
            .iter()
            .take(5)
            .for_each(|it| self.line(BAD, who, &format!("refused: {}", brief(&it.message))));
    }

    fn doing(&mut self, text: &str, worth_a_line: bool) {
        let actor = if self.actor.is_empty() { "omh".to_owned() } else { self.actor.clone() };
        match &self.live {
            Some(live) => live.set_message(format!("{actor}: {}", visible(&brief(text)))),
            None if worth_a_line
                || self.actor.is_empty()
                || self.last_line.elapsed() > ACTIVITY_EVERY =>
            {
                self.line(DIM, &actor, &brief(text));
            }
            None => {}
        }
    }

    fn line(&mut self, style: Style, label: &str, text: &str) {
        self.last_line = Instant::now();
        let seconds = self.started.elapsed().as_secs();
        let clock = format!(
            "{}:{:02}:{:02} {}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            self.cost()
        );
        let text = visible(text.trim_end()).replace('\n', "\n    ");
        let write = || {
            writeln!(anstream::stderr(), "{DIM}{clock}{DIM:#} {style}{label:>10}{style:#}  {text}")
        };
        // A closed terminal is no reason to give up the night's work.
        let _ = self.live.as_ref().map_or_else(write, |live| live.suspend(write));
    }

    fn cost(&self) -> String {
        format!(
            "{}${:.2}",
            if self.estimated { "~" } else { "" },
            self.usage.cost_usd.unwrap_or(0.0)
        )
    }
}

fn brief(text: &str) -> String {
    shorten(&one_line(text), 220)
}

fn left(until: Timestamp) -> Period {
    Duration::from_secs((until.as_second() - Timestamp::now().as_second()).max(1).unsigned_abs())
        .into()
}
