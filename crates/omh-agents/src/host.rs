//! The machine on which agents run.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_core::Fault;
use omh_process::{Launcher, find_program};
use serde_json::Value;

/// Where agents are found and started.
#[derive(Clone)]
#[non_exhaustive]
pub struct Host {
    /// Starts every child.
    pub launcher: Arc<dyn Launcher>,
    /// The launcher's base environment, in which adapters look for `PATH`, `HOME` and their
    /// agent's own variables.
    pub env: Vec<(OsString, OsString)>,
}

impl Host {
    /// A host with this launcher and environment.
    pub fn new(launcher: Arc<dyn Launcher>, env: Vec<(OsString, OsString)>) -> Self {
        Self { launcher, env }
    }

    /// A variable's value, unless it is unset or empty.
    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.env.iter().rfind(|(key, _)| key == name)?;
        Some(value.as_os_str()).filter(|it| !it.is_empty())
    }

    /// The variables that are text, and not empty.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let texts = self.env.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        texts
            .filter(|it| !it.1.is_empty())
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    pub(crate) fn find(&self, program: &str) -> Option<PathBuf> {
        find_program(program, self.var("PATH")?)
    }

    /// The folder that `variable` names, or else `usual` under the home folder.
    pub(crate) fn folder(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        let home = || Some(Path::new(self.var("HOME")?).join(usual));
        self.var(variable).map(PathBuf::from).or_else(home)
    }
}

impl fmt::Debug for Host {
    /// Leaves out the environment, which holds keys.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").finish_non_exhaustive()
    }
}

/// Parses JSON that may have comments and trailing commas.
pub(crate) fn loose_json(text: &str) -> Result<Value, String> {
    let value: Value = json5::from_str(text).map_err(|error| error.to_string())?;
    value.is_object().then_some(value).ok_or_else(|| "it holds no JSON object".into())
}

/// Lays `over` on `base`, key by key at every depth.
pub(crate) fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter()
                .for_each(|(key, it)| overlay(base.entry(key).or_insert(Value::Null), it));
        }
        (base, over) => *base = over,
    }
}

/// `settings` without the top-level `keys`.
pub(crate) fn without(settings: &Value, keys: &str) -> Value {
    let fields = settings.as_object().into_iter().flatten();
    let kept = fields.filter(|(key, _)| !keys.split_whitespace().any(|it| it == *key));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// `settings` with only the top-level `keys`.
pub(crate) fn only(settings: &Value, keys: &str) -> Value {
    keys.split_whitespace().filter_map(|key| Some((key, settings.get(key)?.clone()))).collect()
}

/// One of the user's settings files, parsed; the default if it is absent or blank.
pub(crate) fn read_settings<T: Default>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Fault> {
    let parsed = match std::fs::read_to_string(path) {
        Ok(text) => match text.trim_start_matches('\u{feff}') {
            text if text.trim().is_empty() => Ok(T::default()),
            text => parse(text),
        },
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(error.to_string()),
    };
    parsed.map_err(|why| {
        Fault::new(
            format!("cannot read {}: {why}", path.display()),
            "Mend that file: the agent's login, provider and model may depend on it.",
        )
    })
}
