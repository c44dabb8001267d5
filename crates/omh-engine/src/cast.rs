//! Which agent and model play each role.

use std::collections::BTreeMap;
use std::sync::Arc;

use omh_agents::{Agent, Billing};
use omh_core::{Role, Tier};

/// An agent, with the model that a person chose for it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Player {
    /// The agent.
    pub agent: Arc<dyn Agent>,
    /// The model. With none, the agent maps the role's tier.
    pub model: Option<String>,
    /// Who pays for its calls.
    pub billing: Billing,
}

impl Player {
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

/// The players of all roles.
#[derive(Clone)]
#[non_exhaustive]
pub struct Cast {
    /// Plays every role that has no player of its own.
    pub default: Player,
    /// The players of single roles.
    pub roles: BTreeMap<Role, Player>,
    /// Takes a call that another player cannot take for now.
    pub fallback: Option<Player>,
}

impl Cast {
    /// One player for every role.
    pub fn new(default: Player) -> Self {
        Self { default, roles: BTreeMap::new(), fallback: None }
    }

    /// The agent and model that play `role`, for people to read.
    #[doc(hidden)]
    pub fn describe(&self, role: Role) -> String {
        let player = self.player(role);
        format!("{} ({})", player.agent.name(), player.model_at(role.tier()))
    }

    /// Who plays `role`.
    pub fn player(&self, role: Role) -> &Player {
        self.roles.get(&role).unwrap_or(&self.default)
    }
}
