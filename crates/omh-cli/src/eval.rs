//! `omh eval`.

use clap::Args;
use omh_app::{App, Error};

use crate::output::{Output, YIELDED};
use crate::running::stop_on_signals;
use crate::work::WorkArgs;

#[derive(Args)]
#[command(mut_arg("max_cost", |it| it.help("The most US dollars for each arm on each task [default: 5]")))]
#[command(mut_arg("max_time", |it| it.help("The longest time for each arm on each task [default: 30m]")))]
#[command(mut_arg("check", |it| it.help("A command that runs the tests, in place of the project's checks")))]
#[command(mut_arg("daily", |it| it.hide(true)))]
pub(crate) struct EvalArgs {
    /// How many commits to make tasks of
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    tasks: u16,
    #[command(flatten)]
    work: WorkArgs,
}

pub(crate) async fn eval(app: &App, args: EvalArgs) -> Result<Output, Error> {
    stop_on_signals(app);
    let found = app.eval(args.tasks.into(), args.work.options()).await?;
    let rest =
        if found.is_complete { "" } else { "\nIt was stopped, and the same command goes on." };
    let text = format!("{}\nThe plot is {}{rest}", found.report.text(), found.plot.display());
    Ok(Output::new(&found, text).exit_unless(found.is_complete, YIELDED))
}
