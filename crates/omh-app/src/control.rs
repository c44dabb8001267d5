//! A person's line to a running loop, from another terminal: files in omh's state.

use omh_control::stop_workers;
use omh_engine::Signal;
use omh_workspace::{Checkout, Error, Result, Signals};

use crate::app::App;

impl App {
    /// Ends the running loop and waits for it, or with none tells this clone's workers to stop. False
    /// if nothing was running.
    pub async fn stop(&self) -> Result<bool> {
        let checkout = self.controlled("stop").await?;
        Ok(checkout.stop_run().await? || stop_workers(&checkout)?)
    }

    /// Ends what the running loop is doing, keeps the edits, and holds it until [`resume`](Self::resume).
    pub async fn pause(&self) -> Result<()> {
        self.send("pause").await
    }

    /// Lets a paused loop go on.
    pub async fn resume(&self) -> Result<()> {
        self.send("resume").await
    }

    /// Leaves a message for the next role to start and those after it. It is kept until a planner or
    /// an executor has acted on it.
    pub async fn say(&self, text: &str) -> Result<()> {
        let checkout = self.controlled("say").await?;
        omh_control::say(&checkout, &self.persons_paths(&checkout).hide_in_text(text))
    }

    pub(crate) fn signals(&self, checkout: &Checkout) -> Signals {
        Signals { checkout: checkout.clone(), interrupt: self.interrupt.clone() }
    }

    async fn send(&self, word: &str) -> Result<()> {
        let checkout = self.controlled(word).await?;
        if !checkout.is_locked() || checkout.signal() == Signal::Stop {
            return Err(Error::failure(
                "No run is in progress.",
                "`omh run` starts one where the last one ended.",
            ));
        }
        checkout.send(word)
    }

    /// The checkout, without reading the manifest: a typo there must not keep a run from being stopped.
    async fn controlled(&self, command: &str) -> Result<Checkout> {
        self.only_for_people(command)?;
        match self.find_checkout().await? {
            Some(checkout) => Ok(checkout),
            None => Ok(self.account().await?.checkout),
        }
    }
}
