//! `omh watch`.

use std::path::Path;

use clap::Args;
use omh_app::{App, Error};
use omh_core::text::{count, dollars as shown};

use crate::output::{Output, YIELDED};
use crate::progress::Progress;
use crate::running::{RunArgs, stop_on_signals};
use crate::watch::Announce;

#[derive(Args)]
#[command(mut_arg("goal", |it| it.hide(true)), mut_arg("goal_file", |it| it.hide(true)))]
#[command(mut_arg("issue", |it| it.hide(true)))]
#[command(mut_arg("max_cost", |it| it.help("The most US dollars for each issue [default: 25]")))]
#[command(mut_arg("max_time", |it| it.help("End the watch after this long [default: never]")))]
pub(crate) struct IssueArgs {
    /// The label that hands an issue to omh
    #[arg(long, value_name = "L", value_parser = crate::values::filled)]
    label: String,
    /// The most US dollars for each day, in UTC [default: 100]
    #[arg(long, value_name = "USD", value_parser = omh_core::loose::dollars)]
    max_daily_cost: Option<f64>,
    #[command(flatten)]
    run: RunArgs,
}

pub(crate) async fn watch(
    app: &App,
    progress: &Progress,
    dir: &Path,
    args: IssueArgs,
    json: bool,
) -> Result<Output, Error> {
    let mut options = args.run.options(app, dir).await?;
    options.settings.budgets.daily_cost_usd = args.max_daily_cost;
    let _page = args
        .run
        .watch
        .bind(app)
        .await?
        .map(|it| it.show(if json { Announce::Aside } else { Announce::Plain }));
    stop_on_signals(app);
    let watched = app
        .watch(&args.label, options, &|run| {
            run.map_or_else(|| progress.end(), |it| progress.begin(it))
        })
        .await?;
    let issues: String =
        watched.issues.iter().map(|(number, state)| format!("Issue {number}: {state}\n")).collect();
    let cost =
        if watched.cost_usd > 0.0 { shown(watched.cost_usd) } else { "no cost reported".into() };
    let text = format!(
        "{issues}The watch ended {}: {}, {cost}.",
        watched.outcome,
        count(watched.rounds as usize, "round")
    );
    Ok(Output::new(&watched, text).exit_unless(false, YIELDED))
}
