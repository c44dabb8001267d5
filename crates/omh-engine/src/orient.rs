//! Between rounds: finding out what comes next, and starting it.

use std::time::Duration;

use omh_core::{Ask, Event, Outcome, Sha, Task};
use omh_project::Ledger;

use crate::agenda::{self, Next};
use crate::halt::Halt;
use crate::run::Run;

/// How often a job with nothing to do looks for a task that a person has added.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

impl Run<'_> {
    pub(crate) async fn orient(&mut self) -> Result<(), Halt> {
        self.take_turn().await?;
        let mut changed = self.team.changed.subscribe();
        let (is_open, busy) = {
            let board = self.team.board.get();
            (board.is_open, board.busy.values().cloned().collect::<Vec<_>>())
        };
        if self.team.outcome().is_some() {
            return Ok(());
        }
        if self.job.leads() && busy.is_empty() {
            self.team.board.get().is_open = false;
            return self.lead().await;
        }
        if is_open && !busy.is_empty() && self.join_in(&busy).await? {
            return Ok(());
        }
        self.turn = None;
        self.untimed(tokio::time::timeout(LOOK_AGAIN, changed.changed())).await.map(drop)
    }

    /// Takes in what people have done, and gives the tip. Nothing is paid for that cannot land.
    async fn catch_up(&self) -> Result<Sha, Halt> {
        let checkpoints = &self.engine.checkpoints;
        self.untimed(checkpoints.ready()).await??;
        checkpoints.reconcile().await?;
        Ok(checkpoints.tip().await?)
    }

    /// Starts a task beside those that are `busy`, if one can run there.
    async fn join_in(&mut self, busy: &[Task]) -> Result<bool, Halt> {
        let ledger = self.engine.project.shared_ledger()?;
        let goal = self.goal(&ledger);
        let taken = [busy, &self.tally().taken].concat();
        let Some(standing) = agenda::beside(&ledger, goal.as_ref(), &taken) else {
            return Ok(false);
        };
        let has_room = self.meter().allow_round(busy.len()).is_ok();
        // What the leading job must see to first waits until the others have finished.
        if !has_room || self.roadmap_is_due(&ledger)? || !self.may_write_code(&ledger)? {
            return Ok(false);
        }
        let tip = self.catch_up().await?;
        self.select(standing, &tip).await.map(|()| true)
    }

    /// Decides for the whole run, while no round is in flight.
    async fn lead(&mut self) -> Result<(), Halt> {
        let tip = self.catch_up().await?;
        let ledger = self.with_permits(self.engine.project.shared_ledger()?);
        if self.engine.policy.forever {
            self.team.board.get().seen = Some((ledger.latest, ledger.tasks.clone()));
        }
        if self.settle_recipe(&ledger, &tip).await? {
            return Ok(());
        }
        if let Some(gated) = &self.engine.gated {
            return self.walk(gated, &ledger, &tip).await;
        }
        if self.reclaim_parked(&ledger, &tip).await? || self.evolve(&ledger, &tip).await? {
            return Ok(());
        }
        if let Some((goal, commit)) = self.position().proven.clone()
            && self.has_changed(&commit, &tip).await
        {
            // The audit therefore proves nothing.
            self.record(Event::GoalGiven { goal })?;
        }
        let goal = self.goal(&ledger);
        let proven = self.position().proven.is_some();
        let next = agenda::next(&ledger, goal.as_ref(), proven, &self.tally());
        if matches!(&next, Err(Halt::End(it)) if it.outcome == Outcome::QueueEmpty) {
            self.check_queue(&tip).await?;
        }
        match (next?, &goal) {
            (Next::Work(_), Some(goal)) if self.roadmap_is_due(&ledger)? => {
                self.plan(&ledger, goal, &tip).await
            }
            (Next::Plan(goal), _) if let Some(milestone) = agenda::to_audit(&ledger, goal) => {
                self.audit_milestone(&ledger, goal, milestone, &tip).await
            }
            (Next::Plan(goal), _) if self.is_ready_for_audit(&ledger, goal)? => {
                self.audit_covered(&ledger, goal, &tip).await
            }
            (next, _) => self.take_up(next, &ledger, &tip).await,
        }
    }

    pub(crate) async fn take_up(
        &mut self,
        next: Next<'_>,
        ledger: &Ledger,
        tip: &Sha,
    ) -> Result<(), Halt> {
        match next {
            Next::Work(standing) => {
                self.team.board.get().is_open = true;
                self.select(standing, tip).await
            }
            Next::Plan(goal) => self.plan(ledger, goal, tip).await,
            Next::Authorise(task, needed) => {
                let request = self.request(Some(&task.id), Ask::Authority(needed.clone()));
                self.conclude(vec![request])
            }
        }
    }

    /// Whether the code at `tip` may differ from that at `commit`.
    pub(crate) async fn has_changed(&self, commit: &Sha, tip: &Sha) -> bool {
        !self.engine.checkpoints.diff(commit, tip).await.is_ok_and(|it| it.is_empty())
    }
}
