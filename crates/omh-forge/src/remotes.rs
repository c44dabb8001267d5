//! Finding a remote, making one, and asking for a person's approval of it.

use std::sync::Arc;
use std::time::Duration;

use omh_core::text::head_and_tail;
use omh_core::{Ask, Fault, Manifest};
use omh_git::Remote;
use omh_process::{Job, Launcher, Limits};
use omh_workspace::{Checkout, Error, Result};

/// A person's word on a remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Approval {
    /// omh may push there.
    Given,
    /// It may not. The text says how a person can change that.
    Lacking(String),
}

/// The remote that the `settings` name if it has the `approval`, and otherwise how to get one.
pub async fn approved_remote(
    checkout: &Checkout,
    settings: &Manifest,
    approval: impl Fn(Ask) -> Approval,
) -> Result<Result<Remote, String>, Fault> {
    let Some(name) = &settings.remote else {
        return Ok(Err("Approve one with `omh init --remote NAME`.".into()));
    };
    let remote = find_remote(checkout, name).await?;
    Ok(match approval(ask_for(&remote)) {
        Approval::Given => Ok(remote),
        Approval::Lacking(cure) => Err(cure),
    })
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
