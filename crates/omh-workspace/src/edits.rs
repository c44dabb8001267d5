//! Work that is done in the user's checkout: what changed there between two snapshots.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use omh_core::{Edit, Fault, Finding, Objection, Sha};
use omh_git::Rebased;
use omh_project::layout::{CORE_GOALS, MANIFEST, PROMPTS};
use omh_toolchain::BUILD_OUTPUT;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::disk::{digest, files_under, remove};
use crate::versioned;

/// Who works in the checkout.
#[derive(Clone, Copy, PartialEq)]
pub enum Editor {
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

impl Editor {
    fn name(self) -> &'static str {
        if self == Self::Person { "interactive" } else { "in-place" }
    }
}

impl Checkout {
    fn origin_file(&self, editor: Editor) -> PathBuf {
        self.state.join(format!("origin-{}.json", editor.name()))
    }

    /// Whether `editor` has begun work here that omh has not let go of.
    pub fn has_edits(&self, editor: Editor) -> bool {
        self.origin_file(editor).exists()
    }

    pub(crate) fn forget_edits(&self, editor: Editor) -> Result<(), Fault> {
        remove(&self.origin_file(editor))
    }

    fn rules(&self) -> BTreeMap<String, String> {
        let top = self.repo.top();
        let files =
            [MANIFEST, CORE_GOALS, PROMPTS].into_iter().flat_map(|it| files_under(&top.join(it)));
        let named = |file: PathBuf| {
            Some((
                file.strip_prefix(top).ok()?.to_str()?.to_owned(),
                digest(&fs::read(&file).ok()?),
            ))
        };
        files.filter_map(named).collect()
    }
}

/// Work that is done in the checkout: what has changed there since it began.
pub struct Edits {
    checkout: Checkout,
    /// Who does it.
    pub editor: Editor,
    /// The files that are copied into slots, and so never part of the work.
    copied: Vec<String>,
}

impl Edits {
    pub(crate) fn new(checkout: Checkout, editor: Editor, copied: Vec<String>) -> Self {
        Self { checkout, editor, copied }
    }

    fn origin(&self) -> Result<Origin, Fault> {
        versioned::read(&self.checkout.origin_file(self.editor)).ok_or_else(|| {
            let cure = "Start the task afresh with `omh task drop` and `omh task retry`.";
            Fault::new("omh has lost its snapshot of the checkout.", cure)
        })
    }

    fn keep_origin(&self, origin: &Origin) -> Result<(), Fault> {
        let file = self.checkout.origin_file(self.editor);
        versioned::write(&file, origin)
    }

    async fn snapshot(&self) -> Result<Sha, Fault> {
        let mut excludes: Vec<_> = BUILD_OUTPUT.iter().map(|it| it.to_string()).collect();
        excludes.extend(self.copied.iter().map(|it| format!("/{it}")));
        Ok(self.checkout.repo.snapshot(&excludes).await?)
    }

    pub(crate) async fn begin(&self, files: &Sha, keep: bool) -> Result<(), Fault> {
        if !keep || self.origin().is_err() {
            let (snapshot, rules) = (self.snapshot().await?, self.checkout.rules());
            self.checkout.repo.keep(self.editor.name(), &snapshot).await?;
            self.keep_origin(&Origin { snapshot, files: files.clone(), rules, captured: None })?;
        }
        Ok(())
    }

    /// What has changed in the checkout since the work began, as a commit on `base`, or why it
    /// cannot be told from the person's earlier changes.
    pub async fn capture(&self, base: &Sha) -> Result<Result<Sha, Vec<Finding>>, Fault> {
        let (repo, mut origin) = (&self.checkout.repo, self.origin()?);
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
            Rebased::Conflict(files) => Err(files.iter().map(|it| self.overlap(it)).collect()),
        })
    }

    fn overlap(&self, file: &str) -> Finding {
        let cure = match self.editor {
            Editor::Person => "Undo that, or take the whole file with `omh submit --include FILE`.",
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
    pub async fn include(&self, paths: &[String]) -> Result<(), Fault> {
        let (repo, mut origin) = (&self.checkout.repo, self.origin()?);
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
    pub async fn moved_rules(&self) -> Result<Vec<Finding>, Fault> {
        let (before, now) = (self.origin()?.rules, self.checkout.rules());
        let mut moved = self.checkout.repo.uncommitted().await?;
        if !self.checkout.tracks_settings().await? {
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
    pub(crate) async fn held(&self, base: &Sha, candidate: &Sha) -> Result<Option<Sha>, Fault> {
        let Some((from, work)) = self.origin().ok().and_then(|it| it.captured) else {
            return Ok(None);
        };
        let repo = &self.checkout.repo;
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
