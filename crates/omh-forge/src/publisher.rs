//! A branch whose commits also reach a remote.

use omh_workspace::TaskClaim;
use std::sync::Mutex;

use async_trait::async_trait;
use omh_core::{Fault, Id, Integration, Sha};
use omh_git::Remote;
use omh_workspace::{Checkpoints, Delivered, Delivery, Moved, STATE_BRANCH, Workspace};

use crate::remotes::{FOR_PULL_REQUESTS, approved_remote};

/// A workspace's branch, whose commits also reach the remote that the settings name.
pub struct Publisher {
    pub(crate) workspace: Workspace,

    /// The latest complaint, which is not made again at every checkpoint.
    said: Mutex<String>,
    /// The tips of the branch and the state when both were last pushed.
    pushed: Mutex<[Option<Sha>; 2]>,
}

fn not_pushed(fault: &Fault) -> String {
    format!("The work is committed here, but not pushed. {fault}")
}

impl Publisher {
    /// A publisher that looks for the approval each time, so that a new one counts at once.
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, said: Mutex::default(), pushed: Mutex::default() }
    }

    /// Whether work lands by way of pull requests.
    pub fn uses_pull_requests(&self) -> bool {
        self.workspace.tools().settings.integration == Some(Integration::PullRequest)
    }

    /// Backs the branch up. A failure loses nothing, so it is said and holds nothing up.
    pub async fn try_back_up(&self) {
        match self.back_up().await {
            Ok(None) => {}
            Ok(Some(_)) => self.complain(String::new()),
            Err(fault) => self.complain(not_pushed(&fault)),
        }
    }

    /// Brings the branch's tip and the state to the approved remote, if there is one, and says
    /// where that holds the tip, as read back from there. A failure is kept until a push works.
    pub async fn back_up(&self) -> Result<Option<String>, Fault> {
        let pushed = self.push_both().await;
        // The note must not hide how the push went.
        let _ =
            self.workspace.checkout.set_unpushed(pushed.as_ref().err().map(not_pushed).as_deref());
        if let (Ok(Some(_)), Ok(tips)) = (&pushed, self.tips().await) {
            self.pushed.lock().into_iter().for_each(|mut it| it.clone_from(&tips));
        }
        pushed
    }

    pub(crate) async fn approved(&self) -> Result<Result<Remote, String>, Fault> {
        approved_remote(&self.workspace.checkout, &self.workspace.tools().settings).await
    }

    /// The remote, without which no pull request can be made.
    pub async fn require_remote(&self) -> Result<Remote, Fault> {
        self.approved().await?.map_err(|cure| Fault::new(FOR_PULL_REQUESTS, cure))
    }

    async fn tips(&self) -> Result<[Option<Sha>; 2], Fault> {
        let repo = &self.workspace.checkout.repo;
        Ok([repo.tip(self.workspace.name()).await?, repo.tip(STATE_BRANCH).await?])
    }

    fn complain(&self, text: String) {
        if let Ok(mut said) = self.said.lock()
            && std::mem::replace(&mut *said, text.clone()) != text
            && !text.is_empty()
        {
            self.workspace.checkout.notice(text);
        }
    }
}

#[async_trait]
impl Checkpoints for Publisher {
    fn branch(&self) -> &str {
        self.workspace.name()
    }

    async fn tip(&self) -> Result<Sha, Fault> {
        self.workspace.branch.tip().await
    }

    async fn ready(&self) -> Result<(), Fault> {
        self.workspace.branch.ready().await
    }

    async fn reconcile(&self) -> Result<(), Fault> {
        if let Err(fault) = self.approved().await {
            self.complain(fault.to_string());
        }
        self.workspace.branch.reconcile().await
    }

    async fn claim(&self, task: &Id) -> Result<Option<TaskClaim>, Fault> {
        self.workspace.branch.claim(task).await
    }

    async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String, Fault> {
        self.workspace.branch.diff(base, candidate).await
    }

    async fn rebase(&self, base: &Sha, candidate: &Sha, onto: &Sha) -> Result<Moved, Fault> {
        self.workspace.branch.rebase(base, candidate, onto).await
    }

    async fn find(&self, round: &Id) -> Result<Option<Sha>, Fault> {
        self.workspace.branch.find(round).await
    }

    async fn land(&self, delivery: &Delivery) -> Result<Delivered, Fault> {
        self.workspace.branch.land(delivery).await
    }

    fn warning(&self) -> Option<String> {
        self.workspace.checkout.unpushed()
    }

    async fn park(&self, delivery: &Delivery) -> Result<String, Fault> {
        self.workspace.branch.park(delivery).await
    }

    async fn keep(&self, name: &str, work: &Sha) -> Result<String, Fault> {
        self.workspace.branch.keep(name, work).await
    }

    async fn protect(&self, job: &str, work: Option<&Sha>) -> Result<(), Fault> {
        self.workspace.branch.protect(job, work).await
    }

    async fn save(&self) -> Result<(), Fault> {
        let (saved, tips) = (self.workspace.branch.save().await, self.tips().await?);
        if self.pushed.lock().is_ok_and(|it| *it != tips) {
            self.try_back_up().await;
        }
        saved
    }
}
