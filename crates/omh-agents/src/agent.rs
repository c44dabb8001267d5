//! The trait, and what goes in and out of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use omh_core::{Fault, Prices, Request, Tier, Usage};
use omh_process::{Access, Confinement, Env, Excess, Limits};

use crate::{Capability, Host, McpServer, Reply, Support};

/// Something that can play a role.
#[async_trait::async_trait]
pub trait Agent: Send + Sync {
    /// What the user calls it.
    fn name(&self) -> &str;

    /// A label for the model that plays `tier` when a call names none.
    fn model(&self, tier: Tier) -> String;

    /// Whether it has `capability` by itself. Any agent can play any role without.
    fn supports(&self, _capability: Capability) -> Support {
        Support::Depends
    }

    /// Looks for a missing or broken install and a missing login, without spending a token. Where
    /// the signs are not conclusive, it passes.
    async fn preflight(&self) -> Result<Presence, Fault>;

    /// Makes one call, in a fresh context unless it has one to [`resume`](Call::resume). Dropping
    /// the future ends the agent.
    async fn call(&self, call: &Call, progress: &(dyn Fn(Progress) + Send + Sync)) -> Answer;
}

/// One question for an agent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The role, which decides whether the agent may write, and the schema of its reply.
    pub request: Request,
    /// The prompt.
    pub prompt: String,
    /// The conversation that `prompt` goes on with. It is from this agent's last answer with the
    /// same `scratch`.
    pub resume: Option<Conversation>,
    /// The role's working tree.
    pub dir: PathBuf,
    /// A folder with the project's instructions, skills and settings for agents, at their paths in
    /// the tree, where those in `dir` are not to be relied on.
    pub rules: Option<PathBuf>,
    /// An existing folder for this call's own files, which the agent can write.
    pub scratch: PathBuf,
    /// A file to which all that the agent prints is appended.
    pub transcript: Option<PathBuf>,
    /// The model to use, whatever the tier.
    pub model: Option<String>,
    /// The strength of model to use where neither `model` nor the user's settings name one.
    pub tier: Tier,
    /// Changes to the agent's environment.
    pub env: Env,
    /// What the agent may reach, beside its model and its login; `None` leaves it unconfined. For a read-only role, `dir` is
    /// protected too.
    pub access: Option<Access>,
    /// The watchdogs.
    pub limits: Limits,
    /// The most that the call should cost. It binds agents that report their usage as they go.
    pub budget_usd: Option<f64>,
    /// What tokens cost, where the agent does not say.
    pub prices: Prices,
    /// A shell command for the agent's pre-tool hook, usually one that runs
    /// [`screen`](crate::screen). The tool call goes ahead only if it exits 0.
    pub guard: Option<String>,
    /// The share of the context window, such as 0.7, past which the call ends as
    /// [`Failure::ContextFull`].
    pub rotate_at: Option<f64>,
    /// The MCP servers whose tools the agent may call, whatever its role.
    pub mcp_servers: Vec<McpServer>,
}

impl Call {
    /// A call at the role's own tier, with no limits, guard or confinement.
    pub fn new(request: Request, prompt: String, dir: PathBuf, scratch: PathBuf) -> Self {
        Self {
            tier: request.role.tier(),
            request,
            prompt,
            resume: None,
            dir,
            rules: None,
            scratch,
            transcript: None,
            model: None,
            env: Env::new(),
            access: None,
            limits: Limits::default(),
            budget_usd: None,
            prices: Prices::default(),
            guard: None,
            rotate_at: None,
            mcp_servers: Vec::new(),
        }
    }

    pub(crate) fn is_confined(&self, host: &Host) -> bool {
        self.access.is_some() && host.launcher.confinement() != Confinement::None
    }

    /// A role that only reads may run commands where confinement keeps them from writing.
    pub(crate) fn has_shell(&self, host: &Host) -> bool {
        self.request.role.writes() || self.is_confined(host)
    }

    pub(crate) fn rules(&self) -> &Path {
        self.rules.as_ref().unwrap_or(&self.dir)
    }

    /// What the project's subfolders say in files with one of `names`. A working tree may be too
    /// large to search.
    pub(crate) fn nested_instructions(&self, names: &[&str]) -> String {
        self.rules.as_ref().map(|it| crate::instructions::nested(it, names)).unwrap_or_default()
    }
}

/// An update from a call that is running.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Progress {
    /// What the agent is doing now: one short line, free of control characters, not redacted.
    Activity(String),
    /// What this call has consumed so far.
    Usage(Usage),
    /// Whether the agent's subscription is now billing beyond its plan.
    Overage(bool),
    /// The model has answered, so ending the call now would save nothing.
    Answered,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The reply, or why there is none.
    pub result: Result<Reply, Failure>,
    /// What the call consumed, even if it failed.
    pub usage: Usage,
    /// The tool calls for which the agent was refused permission.
    pub denied: Vec<String>,
    /// What a further call can go on with, where the agent can resume.
    pub conversation: Option<Conversation>,
}

/// A conversation that an agent can go on with.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Conversation {
    /// The agent's name for it.
    pub id: String,
    /// What it has consumed in all its calls.
    pub usage: Usage,
    /// The share of the context window that it fills, where that is known.
    pub fill: Option<f64>,
}

impl Answer {
    /// An answer with no refused permissions.
    pub fn new(result: Result<Reply, Failure>, usage: Usage) -> Self {
        Self { result, usage, denied: Vec::new(), conversation: None }
    }
}

impl From<Failure> for Answer {
    fn from(failure: Failure) -> Self {
        Self::new(Err(failure), Usage::default())
    }
}

/// Why a call gave no reply.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// A rate limit, an overload or the network: waiting mends it.
    #[error("{message}")]
    Transient {
        /// What the agent said.
        message: String,
        /// How long to wait, where the agent says.
        retry_after: Option<Duration>,
    },
    /// The login, the credit, the program or the model is missing: no retry mends it.
    #[error(transparent)]
    Fatal(#[from] Fault),
    /// The context overflowed, or passed [`Call::rotate_at`].
    #[error("the agent's context is full")]
    ContextFull,
    /// The call reached [`Call::budget_usd`].
    #[error("the agent spent the call's budget")]
    BudgetSpent,
    /// A watchdog ended the call.
    #[error("the agent {}", if *.idle { "was silent for too long" } else { "ran out of time" })]
    TimedOut {
        /// Whether for silence, and not for total time.
        idle: bool,
    },
    /// The agent and what it ran used too much of the machine.
    #[error("the agent {0}")]
    Exceeded(Excess),
    /// Anything else.
    #[error("{message}")]
    Crashed {
        /// What happened, with the last that the agent printed.
        message: String,
    },
}

/// Who pays for an agent's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Billing {
    /// A flat-rate plan, so any cost is only what the tokens would have cost.
    Subscription,
    /// An account that is charged by the token.
    ApiKey,
    /// It cannot be told.
    #[default]
    Unknown,
}

/// What [`Agent::preflight`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Presence {
    /// The program's version.
    pub version: Option<String>,
    /// Who pays.
    pub billing: Billing,
    /// Whether its answers carry a cost, where that is known beforehand.
    pub reports_cost: Option<bool>,
}

impl Presence {
    /// An agent's version and who pays for it, in a line.
    #[doc(hidden)]
    pub fn describe(&self, name: &str) -> String {
        let version = self.version.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
        let billing = match self.billing {
            Billing::Subscription => "uses your subscription, so its cost is an estimate",
            Billing::ApiKey => "bills an API key",
            _ => "(billing unknown)",
        };
        let cost = match self.reports_cost {
            Some(true) => "",
            Some(false) => "; it reports no cost, so omh estimates that from its tokens",
            None => "; where it reports no cost, omh estimates that from its tokens",
        };
        format!("{name}{version} {billing}{cost}")
    }
}
