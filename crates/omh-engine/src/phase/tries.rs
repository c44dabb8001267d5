//! Independent tries at one task, and the choice among them.

use omh_core::text::{fenced, head_and_tail, shorten};
use omh_core::{CheckResult, CheckStatus, Event, Provenance, Role, Round, Sha, Try};
use omh_validator::{redact, visible};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::halt::Halt;
use crate::position::ActiveRound;
use crate::question::Question;
use crate::run::Run;
use crate::{View, brief};

/// The characters of all the diffs in one prompt.
const DIFFS_SHOWN: usize = 48_000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct PickReply {
    /// The number of the best try.
    pick: Option<usize>,
    /// Why it is the best.
    why: String,
}

/// A try that the gate let through, by its number.
struct Finalist<'a> {
    number: usize,
    work: &'a Sha,
    /// What each other one's tests gave on it, where they failed.
    failures: Vec<String>,
}

impl Run<'_> {
    pub(crate) async fn end_try(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        self.keep_work(active).await?;
        // The next executor is to hear nothing of this one.
        self.conversations.remove(&Role::Executor);
        Ok(self.record(Event::TryEnded { number: active.round.tries.len() + 1 })?)
    }

    pub(crate) async fn choose(&mut self, active: &ActiveRound) -> Result<(), Halt> {
        let tries = || (1..).zip(&active.round.tries);
        let passed = tries().filter(|it| progress(it.1) == PASSED);
        let passed: Vec<_> = passed
            .filter_map(|(number, it)| Some((number, it.attempt.candidate.as_ref()?)))
            .collect();
        let (number, why) = match passed[..] {
            [] => {
                let furthest =
                    tries().min_by_key(|it| PASSED - progress(it.1)).map_or(1, |it| it.0);
                (furthest, "No try passed the gate, and this one came as far as any.".into())
            }
            [(only, _)] => (only, "No other try passed the gate.".into()),
            _ => {
                let finalists = self.cross_test(&active.round, &passed).await?;
                self.pick(active, &finalists).await?
            }
        };
        Ok(self.record(Event::Chose { number, why })?)
    }

    async fn cross_test<'a>(
        &self,
        Round { base, tries, .. }: &Round,
        passed: &[(usize, &'a Sha)],
    ) -> Result<Vec<Finalist<'a>>, Halt> {
        let mut finalists = Vec::new();
        for &(number, work) in passed {
            let mut failures = Vec::new();
            for (other, tests) in passed.iter().filter(|it| it.0 != number) {
                let failing = |it: &CheckResult| {
                    (it.status != CheckStatus::Passed, it.tests.map_or(0, |it| it.failed))
                };
                // What fails with its own tests failed before the work too.
                let own = tries[number - 1].attempt.gate.iter().flat_map(|it| &it.checks);
                let failed = |it: &&CheckResult| {
                    own.clone().any(|own| own.command == it.command && failing(it) > failing(own))
                };
                let output = match self
                    .interruptibly(self.parts.verifier.with_tests_of(base, tests, work))
                    .await?
                {
                    Ok(results) => results.iter().find(failed).map(|it| it.output.clone()),
                    Err(fault) => Some(fault.cause),
                };
                let shown = output.map(|it| brief::data(&head_and_tail(&it, 6000 / passed.len())));
                failures
                    .extend(shown.map(|it| format!("It fails the tests of try {other}:\n{it}\n")));
            }
            finalists.push(Finalist { number, work, failures });
        }
        Ok(finalists)
    }

    async fn pick(
        &mut self,
        active: &ActiveRound,
        finalists: &[Finalist<'_>],
    ) -> Result<(usize, String), Halt> {
        let (base, mut shown) = (&active.round.base, String::new());
        for Finalist { number, work, failures } in finalists {
            let diff = self.engine.checkpoints.diff(base, work).await?;
            let diff = head_and_tail(&visible(&redact(&diff)), DIFFS_SHOWN / finalists.len());
            let text = format!("{}\n{}", fenced("diff", &diff), failures.concat());
            shown += &brief::section(&format!("Try {number}"), text);
        }
        let mut question = Question::about(active, Role::Judge, View::Read(base)).with(
            "tries",
            Provenance::Untrusted,
            shown,
        );
        question.template = "pick";
        let PickReply { pick, why } = self.ask(question).await?.unwrap_or_default();
        Ok(match finalists.iter().find(|it| Some(it.number) == pick) {
            Some(picked) => (picked.number, shorten(&format!("The judge picked it. {why}"), 500)),
            None => {
                let safest =
                    finalists.iter().min_by_key(|it| it.failures.len()).map_or(1, |it| it.number);
                (
                    safest,
                    "The judge picked none, and no try fails fewer of the others' tests.".into(),
                )
            }
        })
    }
}

const PASSED: u8 = 3;

/// How far a try came through the gate.
fn progress(it: &Try) -> u8 {
    match &it.attempt.gate {
        Some(gate) if gate.passed() => PASSED,
        Some(gate) if gate.amendable() => 2,
        Some(_) => 1,
        None => 0,
    }
}
