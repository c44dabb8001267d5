//! What a job is made of: small payloads for the server, and messages on the git remote.

use std::collections::BTreeMap;
use std::time::Duration;

use omh_core::{Fault, Sha, Usage};
use omh_engine::{AttemptOrder, AttemptProgress, Served};
use omh_workspace::{CheckOrder, Checked, JobSettings, Remote};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const QUEUE: &str = "queue";

/// A job as the server has it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Ticket {
    /// The activity's id, and the folder of its messages.
    pub(crate) name: String,
    /// The commit of its [`Order`].
    pub(crate) order: Sha,
    /// How long its worker may be silent.
    pub(crate) timeout: Duration,
    /// The workers that are to hand it back.
    pub(crate) avoids: Vec<String>,
}

/// What a worker says every second. The next one to take the job is given the last of these.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Beat {
    /// What was consumed each time that a worker took the job, by the server's count.
    pub(crate) spent: BTreeMap<i32, Usage>,
    pub(crate) progress: AttemptProgress,
    /// Why the remote has not taken its reply yet.
    pub(crate) refusal: Option<Fault>,
}

impl Beat {
    pub(crate) fn total(&self) -> Usage {
        self.spent.values().fold(Usage::default(), |mut total, it| {
            total += *it;
            total
        })
    }
}

/// How a worker ends a job.
#[derive(Serialize, Deserialize)]
pub(crate) struct Done {
    pub(crate) worker: String,
    /// The name and the commit of its [`Reply`], if it has one, or why it could not send that.
    pub(crate) reply: Result<Option<(String, Sha)>, Fault>,
    pub(crate) beat: Beat,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) settings: JobSettings,
    pub(crate) work: Work,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Work {
    Attempt(Box<AttemptOrder>),
    Check(Box<CheckOrder>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Attempt,
    Check,
}

impl Work {
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Attempt(_) => Kind::Attempt,
            Self::Check(_) => Kind::Check,
        }
    }

    pub(crate) fn commits(&self) -> Vec<Sha> {
        match self {
            Self::Attempt(it) => vec![it.input.base.clone(), it.input.files.clone()],
            Self::Check(it) => it.commits(),
        }
    }

    pub(crate) fn title(&self) -> String {
        match self {
            Self::Attempt(it) => format!("an attempt at {}", it.task.title),
            Self::Check(it) => it.title(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) worker: String,
    /// Its key in [`Beat::spent`].
    pub(crate) start: i32,
    pub(crate) outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    Attempt(Box<Served>),
    Check(Result<Box<Checked>, Fault>),
}

impl Outcome {
    /// Why its worker could not do it.
    pub(crate) fn fault(&self) -> Option<Fault> {
        match self {
            Self::Attempt(it) => it.fault(),
            Self::Check(it) => it.as_ref().err().cloned(),
        }
    }
}

impl Reply {
    /// Whether it holds a call that was paid for in full, and must never be made again.
    pub(crate) fn is_finished_attempt(&self) -> bool {
        matches!(&self.outcome, Outcome::Attempt(it) if it.returned.output.is_some())
    }

    pub(crate) fn commits(&self) -> Vec<Sha> {
        let Outcome::Attempt(served) = &self.outcome else { return Vec::new() };
        let finished = served.returned.output.iter().map(|it| &it.candidate);
        finished.chain(&served.returned.files).cloned().collect()
    }
}

/// The name of the message with the order of the job `name`.
pub(crate) fn order_of(name: &str) -> String {
    format!("{name}/order")
}

/// The same for a finished attempt. Only the first worker to finish can post it.
pub(crate) fn result_of(name: &str) -> String {
    format!("{name}/result")
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: String,
    body: T,
}

pub(crate) fn encode(body: &impl Serialize) -> Vec<u8> {
    serde_json::json!(Versioned { version: VERSION.into(), body }).to_string().into()
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    let unreadable = |why: String| {
        let cause = format!("omh {VERSION} cannot read a job's message: {why}.");
        Fault::new(cause, "Give the run and all its workers the same version of omh.")
    };
    let Versioned::<serde_json::Value> { version, body } =
        serde_json::from_slice(bytes).map_err(|it| unreadable(it.to_string()))?;
    if version != VERSION {
        return Err(unreadable(format!("it is from omh {version}")));
    }
    serde_json::from_value(body).map_err(|it| unreadable(it.to_string()))
}

/// The task queues of one project. Checks have their own, so that none waits for an executor.
#[derive(Clone)]
pub(crate) struct Queues {
    pub(crate) attempts: String,
    pub(crate) checks: String,
    /// One that gets no task, and is polled only to be seen.
    pub(crate) presence: String,
}

impl Queues {
    /// They are named after a commit on `remote`, which whoever comes first makes. Its address
    /// would not do, since each machine may spell that differently.
    pub(crate) async fn of(remote: &Remote) -> Result<Self, Fault> {
        let mark = match remote.find_message(QUEUE).await? {
            Some(mark) => mark,
            None => match remote.post(QUEUE, &encode(&fastrand::u64(..)), &[], false).await {
                Ok(mark) => mark,
                Err(error) => remote.find_message(QUEUE).await?.ok_or(error)?,
            },
        };
        let [attempts, checks, presence] =
            ["attempts", "checks", "presence"].map(|it| format!("omh-{}-{it}", mark.short()));
        Ok(Self { attempts, checks, presence })
    }
}
