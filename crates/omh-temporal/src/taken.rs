//! A worker's side of one job, from taking it to giving it back.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use omh_core::{Fault, Sha};
use omh_engine::{AttemptHandle, Engine, JobParts};
use omh_workspace::disk::digest;
use omh_workspace::{Remote, Workspace};
use tokio::time::{Instant, sleep};

use crate::activities::{Taken, decode};
use crate::dispatch::persist;
use crate::job::{self, Beat, Done, Order, Outcome, Reply, Ticket, Work, order_of, result_of};
use crate::presence::LastSeen;
use crate::server::{Server, is_final, is_void};

const BEAT_EVERY: Duration = Duration::from_secs(1);
const LOOK: Duration = Duration::from_millis(100);
/// For how many of its timeouts a job goes on with no run there that could stop it.
const TIMEOUTS_ALONE: u32 = 15;

/// What a worker's jobs share.
pub(crate) struct Parts {
    pub(crate) server: Server,
    pub(crate) engine: Engine,
    pub(crate) workspace: Workspace,
    pub(crate) remote: Remote,
    pub(crate) name: String,
    /// When a run of the project was last seen.
    pub(crate) coordinator: LastSeen,
}

impl Parts {
    pub(crate) fn is_stopped(&self) -> bool {
        self.engine.controls.signal() == omh_engine::Signal::Stop
    }

    pub(crate) fn notice(&self, text: impl Into<String>) {
        self.workspace.checkout.notice(text);
    }
}

struct Job<'a> {
    parts: &'a Parts,
    seat: usize,
    taken: &'a Taken,
    ticket: Ticket,
    /// What the workers before this one have said.
    earlier: Beat,
    handle: Arc<AttemptHandle>,
    is_heard: AtomicBool,
    refusal: OnceLock<Fault>,
}

/// Does the job that was `taken`, in the slots of `seat`.
pub(crate) async fn work_on(parts: &Parts, seat: usize, taken: &Taken) {
    let Some(ticket) = decode(taken.input.as_ref()) else {
        let _ = parts.server.fail(taken, "The worker's omh cannot read the job.".into()).await;
        return;
    };
    let earlier = decode(taken.heartbeat_details.as_ref()).unwrap_or_default();
    let job = Job {
        parts,
        seat,
        taken,
        ticket,
        earlier,
        handle: Arc::default(),
        is_heard: true.into(),
        refusal: OnceLock::new(),
    };
    tokio::select! {
        biased;
        _ = job.keep_in_touch() => {}
        () = job.work() => {}
    }
    // It would take the same job again at once.
    let start = Instant::now();
    while job.avoids_this_worker() && start.elapsed() < job.ticket.timeout && !parts.is_stopped() {
        sleep(LOOK).await;
    }
}

impl Job<'_> {
    fn beat(&self) -> Beat {
        let mut beat = Beat { progress: self.handle.progress().clone(), ..self.earlier.clone() };
        beat.refusal = self.refusal.get().cloned();
        if beat.progress.agent.is_some() {
            beat.spent.insert(self.taken.attempt, beat.progress.usage);
        }
        beat
    }

    fn avoids_this_worker(&self) -> bool {
        self.ticket.avoids.contains(&self.parts.name)
    }

    fn patience(&self) -> Duration {
        TIMEOUTS_ALONE * self.ticket.timeout
    }

    /// Ends the work once it is called back, has gone to another worker, or is beyond any run's reach.
    async fn keep_in_touch(&self) -> ! {
        let beat = async {
            loop {
                let said = self.parts.server.heartbeat(self.taken, &self.beat()).await;
                self.is_heard.store(said.is_ok(), Relaxed);
                if said.unwrap_or_else(|it| is_void(&it)) {
                    self.handle.cancel();
                }
                sleep(BEAT_EVERY).await;
            }
        };
        let watch = async {
            let start = Instant::now();
            loop {
                let alone = self.parts.coordinator.elapsed().unwrap_or(Duration::MAX);
                // A run that has only just started may not be on the last list.
                if self.parts.is_stopped()
                    || alone > self.patience() && start.elapsed() > 3 * BEAT_EVERY
                {
                    self.handle.cancel();
                }
                sleep(LOOK).await;
            }
        };
        tokio::select! { never = beat => never, never = watch => never }
    }

    async fn work(&self) {
        let Parts { server, remote, .. } = self.parts;
        let reply = match self.reply().await {
            Ok(reply) => reply,
            Err(fault) => {
                self.parts.notice(format!("A job is left to other workers. {fault}"));
                let _ = server.fail(self.taken, fault.cause).await;
                return;
            }
        };
        let posted = reply.clone().ok().flatten().map(|it| it.0);
        let (done, start) =
            (Done { worker: self.parts.name.clone(), reply, beat: self.beat() }, Instant::now());
        loop {
            match server.complete(self.taken, &done).await {
                Ok(()) => return,
                Err(status) if is_void(&status) || is_final(&status) => break,
                Err(_) if self.parts.is_stopped() || start.elapsed() > self.patience() => return,
                Err(_) => sleep(BEAT_EVERY).await,
            }
        }
        // The run may still want it for as long as its order is there.
        let order = remote.find_message(&order_of(&self.ticket.name)).await;
        if let Some(posted) = posted.filter(|_| matches!(order, Ok(None))) {
            let _ = remote.delete_messages(&[posted]).await;
        }
    }

    /// Where the reply is. The outer error is one that another worker may not meet, and has cost nothing.
    async fn reply(&self) -> Result<Result<Option<(String, Sha)>, Fault>, Fault> {
        if self.avoids_this_worker() {
            return Ok(Ok(None));
        }
        let (Parts { remote, workspace, .. }, name) = (self.parts, &self.ticket.name);
        let (message, result) = (order_of(name), result_of(name));
        let body = persist(|| remote.read_message(&message, &self.ticket.order)).await?;
        // So that the next fetch brings only what is new.
        let kept = format!("worker/{}-{}", digest(self.parts.name.as_bytes()), self.seat);
        let _ = workspace.checkout.repo.keep(&kept, &self.ticket.order).await;
        let Order { settings, work } = job::decode(&body)?;
        if matches!(work, Work::Attempt(_))
            && let Some(commit) = remote.find_message(&result).await?
        {
            return Ok(Ok(Some((result, commit))));
        }
        for commit in work.commits() {
            remote.fetch_large_files(&commit).await?;
        }
        let (title, workspace) = (work.title(), workspace.for_job(settings).await?);
        self.parts.notice(format!("Took {title}."));
        let Some(outcome) = self.outcome(work, &workspace).await else { return Ok(Ok(None)) };
        if let Some(fault) = outcome.fault() {
            self.parts.notice(fault.to_string());
        }
        let reply = Reply { worker: self.parts.name.clone(), start: self.taken.attempt, outcome };
        let posted = self.post(&reply).await;
        self.parts.notice(match &posted {
            Ok(_) => format!("Gave back {title}."),
            Err(fault) => format!("Cannot give back {title}. {fault}"),
        });
        if posted.is_ok() && reply.is_finished_attempt() {
            let _ = self.parts.engine.clear_seat(self.seat);
        }
        Ok(posted.map(Some))
    }

    async fn outcome(&self, work: Work, workspace: &Workspace) -> Option<Outcome> {
        let (engine, seat) = (&self.parts.engine, self.seat);
        let cancelled = async {
            while !self.handle.is_cancelled() {
                sleep(LOOK).await;
            }
        };
        match work {
            Work::Check(order) => tokio::select! {
                checked = workspace.carry_out(seat, *order) => {
                    Some(Outcome::Check(engine.paths.hide(checked.map(Box::new), &["command", "subject"])))
                }
                () = cancelled => None,
            },
            Work::Attempt(mut order) => {
                // Nothing is paid for that no run is there to stop.
                let is_watched =
                    || self.parts.coordinator.elapsed().is_some_and(|it| it < self.patience());
                while !is_watched() && !self.handle.is_cancelled() {
                    sleep(LOOK).await;
                }
                let given = order.budget.after(&self.earlier.total());
                order.budget = given.within(&engine.budget);
                let parts =
                    JobParts::new(Arc::new(workspace.slots(seat)), workspace.verifier(seat));
                let mut served = engine.serve((seat, parts), &order, self.handle.clone()).await;
                if served.is_out_of_budget() && order.budget.cost_usd != given.cost_usd {
                    let cause = "The attempt has reached this worker's own limit.";
                    served.set_fault(Some(Fault::new(
                        cause,
                        "Give `omh worker` a higher --max-cost.",
                    )));
                }
                Some(Outcome::Attempt(Box::new(served)))
            }
        }
    }

    /// Pushes `reply`. It was paid for, so this goes on for as long as a link may be down.
    async fn post(&self, reply: &Reply) -> Result<(String, Sha), Fault> {
        let (remote, name, is_result) =
            (&self.parts.remote, &self.ticket.name, reply.is_finished_attempt());
        let message =
            if is_result { result_of(name) } else { format!("{name}/reply-{}", reply.start) };
        let (body, commits, mut since) = (job::encode(reply), reply.commits(), Instant::now());
        loop {
            let error = match remote.post(&message, &body, &commits, !is_result).await {
                Ok(commit) => return Ok((message, commit)),
                Err(error) => error,
            };
            if is_result && let Ok(Some(first)) = remote.find_message(&message).await {
                return Ok((message, first));
            }
            let cure = "See that the remote takes this worker's pushes to refs/omh/, and the files in them.";
            let fault = Fault::new(Fault::from(error).cause, cure);
            if self.refusal.set(fault.clone()).is_ok() {
                self.parts.notice(format!("The worker keeps trying to push a result. {fault}"));
            }
            if is_result && !self.is_heard.load(Relaxed) {
                since = Instant::now();
            }
            if self.parts.is_stopped() || since.elapsed() > self.patience() {
                return Err(fault);
            }
            sleep(2 * BEAT_EVERY).await;
        }
    }
}
