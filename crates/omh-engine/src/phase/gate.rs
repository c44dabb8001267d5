//! Mechanical verification, and the planner's say when only the task's bounds object.

use omh_core::text::{one_line, shorten};
use omh_core::{AmendReply, Category, Event, Provenance, Role, TestPolicy};
use omh_validator::{redact, visible};

use crate::halt::Halt;
use crate::position::Flight;
use crate::run::Run;
use crate::{Examined, brief};

impl Run<'_> {
    pub(crate) async fn gate(&mut self, flight: &Flight) -> Result<(), Halt> {
        let (round, messages) = (&flight.round, messages(flight));
        let goal = self.goal(&self.engine.project.ledger()?);
        let start = std::time::Instant::now();
        let examined = self.engine.verifier.examine(
            &round.base,
            flight.work(),
            &round.task,
            goal.as_ref(),
            &messages,
        );
        let Examined { candidate, message, report } = self.interruptibly(examined).await??;
        if report.passed() {
            self.tally.suite = self.tally.suite.max(start.elapsed());
        }
        Ok(self.record(Event::Gated { candidate, message, report })?)
    }

    pub(crate) async fn amend(&mut self, flight: &Flight) -> Result<(), Halt> {
        let objections = flight.round.attempts.last().map(|it| it.objections(&flight.round.task));
        let objections = brief::findings(&objections.unwrap_or_default());
        let mut question = self.on_the_change(flight, Role::Planner).await?.with(
            "objections",
            Provenance::Evidence,
            brief::section("What the gate objects to", objections),
        );
        question.template = "amend";
        // Silence is a refusal.
        let mut amendment = self.ask::<AmendReply>(question).await?.unwrap_or_default().amend;
        if self.engine.policy.tests == TestPolicy::Locked {
            amendment.changes_tests.clear();
        }
        Ok(self.record(Event::Amended { amendment })?)
    }
}

/// Commit messages to offer the hooks, best first: the title, then the conventional form of it.
fn messages(flight: &Flight) -> Vec<String> {
    let task = &flight.round.task;
    let title = one_line(&task.title);
    let kind = match task.category {
        Category::Docs | Category::Research => "docs",
        Category::Test => "test",
        Category::Infra | Category::Operations => "chore",
        _ if title.to_lowercase().starts_with("fix") => "fix",
        _ => "feat",
    };
    let conventional = format!("{kind}: {}", title.trim_end_matches('.').to_lowercase());
    let subjects = [Some(title), Some(conventional), flight.reply.commit_subject.clone()];
    let trailers = format!("Omh-Task: {}\nOmh-Round: {}\n", task.id, flight.id);
    let subjects =
        subjects.into_iter().flatten().map(|it| shorten(&one_line(&visible(&redact(&it))), 100));
    subjects.map(|subject| format!("{subject}\n\n{trailers}")).collect()
}
