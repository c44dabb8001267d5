//! Wiring for workers: a run that sends them its work, and a worker's own parts.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use omh_core::Manifest;
use omh_engine::{Controls, Engine, Position, Signal, WorkerServer};
use omh_forge::{approved_remote, ask_for, find_remote};
use omh_workspace::approvals::Permits;
use omh_workspace::disk::{entries, remove, write_state};
use omh_workspace::{Checkout, Error, Remote, Result, Workspace, at};

use crate::app::App;
use crate::settings::Settings;
use crate::wiring::approval;

/// The file with the address that the latest run used, if it used one.
const SERVER: &str = "workers-server";
/// How many workers may share one clone.
const MOST_WORKERS: usize = 256;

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

/// A worker's own folder, which it holds for as long as it lives.
struct Folder {
    path: PathBuf,
    interrupt: Arc<AtomicBool>,
    _lock: File,
}

impl Controls for Folder {
    fn signal(&self) -> Signal {
        let is_stopped = self.interrupt.load(Ordering::Relaxed) || self.path.join("stop").exists();
        if is_stopped { Signal::Stop } else { Signal::Go }
    }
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
        let remote = workers_remote(&checkout, &settings, named).await?;
        let launcher = self.sandbox(&settings)?;
        launcher.require()?;
        let agents = self.agents(&settings, &launcher).map_err(Error::refusal)?;
        let found = agents.preflight().await.map_err(Error::refusal)?;
        let folder = self.free_folder(&checkout)?;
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
        let checkout = self.find_checkout().await.ok()?.filter(|it| !it.is_locked())?;
        let address = fs::read_to_string(checkout.state.join(SERVER)).ok()?;
        let positions = Position::read_all(&checkout.state).ok()?;
        positions.iter().any(Position::has_attempt_out).then_some(address)
    }

    /// Ends such attempts. Their work stays for the next run.
    pub async fn call_back(&self, server: &dyn WorkerServer) -> Result<()> {
        let checkout = self.account().await?.checkout;
        let settings = self.settings(&Manifest::default(), Some(&checkout))?;
        let remote = remote_for_workers(Some(&checkout), &settings).await?;
        let workspace =
            self.workspace(&checkout, "worker", &settings, self.sandbox(&settings)?, None).await?;
        Ok(server.workers(&workspace, remote).await?.call_back().await?)
    }

    fn free_folder(&self, checkout: &Checkout) -> Result<Folder> {
        for number in 0..MOST_WORKERS {
            let path = checkout.state.join(format!("workers/{number}"));
            let lock = fs::create_dir_all(&path).and_then(|()| File::create(path.join("lock")));
            let lock = lock.map_err(at(&path))?;
            if lock.try_lock().is_ok() {
                remove(&path.join("stop"))?;
                return Ok(Folder { path, interrupt: self.interrupt.clone(), _lock: lock });
            }
        }
        Err(Error::usage(
            format!("{MOST_WORKERS} workers run in this clone."),
            "Give one of them more --jobs.",
        ))
    }
}

async fn workers_remote(
    checkout: &Checkout,
    settings: &Settings,
    named: Option<&str>,
) -> Result<Remote> {
    if named.is_none()
        && let Ok(Ok(remote)) =
            approved_remote(checkout, &settings.merged, approval(checkout)).await
    {
        return Ok(remote);
    }
    let remote = find_remote(checkout, named.unwrap_or("origin")).await;
    let remote = remote.map_err(|it| {
        Error::usage(
            it.cause,
            "Start the worker in a clone of the project's remote, or name that with --remote.",
        )
    })?;
    if named.is_none()
        && Permits::in_state(&checkout.state).read().word_on_all(&ask_for(&remote)) == Some(false)
    {
        return Err(Error::usage(
            "You have denied the remote `origin`.",
            "Name the one to use with --remote.",
        ));
    }
    Ok(remote)
}

/// Tells the workers in `checkout` to stop, and says whether there were any.
pub(crate) fn stop_workers(checkout: &Checkout) -> Result<bool> {
    let mut folders = entries(&checkout.state.join("workers"));
    folders.retain(|it| File::open(it.join("lock")).is_ok_and(|it| it.try_lock_shared().is_err()));
    folders.iter().try_for_each(|it| write_state(&it.join("stop"), ""))?;
    Ok(!folders.is_empty())
}

/// The remote through which a run reaches its workers.
pub(crate) async fn remote_for_workers(
    checkout: Option<&Checkout>,
    settings: &Settings,
) -> Result<Remote> {
    let found = match checkout {
        Some(it) => {
            approved_remote(it, &settings.merged, approval(it)).await.map_err(Error::refusal)?
        }
        None => Err("Approve one with `omh init --remote NAME`.".into()),
    };
    found.map_err(|cure| {
        Error::usage("Code reaches workers through a remote that you have approved.", cure)
    })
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

pub(crate) fn note_server(checkout: &Checkout, address: Option<&str>) -> Result<()> {
    let file = checkout.state.join(SERVER);
    Ok(address.map_or_else(|| remove(&file), |it| write_state(&file, it))?)
}
