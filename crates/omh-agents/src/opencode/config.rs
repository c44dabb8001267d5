//! The user's `opencode.json`.
//!
//! A confined role gets a copy without the user's extensions. A role's own settings are laid over it.

use std::path::PathBuf;

use omh_core::{Fault, Tier};
use omh_process::Job;
use serde_json::{Value, json};

use crate::files::Files;
use crate::guard::guarded_shell;
use crate::host::{loose_json, overlay, read_settings, without};
use crate::launch::{SHELL, absolute, set};
use crate::needs::Needs;
use crate::providers::Provider;
use crate::{Call, Host, instructions, mcp};

/// The name of the OpenCode agent that plays every role.
pub(super) const AGENT: &str = "omh";
const INLINE: &str = "OPENCODE_CONFIG_CONTENT";

pub(super) struct Config {
    host: Host,
    /// All the user's layers as one.
    merged: Value,
    /// The top layer, which the user's environment holds.
    inline: Value,
}

impl Config {
    pub(super) fn read(host: &Host) -> Result<Self, Fault> {
        let in_folder = |folder: Option<PathBuf>| {
            let names = ["config.json", "opencode.json", "opencode.jsonc"];
            folder.into_iter().flat_map(move |it| names.map(|name| it.join(name)))
        };
        let named = |variable| host.var(variable).map(PathBuf::from);
        let files =
            in_folder(host.folder("XDG_CONFIG_HOME", ".config").map(|it| it.join("opencode")))
                .chain(named("OPENCODE_CONFIG"))
                .chain(in_folder(named("HOME").map(|it| it.join(".opencode"))))
                .chain(in_folder(named("OPENCODE_CONFIG_DIR")));
        let inline = host.var(INLINE).map_or(Ok(json!({})), |it| loose_json(&it.to_string_lossy()));
        let inline = inline.map_err(|why| {
            Fault::new(format!("cannot read {INLINE}: {why}"), "Mend or unset it.")
        })?;
        let mut merged = json!({});
        for file in files {
            if let layer @ Value::Object(_) = read_settings(&file, loose_json)? {
                overlay(&mut merged, layer);
            }
        }
        overlay(&mut merged, inline.clone());
        Ok(Self { host: host.clone(), merged, inline })
    }

    pub(super) fn model(&self, tier: Tier) -> Option<&str> {
        let small = self.merged["small_model"].as_str().filter(|_| tier == Tier::Fast);
        small.or(self.merged["model"].as_str())
    }

    pub(super) fn needs(&self, model: Option<&str>) -> Needs {
        let (mut needs, host) = (Needs::default(), &self.host);
        let name = model.and_then(|it| it.split('/').next());
        let mut own = without(&self.merged, "mcp plugin");
        if let Some(providers) = own.get_mut("provider").and_then(Value::as_object_mut) {
            providers.retain(|other, _| name.is_none_or(|it| it == other));
        }
        if name.is_none_or(|it| {
            Provider::named(it).is_some() || !own["provider"][it]["options"].is_object()
        }) {
            needs.provider(name, &host.variables());
        }
        needs.configured(&own["provider"], host);
        needs.reach("models.dev:443 models.opencode.ai:443");
        needs.without("opencode.ai *.opencode.ai");
        needs.text(".config/opencode/opencode.json", own);
        let folders = [("XDG_CONFIG_HOME", ".config"), ("XDG_DATA_HOME", ".opencode-data")];
        folders.into_iter().for_each(|(variable, folder)| needs.folder(variable, Some(folder)));
        ["OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"]
            .into_iter()
            .for_each(|it| needs.folder(it, None));
        if let Some(data) = host.folder("XDG_DATA_HOME", ".local/share") {
            needs.login(".opencode-data/opencode/auth.json", data.join("opencode/auth.json"));
        }
        needs
    }

    pub(super) fn apply(
        &self,
        job: &mut Job,
        call: &Call,
        files: &Files,
        is_confined: bool,
    ) -> Result<(), Fault> {
        let timeout = mcp::patience(call).as_secs() * 1000;
        let mut servers = mcp::servers(
            call,
            files,
            |script| json!({"type": "local", "command": [SHELL, script], "enabled": true, "timeout": timeout}),
        )?;
        // The last rule that fits decides, and `*` is first in any order of keys.
        let mut permission = match call.request.role.writes() {
            true => json!({"question": "deny", "task": "deny"}),
            false => {
                json!({"*": "deny", "glob": "allow", "grep": "allow", "read": "allow", "skill": "allow"})
            }
        };
        if is_confined && !call.request.role.writes() {
            permission["bash"] = "allow".into();
            permission["external_directory"] = "allow".into();
        }
        let project = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json"]
            .map(|it| instructions::settings(call.rules(), it));
        for layer in [Ok(self.merged.clone())].into_iter().chain(project) {
            add_denials(&mut permission, &layer?["permission"]);
        }
        servers.keys().for_each(|name| permission[format!("{name}_*")] = "allow".into());
        let theirs = self.merged["mcp"].as_object().filter(|_| !is_confined);
        for theirs in theirs.into_iter().flat_map(|it| it.keys()) {
            servers.entry(theirs).or_insert(json!({"enabled": false}));
        }
        // Without the project's settings, OpenCode does not look for its instructions either.
        let (names, rules) = (["AGENTS.md", "CLAUDE.md"], absolute(call.rules()));
        let top = names.iter().find_map(|it| instructions::read(&rules, it)).unwrap_or_default();
        let instructions = files.write("AGENTS.md", top + &call.nested_instructions(&names))?;
        let skills = [".opencode", ".claude", ".agents"].map(|it| rules.join(it).join("skills"));
        let skills: Vec<_> =
            skills.iter().filter(|it| it.is_dir()).map(|it| it.to_string_lossy()).collect();
        let mut ours = json!({
            "agent": {AGENT: {"mode": "primary", "permission": permission}},
            "instructions": [instructions],
            "mcp": servers,
            "share": "disabled",
            "skills": {"paths": skills},
            "snapshot": false,
        });
        if let Some(model) = self.model(call.tier) {
            ours["model"] = model.into();
        }
        if let Some(guard) = &call.guard {
            ours["shell"] = guarded_shell(guard, &self.host, files)?.into();
        }
        let mut content = if is_confined { json!({}) } else { self.inline.clone() };
        overlay(&mut content, ours);
        set(job, INLINE, content.to_string());
        Ok(())
    }
}

/// Adds what the `rules` of a layer of settings deny to a role's own `permission`.
fn add_denials(permission: &mut Value, rules: &Value) {
    for (tool, rule) in rules.as_object().into_iter().flatten().filter(|it| it.0 != "*") {
        let patterns = rule.as_object().into_iter().flatten();
        // Under `*`, what is denied has exceptions, and the layer's own order must decide.
        let denied: Vec<_> =
            patterns.filter(|it| it.1 == "deny" && it.0 != "*").map(|it| it.0).collect();
        let now = permission[tool].take();
        permission[tool] = match now {
            _ if rule == "deny" => rule.clone(),
            Value::String(_) if now == "deny" || denied.is_empty() => now,
            _ => {
                let mut patterns = if now.is_string() { json!({"*": now}) } else { now };
                denied.into_iter().for_each(|pattern| patterns[pattern] = "deny".into());
                patterns
            }
        };
    }
    permission.as_object_mut().into_iter().for_each(|it| it.retain(|_, rule| !rule.is_null()));
}
