//! Hosts that a job was refused, and what else waits for a person's word on this machine.

use std::sync::Arc;

use omh_core::{Ask, Event, Fact, Fault, Id, Outcome, Pending, TaskState, Verdict};
use omh_project::Ledger;

use crate::Refusal;
use crate::halt::Halt;
use crate::pending::for_want_of;
use crate::position::ActiveRound;
use crate::run::Run;

impl Run<'_> {
    /// All that waits for a person.
    pub(crate) fn pending(&self, mut recorded: Vec<Pending>) -> Vec<Pending> {
        let mut own = self.engine.permits.pending();
        own.retain(|it| recorded.iter().all(|other| other.ask != it.ask));
        recorded.extend(own);
        recorded
    }

    /// The ledger, with this machine's requests. A host that no task waits for holds nothing up.
    pub(crate) fn with_permits(&self, mut ledger: Arc<Ledger>) -> Arc<Ledger> {
        let mut pending = self.pending(ledger.pending.clone());
        let waits = |task: &Id| ledger.task(task).is_some_and(|it| it.state == TaskState::Blocked);
        pending.retain(|it| {
            !matches!(it.ask, Ask::Host { .. }) || it.task.as_ref().is_some_and(waits)
        });
        if pending != ledger.pending {
            Arc::make_mut(&mut ledger).pending = pending;
        }
        ledger
    }

    /// Asks for the hosts of `refusals`. Gives each with its request, if it matters and is open.
    pub(crate) fn ask_for_hosts(
        &self,
        refusals: Vec<Refusal>,
    ) -> Result<Vec<(String, Option<Pending>)>, Fault> {
        let mut asked = Vec::new();
        for Refusal { host, matters, .. } in refusals {
            let known = self.engine.permits.pending();
            let request = self.engine.permits.ask_for_host(&host, None)?;
            let is_new = |it: &&Pending| matters && known.iter().all(|known| known.id != it.id);
            self.team.board.get().untold.extend(request.as_ref().filter(is_new).cloned());
            asked.push((host, request.filter(|_| matters)));
        }
        Ok(asked)
    }

    /// Records `refusals`, and gives a request that may explain a failure. With `decides`, such a
    /// failure is the attempt's.
    pub(crate) fn note_refusals(
        &mut self,
        refusals: Vec<Refusal>,
        by_check: bool,
        decides: bool,
    ) -> Result<Option<Pending>, Fault> {
        let mut first = None;
        for (host, request) in self.ask_for_hosts(refusals)? {
            self.record(Event::HostRefused {
                host,
                by_check,
                awaited: decides && request.is_some(),
            })?;
            first = first.or(request);
        }
        Ok(first)
    }

    /// `halt`, or if a refused host may be its cause, an ending that asks for that host.
    pub(crate) fn blame_refusals(&mut self, halt: Halt) -> Halt {
        let Halt::End(ending) = &halt else { return halt };
        let refusals = [self.parts.workshop.refusals(), self.parts.verifier.refusals()].concat();
        match self.note_refusals(refusals, true, false) {
            Ok(Some(request)) if ending.outcome == Outcome::Blocked => {
                for_want_of(&request, &ending.reason)
            }
            _ => halt,
        }
    }

    /// Ends the round, and has a person's answer open its task again.
    pub(crate) async fn await_hosts(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let (task, hosts) = (&active.round.task.id, Vec::from_iter(active.awaited.iter().cloned()));
        let reason = format!("Waits for a person, since it was refused {}.", hosts.join(", "));
        let mut facts = vec![self.unpassed(active, Verdict::Escalate, reason).await?];
        let mut is_open = false;
        for host in &hosts {
            is_open |= self.engine.permits.ask_for_host(host, Some(task))?.is_some();
        }
        facts.extend((!is_open).then(|| Fact::Retry(task.clone())));
        self.conclude(facts)
    }
}
