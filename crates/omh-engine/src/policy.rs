//! How the loop behaves.

use std::time::Duration;

use omh_core::{JudgePolicy, TestPolicy};

/// How often an executor may ask the advisor in one attempt.
pub(crate) const MOST_QUESTIONS: u32 = 3;

/// How the loop behaves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// When the judge is asked.
    pub judge: JudgePolicy,
    /// Who may let a task change existing tests.
    pub tests: TestPolicy,
    /// How long an agent may be silent.
    pub idle_timeout: Duration,
    /// How long one agent call may take.
    pub call_timeout: Duration,
    /// The share of its context at which an executor hands over to a fresh one.
    pub rotate_at: f64,
    /// How many fresh contexts one attempt may take.
    pub max_handoffs: u32,
    /// The tokens of one prompt.
    pub context_budget: usize,
    /// The tokens of it that go to retrieved code.
    pub code_budget: usize,
    /// Commands that must pass before a run with no goal counts as done.
    pub closing_checks: Vec<String>,
    /// How many tasks may be worked on at once. More than one needs [`Engine::job_parts`].
    pub jobs: usize,
    /// Whether it has only as many of those jobs as its workers can take.
    pub jobs_follow_workers: bool,
    /// How many independent tries each task begins with.
    pub tries: usize,
    /// Whether the run waits, and does not end, when there is nothing to do.
    pub forever: bool,
    /// The shell command with which an executor asks the advisor.
    pub ask_command: Option<String>,
    /// The shell command with which a role searches the code.
    pub context_command: Option<String>,
    /// Whether the work is done on a live system, so that a change of files need not show it.
    pub in_place: bool,
    /// The shell command that screens agents' commands. It gets the approvals as a JSON argument.
    pub guard_command: Option<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            judge: JudgePolicy::default(),
            tests: TestPolicy::default(),
            idle_timeout: Duration::from_secs(600),
            call_timeout: Duration::from_secs(3600),
            rotate_at: 0.7,
            max_handoffs: 10,
            context_budget: 32_000,
            code_budget: 1500,
            closing_checks: Vec::new(),
            jobs: 1,
            jobs_follow_workers: false,
            tries: 1,
            forever: false,
            ask_command: None,
            context_command: None,
            in_place: false,
            guard_command: None,
        }
    }
}

impl Policy {
    /// The numbers of all the slots that its jobs and their tries work in.
    pub fn seats(&self) -> impl Iterator<Item = usize> {
        (0..self.tries.max(1)).flat_map(|it| (0..self.jobs).map(move |job| seat_of(it, job)))
    }
}

/// No run has 100 jobs, so each try of each job has a number of its own.
pub(crate) fn seat_of(try_index: usize, job: usize) -> usize {
    try_index * 100 + job
}
