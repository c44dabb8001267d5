//! A run as an onlooker sees it: the fold of its events.

use std::time::Duration;

use jiff::Timestamp;
use omh_core::day::day;
use omh_core::text::{one_line, shorten};
use omh_core::{Criterion, Event, Fact, Id, Period, Role, Round, Usage, WorkerStatus};
use serde::{Deserialize, Serialize};

use crate::banner::Banner;

/// What a run is doing, and how much of its budget it has used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Live {
    /// When it started, or when its daily budget was last renewed.
    pub started: Timestamp,
    /// When it ended, or was last heard of before it was killed.
    pub ended: Option<Timestamp>,
    /// Its limit of rounds, if it has one.
    pub max_rounds: Option<u32>,
    /// Its limit of US dollars, if it has one.
    pub max_cost_usd: Option<f64>,
    /// Its limit of time in seconds, which pauses do not count towards, if it has one.
    pub max_seconds: Option<u64>,
    /// Its limit of tokens.
    pub max_tokens: u64,
    /// Whether those limits are for each day, in UTC.
    pub daily: bool,
    /// Whether costs are estimates, since a subscription pays.
    pub estimated: bool,
    /// What it has consumed. With a daily budget, a status has here what all runs have today.
    pub usage: Usage,
    /// How many rounds it has finished.
    pub rounds: u32,
    /// When the present pause, or wait for work, began.
    pub paused: Option<Timestamp>,
    /// The length of the pauses before that.
    pub paused_seconds: u64,
    /// What is in flight.
    #[serde(rename = "lanes")]
    pub jobs: Vec<JobStatus>,
    /// The workers that are there, if the run sends its work to workers.
    pub workers: Option<Vec<WorkerStatus>>,
}

/// A round in flight, or a role that works between rounds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobStatus {
    /// The round.
    pub round: Option<Id>,
    /// Its task's title.
    pub title: Option<String>,
    /// Its attempt, from 1.
    pub attempt: u32,
    /// How far the attempt has come.
    pub stage: Stage,
    /// The role that is being called.
    pub role: Option<Role>,
    /// The agent and model that play it.
    #[serde(rename = "player")]
    pub agent: Option<String>,
    /// When the present call or step began.
    pub since: Timestamp,
    /// What the agent or a check last did.
    pub activity: Option<String>,
    /// Why nothing happens for now.
    pub wait: Option<Wait>,
    #[serde(skip)]
    pub(crate) criteria: Vec<Criterion>,
}

/// How far an attempt has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// Its slot and its guidance are made ready.
    #[default]
    Prepare,
    /// The executor works.
    Execute,
    /// omh runs the checks.
    Gate,
    /// The challenger and the judge look at it.
    Review,
    /// What it taught is kept, and it is committed.
    Land,
}

/// A wait for an agent that is rate-limited or down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// When the run goes on.
    pub until: Timestamp,
    /// What the agent said.
    pub why: String,
}

impl Live {
    /// The run that `banner` announces, as it starts.
    pub fn new(banner: &Banner) -> Self {
        Self {
            started: Timestamp::now(),
            max_rounds: banner.budget.rounds,
            max_cost_usd: banner.budget.cost_usd,
            max_seconds: (!banner.budget.open_ended)
                .then(|| Duration::from(banner.budget.time).as_secs()),
            max_tokens: banner.budget.tokens,
            daily: banner.budget.daily,
            estimated: banner.estimated,
            workers: banner.workers.as_ref().map(|_| Vec::new()),
            ..Self::default()
        }
    }

    /// The time that has counted towards its budget.
    pub fn worked(&self) -> Period {
        let until = self.paused.or(self.ended).unwrap_or_else(Timestamp::now);
        let seconds = seconds(self.started, until).saturating_sub(self.paused_seconds);
        Duration::from_secs(seconds).into()
    }

    pub(crate) fn job(&self, round: Option<&Id>) -> Option<&JobStatus> {
        self.jobs.iter().find(|it| it.round.as_ref() == round)
    }

    /// An event that names no round belongs to the only one that it can belong to.
    pub(crate) fn attribute(&self, event: &Event, round: Option<&Id>) -> Option<Id> {
        let is_of_a_round = matches!(event, Event::Activity { .. } | Event::RoundAbandoned);
        if round.is_some() || !is_of_a_round || self.job(None).is_some() {
            return round.cloned();
        }
        let at_gate: Vec<_> = self.jobs.iter().filter(|it| it.stage == Stage::Gate).collect();
        match (&self.jobs[..], &at_gate[..]) {
            ([only], _) | (_, &[only]) => only.round.clone(),
            _ => None,
        }
    }

    pub(crate) fn apply(&mut self, event: &Event, id: Option<Id>, now: Timestamp) {
        match event {
            Event::Waiting { until: None, .. } => self.paused = self.paused.or(Some(now)),
            // Other jobs still wind down after the first has paused.
            Event::CallEnded { .. }
            | Event::Returned { .. }
            | Event::Spent { .. }
            | Event::Notice { .. } => {}
            Event::Workers { workers } => self.workers = Some(workers.clone()),
            _ => self.paused_seconds += self.paused.take().map_or(0, |since| seconds(since, now)),
        }
        if self.daily && day(now) > day(self.started) {
            (self.started, self.rounds, self.paused_seconds) = (now, 0, 0);
        }
        self.jobs
            .retain(|it| it.round.is_some() || it.wait.as_ref().is_none_or(|it| it.until > now));
        match event {
            Event::RoundStarted { round, .. } | Event::RoundResumed { round } => {
                self.jobs.retain(|it| it.round != id);
                self.jobs.push(JobStatus::of(id.clone(), round, now));
            }
            Event::CallStarted { .. } | Event::Waiting { until: Some(_), .. }
                if self.job(id.as_ref()).is_none() =>
            {
                self.jobs.push(JobStatus { round: id.clone(), since: now, ..JobStatus::default() });
            }
            Event::CallEnded { .. } if id.is_none() => self.jobs.retain(|it| it.round.is_some()),
            Event::RoundAbandoned => self.jobs.retain(|it| it.round != id),
            Event::Spent { usage } => self.usage = *usage,
            Event::Stored { records, .. } => {
                for record in records.iter().filter(|it| matches!(it.fact, Fact::Round(_))) {
                    self.rounds += 1;
                    self.jobs.retain(|it| it.round.as_ref() != Some(&record.id));
                }
            }
            Event::RunEnded { .. } => (self.ended, self.jobs) = (Some(now), Vec::new()),
            _ => {}
        }
        if let Some(job) = self.jobs.iter_mut().find(|it| it.round == id) {
            job.apply(event, now);
        }
    }
}

impl JobStatus {
    fn of(id: Option<Id>, round: &Round, now: Timestamp) -> Self {
        let has_work = round.attempts.last().is_some_and(|it| it.candidate.is_some());
        Self {
            round: id,
            title: Some(round.task.title.clone()),
            attempt: round.attempts.len().max(1) as u32,
            stage: if has_work { Stage::Gate } else { Stage::Prepare },
            since: now,
            criteria: round.task.acceptance(),
            ..Self::default()
        }
    }

    fn apply(&mut self, event: &Event, now: Timestamp) {
        match event {
            Event::AttemptStarted { number, .. } => {
                (self.attempt, self.stage) = (*number, Stage::Execute);
            }
            Event::CallStarted { role, agent, model } => {
                (self.role, self.agent) = (Some(*role), Some(format!("{agent} ({model})")));
                (self.since, self.activity, self.wait) = (now, None, None);
                self.stage = match role {
                    Role::Refiner => Stage::Prepare,
                    Role::Executor => Stage::Execute,
                    Role::Challenger | Role::Judge => Stage::Review,
                    _ => self.stage,
                };
            }
            Event::CallEnded { .. } | Event::Returned { .. } => {
                (self.role, self.agent, self.activity, self.since) = (None, None, None, now);
            }
            Event::Executed { .. } | Event::Rebased { .. } => self.stage = Stage::Gate,
            Event::Gated { report, .. } if report.passed() => self.stage = Stage::Review,
            Event::Judged { judgment, .. } if judgment.objections(&self.criteria).is_empty() => {
                self.stage = Stage::Land;
            }
            Event::Activity { text } => self.activity = Some(brief(text)),
            Event::Waiting { until, why } => {
                self.wait = until.map(|until| Wait { until, why: brief(why) });
            }
            _ => {}
        }
    }
}

pub(crate) fn brief(text: &str) -> String {
    shorten(&one_line(text), 220)
}

fn seconds(from: Timestamp, to: Timestamp) -> u64 {
    u64::try_from(to.duration_since(from).as_secs()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(time: &str) -> Timestamp {
        format!("2030-01-{time}Z").parse().unwrap()
    }

    #[test]
    fn midnight_renews_a_daily_budget_and_ends_the_wait_for_it() {
        let mut live = Live { daily: true, started: at("01T09:00"), rounds: 7, ..Live::default() };
        let wait = Event::Waiting { until: Some(at("02T00:00")), why: "Used up.".into() };
        let said = Event::Said { text: "Hello".into() };
        live.apply(&wait, None, at("01T20:00"));
        live.apply(&said, None, at("01T23:59"));
        assert_eq!((live.rounds, live.jobs.len()), (7, 1));
        live.apply(&said, None, at("02T00:00"));
        assert_eq!((live.rounds, live.jobs.len(), live.started), (0, 0, at("02T00:00")));
    }

    #[test]
    fn a_pause_lasts_while_other_jobs_wind_down() {
        let mut live = Live::default();
        live.apply(&Event::Waiting { until: None, why: "Paused".into() }, None, at("01T09:00"));
        live.apply(&Event::Spent { usage: Usage::default() }, None, at("01T09:01"));
        live.apply(&Event::AttemptStarted { number: 1, detached: false }, None, at("01T10:00"));
        assert_eq!((live.paused, live.paused_seconds), (None, 3600));
    }
}
