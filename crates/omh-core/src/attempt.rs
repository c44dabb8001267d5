//! An attempt as data: a commit and a packet in, a commit and a result out.
//!
//! Neither side names a folder, so an attempt can be made in any slot that has the commits.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Authority, ExecutorReply, Request, Sha, Spending, Tier};

/// All that a role is told and held to in one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Packet {
    /// Names the call, so that its reply is never paid for twice.
    pub key: String,
    /// The role, its task and the schema of its reply.
    pub request: Request,
    /// The prompt.
    pub prompt: String,
    /// What is said in its place, if the conversation of the last attempt can go on.
    pub follow_up: Option<String>,
    /// The strength of model to use.
    pub tier: Tier,
    /// How long the call may take.
    pub timeout: Option<Duration>,
    /// How long the agent may be silent.
    pub idle_timeout: Option<Duration>,
    /// The share of its context at which the agent hands over to a fresh one.
    pub rotate_at: Option<f64>,
    /// The actions that a person has approved for the task.
    pub approved: Vec<Authority>,
}

impl Packet {
    /// A packet at the role's own tier, with no limits and no approvals.
    pub fn new(key: String, request: Request, prompt: String) -> Self {
        let (follow_up, timeout, idle_timeout, rotate_at, approved) = Default::default();
        let tier = request.role.tier();
        Self { key, request, prompt, follow_up, tier, timeout, idle_timeout, rotate_at, approved }
    }
}

/// What an attempt starts from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::exhaustive_structs, reason = "whoever makes an attempt must mind every part")]
pub struct AttemptInput {
    /// The commit that the work is compared with.
    pub base: Sha,
    /// The commit whose files the executor finds.
    pub files: Sha,
    /// What it is told.
    pub packet: Packet,
}

/// What an attempt leaves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::exhaustive_structs, reason = "whoever makes an attempt must give every part")]
pub struct AttemptOutput {
    /// The executor's files, as a commit on the base.
    pub candidate: Sha,
    /// Its reply, which is no evidence.
    pub reply: ExecutorReply,
    /// Why it gave none.
    pub cut_short: Option<String>,
}

/// How an attempt in a slot of its own has come back, finished or not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Returned {
    /// The agent and the model that worked on it, and where.
    pub agent: String,
    /// What that consumed.
    pub spending: Spending,
    /// What it left, if it was finished.
    pub output: Option<AttemptOutput>,
    /// The files to go on from, if it was not.
    pub files: Option<Sha>,
    /// The files that git ignores, and that were therefore left behind.
    pub ignored: Vec<String>,
}

/// A process that takes attempts and checks from a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct WorkerStatus {
    /// Its machine's name, and what tells it from other workers there.
    pub name: String,
    /// How many attempts it takes at once.
    pub jobs: usize,
    /// What it is doing for the run.
    pub doing: Vec<String>,
}
