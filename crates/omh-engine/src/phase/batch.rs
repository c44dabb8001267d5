//! Verifying all the work that waits to land at once, so that landing does not become the queue.

use omh_core::text::count;
use omh_core::{Event, Sha, Task};

use crate::Moved;
use crate::halt::Halt;
use crate::landings::Waiting;
use crate::message::subjects;
use crate::position::ActiveRound;
use crate::run::Run;

impl Run<'_> {
    /// Offers the round's work for the next batch, where the run has workers.
    pub(crate) fn wait_to_land(&self, active: &ActiveRound) -> Result<(), Halt> {
        if self.engine.workers.is_some() && !self.needs_review(active)? {
            let (base, work) = (active.round.base.clone(), active.work().clone());
            self.team.landings.get().join(Waiting {
                job: self.job,
                task: task_of(active),
                base,
                work,
            });
        }
        Ok(())
    }

    /// Moves the work onto `tip`, where it is `candidate`. It needs no gate of its own there if it
    /// has passed in a batch.
    pub(super) async fn move_to_tip(
        &mut self,
        active: &ActiveRound,
        tip: Sha,
        candidate: Sha,
    ) -> Result<(), Halt> {
        if !self.is_in_batch(&candidate).await {
            self.team.landings.get().batch.clear();
            self.form_batch(active, &tip, &candidate).await?;
        }
        let size = {
            let landings = self.team.landings.get();
            landings.next().map(|_| landings.batch_size)
        };
        let own = active.round.attempts.last().and_then(|it| it.gate.clone());
        self.record(Event::Rebased {
            base: tip,
            candidate: candidate.clone(),
            conflicts: Vec::new(),
        })?;
        let Some((size, mut report)) = size.zip(own) else { return Ok(()) };
        let others = count(size - 1, "other change");
        report
            .notes
            .push(format!("It passed alone, then on the branch's tip together with {others}."));
        Ok(self.record(Event::Gated { candidate, message: active.message.clone(), report })?)
    }

    async fn is_in_batch(&self, candidate: &Sha) -> bool {
        let next = self.team.landings.get().batch.front().cloned();
        match next.filter(|it| it.0 == self.job) {
            Some((_, verified)) => !self.has_changed(&verified, candidate).await,
            None => false,
        }
    }

    /// Stacks what waits on top of `candidate`, and halves the stack until it passes or is one.
    async fn form_batch(
        &self,
        active: &ActiveRound,
        tip: &Sha,
        candidate: &Sha,
    ) -> Result<(), Halt> {
        let mut stack = vec![(self.job, candidate.clone(), task_of(active))];
        let mut waiting = self.team.landings.get().waiting.clone();
        waiting.retain(|it| it.job != self.job);
        for Waiting { job, task, base, work } in waiting {
            let top = &stack[stack.len() - 1].1;
            if let Moved::Clean(moved) = self.engine.checkpoints.rebase(&base, &work, top).await? {
                stack.push((job, moved, task));
            }
        }
        let (goal, messages) =
            (self.goal(&*self.engine.project.shared_ledger()?), subjects(active));
        while let [_, .., (_, top, _)] = &stack[..] {
            let task = together(stack.iter().map(|it| &it.2), task_of(active));
            let examined = self.parts.verifier.examine(tip, top, &task, goal.as_ref(), &messages);
            let examined = self.interruptibly(examined).await??;
            let mut landings = self.team.landings.get();
            let all_wait =
                stack[1..].iter().all(|(job, ..)| landings.waiting.iter().any(|it| it.job == *job));
            if examined.report.passed() && examined.candidate == *top && all_wait {
                landings.batch_size = stack.len();
                landings.batch = stack.into_iter().map(|(job, commit, _)| (job, commit)).collect();
                break;
            }
            drop(landings);
            self.notice(format!("A batch of {} does not pass, and is split.", stack.len()));
            stack.truncate(stack.len() / 2);
        }
        Ok(())
    }
}

/// The round's task, as the gate holds its work to it.
pub(super) fn task_of(active: &ActiveRound) -> Task {
    let mut task = active.round.task.clone();
    if !task.owns.is_empty() {
        task.owns.extend(active.documents.iter().map(|it| it.path.clone()));
    }
    task
}

/// One task that may change what any of `tasks` may, and must pass the checks of all.
fn together<'a>(tasks: impl ExactSizeIterator<Item = &'a Task> + Clone, mut all: Task) -> Task {
    let union = |of: fn(&Task) -> &Vec<String>| tasks.clone().flat_map(of).cloned().collect();
    all.title = format!("a batch of {}", tasks.len());
    (all.checks, all.changes_tests) = (union(|it| &it.checks), union(|it| &it.changes_tests));
    let is_bounded = tasks.clone().all(|it| !it.owns.is_empty());
    all.owns = if is_bounded { union(|it| &it.owns) } else { Vec::new() };
    all
}
