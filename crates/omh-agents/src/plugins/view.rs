//! What a plugin's settings come to on this machine.

use omh_core::{Fault, Plugin, Preset, Role};
use serde::Serialize;

use super::presets;
use crate::{Host, McpServer, ToolFilter};

const USUAL_ROLES: [Role; 4] = [Role::Executor, Role::Challenger, Role::Judge, Role::Auditor];
/// Agents put a server's name before each tool's, and providers limit the whole to 64 characters.
const LONGEST_NAME: usize = 24;

/// A plugin as it would run on this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PluginView {
    /// Its name.
    pub name: String,
    /// What a preset lets an agent do.
    pub about: Option<String>,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The roles that get it.
    pub roles: Vec<Role>,
    /// The names of the variables that it is given.
    pub env: Vec<String>,
    /// The rules for read-only roles. With none, they get the tools that it marks as read-only.
    pub observe: Vec<String>,
}

/// The tools that a plugin was seen to have.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PluginTools {
    /// All of them, which the executor gets.
    pub tools: Vec<String>,
    /// Those that read-only roles get.
    pub observing: Vec<String>,
}

impl PluginView {
    /// What `plugin` comes to on `host`.
    pub fn of(name: &str, plugin: &Plugin, host: &Host) -> Result<Self, Fault> {
        let refuse =
            |why: &str, cure: &str| Fault::new(format!("The plugin `{name}` {why}."), cure);
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let fits = name.starts_with(char::is_alphabetic) && name.len() <= LONGEST_NAME;
        if !fits || !name.chars().all(is_plain) || name == "omh" {
            let cure =
                "Use a letter, then up to 23 lower-case letters, digits or hyphens, but not `omh`.";
            return Err(refuse("needs another name", cure));
        }
        let preset = plugin.preset.or(name.parse().ok().filter(|_| plugin.command.is_none()));
        let command = match (&plugin.command, preset) {
            (Some(line), _) => shlex::split(line)
                .ok_or_else(|| refuse("has an unclosed quote in its command", "Close it."))?,
            (None, Some(preset)) => presets::command(preset, host)?,
            (None, None) => Vec::new(),
        };
        if command.is_empty() {
            let presets: Vec<_> = Preset::ALL.iter().map(|it| it.as_str()).collect();
            let cure = format!("Give its command, or name a preset: {}.", presets.join(", "));
            return Err(refuse("has no command", &cure));
        }
        let env = plugin.env.clone().unwrap_or_default();
        let is_name = |it: &String| {
            it.starts_with(|c: char| !c.is_ascii_digit())
                && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if !env.iter().all(is_name) {
            let cure = "Give only each variable's name. Its value is read when a run starts.";
            return Err(refuse("has something other than a name in `env`", cure));
        }
        let recipe = preset.map(presets::recipe);
        let usual = || recipe.iter().flat_map(|it| it.observe).map(|&it| it.to_owned()).collect();
        let observe: Vec<String> = plugin.observe.clone().unwrap_or_else(usual);
        let is_rule = |it: &String| {
            let mut words = it.split_whitespace();
            words.next().is_some() && words.all(|it| it.contains('='))
        };
        if !observe.iter().all(is_rule) || plugin.observe.as_ref().is_some_and(Vec::is_empty) {
            let cure = "Give one tool in each, then any ARGUMENT=VALUE|VALUE. To give read-only \
                        roles nothing, leave them out of `roles`.";
            return Err(refuse("needs other rules in `observe`", cure));
        }
        let roles = plugin.roles.clone().unwrap_or(USUAL_ROLES.into());
        let about = recipe.map(|it| it.about.to_owned());
        Ok(Self { name: name.to_owned(), about, command, roles, env, observe })
    }

    /// Its server, with the variables that it is given.
    pub fn server(&self, host: &Host) -> Result<McpServer, Fault> {
        let mut server = McpServer::new(&self.name, self.command.clone());
        // A role's own PATH may lead into its tree, which must not supply a judge's tools.
        for name in self.env.iter().map(String::as_str).chain(host.var("PATH").map(|_| "PATH")) {
            let value = host.var(name).ok_or_else(|| {
                let cause = format!("The plugin `{}` needs {name}, which is not set.", self.name);
                Fault::new(cause, "Set it, or run `omh plugin remove`.")
            })?;
            server.env.push((name.to_owned(), value.to_string_lossy().into()));
        }
        Ok(server)
    }

    /// Starts its `server` once, to see its tools.
    pub async fn inspect(&self, server: &McpServer, host: &Host) -> Result<PluginTools, Fault> {
        let (all, filter) = (server.tools(host).await?, ToolFilter::new(self.observe.clone()));
        let name = |tool: &serde_json::Value| tool["name"].as_str().map(str::to_owned);
        Ok(PluginTools {
            tools: all.iter().filter_map(name).collect(),
            observing: all.iter().filter(|it| filter.offers(it)).filter_map(name).collect(),
        })
    }
}
