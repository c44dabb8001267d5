//! The verified work that waits to land, and the batch of it that is landing.

use std::collections::VecDeque;

use omh_core::{Sha, Task};

use crate::JobId;

/// Verified work that waits for the turn.
#[derive(Clone)]
pub(crate) struct Waiting {
    pub(crate) job: JobId,
    pub(crate) task: Task,
    pub(crate) base: Sha,
    pub(crate) work: Sha,
}

#[derive(Default)]
pub(crate) struct Landings {
    /// Oldest first.
    pub(crate) waiting: Vec<Waiting>,
    /// The jobs whose work has passed together, in the order in which it lands, each with the
    /// commit whose files the branch is then to have.
    pub(crate) batch: VecDeque<(JobId, Sha)>,
    /// How many that batch had at first.
    pub(crate) batch_size: usize,
}

impl Landings {
    pub(crate) fn join(&mut self, waiting: Waiting) {
        match self.waiting.iter_mut().find(|it| it.job == waiting.job) {
            Some(known) => *known = waiting,
            None => self.waiting.push(waiting),
        }
    }

    /// The only job that may have the turn, while a batch is landing.
    pub(crate) fn next(&self) -> Option<JobId> {
        self.batch.front().map(|it| it.0)
    }

    /// Notes that the work of `job` has landed.
    pub(crate) fn landed(&mut self, job: JobId) {
        self.batch.pop_front_if(|it| it.0 == job);
    }

    /// Notes that `job` waits no longer. A batch that loses a part must be verified again.
    pub(crate) fn leave(&mut self, job: JobId) {
        self.waiting.retain(|it| it.job != job);
        if self.batch.iter().any(|it| it.0 == job) {
            self.batch.clear();
        }
    }
}
