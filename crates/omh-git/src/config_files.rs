//! Finds and reads the user's git configuration.

use std::path::{Path, PathBuf};

use crate::config::{Config, Setting};
use crate::{Repository, Result};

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
