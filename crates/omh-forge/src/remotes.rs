//! Finding a remote, making one, and asking for a person's approval of it.

use std::sync::Arc;

use omh_core::{Ask, Fault};
use omh_git::Remote;
use omh_process::Launcher;
use omh_workspace::{Checkout, Error, Result};

use crate::gh::Gh;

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
    let gh = Gh::new(launcher, checkout.repo.top());
    gh.create_repository(repository, name).await?;
    let remote = find_remote(checkout, name).await?;
    let address = remote.addresses().join(" and ");
    if !gh.at(&remote).is_private().await? {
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
