//! Making one attempt that a job has sent, with a journal, a slot and a budget of its own.

use std::sync::Arc;

use omh_core::{AttemptOutput, Event, ExecutorReply, Fault, Outcome, Round, Sha};

use crate::halt::{Ending, Halt};
use crate::journal::Journal;
use crate::run::Run;
use crate::step::digest;
use crate::team::{Shared, Team};
use crate::{AttemptHandle, AttemptOrder, Engine, JobId, JobParts, Served, View};

impl Engine {
    /// Makes the attempt with `parts`, and a journal that only this `seat` uses. After a kill, the
    /// same order goes on where it was.
    pub async fn serve(
        &self,
        (seat, parts): (usize, JobParts),
        order: &AttemptOrder,
        handle: Arc<AttemptHandle>,
    ) -> Served {
        let mut engine =
            Self { parts, job_parts: None, workers: None, gated: None, ..self.clone() };
        (engine.budget, engine.controls) = (order.budget, handle.clone());
        engine
            .roles
            .by_role
            .insert(omh_core::Role::Executor, self.roles.of_try(order.try_index).clone());

        let refusals = Arc::new(Shared::<Vec<Event>>::default());
        let (outer, noted, watched) = (self.observer.clone(), refusals.clone(), handle.clone());
        engine.observer = Arc::new(move |event, round| match event {
            Event::Spent { usage } => watched.progress().usage = *usage,
            Event::CallStarted { role, agent, model } if role.writes() => {
                let mut progress = watched.progress();
                (progress.agent, progress.waits_until) =
                    (Some((agent.clone(), model.clone())), None);
            }
            Event::Waiting { until, .. } => watched.progress().waits_until = *until,
            Event::Denied { .. } | Event::HostRefused { .. } => noted.get().push(event.clone()),
            Event::Activity { .. } | Event::Notice { .. } => outer(event, round),
            _ => {}
        });
        let made = async { Run::open(&Team::new(&engine)?, JobId::Seat(seat))?.serve(order).await };
        let mut served = Box::pin(made).await.unwrap_or_else(|fault| {
            let mut failed = Served::default();
            failed.set_fault(Some(fault));
            failed
        });
        served.refusals = std::mem::take(&mut refusals.get());
        let (agent, model) = handle.progress().agent.clone().unwrap_or_else(|| {
            let chosen = self.roles.of_try(order.try_index);
            (chosen.agent.name().into(), chosen.model_at(order.input.packet.tier))
        });
        served.returned.agent = format!("{agent} ({model})");
        engine.paths.hide(served, &["authority"])
    }

    /// Empties the journal of `seat`, whose result is safe elsewhere.
    pub fn clear_seat(&self, seat: usize) -> Result<(), Fault> {
        Journal::remove(&JobId::Seat(seat).folder(&self.state))
    }
}

impl Run<'_> {
    async fn serve(&mut self, order: &AttemptOrder) -> Result<Served, Fault> {
        let (mut served, input) = (Served::default(), &order.input);
        let is_begun =
            self.position().branch.as_ref() == Some(&order.id) && self.position().active.is_some();
        let view = |keep| View::Work { base: &input.base, files: &input.files, keep };
        let made = async {
            let place = self.interruptibly(self.parts.workshop.equip(view(is_begun))).await??;
            if !is_begun {
                self.begin_serving(order)?;
            }
            self.attempt(input, &place).await
        };
        match made.await {
            Ok(output) => served.returned.output = Some(self.without_secrets(order, output).await?),
            Err(halt) => {
                served.returned.files = self.files_so_far(order).await;
                served.ending = match self.blame_refusals(halt) {
                    Halt::End(it @ Ending { outcome, .. }) if outcome != Outcome::Cancelled => {
                        Some(it)
                    }
                    _ => None,
                };
            }
        }
        if self.position().branch.as_ref() == Some(&order.id) {
            served.returned.spending.clone_from(&self.position().spending);
            served.returned.ignored = self.parts.workshop.ignored().await.unwrap_or_default();
        }
        Ok(served)
    }

    /// Starts a journal, in which the order's name stands for the branch.
    fn begin_serving(&mut self, order: &AttemptOrder) -> Result<(), Fault> {
        let (folder, now) = (self.job.folder(&self.engine.state), self.engine.clock.now());
        Journal::remove(&folder)?;
        self.journal = Journal::open(&folder)?.0;
        let mut round = Box::new(Round::new(order.task.clone(), order.input.base.clone(), now));
        round
            .attempts
            .resize(order.input.packet.request.attempt.min(100) as usize, Default::default());
        let (run, carried) = (self.team.id.clone(), Some(order.input.files.clone()));
        self.record(Event::RunStarted { run, branch: order.id.clone() })?;
        self.record(Event::RoundStarted { id: order.round.clone(), round, carried })
    }

    /// The work may travel through a remote before any gate has seen it.
    async fn without_secrets(
        &self,
        AttemptOrder { input, task, .. }: &AttemptOrder,
        output: AttemptOutput,
    ) -> Result<AttemptOutput, Fault> {
        let commits = [&input.base, &input.files, &output.candidate];
        let (candidate, found) = self.parts.verifier.without_secrets(commits, task).await?;
        let why = format!("The changes to files with a secret were undone. {}", digest(&found));
        Ok(match found.is_empty() {
            true => output,
            false => {
                AttemptOutput { candidate, reply: ExecutorReply::default(), cut_short: Some(why) }
            }
        })
    }

    async fn files_so_far(
        &self,
        AttemptOrder { id, input, task, .. }: &AttemptOrder,
    ) -> Option<Sha> {
        self.position().branch.as_ref().filter(|it| *it == id)?;
        let work = self.parts.workshop.capture(&input.base).await.ok()?;
        let commits = [&input.base, &input.files, &work];
        Some(self.parts.verifier.without_secrets(commits, task).await.ok()?.0)
    }
}
