//! The user's `opencode.json`.
//!
//! OpenCode loads it itself, with its providers and keys. A role's own settings are laid over it.

use std::path::PathBuf;

use omh_core::{Fault, Tier};
use omh_process::Job;
use serde_json::{Value, json};

use crate::files::Files;
use crate::guard::guarded_shell;
use crate::host::{loose_json, overlay, read_settings};
use crate::launch::{SHELL, absolute, set};
use crate::{Call, Host, mcp};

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

    pub(super) fn apply(&self, job: &mut Job, call: &Call, files: &Files) -> Result<(), Fault> {
        let timeout = mcp::patience(call).as_secs() * 1000;
        let mut servers = mcp::servers(
            &self.host,
            call,
            files,
            |script| json!({"type": "local", "command": [SHELL, script], "enabled": true, "timeout": timeout}),
        )?;
        // The last rule that fits decides, and `*` is first in any order of keys.
        let mut permission = match call.request.role.writes() {
            true => json!({"question": "deny", "skill": "deny", "task": "deny"}),
            false => json!({"*": "deny", "glob": "allow", "grep": "allow", "read": "allow"}),
        };
        servers.keys().for_each(|name| permission[format!("{name}_*")] = "allow".into());
        for theirs in self.merged["mcp"].as_object().into_iter().flat_map(|it| it.keys()) {
            servers.entry(theirs).or_insert(json!({"enabled": false}));
        }
        // Without the project's settings, OpenCode does not look for its instructions either.
        let instructions = ["AGENTS.md", "CLAUDE.md"].map(|it| absolute(&call.dir).join(it));
        let instructions = instructions.iter().find(|it| it.is_file() && !it.is_symlink());
        let mut ours = json!({
            "agent": {AGENT: {"mode": "primary", "permission": permission}},
            "instructions": Vec::from_iter(instructions.map(|it| it.to_string_lossy())),
            "mcp": servers,
            "share": "disabled",
            "snapshot": false,
        });
        if let Some(model) = self.model(call.tier) {
            ours["model"] = model.into();
        }
        if let Some(guard) = &call.guard {
            ours["shell"] = guarded_shell(guard, &self.host, files)?.into();
        }
        let mut content = self.inline.clone();
        overlay(&mut content, ours);
        set(job, INLINE, content.to_string());
        Ok(())
    }
}
