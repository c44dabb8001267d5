//! Which agent and model play each role.

use std::collections::BTreeMap;
use std::sync::Arc;

use omh_agents::{Agent, Billing};
use omh_core::{Role, Tier};

/// An agent, with the model that a person chose for it.
#[derive(Clone)]
#[non_exhaustive]
pub struct RoleAgent {
    /// The agent.
    pub agent: Arc<dyn Agent>,
    /// The model. With none, the agent maps the role's tier.
    pub model: Option<String>,
    /// Who pays for its calls.
    pub billing: Billing,
}

impl RoleAgent {
    /// `agent` with `model`.
    pub fn new(agent: Arc<dyn Agent>, model: Option<String>) -> Self {
        Self { agent, model, billing: Billing::Unknown }
    }

    /// The model's name at `tier`, for people to read.
    #[doc(hidden)]
    pub fn model_at(&self, tier: Tier) -> String {
        self.model.clone().unwrap_or_else(|| self.agent.model(tier))
    }
}

/// The agents of all roles.
#[derive(Clone)]
#[non_exhaustive]
pub struct Roles {
    /// Plays every role that has no agent of its own.
    pub default: RoleAgent,
    /// The agents of single roles.
    pub by_role: BTreeMap<Role, RoleAgent>,
    /// Takes a call that another agent cannot take for now.
    pub fallback: Option<RoleAgent>,
}

impl Roles {
    /// One agent for every role.
    pub fn new(default: RoleAgent) -> Self {
        Self { default, by_role: BTreeMap::new(), fallback: None }
    }

    /// The agent and model that play `role`, for people to read.
    #[doc(hidden)]
    pub fn describe(&self, role: Role) -> String {
        let chosen = self.agent(role);
        format!("{} ({})", chosen.agent.name(), chosen.model_at(role.tier()))
    }

    /// The executor of the try with this `index`. Each different agent takes its turn.
    pub(crate) fn of_try(&self, index: usize) -> &RoleAgent {
        let mut agents = vec![self.agent(Role::Executor)];
        for other in [&self.default].into_iter().chain(&self.fallback).chain(self.by_role.values())
        {
            if agents.iter().all(|it| it.agent.name() != other.agent.name()) {
                agents.push(other);
            }
        }
        agents[index % agents.len()]
    }

    /// Who plays `role`.
    pub fn agent(&self, role: Role) -> &RoleAgent {
        self.by_role.get(&role).unwrap_or(&self.default)
    }
}
