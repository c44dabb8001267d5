//! A person's approval of a remote, which holds on this machine, for its name and its address.

use std::sync::Arc;

use omh_core::{Ask, Fault, Pending};
use omh_engine::how_to_answer;
use omh_git::Remote;
use omh_process::Launcher;

use super::Publisher;
use super::gh::Gh;
use crate::App;
use crate::error::{Error, Result};
use crate::permits::request;
use crate::site::Site;

impl Publisher {
    /// The remote, if one is named and approved.
    pub(crate) async fn approved(&self) -> Result<Option<Remote>, Fault> {
        Ok(self.standing().await?.ok())
    }

    /// The remote if it is approved, and otherwise the request for it if that is open.
    async fn standing(&self) -> Result<Result<Remote, Option<Pending>>, Fault> {
        let site = &self.place.site;
        let Some(name) = &self.place.settings.remote else { return Ok(Err(None)) };
        let remote = site.remote(name).await?;
        let ask = ask_for(&remote);
        Ok(match site.permits().read().word_on_all(&ask) {
            Some(true) => Ok(remote),
            word => Err(word.is_none().then(|| request(ask, None))),
        })
    }

    /// The remote and its forge, without which no pull request can be made.
    pub(super) async fn forge(&self) -> Result<(Remote, Gh), Fault> {
        let remote = self.standing().await?.map_err(|asked| {
            Fault::new(
                "`integration: pull-request` needs a remote that you have approved.",
                asked
                    .as_ref()
                    .map_or("Approve one with `omh init --remote NAME`.".into(), how_to_answer),
            )
        })?;
        let gh = Gh::new(self.place.launcher.clone(), self.place.site.repo.top()).at(&remote);
        Ok((remote, gh))
    }
}

impl Site {
    pub(crate) async fn remote(&self, name: &str) -> Result<Remote, Fault> {
        self.repo.remote(name).await?.ok_or_else(|| {
            Fault::new(
                format!("There is no remote called `{name}`."),
                "Add it with `git remote add`, or make a private one with `omh init --create-remote`.",
            )
        })
    }
}

impl App {
    /// Has `gh` make the private repository `repository`, as the remote `name`.
    pub(crate) async fn create_remote(
        &self,
        site: &Site,
        launcher: Arc<dyn Launcher>,
        (repository, name): (&str, &str),
    ) -> Result<()> {
        if site.repo.remote(name).await?.is_some() {
            return Err(Error::usage(
                format!("There already is a remote called `{name}`."),
                format!(
                    "Approve it with `omh init --remote {name}`, or give the new one another name with `--remote`."
                ),
            ));
        }
        let gh = Gh::new(launcher, site.repo.top());
        gh.create_repository(repository, name).await?;
        let remote = site.remote(name).await?;
        let address = remote.addresses().join(" and ");
        if !gh.at(&remote).is_private().await? {
            return Err(Error::failure(
                format!("The new repository {address} is not private, so nothing was pushed."),
                format!("Make it private, then run `omh init --remote {name}`."),
            ));
        }
        self.notice(format!("Made the private repository {address}."));
        Ok(())
    }
}

pub(crate) fn ask_for(remote: &Remote) -> Ask {
    let url = omh_validator::redact(&remote.addresses().join(" and ")).into();
    Ask::Remote { name: remote.name().into(), url }
}
