//! One model call: budget first, and each failure classified before anything is tried again.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use omh_agents::{Answer, Call, Failure, Progress, Reply};
use omh_core::text::{head_and_tail, one_line, shorten};
use omh_core::{Event, Fault, Outcome, Period, Role, Usage};
use omh_validator::{redact, visible};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::halt::Halt;
use crate::run::{POLL, Run};
use crate::{Place, Player};

/// Tries of an agent that crashes or stalls before the run yields.
const CRASHES: u32 = 3;
/// Waits for one call before the run yields. With backing off, they add up to about five hours.
const WAITS: u32 = 30;
const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);
const LONGEST_TEXT: usize = 32 * 1024;

/// A call that ended with no reply, where the run can go on.
pub(crate) enum Miss {
    ContextFull,
    CutShort(String),
    Unreadable(String),
}

impl std::fmt::Display for Miss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::ContextFull => f.write_str("its context overflowed"),
            Self::CutShort(why) | Self::Unreadable(why) => f.write_str(why),
        }
    }
}

impl Run<'_> {
    /// Makes the call until it gives a reply, which is journalled under `key`, or cannot.
    pub(crate) async fn call(
        &mut self,
        mut call: Call,
        place: &Place,
        key: &str,
    ) -> Result<Result<Value, Miss>, Halt> {
        let (engine, role) = (self.engine, call.request.role);
        // These come after the work, and are not worth holding it up for.
        let afterthought = matches!(role, Role::Learner | Role::Reporter);
        let optional = afterthought || role == Role::Refiner;
        let (mut player, mut fallback) = (engine.cast.player(role), engine.cast.fallback.as_ref());
        let (mut crashes, mut waits) = (0, 0);
        call.transcript = self.transcript(&call, key);
        loop {
            if let Some(reply) = self.position().replies.get(key) {
                return Ok(Ok(reply.clone()));
            }
            self.meter.allow_call()?;
            (call.model, call.budget_usd) = (player.model.clone(), self.meter.dollars_left());
            let answer = self.call_once(player, &call, place, key).await?;
            let Err(failure) = answer.result else { continue };
            let who = format!("The {role} ({})", player.agent.name());
            let what = redact(&failure.to_string()).into_owned();
            match failure {
                Failure::BudgetSpent => return Err(self.meter.out_of_money()),
                Failure::ContextFull => return Ok(Err(Miss::ContextFull)),
                Failure::Transient { .. } if let Some(other) = fallback.take() => {
                    self.notice(format!("{who}: {what}. {} takes over.", other.agent.name()));
                    player = other;
                }
                Failure::Transient { retry_after, .. } if waits < WAITS && !afterthought => {
                    let backoff = Duration::from_secs(2 << waits).min(LONGEST_BACKOFF);
                    self.wait(retry_after.unwrap_or(backoff), format!("{who}: {what}")).await?;
                    (player, fallback) = (engine.cast.player(role), engine.cast.fallback.as_ref());
                    waits += 1;
                }
                _ if optional => return Ok(Err(Miss::CutShort(what))),
                Failure::Fatal(fault) => {
                    return Err(Fault::new(redact(&fault.cause), fault.cure).into());
                }
                Failure::TimedOut { .. } if role.writes() => return Ok(Err(Miss::CutShort(what))),
                Failure::Crashed { .. } if self.has_worked(role, answer.usage).await? => {
                    return Ok(Err(Miss::CutShort(what)));
                }
                _ if crashes + 1 < CRASHES && waits < WAITS => {
                    self.notice(format!(
                        "{who} failed, and is tried again: {}",
                        shorten(&one_line(&what), 300)
                    ));
                    crashes += 1;
                }
                _ => {
                    let cure = "See that the agent works (`omh doctor`); it runs in a clone that has only \
                                committed files. Then `omh run` goes on.";
                    return Err(Fault::new(format!("{who} keeps failing: {what}"), cure).into());
                }
            }
        }
    }

    /// Whether a crashed call was a try at the task, and not an agent that fails to launch.
    async fn has_worked(&self, role: Role, usage: Usage) -> Result<bool, Fault> {
        let Some(flight) = self.position().flight.as_ref().filter(|_| role.writes()) else {
            return Ok(false);
        };
        let work = self.engine.workshop.capture(&flight.round.base).await?;
        Ok(usage.output_tokens > 0
            || !self.engine.checkpoints.diff(flight.work(), &work).await?.is_empty())
    }

    /// Keeps the prompt, and gives the file for what the agent prints.
    fn transcript(&self, call: &Call, key: &str) -> Option<PathBuf> {
        let folder = self.engine.state.join("transcripts").join(call.request.round.as_str());
        // Transcripts are for people; a run can do without them.
        let kept = std::fs::create_dir_all(&folder).and_then(|()| {
            std::fs::write(folder.join(format!("{key}.prompt.md")), redact(&call.prompt).as_bytes())
        });
        kept.ok().map(|()| folder.join(format!("{key}.log")))
    }

    async fn call_once(
        &mut self,
        player: &Player,
        call: &Call,
        place: &Place,
        key: &str,
    ) -> Result<Answer, Halt> {
        let (engine, role) = (self.engine, call.request.role);
        let (agent, model) = (player.agent.name().to_owned(), player.model_at(call.tier));
        self.heed()?;
        self.record(Event::CallStarted { role, agent, model })?;
        let sealed = engine.workshop.seals(place).await?;
        let (before, so_far) = (self.meter.usage, Mutex::new(Usage::default()));
        let round = self.position().round().map(|it| it.0.clone());
        let progress = |progress| match progress {
            Progress::Activity(text) => {
                (engine.observer)(&Event::Activity { text: redact(&text).into() }, round.as_ref())
            }
            Progress::Usage(usage) => {
                let mut total = before;
                total += usage;
                (engine.observer)(&Event::Spent { usage: total }, round.as_ref());
                so_far.lock().into_iter().for_each(|mut it| *it = usage);
            }
            _ => {}
        };
        let answer = self.interruptibly(player.agent.call(call, &progress)).await;
        let usage = answer.as_ref().map_or(so_far.into_inner().unwrap_or_default(), |it| it.usage);
        let mut broken: Vec<_> = Vec::new();
        if !sealed.is_empty() {
            let now = engine.workshop.seals(place).await?;
            broken.extend(
                sealed
                    .iter()
                    .filter(|(name, seal)| now.get(*name) != Some(seal))
                    .map(|it| it.0.as_str()),
            );
            broken.extend((!self.journal.verify()).then_some("the journal"));
        }
        let reply = answer.as_ref().ok().and_then(|it| it.result.as_ref().ok());
        let reply = reply.filter(|_| broken.is_empty()).map(harmless_reply);
        self.meter.usage += usage;
        self.record(Event::CallEnded { role, key: key.to_owned(), usage, reply })?;
        self.show(&Event::Spent { usage: self.meter.usage });
        if !broken.is_empty() {
            let reason = format!("The {role} changed what it must not: {}.", broken.join(", "));
            let next = "Its reply was discarded. See what the agent does before you run again.";
            return Err(Halt::end(Outcome::Unsafe, reason, next));
        }
        let answer = answer?;
        for denied in answer.denied.iter().take(10) {
            self.record(Event::Denied { role, action: shorten(&visible(&redact(denied)), 300) })?;
        }
        Ok(answer)
    }

    async fn wait(&self, length: Duration, why: String) -> Result<(), Halt> {
        let (clock, length) = (&self.engine.clock, length.max(Duration::from_secs(1)));
        if length > self.meter.deadline.saturating_duration_since(Instant::now()) {
            let length = Period::from(Duration::from_secs(length.as_secs()));
            let reason = format!("{why}. The wait of {length} would outlast the time budget.");
            return Err(Halt::end(
                Outcome::BudgetExhausted,
                reason,
                "`omh run` goes on after that.",
            ));
        }
        // By the wall clock, which goes on while a laptop sleeps, as the provider's does.
        let until = clock.now().checked_add(length).unwrap_or(clock.now());
        self.show(&Event::Waiting { until: Some(until), why });
        self.interruptibly(async {
            while clock.now() < until {
                sleep(POLL).await;
            }
        })
        .await
    }
}

/// The reply as JSON, bounded, and with no secret or hidden character in it. Prose is a string.
fn harmless_reply(reply: &Reply) -> Value {
    fn clean(value: &mut Value) {
        match value {
            Value::String(text) => *text = head_and_tail(&visible(&redact(text)), LONGEST_TEXT),
            Value::Array(items) => items.iter_mut().for_each(clean),
            Value::Object(fields) => fields.values_mut().for_each(clean),
            _ => {}
        }
    }
    let mut value = reply.json.clone().unwrap_or_else(|| json!(reply.text));
    clean(&mut value);
    value
}
