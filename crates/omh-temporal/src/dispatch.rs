//! A run's side of one job: sending it, following it and reading its reply.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use omh_core::Fault;
use omh_engine::AttemptHandle;
use omh_workspace::{Remote, Workspace};
use temporalio_common::protos::temporal::api::activity::v1::activity_execution_outcome::Value;
use temporalio_common::protos::temporal::api::enums::v1::{
    ActivityExecutionStatus, PendingActivityState,
};
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeActivityExecutionResponse;
use tokio::time::{Instant, sleep};

use crate::activities::{self, MOST_STARTS};
use crate::job::{self, Beat, Done, Kind, Order, Queues, Reply, Ticket, Work, order_of, result_of};
use crate::server::{Server, is_final, is_gone};
use crate::unfit::Unfit;

/// How often a failed push or fetch is tried, with growing waits.
const GIT_TRIES: u32 = 6;
/// For how many of a worker's timeouts a run waits with no worker there.
const TIMEOUTS_ALONE: u32 = 30;
/// For how many of them jobs avoid a worker that has failed.
const TIMEOUTS_UNFIT: u32 = 15;
const LOOK: Duration = Duration::from_millis(100);

/// What sends jobs.
pub(crate) struct Dispatcher {
    pub(crate) server: Server,
    pub(crate) queues: Queues,
    pub(crate) workspace: Workspace,
    pub(crate) remote: Remote,
    /// How long a worker may be silent.
    pub(crate) timeout: Duration,
    pub(crate) state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// The worker and the title of each job that is being worked on.
    pub(crate) running: BTreeMap<String, (String, String)>,
    /// Since when no worker has been seen, and why.
    pub(crate) alone: Option<(Instant, Fault)>,
    /// The messages of each job, besides its order and its result.
    pub(crate) replies: BTreeMap<String, String>,
    pub(crate) unfit: Unfit,
}

/// A job that has ended.
#[derive(Default)]
pub(crate) struct Ended {
    pub(crate) reply: Option<Reply>,
    pub(crate) beat: Beat,
    /// The worker that ended it, unless all have lost it.
    worker: Option<String>,
    /// Why it could not be done, unless another can be tried.
    pub(crate) fault: Option<Fault>,
}

impl Dispatcher {
    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends the job `name` unless the server has it, and waits for its end.
    pub(crate) async fn run(
        &self,
        name: &str,
        work: Work,
        handle: &AttemptHandle,
    ) -> Result<Ended, Fault> {
        let kind = work.kind();
        let closed = self.follow(name, work, handle).await;
        self.state().running.remove(name);
        let mut ended = match closed? {
            Some(closed) => self.read_end(name, closed).await?,
            None => Ended::default(),
        };
        // A worker may have finished that could not tell the server so.
        if kind == Kind::Attempt && !ended.reply.as_ref().is_some_and(Reply::is_finished_attempt) {
            let result = result_of(name);
            if let Some(commit) = persist(|| self.remote.find_message(&result)).await? {
                let body = self.remote.read_message(&result, &commit).await?;
                (ended.reply, ended.fault) = (Some(job::decode(&body)?), None);
            }
        }
        let fault = ended.fault.take().or_else(|| ended.reply.as_ref()?.outcome.fault());
        ended.fault = match (fault, &ended.worker) {
            (Some(it), Some(worker)) => {
                (!self.avoid(kind, worker, TIMEOUTS_UNFIT * self.timeout, &it.cause))
                    .then(|| Fault::new(format!("On {worker}: {}", it.cause), it.cure))
            }
            (fault, _) => fault,
        };
        Ok(ended)
    }

    /// Keeps jobs from `worker`, if another is there to take them.
    fn avoid(&self, kind: Kind, worker: &str, length: Duration, why: &str) -> bool {
        let has_other = self.state().unfit.add(kind, worker, length);
        if has_other {
            self.workspace
                .checkout
                .notice(format!("Other workers take the jobs of {worker} for now. {why}"));
        }
        has_other
    }

    async fn follow(
        &self,
        name: &str,
        work: Work,
        handle: &AttemptHandle,
    ) -> Result<Option<DescribeActivityExecutionResponse>, Fault> {
        let order = Order { settings: self.workspace.job_settings(), work };
        let (mut ticket, mut token, mut is_called_back) = (None, Default::default(), false);
        let mut refusal = None;
        loop {
            if let Some((since, fault)) = &self.state().alone
                && since.elapsed() > TIMEOUTS_ALONE * self.timeout
            {
                return Err(fault.clone());
            }
            if handle.is_cancelled() && !is_called_back {
                is_called_back = self.server.cancel(name).await.is_ok();
            }
            let was_cancelled = handle.is_cancelled();
            let cancelled = async {
                while was_cancelled || !handle.is_cancelled() {
                    sleep(LOOK).await;
                }
            };
            let described = tokio::select! {
                described = self.server.describe(name, std::mem::take(&mut token)) => described,
                () = cancelled => continue,
            };
            let failure = match described {
                Ok(described) if is_closed(&described) => return Ok(Some(described)),
                Ok(described) => {
                    let now = self.note_progress(name, &order.work, &described, handle);
                    match now.clone() {
                        // It stays with its worker, where the next run finds it.
                        Some(fault) if was_cancelled => return Err(fault),
                        Some(fault) if refusal.is_none() => {
                            self.workspace.checkout.notice(fault.to_string())
                        }
                        _ => {}
                    }
                    refusal = now;
                    token = (described.run_id, described.long_poll_token);
                    continue;
                }
                Err(status) if is_gone(&status) && was_cancelled => return Ok(None),
                // It is new, or the server has lost its data.
                Err(status) if is_gone(&status) => self.send(name, &order, &mut ticket).await?,
                Err(status) => Some(status),
            };
            match failure {
                Some(status) if is_final(&status) => return Err(self.server.fault(&status)),
                Some(_) => sleep(5 * LOOK).await,
                None => {}
            }
        }
    }

    /// Pushes the order, once, and queues its ticket. Gives the server's refusal, if there is one.
    async fn send(
        &self,
        name: &str,
        order: &Order,
        ticket: &mut Option<Ticket>,
    ) -> Result<Option<temporalio_client::tonic::Status>, Fault> {
        let kind = order.work.kind();
        let ticket = match ticket {
            Some(ticket) => ticket,
            None => {
                let (message, body, commits) =
                    (order_of(name), job::encode(order), order.work.commits());
                let order = persist(|| self.remote.post(&message, &body, &commits, true)).await?;
                let avoids = self.state().unfit.avoided(kind);
                ticket.insert(Ticket { name: name.into(), order, timeout: self.timeout, avoids })
            }
        };
        let queue = match kind {
            Kind::Attempt => &self.queues.attempts,
            Kind::Check => &self.queues.checks,
        };
        Ok(self.server.start(queue, ticket).await.err())
    }

    /// Gives the reason why the job's worker cannot push its reply, if there is one.
    fn note_progress(
        &self,
        name: &str,
        work: &Work,
        described: &DescribeActivityExecutionResponse,
        handle: &AttemptHandle,
    ) -> Option<Fault> {
        let info = described.info.as_ref()?;
        let worker = &info.last_worker_identity;
        let beat: Beat = activities::decode(info.heartbeat_details.as_ref()).unwrap_or_default();
        let mut progress = beat.progress.clone();
        progress.usage = beat.total();
        progress.agent.iter_mut().for_each(|it| it.1 += &format!(", on {worker}"));
        *handle.progress() = progress;
        if info.run_state() != PendingActivityState::Scheduled {
            self.state().running.insert(name.into(), (worker.clone(), work.title()));
            let wait = beat.progress.waits_until.map(|it| it.duration_since(Timestamp::now()));
            if let Some(wait) =
                wait.and_then(|it| it.try_into().ok()).filter(|it| *it > self.timeout)
                && !handle.is_cancelled()
                && self.avoid(Kind::Attempt, worker, wait, "Its agent is rate-limited or down.")
            {
                handle.cancel();
            }
            let cause = |it: &Fault| {
                format!("{worker} keeps trying to give back {}. {}", work.title(), it.cause)
            };
            return beat.refusal.map(|it| Fault::new(cause(&it), it.cure));
        }
        let lost = self.state().running.remove(name);
        if let Some((worker, title)) = lost {
            let why = info.last_failure.as_ref().map_or("", |it| &it.message);
            self.workspace.checkout.notice(format!(
                "The worker {worker} has lost {title}, which waits for the next. {why}"
            ));
        }
        None
    }

    async fn read_end(
        &self,
        name: &str,
        closed: DescribeActivityExecutionResponse,
    ) -> Result<Ended, Fault> {
        let (info, mut ended) = (closed.info.unwrap_or_default(), Ended::default());
        ended.beat = activities::decode(info.heartbeat_details.as_ref()).unwrap_or_default();

        let lost = |why: &str| {
            let cause = format!("No worker could finish a job: {why}");
            Fault::new(cause, "See what the workers print. Then `omh run` goes on.")
        };
        match closed.outcome.and_then(|it| it.value) {
            Some(Value::Result(payloads)) => {
                let done: Done = activities::decode(Some(&payloads))
                    .ok_or_else(|| lost("its answer cannot be read."))?;
                (ended.worker, ended.beat) = (Some(done.worker), done.beat);
                match done.reply {
                    Ok(Some((message, commit))) if message.starts_with(&format!("{name}/")) => {
                        let body = persist(|| self.remote.read_message(&message, &commit)).await?;
                        self.state().replies.insert(name.into(), message);
                        ended.reply = Some(job::decode(&body)?);
                    }
                    Ok(_) => {}
                    Err(fault) => ended.fault = Some(fault),
                }
            }
            Some(Value::Failure(failure)) if info.attempt >= MOST_STARTS => {
                ended.fault = Some(lost(&failure.message))
            }
            _ => {}
        }
        Ok(ended)
    }
}

fn is_closed(described: &DescribeActivityExecutionResponse) -> bool {
    described.info.as_ref().is_some_and(|it| it.status() != ActivityExecutionStatus::Running)
}

/// Does `step`, and again after a failure, which may be the network's.
pub(crate) async fn persist<T, E: Into<Fault>, F: Future<Output = Result<T, E>>>(
    step: impl Fn() -> F,
) -> Result<T, Fault> {
    for tried in 1..GIT_TRIES {
        if let Ok(done) = step().await {
            return Ok(done);
        }
        sleep(Duration::from_millis(250 << tried)).await;
    }
    step().await.map_err(Into::into)
}
