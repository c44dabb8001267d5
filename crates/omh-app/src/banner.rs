//! What a person is shown before a run spends anything.

use std::collections::BTreeMap;

use omh_agents::{Billing, Presence};
use omh_core::{Goal, Pending, Role};
use omh_engine::{Budget, Cast, Checkpoints, Engine};
use omh_process::{Access, Confinement, Launcher};

use crate::agents::describe;
use crate::error::Result;
use crate::workplace::Workplace;

/// What a run is about to do, for a person to see first.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    /// Whether the executor works in the checkout itself.
    pub in_place: bool,
}

impl Banner {
    pub(crate) async fn of(
        engine: &Engine,
        place: &Workplace,
        goal: Option<Goal>,
        cast: &Cast,
        presences: &[(String, Presence)],
    ) -> Result<Self> {
        let is_copied = |path: &String| place.settings.copy.iter().flatten().any(|it| it == path);
        let mut uncommitted = place.site.repo.uncommitted().await?;
        uncommitted.retain(|it| place.hand.is_none() && !it.starts_with(".omh/") && !is_copied(it));
        Ok(Self {
            goal,
            branch: place.branch.clone(),
            budget: engine.budget,
            models: Role::ALL.iter().map(|&role| (role, cast.describe(role))).collect(),
            agents: presences.iter().map(|(name, presence)| describe(name, presence)).collect(),
            estimated: is_estimated(presences),
            checks: place.checks(&place.tip().await?).await?.into_iter().map(|it| it.run).collect(),
            confinement: Some(place.launcher.confinement())
                .filter(|it| *it != Confinement::None)
                .map(|it| it.to_string()),
            gaps: place.launcher.gaps().into_iter().map(Into::into).collect(),
            withheld: place.launcher.withheld(&Access::default()),
            unapproved: engine.permits.pending(),
            uncommitted,
            jobs: if place.hand.is_some() { 1 } else { engine.policy.jobs },
            in_place: engine.policy.in_place,
        })
    }
}

/// Whether a subscription pays for every one of these agents.
fn is_estimated(presences: &[(String, Presence)]) -> bool {
    !presences.is_empty() && presences.iter().all(|it| it.1.billing == Billing::Subscription)
}
