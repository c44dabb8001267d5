//! What waits for a person, and their decisions.

use omh_control::{Requests, Word};
use omh_core::{Decision, Manifest};
use omh_workspace::{Checkout, Result};

use crate::app::App;

impl App {
    /// Those of `checkout`, for a command that is given `flags`.
    pub(crate) async fn requests(&self, checkout: &Checkout, flags: &Manifest) -> Result<Requests> {
        let (manifest, own) = (checkout.manifest()?, self.own_settings(flags)?);
        let remote = match manifest.remote.as_ref().or(own.remote.as_ref()) {
            Some(name) => checkout.repo.remote(name).await?.as_ref().map(omh_forge::ask_for),
            None => None,
        };
        Ok(Requests::new(checkout, manifest, own, remote))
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
        let (own, memory) =
            (self.own_requests(&account).await?, self.memory_of(&account.checkout)?);
        let paths = self.persons_paths(&account.checkout);
        let (text, comment) = (text.map(|it| paths.hide_in_text(it)), paths.hide(comment, &[]));
        let text = text.as_deref();
        let decision =
            omh_control::decide(&account, own, &memory, Word { command, id, text, comment })?;
        self.save(&account.checkout).await;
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
