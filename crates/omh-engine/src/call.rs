//! One call of an agent: watched for a breach, metered and journalled.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};

use omh_agents::{Answer, Billing, Call, Progress, Reply};
use omh_core::text::{head_and_tail, shorten};
use omh_core::{Event, Outcome, Role, Usage};
use omh_validator::{redact, redact_command, visible};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::advisor::take_question;
use crate::halt::Halt;
use crate::run::{POLL, Run};
use crate::{RoleAgent, WorkDir};

const LONGEST_TEXT: usize = 32 * 1024;

/// What a role must not change, where nothing keeps it from doing so.
struct Digests<'a> {
    place: &'a WorkDir,
    made: BTreeMap<String, String>,
    broken: Vec<String>,
}

impl Run<'_> {
    pub(crate) async fn call_once(
        &mut self,
        chosen: &RoleAgent,
        call: &Call,
        place: &WorkDir,
        key: &str,
    ) -> Result<Answer, Halt> {
        let (team, role) = (self.team, call.request.role);
        let (agent, model) = (chosen.agent.name().to_owned(), chosen.model_at(call.tier));
        self.check_signal()?;
        self.record(Event::CallStarted { role, agent, model })?;
        let mut digests = Digests { place, made: BTreeMap::new(), broken: Vec::new() };
        // While the advisor answers, the executor goes on writing its slot.
        if role != Role::Advisor {
            digests.made = self.parts.workshop.digests(place).await?;
        }
        let (id, round) = ((self.job, role), self.position().round().map(|it| it.0.clone()));
        let show = |event| (team.engine.observer)(&event, round.as_ref());
        let (name, model) = (chosen.agent.name(), chosen.model_at(call.tier));
        // A call that meets the end of a plan counts in full.
        let is_billed = AtomicBool::new(chosen.billing != Billing::Subscription);
        let priced = |usage| {
            let mut usage = call.prices.estimate(usage, &model, false);
            let is_billed =
                is_billed.load(Ordering::Relaxed) || team.meter.get().in_overage.contains(name);
            usage.in_plan_usd = usage
                .cost_usd
                .filter(|it| !is_billed && it.is_finite() && *it > 0.0)
                .unwrap_or(0.0);
            usage
        };
        let has_answered = AtomicBool::new(false);
        let progress = |progress| match progress {
            Progress::Activity(text) => show(Event::Activity { text: redact(&text).into() }),
            Progress::Usage(usage) => {
                let (usage, mut meter) = (priced(usage), team.meter.get());
                meter.calls.insert(id, usage);
                let usage = meter.with_calls(meter.usage);
                drop(meter);
                show(Event::Spent { usage });
            }
            Progress::Overage(true) => {
                is_billed.store(true, Ordering::Relaxed);
                let mut meter = team.meter.get();
                meter.calls.entry(id).or_default().in_plan_usd = 0.0;
                meter.in_overage.insert(name.to_owned());
            }
            Progress::Overage(false) => drop(team.meter.get().in_overage.remove(name)),
            Progress::Answered => has_answered.store(true, Ordering::Relaxed),
            _ => {}
        };
        let overspent = async {
            loop {
                let was_spent = team.meter.get().allow_spending().is_err();
                // A last figure comes just before the answer that it paid for.
                sleep(if was_spent { 2 * POLL } else { POLL / 4 }).await;
                let is_due = was_spent && !has_answered.load(Ordering::Relaxed);
                if let Some(halt) = team.meter.get().allow_spending().err().filter(|_| is_due) {
                    return halt;
                }
            }
        };
        let work = async {
            tokio::select! {
                biased;
                answer = chosen.agent.call(call, &progress) => Ok(answer),
                halt = overspent => Err(halt),
            }
        };
        self.meter().calls.insert(id, Usage::default());
        let answer = self.attend_to(work, role, &mut digests).await.flatten();
        let so_far = self.meter().calls.remove(&id).unwrap_or_default();
        let usage = answer.as_ref().map_or(so_far, |it| priced(it.usage));
        self.meter().add_call(role, usage);
        self.check(&mut digests).await?;
        let reply = answer.as_ref().ok().and_then(|it| it.result.as_ref().ok());
        let reply = reply.filter(|_| digests.broken.is_empty()).map(harmless_reply);
        let reply =
            reply.map(|it| team.engine.paths.hide(it, &["authority", "checks", "documents"]));
        self.record(Event::CallEnded { role, key: key.to_owned(), usage, reply })?;
        self.restore_state().await;
        let usage = {
            let meter = self.meter();
            meter.with_calls(meter.usage)
        };
        self.show(&Event::Spent { usage });
        if !digests.broken.is_empty() {
            let reason =
                format!("The {role} changed what it must not: {}.", digests.broken.join(", "));
            let next = "Its reply was discarded. See what the agent does before you run again.";
            return Err(Halt::end(Outcome::Unsafe, reason, next));
        }
        let answer = answer?;
        for denied in answer.denied.iter().take(10) {
            self.record(Event::Denied { role, action: shorten(&visible(&redact(denied)), 300) })?;
        }
        Ok(answer)
    }

    /// Waits for an agent's `work`, and meanwhile has an executor's questions answered.
    async fn attend_to<T>(
        &mut self,
        work: impl Future<Output = T>,
        role: Role,
        digests: &mut Digests<'_>,
    ) -> Result<T, Halt> {
        let (mut work, mut unwanted_since) = (pin!(work), None);
        loop {
            if let Ok(answer) = self.interruptibly(timeout(POLL, &mut work)).await? {
                return Ok(answer);
            }
            // A queue that is being saved can look empty for an instant.
            let is_unwanted =
                self.position().active.as_ref().is_some_and(|it| self.is_unwanted(it));
            unwanted_since = is_unwanted.then(|| unwanted_since.unwrap_or_else(Instant::now));
            if unwanted_since.is_some_and(|it| it.elapsed() > 3 * POLL) {
                return Err(Halt::Unwanted);
            }
            let asked = role.writes().then(|| take_question(&digests.place.scratch)).flatten();
            let Some((question, reply_to)) = asked else { continue };
            self.check(digests).await?;
            let mut answer = None;
            {
                let mut advice = self.advise(&question, &reply_to);
                // The advisor is heard out even if the executor ends first, so that its cost is known.
                loop {
                    tokio::select! {
                        done = &mut work, if answer.is_none() => answer = Some(done),
                        () = &mut advice => break,
                    }
                }
            }
            digests.made = self.parts.workshop.digests(digests.place).await?;
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }

    async fn check(&mut self, digests: &mut Digests<'_>) -> Result<(), Halt> {
        if !digests.made.is_empty() {
            let now = self.parts.workshop.digests(digests.place).await?;
            let changed =
                digests.made.iter().filter(|(name, digest)| now.get(*name) != Some(digest));
            digests.broken.extend(changed.map(|it| it.0.clone()));
            digests.broken.extend((!self.journal.verify()).then(|| "the journal".into()));
        }
        Ok(())
    }
}

/// The reply as JSON, bounded, and with no secret or hidden character in it. Prose is a string.
fn harmless_reply(reply: &Reply) -> Value {
    fn clean(value: &mut Value, is_run: bool) {
        match value {
            Value::String(text) => {
                let masked = if is_run { redact_command(text) } else { redact(text) };
                *text = head_and_tail(&visible(&masked), LONGEST_TEXT);
            }
            Value::Array(items) => items.iter_mut().for_each(|it| clean(it, is_run)),
            Value::Object(fields) => {
                fields
                    .iter_mut()
                    .for_each(|(key, it)| clean(it, key == "checks" || key == "setup"));
            }
            _ => {}
        }
    }
    let mut value = reply.json.clone().unwrap_or_else(|| json!(reply.text));
    clean(&mut value, false);
    value
}
