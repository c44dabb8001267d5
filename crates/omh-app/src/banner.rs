//! Putting together what a person is shown before a run spends anything.

use omh_agents::{Billing, Presence};
use omh_core::{Goal, Role};
use omh_engine::{Checkpoints, Engine, Roles};
use omh_process::{Access, Confinement, Launcher};
use omh_status::Banner;
use omh_workspace::{Result, Tools, Workspace};

use crate::agents::describe;

pub(crate) async fn banner(
    engine: &Engine,
    workspace: &Workspace,
    goal: Option<Goal>,
    roles: &Roles,
    found_agents: &[(String, Presence)],
) -> Result<Banner> {
    let (Tools { settings, sandbox, toolchain, .. }, mut banner) =
        (workspace.tools(), Banner::default());
    (banner.goal, banner.branch, banner.budget) = (goal, workspace.name().into(), engine.budget);
    banner.models = Role::called().map(|role| (role, roles.describe(role))).collect();
    banner.agents = found_agents.iter().map(|(name, presence)| describe(name, presence)).collect();
    banner.estimated = !found_agents.is_empty()
        && found_agents.iter().all(|it| it.1.billing == Billing::Subscription);
    let (checker, tip) = (workspace.checker(0), workspace.branch.tip().await?);
    banner.checks = checker.checks(&tip).await?.into_iter().map(|it| it.run).collect();
    (banner.ci, banner.package) = (checker.ci(&tip).await?, toolchain.package().map(Into::into));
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
