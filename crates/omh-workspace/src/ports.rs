//! What the engine needs of a workspace, as traits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use omh_core::{CheckResult, Event, Fault, Finding, GateReport, Goal, Id, Recipe, Sha, Task};
use omh_process::{Access, Env};

/// What a role's working tree must show.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    /// This commit, read-only.
    Read(&'a Sha),
    /// A change, read-only, with none of omh's records and no commit messages.
    Review {
        /// Before the change.
        base: &'a Sha,
        /// After it.
        candidate: &'a Sha,
    },
    /// The executor's slot, at `base` with `files` as uncommitted edits.
    Work {
        /// The commit that the work starts from.
        base: &'a Sha,
        /// The commit whose files the slot holds.
        files: &'a Sha,
        /// Whether edits that are already in the slot stay, in place of `files`.
        keep: bool,
    },
}

/// Where a role works.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WorkDir {
    /// Its working tree.
    pub dir: PathBuf,
    /// A folder outside the tree that it may write.
    pub scratch: PathBuf,
    /// Changes to its environment.
    pub env: Env,
    /// What it may reach.
    pub access: Option<Access>,
    /// A folder with the instructions and settings for agents that the base has.
    pub rules: Option<PathBuf>,
}

/// Gives roles their working trees.
#[async_trait]
pub trait Workshop: Send + Sync {
    /// A working tree that shows `view`.
    async fn open(&self, view: View<'_>) -> Result<WorkDir, Fault>;

    /// The same for a role that is about to be called, with the project's tools and rules.
    async fn equip(&self, view: View<'_>) -> Result<WorkDir, Fault> {
        self.open(view).await
    }

    /// The executor's files, as a commit on `base`.
    async fn capture(&self, base: &Sha) -> Result<Sha, Fault>;

    /// The executor's files that git ignores, apart from what tools install.
    async fn ignored(&self) -> Result<Vec<String>, Fault> {
        Ok(Vec::new())
    }

    /// `commit` with these files in place of its own.
    async fn rewrite(&self, commit: &Sha, files: &[(String, Vec<u8>)]) -> Result<Sha, Fault>;

    /// Moves the change from `base` to `onto`, with conflict markers where it does not fit.
    async fn rebase_with_markers(
        &self,
        base: &Sha,
        candidate: &Sha,
        onto: &Sha,
    ) -> Result<Sha, Fault>;

    /// A digest of each thing that a role at `place` must not change and is not kept from changing.
    async fn digests(&self, place: &WorkDir) -> Result<BTreeMap<String, String>, Fault>;

    /// The hosts that jobs in its trees were refused since it was last asked.
    fn refusals(&self) -> Vec<Refusal> {
        Vec::new()
    }
}

/// A candidate after the commit hooks and the gate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Examined {
    /// The candidate, with what the hooks rewrote.
    pub candidate: Sha,
    /// The commit message that the hooks accepted.
    pub message: String,
    /// What was found.
    pub report: GateReport,
}

impl Examined {
    /// The result of examining `candidate`.
    pub fn new(candidate: Sha, message: String, report: GateReport) -> Self {
        Self { candidate, message, report }
    }
}

/// Verifies commits mechanically.
#[async_trait]
pub trait Verifier: Send + Sync {
    /// The project's checks at `commit`. One that cannot start is a fault.
    async fn baseline(&self, commit: &Sha) -> Result<Vec<CheckResult>, Fault>;

    /// Fails if one of those `results` is red for want of something that the user's checkout has.
    fn refuse_differences(&self, results: &[CheckResult]) -> Result<(), Fault> {
        let _ = results;
        Ok(())
    }

    /// Runs the hooks, which may choose among `messages`, and then the gate. The scripts of the
    /// `goal`'s checks are part of the bar, though they are not run.
    async fn examine(
        &self,
        base: &Sha,
        candidate: &Sha,
        task: &Task,
        goal: Option<&Goal>,
        messages: &[String],
    ) -> Result<Examined, Fault>;

    /// Fails if one of `commands` starts a program that is not installed. A script of the project's
    /// may be missing, since writing it may be the work.
    async fn find_programs(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault>;

    /// Why `command` is of no use as a check, in words for the planner that wrote it.
    fn flaw_in_check(&self, command: &str) -> Option<String> {
        let _ = command;
        None
    }

    /// Fails if one of `commands` would not look at the work, so that no executor could change its result.
    async fn vet(&self, commit: &Sha, commands: &[String]) -> Result<(), Fault> {
        let _ = (commit, commands);
        Ok(())
    }

    /// Whether the change adds a secret.
    async fn holds_secret(&self, base: &Sha, candidate: &Sha, task: &Task) -> Result<bool, Fault>;

    /// `work`, with each file to which it adds a secret as it was in `earlier`, and what was found.
    async fn without_secrets(
        &self,
        [base, earlier, work]: [&Sha; 3],
        task: &Task,
    ) -> Result<(Sha, Vec<Finding>), Fault> {
        let _ = (base, earlier, task);
        Ok((work.clone(), Vec::new()))
    }

    /// Tells it the [ignored files](Workshop::ignored) of a candidate from another job's slot.
    fn note_left_behind(&self, candidate: &Sha, ignored: Vec<String>) {
        let _ = (candidate, ignored);
    }

    /// The `required` commands and all the project's checks at `commit`.
    async fn audit(&self, commit: &Sha, required: &[String]) -> Result<Vec<CheckResult>, Fault>;

    /// What the checks give on `code` with the tests that `tests` has added or changed since `base`.
    /// There is nothing where those make no difference.
    async fn with_tests_of(
        &self,
        base: &Sha,
        tests: &Sha,
        code: &Sha,
    ) -> Result<Vec<CheckResult>, Fault> {
        let _ = (base, tests, code);
        Ok(Vec::new())
    }

    /// The hosts that its checks, hooks and set-up were refused since it was last asked.
    fn refusals(&self) -> Vec<Refusal> {
        Vec::new()
    }
}

/// A project that has tests, and of which no person has said how they are run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Unsettled {
    /// The checks with which omh hopes to run them.
    pub tests: Vec<String>,
    /// What omh has found, for a model to read.
    pub findings: String,
}

/// Keeps the way in which a project is built and tested.
#[async_trait]
pub trait Recipes: Send + Sync {
    /// How things stand at `commit`, if a model may still be asked for a recipe.
    async fn unsettled(&self, commit: &Sha) -> Result<Option<Unsettled>, Fault>;

    /// Tries `recipe` at `commit`, and keeps it if tests then pass. Says which, for a person.
    async fn adopt(&self, commit: &Sha, recipe: &Recipe) -> Result<String, Fault>;
}

/// Verified work on its way to the branch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Delivery {
    /// The task that it finishes.
    pub task: Id,
    /// The commit that it was verified on.
    pub base: Sha,
    /// The work.
    pub candidate: Sha,
    /// The commit message.
    pub message: String,
    /// What proves the work, in Markdown.
    pub evidence: String,
}

impl Delivery {
    /// The `candidate` for `task`, with no message and no evidence yet.
    pub fn new(task: Id, base: Sha, candidate: Sha) -> Self {
        Self { task, base, candidate, message: String::new(), evidence: String::new() }
    }
}

/// How a delivery ended.
#[derive(Clone, Debug)]
pub enum Delivered {
    /// It is this checkpoint.
    At(Sha),
    /// It changes no file, so there is nothing to commit.
    Empty,
    /// The branch is no longer at the base.
    Overtaken,
    /// Landing would have harmed the user's work, for this reason.
    Obstructed(String),
    /// Something beyond the gate, such as a remote's CI, objects. It goes back to an executor.
    Refused(Vec<Finding>),
}

/// Work after moving it to another base.
#[derive(Clone, Debug)]
pub enum Moved {
    /// It is this commit.
    Clean(Sha),
    /// The new base has all of it already.
    Absorbed,
    /// It conflicts in these files.
    Conflict(Vec<String>),
}

/// The branch that receives verified work.
#[async_trait]
pub trait Checkpoints: Send + Sync {
    /// The branch's name.
    fn branch(&self) -> &str;

    /// Its tip.
    async fn tip(&self) -> Result<Sha, Fault>;

    /// Fails while no work at all could land, as in the middle of the user's merge.
    async fn ready(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Takes in what people have done to the branch, such as reverting a checkpoint.
    async fn reconcile(&self) -> Result<(), Fault>;

    /// Keeps runs in other worktrees from `task` while the claim is held. `None` if one has it.
    async fn claim(&self, task: &Id) -> Result<Option<TaskClaim>, Fault> {
        let _ = task;
        Ok(Some(Arc::new(())))
    }

    /// The change as a patch, without `.omh/`.
    async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String, Fault>;

    /// Moves the change from `base` to `onto`.
    async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Moved, Fault>;

    /// The checkpoint of `round`, if the branch holds it.
    async fn find(&self, round: &Id) -> Result<Option<Sha>, Fault>;

    /// Commits the work to the branch.
    async fn land(&self, delivery: &Delivery) -> Result<Delivered, Fault>;

    /// Shows work that waits for a person's review somewhere, such as in a pull request, and says where.
    async fn offer(&self, delivery: &Delivery) -> Result<Option<String>, Fault> {
        let _ = delivery;
        Ok(None)
    }

    /// What a person should know of work that has landed, such as that it is not backed up.
    fn warning(&self) -> Option<String> {
        None
    }

    /// Commits the work to a side branch, and names that.
    async fn park(&self, delivery: &Delivery) -> Result<String, Fault>;

    /// Keeps work that did not land reachable under `name`, and gives the ref.
    async fn keep(&self, name: &str, work: &Sha) -> Result<String, Fault>;

    /// Keeps the `work` that a job has in flight from being collected, or lets go of it.
    async fn protect(&self, job: &str, work: Option<&Sha>) -> Result<(), Fault> {
        let _ = (job, work);
        Ok(())
    }

    /// Puts what is new under `.omh/` under version control.
    async fn save(&self) -> Result<(), Fault>;
}

/// A hold on a task, which ends when the last copy is dropped.
pub type TaskClaim = Arc<dyn Send + Sync>;

/// A host that a role, a check, a set-up command or a hook was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The host.
    pub host: String,
    /// Whether the job may have needed it. A check that passes without it did not.
    pub matters: bool,
}

impl Refusal {
    /// A refusal of `host`.
    pub fn new(host: String, matters: bool) -> Self {
        Self { host, matters }
    }
}

/// Receives every event as it happens, with the round that it belongs to.
pub type Observer = Arc<dyn Fn(&Event, Option<&Id>) + Send + Sync>;
