//! Turning what happened into records: first in the journal, then in the project.

use omh_core::{Ask, Event, Fact, Sha, Spent, Verdict};

use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::run::Run;
use crate::step::digest;
use crate::{new_id, stamp};

/// The parts of a record that are run, or compared with the queue or with what a person types.
const EXACT: [&str; 7] = ["decision", "drop", "goal", "next", "request", "task", "tasks"];

impl Run<'_> {
    pub(crate) async fn block(&mut self, active: &ActiveRound, reason: String) -> Result<(), Halt> {
        self.take_turn().await?;
        let round = self.unpassed(active, Verdict::Blocked, reason).await?;
        self.conclude(vec![round])
    }

    pub(crate) async fn escalate(&mut self, active: &ActiveRound, ask: Ask) -> Result<(), Halt> {
        let (ledger, task) = (self.engine.project.shared_ledger()?, &active.round.task.id);
        let mut decided = ledger.task(task).into_iter().flat_map(|it| &it.decisions);
        // Asking a person the same thing again and again would be a way round their answer.
        if let Some(decision) = decided.rfind(|it| it.request.ask == ask) {
            let word = decision.word().to_lowercase();
            return self
                .block(active, format!("Asked again for what was already {word}: {ask}"))
                .await;
        }
        let round =
            self.unpassed(active, Verdict::Escalate, format!("Waits for a person: {ask}")).await?;
        let last = active.round.attempts.last();
        let reason = match ask {
            Ask::Authority(_) => last.map(|it| it.summary.clone()),
            Ask::Amendment(_) => last.map(|it| digest(&it.objections(&active.round.task))),
            _ => None,
        };
        self.conclude(vec![round, self.request_because(Some(task), ask, reason)])
    }

    pub(crate) async fn unpassed(
        &self,
        active: &ActiveRound,
        verdict: Verdict,
        reason: String,
    ) -> Result<Fact, Halt> {
        let mut round = active.round.clone();
        (round.verdict, round.reason) = (verdict, Some(reason + &self.try_to_keep(active).await));
        Ok(Fact::Round(Box::new(round)))
    }

    /// For a round that must end whatever has become of its work.
    pub(crate) async fn try_to_keep(&self, active: &ActiveRound) -> String {
        let lost = |halt: Halt| format!(" The work cannot be kept: {}", halt.into_fault().cause);
        self.keep_work(active).await.unwrap_or_else(lost)
    }

    /// Puts the last attempt's work under a ref, unless it holds a secret, and says where it is.
    pub(crate) async fn keep_work(&self, active: &ActiveRound) -> Result<String, Halt> {
        let (engine, round) = (self.engine, &active.round);
        let Some(work) = round.attempts.last().and_then(|it| it.candidate.as_ref()) else {
            return Ok(String::new());
        };
        if engine.checkpoints.diff(&round.base, work).await?.is_empty() {
            return Ok(String::new());
        }
        if self.parts.verifier.holds_secret(&round.base, work, &round.task).await? {
            return Ok(" The work holds a secret, so it is kept under no ref.".into());
        }
        let name =
            engine.checkpoints.keep(&format!("{}-{}", active.id, active.serial()), work).await?;
        Ok(format!(" The work is kept at {name}."))
    }

    pub(crate) fn conclude(&mut self, facts: Vec<Fact>) -> Result<(), Halt> {
        self.journal_records(facts)?;
        self.store(None)
    }

    /// Records what calls have cost that led to no record, so that nothing else is charged with it.
    pub(crate) fn record_spending(&mut self) -> Result<(), Halt> {
        let (position, mut spent) = (self.position(), Spent::default());
        let total = omh_core::total(&position.spending);
        if position.is_concluding() || total.cost_usd.is_none() && total.input_tokens == 0 {
            return Ok(());
        }
        let ledger = self.engine.project.shared_ledger()?;
        (spent.round, spent.goal) = match position.round() {
            Some((id, round)) => (Some(id.clone()), round.task.goal.clone()),
            None => (None, self.goal(&ledger).map(|it| it.id)),
        };
        let mut records = stamp(vec![Fact::Spent(spent)], ledger.latest, self.engine.clock.now());
        for record in &mut records {
            record.branch = Some(self.engine.checkpoints.branch().into());
            record.spending.clone_from(&position.spending);
        }
        self.record(Event::Concluded { records })?;
        self.store(None)
    }

    /// Fixes a passed round's records, once, so that a crash cannot give its checkpoint two.
    pub(super) fn fix_records(&mut self, facts: Vec<Fact>) -> Result<(), Halt> {
        if self.position().concluded.is_empty() { self.journal_records(facts) } else { Ok(()) }
    }

    fn journal_records(&mut self, mut facts: Vec<Fact>) -> Result<(), Halt> {
        facts.splice(..0, self.position().goal.clone().map(Fact::Goal));
        let facts = self.engine.paths.hide(facts, &EXACT);
        let mut records =
            stamp(facts, self.engine.project.shared_ledger()?.latest, self.engine.clock.now());
        if let Some(round) = records.iter_mut().find(|it| it.round().is_some()) {
            let in_flight = self.position().active.as_ref().map(|it| it.id.clone());
            round.id = in_flight.unwrap_or_else(|| new_id('R', round.at));
        }
        records.iter_mut().for_each(|it| it.branch = Some(self.engine.checkpoints.branch().into()));
        let main = records.iter().position(|it| !matches!(it.fact, Fact::Goal(_)));
        if let Some(main) = records.get_mut(main.unwrap_or(0)) {
            main.spending.clone_from(&self.position().spending);
            main.contexts.clone_from(&self.position().contexts);
        }
        Ok(self.record(Event::Concluded { records })?)
    }

    /// Stores records that a crash left in the journal. A passed round's wait for its checkpoint.
    pub(crate) fn store_leftovers(&mut self) -> Result<(), Halt> {
        let position = self.position();
        let passed = position
            .concluded
            .iter()
            .filter_map(|it| it.round())
            .any(|it| it.verdict == Verdict::Pass);
        if position.concluded.is_empty() || passed && position.active.is_some() {
            Ok(())
        } else {
            self.store(None)
        }
    }

    pub(super) fn store(&mut self, checkpoint: Option<Sha>) -> Result<(), Halt> {
        let records = self.position().concluded.clone();
        // The report must name a checkpoint even if the disk fills up right after it.
        for record in &records {
            match &record.fact {
                Fact::Round(round) => {
                    self.meter().add_round();
                    if round.verdict == Verdict::Pass {
                        let mut tally = self.tally();
                        (tally.barren_plans, tally.audit_failed) = (0, false);
                    }
                }
                Fact::Request(request) => self.team.board.get().untold.push(request.clone()),
                _ => {}
            }
            self.team.summary.get().add(record, checkpoint.as_ref());
        }
        self.engine.project.store(&records)?;
        self.has_stored = true;
        if let Some(active) = self.position().active.as_ref().filter(|_| checkpoint.is_some()) {
            self.engine.project.store_edits(&active.documents)?;
        }
        Ok(self.record(Event::Stored { records, checkpoint })?)
    }
}
