//! Telling a person's own agent of `omh mcp`, in the files that it reads in the project.

use std::fs;
use std::path::Path;

use omh_core::Fault;
use omh_store::Writer;
use serde_json::{Value, json};

/// It does nothing on the machine of a teammate who has no omh.
const HOOK: &str = "! command -v omh >/dev/null || omh orient";
/// `submit` runs the checks and a judge, which takes longer than agents wait by default.
const TOOL_SECONDS: u32 = 3600;

/// Adds the server to the settings for `agent` in the project at `top`, and gives their paths.
pub fn register(top: &Path, agent: &str, hook: bool) -> Result<Vec<String>, Fault> {
    let server = json!({"command": "omh", "args": ["mcp"]});
    let (file, entry, hooks) = match agent.to_lowercase().as_str() {
        "claude" => {
            (".mcp.json", json!({"mcpServers": {"omh": server}}), Some(".claude/settings.json"))
        }
        "gemini" => {
            let entry = json!({"mcpServers": {"omh": {"command": "omh", "args": ["mcp"], "timeout": TOOL_SECONDS * 1000}}});
            (".gemini/settings.json", entry, None)
        }
        "opencode" => {
            let server =
                json!({"type": "local", "command": ["omh", "mcp"], "timeout": TOOL_SECONDS * 1000});
            ("opencode.json", json!({"mcp": {"omh": server}}), None)
        }
        "codex" => (".codex/config.toml", Value::Null, None),
        _ => {
            let cure =
                "Name claude, codex, gemini or opencode. Any other agent can start `omh mcp` too.";
            return Err(Fault::new(
                format!("omh does not know where `{agent}` keeps its servers."),
                cure,
            ));
        }
    };
    let mut changes = vec![(file, entry)];
    if hook {
        let cure = "Leave --hook out; the block in AGENTS.md orients it.";
        let file =
            hooks.ok_or_else(|| Fault::new(format!("omh has no hook for {agent}."), cure))?;
        changes.push((
            file,
            json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": HOOK}]}]}}),
        ));
    }
    let mut texts = Vec::new();
    for (file, entry) in &changes {
        let path = top.join(file);
        let old = if path.exists() {
            fs::read_to_string(&path).map_err(at(&path))?
        } else {
            String::new()
        };
        let new = if entry.is_null() { with_toml_table(&old) } else { with_json(&old, entry) };
        texts.push((
            path,
            new.map_err(|why| {
                Fault::new(
                    format!("{file} cannot be read: {why}."),
                    "Mend it, or add `omh mcp` to it yourself.",
                )
            })?,
        ));
    }
    let drafts = top.join(".omh");
    for (path, text) in texts {
        let (path, Some(text)) = (path.canonicalize().unwrap_or(path), text) else { continue };
        Writer::durable().drafting_in(&drafts).write(&path, text).map_err(at(&path))?;
    }
    Ok(changes.into_iter().map(|it| it.0.to_owned()).collect())
}

fn at(path: &Path) -> impl Fn(std::io::Error) -> Fault {
    move |error| Fault::new(format!("{}: {error}.", path.display()), "Check its permissions.")
}

/// The new text, unless `old` has the entry already.
fn with_json(old: &str, entry: &Value) -> Result<Option<String>, String> {
    let old =
        Some(old.trim_start_matches('\u{feff}').trim()).filter(|it| !it.is_empty()).unwrap_or("{}");
    let old: Value = serde_json::from_str(old).map_err(|error| error.to_string())?;
    let mut new = old.clone();
    add(&mut new, entry)?;
    Ok((new != old).then(|| format!("{new:#}\n")))
}

fn add(to: &mut Value, entry: &Value) -> Result<(), String> {
    match (to, entry) {
        (Value::Object(fields), Value::Object(more)) => {
            more.iter().try_for_each(|(key, value)| match fields.get_mut(key) {
                // A server of that name is the person's own choice.
                Some(_) if key == "omh" => Ok(()),
                Some(field) => add(field, value),
                None => Ok(_ = fields.insert(key.clone(), value.clone())),
            })
        }
        (Value::Array(items), Value::Array(more)) => {
            let new: Vec<_> = more.iter().filter(|it| !items.contains(it)).cloned().collect();
            items.extend(new);
            Ok(())
        }
        _ => Err("it has another form than the agent's settings do".into()),
    }
}

fn with_toml_table(old: &str) -> Result<Option<String>, String> {
    let read = |text: &str| text.parse::<toml::Table>().map_err(|error| error.message().to_owned());
    if read(old)?.get("mcp_servers").is_some_and(|it| it.get("omh").is_some()) {
        return Ok(None);
    }
    let table = format!(
        "[mcp_servers.omh]\ncommand = \"omh\"\nargs = [\"mcp\"]\ntool_timeout_sec = {TOOL_SECONDS}\n"
    );
    let new = format!("{}\n\n{table}", old.trim_end()).trim_start_matches('\n').to_owned();
    read(&new).map(|_| Some(new))
}
