//! Sending attempts to workers, or to other slots, and taking in what comes back.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use omh_core::{AttemptInput, Event, ExecutorReply, Fault, Outcome, Packet, Request, Role, Usage};
use tokio::time::{Instant, sleep, timeout};

use crate::halt::Halt;
use crate::policy::seat_of;
use crate::position::{ActiveRound, Detached};
use crate::run::{POLL, Run};
use crate::{AttemptHandle, AttemptOrder, AttemptProgress, JobId, JobParts, Served, View};

/// How long an attempt that is called back is waited for.
const PATIENCE: Duration = Duration::from_secs(30);
/// A last figure comes just before the answer that it paid for, and a queue that is being saved can
/// look empty for an instant.
const GRACE: Duration = Duration::from_millis(500);

/// An attempt that is out.
struct Sent {
    serial: usize,
    order: AttemptOrder,
    handle: Arc<AttemptHandle>,
    shown: AttemptProgress,
}

impl Run<'_> {
    /// Whether the next attempt is made away from this job's own conversation and journal.
    pub(super) fn detaches(&self, active: &ActiveRound) -> bool {
        let engine = self.engine;
        let is_among_tries = self.is_a_try(active, 0) && engine.job_parts.is_some();
        let is_sent = active.detached.contains_key(&(active.serial() + 1));
        self.job != JobId::Interactive && (engine.workers.is_some() || is_among_tries || is_sent)
    }

    fn is_a_try(&self, active: &ActiveRound, attempts: usize) -> bool {
        let policy = &self.engine.policy;
        policy.tries > 1
            && !policy.in_place
            && active.round.attempts.len() == attempts
            && active.chosen().is_none()
    }

    /// Sends the attempt in flight, and with it the tries that are still to come.
    pub(super) async fn send_attempts(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let current = active.serial();
        let with_others = self.is_a_try(active, 1) && active.handoffs.is_empty();
        let last = if with_others { self.engine.policy.tries.max(current) } else { current };
        let is_out = |serial: &usize| active.detached.get(serial).is_some_and(|it| it.is_out);
        let question = self.executors_question(active).await?;
        let place =
            self.interruptibly(self.parts.workshop.open(View::Read(active.work()))).await??;
        let packet = self.packet::<ExecutorReply>(question, &place.dir).await?;

        while !is_out(&current) && self.meter().is_spoken_for(self.job) {
            self.interruptibly(sleep(POLL)).await?;
        }
        self.meter().allow_call()?;
        let is_open = |serial: &usize| {
            active.detached.get(serial).is_none_or(|it| it.so_far.output.is_none())
        };
        let serials = (current..=last).filter(is_open).take(self.meter().executors_affordable());
        let sent = serials.map(|serial| self.order(active, serial, packet.clone())).collect();
        self.see_through(active, sent).await
    }

    /// Calls back the attempts that an earlier run left with workers.
    pub(crate) async fn call_back(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let out = active.detached.iter().filter(|it| it.1.is_out && self.engine.workers.is_some());
        let request = Request::new(Role::Executor, active.id.clone(), Default::default());
        let packet = Packet::new(String::new(), request, String::new());
        let sent: Vec<_> = out.map(|it| self.order(active, *it.0, packet.clone())).collect();
        sent.iter().for_each(|it| it.handle.cancel());
        match self.see_through(active, sent).await {
            Err(Halt::Unwanted) => Ok(()),
            other => other,
        }
    }

    fn order(&self, active: &ActiveRound, serial: usize, mut packet: Packet) -> Sent {
        let Detached { returns, so_far, .. } =
            active.detached.get(&serial).cloned().unwrap_or_default();
        packet.key = format!("executor-{}-{serial}-{returns}", active.id.tail());
        let files = so_far.files.unwrap_or_else(|| active.work().clone());
        let order = AttemptOrder {
            id: format!("{}-{serial}-{returns}", active.id),
            round: active.id.clone(),
            task: active.round.task.clone(),
            input: AttemptInput { base: active.round.base.clone(), files, packet },
            budget: self.meter().remaining(),
            try_index: active
                .chosen()
                .unwrap_or(active.round.tries.len() + serial.saturating_sub(active.serial())),
        };
        Sent { serial, order, handle: Arc::default(), shown: AttemptProgress::default() }
    }

    /// The journal and the slots with which this machine makes an attempt.
    fn seat(&self, order: &AttemptOrder) -> (usize, JobParts) {
        let job = if let JobId::Number(number) = self.job { number } else { 0 };
        let seat = seat_of(order.try_index, job);
        match self.engine.job_parts.as_ref().filter(|_| order.try_index > 0) {
            Some(parts) => (seat, parts(JobId::Seat(seat))),
            None => (seat, self.parts.clone()),
        }
    }

    /// Waits until all have come back. Whatever halts the run has them come back at once.
    async fn see_through(&mut self, active: &ActiveRound, mut out: Vec<Sent>) -> Result<(), Halt> {
        let (engine, call) = (self.engine, (self.job, Role::Executor));
        self.meter().calls.insert(call, Usage::default());
        let mut pending = FuturesUnordered::new();
        for Sent { serial, order, handle, .. } in &out {
            self.record(Event::Sent { serial: *serial })?;
            let (serial, order, handle, seat) =
                (*serial, order.clone(), handle.clone(), self.seat(order));
            pending.push(async move {
                let served = match &engine.workers {
                    Some(workers) => workers.attempt(&order, &handle).await,
                    None => Ok(engine.serve(seat, &order, handle).await),
                };
                (serial, served)
            });
        }
        let (mut halted, mut due_since) = (None::<(Halt, Instant)>, None);
        while !pending.is_empty() && halted.as_ref().is_none_or(|it| it.1.elapsed() < PATIENCE) {
            let mut halt = self.check_signal().and_then(|()| self.meter().allow_time()).err();
            if let Ok(Some((serial, served))) = timeout(POLL / 2, pending.next()).await
                && let Some(at) = out.iter().position(|it| it.serial == serial)
            {
                halt = halt.or(self.take_in(active, out.remove(at), served).await.err());
            }
            self.show_progress(&mut out);
            let is_unwanted = self.is_unwanted(active).then_some(Halt::Unwanted);
            let due = self.meter().allow_spending().err().or(is_unwanted);
            due_since = due.is_some().then(|| due_since.unwrap_or_else(Instant::now));
            let due = due.filter(|_| due_since.is_some_and(|it| it.elapsed() > GRACE));
            if let Some(halt) = halt.or(due) {
                out.iter().for_each(|it| it.handle.cancel());
                let is_breach = matches!(&halt, Halt::End(it) if it.outcome == Outcome::Unsafe);
                halted = halted.filter(|_| !is_breach).or(Some((halt, Instant::now())));
            }
        }
        let usage = {
            let mut meter = self.meter();
            meter.calls.remove(&call);
            meter.with_calls(meter.usage)
        };
        self.show(&Event::Spent { usage });
        halted.map_or(Ok(()), |it| Err(it.0))
    }

    async fn take_in(
        &mut self,
        active: &ActiveRound,
        Sent { serial, order, .. }: Sent,
        served: Result<Served, Fault>,
    ) -> Result<(), Halt> {
        let Served { returned, refusals, ending } =
            served.map_err(|it| Halt::outage(Outcome::Blocked, it))?;
        // Its budget may have been that of an earlier run. This run's own is asked as it is sent again.
        let ending = ending
            .filter(|it| it.outcome != Outcome::BudgetExhausted || returned.spending.is_empty());
        returned.spending.iter().for_each(|(role, usage)| self.meter().add_call(*role, *usage));
        let work =
            returned.output.as_ref().map(|it| &it.candidate).or(returned.files.as_ref()).cloned();
        // The round itself protects the work that it takes next.
        let is_next =
            serial == active.serial() && returned.output.is_some() && !self.is_a_try(active, 1);
        self.record(Event::Returned { serial, returned: Box::new(returned) })?;
        if let Some(work) = work.filter(|_| !is_next) {
            self.engine.checkpoints.keep(&format!("{}-{serial}", active.id), &work).await?;
        }
        match &self.engine.workers {
            Some(workers) => workers.release(&order.id),
            None => self.engine.clear_seat(self.seat(&order).0)?,
        }
        let is_refusal =
            |it: &Event| matches!(it, Event::Denied { .. } | Event::HostRefused { .. });
        refusals.into_iter().filter(is_refusal).try_for_each(|it| self.record(it))?;
        match ending {
            Some(ending) => self.meter().allow_call().and(Err(ending.into())),
            None => Ok(()),
        }
    }

    /// Counts what the attempts have consumed so far, and says what has changed.
    fn show_progress(&self, out: &mut [Sent]) {
        let mut usage = Usage::default();
        for Sent { handle, shown, .. } in out {
            let now = handle.progress().clone();
            if let Some((agent, model)) = now.agent.clone().filter(|_| now.agent != shown.agent) {
                self.show(&Event::CallStarted { role: Role::Executor, agent, model });
            }
            if now.waits_until.is_some() && now.waits_until != shown.waits_until {
                let why = "The executor's agent is rate-limited or down".into();
                self.show(&Event::Waiting { until: now.waits_until, why });
            }
            usage += now.usage;
            *shown = now;
        }
        let mut meter = self.meter();
        let has_changed = meter.calls.insert((self.job, Role::Executor), usage) != Some(usage);
        let usage = meter.with_calls(meter.usage);

        drop(meter);
        if has_changed {
            self.show(&Event::Spent { usage });
        }
    }
}
