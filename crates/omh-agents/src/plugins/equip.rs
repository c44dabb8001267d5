//! Giving each call the plugins of its role.

use std::path::Path;
use std::sync::Arc;

use omh_core::{Fault, Manifest, Role, Tier};

use super::{PluginTools, PluginView};
use crate::{
    Agent, Answer, Call, Capability, Failure, Host, McpServer, Presence, Progress, Support,
};

/// The plugins in force.
pub struct Plugins {
    plugins: Vec<(PluginView, McpServer)>,
    /// The `omh` binary, which stands between a read-only role and a server.
    relay: String,
    host: Host,
}

impl Plugins {
    /// Those of `settings`. `program` is the `omh` binary.
    pub fn new(
        program: Option<&Path>,
        settings: &Manifest,
        host: &Host,
    ) -> Result<Arc<Self>, Fault> {
        let relay = program.map(|it| it.to_string_lossy().into_owned());
        let mut plugins = Vec::new();
        for (name, plugin) in &settings.plugins {
            let view = PluginView::of(name, plugin, host)?;
            if relay.is_none() && view.roles.iter().any(|role| !role.writes()) {
                let cause = format!("The plugin `{name}` cannot be held to its observing tools.");
                return Err(Fault::new(cause, "Set `App::program` to the `omh` binary."));
            }
            let server = view.server(host)?;
            plugins.push((view, server));
        }
        Ok(Arc::new(Self { plugins, relay: relay.unwrap_or_default(), host: host.clone() }))
    }

    /// `agent`, with the plugins of whichever role it plays.
    pub fn equip(self: &Arc<Self>, agent: Arc<dyn Agent>) -> Arc<dyn Agent> {
        if self.plugins.is_empty() {
            agent
        } else {
            Arc::new(Equipped { agent, plugins: self.clone() })
        }
    }

    /// Starts each plugin once. Most agents go on in silence without a server that is broken.
    pub async fn inspect(&self) -> Vec<(&str, Result<PluginTools, Fault>)> {
        let mut found = Vec::new();
        for (view, server) in &self.plugins {
            found.push((view.name.as_str(), view.inspect(server, &self.host).await));
        }
        found
    }

    fn servers(&self, role: Role, dir: &Path) -> impl Iterator<Item = McpServer> {
        self.plugins.iter().filter(move |it| it.0.roles.contains(&role)).map(
            move |(view, server)| {
                let mut server = server.clone();
                server.dir = Some(dir.to_owned());
                if !role.writes() {
                    let rules = view.observe.iter().map(|rule| format!("--rule={rule}"));
                    let relay = [self.relay.clone(), "observe".into()].into_iter().chain(rules);
                    server.command.splice(..0, relay.chain(["--".into()]));
                }
                server
            },
        )
    }
}

struct Equipped {
    agent: Arc<dyn Agent>,
    plugins: Arc<Plugins>,
}

#[async_trait::async_trait]
impl Agent for Equipped {
    fn name(&self) -> &str {
        self.agent.name()
    }

    fn model(&self, tier: Tier) -> String {
        self.agent.model(tier)
    }

    fn supports(&self, capability: Capability) -> Support {
        self.agent.supports(capability)
    }

    async fn preflight(&self) -> Result<Presence, Fault> {
        self.agent.preflight().await
    }

    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer {
        // Away from the tree, a server leaves nothing in the candidate and takes nothing from it.
        let dir = match tempfile::tempdir_in(&call.scratch) {
            Ok(dir) => dir,
            Err(error) => {
                let cause = format!("{}: {error}.", call.scratch.display());
                return Failure::Fatal(Fault::new(cause, "Check the free disk space.")).into();
            }
        };
        let mut call = call.clone();
        call.mcp_servers.extend(self.plugins.servers(call.request.role, dir.path()));
        self.agent.call(&call, progress).await
    }
}
