//! The user's commit hooks, run on a candidate in a slot.

mod install;
mod message;
mod push;
mod rewrites;

use std::path::{Path, PathBuf};
use std::time::Duration;

use omh_core::Sha;
use omh_process::{Access, Ending, Env, Job, Limits};

use crate::config::Config;
use crate::wire::Delta;
use crate::{Git, Repository, Result, Slot, commit, disk};
use install::Hooks;

const NAMES: &[&str] = &["pre-commit", "prepare-commit-msg", "commit-msg"];
const MESSAGE_FILE: &str = ".git/COMMIT_EDITMSG";

/// How hooks run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HookRun {
    /// Changes to the launcher's environment.
    pub env: Env,
    /// What they may reach. `None` runs them unconfined.
    pub access: Option<Access>,
    /// The longest that each may take.
    pub timeout: Duration,
}

impl HookRun {
    /// Hooks that run with `env` and `access`, for at most `timeout` each.
    pub fn new(env: Env, access: Option<Access>, timeout: Duration) -> Self {
        Self { env, access, timeout }
    }

    /// Runs the hook that `job` starts, and gives its output if it fails.
    async fn refusal(&self, git: &Git, hooks: &Hooks, mut job: Job) -> Result<Option<String>> {
        job.env = [Git::own_repository(), self.env.clone(), job.env].concat();
        (job.limits, job.access) = (Limits::new(Some(self.timeout), None), self.access.clone());
        job.access.iter_mut().for_each(|it| it.readable.extend(hooks.used_in_place()));
        let exit = git.launcher.run(job, &mut ()).await?;
        let ending = match exit.ending {
            Ending::Exited(0) => return Ok(None),
            Ending::Exited(code) => format!("exited with code {code}"),
            Ending::TimedOut => format!("was ended after {:?}", self.timeout),
            _ => "was killed".into(),
        };
        Ok(Some(format!("{}\n[the hook {ending}]", exit.output.trim_end())))
    }
}

/// What the hooks made of a candidate.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "a caller must handle every outcome")]
pub enum Hooked {
    /// They let it through.
    Accepted {
        /// The candidate itself or, if they rewrote files, a new child of the base.
        commit: Sha,
        /// The message that they accepted, as they left it.
        message: String,
    },
    /// One of them failed.
    Refused {
        /// Its name, such as `pre-commit`.
        hook: String,
        /// What it printed.
        output: String,
    },
}

impl Repository {
    /// Whether `git commit` would run a hook that can refuse or change a commit.
    pub async fn has_hooks(&self) -> Result<bool> {
        Ok(Hooks::find(self, NAMES).await?.is_some())
    }
}

/// A step's result, or the refusal that ends the run.
type Step<T> = Result<Result<T, Hooked>>;

impl Slot {
    /// Runs `pre-commit`, `prepare-commit-msg` and `commit-msg` as if `candidate` were being
    /// committed on `base`, with each of `messages` in turn until one is accepted.
    ///
    /// The slot must be at `candidate` and set up, and needs a reset afterwards.
    pub async fn run_hooks(
        &self,
        base: &Sha,
        candidate: &Sha,
        messages: &[String],
        run: HookRun,
    ) -> Result<Hooked> {
        let repository = &self.repository;
        let (hooks, config) =
            tokio::try_join!(Hooks::find(repository, NAMES), repository.config())?;
        let Some(hooks) = hooks else {
            let message = messages.first().cloned().unwrap_or_default();
            return Ok(Hooked::Accepted { commit: candidate.clone(), message });
        };
        let trial = Trial { slot: self, hooks, config, base, run };
        let commit = match trial.files(candidate).await? {
            Ok(commit) => commit,
            Err(refusal) => return Ok(refusal),
        };
        let mut refusal = None;
        for message in messages {
            match trial.message(message).await? {
                Ok(message) => return Ok(Hooked::Accepted { commit, message }),
                Err(refused) => refusal = Some(refused),
            }
        }
        Ok(refusal.unwrap_or(Hooked::Accepted { commit, message: String::new() }))
    }
}

struct Trial<'a> {
    slot: &'a Slot,
    hooks: Hooks,
    config: Config,
    base: &'a Sha,
    run: HookRun,
}

impl Trial<'_> {
    /// A candidate that changes the hooks faces its own version of them and then the base's.
    async fn files(&self, candidate: &Sha) -> Step<Sha> {
        let repository = &self.slot.repository;
        let commit = match self.pre_commit(candidate).await? {
            Ok(commit) => commit,
            refusal => return Ok(refusal),
        };
        let mut guarded = repository.deltas(self.base, &commit).await?;
        guarded.retain(|delta| self.hooks.depend_on(delta));
        if guarded.is_empty() {
            return Ok(Ok(commit));
        }
        let undone: Vec<_> = guarded.iter().map(Delta::undone).collect();
        let variant = repository.variant(&commit, &undone, self.base).await?;
        match self.pre_commit(&variant).await? {
            Ok(passed) if passed == variant => Ok(Ok(commit)),
            Ok(passed) => {
                let redone: Vec<_> = guarded.iter().map(Delta::applied).collect();
                repository.variant(&passed, &redone, self.base).await.map(Ok)
            }
            refusal => Ok(refusal),
        }
    }

    /// Formatters fail when they have rewritten a file, and pass when asked again.
    async fn pre_commit(&self, candidate: &Sha) -> Step<Sha> {
        let (mut commit, mut retried) = (candidate.clone(), false);
        loop {
            self.stage(&commit).await?;
            let outcome = self.hook("pre-commit", &[]).await?;
            let rewritten = self.slot.rewrites(&self.config, self.base, &commit).await?;
            match (outcome, rewritten) {
                (Ok(()), None) => return Ok(Ok(commit)),
                (Ok(()), Some(rewritten)) => {
                    return self.stage(&rewritten).await.map(|()| Ok(rewritten));
                }
                (Err(_), Some(rewritten)) if !retried => (commit, retried) = (rewritten, true),
                (Err(refusal), _) => return Ok(Err(refusal)),
            }
        }
    }

    async fn stage(&self, commit: &Sha) -> Result<()> {
        self.slot.stage(&self.config, self.base, commit).await?;
        self.hooks.install(self.slot, &self.config).await
    }

    async fn message(&self, message: &str) -> Step<String> {
        let (tree, file) = (self.slot.tree(), Path::new(MESSAGE_FILE));
        let offered = commit::tidy(message);
        disk::write(tree, file, &offered)?;
        for (hook, args) in [
            ("prepare-commit-msg", &[MESSAGE_FILE, "message"][..]),
            ("commit-msg", &[MESSAGE_FILE]),
        ] {
            if let Err(refusal) = self.hook(hook, args).await? {
                return Ok(Err(refusal));
            }
        }
        // A link here would put some other file of the user's into the history.
        let plain =
            disk::stat(tree, file).is_some_and(|meta| meta.is_file() && meta.len() < 1 << 20);
        let left = plain.then(|| std::fs::read(tree.join(file)).ok()).flatten().unwrap_or_default();
        let left = String::from_utf8_lossy(&left);
        Ok(if left == offered {
            Ok(message.into())
        } else if left.trim().is_empty() {
            Err(refused("commit-msg", "The hooks left no commit message.".into()))
        } else {
            Ok(message::with_trailers(&left, &offered))
        })
    }

    async fn hook(&self, name: &str, args: &[&str]) -> Step<()> {
        if !self.hooks.has(name) {
            return Ok(Ok(()));
        }
        let (git, tree) = (&self.slot.repository.git, self.slot.tree());
        let mut place = std::ffi::OsString::from("core.hooksPath=");
        place.push(self.hooks.place());
        let mut job = Job::new(git.program()?, tree);
        job.args = vec!["-c".into(), place];
        job.args.extend(
            ["hook", "run", "--ignore-missing", name, "--"].iter().chain(args).map(Into::into),
        );
        let as_git_commit =
            [("GIT_INDEX_FILE", PathBuf::from(".git/index")), ("GIT_EDITOR", ":".into())];
        job.env.extend(as_git_commit.map(|(name, value)| (name.into(), Some(value.into()))));
        Ok(self
            .run
            .refusal(git, &self.hooks, job)
            .await?
            .map_or(Ok(()), |output| Err(refused(name, output))))
    }
}

fn refused(hook: &str, output: String) -> Hooked {
    Hooked::Refused { hook: hook.into(), output: output.trim_start().into() }
}
