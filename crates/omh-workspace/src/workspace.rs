//! The parts with which the work on one branch is done, checked and committed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_core::{Edit, Fault, Sha};
use omh_git::Landed;
use omh_memory::Memory;

use crate::branch::Branch;
use crate::check_slot::Scope;
use crate::checker::Checker;
use crate::checkout::Checkout;
use crate::edits::{Editor, Edits};
use crate::error::{Error, Result};
use crate::live::Live;
use crate::orders::{CheckOrder, Checked, RemoteGate};
use crate::pool::{Build, Kind, Pool, Tools};
use crate::ports::{Checkpoints, Moved, Verifier};
use crate::slots::Slots;

/// Tries of omh's own commit while the user keeps committing.
const TRIES: usize = 5;

/// The parts with which the work on one branch is done, checked and committed.
#[derive(Clone)]
pub struct Workspace {
    /// The checkout, whose ledger is the branch's.
    pub checkout: Checkout,
    /// The branch.
    pub branch: Arc<Branch>,
    /// What the project has learned.
    pub memory: Arc<Memory>,
    /// The work in the checkout itself, where it is done there and in no slot.
    pub edits: Option<Arc<Edits>>,
    pub(crate) pool: Arc<Pool>,
}

impl Workspace {
    /// The work on `branch`, with its slots in the folder `store`.
    pub async fn open(
        mut checkout: Checkout,
        branch: &str,
        tools: Tools,
        store: PathBuf,
        editor: Option<Editor>,
    ) -> Result<Self> {
        checkout.project = checkout.project.on_branch(branch);
        let memory = Memory::at(checkout.project.dir(), tools.settings.memory.clone())?;
        let memory = Arc::new(memory.with_cache(checkout.state.join("cache")));
        let copied = tools.settings.copy.clone().unwrap_or_default();
        let edits = editor.map(|it| Arc::new(Edits::new(checkout.clone(), it, copied)));
        let (name, unborn) = (branch.to_owned(), checkout.repo.empty_commit().await?);
        let branch = Branch::new(
            checkout.clone(),
            name.clone(),
            memory.clone(),
            unborn.clone(),
            edits.clone(),
        );
        let build = Build::of(&tools.settings).into();
        let pool = Pool { checkout: checkout.clone(), tools, branch: name, store, unborn, build };
        Ok(Self { checkout, branch: Arc::new(branch), memory, edits, pool: Arc::new(pool) })
    }

    /// The branch's name.
    pub fn name(&self) -> &str {
        &self.pool.branch
    }

    /// What jobs are run with.
    pub fn tools(&self) -> &Tools {
        &self.pool.tools
    }

    /// The folder of the slots, in which a run keeps its journal too.
    pub fn store(&self) -> &Path {
        &self.pool.store
    }

    /// The working trees of the job with this number.
    pub fn slots(&self, job: usize) -> Slots {
        Slots::new(self.pool.clone(), job, self.edits.clone())
    }

    /// The paths of the trees in all slots of that job.
    pub fn trees(&self, job: usize) -> Vec<PathBuf> {
        Kind::ALL.map(|it| self.pool.dir(it, job).join("tree")).into()
    }

    /// A checker in that job's slot, whose results last as long as it does. Too much can change
    /// between two runs.
    pub fn checker(&self, job: usize) -> Checker {
        Checker::new(self.pool.clone(), job, self.edits.as_ref().map(|it| it.editor), Scope::Alone)
    }

    /// A checker that runs the hooks itself, and leaves the checks to `remote`.
    pub fn checker_with(&self, remote: Arc<dyn RemoteGate>) -> Checker {
        Checker::with_remote(self.pool.clone(), remote)
    }

    /// Runs the checks that another machine has ordered, in that job's slot.
    pub async fn carry_out(&self, job: usize, order: CheckOrder) -> Result<Checked, Fault> {
        Checker::new(self.pool.clone(), job, None, Scope::Worker).carry_out(order).await
    }

    /// What verifies that job's work: its checker, or for work in place one that looks at the
    /// live system.
    pub fn verifier(&self, job: usize) -> Arc<dyn Verifier> {
        match self.edits.as_ref().map(|it| it.editor) {
            Some(Editor::Executor) => Arc::new(Live::new(self.pool.clone())),
            _ => Arc::new(self.checker(job)),
        }
    }

    /// Commits the files `paths` as the checkout has them, through the user's hooks. The inner
    /// error says why they must wait.
    pub async fn commit_files(
        &self,
        message: &str,
        paths: &[String],
    ) -> Result<Result<Option<Sha>, String>> {
        let repo = &self.checkout.repo;
        for _ in 0..TRIES {
            let tip = self.branch.tip().await?;
            let mut landing = self.branch.landing(&tip, message);
            landing.also = paths.to_vec();
            if repo.has_hooks().await? {
                let Some(draft) = repo.draft(&landing).await? else { return Ok(Ok(None)) };
                match self.checker(0).run_hooks(&tip, &draft, message).await? {
                    Ok((_, accepted)) => landing.message = accepted,
                    Err(refusal) => return Ok(Err(refusal.message)),
                }
            }
            match repo.land(&landing).await? {
                Landed::At(commit) => return Ok(Ok(Some(commit))),
                Landed::Nothing => return Ok(Ok(None)),
                Landed::Obstructed(why) => return Ok(Err(why)),
                Landed::Moved => {}
            }
        }
        Ok(Err(format!("The branch {} keeps moving.", self.name())))
    }

    /// Undoes `checkpoint`, whose subject is `title`, in a new commit and through the user's hooks.
    pub async fn revert(&self, checkpoint: &Sha, title: &str) -> Result<Sha> {
        let (repo, tip) = (&self.checkout.repo, self.branch.tip().await?);
        let changes = repo.changes(&repo.parent(checkpoint).await?, checkpoint).await?;
        let code = changes.into_iter().filter(|it| !it.path.starts_with(".omh/"));
        let undo: Vec<_> =
            code.map(|it| (it.path, it.old.map_or(Edit::Remove, Edit::Set))).collect();
        let undone = match self
            .branch
            .rebase(checkpoint, &repo.overlay(checkpoint, &undo).await?, &tip)
            .await?
        {
            Moved::Clean(undone) => undone,
            Moved::Conflict(files) => {
                let cause =
                    format!("Later commits have changed the same lines of {}.", files.join(", "));
                let cure =
                    format!("Use `git revert {}`, which omh notices too.", checkpoint.short());
                return Err(Error::failure(cause, cure));
            }
            Moved::Absorbed => {
                let cause = format!("The change of {} is already undone.", checkpoint.short());
                return Err(Error::usage(cause, "`omh trust` lists the reverts."));
            }
        };
        let refused =
            |why| Error::failure(why, "Nothing was changed. Put that right, and try again.");
        let message = format!("Revert \"{title}\"\n\nThis reverts commit {checkpoint}.\n");
        let hooked = self.checker(0).run_hooks(&tip, &undone, &message).await?;
        let (code, message) = hooked.map_err(|it| refused(it.message))?;
        let mut landing = self.branch.landing(&tip, &message);
        landing.code = Some(code);
        match repo.land(&landing).await? {
            Landed::At(commit) => Ok(commit),
            Landed::Obstructed(why) => Err(refused(why)),
            _ => Err(refused(format!("The branch {} has just moved.", self.name()))),
        }
    }
}
