//! How a project stands after `omh init`.

use std::path::PathBuf;

use omh_core::Sha;
use omh_workspace::{Checkpoints, CiCheck, Result, Workspace};
use serde::Serialize;

/// Whether a project was set up, or already had been.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InitMode {
    /// It was set up now.
    Setup,
    /// It had been set up before.
    Continue,
}

/// What `omh init` did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InitReport {
    /// Whether the project was set up now.
    pub mode: InitMode,
    /// The top of the project.
    pub path: PathBuf,
    /// The branch.
    pub branch: String,
    /// The commit that holds the set-up, or the branch's tip if nothing had to be committed.
    pub checkpoint: Option<Sha>,
    /// Whether a commit was made.
    pub committed: bool,
    /// The agent that would work, if one is found.
    pub agent: Option<String>,
    /// The project's checks.
    pub checks: Vec<String>,
    /// Each check of the project's CI, and whether omh runs it.
    pub ci: Vec<CiCheck>,
    /// The command that prepares a fresh clone.
    pub setup: Option<String>,
    /// How many open tasks are in the queue.
    pub tasks: usize,
}

impl InitReport {
    /// The report on `workspace`.
    pub async fn of(
        workspace: &Workspace,
        mode: InitMode,
        committed: bool,
        agent: Option<String>,
    ) -> Result<Self> {
        let (checkout, tip) = (&workspace.checkout, workspace.branch.tip().await?);
        let (manifest, detected) = (checkout.manifest()?, workspace.checker(0).detect(&tip).await?);
        let checks = manifest.checks.map(|all| all.into_iter().map(|it| it.0.run).collect());
        let checkpoint = checkout.repo.tip(workspace.name()).await?;
        Ok(Self {
            mode,
            path: checkout.repo.top().to_owned(),
            branch: workspace.name().into(),
            committed,
            checkpoint: checkpoint.filter(|_| manifest.local != Some(true)),
            agent,
            checks: checks.unwrap_or_else(|| detected.checks.into_values().collect()),
            ci: workspace.checker(0).ci(&tip).await?,
            setup: manifest.setup.or(detected.setup),
            tasks: checkout.project.ledger()?.tasks.iter().filter(|it| it.state.is_open()).count(),
        })
    }
}
