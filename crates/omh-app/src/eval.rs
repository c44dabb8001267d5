//! `omh eval`: the bare agent and omh on tasks from the project's own history.

use std::path::Path;
use std::time::{Duration, Instant};

use omh_control::checks_setting;
use omh_core::{Fault, Manifest, Outcome, SandboxPolicy, Sha, Usage, total};
use omh_engine::Position;
use omh_eval::{Arm, Arms, Evaluated, Evaluation, PastTask, Trial};
use omh_git::Repository;
use omh_workspace::{Checkout, Error, Result};

use crate::app::App;
use crate::options::RunOptions;

const BRANCH: &str = "work";
const TRIAL_COST_USD: f64 = 5.0;
const TRIAL_TIME: Duration = Duration::from_mins(30);

impl App {
    /// Has both arms work on the newest `tasks` commits that make a task. The budgets in `options`
    /// are for each arm on each task. What was done under the same settings is not done again.
    pub async fn eval(&self, tasks: usize, options: RunOptions) -> Result<Evaluated> {
        self.only_for_people("eval")?;
        let checkout = self.checkout_of(self.repository().await?)?;
        let mut flags = options.settings;
        flags.checks = checks_setting(&options.checks)?;
        let settings = self.settings(&flags, Some(&checkout))?;
        let (sandbox, each) = (self.sandbox(&settings)?, for_a_trial(&settings.merged, &flags));
        sandbox.require()?;
        self.agents(&settings, &sandbox).map_err(Error::refusal)?;
        if each.sandbox == Some(SandboxPolicy::Off) {
            self.notice(
                "With confinement off, an agent can read the later commits in your checkout.",
            );
        }

        let tools = self.tools(&checkout.repo, &settings, sandbox)?;
        let arms = Trials { app: self, settings: each };
        let evaluation = Evaluation::open(&arms, &arms.settings, self.signals(&checkout), tools)?;
        Box::pin(evaluation.run(tasks)).await
    }
}

/// The project's settings, less all that reaches beyond the trial, and with a trial's budget.
fn for_a_trial(merged: &Manifest, flags: &Manifest) -> Manifest {
    let mut each = merged.clone();
    (each.remote, each.integration, each.merge, each.local) = (None, None, None, None);
    (each.notify, each.webhook) = (Some(String::new()), Some(String::new()));
    each.budgets = flags.budgets.clone();
    each.budgets.daily = Some(false);
    each.budgets.cost_usd.get_or_insert(TRIAL_COST_USD);
    each.budgets.time.get_or_insert(TRIAL_TIME.into());
    each
}

struct Trials<'a> {
    app: &'a App,
    settings: Manifest,
}

#[async_trait::async_trait]
impl Arms for Trials<'_> {
    async fn open(&self, project: &Path) -> Result<Repository> {
        App { dir: project.into(), ..self.app.clone() }.repository().await
    }

    async fn work(&self, project: &Path, state: &Path, task: &PastTask, arm: Arm) -> Result<Trial> {
        let mut app = App { dir: project.into(), ..self.app.clone() };
        app.env.retain(|it| it.0 != "OMH_HOME");
        app.env.push(("OMH_HOME".into(), state.into()));
        let checkout = &app.checkout_of(app.repository().await?)?;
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
