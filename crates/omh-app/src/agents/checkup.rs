//! What `omh doctor` says of agents and plugins.

use std::fmt::Write;
use std::sync::Arc;

use omh_agents::{Agent, Capability, Host, Presence, Support};
use omh_core::text::count;

use super::doctor::{Checklist, Health};
use super::{Agents, describe};
use crate::app::App;
use crate::settings::Settings;
use omh_workspace::Sandbox;

impl App {
    pub(super) async fn diagnose_agents(
        &self,
        checklist: &mut Checklist,
        settings: &Settings,
        launcher: &Arc<Sandbox>,
    ) -> Option<Agents> {
        let host = Host::new(launcher.clone(), self.env.clone());
        let agents = checklist.need("agent", self.agents(settings, launcher));
        let in_use = agents.as_ref().map_or(&[][..], |it| &it.all);
        for agent in in_use {
            let name = format!("agent {}", agent.name());
            if let Some(presence) = checklist.need(&name, agent.preflight().await) {
                checklist.ok(&name, summary(agent.name(), &presence) + &gaps(&**agent));
            }
        }
        let is_spare = |name: &&str| !in_use.iter().any(|it| it.name() == *name);
        for spare in omh_agents::installed(&host).into_iter().filter(is_spare) {
            let name = format!("agent {spare}");
            match async { omh_agents::named(spare, &host)?.preflight().await }.await {
                Ok(presence) => checklist.ok(&name, summary(spare, &presence)),
                Err(fault) => checklist.problem(&name, Health::Warn, fault),
            }
        }
        let tested = omh_agents::tested().into_iter().map(|(name, it)| format!("{name} {it}"));
        checklist.ok("tested with", tested.collect::<Vec<_>>().join(", "));

        if let Some(plugins) = agents.as_ref().and_then(|it| it.plugins.as_ref()) {
            for (name, found) in plugins.inspect().await {
                let name = format!("plugin {name}");
                if let Some(it) = checklist.need(&name, found) {
                    let all = count(it.tools.len(), "tool");
                    checklist
                        .ok(&name, format!("{all}, {} for read-only roles", it.observing.len()));
                }
            }
        }
        agents
    }
}

fn summary(name: &str, presence: &Presence) -> String {
    let mut text = describe(name, presence);
    let tested = omh_agents::tested().into_iter().find(|it| it.0 == name).map(|it| it.1);
    if let Some(tested) = tested.filter(|it| Some(*it) != presence.version.as_deref()) {
        let _ = write!(text, "; omh was tested with {tested}");
    }
    text
}

/// A line for each capability that `agent` may lack. Its summary speaks of cost.
fn gaps(agent: &dyn Agent) -> String {
    let line = |&capability: &Capability| match agent.supports(capability) {
        _ if capability == Capability::Cost => None,
        Support::Yes => None,
        Support::No => Some(format!("\nno {capability}: {}", capability.remedy())),
        Support::Depends => Some(format!("\nperhaps no {capability}: {}", capability.remedy())),
    };
    Capability::ALL.iter().filter_map(line).collect()
}
