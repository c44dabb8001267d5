//! The user's `config.toml`.
//!
//! A confined role gets a copy without the user's extensions. For any other Codex loads the file
//! itself, and overrides switch them off.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use serde_json::{Value, json};

use crate::Host;
use crate::host::{read_settings, without};
use crate::needs::Needs;
use crate::session::items;

/// Where an administrator may have chosen a provider.
const SYSTEM_CONFIG: &str = "/etc/codex/config.toml";
/// The providers whose table Codex does not let anyone change.
const BUILT_IN: &[&str] = &["openai", "ollama", "lmstudio", "amazon-bedrock"];

#[derive(Default)]
pub(super) struct Config {
    pub(super) home: Option<PathBuf>,
    file: Value,
    hooks_file: Value,
}

impl Config {
    pub(super) fn read(host: &Host) -> Result<Self, Fault> {
        let Some(home) = host.folder("CODEX_HOME", ".codex") else { return Ok(Self::default()) };
        let file = read_settings(&home.join("config.toml"), |text| {
            // The error's own display quotes the line, which may hold a key.
            toml::from_str(text).map_err(|error: toml::de::Error| {
                let before = text.get(..error.span().map_or(0, |it| it.start)).unwrap_or(text);
                format!("{} at line {}", error.message(), before.matches('\n').count() + 1)
            })
        })?;
        let parse = |text: &str| serde_json::from_str(text).map_err(|error| error.to_string());
        let hooks_file = read_settings(&home.join("hooks.json"), parse)?;
        Ok(Self { home: Some(home), file, hooks_file })
    }

    /// A text setting, from the selected profile if that has it.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let profile = self.file["profile"].as_str().map(|name| &self.file["profiles"][name]);
        profile.and_then(|it| it[key].as_str()).or(self.file[key].as_str())
    }

    fn provider(&self) -> &Value {
        &self.file["model_providers"][self.get("model_provider").unwrap_or("openai")]
    }

    /// The variable from which the user's own provider takes its key.
    pub(super) fn provider_key(&self) -> Option<&str> {
        self.provider()["env_key"].as_str()
    }

    /// Whether calls are sure to need what `codex login` stores.
    pub(super) fn needs_login(&self) -> bool {
        match self.get("model_provider") {
            None | Some("openai") => {
                self.get("openai_base_url").is_none() && !Path::new(SYSTEM_CONFIG).exists()
            }
            Some(_) => self.provider()["requires_openai_auth"] == true,
        }
    }

    pub(super) fn needs(&self, host: &Host) -> Needs {
        let (mut needs, name) = (Needs::default(), self.get("model_provider").unwrap_or("openai"));
        if BUILT_IN.contains(&name) || self.needs_login() || !self.provider().is_object() {
            needs.provider(Some(name), &host.variables());
        }
        needs.configured(self.provider(), host);
        for key in ["openai_base_url", "chatgpt_base_url"] {
            needs.setting(key, self.get(key).unwrap_or_default(), host);
        }
        needs.without("*.chatgpt.com *.sentry.io");
        needs.folder("CODEX_HOME", Some(".codex"));
        needs.folder("CODEX_SQLITE_HOME", None);
        let mut own = without(
            &self.file,
            "hooks log_dir mcp_servers notify otel plugins projects sqlite_home",
        );
        if let Some(providers) = own.get_mut("model_providers").and_then(Value::as_object_mut) {
            providers.retain(|other, _| other == name);
        }
        needs.text(".codex/config.toml", toml::to_string(&own).unwrap_or_default());
        let Some(home) = &self.home else { return needs };
        needs.login(".codex/auth.json", home.join("auth.json"));
        for name in ["AGENTS.md", "AGENTS.override.md", "skills"] {
            needs.link(Path::new(".codex").join(name), home.join(name));
        }
        copy_rules(&mut needs, home, "");
        let named = ["model_instructions_file", "model_catalog_json"]
            .into_iter()
            .filter_map(|it| self.get(it));
        named.for_each(|file| {
            needs.link(Path::new(".codex").join(file.trim_start_matches('/')), home.join(file))
        });
        needs
    }

    /// The `-c` overrides that keep the user's extensions out of a role, and retries short.
    pub(super) fn isolation(&self, is_confined: bool) -> Vec<String> {
        let off = ["apps", "memories", "plugins", "unbounded_connection_retries"];
        let mut overrides = Vec::from(off.map(|feature| format!("features.{feature}=false")));
        overrides.extend(["features.hooks=true".into(), "notify=[]".into()]);
        if !is_confined {
            let servers = self.file["mcp_servers"].as_object().into_iter().flat_map(|it| it.keys());
            overrides.extend(each("mcp_servers", servers.cloned(), "enabled=false"));
            overrides.extend(each("hooks.state", self.hook_keys(), "enabled=false"));
        }
        let own = self.get("model_provider").filter(|it| !BUILT_IN.contains(it));
        let own = own.filter(|_| self.provider().is_object()).map(str::to_owned);
        overrides.extend(each(
            "model_providers",
            own,
            "request_max_retries=1,stream_max_retries=2",
        ));
        overrides
    }

    /// The names by which Codex knows the user's hooks.
    fn hook_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        let homes = self.home.iter().flat_map(|it| [Some(it.clone()), it.canonicalize().ok()]);
        for home in homes.flatten() {
            for (name, file) in [("config.toml", &self.file), ("hooks.json", &self.hooks_file)] {
                for (event, groups) in file["hooks"].as_object().into_iter().flatten() {
                    let source = format!("{}:{}", home.join(name).display(), snake_case(event));
                    for (group, hooks) in items(groups).iter().enumerate() {
                        let handlers = 0..items(&hooks["hooks"]).len();
                        keys.extend(handlers.map(|handler| format!("{source}:{group}:{handler}")));
                    }
                }
            }
        }
        keys.sort();
        keys.dedup();
        keys
    }
}

/// Gives the job the rules for commands in the `.codex` `folder`, with `prefix` before their names.
pub(super) fn copy_rules(needs: &mut Needs, folder: &Path, prefix: &str) {
    for file in folder.join("rules").read_dir().into_iter().flatten().flatten() {
        // Codex passes over a link.
        let text = Some(file.path())
            .filter(|it| it.is_file())
            .and_then(|it| std::fs::read_to_string(it).ok());
        let name = format!(".codex/rules/{prefix}{}", file.file_name().display());
        text.into_iter().for_each(|it| needs.text(&name, it));
    }
}

/// An override that adds `fields` to each named entry of `table`. It is an inline table, since a
/// dotted path cannot hold a name that has a dot.
fn each(table: &str, names: impl IntoIterator<Item = String>, fields: &str) -> Option<String> {
    let entries: Vec<_> =
        names.into_iter().map(|it| format!("{}={{{fields}}}", json!(it))).collect();
    (!entries.is_empty()).then(|| format!("{table}={{{}}}", entries.join(",")))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
