//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use omh_core::{Manifest, Profile};
use omh_validator::Format;

use crate::agents::AgentCommand;
use crate::check::CheckArgs;
use crate::eval::EvalArgs;
use crate::gated::GatedCommand;
use crate::interactive::InteractiveCommand;
use crate::issues::IssueArgs;
use crate::manual::ManualCommand;
use crate::memory::{MemoryCommand, RuleCommand};
use crate::running::RunArgs;
use crate::sandbox::SandboxArgs;
use crate::task::TaskCommand;
use crate::values::filled;
use crate::watch::WatchCommand;
use crate::work::AgentArgs;
use crate::workers::WorkerArgs;

/// Keeps a coding agent working on a project for days, and commits only verified work.
#[derive(Parser)]
#[command(
    name = "omh",
    version,
    after_help = "Start with `omh check` or `omh demo`, then `omh run \"your goal\"` in a repository.\n\nExit codes: 0 done or clean, 1 findings or a failure, 2 bad usage or configuration, 3 yielded with work remaining."
)]
pub(crate) struct Cli {
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub(crate) directory: Option<PathBuf>,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub(crate) json: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Work on a goal, or on the queue, until it is proven or omh needs you
    Run(Box<RunArgs>),
    /// Take a forge's labelled issues to pull requests, as they come
    Watch(Box<IssueArgs>),
    /// Take attempts and checks from runs on other machines, until stopped
    Worker(Box<WorkerArgs>),
    /// Check a branch or the working tree for weakened tests, regressions and secrets
    Check(Box<CheckArgs>),
    /// Compare omh with the bare agent, on tasks made from this project's history
    Eval(Box<EvalArgs>),
    /// Set omh up in a repository, or create one
    Init(Box<InitArgs>),
    /// Add, list, retry and drop tasks
    #[command(subcommand)]
    Task(TaskCommand),
    #[command(flatten)]
    Gated(GatedCommand),
    #[command(flatten)]
    Interactive(InteractiveCommand),
    #[command(flatten)]
    Look(WatchCommand),
    /// Approve a pending request, and nothing beyond it
    Approve {
        /// The request's id, from `omh status`
        id: String,
    },
    /// Deny a pending request
    Deny {
        /// The request's id, from `omh status`
        id: String,
        /// The reason, which roles are told
        #[arg(long, value_name = "TEXT")]
        why: Option<String>,
    },
    /// Answer a pending question
    Answer {
        /// The question's id, from `omh status`
        id: String,
        /// The answer
        text: String,
    },
    /// Undo a round's commit, and have such work wait for your review
    Revert {
        /// The round's id, or the end of it
        round: String,
    },
    /// Find the code that bears on a query, without a model
    Context {
        /// A symbol, a behaviour, "what uses X", "what does X need" or "what changed lately"
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// The most tokens to return [default: 4000]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
        /// Search by meaning too, with this hub model (downloaded once) or folder; needs the build feature `embeddings`
        #[arg(long, value_name = "MODEL", num_args = 0..=1, require_equals = true, default_missing_value = omh_app::DEFAULT_EMBEDDINGS)]
        embeddings: Option<String>,
    },
    /// Show and change what omh has learned
    Memory {
        #[command(subcommand)]
        command: Option<MemoryCommand>,
    },
    /// Add, list and change operating rules
    #[command(subcommand)]
    Rule(RuleCommand),
    /// Have a model turn "from now on…" into an operating rule
    Remember {
        /// What agents should do from now on
        text: String,
    },
    /// Show which categories of work land by themselves, and which wait for you
    Trust,
    /// Leave a message for the agent
    Say {
        /// The message
        text: String,
    },
    /// End the running loop; nothing is lost
    Stop,
    /// Hold the running loop until `omh resume`; also `omh wait`
    #[command(visible_alias = "wait")]
    Pause,
    /// Let a paused loop go on
    Resume,
    /// Stop any run, save omh's records and give a receipt
    End,
    /// Check files for hidden Unicode and secrets, or with no path check omh's own files
    Validate {
        /// Files and folders
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Also refuse the joiners and spaces that ordinary writing and emoji need
        #[arg(long)]
        strict: bool,
        /// text, json, github or sarif
        #[arg(long, default_value = "text")]
        format: Format,
    },
    #[command(flatten)]
    Agents(AgentCommand),
    /// Watch the real loop catch a false "done", with a script in place of the model
    Demo {
        /// A new folder for the demo project [default: a temporary one]
        dir: Option<PathBuf>,
    },
    /// Free slots, transcripts and old refs
    Clean,
    /// Print a JSON Schema, or list them
    Schema {
        /// The schema's name
        name: Option<String>,
    },
    /// Print a built-in role prompt, or list them
    Prompt {
        /// The prompt's name
        name: Option<String>,
    },
    #[command(flatten)]
    Manual(ManualCommand),
}

#[derive(Args)]
pub(crate) struct InitArgs {
    /// The project's folder [default: the current one]
    pub(crate) dir: Option<PathBuf>,
    /// The project's name [default: its folder's]
    #[arg(long, value_name = "N", value_parser = filled)]
    name: Option<String>,
    /// What the project is for; the planner derives its goals and first tasks
    #[arg(long, value_name = "TEXT")]
    pub(crate) about: Option<String>,
    /// software, research, writing, operations, mixed or other
    #[arg(long)]
    profile: Option<Profile>,
    #[command(flatten)]
    agent: AgentArgs,
    /// A check of the project; naming any turns detection off
    #[arg(long, value_name = "CMD", value_parser = filled)]
    check: Vec<String>,
    /// The command that prepares a fresh clone [default: from the lock files]
    #[arg(long, value_name = "CMD")]
    setup: Option<String>,
    /// A new project's licence, such as MIT [default: proprietary]
    #[arg(long, value_name = "ID")]
    license: Option<String>,
    /// Approve this remote, so that omh pushes the branch to it
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// Have `gh` make this private repository, and approve it as a remote
    #[arg(long, value_name = "[OWNER/]REPO", value_parser = filled)]
    pub(crate) create_remote: Option<String>,
    /// Put no file of omh's on your branches
    #[arg(long)]
    local: bool,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

impl InitArgs {
    pub(crate) fn settings(&self) -> Manifest {
        let mut settings = self.agent.settings();
        let checks = self.check.iter().map(|it| omh_core::CheckSetting(omh_core::Check::new(it)));
        settings.checks = (!self.check.is_empty()).then(|| checks.collect());
        (settings.name, settings.profile) = (self.name.clone(), self.profile);
        (settings.setup, settings.license) = (self.setup.clone(), self.license.clone());
        (settings.remote, settings.local) = (self.remote.clone(), self.local.then_some(true));
        self.sandbox.add_to(&mut settings);
        settings
    }
}
