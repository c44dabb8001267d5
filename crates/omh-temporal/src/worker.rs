//! A process that takes attempts and checks from the server.

use std::time::Duration;

use futures_util::future::try_join_all;
use omh_core::Fault;
use omh_core::text::count;
use omh_engine::Engine;
use omh_workspace::{Remote, Workspace};
use tokio::time::sleep;

use crate::job::Queues;
use crate::presence::Member;
use crate::server::{Server, is_final};
use crate::taken::{Parts, work_on};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How long a worker that is told to stop may take to give its jobs back.
const STOP_PATIENCE: Duration = Duration::from_secs(10);

/// Takes the attempts and checks of one project's runs.
pub struct Worker {
    parts: Parts,
    member: Member,
    queues: Queues,
}

impl Worker {
    /// A worker with the agents, the budget and the number of jobs of `engine`, and the slots and the
    /// confinement of `workspace`. Code comes and goes through `remote`.
    pub async fn new(
        server: Server,
        engine: Engine,
        workspace: Workspace,
        remote: Remote,
    ) -> Result<Self, Fault> {
        let (member, queues) =
            (Member::of(&workspace, engine.policy.jobs), Queues::of(&remote).await?);
        let (name, coordinator) = (member.name.clone(), Default::default());
        Ok(Self {
            parts: Parts { server, engine, workspace, remote, name, coordinator },
            member,
            queues,
        })
    }

    /// What runs call it.
    pub fn name(&self) -> &str {
        &self.member.name
    }

    /// Works until the engine's controls say stop, and gives the number of jobs that it took.
    pub async fn serve(&self) -> Result<usize, Fault> {
        let (Parts { server, remote, .. }, jobs) = (&self.parts, self.member.jobs);
        self.parts.notice(format!(
            "The worker {} takes {} at a time, and as many checks, from {}. Code moves through {}.",
            self.name(),
            count(jobs, "attempt"),
            server.address,
            remote.addresses().join(" and ")
        ));
        let queues =
            [&self.queues.attempts, &self.queues.checks].into_iter().flat_map(|it| vec![it; jobs]);
        let seats = try_join_all(queues.zip(1..).map(|(queue, seat)| self.take_jobs(queue, seat)));
        tokio::select! {
            taken = seats => Ok(taken?.into_iter().sum()),
            never = server.announce(&self.queues.presence, &self.member) => never,
            never = self.watch_for_runs() => never,
            () = async { self.stopped().await; sleep(STOP_PATIENCE).await } => {
                Err(Fault::new("The worker's jobs could not be given back.", "Other workers take them."))
            }
        }
    }

    async fn take_jobs(&self, queue: &str, seat: usize) -> Result<usize, Fault> {
        let (server, mut count) = (&self.parts.server, 0);
        loop {
            let taken = tokio::select! {
                biased;
                () = self.stopped() => return Ok(count),
                taken = server.take(queue, self.name()) => taken,
            };
            match taken {
                Ok(None) => {}
                Ok(Some(taken)) => {
                    count += 1;
                    Box::pin(work_on(&self.parts, seat, &taken)).await;
                }
                Err(status) if is_final(&status) => return Err(server.fault(&status)),
                Err(_) => sleep(LOOK_EVERY).await,
            }
        }
    }

    async fn watch_for_runs(&self) -> ! {
        let (server, mut is_cut_off) = (&self.parts.server, false);
        loop {
            let members = server.members(&self.queues.presence).await;
            match (&members, std::mem::replace(&mut is_cut_off, members.is_err())) {
                (Err(status), false) => {
                    self.parts.notice(format!("{} The worker waits.", server.fault(status).cause))
                }
                (Ok(_), true) => self.parts.notice("The server is back."),
                _ => {}
            }
            if members.is_ok_and(|all| all.iter().any(|it| it.jobs == 0)) {
                self.parts.coordinator.note();
            }
            sleep(LOOK_EVERY).await;
        }
    }

    async fn stopped(&self) {
        while !self.parts.is_stopped() {
            sleep(LOOK_EVERY / 10).await;
        }
    }
}
