//! What waits for a person, and their decisions.

use jiff::Timestamp;
use omh_core::{Ask, Decision, Fact, Fault, Id, Manifest, Pending, TaskState};
use omh_status::only;
use omh_workspace::approvals::{Permits, claims, request};
use omh_workspace::{Checkout, Error, Result};

use crate::app::App;
use crate::gated::as_it_stands;
use crate::typed::typed_text;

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
            .chain(
                claims::open(&self.manifest, &self.own, &book)
                    .into_iter()
                    .map(|it| request(it, None)),
            )
            .chain(book.asked_hosts())
            .collect()
    }

    fn ask_for_host(&self, host: &str, task: Option<&Id>) -> Result<Option<Pending>, Fault> {
        self.permits.ask_for_host(host, task)
    }
}

impl App {
    /// Those of `checkout`, for a command that is given `flags`.
    pub(crate) async fn requests(&self, checkout: &Checkout, flags: &Manifest) -> Result<Requests> {
        let (manifest, own) = (checkout.manifest()?, self.own_settings(flags)?);
        let remote = match manifest.remote.as_ref().or(own.remote.as_ref()) {
            Some(name) => checkout.repo.remote(name).await?.as_ref().map(omh_forge::ask_for),
            None => None,
        };
        Ok(Requests { permits: Permits::in_state(&checkout.state), manifest, own, remote })
    }

    /// Approves a pending request: an action for its task only, and a host, a setting or a remote
    /// for this checkout on this machine.
    pub async fn approve(&self, id: &str) -> Result<Decision> {
        self.only_in_person("approve")?;
        self.decide("approve", id, None, None).await
    }

    /// Denies a pending request. Its task stays blocked, unless it only waits for a host.
    pub async fn deny(&self, id: &str, why: Option<&str>) -> Result<Decision> {
        self.only_in_person("deny")?;
        self.decide("deny", id, why, None).await
    }

    /// Answers a pending question.
    pub async fn answer(&self, id: &str, text: &str) -> Result<Decision> {
        self.only_in_person("answer")?;
        self.decide("answer", id, Some(text), None).await
    }

    /// `comment` is the one on a forge that gives the decision, if one does.
    async fn decide(
        &self,
        command: &str,
        id: &str,
        text: Option<&str>,
        comment: Option<String>,
    ) -> Result<Decision> {
        let (account, _turn) = self.account_to_decide(command).await?;
        let (checkout, pending) =
            (&account.checkout, account.pending(self.own_requests(&account).await?)?);
        let ledger = checkout.project.ledger()?;
        let request: &Pending = only(&pending, |it| &it.id, id, "pending request", "omh status")?;
        if command == "answer" && !matches!(request.ask, Ask::Question { .. }) {
            return Err(Error::usage(
                format!("{} is not a question.", request.id),
                omh_engine::how_to_answer(request),
            ));
        }
        let text = text.map(|it| typed_text("The text", it)).transpose()?;
        let mut decision = Decision::new(request.clone(), command != "deny", text);
        decision.comment = comment;
        decision.request.ask = as_it_stands(&checkout.project, &request.ask, decision.granted)?;
        for task in Permits::in_state(&checkout.state)
            .decide(std::slice::from_ref(&request.ask), decision.granted)?
        {
            if ledger.task(&task).is_some_and(|it| it.state == TaskState::Blocked) {
                checkout.record(Fact::Retry(task), None)?;
            }
        }
        if account.pending(Vec::new())?.contains(request) {
            checkout.record(Fact::Decision(decision.clone()), None)?;
        }
        if decision.granted
            && let Ask::Review { round, category } = &request.ask
        {
            self.memory_of(checkout)?.note_approval(round, *category, Timestamp::now())?;
        }
        self.save(checkout).await;
        Ok(decision)
    }
}

#[async_trait::async_trait]
impl omh_forge::Decisions for App {
    async fn take(
        &self,
        command: &str,
        id: &str,
        text: Option<&str>,
        comment: String,
    ) -> Result<()> {
        self.decide(command, id, text, Some(comment)).await.map(drop)
    }
}
