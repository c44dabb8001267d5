//! Which of a run's modes go together, and where each has the work done.

use omh_core::text::one_line;
use omh_core::{Goal, GoalMode, Manifest};
use omh_engine::Position;
use omh_project::Ledger;

use crate::error::{Error, Result};
use crate::gated::is_gated;
use crate::site::Site;
use crate::workplace::Hand;
use crate::{App, RunOptions};

impl RunOptions {
    pub(crate) fn check(&self, settings: &Manifest) -> Result<()> {
        let budgets = &settings.budgets;
        if self.forever && budgets.cost_usd.is_none() && budgets.time.is_none() {
            return Err(Error::usage(
                "--forever needs a cost or time budget.",
                "Give --max-cost or --max-time; with --daily, it is renewed each day.",
            ));
        }
        let clash = match self.mode {
            GoalMode::Gated if self.forever => {
                "A gated goal ends with `omh ship`, so it cannot run --forever."
            }
            _ if !self.in_place => return Ok(()),
            GoalMode::Gated => {
                "Gated work stays on its own branch, so it cannot be done --in-place."
            }
            _ if self.branch.is_some() => {
                "--in-place works on the branch that is checked out, and no other."
            }
            _ if self.settings.jobs.is_some_and(|it| it > 1) => {
                "--in-place has one checkout, and so one job."
            }
            _ => return Ok(()),
        };
        Err(Error::usage(clash, "Leave one of the two out."))
    }
}

/// Whether a run that is given `text` goes on with `goal`: it has the same words, or none.
pub(crate) fn goes_on(goal: &Goal, text: Option<&str>) -> bool {
    text.is_none_or(|it| one_line(it) == one_line(&goal.text))
}

/// Whether this is the command that began an unfinished evolution, whose goal has other words by now.
pub(crate) fn continues_evolution(
    position: &Position,
    ledger: &Ledger,
    text: Option<&str>,
    mode: GoalMode,
) -> bool {
    let Some(evolution) = ledger.evolution.as_ref().filter(|_| mode != GoalMode::Gated) else {
        return false;
    };
    let proven = position.proven.as_ref().map(|it| &it.0);
    let current = position.goal.as_ref().or(ledger.goal.as_ref()).or(proven);
    current.is_some_and(|it| evolution.includes(&it.id)) && goes_on(&evolution.origin, text)
}

impl App {
    /// The gated workflow's pages are in the checkout, which must therefore be set up first.
    pub(crate) async fn set_up_for(&self, options: &mut RunOptions) -> Result<()> {
        if options.stage.is_some() {
            options.mode = GoalMode::Gated;
        }
        if options.mode != GoalMode::Gated
            || self.find_site().await?.is_some_and(|it| it.project.is_set_up())
        {
            return Ok(());
        }
        options.check(&options.settings)?;
        let (settings, agent) = (options.settings.clone(), options.agent.clone());
        Box::pin(self.start(RunOptions { settings, agent, ..RunOptions::default() }))
            .await
            .map(drop)
    }

    /// Fills in the branch of a gated goal, or of a run that was left unfinished.
    pub(crate) async fn choose_branch(
        &self,
        site: &Site,
        open: Option<&Goal>,
        text: &mut Option<String>,
        options: &mut RunOptions,
    ) -> Result<()> {
        if options.interactive {
            return Ok(());
        }
        // With `init --local`, every branch has the checkout's records.
        if open.is_some_and(|it| it.mode == GoalMode::Gated && goes_on(it, text.as_deref())) {
            options.mode = GoalMode::Gated;
        }
        match options.mode {
            GoalMode::Gated if options.branch.as_deref().is_some_and(|it| !is_gated(it)) => {
                return Err(Error::usage(
                    "Gated work gets a branch of its own.",
                    "Leave --branch out.",
                ));
            }
            GoalMode::Gated if options.branch.is_none() => {
                options.branch = Some(self.gated_branch(site, text, options).await?);
            }
            _ if options.branch.is_none() && text.is_none() && !options.in_place => {
                options.branch = site.unfinished_branch().await?;
                let say = |it| {
                    self.notice(format!("Going on with the unfinished run on the branch {it}."))
                };
                options.branch.iter().for_each(say);
            }
            _ => {}
        }
        Ok(())
    }

    /// Who works in the checkout, if anybody. A round in flight goes on where it began.
    pub(crate) fn hand(
        &self,
        site: &Site,
        position: &Position,
        options: &RunOptions,
    ) -> Result<Option<Hand>> {
        if options.interactive {
            return Ok(Some(Hand::Person));
        }
        let has_begun = position.round().is_some_and(|(_, round)| !round.attempts.is_empty());
        let began_in_place = has_begun && site.has_origin(Hand::Executor);
        if began_in_place && !options.in_place {
            self.notice("The unfinished round was begun in place, so this run works in place.");
        } else if has_begun && !began_in_place && options.in_place {
            let cure = "Finish it with `omh run --max-rounds 1`, or drop its task.";
            return Err(Error::usage("A round that was not begun in place is unfinished.", cure));
        }
        Ok((began_in_place || options.in_place).then_some(Hand::Executor))
    }
}
