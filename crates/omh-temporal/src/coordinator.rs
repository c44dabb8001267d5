//! A run's workers, as the engine sees them.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use omh_core::{Event, Fault, Role, Usage, WorkerStatus};
use omh_engine::{AttemptHandle, AttemptOrder, Position, Served, WorkerServer, Workers};
use omh_workspace::disk::digest;
use omh_workspace::{CheckOrder, Checked, Remote, RemoteGate, Workspace};
use tokio::time::{Instant, sleep, timeout};

use crate::dispatch::{Dispatcher, Ended};
use crate::job::{Outcome, Queues, Work, order_of, result_of};
use crate::presence::Member;
use crate::server::Server;

const USUAL_TIMEOUT: Duration = Duration::from_secs(20);
/// A worker speaks once a second, so a shorter timeout would lose every job.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(500);
const TIDY_EVERY: Duration = Duration::from_secs(2);
/// How long the end of a run waits for the server and the remote.
const TIDY_PATIENCE: Duration = Duration::from_secs(3);

struct Coordinator {
    dispatcher: Dispatcher,
    member: Member,
    /// The start of the names of this checkout's jobs.
    folder: String,
    capacity: AtomicUsize,
    leftovers: Mutex<Leftovers>,
}

#[derive(Default)]
struct Leftovers {
    /// Jobs to call off.
    jobs: BTreeSet<String>,
    /// Messages to delete.
    messages: Vec<String>,
}

#[async_trait]
impl WorkerServer for Server {
    fn address(&self) -> &str {
        &self.address
    }

    async fn workers(
        &self,
        workspace: &Workspace,
        remote: Remote,
    ) -> Result<Arc<dyn Workers>, Fault> {
        let (member, queues) = (Member::of(workspace, 0), Queues::of(&remote).await?);
        let timeout = workspace.tools().settings.timeouts.worker.map_or(USUAL_TIMEOUT, Into::into);
        let (server, workspace, timeout) =
            (self.clone(), workspace.clone(), timeout.max(SHORTEST_TIMEOUT));
        let coordinator = Coordinator {
            dispatcher: Dispatcher {
                server,
                queues,
                workspace,
                remote,
                timeout,
                state: Mutex::default(),
            },
            folder: format!("jobs/{}/", digest(member.name.as_bytes())),
            member,
            capacity: AtomicUsize::default(),
            leftovers: Mutex::default(),
        };
        coordinator.find_leftovers().await?;
        Ok(Arc::new(coordinator))
    }
}

impl Coordinator {
    fn leftovers(&self) -> MutexGuard<'_, Leftovers> {
        self.leftovers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a killed run has left, apart from the attempts of its rounds in flight.
    async fn find_leftovers(&self) -> Result<(), Fault> {
        let positions = Position::read_all(self.dispatcher.workspace.store())?;
        let in_flight: Vec<_> =
            positions.iter().filter_map(Position::round).map(|it| it.0.as_str()).collect();
        for message in self.dispatcher.remote.messages(&self.folder).await? {
            if !in_flight.iter().any(|round| message.contains(round)) {
                let mut leftovers = self.leftovers();
                leftovers.jobs.extend(message.rsplit_once('/').map(|it| it.0.to_owned()));
                leftovers.messages.push(message);
            }
        }
        Ok(())
    }

    fn let_go(&self, name: &str) {
        let mut state = self.dispatcher.state();
        state.running.remove(name);
        let messages =
            [order_of(name), result_of(name)].into_iter().chain(state.replies.remove(name));
        self.leftovers().messages.extend(messages.collect::<BTreeSet<_>>());
    }

    /// What this does not get done, the next run finds.
    async fn tidy(&self) {
        let jobs = self.leftovers().jobs.clone();
        join_all(jobs.iter().map(|it| self.dispatcher.server.cancel(it))).await;
        let messages = self.leftovers().messages.clone();
        let _ = self.dispatcher.remote.delete_messages(&messages).await;
        let mut leftovers = self.leftovers();
        leftovers.jobs.retain(|it| !jobs.contains(it));
        leftovers.messages.drain(..messages.len());
    }

    /// Keeps the list of workers up to date, and says when there is none.
    async fn watch_workers(&self) -> ! {
        let Dispatcher { server, queues, workspace, .. } = &self.dispatcher;
        let (mut shown, mut is_said) = (Vec::new(), false);
        loop {
            let members = server.members(&queues.presence).await;
            let workers = self.statuses(members.as_deref().unwrap_or_default());
            self.capacity
                .fetch_max(workers.iter().map(|it| it.jobs.min(1000)).sum(), Ordering::Relaxed);
            self.dispatcher.state().unfit.present =
                workers.iter().map(|it| it.name.clone()).collect();
            let alone = {
                let alone = &mut self.dispatcher.state().alone;
                let since = alone.as_ref().map_or_else(Instant::now, |it| it.0);
                let why = members.err().map_or_else(|| self.no_worker(), |it| server.fault(&it));
                *alone = workers.is_empty().then_some((since, why));
                alone.clone()
            };
            match alone {
                Some((since, why)) if since.elapsed() > 4 * LOOK_EVERY && !is_said => {
                    workspace.checkout.notice(format!("{} The run waits. {}", why.cause, why.cure));
                    is_said = true;
                }
                alone => is_said &= alone.is_some(),
            }
            if workers != shown {
                shown.clone_from(&workers);
                (workspace.checkout.observer)(&Event::Workers { workers }, None);
            }
            sleep(LOOK_EVERY).await;
        }
    }

    fn statuses(&self, members: &[Member]) -> Vec<WorkerStatus> {
        let state = self.dispatcher.state();
        let status = |member: &Member| {
            let mut status = WorkerStatus::default();
            (status.name, status.jobs) = (member.name.clone(), member.jobs);
            let its = state.running.values().filter(|it| it.0 == member.name);
            status.doing = its.map(|it| it.1.clone()).collect();
            status
        };
        members.iter().filter(|it| it.jobs > 0).map(status).collect()
    }

    fn no_worker(&self) -> Fault {
        let address = &self.dispatcher.server.address;
        Fault::new(
            format!("No worker of this project is at {address}."),
            format!("Start `omh worker --temporal {address}` in a clone of its remote."),
        )
    }
}

/// A job of checks, which is called off if its caller stops waiting.
struct Awaited<'a> {
    coordinator: &'a Coordinator,
    name: String,
    has_ended: bool,
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.coordinator.leftovers().jobs.extend((!self.has_ended).then(|| self.name.clone()));
        self.coordinator.let_go(&self.name);
    }
}

#[async_trait]
impl RemoteGate for Coordinator {
    async fn check(&self, order: CheckOrder) -> Result<Checked, Fault> {
        self.dispatcher.workspace.checkout.announce(format!("a worker runs the {}", order.title()));
        loop {
            let name = format!("{}check-{:016x}", self.folder, fastrand::u64(..));
            let mut job = Awaited { coordinator: self, name, has_ended: false };
            let (work, handle) = (Work::Check(Box::new(order.clone())), AttemptHandle::default());
            let Ended { reply, fault, .. } = self.dispatcher.run(&job.name, work, &handle).await?;
            job.has_ended = true;
            fault.map_or(Ok(()), Err)?;
            if let Some(Outcome::Check(Ok(checked))) = reply.map(|it| it.outcome) {
                return Ok(*checked);
            }
        }
    }
}

#[async_trait]
impl Workers for Coordinator {
    fn capacity(&self) -> usize {
        self.capacity.load(Ordering::Relaxed)
    }

    async fn attempt(&self, order: &AttemptOrder, handle: &AttemptHandle) -> Result<Served, Fault> {
        let (name, work) =
            (format!("{}{}", self.folder, order.id), Work::Attempt(Box::new(order.clone())));
        let Ended { reply, mut beat, fault, .. } = self.dispatcher.run(&name, work, handle).await?;
        let mut served = Served::default();
        if let Some(reply) = reply {
            for commit in reply.commits() {
                self.dispatcher.remote.fetch_large_files(&commit).await?;
            }
            if let Outcome::Attempt(own) = reply.outcome {
                served = *own;
                served.by(&reply.worker);
                beat.spent.remove(&reply.start);
            }
        }
        served.set_fault(fault);
        // Workers that were lost may have spent more than they last said.
        if !beat.spent.is_empty() {
            let mut lost: Usage = beat.total();
            lost.incomplete = true;
            omh_core::add_spending(&mut served.returned.spending, &[(Role::Executor, lost)].into());
        }
        Ok(served)
    }

    fn release(&self, id: &str) {
        self.let_go(&format!("{}{id}", self.folder));
    }

    async fn call_back(&self) -> Result<(), Fault> {
        let Dispatcher { server, remote, .. } = &self.dispatcher;
        for message in remote.messages(&self.folder).await? {
            // One that has ended cannot be called back.
            let _ = server.cancel(message.rsplit_once('/').unwrap_or_default().0).await;
        }
        Ok(())
    }

    async fn attend(&self) {
        let Dispatcher { server, queues, .. } = &self.dispatcher;
        let tidy = async {
            loop {
                self.tidy().await;
                sleep(TIDY_EVERY).await;
            }
        };
        tokio::select! {
            _ = server.announce(&queues.presence, &self.member) => {}
            _ = self.watch_workers() => {}
            () = tidy => {}
        }
    }

    async fn close(&self) {
        let _ = timeout(TIDY_PATIENCE, self.tidy()).await;
    }
}
