//! One arm's work on one task, in a repository and a state folder of its own.

use std::fs;
use std::time::Instant;

use omh_core::{Fault, Outcome, Sha, Usage, total};
use omh_engine::Position;
use omh_eval::{Arm, PastTask, Trial};
use omh_workspace::{Checkout, Error, Result, at};

use super::Evaluation;
use crate::app::App;
use crate::options::RunOptions;

const BRANCH: &str = "work";

impl Evaluation<'_> {
    /// Makes the trial and grades it, as far as that has not been done.
    pub(super) async fn finish_trial(&mut self, task: &PastTask, arm: Arm) -> Result<()> {
        let known = self.trial_of(task, arm);
        if self.is_stopped() || known.is_some_and(|it| self.saved.trials[it].solved.is_some()) {
            return Ok(());
        }
        let dir = self.dir.join(format!("{}-{}", task.commit.short(), arm.name()));
        let mut app = App { dir: dir.join("project"), ..self.app.clone() };
        app.env.retain(|it| it.0 != "OMH_HOME");
        app.env.push(("OMH_HOME".into(), dir.join("state").into()));
        if !app.dir.exists() {
            // Renamed once it is whole, so that a kill leaves no half of it.
            let draft = dir.join("draft");
            let _ = fs::remove_dir_all(&draft);
            self.repo.copy_up_to(&task.parent, &draft).await?;
            fs::rename(&draft, &app.dir).map_err(at(&draft))?;
        }
        let checkout = app.checkout_of(app.repository().await?)?;
        let index = known.unwrap_or(self.saved.trials.len());
        if known.is_none() {
            self.app.notice(format!("Task {}, {}: starting.", task.commit.short(), arm.name()));
            self.saved.trials.push(self.work(&app, &checkout, task, arm).await?);
            self.save()?;
        }
        let trial = &mut self.saved.trials[index];
        let is_solved =
            task.is_solved_by(&checkout.repo, trial.work.each_ref(), &self.tester).await?;
        trial.solved = Some(is_solved);
        let word = if is_solved {
            "solved"
        } else if trial.claimed {
            "falsely claimed"
        } else {
            "not solved"
        };
        self.app.notice(format!("Task {}, {}: {word}.", task.commit.short(), arm.name()));
        self.save()?;
        // Slots and caches are large. The repository stays, with the work and its records.
        let _ = fs::remove_dir_all(dir.join("state"));
        Ok(())
    }

    async fn work(
        &self,
        app: &App,
        checkout: &Checkout,
        task: &PastTask,
        arm: Arm,
    ) -> Result<Trial> {
        let (began, start) = (Instant::now(), tip(checkout.repo.head().await?)?);
        let goal = (arm == Arm::Omh).then(|| task.goal.clone());
        let (settings, branch) = (self.settings.clone(), Some(BRANCH.into()));
        let mut launch =
            app.start(RunOptions { goal, branch, settings, ..RunOptions::default() }).await?;
        let (budget, before) =
            (&mut launch.engine.budget, spent(checkout)?.cost_usd.unwrap_or(0.0));
        // Both arms have the same dollars to spend, even where a subscription pays.
        (budget.counts_plan, budget.cost_usd) =
            (true, budget.cost_usd.map(|it| (it - before).max(0.0)));
        let (end, claimed) = match arm {
            Arm::Bare => {
                let (files, claimed) = launch.engine.work_bare(&task.goal).await?;
                checkout.repo.keep("bare", &files).await?;
                (files, claimed)
            }
            Arm::Omh => {
                let report = launch.run().await?;
                if report.is_outage || report.outcome == Outcome::Cancelled {
                    return Err(Error::failure(
                        report.reason,
                        "The trial does not count, and the same command goes on with it.",
                    ));
                }
                (tip(checkout.repo.tip(BRANCH).await?)?, report.outcome.is_done())
            }
        };
        let (cost_usd, seconds) = (spent(checkout)?.cost_usd, began.elapsed().as_secs_f64());
        Ok(Trial {
            task: task.commit.clone(),
            arm,
            claimed,
            solved: None,
            cost_usd,
            seconds,
            work: [start, end],
        })
    }
}

fn tip(found: Option<Sha>) -> Result<Sha, Fault> {
    found.ok_or_else(|| {
        Fault::new("A trial's repository has lost its branch.", "Delete the trial's folder.")
    })
}

/// What the trial has consumed, before a kill too.
fn spent(checkout: &Checkout) -> Result<Usage> {
    let mut usage = total(&checkout.project.ledger()?.spending);
    for position in Position::read_all(&checkout.state)? {
        usage += total(&position.unrecorded(&checkout.project));
    }
    Ok(usage)
}
