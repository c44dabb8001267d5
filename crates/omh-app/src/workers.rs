//! Wiring for workers: a run that sends them its work, and a worker's own parts.

use std::sync::Arc;

use omh_control::WorkerFolder;
use omh_core::Manifest;
use omh_engine::{Engine, WorkerServer};
use omh_forge::{remote_for_workers, remote_of_worker};
use omh_workspace::{Error, Remote, Result, Workspace};

use crate::app::App;

/// What a worker works with.
#[non_exhaustive]
pub struct WorkerParts {
    /// Its agents, its limits and the signal that stops it.
    pub engine: Engine,
    /// Its slots and their confinement.
    pub workspace: Workspace,
    /// Where code comes from and goes to.
    pub remote: Remote,
}

impl App {
    /// Checks the settings and the agents of a worker in this clone. Starting one is a person's word
    /// on the remote: the one that is `named`, or else the approved one, or else `origin`.
    pub async fn worker(&self, flags: &Manifest, named: Option<&str>) -> Result<WorkerParts> {
        self.only_for_people("worker")?;
        let checkout = self.find_to_read().await?.ok_or_else(|| {
            Error::usage(
                "This folder is in no repository.",
                "Start the worker in a clone of the project.",
            )
        })?;
        let settings = self.settings(flags, Some(&checkout))?;
        let remote = remote_of_worker(&checkout, &settings.merged, named).await?;
        let launcher = self.sandbox(&settings)?;
        launcher.require()?;
        let agents = self.agents(&settings, &launcher).map_err(Error::refusal)?;
        let found = agents.preflight().await.map_err(Error::refusal)?;
        let folder = WorkerFolder::take(&checkout, self.interrupt.clone())?;
        self.notice(format!(
            "The executor here is {}.",
            agents.roles.describe(omh_core::Role::Executor)
        ));
        let workspace = self
            .workspace_in(folder.path.clone(), &checkout, "worker", (&settings, launcher), None)
            .await?;
        let mut engine = self.engine(&workspace, agents.billed_roles(&found), &settings)?;
        engine.paths = self.paths(&workspace, 0..=2 * engine.policy.jobs)?;
        (engine.controls, engine.notifier) = (Arc::new(folder), Arc::new(()));
        Ok(WorkerParts { engine, workspace, remote })
    }

    /// The address of the server with whose workers a killed run has left an attempt.
    pub async fn server_with_attempts(&self) -> Option<String> {
        omh_control::server_with_attempts(&self.find_checkout().await.ok()??)
    }

    /// Ends such attempts. Their work stays for the next run.
    pub async fn call_back(&self, server: &dyn WorkerServer) -> Result<()> {
        let checkout = self.account().await?.checkout;
        let settings = self.settings(&Manifest::default(), Some(&checkout))?;
        let remote = remote_for_workers(Some(&checkout), &settings.merged).await?;
        let workspace =
            self.workspace(&checkout, "worker", &settings, self.sandbox(&settings)?, None).await?;
        Ok(server.workers(&workspace, remote).await?.call_back().await?)
    }
}

/// Has the workers at `server` make the attempts of `engine`, and run its checks.
pub(crate) async fn use_workers(
    engine: &mut Engine,
    workspace: &Workspace,
    (server, remote): (Arc<dyn WorkerServer>, Remote),
) -> Result<()> {
    let workers = server.workers(workspace, remote).await?;
    engine.use_workers(workers.clone(), Arc::new(workspace.checker_with(workers)));
    Ok(())
}
