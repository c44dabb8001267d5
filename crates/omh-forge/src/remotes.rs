//! Finding a remote, making one, and asking for a person's approval of it.

use std::sync::Arc;
use std::time::Duration;

use omh_core::text::head_and_tail;
use omh_core::{Ask, Fault, Manifest};
use omh_git::Remote;
use omh_process::{Job, Launcher, Limits};
use omh_workspace::approvals::{Permits, how_to_answer, request};
use omh_workspace::{Checkout, Error, Result};

const HOW_TO_APPROVE: &str = "Approve one with `omh init --remote NAME`.";
pub(crate) const FOR_PULL_REQUESTS: &str = "A pull request needs a remote that you have approved.";

/// The remote that the `settings` name if a person has approved it, and otherwise how to get one.
pub(crate) async fn approved_remote(
    checkout: &Checkout,
    settings: &Manifest,
) -> Result<Result<Remote, String>, Fault> {
    let Some(name) = &settings.remote else { return Ok(Err(HOW_TO_APPROVE.into())) };
    let remote = find_remote(checkout, name).await?;
    Ok(match word_on(checkout, &remote) {
        Some(true) => Ok(remote),
        Some(false) => Err(HOW_TO_APPROVE.into()),
        None => Err(how_to_answer(&request(ask_for(&remote), None))),
    })
}

fn word_on(checkout: &Checkout, remote: &Remote) -> Option<bool> {
    Permits::in_state(&checkout.state).read().word_on_all(&ask_for(remote))
}

/// The remote to which pull requests go.
pub async fn remote_for_pull_requests(checkout: &Checkout, settings: &Manifest) -> Result<Remote> {
    required_remote(Some(checkout), settings, FOR_PULL_REQUESTS).await
}

/// The remote through which a run reaches its workers.
pub async fn remote_for_workers(
    checkout: Option<&Checkout>,
    settings: &Manifest,
) -> Result<Remote> {
    let cause = "Code reaches workers through a remote that you have approved.";
    required_remote(checkout, settings, cause).await
}

async fn required_remote(
    checkout: Option<&Checkout>,
    settings: &Manifest,
    cause: &str,
) -> Result<Remote> {
    let checkout = checkout.ok_or_else(|| Error::usage(cause, HOW_TO_APPROVE))?;
    let found = approved_remote(checkout, settings).await.map_err(Error::refusal)?;
    found.map_err(|cure| Error::usage(cause, cure))
}

/// A worker's own remote: the one that is `named`, or else the approved one, or else `origin`.
pub async fn remote_of_worker(
    checkout: &Checkout,
    settings: &Manifest,
    named: Option<&str>,
) -> Result<Remote> {
    if named.is_none()
        && let Ok(Ok(remote)) = approved_remote(checkout, settings).await
    {
        return Ok(remote);
    }
    let remote = find_remote(checkout, named.unwrap_or("origin")).await;
    let remote = remote.map_err(|it| {
        Error::usage(
            it.cause,
            "Start the worker in a clone of the project's remote, or name that with --remote.",
        )
    })?;
    if named.is_none() && word_on(checkout, &remote) == Some(false) {
        return Err(Error::usage(
            "You have denied the remote `origin`.",
            "Name the one to use with --remote.",
        ));
    }
    Ok(remote)
}

/// The remote called `name`.
pub async fn find_remote(checkout: &Checkout, name: &str) -> Result<Remote, Fault> {
    checkout.repo.remote(name).await?.ok_or_else(|| {
        Fault::new(
            format!("There is no remote called `{name}`."),
            "Add it with `git remote add`, or make a private one with `omh init --create-remote`.",
        )
    })
}

/// Has `gh` make the private repository `repository`, as the remote `name`.
pub async fn create_remote(
    checkout: &Checkout,
    launcher: Arc<dyn Launcher>,
    repository: &str,
    name: &str,
) -> Result<()> {
    if checkout.repo.remote(name).await?.is_some() {
        return Err(Error::usage(
            format!("There already is a remote called `{name}`."),
            format!(
                "Approve it with `omh init --remote {name}`, or give the new one another name with `--remote`."
            ),
        ));
    }
    gh(
        checkout,
        &*launcher,
        &["create", "--private", "--source", ".", "--remote", name, "--", repository],
    )
    .await?;
    let remote = find_remote(checkout, name).await?;
    let address = remote.addresses().join(" and ");
    let viewed = gh(checkout, &*launcher, &["view", &address, "--json", "isPrivate"]).await?;
    if !viewed.split_whitespace().collect::<String>().contains("\"isPrivate\":true") {
        return Err(Error::failure(
            format!("The new repository {address} is not private, so nothing was pushed."),
            format!("Make it private, then run `omh init --remote {name}`."),
        ));
    }
    checkout.notice(format!("Made the private repository {address}."));
    Ok(())
}

/// What a person approves of `remote`: its name and its address.
pub fn ask_for(remote: &Remote) -> Ask {
    let url = omh_validator::redact(&remote.addresses().join(" and ")).into();
    Ask::Remote { name: remote.name().into(), url }
}

/// What `gh repo` prints for `args`.
async fn gh(checkout: &Checkout, launcher: &dyn Launcher, args: &[&str]) -> Result<String, Fault> {
    let mut job = Job::new("gh", checkout.repo.top());
    job.args = ["repo"].iter().chain(args).map(Into::into).collect();
    job.env = vec![
        ("GH_PROMPT_DISABLED".into(), Some("1".into())),
        ("GH_FORCE_TTY".into(), None),
        ("CLICOLOR_FORCE".into(), None),
    ];
    job.limits = Limits::new(Some(Duration::from_secs(120)), None);
    let failed = |why: String| {
        Fault::new(
            format!("`gh repo {}` failed: {why}", args[0]),
            "Install `gh` and run `gh auth login`, then omh again.",
        )
    };
    let exit = launcher.run(job, &mut ()).await.map_err(|it| failed(it.to_string()))?;
    if exit.success() {
        Ok(exit.output)
    } else {
        Err(failed(head_and_tail(exit.output.trim(), 2000)))
    }
}
