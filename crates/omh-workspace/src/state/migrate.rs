//! Taking over from format 1, which kept the state on the user's branches.

use omh_core::{FORMAT, Fault, Sha};
use omh_git::{Files, Landed, Landing, Repository};
use omh_project::Migrated;
use omh_project::layout::{FOLDER, Kind, MANIFEST, MIGRATED, QUEUE};

use super::folder::Folder;
use super::merge::{files, merge, text};
use crate::checkout::Checkout;
use crate::disk::{digest, remove};
use crate::ship::GATED_BRANCHES;

const MESSAGE: &str = "chore: move omh's state to the branch omh-state\n";

/// The state that is being put together, with the list of what it has taken over.
pub(super) struct Import<'a> {
    checkout: &'a Checkout,
    pub(super) state: Files,
    migrated: Migrated,
}

impl<'a> Import<'a> {
    pub(super) async fn into(checkout: &'a Checkout, state: Files) -> Result<Self, Fault> {
        let migrated = Migrated::read(&text(&checkout.repo, state.get(MIGRATED)).await?);
        Ok(Self { checkout, state, migrated })
    }

    /// The part of `commit`'s state that is taken over already.
    pub(super) async fn known_part(&self, commit: &Sha) -> Result<Files, Fault> {
        let (repo, mut known) = (&self.checkout.repo, Vec::new());
        for commit in self.migrated.commits() {
            known.extend(repo.own_files(commit).await.is_ok().then(|| commit.clone()));
        }
        Ok(files(repo, repo.fork_point(commit, &known).await?.as_ref()).await?)
    }

    /// Takes over the state `theirs` of `branch`, which is `commit`'s or was made from that.
    pub(super) async fn add(
        &mut self,
        commit: Option<&Sha>,
        branch: &str,
        mut theirs: Files,
    ) -> Result<(), Fault> {
        let (repo, mut base) = (&self.checkout.repo, Files::new());
        if let Some(commit) = commit {
            base = self.known_part(commit).await?;
            // A plain `git revert` of a checkpoint removed its record.
            for revert in repo.reverts(branch, 0).await.unwrap_or_default() {
                let before = files(repo, Some(&repo.parent(&revert.commit).await?)).await?;
                let mut records: Files =
                    before.into_iter().filter(|it| Kind::of(&it.0) == Kind::Record).collect();
                records.append(&mut theirs);
                theirs = records;
            }
        }
        // Settings are not merged: they stay as each branch has them.
        let own = self.state.iter().filter(|it| Kind::of(it.0) == Kind::Setting);
        theirs.extend(own.map(|(path, object)| (path.clone(), object.clone())));
        let new = theirs.keys().filter(|it| !self.state.contains_key(*it));
        self.migrated.add(commit, branch, new.map(String::as_str));
        self.state = merge(repo, &base, [&self.state, &theirs]).await?;
        self.state.insert(MIGRATED.into(), repo.write(self.migrated.to_string().as_bytes()).await?);
        Ok(())
    }

    /// Takes over from the commits of format 1 that have come into the history of `head`.
    pub(super) async fn add_history(&mut self, head: &Sha, branch: &str) -> Result<(), Fault> {
        let repo = &self.checkout.repo;
        'next: loop {
            let known: Vec<_> = self.migrated.commits().cloned().collect();
            for commit in repo.touching(head, &known, FOLDER).await? {
                let theirs = files(repo, Some(&commit)).await?;
                if theirs.contains_key(QUEUE) {
                    self.add(Some(&commit), branch, theirs).await?;
                    continue 'next;
                }
            }
            return Ok(());
        }
    }

    /// Takes over from the branches that runs worked on beside the checkout, and names them. Each
    /// may have a private copy of `.omh` that is ahead of it.
    pub(super) async fn add_side_branches(&mut self) -> Result<Vec<String>, Fault> {
        let Checkout { repo, state, .. } = self.checkout;
        let (mut taken, current) = (Vec::new(), repo.branch().await?);
        for branch in repo.branches("").await?.into_iter().filter(|it| Some(it) != current.as_ref())
        {
            let copy = state.join("desks").join(digest(branch.as_bytes()));
            if !copy.exists() && !branch.starts_with(GATED_BRANCHES) {
                continue;
            }
            let tip = repo.tip(&branch).await?;
            let mut theirs = files(repo, tip.as_ref()).await?;
            if std::fs::read_to_string(copy.join("tip")).ok().map(Sha::new) == tip {
                theirs = Folder::read(repo, &copy, &theirs).await?.edited(&theirs);
            }
            if theirs.contains_key(QUEUE) {
                self.add(tip.as_ref(), &branch, theirs).await?;
                taken.push(branch);
            }
        }
        Ok(taken)
    }
}

/// Whether the manifest among `files` is of an earlier format.
pub(super) async fn is_old(repo: &Repository, files: &Files) -> Result<bool, Fault> {
    let manifest = text(repo, files.get(MANIFEST)).await?;
    Ok(omh_project::format_of(&manifest).is_some_and(|it| it < FORMAT.into()))
}

impl Checkout {
    /// Takes the state's files out of `branch` in one commit, with the settings in `also`.
    pub(super) async fn untrack_state(
        &self,
        branch: &str,
        mut also: Vec<String>,
    ) -> Result<(), Fault> {
        let Some(tip) = self.repo.tip(branch).await? else { return Ok(()) };
        let tracked = self.repo.own_files(&tip).await?;
        also.retain(|it| tracked.contains_key(it) && Kind::of(it) == Kind::Setting);
        let mut landing = Landing::new(branch, Some(tip), MESSAGE);
        landing.untracked =
            tracked.into_keys().filter(|it| Kind::of(it) != Kind::Setting).collect();
        landing.also = also;
        match self.repo.land(&landing).await? {
            Landed::At(_) => {
                self.notice(format!("Moved omh's state from {branch} to the branch omh-state."))
            }
            Landed::Obstructed(why) => {
                self.notice(format!("omh's state is still on {branch}: {why}."))
            }
            Landed::Moved | Landed::Nothing => {}
        }
        Ok(())
    }

    /// Removes the private copies of `.omh`, and remembers which branch the last run was on.
    pub(super) fn retire_copies(&self, last: Option<String>) -> Result<(), Fault> {
        let copies = self.state.join("desks");
        if let Some(branch) = last.filter(|it| copies.join(digest(it.as_bytes())).exists()) {
            self.set_side_branch(Some(&branch))?;
        }
        remove(&copies)
    }

    /// The branch of the last run, as the journal has it.
    pub(super) fn journalled_branch(&self) -> Option<String> {
        let journal = std::fs::read_to_string(self.state.join("journal.jsonl")).ok()?;
        journal.lines().rev().find_map(|line| {
            let entry: serde_json::Value = serde_json::from_str(line).ok()?;
            Some(entry["branch"].as_str().or(entry["position"]["branch"].as_str())?.to_owned())
        })
    }

    /// For reading before the migration: the last run's private copy of `.omh`, while it counts.
    pub(super) async fn read_private_copy(&mut self) -> Result<(), Fault> {
        let Some(branch) =
            self.state.join("desks").exists().then(|| self.journalled_branch()).flatten()
        else {
            return Ok(());
        };
        let copy =
            omh_project::Project::at(self.state.join("desks").join(digest(branch.as_bytes())));
        if copy.is_set_up()
            && let Some(tip) = self.repo.tip(&branch).await?
            && !self.repo.head_holds(&tip).await?
        {
            self.set_side_branch(Some(&branch))?;
            self.project = copy;
        }
        Ok(())
    }
}
