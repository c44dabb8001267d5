//! Finding the agents that the settings name, and seeing that they can work.

use std::sync::Arc;

use omh_agents::plugins::Plugins;
use omh_agents::{Agent, Host, Presence};
use omh_core::{AgentChoice, Fault, Role};
use omh_engine::{RoleAgent, Roles};
use omh_workspace::Sandbox;

use crate::app::App;
use crate::settings::Settings;

/// The roles, and each agent in it once.
pub(crate) struct Agents {
    pub(crate) roles: Roles,
    pub(crate) all: Vec<Arc<dyn Agent>>,
    pub(crate) plugins: Option<Arc<Plugins>>,
}

impl App {
    /// The agents that `settings` name, each with its roles' plugins.
    pub(crate) fn agents(
        &self,
        settings: &Settings,
        launcher: &Arc<Sandbox>,
    ) -> Result<Agents, Fault> {
        let host = Host::new(launcher.clone(), self.env.clone());
        let plugins = Plugins::new(self.program.as_deref(), &settings.merged, &host)?;
        let mut known: Vec<(AgentChoice, Arc<dyn Agent>)> = Vec::new();
        let mut choose = |mut choice: AgentChoice| {
            let model = choice.model.take();
            let agent = match known.iter().find(|it| it.0 == choice) {
                Some((_, agent)) => agent.clone(),
                None => {
                    let agent = plugins.equip(find(&choice, &host)?);
                    known.push_mut((choice, agent)).1.clone()
                }
            };
            Ok::<_, Fault>(RoleAgent::new(agent, model))
        };
        let mut roles = Roles::new(choose(settings.choice(Role::Executor))?);
        for role in Role::called() {
            roles.by_role.insert(role, choose(settings.choice(role))?);
        }
        roles.fallback = settings.merged.fallback.clone().map(choose).transpose()?;
        Ok(Agents {
            roles,
            all: known.into_iter().map(|it| it.1).collect(),
            plugins: Some(plugins),
        })
    }
}

impl Agents {
    pub(crate) fn of_one(agent: Arc<dyn Agent>) -> Self {
        Self {
            roles: Roles::new(RoleAgent::new(agent.clone(), None)),
            all: vec![agent],
            plugins: None,
        }
    }

    /// The roles, with who pays for each role as the [`preflight`](Self::preflight) has `found`.
    pub(crate) fn billed_roles(&self, found: &[(String, Presence)]) -> Roles {
        let mut roles = self.roles.clone();
        for chosen in
            roles.by_role.values_mut().chain([&mut roles.default]).chain(&mut roles.fallback)
        {
            let own = self.all.iter().zip(found).find(|it| Arc::ptr_eq(it.0, &chosen.agent));
            chosen.billing = own.map(|it| it.1.1.billing).unwrap_or_default();
        }
        roles
    }

    pub(crate) async fn preflight(&self) -> Result<Vec<(String, Presence)>, Fault> {
        let mut found = Vec::new();
        for agent in &self.all {
            found.push((agent.name().to_owned(), agent.preflight().await?));
        }
        if let Some(plugins) = &self.plugins {
            plugins.inspect().await.into_iter().try_for_each(|(_, tools)| tools.map(drop))?;
        }
        Ok(found)
    }
}

fn find(choice: &AgentChoice, host: &Host) -> Result<Arc<dyn Agent>, Fault> {
    if let Some(command) = &choice.agent_command {
        return Ok(omh_agents::command(command, host));
    }
    let installed = || omh_agents::installed(host).first().copied();
    let name = choice.agent.as_deref().or_else(installed).ok_or_else(|| {
        let names: Vec<_> = omh_agents::tested().into_iter().map(|it| it.0).collect();
        Fault::new(
            format!("No agent was found: none of {} is on PATH.", names.join(", ")),
            "Install one, such as Claude Code or Codex, and log in, or name any program with `omh init --agent-command CMD`.",
        )
    })?;
    omh_agents::named(name, host)
}
