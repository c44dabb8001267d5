//! Writing omh's files into a project, and committing the settings among them.

use jiff::{Timestamp, Zoned};
use omh_core::{CheckSetting, Fact, Manifest, Sha};
use omh_project::SetUp;
use omh_project::layout::LOGS;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::disk::remove;
use crate::error::Result;
use crate::ports::Checkpoints;
use crate::records::stamp;
use crate::versioned;
use crate::workspace::Workspace;

const UNFINISHED: &str = "set-up.json";
const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

/// Kept from before omh writes its files until they are committed, so that a crash loses neither.
#[derive(Default, Serialize, Deserialize)]
struct Unfinished {
    /// Files outside `.omh` whose only uncommitted change is omh's.
    files: Vec<String>,
}

impl Workspace {
    /// Fills in what a first set-up takes from the project and the settings.
    pub async fn complete(&self, wish: &mut SetUp) -> Result<()> {
        let (repo, settings) = (&self.checkout.repo, &self.tools().settings);
        let (tip, uncommitted) = (self.branch.tip().await?, repo.uncommitted().await?);
        let detected = self.checker(0).detect(&tip).await?;
        detected.notes.iter().for_each(|note| self.checkout.notice(note));
        if wish.manifest.checks.is_none()
            && settings.checks.is_none()
            && !detected.checks.is_empty()
        {
            wish.manifest.checks =
                Some(detected.to_checks().into_iter().map(CheckSetting).collect());
        }
        wish.checks = wish.manifest.checks.iter().flatten().map(|it| it.0.run.clone()).collect();
        wish.setup = settings.setup.clone().or(detected.setup);
        wish.manifest.name = wish
            .manifest
            .name
            .take()
            .or_else(|| Some(repo.top().file_name()?.to_string_lossy().into()));
        wish.manifest.local = settings.local;
        wish.new_project = uncommitted.is_empty() && repo.tip(self.name()).await?.is_none();
        wish.holder = repo.author_name().await?.or(wish.manifest.name.clone()).unwrap_or_default();
        wish.year = Zoned::now().year();
        wish.touch_instructions = true;
        Ok(())
    }

    /// Writes the files of a first set-up, and its `first` records.
    pub async fn write_set_up(&self, wish: &SetUp, first: Vec<Fact>) -> Result<()> {
        write_files(&self.checkout, wish).await?;
        let mut records = stamp(first, None, Timestamp::now());
        records.iter_mut().for_each(|it| it.branch = Some(self.name().into()));
        Ok(self.checkout.project.store(&records)?)
    }

    /// Stores the settings that are `given`, and writes the files that are missing or outdated.
    pub async fn renew_set_up(&self, given: &Manifest) -> Result<()> {
        let checkout = &self.checkout;
        checkout.project.update_settings(|it| *it = given.over(it))?;
        let mut pages = SetUp::default();
        pages.touch_instructions = !checkout.tracks_settings().await?;
        pages.ignore_settings = self.is_local();
        write_files(checkout, &pages).await?;
        checkout.project.upgrade()?;
        Ok(())
    }

    /// Validates and saves omh's files, and commits the settings unless they are to stay local.
    pub async fn commit_set_up(&self) -> Result<Option<Sha>> {
        let checkout = &self.checkout;
        let (note, is_first) =
            (checkout.state.join(UNFINISHED), !checkout.tracks_settings().await?);
        checkout.refuse_findings().await?;
        self.branch.save().await?;
        let mut commit = None;
        if !self.is_local() {
            let others = versioned::read::<Unfinished>(&note).unwrap_or_default().files;
            let message =
                if is_first { "chore: set up omh\n" } else { "chore: update omh's files\n" };
            commit = self
                .commit_or_tell(message, [checkout.settings_files().await?, others].concat())
                .await?;
        }
        remove(&note)?;
        Ok(commit)
    }

    /// Restores and upgrades omh's pages before a run, and validates them.
    pub async fn bring_up_to_date(&self) -> Result<()> {
        let (checkout, mut pages) = (&self.checkout, SetUp::default());
        pages.ignore_settings = !checkout.tracks_settings().await?;
        if !checkout.project.dir().join(LOGS).exists() {
            checkout.project.set_up(&pages)?;
        }
        checkout.refuse_findings().await?;
        let upgraded = checkout.project.upgrade()?;
        self.branch.save().await?;
        let is_checked_out = checkout.repo.branch().await?.as_deref() == Some(self.name());
        if !upgraded.is_empty() && !pages.ignore_settings && is_checked_out {
            self.commit_or_tell("chore: update omh's files\n", checkout.settings_files().await?)
                .await?;
        }
        checkout.trim().await
    }

    async fn commit_or_tell(&self, message: &str, files: Vec<String>) -> Result<Option<Sha>> {
        Ok(self.commit_files(message, &files).await?.unwrap_or_else(|why| {
            self.checkout.notice(format!(
                "omh's files are not committed yet. {why}\n`omh init` tries again."
            ));
            None
        }))
    }

    fn is_local(&self) -> bool {
        self.tools().settings.local == Some(true)
    }
}

/// Writes the files of `wish`, and notes those outside `.omh` that are omh's to commit.
async fn write_files(checkout: &Checkout, wish: &SetUp) -> Result<()> {
    let (repo, note) = (&checkout.repo, checkout.state.join(UNFINISHED));
    let (mut ours, uncommitted) =
        (versioned::read::<Unfinished>(&note).unwrap_or_default(), repo.uncommitted().await?);
    for name in
        INSTRUCTIONS.into_iter().filter(|_| wish.touch_instructions && !wish.ignore_settings)
    {
        let is_users = uncommitted.iter().any(|it| it == name) || repo.is_ignored(name).await?;
        ours.files.extend((!is_users && !repo.top().join(name).is_symlink()).then(|| name.into()));
    }
    versioned::write(&note, &ours)?;
    let written = checkout.project.set_up(wish)?.outside;
    ours.files.retain(|it| repo.top().join(it).exists());
    ours.files.extend(written.into_iter().filter(|it| !INSTRUCTIONS.contains(&it.as_str())));
    Ok(versioned::write(&note, &ours)?)
}
