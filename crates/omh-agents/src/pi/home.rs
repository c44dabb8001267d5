//! What a role gets of the user's `.pi/agent` folder.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use serde_json::{Value, json};

use crate::files::Files;
use crate::guard::guarded_shell;
use crate::host::{loose_json, only, overlay, read_settings};
use crate::needs::Needs;
use crate::providers::Provider;
use crate::session::text;
use crate::{Call, Host, mcp};

pub(super) const FOLDER: &str = "PI_CODING_AGENT_DIR";
const LOGIN: &str = ".pi/agent/auth.json";
const KEPT: &str = "defaultModel defaultProvider defaultThinkingLevel httpIdleTimeoutMs httpProxy \
    thinkingBudgets transport";

pub(super) struct Home {
    host: Host,
    folder: PathBuf,
    settings: Value,
    /// The providers that the user has described, by name.
    providers: Value,
}

impl Home {
    pub(super) fn read(host: &Host) -> Result<Self, Fault> {
        let folder = host.folder(FOLDER, ".pi/agent").unwrap_or_else(|| "/".into());
        let read = |name| read_settings(&folder.join(name), loose_json);
        let settings = only(&read("settings.json")?, KEPT);
        let providers = read("models.json")?["providers"].clone();
        Ok(Self { host: host.clone(), folder, settings, providers })
    }

    pub(super) fn model(&self) -> Option<&str> {
        self.settings["defaultModel"].as_str()
    }

    /// The provider of `model`, or of the user's own. Pi looks for a bare name among all of them.
    fn provider<'a>(&'a self, model: Option<&'a str>) -> Option<&'a str> {
        let name = match model {
            Some(model) => model.split_once('/').map(|it| it.0),
            None => self.settings["defaultProvider"].as_str(),
        };
        name.filter(|it| Provider::named(it).is_some() || self.providers[it].is_object())
    }

    /// `models.json`, without the keys of providers that `model` does not use.
    fn models(&self, model: Option<&str>) -> Value {
        let mut providers = self.providers.as_object().cloned().unwrap_or_default();
        providers.retain(|name, _| self.provider(model).is_none_or(|it| it == name));
        json!({"providers": providers})
    }

    pub(super) fn needs(&self, model: Option<&str>) -> Needs {
        let (mut needs, name, models) =
            (Needs::default(), self.provider(model), self.models(model));
        if name.is_none_or(|it| Provider::named(it).is_some()) {
            needs.provider(name, &self.host.variables());
        }
        match name {
            None | Some("anthropic") => needs.key("ANTHROPIC_OAUTH_TOKEN"),
            Some("github-copilot") => {
                needs.key("COPILOT_GITHUB_TOKEN");
                // The login is renewed there.
                needs.reach("api.github.com:443");
            }
            _ => {}
        }
        needs.configured(&models, &self.host);
        let providers = models["providers"].as_object().into_iter().flatten();
        let variables = providers.filter_map(|it| text(&it.1["apiKey"]).strip_prefix('$'));
        variables.filter(|it| !it.starts_with('{')).for_each(|it| needs.key(it));
        needs.without("pi.dev");
        needs.folder(FOLDER, Some(".pi/agent"));
        needs.text(".pi/agent/settings.json", &self.settings);
        needs.text(".pi/agent/models.json", models);
        needs.login(LOGIN, self.folder.join("auth.json"));
        needs
    }

    /// Makes `files` Pi's folder for `call`, which has this `home` if it is confined.
    pub(super) fn furnish(
        &self,
        call: &Call,
        files: &Files,
        home: Option<&Path>,
    ) -> Result<(), Fault> {
        let mut settings = self.settings.clone();
        // A fresh context takes over from a full one, and omh does the long waits.
        overlay(
            &mut settings,
            json!({"compaction": {"enabled": false}, "retry": {"maxRetries": 2}}),
        );
        if let Some(guard) = &call.guard {
            settings["shellPath"] = guarded_shell(guard, &self.host, files)?.into();
        }
        let servers = mcp::servers(call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            let timeout = mcp::patience(call).as_secs();
            overlay(&mut entry, json!({"exposure": "direct", "timeout": timeout}));
            entry
        })?;
        files.write("settings.json", settings)?;
        files.write("models.json", self.models(call.model.as_deref()))?;
        files.write("mcp.json", json!({"mcpServers": servers}))?;
        let login = self.folder.join("auth.json");
        if login.exists() {
            files.link("auth.json", &home.map_or(login, |it| it.join(LOGIN)))?;
        }
        Ok(())
    }
}
