//! What waits for a person, and their decisions.

use jiff::Timestamp;
use omh_core::{Ask, Decision, Fact, Fault, Id, Manifest, Pending, TaskState};

use crate::App;
use crate::error::{Error, Result};
use crate::permits::{Permits, request};
use crate::site::Site;
use crate::typed::{only, typed_text};

/// The requests whose answers hold on this machine alone.
#[derive(Clone)]
pub(crate) struct Requests {
    permits: Permits,
    manifest: Manifest,
    own: Manifest,
    remote: Option<Ask>,
}

impl omh_engine::Permits for Requests {
    fn pending(&self) -> Vec<Pending> {
        let book = self.permits.read();
        let remote = self.remote.clone().filter(|it| book.word_on_all(it).is_none());
        remote
            .map(|it| request(it, None))
            .into_iter()
            .chain(book.pending(&self.manifest, &self.own))
            .collect()
    }

    fn ask_for_host(&self, host: &str, task: Option<&Id>) -> Result<Option<Pending>, Fault> {
        self.permits.ask_for_host(host, task)
    }
}

impl App {
    /// Those of `site`, for a command that is given `flags`.
    pub(crate) async fn requests(&self, site: &Site, flags: &Manifest) -> Result<Requests> {
        let (manifest, own) = (site.manifest()?, self.own_settings(flags)?);
        let remote = match manifest.remote.as_ref().or(own.remote.as_ref()) {
            Some(name) => site.repo.remote(name).await?.as_ref().map(crate::remote::ask_for),
            None => None,
        };
        Ok(Requests { permits: site.permits(), manifest, own, remote })
    }

    /// The `recorded` requests, and this machine's.
    pub(crate) async fn pending(
        &self,
        site: &Site,
        mut recorded: Vec<Pending>,
    ) -> Result<Vec<Pending>> {
        let mut own =
            omh_engine::Permits::pending(&self.requests(site, &Manifest::default()).await?);
        own.retain(|it| recorded.iter().all(|other| other.ask != it.ask));
        recorded.extend(own);
        Ok(recorded)
    }

    /// Approves a pending request: an action for its task only, and a host, a setting or a remote
    /// for this checkout on this machine.
    pub async fn approve(&self, id: &str) -> Result<Decision> {
        self.only_in_person("approve")?;
        self.decide("approve", id, None).await
    }

    /// Denies a pending request. Its task stays blocked, unless it only waits for a host.
    pub async fn deny(&self, id: &str, why: Option<&str>) -> Result<Decision> {
        self.only_in_person("deny")?;
        self.decide("deny", id, why).await
    }

    /// Answers a pending question.
    pub async fn answer(&self, id: &str, text: &str) -> Result<Decision> {
        self.only_in_person("answer")?;
        self.decide("answer", id, Some(text)).await
    }

    async fn decide(&self, command: &str, id: &str, text: Option<&str>) -> Result<Decision> {
        let site = self.site().await?;
        let ledger = site.project.ledger()?;
        let pending = self.pending(&site, ledger.pending.clone()).await?;
        let request: &Pending = only(&pending, |it| &it.id, id, "pending request", "omh status")?;
        if command == "answer" && !matches!(request.ask, Ask::Question { .. }) {
            return Err(Error::usage(
                format!("{} is not a question.", request.id),
                omh_engine::how_to_answer(request),
            ));
        }
        let text = text.map(|it| typed_text("The text", it)).transpose()?;
        let mut decision = Decision::new(request.clone(), command != "deny", text);
        decision.request.ask = site.as_it_stands(&request.ask, decision.granted)?;
        for task in site.permits().decide(std::slice::from_ref(&request.ask), decision.granted)? {
            if ledger.task(&task).is_some_and(|it| it.state == TaskState::Blocked) {
                site.record(Fact::Retry(task))?;
            }
        }
        if ledger.pending.contains(request) {
            site.record(Fact::Decision(decision.clone()))?;
        }
        if decision.granted
            && let Ask::Review { round, category } = &request.ask
        {
            self.memory_of(&site)?.note_approval(round, *category, Timestamp::now())?;
        }
        Ok(decision)
    }
}
