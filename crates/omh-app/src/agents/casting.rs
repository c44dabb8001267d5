//! Finding the agents that the settings name, and seeing that they can work.

use std::sync::Arc;

use omh_agents::{Agent, Billing, Host, Presence};
use omh_core::{Casting, Fault, Role};
use omh_engine::{Cast, Player};

use super::plugins::Kit;
use crate::app::App;
use crate::settings::Settings;
use omh_workspace::Sandbox;

/// The cast, and each agent in it once.
pub(crate) struct Company {
    pub(crate) cast: Cast,
    pub(crate) agents: Vec<Arc<dyn Agent>>,
    pub(super) kit: Option<Arc<Kit>>,
}

impl App {
    /// The agents that `settings` name, each with its roles' plugins.
    pub(crate) fn company(
        &self,
        settings: &Settings,
        launcher: &Arc<Sandbox>,
    ) -> Result<Company, Fault> {
        let host = Host::new(launcher.clone(), self.env.clone());
        let kit = Kit::new(self, &settings.merged, &host)?;
        let mut known: Vec<(Casting, Arc<dyn Agent>)> = Vec::new();
        let mut hire = |mut casting: Casting| {
            let model = casting.model.take();
            let agent = match known.iter().find(|it| it.0 == casting) {
                Some((_, agent)) => agent.clone(),
                None => {
                    let agent = kit.equip(find(&casting, &host)?);
                    known.push_mut((casting, agent)).1.clone()
                }
            };
            Ok::<_, Fault>(Player::new(agent, model))
        };
        let mut cast = Cast::new(hire(settings.casting(Role::Executor))?);
        for &role in Role::ALL {
            cast.roles.insert(role, hire(settings.casting(role))?);
        }
        cast.fallback = settings.merged.fallback.clone().map(hire).transpose()?;
        Ok(Company { cast, agents: known.into_iter().map(|it| it.1).collect(), kit: Some(kit) })
    }
}

impl Company {
    pub(crate) fn of_one(agent: Arc<dyn Agent>) -> Self {
        Self { cast: Cast::new(Player::new(agent.clone(), None)), agents: vec![agent], kit: None }
    }

    /// The cast, with who pays for each player as the [`preflight`](Self::preflight) has `found`.
    pub(crate) fn billed_cast(&self, found: &[(String, Presence)]) -> Cast {
        let mut cast = self.cast.clone();
        for player in cast.roles.values_mut().chain([&mut cast.default]).chain(&mut cast.fallback) {
            let own = self.agents.iter().zip(found).find(|it| Arc::ptr_eq(it.0, &player.agent));
            player.billing = own.map(|it| it.1.1.billing).unwrap_or_default();
        }
        cast
    }

    pub(crate) async fn preflight(&self) -> Result<Vec<(String, Presence)>, Fault> {
        let mut found = Vec::new();
        for agent in &self.agents {
            found.push((agent.name().to_owned(), agent.preflight().await?));
        }
        if let Some(kit) = &self.kit {
            kit.inspect().await.into_iter().try_for_each(|(_, tools)| tools.map(drop))?;
        }
        Ok(found)
    }
}

fn find(casting: &Casting, host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    if let Some(command) = &casting.agent_command {
        return Ok(omh_agents::command(command, host));
    }
    let installed = || omh_agents::installed(host).first().copied();
    let name = casting.agent.as_deref().or_else(installed).ok_or_else(|| {
        let names: Vec<_> = omh_agents::tested().into_iter().map(|it| it.0).collect();
        Fault::new(
            format!("No agent was found: none of {} is on PATH.", names.join(", ")),
            "Install one, such as Claude Code or Codex, and log in, or name any program with --agent-command.",
        )
    })?;
    omh_agents::named(name, host)
}

/// An agent's version and who pays for it, in a line.
pub(crate) fn describe(name: &str, presence: &Presence) -> String {
    let version = presence.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let billing = match presence.billing {
        Billing::Subscription => "uses your subscription, so its cost is an estimate",
        Billing::ApiKey => "bills an API key",
        _ => "does not say who is billed",
    };
    let cost = match presence.reports_cost {
        Some(true) => "",
        Some(false) => "; it reports no cost, so omh estimates that from its tokens",
        None => "; where it reports no cost, omh estimates that from its tokens",
    };
    format!("{name}{version} {billing}{cost}")
}
