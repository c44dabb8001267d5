//! The user's `pre-push` hook, which may run an agent's code and so runs in a slot.

use omh_core::Sha;
use omh_process::Job;

use super::{HookRun, Hooks};
use crate::{Remote, Repository, Result, Slot, refs};

const NAME: &str = "pre-push";

impl Repository {
    /// Whether `git push` would run a hook.
    #[doc(hidden)]
    pub async fn has_push_hook(&self) -> Result<bool> {
        Ok(Hooks::find(self, &[NAME]).await?.is_some())
    }
}

impl Slot {
    /// Runs `pre-push` as if `commit` were being pushed to `remote`'s `branch`, which is at `old`.
    /// Gives its output if it refuses. The slot must be at `commit` and set up.
    #[doc(hidden)]
    pub async fn run_push_hook(
        &self,
        remote: &Remote,
        branch: &str,
        (old, commit): (Option<&Sha>, &Sha),
        run: HookRun,
    ) -> Result<Option<String>> {
        let repository = &self.repository;
        let Some(hooks) = Hooks::find(repository, &[NAME]).await? else { return Ok(None) };
        hooks.install(self, &repository.config().await?).await?;
        // `git hook run` can give a hook its input only from git 2.40 on.
        let mut job = Job::shell(r#""$0" "$@""#, self.tree());
        job.args.extend([hooks.place().join(NAME).into(), remote.name().into()]);
        job.args.extend(remote.addresses().into_iter().take(1).map(Into::into));
        let (name, old) = (refs::head(branch)?, old.map_or(repository.zero(), Sha::as_str));
        job.stdin = format!("{name} {commit} {name} {old}\n").into();
        // A slot has no credentials, so the push itself uploads the large files.
        job.env.push(("GIT_LFS_SKIP_PUSH".into(), Some("1".into())));
        run.refusal(&repository.git, &hooks, job).await
    }
}
