//! Commits under the user's name and signature.

use omh_core::Sha;
use omh_process::{Ending, Job, Limits};

use crate::call::Call;
use crate::config::Config;
use crate::{Error, Git, Repository, Result};

impl Repository {
    /// Signs a throwaway commit, and returns the kind of signature. `None` if signing is off.
    #[doc(hidden)]
    pub async fn check_signing(&self) -> Result<Option<String>> {
        let config = self.config().await?;
        if !config.is_on("commit.gpgsign") {
            return Ok(None);
        }
        self.commit(&config, &self.empty_tree(), &[], "Test the signer").await?;
        Ok(Some(config.get("gpg.format").unwrap_or("openpgp").into()))
    }

    /// A commit on no branch yet, signed if the user's commits are.
    pub(crate) async fn commit(
        &self,
        config: &Config,
        tree: &Sha,
        parents: &[Sha],
        message: &str,
    ) -> Result<Sha> {
        if !config.is_on("commit.gpgsign") {
            return self.commit_unsigned(config, tree, parents, message).await;
        }
        let mut job = Job::new(self.git.program()?, &self.top);
        job.args = arguments(tree, parents).into_iter().chain(["-S"]).map(Into::into).collect();
        job.stdin = tidy(message).into();
        job.limits = Limits::new(Some(self.git.signing_deadline), None);
        job.env = Git::own_repository();
        job.env.extend(self.as_user(config).environment().into_iter().map(|(k, v)| (k, Some(v))));
        // With this, gpg-agent would draw its prompt over whatever the terminal shows.
        job.env.push(("GPG_TTY".into(), None));

        let exit = self.git.launcher.run(job, &mut ()).await?;
        let is_name = |line: &&str| {
            line.len() == self.zero().len() && line.bytes().all(|byte| byte.is_ascii_hexdigit())
        };
        match (exit.ending, exit.output.lines().rfind(is_name)) {
            (Ending::Exited(0), Some(commit)) => Ok(Sha::new(commit)),
            (Ending::TimedOut, _) => Err(Error::Signing(format!(
                "gave no answer in {:?}; it may be waiting for a passphrase or a touch",
                self.git.signing_deadline
            ))),
            _ => Err(Error::Signing(format!("failed: {}", exit.output.trim()))),
        }
    }

    pub(crate) async fn commit_unsigned(
        &self,
        config: &Config,
        tree: &Sha,
        parents: &[Sha],
        message: &str,
    ) -> Result<Sha> {
        self.as_user(config).args(arguments(tree, parents)).stdin(tidy(message)).sha().await
    }

    /// Git ranks `author.name` and `GIT_AUTHOR_NAME` above these settings, so they fill only gaps.
    pub(crate) fn as_user(&self, config: &Config) -> Call {
        let call = self.call().set("i18n.commitEncoding", "UTF-8");
        config.identity(&self.git).into_iter().fold(call, |call, (key, value)| call.set(key, value))
    }
}

fn arguments<'a>(tree: &'a Sha, parents: &'a [Sha]) -> Vec<&'a str> {
    let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
    ["commit-tree", tree.as_str()].into_iter().chain(parents).collect()
}

/// `message` as it is stored: with no NUL, which git refuses, and one final line break.
pub(crate) fn tidy(message: &str) -> String {
    format!("{}\n", message.replace('\0', "\u{fffd}").trim())
}
