//! What a person is shown before a run spends anything.

use std::collections::BTreeMap;

use omh_agents::{Billing, Presence};
use omh_core::{Goal, Pending, Role};
use omh_engine::{Budget, Checkpoints, Engine, Roles};
use omh_process::{Access, Confinement, Launcher};
use omh_workspace::{CiCheck, Result, Tools, Workspace};

/// What a run is about to do, for a person to see first.
#[derive(Clone, Debug, Default)]
pub struct Banner {
    /// The goal, if there is one.
    pub goal: Option<Goal>,
    /// The branch that it commits to.
    pub branch: String,
    /// Its limits.
    pub budget: Budget,
    /// The agent and model of each role.
    pub models: BTreeMap<Role, String>,
    /// Each agent, and who pays for it.
    pub agents: Vec<String>,
    /// Whether costs are estimates, since a subscription pays.
    pub estimated: bool,
    /// The project's checks.
    pub checks: Vec<String>,
    /// Each check of the project's CI, and whether one of those runs it.
    pub ci: Vec<CiCheck>,
    /// The folder of the package that it works on.
    pub package: Option<String>,
    /// What confines roles and checks, if anything does.
    pub confinement: Option<String>,
    /// What that cannot keep from them on this machine.
    pub gaps: Vec<String>,
    /// The variables that checks do not get, nor roles, apart from their agent's own key.
    pub withheld: Vec<String>,
    /// What the run does without until a person approves it on this machine.
    pub unapproved: Vec<Pending>,
    /// Uncommitted changes, which agents will not see.
    pub uncommitted: Vec<String>,
    /// How many tasks it works on at once.
    pub jobs: usize,
    /// The server through which it reaches workers, if it does.
    pub workers: Option<String>,
    /// Whether the executor works in the checkout itself.
    pub in_place: bool,
}

impl Banner {
    /// What `engine` is about to do, with the agents that were found.
    pub async fn of(
        engine: &Engine,
        workspace: &Workspace,
        goal: Option<Goal>,
        roles: &Roles,
        found_agents: &[(String, Presence)],
    ) -> Result<Self> {
        let (Tools { settings, sandbox, toolchain, .. }, mut banner) =
            (workspace.tools(), Self::default());
        (banner.goal, banner.branch, banner.budget) =
            (goal, workspace.name().into(), engine.budget);
        banner.models = Role::called().map(|role| (role, roles.describe(role))).collect();
        banner.agents =
            found_agents.iter().map(|(name, presence)| presence.describe(name)).collect();
        banner.estimated = !found_agents.is_empty()
            && found_agents.iter().all(|it| it.1.billing == Billing::Subscription);
        let (checker, tip) = (workspace.checker(0), workspace.branch.tip().await?);
        banner.checks = checker.checks(&tip).await?.into_iter().map(|it| it.run).collect();
        (banner.ci, banner.package) =
            (checker.ci(&tip).await?, toolchain.package().map(Into::into));
        let confinement = Some(sandbox.confinement()).filter(|it| *it != Confinement::None);
        banner.confinement = confinement.map(|it| it.to_string());
        banner.gaps = sandbox.gaps().into_iter().map(Into::into).collect();
        banner.withheld = sandbox.withheld(&Access::default());
        banner.unapproved = engine.permits.pending();
        (banner.jobs, banner.in_place) = (1, engine.policy.in_place);
        if workspace.edits.is_none() {
            let is_copied = |path: &String| settings.copy.iter().flatten().any(|it| it == path);
            banner.uncommitted = workspace.checkout.repo.uncommitted().await?;
            banner.uncommitted.retain(|it| !it.starts_with(".omh/") && !is_copied(it));
            banner.jobs = if engine.policy.jobs_follow_workers { 1 } else { engine.policy.jobs };
        }
        Ok(banner)
    }
}
