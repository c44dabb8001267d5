//! Keeping a checkout's `.omh` and the branch `omh-state` in step.
//!
//! It is a three-way merge of the folder, the branch, and the commit at which they last agreed.
//! Every step can be taken again, so a kill between any two loses nothing.

mod folder;
mod merge;
mod migrate;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use omh_core::{Fault, Sha};
use omh_git::Files;
use omh_project::layout::{IGNORE, IGNORE_ALL, Kind, MANIFEST, MIGRATED, QUEUE};
use omh_store::Writer;
use omh_validator::Validator;

use self::folder::{Folder, bytes};
pub use self::merge::STATE_BRANCH;
use self::merge::{files, join, merge};
use self::migrate::{Import, is_old};
use crate::checkout::Checkout;
use crate::disk::write_state;
use crate::error::{Error, Result, at};

/// It holds on a branch that lacks `.omh/.gitignore`, and that file overrides it.
const EXCLUDE: &str = "/.omh/**";

/// The folder, and what it and the branch must both become.
struct Merged<'a> {
    folder: Folder<'a>,
    tip: Option<Sha>,
    /// The files at `tip`.
    saved: Files,
    import: Import<'a>,
    /// The files that `HEAD` has in `.omh`.
    tracked: Files,
    /// Files that are neither saved nor written, since a person must mend them first.
    withheld: Vec<String>,
    /// The other branches whose state was taken over, if this is a migration.
    migrates: Option<Vec<String>>,
}

impl Merged<'_> {
    fn differences(&self) -> Vec<(String, Option<Sha>)> {
        let has_settings = self.tracked.contains_key(MANIFEST);
        let mut all = self.folder.differences(&self.import.state);
        all.retain(|(path, _)| {
            // Settings that are on the user's branch are git's to write.
            let is_gits = has_settings && Kind::of(path) == Kind::Setting;
            !is_gits && path != IGNORE && !self.withheld.contains(path)
        });
        all
    }
}

impl Checkout {
    /// Brings in the state that other clones and worktrees have saved, for a command that only
    /// reads. Missing files are written. Newer versions of the others are only shown.
    pub async fn refresh(&mut self) -> Result<()> {
        self.read_private_copy().await?;
        if self.is_on_state_branch().await? || self.has_nothing_new().await? {
            return Ok(());
        }
        let _turn = self.repo.turn("state").await?;
        let fetched = self.take_in_fetched().await?;
        let (merged, mut newer) = (self.merged(false).await?, BTreeMap::new());
        // In those cases git writes in the folder, and an untracked file would be in its way.
        let may_write = merged.migrates.is_none() && self.repo.operation().await?.is_none();
        let (differences, mut is_whole) = (merged.differences(), may_write);
        if may_write && !differences.is_empty() {
            self.ignore_folder()?;
        }
        for (path, object) in differences {
            if may_write && !merged.folder.found.contains_key(&path) {
                is_whole &= merged.folder.put(&path, object.as_ref()).await?;
            } else if Kind::of(&path) != Kind::Record {
                newer.insert(path, self.repo.read(object.as_slice()).await?.concat());
            }
        }
        if let Some(tip) = merged.tip.filter(|_| is_whole && newer.is_empty()) {
            self.note_agreement(&tip, &fetched)?;
        }
        self.project = self.project.clone().with_pages(newer);
        Ok(())
    }

    /// Puts what is new in `.omh` on the branch, and the reverse. A project of an earlier format
    /// is migrated.
    pub async fn save(&self) -> Result<()> {
        if let Err(newer @ omh_project::Error::Newer { .. }) = self.project.manifest() {
            return Err(newer.into());
        }
        if self.is_on_state_branch().await? {
            return Err(Error::usage(
                format!("The branch {STATE_BRANCH} is checked out, and only omh commits there."),
                "Switch to a branch of your own, and edit the files in .omh from there.",
            ));
        }
        let turn = self.repo.turn("state").await?;
        let fetched = self.take_in_fetched().await?;
        let (tracked, migrates) = loop {
            let merged = self.merged(true).await?;
            if !merged.import.state.contains_key(MANIFEST) {
                return Ok(());
            }
            let Some(tip) = self.commit(&merged).await? else { continue };
            if merged.tip.is_none() && !merged.import.state.contains_key(MIGRATED) {
                self.tell_if_left_behind().await?;
            }
            self.ignore_folder()?;
            let mut is_whole = true;
            for (path, object) in merged.differences() {
                is_whole &= merged.folder.put(&path, object.as_ref()).await?;
            }
            if is_whole {
                self.note_agreement(&tip, &fetched)?;
                break (merged.tracked, merged.migrates);
            }
        };
        let holds_state = tracked.keys().any(|it| Kind::of(it) != Kind::Setting);
        if (migrates.is_some() || holds_state) && self.repo.operation().await?.is_none() {
            self.retire_copies(self.journalled_branch())?;
            for branch in migrates.into_iter().flatten() {
                self.untrack_state(&branch, Vec::new()).await?;
            }
            let is_upgraded = !self.project.upgrade()?.is_empty();
            if let Some(branch) = self.repo.branch().await? {
                let is_old = is_old(&self.repo, &tracked).await?;
                self.untrack_state(&branch, tracked.into_keys().filter(|_| is_old).collect())
                    .await?;
            }
            if is_upgraded {
                drop(turn);
                return Box::pin(self.save()).await;
            }
        }
        Ok(())
    }

    /// Saves if the branch has something that the folder lacks.
    pub(crate) async fn catch_up(&self) -> Result<()> {
        if self.has_nothing_new().await? { Ok(()) } else { self.save().await }
    }

    /// Makes the branch hold `theirs`, which is its tip on a remote.
    pub async fn take_in_state(&self, theirs: &Sha) -> Result<()> {
        join(&self.repo, theirs).await?;
        self.save().await
    }

    /// Whether the folder has all that the branch has, here and as it was fetched.
    pub async fn has_nothing_new(&self) -> Result<bool> {
        let (tip, fetched) =
            tokio::try_join!(self.repo.tip(STATE_BRANCH), self.repo.fetched(STATE_BRANCH))?;
        let holds = |path| self.project.dir().join(path).exists();
        Ok(match tip {
            // A clone that has only settings may have the state in its history.
            None => fetched.is_empty() && (holds(QUEUE) || !holds(MANIFEST)),
            Some(tip) => {
                self.project.is_whole()
                    && self.agreement() == [vec![tip], fetched].concat()
                    && !self.tracks_state().await?
            }
        })
    }

    /// Whether `HEAD` still has files of the state, as it does before the migration.
    pub async fn tracks_state(&self) -> Result<bool> {
        Ok(self.tracked().await?.keys().any(|it| Kind::of(it) != Kind::Setting))
    }

    /// Whether the settings are on the branch that is checked out.
    pub async fn tracks_settings(&self) -> Result<bool> {
        Ok(self.tracked().await?.contains_key(MANIFEST))
    }

    /// The settings' files that are in the folder or in `HEAD`.
    pub async fn settings_files(&self) -> Result<Vec<String>> {
        let tip = self.repo.tip(STATE_BRANCH).await?;
        let mut all = files(&self.repo, tip.as_ref()).await?;
        all.extend(self.tracked().await?);
        let flawed = self.flawed_pages()?;
        let paths = all.into_keys().chain([IGNORE.into()]);
        Ok(paths.filter(|it| Kind::of(it) == Kind::Setting && !flawed.contains(it)).collect())
    }

    /// The records in the folder that differ from what was saved.
    pub async fn edited_records(&self) -> Result<Vec<String>> {
        let saved = files(&self.repo, self.repo.tip(STATE_BRANCH).await?.as_ref()).await?;
        let differs = |(path, object): &(String, Sha)| {
            // Git may have given the checkout other line endings while it tracked the file.
            let now = bytes(&self.repo.top().join(path)).filter(|it| !it.contains(&b'\r'));
            now.is_some_and(|it| self.repo.name_of(&it).is_ok_and(|now| now != *object))
        };
        let records = saved.into_iter().filter(|it| Kind::of(&it.0) == Kind::Record);
        Ok(records.filter(differs).map(|it| it.0).collect())
    }

    async fn is_on_state_branch(&self) -> Result<bool> {
        Ok(self.repo.branch().await?.as_deref() == Some(STATE_BRANCH))
    }

    /// A clone of one branch, as a shallow one is, leaves the state behind.
    async fn tell_if_left_behind(&self) -> Result<()> {
        let Some(branch) = self.repo.branch().await? else { return Ok(()) };
        if self.repo.checkpoints(&branch, 1).await.is_ok_and(|it| !it.is_empty()) {
            self.notice(format!(
                "omh has worked on {branch} before, but this clone has no branch {STATE_BRANCH}. \
                 `git remote set-branches --add origin {STATE_BRANCH}` and `git fetch` bring its \
                 queue and records."
            ));
        }
        Ok(())
    }

    async fn tracked(&self) -> Result<Files> {
        match self.repo.head().await? {
            Some(head) => Ok(self.repo.own_files(&head).await?),
            None => Ok(Files::new()),
        }
    }

    async fn take_in_fetched(&self) -> Result<Vec<Sha>> {
        let (fetched, known) = (self.repo.fetched(STATE_BRANCH).await?, self.agreement());
        let has_branch = self.repo.tip(STATE_BRANCH).await?.is_some();
        for theirs in fetched.iter().filter(|it| !has_branch || !known.contains(it)) {
            join(&self.repo, theirs).await?;
        }
        Ok(fetched)
    }

    async fn merged(&self, withholds: bool) -> Result<Merged<'_>> {
        let (repo, tracked) = (&self.repo, self.tracked().await?);
        let (head, tip) = tokio::try_join!(repo.head(), repo.tip(STATE_BRANCH))?;
        let saved = files(repo, tip.as_ref()).await?;
        let agreed = self.agreement().into_iter().next().filter(|_| tip.is_some());
        let base = match agreed == tip {
            true => saved.clone(),
            false => files(repo, agreed.as_ref()).await.unwrap_or_default(),
        };
        let folder = Folder::read(repo, repo.top(), &base).await?;
        let (mut import, mut edited) =
            (Import::into(self, saved.clone()).await?, folder.edited(&base));
        edited.remove(IGNORE);

        let holds_state = tracked.keys().any(|it| Kind::of(it) != Kind::Setting);
        let is_old_commit = holds_state && is_old(repo, &tracked).await?;
        let is_old_folder = is_old(repo, &folder.found).await?;
        let branch = repo.branch().await?.unwrap_or_default();
        let mut withheld = Vec::new();
        if is_old_commit || is_old_folder && tip.is_none() {
            // With `--local`, the one copy served whichever branch the last run was on.
            let owner = self.journalled_branch().filter(|_| !is_old_commit).unwrap_or(branch);
            let mut theirs = folder.edited(&files(repo, head.as_ref()).await?);
            theirs.remove(IGNORE);
            import.add(head.as_ref().filter(|_| is_old_commit), &owner, theirs).await?;
        } else {
            // A page that git has put there is no edit. What it holds is taken from the history.
            let is_gits = |it: &(&String, &Sha)| {
                Kind::of(it.0) != Kind::Setting
                    && Kind::of(it.0) != Kind::Record
                    && folder.found.get(it.0) == Some(it.1)
            };
            let mut unedited: Vec<_> =
                tracked.iter().filter(is_gits).map(|it| it.0.clone()).collect();
            if withholds
                && edited
                    .iter()
                    .any(|(path, it)| base.get(path) != Some(it) && Kind::of(path) != Kind::Record)
            {
                withheld = self.flawed_pages()?;
            }
            unedited.extend(withheld.iter().cloned());
            for path in unedited.into_iter().filter(|it| it != MANIFEST || base.contains_key(it)) {
                match base.get(&path) {
                    Some(object) => edited.insert(path, object.clone()),
                    None => edited.remove(&path),
                };
            }
            let is_due = holds_state || tracked.contains_key(MANIFEST) && agreed.is_none();
            if let Some(head) = head.as_ref().filter(|_| is_due) {
                import.add_history(head, &branch).await?;
            }
            import.state = merge(repo, &base, [&edited, &import.state]).await?;
        }
        let migrates = match is_old_commit || is_old_folder || self.state.join("desks").exists() {
            true => Some(import.add_side_branches().await?),
            false => None,
        };
        import.state.remove(IGNORE);
        Ok(Merged { folder, tip, saved, import, tracked, withheld, migrates })
    }

    /// Gives the branch's new tip, unless another process has moved it meanwhile.
    async fn commit(&self, merged: &Merged<'_>) -> Result<Option<Sha>> {
        let Merged { tip, saved, import: Import { state, .. }, .. } = merged;
        if saved == state {
            return Ok(tip.clone());
        }
        let new =
            state.keys().filter(|it| it.starts_with(".omh/logs/2") && !saved.contains_key(*it));
        let ids: Vec<_> = new.filter_map(|it| it.rsplit('/').next()?.strip_suffix(".md")).collect();
        let message = match ids.len() {
            0 => "Update omh's pages".into(),
            1..=3 => format!("Record {}", ids.join(", ")),
            many => format!("Add {many} records"),
        };
        let commit = self.repo.commit_files(tip.as_slice(), [saved, state], &message).await?;
        Ok(self.repo.move_own_branch(STATE_BRANCH, tip.as_ref(), &commit).await?.then_some(commit))
    }

    /// The pages that have findings, each of which is told to the person.
    fn flawed_pages(&self) -> Result<Vec<String>, Fault> {
        let mut findings = match self.project.validate_pages(Validator::new()) {
            Ok(report) => report.findings,
            Err(error) if error.is_io() => return Err(error.into()),
            Err(_) => Vec::new(),
        };
        // Links lead into whichever branch is checked out, and a missing page is restored.
        findings.retain(|it| {
            it.path.starts_with(".omh/") && !["broken-link", "missing-file"].contains(&&*it.rule)
        });
        findings.dedup_by(|a, b| a.path == b.path);
        for finding in &findings {
            self.notice(format!(
                "No change to this file is committed until it is mended: {finding}"
            ));
        }
        Ok(findings.into_iter().map(|it| it.path).collect())
    }

    fn ignore_folder(&self) -> Result<(), Fault> {
        let exclude = self.repo.git_dirs().pop().unwrap_or_default().join("info/exclude");
        let rules = fs::read(&exclude).unwrap_or_default();
        if !String::from_utf8_lossy(&rules).lines().any(|it| it == EXCLUDE) {
            let added = format!("\n# omh keeps these on the branch {STATE_BRANCH}.\n{EXCLUDE}\n");
            Writer::quick()
                .write(&exclude, [rules, added.into()].concat())
                .map_err(at(&exclude))?;
        }
        let ignore = self.repo.top().join(IGNORE);
        if ignore.symlink_metadata().is_err()
            && omh_store::first_link(self.repo.top(), IGNORE).is_none()
        {
            Writer::quick().write(&ignore, IGNORE_ALL).map_err(at(&ignore))?;
        }
        Ok(())
    }

    /// The commit at which the folder and the branch last agreed, and then the fetched tips in it.
    fn agreement(&self) -> Vec<Sha> {
        fs::read_to_string(self.agreement_file())
            .unwrap_or_default()
            .lines()
            .map(Sha::new)
            .collect()
    }

    fn note_agreement(&self, tip: &Sha, fetched: &[Sha]) -> Result<(), Fault> {
        let lines = [tip].into_iter().chain(fetched).map(|it| format!("{it}\n"));
        write_state(&self.agreement_file(), &lines.collect::<String>())
    }

    /// In the git directory, since it is true of the checkout whatever `OMH_HOME` says.
    fn agreement_file(&self) -> PathBuf {
        self.repo.git_dirs().swap_remove(0).join("omh-state-base")
    }
}
