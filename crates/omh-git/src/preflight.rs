//! What is unusual about a repository, found before any work starts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ignore::gitignore::GitignoreBuilder;
use omh_core::Entry;

use crate::config::Config;
use crate::{Error, FOLDER, Repository, Result, wire};

impl Repository {
    /// Notes on what is unusual about this repository, or an error for what cannot work.
    pub async fn preflight(&self) -> Result<Vec<String>> {
        let listing = self.git(["ls-files", "--stage", "-z"]).run();
        let (config, listing) = tokio::try_join!(self.config(), listing)?;
        let files = wire::entries(&listing);
        if files.iter().any(|(path, _)| path.starts_with(FOLDER)) {
            self.check_sparse(&config)?;
        }
        self.check_filters(&config, &files).await?;

        let mut notes = Vec::new();
        if config.is_on("core.sparsecheckout") {
            notes.push("The checkout is sparse; agents and checks see the whole project.".into());
        }
        if self.is_shallow() {
            notes.push("The clone is shallow; omh and its agents see no older history.".into());
        }
        if config.promisor().is_some() {
            notes.push(
                "The clone is partial; omh fetches the files of its last 200 commits.".into(),
            );
        }
        for (path, _) in files.iter().filter(|(_, entry)| entry.mode == Entry::GITLINK) {
            if !self.top.join(path).join(".git").exists() {
                notes.push(format!(
                    "The submodule {path:?} is not checked out, so agents and checks find it \
                     empty; `git submodule update --init --recursive` fills it."
                ));
            }
        }
        Ok(notes)
    }

    /// Fails if files that are committed under `.omh` would not stay in the checkout.
    pub async fn require_folder(&self) -> Result<()> {
        self.check_sparse(&self.config().await?)
    }

    /// Git deletes from the disk whatever a sparse checkout leaves out.
    pub(crate) fn check_sparse(&self, config: &Config) -> Result<()> {
        let file = self.git_dir.join("info/sparse-checkout");
        if !config.is_on("core.sparsecheckout") || !file.exists() {
            return Ok(());
        }
        // The patterns read as ignore rules do, with "ignored" meaning "present".
        let mut patterns = GitignoreBuilder::new("");
        patterns.add(file);
        let page = format!("{FOLDER}/goals/core_goals.md");
        match patterns.build() {
            Ok(p) if p.matched_path_or_any_parents(page, false).is_ignore() => Ok(()),
            _ => Err(Error::SparseFolder),
        }
    }

    async fn check_filters(&self, config: &Config, files: &[(PathBuf, Entry)]) -> Result<()> {
        let call = self.git(["check-attr", "-z", "--stdin", "filter"]);
        let answers = call.stdin(wire::joined(files.iter().map(|(path, _)| path))).text().await?;
        let answers: Vec<_> = answers.split('\0').collect();
        let used: BTreeMap<_, _> =
            answers.as_chunks().0.iter().map(|[path, _, filter]| (*filter, *path)).collect();
        for (filter, path) in used {
            let setting = |name| config.get(&format!("filter.{filter}.{name}"));
            let command = setting("process").or(setting("smudge")).or(setting("clean"));
            let program = command.and_then(|command| command.split_whitespace().next());
            let is_name = |word: &str| word.chars().all(|c| c.is_alphanumeric() || c == '-');
            let missing = match program {
                None if filter == "lfs" => Some("git-lfs"),
                // Anything but a plain name is for a shell to judge.
                _ => program.filter(|name| is_name(name) && self.git.find(name).is_none()),
            };
            if let Some(program) = missing
                && (filter == "lfs" || config.is_on(&format!("filter.{filter}.required")))
            {
                let (filter, program) = (filter.into(), program.into());
                return Err(Error::FilterMissing { filter, program, path: path.into() });
            }
        }
        Ok(())
    }
}
