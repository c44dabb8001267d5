//! Agents, their plugins and their models.

use std::fmt::Write;
use std::sync::Arc;

use jiff::Timestamp;
use omh_agents::plugins::Plugins;
use omh_agents::{Agent, Capability, Host, Presence, Support};
use omh_core::Role;
use omh_core::text::count;
use omh_engine::Engine;
use omh_workspace::Checkout;

use crate::checklist::{Checklist, Health};

impl Checklist {
    /// Looks at the agents that are `in_use`, and at the others that `host` has.
    pub async fn agents(&mut self, in_use: &[Arc<dyn Agent>], host: &Host) {
        for agent in in_use {
            let name = format!("agent {}", agent.name());
            if let Some(presence) = self.need(&name, agent.preflight().await) {
                self.ok(&name, summary(agent.name(), &presence) + &gaps(&**agent));
            }
        }
        let is_spare = |name: &&str| !in_use.iter().any(|it| it.name() == *name);
        for spare in omh_agents::installed(host).into_iter().filter(is_spare) {
            let name = format!("agent {spare}");
            match async { omh_agents::named(spare, host)?.preflight().await }.await {
                Ok(presence) => self.ok(&name, summary(spare, &presence)),
                Err(fault) => self.problem(&name, Health::Warn, fault),
            }
        }
        let tested = omh_agents::tested().into_iter().map(|(name, it)| format!("{name} {it}"));
        self.ok("tested with", tested.collect::<Vec<_>>().join(", "));
    }

    /// Starts each plugin once.
    pub async fn plugins(&mut self, plugins: &Plugins) {
        for (name, found) in plugins.inspect().await {
            let name = format!("plugin {name}");
            if let Some(it) = self.need(&name, found) {
                let all = count(it.tools.len(), "tool");
                self.ok(&name, format!("{all}, {} for read-only roles", it.observing.len()));
            }
        }
    }

    /// Calls each role's model once, and records how that went.
    pub async fn probe(&mut self, engine: &Engine, checkout: &Checkout) -> Option<()> {
        let mut page = format!(
            "# Models\n\n`omh doctor --probe` tried each role's model at {:.0}.\n\n",
            Timestamp::now()
        );
        for role in Role::called() {
            let (model, result) = engine.probe(role).await;
            let _ = writeln!(
                page,
                "- {role}: {}, {}",
                omh_core::text::code_span(&model),
                if result.is_ok() { "qualified" } else { "not qualified" }
            );
            if self.need(&format!("probe {role}"), result).is_some() {
                self.ok(&format!("probe {role}"), format!("{model} gave a valid reply"));
            }
        }
        if checkout.project.is_set_up() {
            self.need("probe", checkout.project.write_page("plans/models.md", &page))?;
            self.ok("probe", "recorded in .omh/plans/models.md");
        }
        Some(())
    }
}

fn summary(name: &str, presence: &Presence) -> String {
    let mut text = presence.describe(name);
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
