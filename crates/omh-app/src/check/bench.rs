//! The gate's two ports on a plain repository, with one temporary slot.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use omh_core::{Change, Edit, Entry, Event, Fault, Manifest, SandboxPolicy, Sha};
use omh_engine::Observer;
use omh_git::{Repository, SlotOptions};
use omh_process::{Access, Confinement, Launcher};
use omh_toolchain::{BUILD_OUTPUT, Detected, Preparation, PrepareError, Toolchain};
use omh_verify::{BenchError, Site, Trees};

use super::Range;
use crate::App;
use crate::error::{Result, at};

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
    launcher: Arc<dyn Launcher>,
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
        settings: &Manifest,
        no_run: bool,
    ) -> Result<Bench> {
        // Finding out how to confine would start programs.
        let mut idle = Manifest::default();
        idle.sandbox = Some(SandboxPolicy::Off);
        // What the checks leave in their temporary folder goes with the slot.
        let (mut app, temp) = (self.clone(), dir.join("tmp"));
        std::fs::create_dir(&temp).map_err(at(&temp))?;
        app.env.push(("TMPDIR".into(), temp.clone().into()));
        let launcher = app.launcher(if no_run { &idle } else { settings })?;
        if !no_run && launcher.confinement() == Confinement::None {
            self.notice("The checks run unconfined, so they can write wherever you can.");
        }

        let slot = dir.join("slot");
        let mut preparation = Preparation::new(slot.join("tree"), &slot, slot.join("scratch"));
        let mut access = Access::default();
        access.writable = vec![preparation.tree.clone(), preparation.scratch.clone(), temp];
        access.protected = [repo.git_dirs(), vec![repo.top().into(), dir.into()]].concat();
        // Protecting a folder that is missing would create it.
        let own = [Some(self.home()?), self.user_config()?.parent().map(PathBuf::from)];
        access.protected.extend(own.into_iter().flatten().filter(|it| it.exists()));
        (preparation.access, preparation.setup) = (Some(access), settings.setup.clone());
        let longer = settings.timeouts.check.map(Into::into).filter(|it| *it > preparation.timeout);
        preparation.timeout = longer.unwrap_or(preparation.timeout);
        Ok(Bench {
            toolchain: Toolchain::new(repo.top().into(), app.env, launcher.clone()),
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
    pub(super) fn launcher(&self) -> Arc<dyn Launcher> {
        self.launcher.clone()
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
