//! The working trees of one job's roles.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use omh_core::{Edit, Entry, Fault, Sha};
use omh_process::{Confinement, Launcher};
use tokio::sync::OnceCell;

use crate::disk::{digest, files_under};
use crate::edits::{Editor, Edits};
use crate::pool::{Kind, Lease, Pool, to_fault};
use crate::ports::{Refusal, View, WorkDir, Workshop};
use crate::rules;

/// The working trees of one job's roles. It keeps each slot's lease from the first use on.
pub struct Slots {
    pool: Arc<Pool>,
    job: usize,
    leases: [OnceCell<Lease>; Kind::ALL.len()],
    /// The work in the checkout, where that takes the place of the executor's slot.
    edits: Option<Arc<Edits>>,
}

impl Slots {
    pub(crate) fn new(pool: Arc<Pool>, job: usize, edits: Option<Arc<Edits>>) -> Self {
        Self { pool, job, leases: Default::default(), edits }
    }

    async fn lease(&self, kind: Kind) -> Result<&Lease, Fault> {
        self.leases[kind as usize].get_or_try_init(|| self.pool.lease(kind, self.job)).await
    }

    async fn tip(&self) -> Result<Sha, Fault> {
        let tip = self.pool.checkout.repo.tip(&self.pool.branch).await?;
        Ok(tip.unwrap_or(self.pool.unborn.clone()))
    }

    async fn open_for_work(&self, base: &Sha, files: &Sha, keep: bool) -> Result<WorkDir, Fault> {
        let lease = self.lease(Kind::Work).await?;
        if let Some(edits) = &self.edits {
            return edits.begin(files, keep).await.and_then(|()| lease.place_in_checkout());
        }
        if !keep && self.job == 0 {
            self.pool.checkout.forget_edits(Editor::Executor)?;
        }
        if !keep || !lease.slot().tree().is_dir() {
            lease.slot().reset_with_edits(base, files).await?;
        }
        match lease.prepare(false).await {
            // An executor that broke the set-up must get the chance to mend it.
            Err(_) if keep || base != files => lease.prepare(true).await,
            prepared => prepared,
        }
        .map_err(to_fault)
    }

    async fn open_for_review(&self, base: &Sha, candidate: &Sha) -> Result<WorkDir, Fault> {
        let is_in_place = self.edits.as_ref().is_some_and(|it| it.editor == Editor::Executor);
        // With no change of files to look at, the proof can only be where the work was done.
        if is_in_place && self.pool.checkout.repo.changes(base, candidate).await?.is_empty() {
            return self.lease(Kind::Read).await?.place_in_checkout();
        }
        let lease = self.lease(Kind::Review).await?;
        lease.slot().reset_blind(base, candidate).await?;
        lease.note_reset();
        lease.place()
    }

    async fn with_rules(&self, mut place: WorkDir, verified: &Sha) -> Result<WorkDir, Fault> {
        let folder = place.rules.insert(place.scratch.with_file_name("rules"));
        rules::export(&self.pool.checkout.repo, verified, folder, self.edits.is_some()).await?;
        Ok(place)
    }
}

#[async_trait]
impl Workshop for Slots {
    async fn open(&self, view: View<'_>) -> Result<WorkDir, Fault> {
        match view {
            View::Work { base, files, keep } => self.open_for_work(base, files, keep).await,
            View::Review { base, candidate } => self.open_for_review(base, candidate).await,
            View::Read(commit) => {
                let lease = self.lease(Kind::Read).await?;
                lease.slot().reset(commit).await?;
                lease.note_reset();
                lease.place()
            }
        }
    }

    async fn equip(&self, view: View<'_>) -> Result<WorkDir, Fault> {
        // Only verified code is set up here, since that can put programs on a judge's path.
        let (lease, verified) = match view {
            View::Work { base, .. } => return self.with_rules(self.open(view).await?, base).await,
            View::Review { base, .. } => (self.lease(Kind::Review).await?, base.clone()),
            View::Read(_) => (self.lease(Kind::Read).await?, self.tip().await?),
        };
        lease.slot().reset(&verified).await?;
        let is_ready = matches!(view, View::Read(commit) if *commit == verified);
        if is_ready {
            lease.note_reset();
        }
        // A role can still read a project that cannot be set up.
        let prepared = match lease.prepare(false).await {
            Err(_) => lease.prepare(true).await.map_err(to_fault)?,
            Ok(prepared) => prepared,
        };

        let mut place = if is_ready { prepared.clone() } else { self.open(view).await? };
        if place.dir == prepared.dir {
            place.env = prepared.env;
        }
        // What is read may be an executor's work, and the rules are not taken from that.
        self.with_rules(place, &verified).await
    }

    fn refusals(&self) -> Vec<Refusal> {
        self.pool.refusals(&[Kind::Work, Kind::Read, Kind::Review], self.job)
    }

    async fn capture(&self, base: &Sha) -> Result<Sha, Fault> {
        if let Some(edits) = &self.edits {
            let captured = edits.capture(base).await?;
            return captured.map_err(|it| Fault::new(it[0].message.clone(), "Then run omh again."));
        }
        let slot = self.lease(Kind::Work).await?.slot();
        if !slot.tree().is_dir() {
            return Ok(base.clone());
        }
        let capture = slot.capture(base).await?;
        // What was left out enters as a link to nothing, so that the gate names and refuses it.
        let link = || Edit::Set(Entry { mode: Entry::GITLINK, object: self.pool.unborn.clone() });
        let links: Vec<_> = capture.nested.into_iter().map(|path| (path, link())).collect();
        if links.is_empty() {
            return Ok(capture.commit);
        }
        Ok(self.pool.checkout.repo.overlay(&capture.commit, &links).await?)
    }

    async fn ignored(&self) -> Result<Vec<String>, Fault> {
        self.pool.ignored_elsewhere(omh_verify::Origin::Candidate, self.job, true).await
    }

    async fn rewrite(&self, commit: &Sha, files: &[(String, Vec<u8>)]) -> Result<Sha, Fault> {
        let edits: Vec<_> =
            files.iter().map(|(path, text)| (path.clone(), Edit::Write(text.clone()))).collect();
        Ok(self.pool.checkout.repo.overlay(commit, &edits).await?)
    }

    async fn rebase_with_markers(
        &self,
        base: &Sha,
        candidate: &Sha,
        onto: &Sha,
    ) -> Result<Sha, Fault> {
        Ok(self.pool.checkout.repo.rebase_with_markers(base, candidate, onto).await?)
    }

    async fn digests(&self, place: &WorkDir) -> Result<BTreeMap<String, String>, Fault> {
        let (Pool { tools, store, .. }, mut digests) = (&*self.pool, BTreeMap::new());
        if tools.sandbox.confinement() != Confinement::None {
            return Ok(digests);
        }
        // Other jobs run checks meanwhile.
        let is_alone = self.job == 0 && tools.settings.jobs.unwrap_or(1) == 1;
        for kind in Kind::ALL.into_iter().filter(|it| is_alone || *it != Kind::Check) {
            let dir = self.pool.dir(kind, self.job);
            if kind != Kind::Work || !place.dir.starts_with(&dir) {
                // Reading a tree with git refreshes its index, and a role needs its scratch folder.
                let own = [dir.join("tree/.git"), place.scratch.clone()];
                digests.insert(format!("the {} slot", kind.name()), digest_of(&dir, &own));
            }
        }
        if is_alone {
            digests
                .insert("the checks' cached results".into(), digest_of(&store.join("checks"), &[]));
        }
        Ok(digests)
    }
}

/// A digest that changes whenever a file under `dir` does. A change time cannot be set back.
fn digest_of(dir: &Path, except: &[PathBuf]) -> String {
    let files =
        files_under(dir).into_iter().filter(|file| !except.iter().any(|it| file.starts_with(it)));
    let states = files.map(|file| {
        let state = file.symlink_metadata().ok().map(|it| (it.len(), it.ctime(), it.ctime_nsec()));
        format!("{file:?}{state:?}")
    });
    digest(states.collect::<String>().as_bytes())
}
