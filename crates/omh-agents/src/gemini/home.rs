//! The user's `.gemini` folder, and the one that a role gets in its place.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Value, json};

use super::CLI;
use crate::files::Files;
use crate::guard::fail_closed;
use crate::host::{loose_json, overlay, read_settings};
use crate::launch::{SHELL, quoted, set};
use crate::{Billing, Call, Host, mcp};

/// The settings that a role keeps.
const KEPT: &[&str] = &["billing", "model", "modelConfigs", "privacy", "security", "telemetry"];
/// The files that it shares with the user, so that no secret is copied and a renewed login lasts.
const SHARED: &[&str] = &[
    ".env",
    ".gemini/.env",
    ".gemini/gemini-credentials.json",
    ".gemini/google_accounts.json",
    ".gemini/installation_id",
    ".gemini/oauth_creds.json",
];
const LOGINS: &[&str] = &[
    "GEMINI_API_KEY",
    "GOOGLE_GENAI_USE_VERTEXAI",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GEMINI_BASE_URL",
    "GEMINI_CLI_USE_COMPUTE_ADC",
    "CLOUD_SHELL",
];

const READ_ONLY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search", "mcp_*"]
decision = "allow"
priority = 950
"#;

pub(super) struct Home {
    host: Host,
    folder: PathBuf,
    settings: Value,
}

impl Home {
    pub(super) fn read(host: &Host) -> Result<Self, Fault> {
        let folder = host.folder("GEMINI_CLI_HOME", "").unwrap_or_else(|| "/".into());
        let settings = read_settings(&folder.join(".gemini/settings.json"), loose_json)?;
        Ok(Self { host: host.clone(), folder, settings })
    }

    pub(super) fn model(&self) -> Option<&str> {
        let chosen = self.host.var("GEMINI_MODEL").and_then(|it| it.to_str());
        chosen.or(self.settings["model"]["name"].as_str()).filter(|it| !it.is_empty())
    }

    pub(super) fn billing(&self) -> Result<Billing, Fault> {
        let has = |name: &&str| self.host.var(name).is_some();
        let has_file = SHARED[..2].iter().any(|it| self.folder.join(it).exists());
        match self.settings["security"]["auth"]["selectedType"].as_str() {
            Some("oauth-personal") => Ok(Billing::Subscription),
            Some("gemini-api-key" | "vertex-ai") => Ok(Billing::ApiKey),
            None if LOGINS[..2].iter().any(has) => Ok(Billing::ApiKey),
            None if !has_file
                && !LOGINS.iter().any(has)
                && !Path::new("/etc/gemini-cli").exists() =>
            {
                Err(CLI.logged_out("no login is chosen, and GEMINI_API_KEY is not set"))
            }
            _ => Ok(Billing::Unknown),
        }
    }

    /// Makes `files` the job's home.
    pub(super) fn furnish(&self, job: &mut Job, call: &Call, files: &Files) -> Result<(), Fault> {
        SHARED.iter().try_for_each(|name| files.link(name, &self.folder.join(name)))?;
        if call.request.role.writes() {
            files.link(".gemini/policies", &self.folder.join(".gemini/policies"))?;
        } else {
            files.write(".gemini/policies/omh.toml", READ_ONLY)?;
        }
        files.write(".gemini/settings.json", self.settings_for(call, files)?)?;
        // A variable that is set, even to nothing, is not taken from the tree's own file.
        let planted = variables_in(&call.dir.join(".gemini/.env"));
        let unset = planted.into_iter().filter(|name| self.host.var(name).is_none());
        job.env.splice(..0, unset.map(|name| (name.into(), Some("".into()))));
        set(job, "GEMINI_CLI_HOME", files.folder());
        Ok(())
    }

    fn settings_for(&self, call: &Call, files: &Files) -> Result<Value, Fault> {
        let kept = KEPT.iter().filter_map(|key| Some((*key, self.settings.get(key)?.clone())));
        let (mut settings, patience): (Value, _) = (kept.collect(), mcp::patience(call));
        let servers = mcp::servers(&self.host, call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            overlay(&mut entry, json!({"trust": true, "timeout": patience.as_secs() * 1000}));
            entry
        })?;
        let ours = json!({
            "advanced": {"ignoreLocalEnv": true},
            "context": {"fileName": ["GEMINI.md", "AGENTS.md"]},
            "experimental": {"enableAgents": false},
            "general": {"enableAutoUpdate": false, "maxAttempts": 2, "plan": {"enabled": false}},
            "mcpServers": servers,
            "security": {"folderTrust": {"enabled": true}},
            "skills": {"enabled": false},
            "tools": {"shell": {"inactivityTimeout": patience.as_secs()}},
        });
        overlay(&mut settings, ours);
        if call.rotate_at.is_some() {
            // Or it would summarise its context at half, and never hand over.
            overlay(&mut settings, json!({"model": {"compressionThreshold": 1}}));
        }
        if let Some(guard) = &call.guard {
            // Through a file, since Gemini expands each `$` in its settings.
            let script = files.write("guard.sh", fail_closed(guard))?;
            let hook =
                json!({"type": "command", "command": format!("{SHELL} {}", quoted(&script))});
            settings["hooks"] =
                json!({"BeforeTool": [{"matcher": "run_shell_command", "hooks": [hook]}]});
        }
        Ok(settings)
    }
}

/// Every word of a `.env` file that could be a variable's name.
fn variables_in(file: &Path) -> Vec<String> {
    let bytes = Some(file).filter(|it| it.is_file()).and_then(|it| std::fs::read(it).ok());
    let text = String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned();
    let is_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let before_signs = text.split(['=', ':']).rev().skip(1);
    let names = before_signs.filter_map(|it| it.rsplit(|c| !is_name(c)).find(|it| !it.is_empty()));
    names.map(str::to_owned).collect()
}
