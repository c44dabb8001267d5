//! Another repository, to which commits are pushed and from which they are read back.

use std::time::Duration;

use omh_core::Sha;
use omh_process::{Ending, Flow, Job, Limits, Stream};

use crate::call::{DEADLINE, said};
use crate::{Error, Git, Repository, Result, refs};

/// With these, and with no terminal, neither git nor ssh nor a credential manager asks anything.
pub(crate) const NO_PROMPTS: [(&str, &str); 4] = [
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
    ("GIT_LFS_FORCE_PROGRESS", "1"),
];

/// The variable with the password for a remote over HTTP, where git has no credential helper.
#[doc(hidden)]
pub const TOKEN: &str = "OMH_FORGE_TOKEN";

/// A remote of the repository, at the addresses to which git pushes.
#[derive(Clone)]
#[doc(hidden)]
pub struct Remote {
    pub(crate) repository: Repository,
    name: String,
    urls: Vec<String>,
    patience: Duration,
}

impl Repository {
    /// The remote called `name`, if there is one.
    #[doc(hidden)]
    pub async fn remote(&self, name: &str) -> Result<Option<Remote>> {
        let answer =
            self.git(["remote", "get-url", "--push", "--all", "--", name]).answer().await?;
        if answer.code == Some(2) {
            return Ok(None);
        }
        let urls = String::from_utf8_lossy(&answer.bytes()?).lines().map(Into::into).collect();
        let patience = Duration::from_secs(60);
        Ok(Some(Remote { repository: self.clone(), name: name.into(), urls, patience }))
    }
}

impl Remote {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it pushes to, without passwords or tokens. Most remotes have one address.
    pub fn addresses(&self) -> Vec<String> {
        self.urls.iter().map(|url| without_secrets(url)).collect()
    }

    /// Its address as it is written in the settings, before any `insteadOf`.
    pub async fn written_address(&self) -> Result<Option<String>> {
        Ok(self
            .repository
            .config()
            .await?
            .get(&format!("remote.{}.url", self.name))
            .map(without_secrets))
    }

    /// The repository at the same address with `other` for the last `own`, which is only for reading.
    pub async fn sibling(&self, own: &str, other: &str) -> Result<Self> {
        let config = self.repository.config().await?;
        let url = config.get(&format!("remote.{}.url", self.name)).unwrap_or_default();
        let (start, end) =
            url.rsplit_once(own).ok_or_else(|| self.error(format!("its address lacks {own}")))?;
        Ok(Self { urls: vec![format!("{start}{other}{end}")], ..self.clone() })
    }

    /// Sets how long the remote may stay silent. The default is a minute.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// The newest commit of `branch` at its first address, fetched if it is new here.
    /// No ref changes.
    pub async fn tip(&self, branch: &str) -> Result<Option<Sha>> {
        self.tip_at(self.url(), &refs::head(branch)?).await
    }

    /// Whether `branch` holds `commit` at every address.
    pub async fn holds(&self, branch: &str, commit: &Sha) -> Result<bool> {
        for url in &self.urls {
            match self.tip_at(url, &refs::head(branch)?).await? {
                Some(tip) if self.repository.is_ancestor(commit, &tip).await? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Moves `branch` forward to `commit`, with its Git LFS files, and reads it back.
    /// Nothing else is pushed, nothing is forced, and no hook runs here.
    pub async fn push(&self, branch: &str, commit: &Sha) -> Result<()> {
        self.push_large_files(commit).await?;
        self.send(&[format!("{commit}:{}", refs::head(branch)?)]).await?;
        if self.holds(branch, commit).await? {
            return Ok(());
        }
        Err(self.error(format!("it took the push, but its {branch} lacks {}", commit.short())))
    }

    /// Deletes one of omh's own branches, `omh/…`, if it is still at `tip`.
    pub async fn delete_branch(&self, branch: &str, tip: &Sha) -> Result<()> {
        if branch.starts_with("omh/") && self.tip(branch).await?.as_ref() == Some(tip) {
            self.send(&[format!(":{}", refs::head(branch)?)]).await?;
        }
        Ok(())
    }

    pub(crate) async fn push_large_files(&self, commit: &Sha) -> Result<()> {
        let repository = &self.repository;
        let stores_large_files = repository.common_dir.join("lfs/objects").exists();
        if stores_large_files && repository.git.find("git-lfs").is_some() {
            self.run(&["lfs", "push", "--", &self.name, commit.as_str()]).await?;
        }
        Ok(())
    }

    pub(crate) async fn send(&self, refspecs: &[String]) -> Result<()> {
        let only_this = ["--no-verify", "--no-follow-tags", "--no-recurse-submodules"];
        let refspecs: Vec<_> = refspecs.iter().map(String::as_str).collect();
        let args = [&["push", "--progress"], &only_this[..], &["--", &self.name], &refspecs];
        self.run(&args.concat()).await.map(drop)
    }

    /// The address from which it is read.
    pub(crate) fn url(&self) -> &str {
        self.urls.first().unwrap_or(&self.name)
    }

    /// Brings the objects of the ref `name` here. No ref changes.
    pub(crate) async fn fetch(&self, url: &str, name: &str) -> Result<()> {
        let only_objects = ["--no-tags", "--no-write-fetch-head", "--no-auto-maintenance"];
        let args = [&["fetch", "--progress"], &only_objects[..], &["--", url, name]];
        self.run(&args.concat()).await.map(drop)
    }

    pub(crate) async fn tip_at(&self, url: &str, name: &str) -> Result<Option<Sha>> {
        let listing = self.run(&["ls-remote", "--", url, name]).await?;
        let mut refs = listing.iter().filter_map(|line| line.split_once('\t'));
        let Some((tip, _)) = refs.find(|(_, found)| *found == name) else { return Ok(None) };
        if self.repository.revision(&format!("{tip}^{{commit}}")).await?.is_none() {
            self.fetch(url, name).await?;
        }
        Ok(Some(Sha::new(tip)))
    }

    /// Runs git through the launcher, which gives it no terminal and ends ssh along with it.
    pub(crate) async fn run(&self, args: &[&str]) -> Result<Vec<String>> {
        let Repository { git, top, .. } = &self.repository;
        let call = self.repository.call().set("credential.interactive", "false");
        let call = call.set("fetch.recurseSubmodules", "false");
        let call = call.set(&format!("remote.{}.mirror", self.name), "false");
        let config = self.repository.config().await?;
        let has_helper = config
            .settings()
            .iter()
            .any(|it| it.key.starts_with("credential.") && it.key.ends_with(".helper"));
        let site = self
            .addresses()
            .first()
            .map(|it| it.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"));
        let call = match site
            .filter(|it| it.starts_with("http") && !has_helper && git.var(TOKEN).is_some())
        {
            Some(site) => call.set(
                &format!("credential.{site}.helper"),
                format!("!f() {{ echo username=oauth2; echo \"password=${TOKEN}\"; }}; f"),
            ),
            None => call,
        };
        let call = NO_PROMPTS.iter().fold(call, |call, (name, value)| call.env(name, value));
        let mut job = Job::new(git.program()?, top);
        job.args = args.iter().map(Into::into).collect();
        job.limits = Limits::new(Some(DEADLINE), Some(self.patience));
        job.env = Git::own_repository();
        job.env.extend(call.environment().into_iter().map(|(name, value)| (name, Some(value))));

        let mut lines = Vec::new();
        let mut keep = |stream, line: &str| {
            lines.extend((stream == Stream::Stdout).then(|| line.to_owned()));
            Flow::Continue
        };
        let exit = git.launcher.run(job, &mut keep).await?;
        match exit.ending {
            Ending::Exited(0) => Ok(lines),
            Ending::Idle => Err(self.error(format!("it gave no answer in {:?}", self.patience))),
            Ending::TimedOut => Err(self.error("it took more than 30 minutes".into())),
            _ => Err(self.error(complaints(&exit.output))),
        }
    }

    pub(crate) fn error(&self, reason: String) -> Error {
        let reason =
            self.urls.iter().fold(reason, |it, url| it.replace(url, &without_secrets(url)));
        Error::Remote { name: self.name.clone(), reason }
    }
}

/// What git said, without its progress meters and its hints, which advise pulling or forcing.
fn complaints(output: &str) -> String {
    let noise = ["hint:", "Enumerating ", "Delta compression", "Total "];
    let matters = |line: &&str| {
        !line.trim().is_empty()
            && !line.contains("% (")
            && !noise.iter().any(|it| line.starts_with(it))
    };
    said(output.split(['\n', '\r']).filter(matters).collect::<Vec<_>>().join("\n").as_bytes())
}

/// Over HTTP even the user's name may be a token. Over ssh it is part of the address.
fn without_secrets(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    let Some((user, _)) = authority.rsplit_once('@') else { return url.into() };
    let place = &rest[user.len() + 1..];
    match user.split(':').next() {
        Some(name) if scheme.contains("ssh") => format!("{scheme}://{name}@{place}"),
        _ => format!("{scheme}://{place}"),
    }
}
