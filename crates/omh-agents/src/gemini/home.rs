//! The user's `.gemini` folder, and the one that a role gets in its place.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use omh_process::Job;
use serde_json::{Value, json};

use super::cli::CLI;
use crate::files::Files;
use crate::guard::fail_closed;
use crate::host::{loose_json, overlay, read_settings};
use crate::launch::{SHELL, absolute, quoted, set};
use crate::needs::{Needs, dotenv};
use crate::session::items;
use crate::{Billing, Call, Host, instructions, mcp};

/// The settings that a role keeps.
const KEPT: &[&str] = &["billing", "model", "modelConfigs", "privacy", "security", "telemetry"];
/// The files that it shares with the user: two with variables, and then its login.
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

const INSTRUCTIONS: [&str; 2] = ["GEMINI.md", "AGENTS.md"];

const READ_ONLY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search", "activate_skill", "mcp_*"]
decision = "allow"
priority = 950
"#;

const SHELL_RULE: &str = r#"
[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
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
            // It does not tell when it starts to spend credits.
            Some("oauth-personal") if self.settings["billing"]["overageStrategy"] == "always" => {
                Ok(Billing::Unknown)
            }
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

    /// With `has_settings`, the job gets the settings that matter as a file too.
    pub(super) fn needs(&self, has_settings: bool) -> Needs {
        let (mut needs, files) = (
            Needs::default(),
            [SHARED[0], SHARED[1]].map(|it| (it, dotenv(&self.folder.join(it)))),
        );
        let variables = [self.host.variables(), files[0].1.clone(), files[1].1.clone()].concat();
        needs.provider(Some("gemini"), &variables);
        if self.settings["security"]["auth"]["selectedType"] == "vertex-ai"
            || variables.iter().any(|it| it.0 == LOGINS[1])
        {
            needs.provider(Some("vertex"), &variables);
        }
        needs.without("play.googleapis.com www.googleapis.com");
        files
            .iter()
            .filter(|it| !it.1.is_empty())
            .for_each(|(name, variables)| needs.dotenv(name, variables));
        SHARED[2..].iter().for_each(|name| needs.login(name, self.folder.join(name)));
        needs.folder("GEMINI_CLI_HOME", Some(""));
        if has_settings {
            needs.text(".gemini/settings.json", self.kept());
        }
        needs
    }

    fn kept(&self) -> Value {
        KEPT.iter().filter_map(|key| Some((*key, self.settings.get(key)?.clone()))).collect()
    }

    /// Makes `files` Gemini's home. The job's own `home` has the login, if it is confined.
    pub(super) fn furnish(
        &self,
        job: &mut Job,
        call: &Call,
        files: &Files,
        home: Option<&Path>,
    ) -> Result<(), Fault> {
        for name in SHARED.iter().filter(|it| self.folder.join(it).exists()) {
            files.link(name, &home.unwrap_or(&self.folder).join(name))?;
        }
        let (project, writes) = (absolute(call.rules()), call.request.role.writes());
        for (owner, folder) in [("user", &self.folder), ("project", &project)] {
            for file in folder.join(".gemini/policies").read_dir().into_iter().flatten().flatten() {
                let rules = denials(&file.path(), !writes);
                files.write(
                    &format!(".gemini/policies/{owner}-{}", file.file_name().display()),
                    rules?,
                )?;
            }
        }
        if !writes {
            let shell = if call.has_shell(&self.host) { SHELL_RULE } else { "" };
            files.write(".gemini/policies/omh.toml", format!("{READ_ONLY}{shell}"))?;
        }
        for name in
            [".gemini/skills", ".agents/skills"].into_iter().filter(|it| project.join(it).is_dir())
        {
            files.link(name, &project.join(name))?;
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
        let (mut settings, patience) = (self.kept(), mcp::patience(call));
        let project = instructions::settings(call.rules(), ".gemini/settings.json")?;
        let excluded = [&self.settings, &project].map(|it| items(&it["tools"]["exclude"])).concat();
        let servers = mcp::servers(call, files, |script| {
            let mut entry = mcp::usual_entry(script);
            overlay(&mut entry, json!({"trust": true, "timeout": patience.as_secs() * 1000}));
            entry
        })?;
        // Gemini reads the tree's own files, unless an executor has changed them.
        let top =
            |root| INSTRUCTIONS.map(|name| instructions::read(root, name).unwrap_or_default());
        let (names, first) = match top(call.rules()) {
            own if own != top(&call.dir) => (&["omh-instructions.md"][..], own.join("\n\n")),
            _ => (&INSTRUCTIONS[..], String::new()),
        };
        files.write(
            &format!(".gemini/{}", names[0]),
            first + &call.nested_instructions(&INSTRUCTIONS),
        )?;
        let ours = json!({
            "advanced": {"ignoreLocalEnv": true},
            "context": {"fileName": names},
            "experimental": {"enableAgents": false},
            "general": {"enableAutoUpdate": false, "maxAttempts": 2, "plan": {"enabled": false}},
            "mcpServers": servers,
            "security": {"folderTrust": {"enabled": true}},
            "tools": {"exclude": excluded, "shell": {"inactivityTimeout": patience.as_secs()}},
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

/// The rules in a file of policies. A read-only role gets only those that deny, above its own.
fn denials(file: &Path, is_read_only: bool) -> Result<String, Fault> {
    let is_policy = file.is_file() && file.extension().is_some_and(|it| it == "toml");
    let parse =
        |text: &str| toml::from_str(text).map_err(|it: toml::de::Error| it.message().to_owned());
    let policy: Value = if is_policy { read_settings(file, parse)? } else { Value::Null };
    let mut rules = items(&policy["rule"]).to_vec();
    if is_read_only {
        rules.retain(|it| it["decision"] == "deny" && it["toolName"] != "*");
        rules.iter_mut().for_each(|it| it["priority"] = 990.into());
    }
    Ok(toml::to_string(&json!({"rule": rules})).unwrap_or_default())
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
