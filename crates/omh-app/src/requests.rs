//! A person's decisions on pending requests.

use jiff::Timestamp;
use omh_core::{Ask, Decision, Fact, Pending};

use crate::App;
use crate::error::{Error, Result};
use crate::typed::{only, typed_text};

impl App {
    /// Approves a pending request, for that action and that task only.
    pub async fn approve(&self, id: &str) -> Result<Decision> {
        self.decide("approve", id, None).await
    }

    /// Denies a pending request. Its task stays blocked.
    pub async fn deny(&self, id: &str, why: Option<&str>) -> Result<Decision> {
        self.decide("deny", id, why).await
    }

    /// Answers a pending question.
    pub async fn answer(&self, id: &str, text: &str) -> Result<Decision> {
        self.decide("answer", id, Some(text)).await
    }

    async fn decide(&self, command: &str, id: &str, text: Option<&str>) -> Result<Decision> {
        self.only_for_people(command)?;
        let site = self.site().await?;
        let pending = site.project.ledger()?.pending;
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
        site.record(Fact::Decision(decision.clone()))?;
        if decision.granted
            && let Ask::Review { round, category } = &request.ask
        {
            self.memory_of(&site)?.note_approval(round, *category, Timestamp::now())?;
        }
        Ok(decision)
    }
}
