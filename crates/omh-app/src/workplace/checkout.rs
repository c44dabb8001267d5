//! Work that is done in the user's checkout: what changed there between two snapshots.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use omh_core::{Edit, Fault, Finding, Objection, Sha};
use omh_engine::Place;
use omh_git::Rebased;
use omh_toolchain::BUILD_OUTPUT;
use serde::{Deserialize, Serialize};

use super::Workplace;
use super::slots::Kind;
use crate::desk::FROM_THE_CHECKOUT;
use crate::disk::{digest, files_under, remove};
use crate::site::Site;
use crate::versioned;

/// Who works in the checkout.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hand {
    /// A person's own agent, between `next` and `submit`.
    Person,
    /// omh's executor, with `--in-place`.
    Executor,
}

/// How things stood when the work began.
#[derive(Serialize, Deserialize)]
struct Origin {
    snapshot: Sha,
    /// The commit to which the changes since then are applied.
    files: Sha,
    /// A digest of each file that sets the bar.
    rules: BTreeMap<String, String>,
    /// The base and the work, as last captured.
    captured: Option<(Sha, Sha)>,
}

impl Hand {
    fn name(self) -> &'static str {
        if self == Self::Person { "interactive" } else { "in-place" }
    }
}

impl Site {
    fn origin_file(&self, hand: Hand) -> PathBuf {
        self.state.join(format!("origin-{}.json", hand.name()))
    }

    pub(crate) fn has_origin(&self, hand: Hand) -> bool {
        self.origin_file(hand).exists()
    }

    pub(super) fn forget_origin(&self, hand: Hand) -> Result<(), Fault> {
        remove(&self.origin_file(hand))
    }

    fn rules(&self) -> BTreeMap<String, String> {
        let top = self.repo.top();
        let files = FROM_THE_CHECKOUT.iter().flat_map(|it| files_under(&top.join(it)));
        let named = |file: PathBuf| {
            Some((
                file.strip_prefix(top).ok()?.to_str()?.to_owned(),
                digest(&fs::read(&file).ok()?),
            ))
        };
        files.filter_map(named).collect()
    }
}

impl Workplace {
    fn origin(&self) -> Result<Origin, Fault> {
        self.hand.and_then(|it| versioned::read(&self.site.origin_file(it))).ok_or_else(|| {
            let cure = "Start the task afresh with `omh task drop` and `omh task retry`.";
            Fault::new("omh has lost its snapshot of the checkout.", cure)
        })
    }

    fn keep_origin(&self, origin: &Origin) -> Result<(), Fault> {
        let file = self.site.origin_file(self.hand.unwrap_or(Hand::Person));
        versioned::write(&file, origin)
    }

    async fn snapshot(&self) -> Result<Sha, Fault> {
        let mut excludes: Vec<_> = BUILD_OUTPUT.iter().map(|it| it.to_string()).collect();
        excludes.extend(self.settings.copy.iter().flatten().map(|it| format!("/{it}")));
        Ok(self.site.repo.snapshot(&excludes).await?)
    }

    /// The checkout as a place to work, without its git directory and omh's folder.
    pub(super) fn checkout_place(&self, kind: Kind) -> Result<Place, Fault> {
        let (mut place, top) = (self.place(kind)?, self.site.repo.top());
        place.dir = top.to_owned();
        if let Some(access) = &mut place.access {
            access.writable = vec![place.scratch.clone()];
            access.hidden.retain(|it| it != top);
            access.protected = [self.site.repo.git_dirs(), vec![top.join(".omh")]].concat();
            (if kind == Kind::Read { &mut access.protected } else { &mut access.writable })
                .push(top.to_owned());
        }
        Ok(place)
    }

    pub(super) async fn open_checkout(&self, files: &Sha, keep: bool) -> Result<Place, Fault> {
        if !keep || self.origin().is_err() {
            let (snapshot, rules) = (self.snapshot().await?, self.site.rules());
            self.site.repo.keep(self.hand.map_or("", Hand::name), &snapshot).await?;
            self.keep_origin(&Origin { snapshot, files: files.clone(), rules, captured: None })?;
        }
        self.checkout_place(Kind::Work)
    }

    /// What has changed in the checkout since the work began, as a commit on `base`, or why it
    /// cannot be told from the person's earlier changes.
    pub(crate) async fn capture_checkout(
        &self,
        base: &Sha,
    ) -> Result<Result<Sha, Vec<Finding>>, Fault> {
        let (repo, mut origin) = (&self.site.repo, self.origin()?);
        let changes = repo.changes(&origin.snapshot, &self.snapshot().await?).await?;
        let code = changes.into_iter().filter(|it| !it.path.starts_with(".omh/"));
        let edits: Vec<_> =
            code.map(|it| (it.path, it.new.map_or(Edit::Remove, Edit::Set))).collect();
        let now = repo.overlay(&origin.snapshot, &edits).await?;
        Ok(match repo.rebase(&origin.snapshot, &now, &origin.files).await? {
            Rebased::Clean(work) => {
                origin.captured = Some((base.clone(), work.clone()));
                self.keep_origin(&origin)?;
                Ok(work)
            }
            Rebased::Conflict(files) => Err(files.iter().map(|it| self.entangled(it)).collect()),
        })
    }

    fn entangled(&self, file: &str) -> Finding {
        let cure = match self.hand {
            Some(Hand::Person) => {
                "Undo that, or take the whole file with `omh submit --include FILE`."
            }
            _ => {
                "Commit them, and start the task afresh with `omh task drop` and `omh task retry`."
            }
        };
        let message = format!(
            "The work builds on uncommitted changes to {file} that were there before it began. {cure}"
        );
        Finding::new(Objection::Conflict, file, message)
    }

    /// Counts the changes to `paths` that were there before the work began as part of it.
    pub(crate) async fn include(&self, paths: &[String]) -> Result<(), Fault> {
        let (repo, mut origin) = (&self.site.repo, self.origin()?);
        let mut earlier = repo.changes(&origin.files, &origin.snapshot).await?;
        earlier
            .retain(|it| paths.iter().any(|path| std::path::Path::new(&it.path).starts_with(path)));
        let undo: Vec<_> = earlier
            .into_iter()
            .map(|it| (it.path, it.old.map_or(Edit::Remove, Edit::Set)))
            .collect();
        origin.snapshot = repo.overlay(&origin.snapshot, &undo).await?;
        self.keep_origin(&origin)
    }

    /// The files that set the bar, have changed since the work began, and are not committed.
    pub(crate) async fn moved_rules(&self) -> Result<Vec<Finding>, Fault> {
        let (before, now) = (self.origin()?.rules, self.site.rules());
        let mut moved = self.site.repo.uncommitted().await?;
        if self.settings.local == Some(true) {
            moved.extend(
                now.keys().chain(before.keys().filter(|it| !now.contains_key(*it))).cloned(),
            );
        }
        moved.retain(|it| before.get(it) != now.get(it));
        let finding = |path: &String| {
            let message = format!(
                "{path} has changed since `omh next`. Undo that; a person's own change of it is committed first."
            );
            Finding::new(Objection::HarnessFile, path, message)
        };
        Ok(moved.iter().map(finding).collect())
    }

    /// The part of `candidate` that the checkout already holds as uncommitted edits, on `base`.
    pub(super) async fn held(&self, base: &Sha, candidate: &Sha) -> Result<Option<Sha>, Fault> {
        let Some((from, work)) = self.origin().ok().and_then(|it| it.captured) else {
            return Ok(None);
        };
        let repo = &self.site.repo;
        let (dirty, landing) = (repo.uncommitted().await?, repo.changes(base, candidate).await?);
        let mut changes = repo.changes(&from, &work).await?;
        changes.retain(|it| {
            dirty.contains(&it.path) && landing.iter().any(|other| other.path == it.path)
        });
        let edits: Vec<_> = changes
            .into_iter()
            .map(|it| (it.path, it.new.map_or(Edit::Remove, Edit::Set)))
            .collect();
        Ok(Some(repo.overlay(base, &edits).await?))
    }
}
