//! Settings, as the manifest, the user's own config and the flags each give them.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::memory::Tuning;
use crate::words::words;
use crate::{Allowance, Check, ContextSettings, Period, Plugin, Price, Role, Size};

/// One layer of settings. What it leaves out comes from the next layer, or is the default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of the files under `.omh/`.
    pub format: Option<u32>,
    /// The project's name.
    pub name: Option<String>,
    /// The kind of project.
    pub profile: Option<Profile>,
    /// The licence that the project was set up with.
    pub license: Option<String>,
    /// The remote to push to, once a person has approved it on this machine.
    pub remote: Option<String>,
    /// How verified work reaches the approved remote; `direct` by default.
    pub integration: Option<Integration>,
    /// The kind of forge that the remote is on, where its address does not tell.
    pub forge: Option<ForgeKind>,
    /// Whether omh merges its pull requests, and how. `auto` takes the first way that the forge allows.
    /// It is the default under `integration: pull-request`, except for work from issues.
    pub merge: Option<MergePolicy>,
    /// Whether omh's own files stay out of every commit.
    pub local: Option<bool>,
    /// The agent for every role: `claude`, `codex`, `gemini`, `opencode`, `hermes`, `openclaw`,
    /// `copilot`, `pi`, `cursor` or `acp COMMAND`.
    pub agent: Option<String>,
    /// A shell command that acts as the agent for every role.
    pub agent_command: Option<String>,
    /// The model for every role.
    pub model: Option<String>,
    /// The agent and model of single roles.
    pub roles: BTreeMap<Role, AgentChoice>,
    /// The agent that takes over while another is rate-limited or down.
    pub fallback: Option<AgentChoice>,
    /// The MCP servers that roles get, by name.
    pub plugins: BTreeMap<String, Plugin>,
    /// The project's checks. Left out, they are detected.
    #[serde(deserialize_with = "crate::loose::list")]
    pub checks: Option<Vec<CheckSetting>>,
    /// The command that prepares a fresh clone. Left out, it is detected; empty, there is none.
    pub setup: Option<String>,
    /// Uncommitted files, such as `.env`, that slots need. They are never committed.
    #[serde(deserialize_with = "crate::loose::names")]
    pub copy: Option<Vec<String>>,
    /// How many tasks may be worked on at once; 1 by default.
    #[schemars(range(min = 1, max = 64))]
    #[serde(deserialize_with = "crate::loose::count")]
    pub jobs: Option<usize>,
    /// How many independent tries each task begins with; 1 by default.
    pub tries: Option<usize>,
    /// Whether the checks of different tasks may run at the same time; by default they may not.
    pub parallel_checks: Option<bool>,
    /// A shell command that is given an event on stdin when omh needs a decision, yields or finishes.
    pub notify: Option<String>,
    /// An address that is posted the same events, in a form that Slack and ntfy take.
    pub webhook: Option<String>,
    /// The limits of one run.
    pub budgets: Budgets,
    /// What models cost whose agents do not say, by name.
    pub prices: BTreeMap<String, Price>,
    /// The limits of one agent call or check.
    pub timeouts: Timeouts,
    /// When the judge is asked; `always` by default. `when-needed` skips it for normal-stakes work whose own
    /// checks failed before and pass now, if they cover its criteria.
    pub judge: Option<JudgePolicy>,
    /// Who may let a task change existing tests. By default the planner may; `locked` leaves it to a person.
    pub tests: Option<TestPolicy>,
    /// How roles and checks are confined.
    pub sandbox: Option<SandboxPolicy>,
    /// Further paths that roles and checks may read.
    #[serde(deserialize_with = "crate::loose::names")]
    pub allow_read: Option<Vec<String>>,
    /// Further paths that they may write.
    #[serde(alias = "writable")]
    #[serde(deserialize_with = "crate::loose::names")]
    pub allow_write: Option<Vec<String>>,
    /// Variables that they get though these look like secrets.
    #[serde(deserialize_with = "crate::loose::names")]
    pub allow_env: Option<Vec<String>>,
    /// Further hosts that they may reach, each as `HOST[:PORT]`; `*` opens the network.
    #[serde(deserialize_with = "crate::loose::names")]
    pub allow_host: Option<Vec<String>>,
    /// The most memory that one of them may use; by default half of the machine's.
    pub max_memory: Option<Size>,
    /// The most processes and threads that it may have at once; 4,096 by default.
    #[schemars(range(min = 1))]
    #[serde(deserialize_with = "crate::loose::count")]
    pub max_processes: Option<u64>,
    /// The most that it may write; by default half of the free space, up to 50G.
    pub max_disk: Option<Size>,
    /// A command line put before every role and check, such as a container's.
    pub launcher: Option<String>,
    /// Text findings that a person has allowed.
    #[serde(deserialize_with = "crate::loose::list")]
    pub allow: Option<Vec<Allowance>>,
    /// The share of its context, in percent, at which an executor hands over to a fresh one; 70 by default.
    #[schemars(range(min = 10, max = 100))]
    #[serde(deserialize_with = "crate::loose::count")]
    pub rotate_at: Option<u8>,
    /// How many fresh contexts one attempt may take; 10 by default.
    #[schemars(range(max = 1000))]
    #[serde(deserialize_with = "crate::loose::count")]
    pub max_handoffs: Option<u32>,
    /// How much context roles get, and how it is found.
    pub context: ContextSettings,
    /// The thresholds of memory and trust.
    pub memory: Tuning,
    /// The upgrades that later versions of omh have made to these files.
    pub migrations: Vec<String>,
}

/// Who plays a role.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentChoice {
    /// An agent's name, as in the manifest's `agent`.
    pub agent: Option<String>,
    /// A shell command that acts as the agent.
    pub agent_command: Option<String>,
    /// The model. Left out, the role's tier chooses.
    pub model: Option<String>,
}

/// The limits of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budgets {
    /// Rounds; 30 by default.
    #[serde(deserialize_with = "crate::loose::count")]
    pub rounds: Option<u32>,
    /// US dollars; 25 by default.
    #[schemars(range(min = 0))]
    #[serde(deserialize_with = "crate::loose::money")]
    pub cost_usd: Option<f64>,
    /// Time; 8h by default.
    pub time: Option<Period>,
    /// Tokens read and written; 500 million by default.
    #[serde(deserialize_with = "crate::loose::count")]
    pub tokens: Option<u64>,
    /// Whether the limits are for each day, in UTC, and not for each run.
    pub daily: Option<bool>,
    /// The US dollars that `omh watch` may spend in a day, in UTC; 100 by default.
    #[schemars(range(min = 0))]
    #[serde(deserialize_with = "crate::loose::money")]
    pub daily_cost_usd: Option<f64>,
}

/// The limits of one agent call or check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Timeouts {
    /// How long an agent may be silent; 10m by default.
    pub idle: Option<Period>,
    /// How long one agent call may take; 1h by default.
    pub call: Option<Period>,
    /// How long one check may take; by default 30m, or longer for a suite known to be slow.
    pub check: Option<Period>,
    /// How long a pull request's CI may take; 1h by default.
    pub ci: Option<Period>,
    /// How long its checks must stay the same before omh takes them to be all that there are; 1m by default.
    pub settle: Option<Period>,
    /// How long a worker may be silent before another takes its job; 20s by default, and at least 3s.
    pub worker: Option<Period>,
}

words! {
    /// A kind of forge.
    ForgeKind {
        /// GitHub, or GitHub Enterprise Server.
        GitHub = "github",
        /// GitLab.
        GitLab = "gitlab",
        /// Gitea or Forgejo.
        Gitea = "gitea",
    }
}

words! {
    /// Whether omh merges its pull requests, and how.
    MergePolicy {
        /// A person does.
        Never = "never",
        /// In the first of the other ways that the forge allows.
        Auto = "auto",
        /// With a merge commit.
        Merge = "merge",
        /// By rebasing.
        Rebase = "rebase",
        /// By squashing.
        Squash = "squash",
    }
}

words! {
    /// How verified work reaches the approved remote.
    #[derive(Default)]
    Integration {
        /// It lands on the branch, which is pushed.
        #[default]
        Direct = "direct",
        /// It is merged through a pull request whose CI passes.
        PullRequest = "pull-request",
    }
}

words! {
    /// The kind of project, which decides its documents and the evidence that a judge asks for.
    #[derive(Default)]
    Profile {
        /// Code.
        #[default]
        Software = "software",
        /// Research and analysis.
        Research = "research",
        /// Prose.
        Writing = "writing",
        /// Runbooks and procedures.
        Operations = "operations",
        /// Several of these.
        Mixed = "mixed",
        /// None of these.
        Other = "other",
    }
}

words! {
    /// When the judge is asked.
    #[derive(Default)]
    JudgePolicy {
        /// For every candidate that passes the gate.
        #[default]
        Always = "always",
        /// Not for normal-stakes work that its own checks prove.
        WhenNeeded = "when-needed",
    }
}

words! {
    /// Who may let a task change existing tests.
    #[derive(Default)]
    TestPolicy {
        /// The planner or a person.
        #[default]
        Amendable = "amendable",
        /// Only a person.
        Locked = "locked",
    }
}

words! {
    /// How roles and checks are confined.
    #[derive(Default)]
    SandboxPolicy {
        /// They have their slot, the system and the user's tools, and what is allowed beyond that.
        #[default]
        #[serde(alias = "strict")]
        Default = "default",
        /// They are not confined; omh only looks for a breach afterwards.
        Off = "off",
    }
}

/// A check as the manifest gives it: a command, or a map with `run`, `paths` and `when`.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[expect(clippy::exhaustive_structs, reason = "it only spells a check")]
pub struct CheckSetting(#[schemars(with = "CheckForms")] pub Check);

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum CheckForms {
    Command(String),
    Map(Check),
}

impl Serialize for CheckSetting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 == Check::new(&self.0.run) {
            self.0.run.serialize(serializer)
        } else {
            self.0.serialize(serializer)
        }
    }
}

// Written out because an untagged enum would hide which key is wrong.
impl<'de> Deserialize<'de> for CheckSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Forms;
        impl<'de> Visitor<'de> for Forms {
            type Value = Check;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a command, or a map with `run`")
            }

            fn visit_str<E>(self, run: &str) -> Result<Check, E> {
                Ok(Check::new(run))
            }

            // `true` and `false` are commands too.
            fn visit_bool<E>(self, run: bool) -> Result<Check, E> {
                Ok(Check::new(run.to_string()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Check, A::Error> {
                Check::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_any(Forms).map(Self)
    }
}

#[doc(hidden)]
impl Budgets {
    /// The default for a day of `omh watch`.
    pub const USUAL_DAILY_COST_USD: f64 = 100.0;
    pub const USUAL_ROUNDS: u32 = 30;
    pub const USUAL_COST_USD: f64 = 25.0;
    pub const USUAL_TIME: std::time::Duration = std::time::Duration::from_hours(8);
    pub const USUAL_TOKENS: u64 = 500_000_000;
}
