//! The part of the user's `settings.json` that an isolated role keeps.

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Map, Value};

use crate::Host;
use crate::host::read_settings;
use crate::launch::push;
use crate::session::{items, text};

/// Settings whose value is any text.
const TEXTS: &[&str] = &[
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "model",
    "otelHeadersHelper",
    "proxyAuthHelper",
];
const EFFORTS: &[&str] = &["low", "medium", "high", "xhigh", "max"];

pub(super) struct Settings {
    host: Host,
    file: Value,
}

impl Settings {
    pub(super) fn read(host: &Host) -> Result<Self, Fault> {
        let parse = |text: &str| serde_json::from_str(text).map_err(|error| error.to_string());
        let file = match host.folder("CLAUDE_CONFIG_DIR", ".claude") {
            Some(folder) => read_settings(&folder.join("settings.json"), parse)?,
            None => Value::Null,
        };
        Ok(Self { host: host.clone(), file })
    }

    /// A variable as Claude Code would see it: the settings win over the environment.
    pub(super) fn var(&self, name: &str) -> Option<&str> {
        let value = self.file["env"][name].as_str().or_else(|| self.host.var(name)?.to_str());
        value.filter(|it| !it.is_empty())
    }

    pub(super) fn model(&self) -> Option<&str> {
        self.var("ANTHROPIC_MODEL").or(self.file["model"].as_str()).filter(|it| !it.is_empty())
    }

    /// Whether the user reaches a model through a gateway or a credential of their own.
    pub(super) fn has_own_access(&self) -> bool {
        let variables = ["ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
        self.file["apiKeyHelper"].is_string() || variables.iter().any(|it| self.var(it).is_some())
    }

    /// Passes on what travels as variables and flags. The call's own variables win.
    pub(super) fn apply(&self, job: &mut Job) {
        let variables = self.file["env"].as_object().into_iter().flatten();
        let variables = variables.filter(|(_, value)| !value.is_null()).map(|(name, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (name.into(), Some(value.into()))
        });
        job.env.splice(..0, variables);
        let effort = Some(text(&self.file["effortLevel"])).filter(|it| EFFORTS.contains(it));
        push(job, effort.map(|effort| format!("--effort={effort}")));
        let denied = items(&self.file["permissions"]["deny"]).iter().filter_map(Value::as_str);
        push(job, denied.map(|rule| format!("--disallowedTools={rule}")));
    }

    /// What travels in a settings file. One invalid value makes Claude Code drop the whole file,
    /// our guard with it, so only values whose type proves them valid are carried.
    pub(super) fn carried(&self) -> Value {
        let valid = |key: &str, value: &Value| match key {
            "alwaysThinkingEnabled" => value.is_boolean(),
            "modelOverrides" => {
                value.as_object().is_some_and(|it| it.values().all(Value::is_string))
            }
            _ => TEXTS.contains(&key) && value.is_string(),
        };
        let entries = self.file.as_object().into_iter().flatten().filter(|(k, v)| valid(k, v));
        entries.map(|(key, value)| (key.clone(), value.clone())).collect::<Map<_, _>>().into()
    }
}
