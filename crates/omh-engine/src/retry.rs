//! The failure router: whether a failed call is tried again, waited out, handed over or given up.

use std::path::PathBuf;
use std::time::Duration;

use omh_agents::{Billing, Call, Failure};
use omh_core::text::{one_line, shorten};
use omh_core::{Event, Fault, Outcome, Period, Role, Usage};
use omh_validator::redact;
use serde_json::Value;
use tokio::time::sleep;

use crate::WorkDir;
use crate::conversation::FollowUp;
use crate::halt::Halt;
use crate::pending::for_want_of;
use crate::run::{LastConversation, POLL, Run};

/// Tries of an agent that crashes or stalls before the run yields.
const CRASHES: u32 = 3;
/// Waits for one call before the run yields. With backing off, they add up to about five hours.
const WAITS: u32 = 30;
const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);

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

impl Miss {
    /// What a person is told where the run cannot do without the reply.
    pub(crate) fn fault(self, role: Role) -> Fault {
        let cure =
            format!("`omh run` asks again; `--role {role}=AGENT:MODEL` chooses another {role}.");
        Fault::new(format!("The {role} gave no usable reply: {self}."), cure)
    }
}

impl Run<'_> {
    /// Makes the call until it gives a reply, which is journalled under `key`, or cannot. A
    /// `follow_up` is tried first, and once.
    pub(crate) async fn call(
        &mut self,
        mut call: Call,
        mut follow_up: Option<FollowUp>,
        place: &WorkDir,
        key: &str,
    ) -> Result<Result<Value, Miss>, Halt> {
        let (engine, role) = (self.engine, call.request.role);
        // These are not worth holding the work up for.
        let afterthought = matches!(role, Role::Learner | Role::Advisor);
        let optional = afterthought || matches!(role, Role::Refiner | Role::Scorer);
        let active = self.position().active.as_ref().filter(|_| role == Role::Executor);
        let first = active.map_or(engine.roles.agent(role), |it| {
            engine.roles.of_try(it.chosen().unwrap_or(it.round.tries.len()))
        });
        let (mut chosen, mut fallback) = (first, engine.roles.fallback.as_ref());
        let (mut crashes, mut waits) = (0, 0);
        call.transcript = self.transcript(&call, key);
        let whole = call.prompt.clone();
        self.conversations.remove(&role);
        loop {
            if let Some(reply) = self.position().replies.get(key) {
                return Ok(Ok(reply.clone()));
            }
            // An executor waits for its advisor, so two that waited for each other would never end.
            while role != Role::Advisor && self.meter().is_spoken_for(self.job) {
                self.interruptibly(sleep(POLL)).await?;
            }
            self.meter().allow_call()?;
            let counts = chosen.billing != Billing::Subscription || engine.budget.counts_plan;
            call.budget_usd = self.meter().dollars_left().filter(|_| counts);
            call.model.clone_from(&chosen.model);
            (call.prompt, call.resume) = match follow_up.take() {
                Some(it) if it.last.agent == chosen.agent.name() => {
                    (it.prompt, Some(it.last.conversation))
                }
                _ => (whole.clone(), None),
            };
            // In this order, so that the agent starts while its prompt is being kept.
            let keep = async { keep_prompt(&call, key) };
            let answer = tokio::join!(self.call_once(chosen, &call, place, key), keep).0?;
            let refused =
                self.note_refusals(self.parts.workshop.refusals(), false, role.writes())?;
            if let Some(conversation) = answer.conversation {
                let (agent, during) = (chosen.agent.name().to_owned(), self.during());
                let last = LastConversation { agent, conversation, tier: call.tier, during };
                self.conversations.insert(role, last);
            }
            let Err(failure) = answer.result else { continue };
            let who = format!("The {role} ({})", chosen.agent.name());
            let what = redact(&failure.to_string()).into_owned();
            match failure {
                Failure::BudgetSpent => return Err(self.meter().out_of_money()),
                Failure::ContextFull if call.resume.is_some() && !role.writes() => {}
                Failure::ContextFull => return Ok(Err(Miss::ContextFull)),
                Failure::Crashed { .. } | Failure::Fatal(_) if call.resume.is_some() => {
                    self.notice(format!("{who} cannot go on where it was, and starts afresh."));
                }
                // It may be the model's own host, and then no wait would help.
                _ if let Some(request) =
                    refused.filter(|_| !optional && answer.usage.input_tokens == 0) =>
                {
                    return Err(for_want_of(&request, &format!("{who} failed: {what}")));
                }
                Failure::Transient { .. } if let Some(other) = fallback.take() => {
                    self.notice(format!("{who}: {what}. {} takes over.", other.agent.name()));
                    chosen = other;
                }
                Failure::Transient { retry_after, .. } if waits < WAITS && !afterthought => {
                    let backoff = Duration::from_secs(2 << waits).min(LONGEST_BACKOFF);
                    self.wait(retry_after.unwrap_or(backoff), format!("{who}: {what}")).await?;
                    (chosen, fallback) = (first, engine.roles.fallback.as_ref());
                    waits += 1;
                }
                _ if optional => return Ok(Err(Miss::CutShort(what))),
                Failure::Fatal(fault) => {
                    return Err(Halt::outage(
                        Outcome::Blocked,
                        Fault::new(redact(&fault.cause), fault.cure),
                    ));
                }
                Failure::TimedOut { .. } | Failure::Exceeded(_) if role.writes() => {
                    return Ok(Err(Miss::CutShort(what)));
                }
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
                    let cure = "See that the agent works (`omh doctor`). It runs in a clone that has only \
                                committed files, and of your other files reads only tools and what \
                                --allow-read names. Then `omh run` goes on.";
                    let fault = Fault::new(format!("{who} keeps failing: {what}"), cure);
                    return Err(Halt::outage(Outcome::Blocked, fault));
                }
            }
        }
    }

    /// Whether a crashed call was a try at the task, and not an agent that fails to launch.
    async fn has_worked(&self, role: Role, usage: Usage) -> Result<bool, Fault> {
        let Some(active) = self.position().active.as_ref().filter(|_| role.writes()) else {
            return Ok(false);
        };
        let Ok(work) = self.parts.workshop.capture(&active.round.base).await else {
            return Ok(true);
        };
        Ok(usage.output_tokens > 0
            || !self.engine.checkpoints.diff(active.work(), &work).await?.is_empty())
    }

    /// The file for what the agent prints. Transcripts are for people; a run can do without them.
    fn transcript(&self, call: &Call, key: &str) -> Option<PathBuf> {
        let folder = self.engine.state.join("transcripts").join(call.request.round.as_str());
        std::fs::create_dir_all(&folder).ok().map(|()| folder.join(format!("{key}.log")))
    }

    async fn wait(&self, length: Duration, why: String) -> Result<(), Halt> {
        self.meter().allow_spending()?;
        let (clock, length) = (&self.engine.clock, length.max(Duration::from_secs(1)));
        if length > self.meter().time_left() {
            let length = Period::from(Duration::from_secs(length.as_secs()));
            let reason = format!("{why}. The wait of {length} would outlast the time budget.");
            let fault = Fault::new(reason, "`omh run` goes on after that.");
            return Err(Halt::outage(Outcome::BudgetExhausted, fault));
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

fn keep_prompt(call: &Call, key: &str) {
    if let Some(transcript) = &call.transcript {
        let file = transcript.with_file_name(format!("{key}.prompt.md"));
        let _ = std::fs::write(file, redact(&call.prompt).as_bytes());
    }
}
