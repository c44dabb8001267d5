//! The user's working tree as a commit, made without starting any program that a setting names.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use omh_core::{Entry, Sha};

use crate::call::Call;
use crate::config::Config;
use crate::wire::Placement;
use crate::{Capture, Error, Repository, Result, disk, wire};

const MOST_BYTES: u64 = 1 << 30;

impl Repository {
    /// The checkout's staged, unstaged and untracked files, as a child of `HEAD` on no branch.
    ///
    /// No filter runs, so a changed file is taken as it is on the disk. Untracked files that are
    /// ignored or match `excludes` are left out. More than 1 GiB of changed files is an error.
    pub async fn unfiltered_snapshot(&self, excludes: &[&str]) -> Result<Capture> {
        let head = match self.head().await? {
            Some(head) => head,
            None => self.empty_commit().await?,
        };
        let config = self.config().await?;
        let unstaged = without_filters(&config, self.call())
            .args(["ls-files", "-z", "--modified", "--others", "--exclude-standard"])
            .args(excludes.iter().map(|pattern| format!("--exclude={pattern}")));
        let (unstaged, staged) = tokio::try_join!(unstaged.run(), self.staged(&head))?;

        let mut placements: Vec<_> = staged.values().map(wire::Delta::applied).collect();
        let (mut paths, mut nested) = (BTreeSet::new(), Vec::new());
        // A file in conflict looks like one that was removed.
        if placements.iter().any(|(_, entry)| entry.is_none()) {
            let unmerged = self.git(["ls-files", "-z", "--unmerged"]).run().await?;
            paths.extend(wire::entries(&unmerged).into_iter().map(|(path, _)| path));
        }
        for field in wire::fields(&unstaged) {
            match field.strip_suffix(b"/") {
                None if str::from_utf8(field).is_ok() => drop(paths.insert(wire::path(field))),
                folder => nested.push(wire::lossy(wire::path(folder.unwrap_or(field)))),
            }
        }
        for path in self.only_filtered(&config, &paths).await? {
            paths.remove(&path);
        }
        let is_there = |path: &PathBuf| {
            disk::is_blob(&self.top, path) || self.top.join(path).join(".git").exists()
        };
        let (present, gone): (Vec<_>, Vec<_>) = paths.into_iter().partition(is_there);
        placements.extend(gone.into_iter().map(|path| (path, None)));
        let before = self.tree_with(&head, &placements).await?;
        let taken = self.take_unfiltered(&config, &before, present).await?;
        Ok(Capture { commit: self.variant(&before, &taken, &head).await?, nested })
    }

    /// Those of `paths` that differ from the index only for want of their filter. Git compares
    /// the content of a file that is as new as the index, which after a clone many are.
    async fn only_filtered(
        &self,
        config: &Config,
        paths: &BTreeSet<PathBuf>,
    ) -> Result<Vec<PathBuf>> {
        let has_filters = config.settings().iter().any(|it| it.key.starts_with("filter."));
        let index = has_filters.then(|| self.open_index(&self.git_dir.join("index")));
        let Some(Ok(index)) = index else { return Ok(Vec::new()) };
        let is_untouched = |path: &&PathBuf| {
            let noted = index.entry_by_path(wire::bytes(path).into()).map(|it| it.stat.ctime);
            noted.zip(disk::stat(&self.top, path)).is_some_and(|(noted, now)| {
                (noted.secs.into(), noted.nsecs.into()) == (now.ctime(), now.ctime_nsec())
            })
        };
        let untouched = wire::joined(paths.iter().filter(is_untouched));
        if untouched.is_empty() {
            return Ok(Vec::new());
        }
        let answers = self.git(["check-attr", "-z", "--stdin", "filter"]).stdin(untouched);
        let answers = answers.text().await?;
        let answers: Vec<_> = answers.split('\0').collect();
        let filtered = answers.as_chunks().0.iter().filter(|[_, _, it]| *it != "unspecified");
        Ok(filtered.map(|[path, ..]| path.into()).collect())
    }

    async fn take_unfiltered(
        &self,
        config: &Config,
        before: &Sha,
        paths: Vec<PathBuf>,
    ) -> Result<Vec<Placement>> {
        let size = |path: &PathBuf| self.top.join(path).symlink_metadata().map_or(0, |it| it.len());
        let Some(largest) = paths.iter().max_by_key(|it| size(it)) else { return Ok(Vec::new()) };
        if paths.iter().map(size).fold(0, u64::saturating_add) > MOST_BYTES {
            return Err(Error::TooLarge(largest.clone()));
        }
        let mut index = self.index(&self.top)?;
        index.call = without_filters(config, index.call);
        if let Some(aside) = &self.aside {
            index.call = index.call.env("GIT_OBJECT_DIRECTORY", aside.inbox());
        }
        // Where the disk keeps no modes or links, git takes them from the earlier entry.
        if !trusts_the_disk(config) {
            let earlier = self.entries(before).await?.into_iter();
            let earlier = earlier.filter(|(path, _)| paths.binary_search(path).is_ok());
            index.place(&earlier.map(placed).collect::<Vec<_>>()).await?;
        }
        // These objects last no longer than the folder, so packing them would be wasted.
        index.call = index.call.set("core.looseCompression", "0").set("core.fsync", "none");
        index.add(&paths).await?;
        let listing = index.call.git(["ls-files", "--stage", "-z"]).run().await?;
        Ok(wire::entries(&listing).into_iter().map(placed).collect())
    }
}

fn placed((path, entry): (PathBuf, Entry)) -> Placement {
    (path, Some(entry))
}

fn without_filters(config: &Config, call: Call) -> Call {
    let keys = config.settings().iter().map(|it| &it.key).filter(|it| it.starts_with("filter."));
    // To git an empty value is both "no command" and "not required".
    keys.fold(call, |call, key| call.set(key, ""))
}

/// Whether git takes a file's name, kind and mode from the disk, and none from the index.
fn trusts_the_disk(config: &Config) -> bool {
    let is_unset = |key| !config.settings().iter().any(|it| it.key == key);
    ["core.filemode", "core.symlinks"].into_iter().all(|key| is_unset(key) || config.is_on(key))
        && !config.is_on("core.ignorecase")
        && !config.is_on("core.precomposeunicode")
}
