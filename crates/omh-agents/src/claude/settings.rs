//! The part of the user's `settings.json` that an isolated role keeps.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Map, Value};

use crate::host::{loose_json, read_settings, without};
use crate::launch::push;
use crate::needs::Needs;
use crate::session::{items, text};
use crate::{Host, instructions};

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

/// Variables that send Claude Code to a cloud, with the provider that each stands for.
const CLOUDS: [(&str, &str); 2] =
    [("CLAUDE_CODE_USE_BEDROCK", "amazon-bedrock"), ("CLAUDE_CODE_USE_VERTEX", "vertex")];
const LOGIN: &str = ".credentials.json";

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

    /// Whether a subscription's login is stored, where that is in a file.
    pub(super) fn has_stored_login(&self) -> bool {
        let login = self.folder().and_then(|it| std::fs::read_to_string(it.join(LOGIN)).ok());
        login.is_some_and(|it| it.contains("claudeAiOauth"))
            || self.var("CLAUDE_CODE_OAUTH_TOKEN").is_some()
    }

    pub(super) fn key_helper(&self) -> Option<&str> {
        self.file["apiKeyHelper"].as_str()
    }

    fn folder(&self) -> Option<PathBuf> {
        self.host.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let variables = self.file["env"].as_object().into_iter().flatten();
        variables.filter(|(_, value)| !value.is_null()).map(|(name, value)| {
            (name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        })
    }

    /// With `has_settings`, the job gets the settings that matter as a file too.
    pub(super) fn needs(&self, has_settings: bool) -> Needs {
        let (mut needs, mut variables) = (Needs::default(), self.host.variables());
        variables.extend(self.variables());
        let clouds =
            CLOUDS.iter().filter(|it| self.var(it.0).is_some_and(|it| it != "0")).map(|it| it.1);
        clouds.chain(["anthropic"]).for_each(|it| needs.provider(Some(it), &variables));
        needs.setting("key", self.key_helper().unwrap_or_default(), &self.host);
        needs.without("*.anthropic.com *.claude.ai *.datadoghq.com *.sentry.io *.growthbook.io");
        if cfg!(target_os = "macos") {
            self.host
                .folder("", "Library/Keychains")
                .into_iter()
                .for_each(|it| needs.link("Library/Keychains", it));
        } else {
            needs.folder("CLAUDE_CONFIG_DIR", Some(".claude"));
        }
        needs.folder("CLAUDE_CODE_TMPDIR", Some(".claude"));
        self.folder()
            .into_iter()
            .for_each(|it| needs.login(Path::new(".claude").join(LOGIN), it.join(LOGIN)));
        let state = self.host.folder("CLAUDE_CONFIG_DIR", "").map(|it| it.join(".claude.json"));
        let state = state.and_then(|it| read_settings(&it, loose_json).ok()).unwrap_or_default();
        // These tell of other projects, and hold other services' keys.
        let state = without(&state, "githubRepoPaths mcpServers projects");
        [".claude.json", ".claude/.claude.json"].into_iter().for_each(|it| needs.text(it, &state));
        if has_settings {
            let mut settings = self.carried();
            let is_own =
                |name: &String| name.starts_with("ANTHROPIC_") || name.starts_with("CLAUDE_");
            settings["env"] = self.variables().filter(|it| is_own(&it.0)).collect();
            settings["permissions"] =
                self.file.get("permissions").cloned().unwrap_or(Map::new().into());
            needs.text(".claude/settings.json", settings);
        }
        needs
    }

    /// Passes on what travels as variables and flags. The call's own variables win. Of the settings
    /// of the project in `rules`, only what they forbid counts.
    pub(super) fn apply(&self, job: &mut Job, rules: &Path) -> Result<(), Fault> {
        job.env
            .splice(..0, self.variables().map(|(name, value)| (name.into(), Some(value.into()))));
        let effort = Some(text(&self.file["effortLevel"])).filter(|it| EFFORTS.contains(it));
        push(job, effort.map(|effort| format!("--effort={effort}")));
        let mut layers = vec![self.file.clone()];
        for name in [".claude/settings.json", ".claude/settings.local.json"] {
            layers.push(instructions::settings(rules, name)?);
        }
        for permissions in layers.iter().map(|it| &it["permissions"]) {
            let listed = |key| items(&permissions[key]).iter().filter_map(Value::as_str);
            // Nobody is there to be asked. A whole tool is another matter, since a role needs it.
            let denied = listed("deny").chain(listed("ask").filter(|it| it.contains('(')));
            push(job, denied.map(|rule| format!("--disallowedTools={rule}")));
        }
        Ok(())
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
