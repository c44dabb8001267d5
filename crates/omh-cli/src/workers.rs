//! `omh worker`, and the server behind `--temporal`.

use std::sync::Arc;

use clap::Args;
use omh_app::{App, Error};
use omh_core::{AgentChoice, Manifest, Role};
use omh_engine::WorkerServer;

use crate::output::Output;
use crate::sandbox::SandboxArgs;
use crate::values::{choice, filled};
use crate::work::AgentArgs;

#[derive(Args)]
pub(crate) struct WorkerArgs {
    /// The Temporal server, as HOST:PORT
    #[arg(long, value_name = "ADDRESS", value_parser = filled)]
    temporal: String,
    /// The remote through which code moves [default: the approved one, or else origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// How many attempts to take at once, and as many checks [default: 1]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    #[command(flatten)]
    agent: AgentArgs,
    /// The model for the executor and its advisor
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The agent and model for one role
    #[arg(long, value_name = "ROLE=AGENT[:MODEL]", value_parser = choice)]
    role: Vec<(Role, AgentChoice)>,
    /// The most US dollars for one attempt, whatever the run allows [default: 25]
    #[arg(long, value_name = "USD", value_parser = omh_core::loose::dollars)]
    max_cost: Option<f64>,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

impl WorkerArgs {
    fn settings(&self) -> Manifest {
        let mut settings = self.agent.settings();
        (settings.model, settings.roles) =
            (self.model.clone(), self.role.iter().cloned().collect());
        (settings.jobs, settings.budgets.cost_usd) = (self.jobs, self.max_cost);
        self.sandbox.add_to(&mut settings);
        settings
    }
}

#[cfg(feature = "temporal")]
async fn connect(address: &str) -> Result<omh_temporal::Server, Error> {
    omh_temporal::Server::connect(address, std::env::vars_os()).await.map_err(Error::refusal)
}

#[cfg(feature = "temporal")]
pub(crate) async fn server(address: &str) -> Result<Arc<dyn WorkerServer>, Error> {
    Ok(Arc::new(connect(address).await?))
}

#[cfg(feature = "temporal")]
pub(crate) async fn worker(app: &App, args: WorkerArgs) -> Result<Output, Error> {
    let parts = app.worker(&args.settings(), args.remote.as_deref()).await?;
    let server = connect(&args.temporal).await?;
    let worker =
        omh_temporal::Worker::new(server, parts.engine, parts.workspace, parts.remote).await?;
    crate::running::stop_on_signals(app);
    let jobs = worker.serve().await?;
    let text = format!("The worker has stopped, after {}.", omh_core::text::count(jobs, "job"));
    Ok(Output::new(serde_json::json!({"name": worker.name(), "jobs": jobs}), text))
}

#[cfg(not(feature = "temporal"))]
pub(crate) async fn server(_: &str) -> Result<Arc<dyn WorkerServer>, Error> {
    Err(Error::usage(
        "This omh was built without workers.",
        "Install it with its default features.",
    ))
}

#[cfg(not(feature = "temporal"))]
pub(crate) async fn worker(app: &App, args: WorkerArgs) -> Result<Output, Error> {
    app.worker(&args.settings(), args.remote.as_deref()).await?;
    server(&args.temporal).await.map(|_| Output::nothing())
}

/// The server with whose workers a killed run has left an attempt, so that it is not paid for again.
pub(crate) async fn earlier_server(app: &App) -> Option<Arc<dyn WorkerServer>> {
    let address = app.server_with_attempts().await?;
    let server = server(&address).await;
    let text = match &server {
        Ok(_) => {
            format!("The last run left an attempt with a worker, so this one uses {address} too.")
        }
        Err(error) => {
            format!("An attempt that a worker had is made again here. {}", error.fault.cause)
        }
    };
    (app.observer)(&omh_core::Event::Notice { text }, None);
    server.ok()
}

/// Ends such attempts, and says whether there were any.
pub(crate) async fn call_back(app: &App) -> Result<bool, Error> {
    let Some(address) = app.server_with_attempts().await else { return Ok(false) };
    app.call_back(&*server(&address).await?).await.map(|()| true)
}
