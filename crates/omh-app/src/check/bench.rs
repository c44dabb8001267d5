//! The gate's two ports on a plain repository, with one temporary slot.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use omh_core::{Change, Edit, Entry, Event, Fault, SandboxPolicy, Sha};
use omh_engine::Observer;
use omh_git::{Repository, SlotOptions};
use omh_toolchain::{BUILD_OUTPUT, Detected, Preparation, PrepareError, Toolchain};
use omh_verify::{BenchError, Site, Trees};

use super::Range;
use crate::App;
use crate::error::{Result, at};
use crate::sandbox::Sandbox;
use crate::settings::Settings;

pub(super) struct Commits(pub(super) Repository);

#[async_trait]
impl Trees for Commits {
    async fn changes(&self, base: &Sha, candidate: &Sha) -> Result<Vec<Change>, Fault> {
        Ok(self.0.changes(base, candidate).await?)
    }

    async fn list(&self, commit: &Sha) -> Result<Vec<(String, Entry)>, Fault> {
        Ok(self.0.list(commit).await?)
    }

    async fn read(&self, objects: &[Sha]) -> Result<Vec<Vec<u8>>, Fault> {
        Ok(self.0.read(objects).await?)
    }

    async fn overlay(&self, commit: &Sha, edits: &[(String, Edit)]) -> Result<Sha, Fault> {
        Ok(self.0.overlay(commit, edits).await?)
    }

    async fn fingerprint(&self, commit: &Sha) -> Result<String, Fault> {
        Ok(self.0.fingerprint(commit).await?)
    }
}

pub(super) struct Bench {
    pub(super) toolchain: Toolchain,
    launcher: Arc<Sandbox>,
    preparation: Preparation,
    copy: Vec<String>,
    repo: Repository,
    /// The base and the change.
    ends: [Sha; 2],
    observer: Observer,
}

impl App {
    /// A slot under `dir`, which is made when it is first used. With `no_run` it never is.
    pub(super) fn bench(
        &self,
        repo: &Repository,
        range: &Range,
        dir: &Path,
        settings: &Settings,
        no_run: bool,
    ) -> Result<Bench> {
        // What the checks leave in their temporary folder goes with the slot.
        let (mut app, temp) = (self.clone(), dir.join("tmp"));
        std::fs::create_dir(&temp).map_err(at(&temp))?;
        app.env.push(("TMPDIR".into(), temp.into()));
        let (launcher, settings) = (app.sandbox(settings)?, &settings.merged);
        if !no_run && settings.sandbox == Some(SandboxPolicy::Off) {
            self.notice("The checks run unconfined, so they can do all that you can.");
        }

        let slot = dir.join("slot");
        let mut preparation = Preparation::new(slot.join("tree"), &slot, slot.join("scratch"));
        let toolchain = Toolchain::new(repo.top().into(), app.env, launcher.clone());
        let mut access = self.access(repo, &toolchain)?;
        // Protecting a folder that is missing could create it.
        access.hidden.retain(|it| it.exists());
        (access.protected, access.home) = (vec![dir.into()], Some(slot.join("home")));
        // Downloads are kept only where omh keeps something already.
        let state = self.state_of(repo.top()).ok().filter(|it| it.exists());
        access.cache = Some(state.map_or(slot.join("cache"), |it| it.join("caches/branches")));
        access.writable = vec![preparation.tree.clone(), preparation.scratch.clone()];
        access.disposable.clone_from(&access.writable);
        (preparation.access, preparation.setup) = (Some(access), settings.setup.clone());
        let longer = settings.timeouts.check.map(Into::into).filter(|it| *it > preparation.timeout);
        preparation.timeout = longer.unwrap_or(preparation.timeout);
        Ok(Bench {
            toolchain,
            copy: settings.copy.clone().unwrap_or_default(),
            repo: repo.clone(),
            ends: [range.base.clone(), range.head.clone()],
            observer: self.observer.clone(),
            launcher,
            preparation,
        })
    }
}

impl Bench {
    pub(super) fn launcher(&self) -> Arc<Sandbox> {
        self.launcher.clone()
    }

    /// A sentence on each host that the checks were refused.
    pub(super) fn refusals(&self) -> impl Iterator<Item = String> {
        let refusals = self.launcher.refusals([self.preparation.tree.clone()]).into_iter();
        refusals.map(|it| {
            format!("A check was refused the host {0}; `--allow-host {0}` lets it out.", it.host)
        })
    }

    pub(super) async fn detect(&self, commit: &Sha) -> Result<Detected, Fault> {
        self.reset(commit).await?;
        Ok(self.toolchain.detect(&self.preparation.tree))
    }

    async fn reset(&self, commit: &Sha) -> Result<(), Fault> {
        let state = &self.preparation.state;
        let mut options = SlotOptions::new(self.repo.branch().await?.unwrap_or_default());
        options.excludes.extend(BUILD_OUTPUT.iter().map(|it| it.to_string()));
        options.excludes.extend(omh_toolchain::outputs(state));
        options.copy.clone_from(&self.copy);
        Ok(self.repo.slot(state.clone(), options).reset(commit).await?)
    }
}

#[async_trait]
impl omh_verify::Bench for Bench {
    async fn ignored(&self, _: omh_verify::Origin) -> Result<Vec<String>, Fault> {
        let ignored = self.repo.ignored().await?;
        Ok(crate::workplace::lacking(self.repo.top(), &ignored, &self.preparation.tree))
    }

    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        let what = match &self.ends {
            [base, _] if base == commit => "the base",
            [_, head] if head == commit => "the change",
            _ => "a mix of the base and the change",
        };
        (self.observer)(&Event::Activity { text: format!("preparing {what}") }, None);
        self.reset(commit).await?;
        let env = self.toolchain.prepare(&self.preparation).await.map_err(|error| match error {
            PrepareError::Setup { command, output } => BenchError::Setup { command, output },
            PrepareError::Fault(fault) => fault.into(),
            other => Fault::new(other.to_string(), "Run `omh doctor`.").into(),
        })?;
        let mut site = Site::new(&self.preparation.tree, &self.preparation.scratch);
        site.is_disposable = true;
        (site.env, site.access) = (env, self.preparation.access.clone());
        Ok(site)
    }
}
