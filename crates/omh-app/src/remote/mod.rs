//! Pushing to the remote that a person has approved, directly or through pull requests.

mod approval;
mod ci;
mod follow;
mod gh;
mod proposal;
mod pull_request;
mod push;
mod ship;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use omh_core::{Fault, Id, Integration, Sha};
use omh_engine::{Checkpoints, Delivered, Delivery, Moved};
use tokio::sync::OnceCell;

use self::gh::{Gh, Method};
pub(crate) use approval::ask_for;

use crate::App;
use crate::disk::{remove, write_state};
use crate::site::Site;
use crate::workplace::Workplace;

/// A workplace whose commits also reach the remote that its settings name.
pub(crate) struct Publisher {
    app: App,
    place: Arc<Workplace>,
    /// The latest complaint, which is not made again at every checkpoint.
    said: Mutex<String>,
    /// How often in a row the remote's branch has moved under a pull request.
    overtaken: Mutex<u32>,
    method: OnceCell<Method>,
}

impl App {
    /// The branch of `place`, for whoever lands or closes work on it.
    pub(crate) fn checkpoints(&self, place: &Arc<Workplace>) -> Arc<dyn Checkpoints> {
        let publisher = self.publisher(place);
        if place.settings.remote.is_some() || publisher.uses_pull_requests() {
            Arc::new(publisher)
        } else {
            place.clone()
        }
    }

    pub(crate) fn publisher(&self, place: &Arc<Workplace>) -> Publisher {
        let (said, overtaken, method) = Default::default();
        Publisher { app: self.clone(), place: place.clone(), said, overtaken, method }
    }
}

impl Site {
    fn unpushed_file(&self) -> PathBuf {
        self.state.join("unpushed")
    }

    /// Why the latest push failed, if it did.
    pub(crate) fn unpushed(&self) -> Option<String> {
        let has_remote = || self.manifest().is_ok_and(|it| it.remote.is_some());
        std::fs::read_to_string(self.unpushed_file()).ok().filter(|_| has_remote())
    }
}

fn not_pushed(fault: &Fault) -> String {
    format!("The work is committed here, but not pushed. {fault}")
}

impl Publisher {
    async fn method(&self, gh: &Gh) -> Result<Method, Fault> {
        self.method.get_or_try_init(|| gh.merge_method()).await.copied()
    }

    pub(crate) fn uses_pull_requests(&self) -> bool {
        self.place.settings.integration == Some(Integration::PullRequest)
    }

    /// Backs the branch up. A failure loses nothing, so it is said and holds nothing up.
    pub(crate) async fn try_back_up(&self) {
        match self.back_up().await {
            Ok(None) => {}
            Ok(Some(_)) => self.complain(String::new()),
            Err(fault) => self.complain(not_pushed(&fault)),
        }
    }

    /// Brings the branch's tip to the approved remote, if there is one, and says where that holds
    /// it, as read back from there. A failure is kept until a later push works.
    pub(crate) async fn back_up(&self) -> Result<Option<String>, Fault> {
        let (pushed, file) = (self.push_tip().await, self.place.site.unpushed_file());
        // The note must not hide how the push went.
        let _ = match &pushed {
            Ok(_) => remove(&file),
            Err(fault) => write_state(&file, &not_pushed(fault)),
        };
        pushed
    }

    fn complain(&self, text: String) {
        if let Ok(mut said) = self.said.lock()
            && std::mem::replace(&mut *said, text.clone()) != text
            && !text.is_empty()
        {
            self.app.notice(text);
        }
    }
}

#[async_trait]
impl Checkpoints for Publisher {
    fn branch(&self) -> &str {
        self.place.branch()
    }

    async fn tip(&self) -> Result<Sha, Fault> {
        self.place.tip().await
    }

    async fn reconcile(&self) -> Result<(), Fault> {
        if self.uses_pull_requests() {
            // Work that could not be merged is not worth paying for.
            let (remote, gh) = self.forge().await?;
            self.method(&gh).await?;
            // If this fails, the next landing says why.
            let _ = self.catch_up(&remote).await;
        } else if let Err(fault) = self.approved().await {
            self.complain(fault.to_string());
        }
        self.place.reconcile().await
    }

    async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String, Fault> {
        self.place.diff(base, candidate).await
    }

    async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Moved, Fault> {
        self.place.rebase(base, candidate, onto).await
    }

    async fn find(&self, round: &Id) -> Result<Option<Sha>, Fault> {
        if self.uses_pull_requests() {
            self.follow(&self.forge().await?.0).await?;
        }
        self.place.find(round).await
    }

    async fn land(&self, delivery: &Delivery) -> Result<Delivered, Fault> {
        if self.uses_pull_requests() {
            return self.land_through_pull_request(delivery).await;
        }
        let delivered = self.place.land(delivery).await?;
        if matches!(delivered, Delivered::At(_)) {
            self.try_back_up().await;
        }
        Ok(delivered)
    }

    async fn offer(&self, delivery: &Delivery) -> Result<Option<String>, Fault> {
        if self.uses_pull_requests() { self.offer_for_review(delivery).await } else { Ok(None) }
    }

    fn warning(&self) -> Option<String> {
        self.place.site.unpushed()
    }

    async fn park(&self, delivery: &Delivery) -> Result<String, Fault> {
        self.place.park(delivery).await
    }

    async fn keep(&self, name: &str, work: &Sha) -> Result<String, Fault> {
        self.place.keep(name, work).await
    }

    async fn close(&self, message: &str) -> Result<(), Fault> {
        let closed = self.place.close(message).await;
        self.try_back_up().await;
        closed
    }
}
