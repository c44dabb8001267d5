//! GitHub, through its `gh` program.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use omh_core::text::head_and_tail;
use omh_core::{Fault, Sha};
use omh_git::Remote;
use omh_process::{Ending, Exit, Flow, Job, LaunchError, Launcher, Limits, Stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;

const DEADLINE: Duration = Duration::from_secs(120);
/// With these, `gh` asks nothing and prints plain text.
const PLAIN: [(&str, Option<&str>); 7] = [
    ("GH_PROMPT_DISABLED", Some("1")),
    ("GH_NO_UPDATE_NOTIFIER", Some("1")),
    ("NO_COLOR", Some("1")),
    ("CLICOLOR_FORCE", None),
    ("GH_FORCE_TTY", None),
    ("GH_DEBUG", None),
    ("GH_REPO", None),
];

pub(crate) struct Gh {
    launcher: Arc<dyn Launcher>,
    dir: PathBuf,
    /// The approved address. Left to itself, `gh` would choose among the remotes.
    repository: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum State {
    Open,
    Closed,
    Merged,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PullRequest {
    pub(crate) url: String,
    pub(crate) state: State,
    pub(crate) head_ref_oid: Sha,
    #[serde(default)]
    is_cross_repository: bool,
    #[serde(default)]
    pub(crate) status_check_rollup: Option<Vec<Check>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Repository {
    is_private: bool,
    merge_commit_allowed: bool,
    squash_merge_allowed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Merge,
    Squash,
}

/// A check run, or a commit status, whose fields have other names.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Check {
    #[serde(alias = "context")]
    pub(crate) name: String,
    pub(crate) workflow_name: Option<String>,
    /// Empty while a check run is at work.
    #[serde(alias = "state")]
    pub(crate) conclusion: Option<String>,
    #[serde(alias = "targetUrl")]
    pub(crate) details_url: Option<String>,
    pub(crate) started_at: Option<String>,
}

impl Gh {
    pub(crate) fn new(launcher: Arc<dyn Launcher>, dir: &Path) -> Self {
        Self { launcher, dir: dir.into(), repository: String::new() }
    }

    pub(crate) fn at(self, remote: &Remote) -> Self {
        let address = remote.addresses().into_iter().next().unwrap_or_default();
        // `gh` would read a relative path as OWNER/REPO.
        let path = || self.dir.join(&address).to_string_lossy().into();
        Self { repository: if address.contains(':') { address } else { path() }, ..self }
    }

    pub(crate) async fn create_repository(&self, name: &str, remote: &str) -> Result<(), Fault> {
        let args = ["repo", "create", "--private", "--source", ".", "--remote", remote, "--", name];
        self.run(&args, "").await.map(drop)
    }

    pub(crate) async fn is_private(&self) -> Result<bool, Fault> {
        Ok(self.view("isPrivate").await?.is_private)
    }

    /// A merge commit keeps the checkpoint as it was made and signed, so it comes first.
    pub(crate) async fn merge_method(&self) -> Result<Method, Fault> {
        match self.view("mergeCommitAllowed,squashMergeAllowed").await? {
            Repository { merge_commit_allowed: true, .. } => Ok(Method::Merge),
            Repository { squash_merge_allowed: true, .. } => Ok(Method::Squash),
            _ => Err(Fault::new(
                format!("{} allows neither merge commits nor squash merges.", self.repository),
                "Allow one of them in its settings, or set `integration: direct`.",
            )),
        }
    }

    /// The latest pull request from `branch`, whatever became of it.
    pub(crate) async fn find(&self, branch: &str) -> Result<Option<PullRequest>, Fault> {
        let fields = "url,state,headRefOid,isCrossRepository";
        let args = ["pr", "list", "--head", branch, "--state", "all", "--json", fields];
        let found: Vec<PullRequest> = parsed(&self.on_repository(&args, "").await?)?;
        Ok(found.into_iter().find(|it| !it.is_cross_repository))
    }

    pub(crate) async fn with_checks(&self, url: &str) -> Result<PullRequest, Fault> {
        let args = ["pr", "view", url, "--json", "url,state,headRefOid,statusCheckRollup"];
        parsed(&self.on_repository(&args, "").await?)
    }

    /// Opens a pull request, and gives its address.
    pub(crate) async fn open(
        &self,
        [head, base]: [&str; 2],
        title: &str,
        body: &str,
    ) -> Result<String, Fault> {
        let args =
            ["pr", "create", "--head", head, "--base", base, "--title", title, "--body-file", "-"];
        Ok(self.on_repository(&args, body).await?.lines().last().unwrap_or_default().into())
    }

    pub(crate) async fn close(&self, url: &str, why: &str) -> Result<(), Fault> {
        self.on_repository(&["pr", "close", url, "--comment", why], "").await.map(drop)
    }

    /// Merges `head` and nothing newer. A squashed commit gets `message`, trailers included.
    pub(crate) async fn merge(
        &self,
        url: &str,
        head: &Sha,
        method: Method,
        message: &str,
    ) -> Result<(), Fault> {
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        let mut args = vec!["pr", "merge", url, "--match-head-commit", head.as_str()];
        match method {
            Method::Merge => args.push("--merge"),
            Method::Squash => args.extend(["--squash", "--subject", subject, "--body-file", "-"]),
        }
        self.on_repository(&args, body.trim_start()).await.map(drop)
    }

    /// The start and the end of what the failed steps of an Actions job printed, redacted.
    pub(crate) async fn failed_log(&self, job: &str) -> Option<String> {
        let args = ["run", "view", "--job", job, "--log-failed", "--repo", &self.repository];
        let exit = self.launcher.run(self.job(&args, ""), &mut ()).await.ok()?;
        exit.success().then_some(exit.output)
    }

    async fn view(&self, fields: &str) -> Result<Repository, Fault> {
        parsed(&self.run(&["repo", "view", &self.repository, "--json", fields], "").await?)
    }

    async fn on_repository(&self, args: &[&str], input: &str) -> Result<String, Fault> {
        self.run(&[args, &["--repo", &self.repository]].concat(), input).await
    }

    async fn run(&self, args: &[&str], input: &str) -> Result<String, Fault> {
        let mut stdout = String::new();
        let mut keep = |stream, line: &str| {
            stdout.extend([line, "\n"].into_iter().filter(|_| stream == Stream::Stdout));
            Flow::Continue
        };
        match self.launcher.run(self.job(args, input), &mut keep).await {
            Ok(exit) if exit.success() => Ok(stdout),
            Ok(exit) => Err(failed(&args[..2].join(" "), &exit)),
            Err(LaunchError::NotFound { .. }) => Err(Fault::new(
                "GitHub's `gh` is not on PATH.",
                "Install it and run `gh auth login`.",
            )),
            Err(error) => Err(Fault::new(error.to_string(), "Run `omh doctor`.")),
        }
    }

    fn job(&self, args: &[&str], input: &str) -> Job {
        let mut job = Job::new("gh", &self.dir);
        (job.args, job.stdin) = (args.iter().map(Into::into).collect(), input.into());
        job.env = PLAIN.map(|(name, value)| (name.into(), value.map(Into::into))).into();
        job.limits = Limits::new(Some(DEADLINE), None);
        job
    }
}

fn failed(command: &str, exit: &Exit) -> Fault {
    let output = head_and_tail(exit.output.trim(), 2000);
    match exit.ending {
        Ending::Exited(4) => {
            Fault::new("`gh` is not logged in.", "Run `gh auth login`, then omh again.")
        }
        Ending::TimedOut => Fault::new(
            format!("`gh {command}` gave no answer in two minutes."),
            "Check the network, then run omh again.",
        ),
        _ => Fault::new(
            format!("`gh {command}` failed: {output}"),
            "Put that right, then run omh again.",
        ),
    }
}

fn parsed<T: DeserializeOwned>(json: &str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|error| {
        Fault::new(format!("The answer of `gh` cannot be read: {error}."), "Upgrade `gh`.")
    })
}
