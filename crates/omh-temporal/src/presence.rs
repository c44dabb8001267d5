//! Who is there. A busy worker polls for no job, so all poll one more queue, whose pollers the
//! server lists.

use std::sync::Mutex;
use std::time::Duration;

use omh_core::text::{one_line, shorten};
use omh_workspace::Workspace;
use omh_workspace::disk::digest;
use temporalio_client::tonic::Status;
use temporalio_common::protos::temporal::api::enums::v1::{TaskQueueKind, TaskQueueType};
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::{
    DescribeTaskQueueRequest, PollWorkflowTaskQueueRequest,
};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::server::{LONG, QUICK, Server};

const POLL_EVERY: Duration = Duration::from_secs(2);
/// How many seconds after its last poll a process counts as gone.
const GONE_AFTER: i64 = 8;

/// A process that is there.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Member {
    pub(crate) name: String,
    /// How many attempts it takes at once. A coordinator takes none.
    pub(crate) jobs: usize,
}

impl Member {
    /// The process that has `workspace` on this machine.
    pub(crate) fn of(workspace: &Workspace, jobs: usize) -> Self {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let folder = digest(workspace.store().as_os_str().as_encoded_bytes());
        Self { name: format!("{host}-{folder:.6}"), jobs }
    }
}

/// A sticky queue has one partition, so the server lists all of its pollers.
fn queue(name: &str) -> Option<TaskQueue> {
    Some(TaskQueue {
        name: name.into(),
        kind: TaskQueueKind::Sticky.into(),
        normal_name: format!("{name}-all"),
    })
}

impl Server {
    /// Lets `member` be seen for as long as it is awaited.
    pub(crate) async fn announce(&self, name: &str, member: &Member) -> ! {
        loop {
            let request = PollWorkflowTaskQueueRequest {
                namespace: self.namespace.clone(),
                task_queue: queue(name),
                identity: format!("{} {}", member.jobs, member.name),
                ..Default::default()
            };
            let next = Instant::now() + POLL_EVERY;
            let poll = self.call(LONG, request, |it, request| it.poll_workflow_task_queue(request));
            let _ = timeout_at(next, poll).await;
            sleep_until(next).await;
        }
    }

    /// Those who are there. The caller announces itself too, so the latest poll tells the time.
    pub(crate) async fn members(&self, name: &str) -> Result<Vec<Member>, Status> {
        let request = DescribeTaskQueueRequest {
            namespace: self.namespace.clone(),
            task_queue: queue(name),
            task_queue_type: TaskQueueType::Workflow.into(),
            ..Default::default()
        };
        let described = self.call(QUICK, request, |it, request| it.describe_task_queue(request));
        let pollers = described.await?.pollers.into_iter();
        let seen: Vec<_> =
            pollers.filter_map(|it| Some((it.last_access_time?.seconds, it.identity))).collect();
        let now = seen.iter().map(|it| it.0).max().unwrap_or_default();
        let member = |identity: &str| {
            let (jobs, name) = identity.split_once(' ')?;
            Some(Member { name: shorten(&one_line(name), 100), jobs: jobs.parse().ok()? })
        };
        let there = seen.iter().filter(|it| now - it.0 <= GONE_AFTER);
        let mut members: Vec<_> = there.filter_map(|it| member(&it.1)).collect();
        members.sort();
        Ok(members)
    }
}

/// When something was last seen.
#[derive(Default)]
pub(crate) struct LastSeen(Mutex<Option<Instant>>);

impl LastSeen {
    pub(crate) fn note(&self) {
        self.0.lock().into_iter().for_each(|mut it| *it = Some(Instant::now()));
    }

    pub(crate) fn elapsed(&self) -> Option<Duration> {
        self.0.lock().ok()?.map(|it| it.elapsed())
    }
}
