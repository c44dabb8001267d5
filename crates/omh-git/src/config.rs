//! The user's git configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Repository, Result};

/// Every setting in force, weakest first.
#[derive(Clone)]
pub(crate) struct Config(Arc<[Setting]>);

pub(crate) struct Setting {
    /// Whether it belongs to the repository, and not to the user or the system.
    pub(crate) local: bool,
    /// With the section and the name in lower case.
    pub(crate) key: String,
    pub(crate) value: String,
}

impl Repository {
    pub(crate) async fn config(&self) -> Result<Config> {
        let own = &self.git_dir;
        // `HEAD` is among them since an include can depend on the branch.
        let mut files =
            vec![self.common_dir.join("config"), own.join("config.worktree"), own.join("HEAD")];
        files.extend([self.home().join(".gitconfig"), self.user_folder().join("config")]);
        files.extend(self.git.var("GIT_CONFIG_GLOBAL").map(Into::into));
        self.config.get(&files, self.read_config()).await
    }

    fn home(&self) -> &Path {
        self.git.var("HOME").map_or(Path::new("/"), Path::new)
    }

    /// Where git looks for the user's settings, attributes and ignore rules.
    pub(crate) fn user_folder(&self) -> PathBuf {
        self.git.var("XDG_CONFIG_HOME").map_or(self.home().join(".config"), Into::into).join("git")
    }

    async fn read_config(&self) -> Result<Config> {
        let call = self.call().unchanged().args(["config", "--list", "--show-scope", "-z"]);
        let listing = call.text().await?;
        let fields: Vec<_> = listing.split('\0').collect();
        let settings = fields.as_chunks().0.iter().map(|[scope, setting]| {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
            let local = matches!(*scope, "local" | "worktree");
            Setting { local, key: key.into(), value: value.into() }
        });
        Ok(Config(settings.collect()))
    }
}

impl Config {
    pub(crate) fn settings(&self) -> &[Setting] {
        &self.0
    }

    /// The value of `key`, unless it is empty.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        let setting = self.0.iter().rfind(|setting| setting.key == key)?;
        Some(setting.value.as_str()).filter(|value| !value.trim().is_empty())
    }

    pub(crate) fn is_on(&self, key: &str) -> bool {
        let off = |value: &str| ["false", "no", "off", "0"].contains(&&*value.to_lowercase());
        self.get(key).is_some_and(|value| !off(value))
    }

    /// The name and address to commit under, with omh's own for what is missing.
    pub(crate) fn identity(&self, repository: &Repository) -> [(&'static str, String); 2] {
        let from_env = || repository.git.var("EMAIL")?.to_str();
        let email = self.get("user.email").or_else(from_env).unwrap_or(crate::objects::EMAIL);
        let name = self.get("user.name").unwrap_or(crate::objects::NAME);
        [("user.name", name.into()), ("user.email", email.into())]
    }
}
