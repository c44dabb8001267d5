//! Asking how the project is built and tested, where omh's own guess gives no passing test.

use std::path::Path;

use omh_core::{CheckResult, Outcome, Provenance, Recipe, Role, Sha, TaskState, Tier};
use omh_project::Ledger;
use tokio::time::Instant;

use crate::halt::Halt;
use crate::question::Question;
use crate::run::Run;
use crate::{Recipes, View, brief};

impl Run<'_> {
    /// Before a run's first work, sees that tests pass. Says whether that may have moved the branch.
    pub(crate) async fn settle_recipe(&mut self, ledger: &Ledger, tip: &Sha) -> Result<bool, Halt> {
        let has_work = self.goal(ledger).is_some()
            || ledger.tasks.iter().any(|it| it.state == TaskState::Ready);
        let is_due = has_work && !self.tally().has_recipe && self.meter().allow_round(0).is_ok();
        let Some(recipes) = self.engine.recipes.as_deref().filter(|_| is_due) else {
            return Ok(false);
        };
        let is_asked = self.ask_if_needed(recipes, tip).await?;
        self.tally().has_recipe = true;
        Ok(is_asked)
    }

    async fn ask_if_needed(&mut self, recipes: &dyn Recipes, tip: &Sha) -> Result<bool, Halt> {
        let Some(unsettled) = recipes.unsettled(tip).await? else { return Ok(false) };
        let start = Instant::now();
        let tried = match self.interruptibly(self.parts.verifier.baseline(tip)).await? {
            Ok(_) => {
                self.tally().note_suite(start.elapsed());
                let results = self.baseline(tip).await?;
                let shows_a_pass = |it: &CheckResult| match it.tests {
                    Some(tests) => tests.passed > 0,
                    None => it.is_pass() && unsettled.tests.contains(&it.command),
                };
                // The packages that were left out may be the ones that have the tests.
                let ran = results.iter().any(|it| unsettled.tests.contains(&it.command));
                if results.iter().any(shows_a_pass) || !ran && !unsettled.tests.is_empty() {
                    return Ok(false);
                }
                brief::baseline(&results)
            }
            // No model can grant a host.
            Err(fault) => match self.blame_refusals(fault.into()) {
                Halt::End(it) if it.outcome == Outcome::Blocked => {
                    brief::section("What went wrong", brief::data(&it.reason))
                }
                other => return Err(other),
            },
        };
        let findings = brief::section("What omh has found", brief::data(&unsettled.findings));
        let mut question = Question::new(Role::Researcher, View::Read(tip), tip.short().into())
            .with("findings", Provenance::Evidence, findings)
            .with("checks", Provenance::Evidence, tried);
        (question.template, question.tier) = ("recipe", Tier::Middle);
        let verifier = self.parts.verifier.clone();
        let accept = |recipe: Recipe, _: &Path| {
            recipe.checks.iter().find_map(|it| verifier.flaw_in_check(it)).map_or(Ok(recipe), Err)
        };
        match self.ask_for(question, accept).await? {
            Ok(recipe) => self.notice(self.interruptibly(recipes.adopt(tip, &recipe)).await??),
            Err(miss) => {
                self.notice(format!("The researcher did not say how to test the project: {miss}."))
            }
        }
        self.team.board.get().baseline = None;
        Ok(true)
    }
}
