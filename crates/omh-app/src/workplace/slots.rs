//! Each job's slots: for the executor, for checks, for reviewers and for other roles that only read.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use async_trait::async_trait;
use omh_core::text::head_and_tail;
use omh_core::{Edit, Entry, Fault, Sha};
use omh_engine::{Checkpoints, Place, Refusal, View, Workshop};
use omh_git::{Slot, SlotOptions};
use omh_toolchain::{BUILD_OUTPUT, Preparation, PrepareError};
use omh_verify::{Bench, BenchError, Origin, Site};

use super::shown::Shown;
use super::{Hand, Workplace};
use crate::error::at;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Work,
    Check,
    Read,
    /// Apart from `Read`, or `.omh` would leave and come back in every round.
    Review,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Work => "work",
            Self::Check => "check",
            Self::Read => "read",
            Self::Review => "review",
        }
    }

    /// What an executor has put in a cache must reach neither a check nor a judge.
    fn cache(self) -> &'static str {
        if self.is_written() { self.name() } else { "read" }
    }

    fn is_written(self) -> bool {
        matches!(self, Self::Work | Self::Check)
    }
}

impl Workplace {
    pub(super) fn slot_dir(&self, kind: Kind) -> PathBuf {
        let name = kind.name();
        self.store.join("slots").join(match self.job {
            0 => name.to_owned(),
            job => format!("{name}-{job}"),
        })
    }

    pub(super) fn slot(&self, kind: Kind) -> Slot {
        self.slot_with(kind, SlotOptions::new(&self.branch))
    }

    fn slot_with(&self, kind: Kind, mut options: SlotOptions) -> Slot {
        let dir = self.slot_dir(kind);
        options.excludes.extend(BUILD_OUTPUT.iter().map(|it| it.to_string()));
        options.excludes.extend(omh_toolchain::outputs(&dir));
        if kind.is_written() {
            options.copy = self.settings.copy.clone().unwrap_or_default();
        }
        self.site.repo.slot(dir, options)
    }

    pub(super) fn place(&self, kind: Kind) -> Result<Place, Fault> {
        let (mut place, mut access) = (Place::default(), self.access.clone());
        (place.dir, place.scratch) =
            (self.slot_dir(kind).join("tree"), self.slot_dir(kind).join("scratch"));
        fs::create_dir_all(&place.scratch).map_err(at(&place.scratch))?;
        access.readable.push(self.slot_dir(kind));
        access.home = Some(self.slot_dir(kind).join("home"));
        access.cache = Some(self.site.state.join("caches").join(kind.cache()));
        access.writable.push(place.scratch.clone());
        access.writable.extend(kind.is_written().then(|| place.dir.clone()));
        access.disposable.clone_from(&access.writable);
        place.access = Some(access);
        Ok(place)
    }

    /// The slot as a place to run things, after the set-up command unless `skip_setup`.
    async fn prepare(&self, kind: Kind, skip_setup: bool) -> Result<Place, PrepareError> {
        let mut place = self.place(kind).map_err(PrepareError::Fault)?;
        let mut preparation =
            Preparation::new(place.dir.clone(), self.slot_dir(kind), place.scratch.clone());
        preparation.setup =
            if skip_setup { Some(String::new()) } else { self.settings.setup.clone() };
        preparation.access.clone_from(&place.access);
        preparation.timeout = self.check_timeout().max(super::CHECK_TIMEOUT);
        place.env = self.toolchain.prepare(&preparation).await?;
        Ok(place)
    }

    async fn open_for_work(&self, base: &Sha, files: &Sha, keep: bool) -> Result<Place, Fault> {
        if self.hand.is_some() {
            return self.open_checkout(files, keep).await;
        }
        if !keep && self.job == 0 {
            self.site.forget_origin(Hand::Executor)?;
        }
        let last = self.take_shown(Kind::Work).await;
        let shown = self.show_work(last, base, files, keep).await?;
        let place = shown.prepared.clone().unwrap_or_default();
        // An executor is always given its slot with `keep`, so none has been there until then.
        if !keep {
            self.note_shown(Kind::Work, shown);
        }
        Ok(place)
    }

    async fn show_work(
        &self,
        last: Option<Shown>,
        base: &Sha,
        files: &Sha,
        keep: bool,
    ) -> Result<Shown, Fault> {
        if let Some(ready) = last.filter(|it| it.is(files, Some(base))) {
            return Ok(ready);
        }
        let slot = self.slot(Kind::Work);
        if !keep || !slot.tree().is_dir() {
            slot.reset_with_edits(base, files).await?;
        }
        let mut prepared = self.prepare(Kind::Work, false).await;
        // An executor that broke the set-up must get the chance to mend it.
        if (keep || base != files) && prepared.is_err() {
            prepared = self.prepare(Kind::Work, true).await;
        }
        Ok(Shown::new(files, Some(base), Some(prepared.map_err(to_fault)?)))
    }

    /// Resets a slot to `commit`, blind beside a `base`. It has been as `last` says ever since.
    async fn show(
        &self,
        kind: Kind,
        last: Option<Shown>,
        commit: &Sha,
        base: Option<&Sha>,
    ) -> Result<Shown, Fault> {
        let mut options = SlotOptions::new(&self.branch);
        options.untouched = last.is_some();
        match (last.filter(|it| it.is(commit, base)), base) {
            (Some(same), _) => return Ok(same),
            (None, Some(base)) => self.slot_with(kind, options).reset_blind(base, commit).await?,
            (None, None) => self.slot_with(kind, options).reset(commit).await?,
        }
        Ok(Shown::new(commit, base, None))
    }

    async fn open_to_read(&self, commit: &Sha, base: Option<&Sha>) -> Result<Place, Fault> {
        let kind = if base.is_some() { Kind::Review } else { Kind::Read };
        self.note_shown(kind, self.show(kind, self.take_shown(kind).await, commit, base).await?);
        self.place(kind)
    }

    pub(super) async fn reset_for_checks(&self, commit: &Sha) -> Result<(), Fault> {
        self.show(Kind::Check, self.take_shown(Kind::Check).await, commit, None).await.map(drop)
    }

    /// Undoes what the checks did to their slot, so that the next need only make the difference.
    pub(super) fn tidy_after_checks(&self, commit: &Sha) {
        // Another job could be running a hook there.
        if self.is_alone() {
            let commit = commit.clone();
            self.show_ahead(Kind::Check, async move |place, last| {
                place.show(Kind::Check, last, &commit, None).await.ok()
            });
        }
    }

    pub(super) fn refusals_in(&self, kinds: &[Kind]) -> Vec<Refusal> {
        let trees = kinds.iter().map(|it| self.slot_dir(*it).join("tree"));
        let trees = trees.chain([self.site.repo.top().to_owned()]);
        self.launcher.refusals(trees.flat_map(|it| [it.canonicalize().unwrap_or_default(), it]))
    }

    pub(super) fn is_alone(&self) -> bool {
        self.job == 0 && self.settings.jobs.unwrap_or(1) == 1
    }

    pub(super) async fn try_set_up(&self, commit: &Sha) -> Result<(), Fault> {
        self.reset_for_checks(commit).await?;
        self.prepare(Kind::Check, false).await.map(drop).map_err(to_fault)
    }
}

#[async_trait]
impl Workshop for Workplace {
    async fn open(&self, view: View<'_>) -> Result<Place, Fault> {
        let base = match view {
            View::Work { base, .. } | View::Review { base, .. } => base.clone(),
            // What is read may be an executor's work.
            _ => self.site.repo.tip(&self.branch).await?.unwrap_or(self.unborn.clone()),
        };
        let mut place = match view {
            View::Work { base, files, keep } => self.open_for_work(base, files, keep).await,
            // With no change of files to look at, the proof can only be where the work was done.
            View::Review { base, candidate }
                if self.hand == Some(Hand::Executor)
                    && self.site.repo.changes(base, candidate).await?.is_empty() =>
            {
                self.checkout_place(Kind::Read)
            }
            View::Review { base, candidate } => self.open_to_read(candidate, Some(base)).await,
            View::Read(commit) => self.open_to_read(commit, None).await,
            _ => Err(Fault::new("This omh cannot show that view.", "Upgrade omh.")),
        }?;
        let rules = place.rules.insert(place.scratch.with_file_name("rules"));
        self.export_rules(&base, rules).await?;
        Ok(place)
    }

    fn refusals(&self) -> Vec<Refusal> {
        self.refusals_in(&[Kind::Work, Kind::Read, Kind::Review])
    }

    fn expect(&self, view: View<'_>) {
        match view {
            _ if self.hand.is_some() => {}
            View::Work { base, files, keep: false } => {
                let (base, files) = (base.clone(), files.clone());
                self.show_ahead(Kind::Work, async move |place, last| {
                    place.show_work(last, &base, &files, false).await.ok()
                });
            }
            View::Review { base, candidate } => {
                let (base, candidate) = (base.clone(), candidate.clone());
                self.show_ahead(Kind::Review, async move |place, last| {
                    let shown = place.show(Kind::Review, last, &candidate, Some(&base)).await;
                    place.diff(&base, &candidate).await.and(shown).ok()
                });
            }
            View::Read(commit) => {
                let commit = commit.clone();
                self.show_ahead(Kind::Read, async move |place, last| {
                    place.show(Kind::Read, last, &commit, None).await.ok()
                });
            }
            _ => {}
        }
    }

    async fn capture(&self, base: &Sha) -> Result<Sha, Fault> {
        if self.hand.is_some() {
            return self
                .capture_checkout(base)
                .await?
                .map_err(|it| Fault::new(it[0].message.clone(), "Then run omh again."));
        }
        let slot = self.slot(Kind::Work);
        if !slot.tree().is_dir() {
            return Ok(base.clone());
        }
        let capture = slot.capture(base).await?;
        // What was left out enters as a link to nothing, so that the gate names and refuses it.
        let link = || Edit::Set(Entry { mode: Entry::GITLINK, object: self.unborn.clone() });
        let links: Vec<_> = capture.nested.into_iter().map(|path| (path, link())).collect();
        Ok(if links.is_empty() {
            capture.commit
        } else {
            self.site.repo.overlay(&capture.commit, &links).await?
        })
    }

    async fn rewrite(&self, commit: &Sha, files: &[(String, Vec<u8>)]) -> Result<Sha, Fault> {
        let edits: Vec<_> =
            files.iter().map(|(path, text)| (path.clone(), Edit::Write(text.clone()))).collect();
        Ok(self.site.repo.overlay(commit, &edits).await?)
    }

    async fn entangle(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Sha, Fault> {
        Ok(self.site.repo.rebase_with_markers(base, candidate, onto).await?)
    }

    async fn seals(&self, place: &Place) -> Result<BTreeMap<String, String>, Fault> {
        Ok(self.seal_all_but(place))
    }
}

#[async_trait]
impl Bench for Workplace {
    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        self.reset_for_checks(commit).await.map_err(BenchError::Fault)?;
        let place = self.prepare(Kind::Check, false).await.map_err(|error| match error {
            PrepareError::Setup { command, output } => BenchError::Setup { command, output },
            other => BenchError::Fault(to_fault(other)),
        })?;
        let mut site = Site::new(place.dir, place.scratch);
        (site.env, site.access) = (place.env, place.access);
        site.is_disposable = true;
        Ok(site)
    }

    async fn conditions(&self) -> Result<String, Fault> {
        self.surroundings().await
    }

    async fn ignored(&self, origin: Origin) -> Result<Vec<String>, Fault> {
        self.ignored_elsewhere(origin).await
    }
}

fn to_fault(error: PrepareError) -> Fault {
    match error {
        PrepareError::Setup { command, output } => {
            let output = head_and_tail(output.trim_end(), 3000);
            Fault::new(
                format!("The set-up command `{command}` fails in a fresh clone:\n{output}"),
                "Mend it, or set `setup` or `copy` in .omh/harness_manifest.md, then run omh again.",
            )
        }
        PrepareError::Fault(fault) => fault,
        other => Fault::new(other.to_string(), "Run `omh doctor`."),
    }
}
