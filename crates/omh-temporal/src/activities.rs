//! The server's calls for standalone activities.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use temporalio_client::tonic::Status;
use temporalio_common::protos::coresdk::AsJsonPayloadExt;
use temporalio_common::protos::temporal::api::common::v1::{ActivityType, Payloads, RetryPolicy};
use temporalio_common::protos::temporal::api::enums::v1::{
    ActivityIdConflictPolicy, ActivityIdReusePolicy,
};
use temporalio_common::protos::temporal::api::failure::v1::Failure;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeActivityExecutionRequest, DescribeActivityExecutionResponse,
    PollActivityTaskQueueRequest, PollActivityTaskQueueResponse,
    RecordActivityTaskHeartbeatRequest, RequestCancelActivityExecutionRequest,
    RespondActivityTaskCompletedRequest, RespondActivityTaskFailedRequest,
    StartActivityExecutionRequest,
};

use crate::job::{Beat, Done, Ticket};
use crate::server::{LONG, QUICK, Server};

/// How many workers may lose one job before it fails.
pub(crate) const MOST_STARTS: i32 = 8;
/// A job's own limits end it long before this.
const LONGEST_JOB: Duration = Duration::from_hours(7 * 24);

/// A job that a worker has taken.
pub(crate) type Taken = PollActivityTaskQueueResponse;

impl Server {
    /// Queues the job, unless the server has had one of that name.
    pub(crate) async fn start(&self, queue: &str, ticket: &Ticket) -> Result<(), Status> {
        let retry_policy = RetryPolicy {
            maximum_attempts: MOST_STARTS,
            backoff_coefficient: 1.0,
            ..Default::default()
        };
        let request = StartActivityExecutionRequest {
            namespace: self.namespace.clone(),
            request_id: request_id(),
            activity_id: ticket.name.clone(),
            activity_type: Some(ActivityType { name: "omh".into() }),
            task_queue: Some(TaskQueue { name: queue.into(), ..Default::default() }),
            start_to_close_timeout: LONGEST_JOB.try_into().ok(),
            heartbeat_timeout: ticket.timeout.try_into().ok(),
            retry_policy: Some(retry_policy),
            input: encode(ticket),
            id_reuse_policy: ActivityIdReusePolicy::RejectDuplicate.into(),
            id_conflict_policy: ActivityIdConflictPolicy::UseExisting.into(),
            ..Default::default()
        };
        self.call(QUICK, request, |it, request| it.start_activity_execution(request))
            .await
            .map(drop)
    }

    /// How the job stands. With the token of an earlier answer, it waits for a change.
    pub(crate) async fn describe(
        &self,
        name: &str,
        (run_id, long_poll_token): (String, Vec<u8>),
    ) -> Result<DescribeActivityExecutionResponse, Status> {
        let request = DescribeActivityExecutionRequest {
            namespace: self.namespace.clone(),
            activity_id: name.into(),
            run_id,
            long_poll_token,
            include_outcome: true,
            include_heartbeat_details: true,
            include_last_failure: true,
            ..Default::default()
        };
        self.call(QUICK, request, |it, request| it.describe_activity_execution(request)).await
    }

    pub(crate) async fn cancel(&self, name: &str) -> Result<(), Status> {
        let request = RequestCancelActivityExecutionRequest {
            namespace: self.namespace.clone(),
            activity_id: name.into(),
            request_id: "omh".into(),
            reason: "The run called it back.".into(),
            ..Default::default()
        };
        self.call(QUICK, request, |it, request| it.request_cancel_activity_execution(request))
            .await
            .map(drop)
    }

    /// Waits a while for a job.
    pub(crate) async fn take(&self, queue: &str, worker: &str) -> Result<Option<Taken>, Status> {
        let request = PollActivityTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: Some(TaskQueue { name: queue.into(), ..Default::default() }),
            identity: worker.into(),
            ..Default::default()
        };
        let taken = self.call(LONG, request, |it, request| it.poll_activity_task_queue(request));
        Ok(Some(taken.await?).filter(|it| !it.task_token.is_empty()))
    }

    /// Says that the job goes on, and learns whether it is called back.
    pub(crate) async fn heartbeat(&self, taken: &Taken, beat: &Beat) -> Result<bool, Status> {
        let request = RecordActivityTaskHeartbeatRequest {
            namespace: self.namespace.clone(),
            task_token: taken.task_token.clone(),
            details: encode(beat),
            ..Default::default()
        };
        let answer =
            self.call(QUICK, request, |it, request| it.record_activity_task_heartbeat(request));
        Ok(answer.await?.cancel_requested)
    }

    pub(crate) async fn complete(&self, taken: &Taken, done: &Done) -> Result<(), Status> {
        let request = RespondActivityTaskCompletedRequest {
            namespace: self.namespace.clone(),
            task_token: taken.task_token.clone(),
            result: encode(done),
            ..Default::default()
        };
        self.call(QUICK, request, |it, request| it.respond_activity_task_completed(request))
            .await
            .map(drop)
    }

    /// Leaves the job to another worker.
    pub(crate) async fn fail(&self, taken: &Taken, why: String) -> Result<(), Status> {
        let request = RespondActivityTaskFailedRequest {
            namespace: self.namespace.clone(),
            task_token: taken.task_token.clone(),
            failure: Some(Failure::application_failure(why, false)),
            ..Default::default()
        };
        self.call(QUICK, request, |it, request| it.respond_activity_task_failed(request))
            .await
            .map(drop)
    }
}

fn request_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}

fn encode(value: &impl Serialize) -> Option<Payloads> {
    Some(Payloads { payloads: vec![value.as_json_payload().ok()?] })
}

pub(crate) fn decode<T: DeserializeOwned>(payloads: Option<&Payloads>) -> Option<T> {
    serde_json::from_slice(&payloads?.payloads.first()?.data).ok()
}
