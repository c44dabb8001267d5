//! Finding the forge that the approved remote is on, and the repository that takes the work.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use omh_core::{Fault, ForgeKind, Sha};
use omh_git::Remote;
use omh_process::{Job, Launcher};
use omh_workspace::Checkout;

use crate::address::{Address, IssueRef};
use crate::forge::{Check, Forge};
use crate::gitea::Gitea;
use crate::github::GitHub;
use crate::gitlab::GitLab;
use crate::http::{self, Api};
use crate::login::{Login, first_line};

/// A commit, its checks, and since when they have stood so.
type Seen = (Sha, Vec<Check>, Instant);

/// A forge, with a token that it has accepted.
pub struct Connection {
    /// The forge.
    pub forge: Box<dyn Forge>,
    /// The default branch of the repository that takes pull requests.
    pub default_branch: String,
    /// The paths of the remote's repository and of that one.
    paths: [String; 2],
    pub(crate) account: Option<String>,
    login: Arc<Login>,
    /// The checks of each pull request as they were last seen, and since when they are so.
    pub(crate) seen: Mutex<BTreeMap<u64, Seen>>,
    /// The base and the head whose merge was last checked for each, and what came of that.
    pub(crate) verified: Mutex<BTreeMap<u64, ([Sha; 2], Checked)>>,
}

type Checked = Result<(), String>;

impl Connection {
    /// Connects to the forge of `remote`. The work is for the repository of `issue`, or else for
    /// that of the remote `upstream`, if `remote` is a fork of it.
    pub async fn open(
        checkout: &Checkout,
        remote: &Remote,
        (kind, issue): (Option<ForgeKind>, Option<&IssueRef>),
        env: &[(OsString, OsString)],
        launcher: Arc<dyn Launcher>,
    ) -> Result<Self, Fault> {
        let mut address = locate(checkout, remote, &*launcher).await?.ok_or_else(|| {
            Fault::new(
                format!("The remote {} is on no forge.", remote.name()),
                "Approve one that is, with `omh init --remote NAME`.",
            )
        })?;
        let named = issue.and_then(|it| it.repository.clone());
        if let Some(named) = &named {
            if named.name() != address.name()
                || address.scheme.is_some() && named.host != address.host
            {
                let cause = format!(
                    "That issue is on {}, and the remote {} on {}.",
                    named.host,
                    remote.name(),
                    address.host
                );
                return Err(Fault::new(cause, "Work on it in a clone of its own repository."));
            }
            // An address for ssh does not say where the pages are served.
            address.scheme = address.scheme.or(named.scheme.clone());
            address.host.clone_from(&named.host);
        }
        let kind = kind.or(address.kind()).ok_or_else(|| {
            let cure =
                "Name it with --forge github, gitlab or gitea, or as `forge` in the manifest.";
            Fault::new(format!("The kind of forge at {} is not known.", address.host), cure)
        })?;
        let (site, source) = address.split(kind);
        let login = Arc::new(
            Login::find(kind, &address.host, env, launcher.clone(), checkout.repo.top().into())
                .await?,
        );
        let api = Api {
            root: api_root(kind, &site),
            site,
            login: login.clone(),
            checkout: checkout.clone(),
            agent: http::agent(),
        };
        let own = forge(kind, &api, [&source, &source]);
        let (account, (default_branch, parent)) =
            (own.account().await?, own.repository(&source).await?);
        let upstream = match checkout.repo.remote("upstream").await?.filter(|_| named.is_none()) {
            Some(upstream) => locate(checkout, &upstream, &*launcher).await?,
            None => None,
        };
        let wanted = named.as_ref().or(upstream.as_ref()).map(|it| it.split(kind).1);
        let is_wanted =
            |path: &String| wanted.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(path));
        let (target, default_branch) = match parent.filter(is_wanted) {
            Some(parent) => (parent.clone(), own.repository(&parent).await?.0),
            None if named.is_none() || is_wanted(&source) => (source.clone(), default_branch),
            None => {
                let cause = format!(
                    "That issue is of {}, and {source} is no fork of it.",
                    wanted.unwrap_or_default()
                );
                return Err(Fault::new(
                    cause,
                    "Work on it in a clone of that repository, or of a fork.",
                ));
            }
        };
        let forge = forge(kind, &api, [&source, &target]);
        Ok(Self {
            forge,
            default_branch,
            paths: [source, target],
            account,
            login,
            seen: Mutex::default(),
            verified: Mutex::default(),
        })
    }

    /// The token, for git to push with.
    pub fn token(&self) -> String {
        self.login.token()
    }

    /// The repository that takes pull requests, where `remote` is the one that is pushed to.
    pub async fn target(&self, remote: &Remote) -> Result<Remote, Fault> {
        let [source, target] = &self.paths;
        Ok(if source == target { remote.clone() } else { remote.sibling(source, target).await? })
    }
}

fn forge(kind: ForgeKind, api: &Api, [source, target]: [&String; 2]) -> Box<dyn Forge> {
    let (api, source, target) = (api.clone(), source.clone(), target.clone());
    match kind {
        ForgeKind::GitHub => Box::new(GitHub { api, source, target }),
        ForgeKind::GitLab => Box::new(GitLab { api, source, target }),
        _ => Box::new(Gitea { api, source, target }),
    }
}

fn api_root(kind: ForgeKind, site: &str) -> String {
    match kind {
        ForgeKind::GitHub if site == "https://github.com" || site.ends_with(".ghe.com") => {
            site.replacen("://", "://api.", 1)
        }
        ForgeKind::GitHub => format!("{site}/api/v3"),
        ForgeKind::GitLab => format!("{site}/api/v4"),
        _ => format!("{site}/api/v1"),
    }
}

/// Where `remote` is, with the host for which an alias of ssh's stands.
async fn locate(
    checkout: &Checkout,
    remote: &Remote,
    launcher: &dyn Launcher,
) -> Result<Option<Address>, Fault> {
    let urls = remote.addresses().into_iter().take(1).chain(remote.written_address().await?);
    let Some(mut address) = urls.filter_map(|it| Address::parse(&it)).next() else {
        return Ok(None);
    };
    if address.scheme.is_none() && address.kind().is_none() {
        let mut job = Job::new("ssh", checkout.repo.top());
        job.args = vec!["-G".into(), address.host.clone().into()];
        let host = first_line(launcher, job, |it| it.strip_prefix("hostname "))
            .await
            .unwrap_or(address.host);
        // These take ssh on the port of HTTPS.
        address.host =
            host.replace("ssh.github.com", "github.com").replace("altssh.gitlab.com", "gitlab.com");
    }
    Ok(Some(address))
}
