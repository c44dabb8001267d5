//! What a role gets of the user's `.copilot` folder and tokens.

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Value, json};

use crate::files::Files;
use crate::guard::{JSON_FUNCTION, fail_closed};
use crate::host::{loose_json, only, overlay, read_settings};
use crate::launch::{quoted, set, wrap};
use crate::needs::Needs;
use crate::{Call, Host, mcp};

pub(super) const TOKEN: &str = "COPILOT_GITHUB_TOKEN";
/// The keys of a provider that the user has set in place of GitHub.
pub(super) const PROVIDER_KEYS: &str =
    "COPILOT_PROVIDER_API_KEY COPILOT_PROVIDER_BEARER_TOKEN COPILOT_PROVIDER_HEADERS";
const PROVIDER: &str = "COPILOT_PROVIDER_BASE_URL";
/// Copilot would log in with these too, but they are the forge's.
const FORGE_TOKENS: &[&str] =
    &["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const LOGIN: &str = "authTokens copilotTokens lastLoggedInUser loggedInUsers";
const KEPT: &str = "autoTier contextTier deniedUrls effortLevel model proxyUrl";

pub(super) struct Home {
    host: Host,
    login: Value,
    settings: Value,
}

impl Home {
    pub(super) fn read(host: &Host) -> Result<Self, Fault> {
        let folder = host.folder("COPILOT_HOME", ".copilot");
        let read = |name| {
            folder.as_ref().map_or(Ok(Value::Null), |it| read_settings(&it.join(name), loose_json))
        };
        // Older versions keep the settings beside the login.
        let state = read("config.json")?;
        let mut settings = only(&state, KEPT);
        overlay(&mut settings, only(&read("settings.json")?, KEPT));
        let home = Self { host: host.clone(), login: only(&state, LOGIN), settings };

        let token = host.var(TOKEN).filter(|_| home.provider().is_none());
        match FORGE_TOKENS.iter().find(|it| token.is_some() && host.var(it) == token) {
            Some(name) => Err(Fault::new(
                format!("{TOKEN} holds the same token as {name}, which no role may have"),
                "Give Copilot a token of its own, with only the permission Copilot Requests.",
            )),
            None => Ok(home),
        }
    }

    pub(super) fn model(&self) -> Option<&str> {
        let variables = ["COPILOT_MODEL", "COPILOT_PROVIDER_MODEL_ID"];
        variables.iter().find_map(|it| self.text(it)).or(self.settings["model"].as_str())
    }

    fn text(&self, variable: &str) -> Option<&str> {
        self.host.var(variable)?.to_str()
    }

    fn provider(&self) -> Option<&str> {
        self.text(PROVIDER)
    }

    /// The stored login, unless a role can do without it.
    fn login(&self) -> Value {
        let is_needed = self.provider().is_none() && self.host.var(TOKEN).is_none();
        if is_needed { self.login.clone() } else { json!({}) }
    }

    pub(super) fn needs(&self) -> Needs {
        let mut needs = Needs::default();
        if let Some(address) = self.provider() {
            needs.setting(PROVIDER, address, &self.host);
            let keys = PROVIDER_KEYS.split(' ').filter(|it| self.host.var(it).is_some());
            keys.for_each(|it| needs.setting("env_key", it, &self.host));
        } else {
            needs.key(TOKEN);
            // It asks GitHub's API whose the token is, and where that account's models answer.
            needs.reach("api.github.com:443 *.githubcopilot.com:443");
            let stored = self.login["lastLoggedInUser"]["host"].as_str();
            let own = self.text("COPILOT_GH_HOST").or(self.text("GH_HOST")).or(stored);
            let own = own.map(|it| it.trim_start_matches("https://").trim_end_matches('/'));
            if let Some(own) = own.filter(|it| it.ends_with(".ghe.com")) {
                needs.reach(&format!("api.{own}:443 copilot-api.{own}:443"));
            }
        }
        needs.without("github.com *.github.com *.githubusercontent.com *.exp-tas.com");
        needs.folder("COPILOT_HOME", Some(".copilot"));
        needs.text(".copilot/config.json", self.login());
        needs.text(".copilot/settings.json", &self.settings);
        needs
    }

    /// Gives `job` a folder of its own, in which no tree is trusted and the only hook is omh's.
    pub(super) fn furnish(&self, job: &mut Job, call: &Call, files: &Files) -> Result<(), Fault> {
        let mut settings = self.settings.clone();
        settings["ide"] = json!({"autoConnect": false});
        if let Some(guard) = &call.guard {
            // Exit code 2 refuses, but only this object tells the model why.
            let script = format!(
                r#"{JSON_FUNCTION}
said=$({} 2>&1) && exit
printf '{{"permissionDecision": "deny", "permissionDecisionReason": %s}}\n' "$(json "$said")"
exit 2
"#,
                fail_closed(guard)
            );
            let command = quoted(&files.program("hook", &script)?);
            let timeout = mcp::patience(call).as_secs();
            let hook = json!({"type": "command", "command": command, "timeout": timeout});
            settings["hooks"] = json!({"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]});
        }
        let servers = mcp::servers(call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            let timeout = mcp::patience(call).as_secs() * 1000;
            overlay(&mut entry, json!({"tools": ["*"], "timeout": timeout}));
            entry
        })?;
        files.write("home/mcp-config.json", json!({"mcpServers": servers}))?;
        files.write("home/settings.json", settings)?;
        files.write("home/config.json", self.login())?;
        set(job, "COPILOT_HOME", files.path("home"));
        self.withhold_forge(job, files)
    }

    /// Closes each way by which Copilot would find the forge's token.
    fn withhold_forge(&self, job: &mut Job, files: &Files) -> Result<(), Fault> {
        job.env.extend(FORGE_TOKENS.iter().map(|it| (it.into(), None)));
        set(job, "COPILOT_DISABLE_LOGIN_SHELL_ENV", "1");
        if self.provider().is_some() {
            job.env.push((TOKEN.into(), None));
            set(job, "COPILOT_OFFLINE", "true");
        }
        // With no login it asks `gh` for one, and no flag stops that.
        if let Some(real) = self.host.find("gh") {
            let real = quoted(&real.to_string_lossy());
            let script = format!("[ \"$1 $2\" != 'auth token' ] && exec {real} \"$@\"\n");
            files.program("bin/gh", &script)?;
            wrap(job, r#"PATH=$0:$PATH exec "$@""#, &files.path("bin"));
        }
        Ok(())
    }
}
