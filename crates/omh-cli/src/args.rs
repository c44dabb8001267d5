//! The command line.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{Args, Parser, Subcommand};
use omh_app::{Error, RunOptions};
use omh_core::{Casting, GoalMode, Manifest, Period, Profile, Role};
use omh_validator::Format;

use crate::agents::AgentCommand;
use crate::check::CheckArgs;
use crate::gated::GatedCommand;
use crate::interactive::InteractiveCommand;
use crate::manual::ManualCommand;
use crate::memory::{MemoryCommand, RuleCommand};
use crate::sandbox::SandboxArgs;
use crate::task::TaskCommand;
use crate::watch::{WatchArgs, WatchCommand};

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
    /// Work on a goal, or on the queue, until it is proven or omh must yield
    Run(Box<RunArgs>),
    /// Check a branch or the working tree for weakened tests, regressions and secrets
    Check(Box<CheckArgs>),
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
    Watch(WatchCommand),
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
    /// Undo a round's checkpoint, and supervise its category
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
        /// Search by meaning too, with this hub model (downloaded once) or folder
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
    /// Tell the next role something
    Say {
        /// The message
        text: String,
    },
    /// End the running loop; nothing is lost
    Stop,
    /// Hold the running loop until `omh resume`
    #[command(visible_alias = "wait")]
    Pause,
    /// Let a paused loop go on
    Resume,
    /// Stop any run, commit omh's records and give a receipt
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
pub(crate) struct AgentArgs {
    /// The agent: claude, codex, gemini, opencode, hermes, openclaw or "acp COMMAND" [default: the first on PATH]
    #[arg(long, value_name = "NAME", conflicts_with = "agent_command")]
    agent: Option<String>,
    /// Any shell command as the agent
    #[arg(long, value_name = "CMD", value_parser = filled)]
    agent_command: Option<String>,
}

#[derive(Args)]
pub(crate) struct RunArgs {
    /// What you want [default: the open goal, or else the queue]
    goal: Option<String>,
    /// Read the goal from a file
    #[arg(long, value_name = "F", conflicts_with = "goal")]
    goal_file: Option<PathBuf>,
    /// Put everything on this branch, and leave the checkout alone
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Work in the checkout itself, on a desktop or a server; an empty diff can pass
    #[arg(long)]
    in_place: bool,
    /// Research, plan, wait for your approval, implement and evaluate, on a branch of its own
    #[arg(long, conflicts_with = "evolve")]
    gated: bool,
    /// Once the goal is met, score it and raise it, until the score stops rising
    #[arg(long)]
    evolve: bool,
    /// Have no round limit, and wait for new tasks; needs --max-cost or --max-time
    #[arg(long)]
    forever: bool,
    #[command(flatten)]
    pub(crate) watch: WatchArgs,
    #[command(flatten)]
    work: WorkArgs,
}

/// Who does the work, and within which limits.
#[derive(Args)]
pub(crate) struct WorkArgs {
    #[command(flatten)]
    agent: AgentArgs,
    /// The model for every role
    #[arg(long, value_name = "M")]
    model: Option<String>,
    /// The agent and model for one role
    #[arg(long, value_name = "ROLE=AGENT[:MODEL]", value_parser = casting)]
    role: Vec<(Role, Casting)>,
    /// A command that must pass before the goal counts as complete
    #[arg(long, value_name = "CMD")]
    pub(crate) check: Vec<String>,
    /// The most rounds [default: 30]
    #[arg(long, value_name = "N")]
    max_rounds: Option<u32>,
    /// The most US dollars [default: 25]
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// The longest time, such as 90m [default: 8h]
    #[arg(long, value_name = "D")]
    max_time: Option<Period>,
    /// The most tokens, read and written [default: 500000000]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// How long an agent may be silent [default: 10m]
    #[arg(long, value_name = "D")]
    idle_timeout: Option<Period>,
    /// How long one check may take [default: 30m, or more for a suite known to be slow]
    #[arg(long, value_name = "D")]
    check_timeout: Option<Period>,
    /// Count the limits for each day, in UTC, and not for each run
    #[arg(long)]
    daily: bool,
    /// How many tasks to work on at once, where their files do not overlap [default: 1]
    #[arg(long, value_name = "N")]
    jobs: Option<usize>,
    #[command(flatten)]
    sandbox: SandboxArgs,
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
    /// Keep omh's own files out of every commit
    #[arg(long)]
    local: bool,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

impl AgentArgs {
    fn settings(&self) -> Manifest {
        let mut settings = Manifest::default();
        (settings.agent, settings.agent_command) = (self.agent.clone(), self.agent_command.clone());
        settings
    }
}

impl RunArgs {
    pub(crate) fn options(&self, dir: &Path) -> Result<RunOptions, Error> {
        let mut options = self.work.options();
        let from_file = self.goal_file.as_ref().map(|file| crate::input::read(dir, file));
        options.goal = from_file.transpose()?.or_else(|| self.goal.clone());
        options.branch.clone_from(&self.branch);
        (options.forever, options.in_place) = (self.forever, self.in_place);
        options.mode = match (self.gated, self.evolve) {
            (true, _) => GoalMode::Gated,
            (_, true) => GoalMode::Evolve,
            _ => GoalMode::Plain,
        };
        Ok(options)
    }
}

impl WorkArgs {
    pub(crate) fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        (options.settings, options.checks) = (self.settings(), self.check.clone());
        options
    }

    fn settings(&self) -> Manifest {
        let mut settings = self.agent.settings();
        settings.model.clone_from(&self.model);
        settings.roles = self.role.iter().cloned().collect();
        settings.jobs = self.jobs;
        self.sandbox.add_to(&mut settings);
        let budgets = &mut settings.budgets;
        budgets.daily = self.daily.then_some(true);
        (budgets.rounds, budgets.cost_usd) = (self.max_rounds, self.max_cost);
        (budgets.time, budgets.tokens) = (self.max_time, self.max_tokens);
        (settings.timeouts.idle, settings.timeouts.check) = (self.idle_timeout, self.check_timeout);
        settings
    }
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

pub(crate) fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|it| it.is_finite() && *it >= 0.0).ok_or("give US dollars, such as 25 or 2.50")
}

pub(crate) fn word<T: FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

fn casting(text: &str) -> Result<(Role, Casting), String> {
    let (role, player) =
        text.split_once('=').ok_or("write it as judge=claude or judge=claude:opus")?;
    let (agent, model) = player.split_once(':').unwrap_or((player, ""));
    let mut casting = Casting::default();
    (casting.agent, casting.model) = (filled(agent).ok(), filled(model).ok());
    Ok((word(role)?, casting))
}
