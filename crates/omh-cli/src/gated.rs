//! The gated workflow, a step at a time.

use clap::{Args, Subcommand};
use omh_app::{App, Error};
use omh_core::Outcome;
use omh_engine::Stage;

use crate::output::{Output, YIELDED};
use crate::progress::Progress;
use crate::work::WorkArgs;
use crate::{render, running};

#[derive(Subcommand)]
pub(crate) enum GatedCommand {
    /// Start a gated goal: write research.md, or have your notes in it addressed
    Research(Box<GoalArgs>),
    /// Write plan.md, or have your notes in it addressed, and ask for your approval
    Plan(Box<GoalArgs>),
    /// Carry out the approved plan, on a branch of its own
    Implement(Box<WorkArgs>),
    /// Audit the implemented plan by the rubric, and write eval_report.md
    Evaluate(Box<WorkArgs>),
    /// Merge the evaluated work into the branch that is checked out
    Ship,
}

#[derive(Args)]
pub(crate) struct GoalArgs {
    /// What you want [default: the open goal]
    goal: Option<String>,
    #[command(flatten)]
    work: WorkArgs,
}

pub(crate) async fn dispatch(
    app: &App,
    progress: &Progress,
    command: GatedCommand,
) -> Result<Output, Error> {
    let (stage, goal, work) = match command {
        GatedCommand::Research(args) => (Stage::Research, args.goal, args.work),
        GatedCommand::Plan(args) => (Stage::Plan, args.goal, args.work),
        GatedCommand::Implement(work) => (Stage::Implement, None, *work),
        GatedCommand::Evaluate(work) => (Stage::Evaluate, None, *work),
        GatedCommand::Ship => {
            let it = app.ship().await?;
            return Ok(Output::new(
                &it,
                format!("Shipped to {} as {}.", it.branch, it.checkpoint.short()),
            ));
        }
    };
    let mut options = work.options();
    (options.stage, options.goal) = (Some(stage), goal);
    let report = running::drive(app, progress, app.start(options).await?).await?;
    Ok(Output::new(&report, render::report(&report))
        .exit_unless(report.outcome == Outcome::StepDone, YIELDED))
}
