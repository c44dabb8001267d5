//! What an agent needs inside a sandbox to reach its model, and no more.

use std::path::{Path, PathBuf};

use omh_process::{Confinement, HostPattern, Job, Provision, is_secret_name};
use serde_json::Value;

use crate::Host;
use crate::launch::{absolute, set};
use crate::providers::{Provider, is_endpoint};

/// Families of models that anyone can run. Their servers take any text for a key.
const OPEN_WEIGHTS: &str =
    "deepseek devstral gemma glm gpt-oss granite llama local mistral phi qwen";

#[derive(Clone, Default)]
pub(crate) struct Needs {
    keys: Vec<String>,
    hosts: Vec<HostPattern>,
    /// The addresses that the user has set in place of a provider's own.
    endpoints: Vec<HostPattern>,
    /// Whether the user has a key for those.
    is_keyed: bool,
    unreported: Vec<HostPattern>,
    files: Vec<(PathBuf, Provision)>,
    readable: Vec<PathBuf>,
    /// Variables that name a folder, each with its path in the job's home, or none to unset it.
    folders: Vec<(&'static str, Option<&'static str>)>,
}

impl Needs {
    /// Adds the provider called `name`. Where that is not known, it could be any.
    pub(crate) fn provider(&mut self, name: Option<&str>, variables: &[(String, String)]) {
        let named = name.and_then(Provider::named);
        for provider in named.into_iter().chain(Provider::usual().filter(|_| named.is_none())) {
            let keys: Vec<_> = provider.keys().collect();
            let own: Vec<_> =
                variables.iter().filter_map(|it| provider.endpoint(&it.0, &it.1)).collect();
            self.is_keyed |= !own.is_empty() && variables.iter().any(|it| keys.contains(&it.0));
            self.keys.extend(keys);
            self.hosts.extend(provider.hosts());
            self.endpoints.extend(own);
        }
    }

    /// Adds the addresses and keys that a provider's `settings` name, at any depth.
    pub(crate) fn configured(&mut self, settings: &Value, host: &Host) {
        fn walk(needs: &mut Needs, key: &str, value: &Value, host: &Host) {
            match value {
                Value::Object(fields) => fields.iter().for_each(|(name, it)| {
                    // Codex maps headers to the variables that fill them.
                    walk(needs, if key.starts_with("env_") { key } else { name }, it, host)
                }),
                Value::String(text) => needs.setting(key, text, host),
                _ => {}
            }
        }
        walk(self, "", settings, host);
    }

    /// Adds what one setting names.
    pub(crate) fn setting(&mut self, key: &str, text: &str, host: &Host) {
        let inside = |start| text.split(start).skip(1).filter_map(|it| it.split('}').next());
        let is_variable = key.starts_with("env_") || key.ends_with("_env");
        let variables: Vec<_> =
            inside("{env:").chain(inside("${")).chain(is_variable.then_some(text)).collect();
        if is_endpoint(key) {
            let values = variables.iter().filter_map(|it| host.var(it)?.to_str());
            let texts = values.chain([text]).map(|it| it.replace("//0.0.0.0", "//127.0.0.1"));
            self.endpoints.extend(texts.flat_map(|it| HostPattern::in_text(&it)));
        }
        self.is_keyed |= is_secret_name(&key.replace("Key", "_key")) && !text.is_empty();
        self.keys.extend(variables.into_iter().map(str::to_owned));
        for file in inside("{file:") {
            match file.strip_prefix("~/") {
                Some(name) => host.folder("", name).into_iter().for_each(|it| self.link(name, it)),
                None => {
                    self.readable.extend(Some(PathBuf::from(file)).filter(|it| it.is_absolute()))
                }
            }
        }
    }

    pub(crate) fn key(&mut self, variable: &str) {
        self.keys.push(variable.to_owned());
    }

    /// Has the job's `variable` name `folder` in its home.
    pub(crate) fn folder(&mut self, variable: &'static str, folder: Option<&'static str>) {
        self.folders.push((variable, folder));
    }

    pub(crate) fn link(&mut self, name: impl Into<PathBuf>, users: PathBuf) {
        self.files.push((name.into(), Provision::Link(absolute(&users))));
    }

    pub(crate) fn login(&mut self, name: impl Into<PathBuf>, users: PathBuf) {
        self.files.push((name.into(), Provision::Login(absolute(&users))));
    }

    pub(crate) fn text(&mut self, name: impl Into<PathBuf>, text: impl ToString) {
        self.files.push((name.into(), Provision::Text(text.to_string())));
    }

    /// Gives the job the `.env` file whose `variables` these are, without others' secrets.
    pub(crate) fn dotenv(&mut self, name: &str, variables: &[(String, String)]) {
        let kept =
            variables.iter().filter(|it| !is_secret_name(&it.0) || self.keys.contains(&it.0));
        let text: String = kept.map(|(name, value)| format!("{name}={value}\n")).collect();
        self.text(name, text);
    }

    pub(crate) fn reach(&mut self, hosts: &str) {
        self.hosts.extend(hosts.split_whitespace().filter_map(|it| it.parse().ok()));
    }

    /// Has the agent refused `hosts` without a word, since it works without them.
    pub(crate) fn without(&mut self, hosts: &str) {
        self.unreported.extend(hosts.split_whitespace().filter_map(|it| it.parse().ok()));
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.keys.extend(other.keys);
        self.hosts.extend(other.hosts);
        self.endpoints.extend(other.endpoints);
        self.is_keyed |= other.is_keyed;
        self.unreported.extend(other.unreported);
        self.files.extend(other.files);
        self.readable.extend(other.readable);
        self.folders.extend(other.folders);
    }

    /// Whether `model` runs on this machine. One behind a key may be a gateway's, which bills.
    pub(crate) fn is_local(&self, model: &str) -> bool {
        let is_open = OPEN_WEIGHTS.split(' ').any(|it| model.to_lowercase().contains(it));
        let is_here =
            !self.endpoints.is_empty() && self.endpoints.iter().all(HostPattern::is_local);
        is_here && (is_open || !self.is_keyed)
    }

    /// Gives all of it to `job`, if that is confined, and then returns its home: the one that it
    /// names, or else one in `scratch`.
    pub(crate) fn grant(&self, job: &mut Job, host: &Host, scratch: &Path) -> Option<PathBuf> {
        let access =
            job.access.as_mut().filter(|_| host.launcher.confinement() != Confinement::None)?;
        let home = absolute(access.home.get_or_insert_with(|| absolute(scratch).join("home")));
        access.variables.extend_from_slice(&self.keys);
        access.hosts.extend(self.hosts.iter().chain(&self.endpoints).cloned());
        access.unreported.extend_from_slice(&self.unreported);
        access.provisions.extend_from_slice(&self.files);
        access.readable.extend_from_slice(&self.readable);
        for (variable, folder) in &self.folders {
            match folder {
                Some(folder) => set(job, variable, home.join(folder)),
                None => job.env.push((variable.into(), None)),
            }
        }
        Some(home)
    }
}

/// The variables that a `.env` file sets, each as it is written there.
pub(crate) fn dotenv(file: &Path) -> Vec<(String, String)> {
    let text = Some(file).filter(|it| it.is_file()).and_then(|it| std::fs::read_to_string(it).ok());
    let pair = |line: &str| {
        let (name, value) = line.trim_start_matches('\u{feff}').trim().split_once('=')?;
        let name = name.trim_start_matches("export ").trim();
        (!name.starts_with('#')).then(|| (name.to_owned(), value.trim().to_owned()))
    };
    text.unwrap_or_default().lines().filter_map(pair).collect()
}
