//! `omh watch`: a run for each labelled issue.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use omh_core::{Budgets, Manifest};
use omh_engine::{Position, RunReport, spent_today};
use omh_forge::{Connection, Funds, IssueRun, IssueRunner, PullRequestWork, Watch, Watched};
use omh_project::Ledger;
use omh_status::Banner;
use omh_workspace::{Checkout, Result};

use crate::app::App;
use crate::options::RunOptions;
use crate::settings::Settings;

impl App {
    /// Takes each open issue that has `label` to a pull request, and keeps up with those, until it
    /// is stopped. The limit of dollars is for each issue, and that of time for the whole watch.
    /// `show` is told as each run begins, and with nothing as it ends.
    pub async fn watch(
        &self,
        label: &str,
        mut options: RunOptions,
        show: &(dyn Fn(Option<&Banner>) + Sync),
    ) -> Result<Watched> {
        let (mut app, mut checkout) =
            (self.clone(), self.account_to_change("watch").await?.checkout);
        let settings = self.settings(&options.settings, Some(&checkout))?;
        (options.issue, options.forever, options.watched_label) =
            (Some(String::new()), false, Some(label.into()));
        options.check(&settings.merged)?;
        options.lock = Some(checkout.lock().await?.into());
        let connection = app.connect(&mut checkout, &settings, None, &mut options).await?;
        let deadline = options.settings.budgets.time.map(|it| Instant::now() + Duration::from(it));
        let (signals, runner) = (
            app.signals(&checkout),
            Runner { app, checkout, settings, options, connection: connection.clone(), show },
        );
        Box::pin(Watch::new(&runner, connection, signals, label, deadline).run()).await
    }
}

struct Runner<'a> {
    app: App,
    checkout: Checkout,
    settings: Settings,
    options: RunOptions,
    connection: Arc<Connection>,
    show: &'a (dyn Fn(Option<&Banner>) + Sync),
}

#[async_trait::async_trait]
impl IssueRunner for Runner<'_> {
    fn settings(&self) -> &Manifest {
        &self.settings.merged
    }

    fn last_branch(&self) -> Result<Option<String>> {
        Ok(Position::read(&self.checkout.state)?.branch)
    }

    fn funds(&self, ledger: &Ledger) -> Result<Funds> {
        let (budget, given) = (self.settings.budget(), self.settings.merged.budgets.daily_cost_usd);
        let for_day = given.or(budget.cost_usd.filter(|_| budget.daily));
        let spent =
            spent_today(ledger, &Position::read_all(&self.checkout.state)?, Timestamp::now());
        let today = for_day.unwrap_or(Budgets::USUAL_DAILY_COST_USD) - budget.counts_for(&spent);
        let limit = budget.cost_usd.unwrap_or(Budgets::USUAL_COST_USD);
        let for_issue = limit - budget.counts_for(&omh_core::total(&ledger.goal_spending));
        Ok(Funds { limit, for_issue, today })
    }

    async fn work(&self, branch: &str) -> Result<PullRequestWork> {
        let Self { app, checkout, settings, .. } = self;
        let workspace =
            app.workspace(checkout, branch, settings, app.sandbox(settings)?, None).await?;
        Ok(app.pull_request_work(&workspace, self.connection.clone()))
    }

    async fn run(&self, issue: u64, dollars: f64, time: Option<Duration>) -> Result<IssueRun> {
        let options = RunOptions { issue: Some(issue.to_string()), ..self.options.clone() };
        let mut launch = self.app.start(options).await?;
        let limits = &mut launch.engine.budget;
        (limits.daily, limits.cost_usd) = (false, Some(dollars));
        limits.time = time.map_or(limits.time, Into::into);
        launch.banner.budget = *limits;
        (self.show)(Some(&launch.banner));
        let report = Box::pin(launch.run()).await;
        (self.show)(None);
        let RunReport { outcome, reason, summary, rounds, cost_usd, usage, .. } = report?;
        let billed_usd = self.settings.budget().counts_for(&usage);
        Ok(IssueRun { outcome, reason, summary, rounds, cost_usd, billed_usd })
    }
}
