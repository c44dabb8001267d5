//! One temporary slot on a plain repository, as the gate sees it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use omh_core::{Event, Fault, Sha};
use omh_git::{Repository, SlotOptions};
use omh_toolchain::{BUILD_OUTPUT, Detected, Preparation, PrepareError};
use omh_verify::{BenchError, Site};

use super::range::Range;
use crate::pool::{Tools, to_fault};
use crate::ports::Observer;

pub(super) struct Bench {
    pub(super) tools: Tools,
    preparation: Preparation,
    repo: Repository,
    /// The base and the change, where two commits are compared.
    ends: Option<[Sha; 2]>,
    observer: Observer,
}

impl Bench {
    /// A slot under `dir`, which is made when it is first used.
    pub(super) fn new(
        (repo, range): (&Repository, Option<&Range>),
        dir: &Path,
        tools: Tools,
        cache: Option<PathBuf>,
        observer: Observer,
    ) -> Self {
        let (slot, settings, mut access) =
            (dir.join("slot"), &tools.settings, tools.access.clone());
        let mut preparation = Preparation::new(slot.join("tree"), &slot, slot.join("scratch"));
        // Protecting a folder that is missing could create it.
        access.hidden.retain(|it| it.exists());
        (access.protected, access.home) = (vec![dir.into()], Some(slot.join("home")));
        access.cache = cache.or(Some(slot.join("cache")));
        access.writable = vec![preparation.tree.clone(), preparation.scratch.clone()];
        access.disposable.clone_from(&access.writable);
        (preparation.access, preparation.setup) = (Some(access), settings.setup.clone());
        preparation.timeout = preparation.timeout.max(tools.check_timeout());
        let told = observer.clone();
        preparation.progress = Some(Arc::new(move |event| told(event, None)));
        let ends = range.map(|it| [it.base.clone(), it.head.clone()]);
        Self { tools, preparation, repo: repo.clone(), ends, observer }
    }

    /// A sentence on each host that the checks were refused.
    pub(super) fn refusals(&self) -> impl Iterator<Item = String> {
        let refusals = self.tools.sandbox.refusals([self.preparation.tree.clone()]).into_iter();
        refusals.map(|it| {
            format!("A check was refused the host {0}; `--allow-host {0}` lets it out.", it.host)
        })
    }

    pub(super) async fn detect(&self, commit: &Sha) -> Result<Detected, Fault> {
        self.reset(commit).await?;
        Ok(self.tools.toolchain.detect(&self.preparation.tree))
    }

    async fn reset(&self, commit: &Sha) -> Result<(), Fault> {
        let state = &self.preparation.state;
        let mut options = SlotOptions::new(self.repo.branch().await?.unwrap_or_default());
        options.excludes.extend(BUILD_OUTPUT.iter().map(|it| it.to_string()));
        options.excludes.extend(omh_toolchain::outputs(state));
        options.copy = self.tools.settings.copy.clone().unwrap_or_default();
        Ok(self.repo.slot(state.clone(), options).reset(commit).await?)
    }
}

#[async_trait]
impl omh_verify::Bench for Bench {
    async fn ignored(&self, _: omh_verify::Origin) -> Result<Vec<String>, Fault> {
        let ignored = self.repo.ignored().await?;
        Ok(crate::surroundings::lacking(self.repo.top(), &ignored, &self.preparation.tree))
    }

    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        let what = match &self.ends {
            None => "a commit",
            Some([base, _]) if base == commit => "the base",
            Some([_, head]) if head == commit => "the change",
            _ => "a mix of the base and the change",
        };
        (self.observer)(&Event::Activity { text: format!("preparing {what}") }, None);
        self.reset(commit).await?;
        let env =
            self.tools.toolchain.prepare(&self.preparation).await.map_err(|error| match error {
                PrepareError::Setup { command, output } => BenchError::Setup { command, output },
                other => to_fault(other).into(),
            })?;
        let mut site = Site::new(&self.preparation.tree, &self.preparation.scratch);
        site.is_disposable = true;
        (site.env, site.access) = (env, self.preparation.access.clone());
        Ok(site)
    }
}
