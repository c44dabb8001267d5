//! The commands that run the loop, and the signals that stop it.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use clap::Args;
use omh_app::{App, Error, Launch, RunOptions};
use omh_core::GoalMode;
use omh_engine::RunReport;
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};

use crate::forge::ForgeArgs;
use crate::output::{Output, YIELDED};
use crate::progress::Progress;
use crate::render;
use crate::watch::{Announce, WatchArgs};
use crate::work::WorkArgs;

#[derive(Args)]
pub(crate) struct RunArgs {
    /// What you want [default: the open goal, or else the queue]
    goal: Option<String>,
    /// Read the goal from a file
    #[arg(long, value_name = "F", conflicts_with = "goal")]
    goal_file: Option<PathBuf>,
    /// Take this issue, by its number or address, to a pull request
    #[arg(long, value_name = "REF", conflicts_with_all = ["goal", "goal_file"])]
    issue: Option<String>,
    /// Put the work on this branch, and leave the checkout alone
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Work in the checkout itself, on a desktop or a server; an empty diff can pass
    #[arg(long)]
    in_place: bool,
    /// Research, plan, wait for your approval, implement and evaluate, on a branch of its own
    #[arg(long, conflicts_with = "evolve")]
    gated: bool,
    /// Once the goal is met, score it and raise it, until the score stops rising
    #[arg(long)]
    evolve: bool,
    /// Have no round limit, and wait for new tasks; needs --max-cost or --max-time
    #[arg(long)]
    forever: bool,
    /// Send attempts and checks to workers, through the Temporal server at HOST:PORT
    #[arg(long, value_name = "ADDRESS", value_parser = crate::values::filled, conflicts_with = "in_place")]
    temporal: Option<String>,
    #[command(flatten)]
    forge: ForgeArgs,
    #[command(flatten)]
    pub(crate) watch: WatchArgs,
    #[command(flatten)]
    work: WorkArgs,
}

impl RunArgs {
    pub(crate) async fn options(&self, app: &App, dir: &Path) -> Result<RunOptions, Error> {
        let mut options = self.work.options();
        let from_file = self.goal_file.as_ref().map(|file| crate::input::read(dir, file));
        options.goal = from_file.transpose()?.or_else(|| self.goal.clone());
        options.branch.clone_from(&self.branch);
        options.issue.clone_from(&self.issue);
        self.forge.add_to(&mut options.settings);
        (options.forever, options.in_place) = (self.forever, self.in_place);
        options.mode = match (self.gated, self.evolve) {
            (true, _) => GoalMode::Gated,
            (_, true) => GoalMode::Evolve,
            _ => GoalMode::Plain,
        };
        options.workers = match &self.temporal {
            Some(address) => Some(crate::workers::server(address).await?),
            None if self.in_place => None,
            None => crate::workers::earlier_server(app).await,
        };
        Ok(options)
    }
}

pub(crate) async fn run(
    app: &App,
    progress: &Progress,
    dir: &Path,
    args: RunArgs,
    json: bool,
) -> Result<Output, Error> {
    // Bound first, so that a port in use changes nothing.
    let page = args.watch.bind(app).await?;
    let launch = app.start(args.options(app, dir).await?).await?;
    // With `--json`, stdout is the result's alone.
    let page = page.map(|it| it.show(if json { Announce::Aside } else { Announce::Plain }));
    let report = drive(app, progress, launch).await?;
    let mut output = Output::new(&report, render::report(&report));
    if let Some(page) = page
        && page.see_run_out(json).await
        && !app.interrupt.load(Ordering::Relaxed)
    {
        std::mem::replace(&mut output, Output::nothing()).print(json);
        page.linger().await;
    }
    Ok(output.exit_unless(report.outcome.is_done(), YIELDED))
}

pub(crate) async fn demo(
    app: &App,
    progress: &Progress,
    dir: Option<&Path>,
) -> Result<Output, Error> {
    let (dir, launch) = app.demo(dir).await?;
    let mut report = drive(app, progress, launch).await?;
    report.next = format!(
        "`omh -C {} log` shows the round. Then try `omh run \"a goal\"` in a repository of yours.",
        dir.display()
    );
    let mut json = json!(report);
    (json["path"], json["scripted"]) = (json!(dir.to_string_lossy()), json!(true));
    let text =
        render::report(&report) + "\nThis was a scripted agent: it shows the harness, not a model.";
    Ok(Output::new(json, text).exit_unless(report.outcome.is_done(), YIELDED))
}

/// Nothing in omh can cut a system call that never returns. Exiting loses nothing.
#[expect(clippy::exit, reason = "the main thread is the one that is stuck")]
fn exit_if_stuck() {
    std::thread::sleep(std::time::Duration::from_secs(15));
    std::process::exit(YIELDED.into());
}

/// Until this is called a signal simply ends omh, which loses nothing.
pub(crate) fn stop_on_signals(app: &App) {
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (Ok(mut signals), interrupt) = (signal(kind), app.interrupt.clone()) else { continue };
        tokio::spawn(async move {
            signals.recv().await;
            interrupt.store(true, Ordering::Relaxed);
            std::thread::spawn(exit_if_stuck);
        });
    }
}

pub(crate) async fn drive(
    app: &App,
    progress: &Progress,
    launch: Launch,
) -> Result<RunReport, Error> {
    stop_on_signals(app);
    progress.begin(&launch.banner);
    let report = launch.run().await;
    progress.end();
    report
}
