//! A person's approval of a remote, which holds for its name and its address.

use std::sync::Arc;

use jiff::Timestamp;
use omh_core::{Ask, Decision, Fact, Fault, Pending};
use omh_engine::{how_to_answer, new_id};
use omh_git::Remote;
use omh_process::Launcher;
use omh_project::Ledger;

use super::Publisher;
use super::gh::Gh;
use crate::App;
use crate::error::{Error, Result};
use crate::site::Site;

/// Where a remote stands with the person.
enum Standing {
    Approved,
    Asked(Pending),
    Denied,
    Unasked,
}

impl Publisher {
    /// The remote, if one is named and approved. One that is only named becomes a pending request.
    pub(crate) async fn approved(&self) -> Result<Option<Remote>, Fault> {
        let site = &self.place.site;
        let Some(name) = &self.place.settings.remote else { return Ok(None) };
        let (remote, ledger) = (site.remote(name).await?, site.project.ledger()?);
        match standing(&ledger, &remote) {
            Standing::Approved => return Ok(Some(remote)),
            Standing::Asked(_) | Standing::Denied => {}
            Standing::Unasked => {
                let request = request(&remote);
                site.record(Fact::Request(request.clone()))?;
                self.app.notice(format!(
                    "Nothing is pushed until you allow omh to {}: {}",
                    request.ask,
                    how_to_answer(&request)
                ));
            }
        }
        Ok(None)
    }

    /// The remote and its forge, without which no pull request can be made.
    pub(super) async fn forge(&self) -> Result<(Remote, Gh), Fault> {
        let place = &self.place;
        if let Some(remote) = self.approved().await? {
            let gh = Gh::new(place.launcher.clone(), place.site.repo.top()).at(&remote);
            return Ok((remote, gh));
        }
        let pending = place.site.project.ledger()?.pending;
        let asked = pending.iter().rfind(|it| matches!(it.ask, Ask::Remote { .. }));
        Err(Fault::new(
            "`integration: pull-request` needs a remote that you have approved.",
            asked.map_or("Approve one with `omh init --remote NAME`.".into(), how_to_answer),
        ))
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

    /// Records the person's approval of the remote `name`, and says whether that is news.
    pub(crate) async fn approve_remote(&self, name: Option<&str>) -> Result<bool, Fault> {
        let Some(name) = name else { return Ok(false) };
        let (remote, ledger) = (self.remote(name).await?, self.project.ledger()?);
        let request = match standing(&ledger, &remote) {
            Standing::Approved => return Ok(false),
            Standing::Asked(request) => request,
            Standing::Denied | Standing::Unasked => request(&remote),
        };
        self.record(Fact::Decision(Decision::new(request, true, None)))?;
        Ok(true)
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

fn standing(ledger: &Ledger, remote: &Remote) -> Standing {
    let (name, url) = identity(remote);
    let [is_approved, is_denied] = [&ledger.remotes, &ledger.denied_remotes]
        .map(|it| it.contains(&(name.clone(), url.clone())));
    let ask = Ask::Remote { name, url };
    match ledger.pending.iter().find(|it| it.ask == ask) {
        _ if is_approved => Standing::Approved,
        Some(request) => Standing::Asked(request.clone()),
        None if is_denied => Standing::Denied,
        None => Standing::Unasked,
    }
}

fn request(remote: &Remote) -> Pending {
    let (name, url) = identity(remote);
    Pending::new(new_id('P', Timestamp::now()), None, Ask::Remote { name, url })
}

/// The name and address as a record keeps them.
fn identity(remote: &Remote) -> (String, String) {
    (remote.name().into(), omh_validator::redact(&remote.addresses().join(" and ")).into())
}
