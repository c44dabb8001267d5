//! The flags that say who does the work, and within which limits.

use clap::Args;
use omh_app::RunOptions;
use omh_core::loose::{dollars, whole};
use omh_core::{AgentChoice, Manifest, Period, Role};

use crate::sandbox::SandboxArgs;
use crate::values::{choice, filled};

#[derive(Args)]
pub(crate) struct AgentArgs {
    /// The agent: claude, codex, gemini, opencode, hermes, openclaw, copilot, pi, cursor or "acp COMMAND" [default: the first on PATH]
    #[arg(long, value_name = "NAME", conflicts_with = "agent_command")]
    agent: Option<String>,
    /// Any shell command as the agent
    #[arg(long, value_name = "CMD", value_parser = filled)]
    agent_command: Option<String>,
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
    #[arg(long, value_name = "ROLE=AGENT[:MODEL]", value_parser = choice)]
    role: Vec<(Role, AgentChoice)>,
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
    /// The most tokens, read and written [default: 500M]
    #[arg(long, value_name = "N", value_parser = whole)]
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
    /// How many independent tries to make at each task, of which one goes on [default: 1]
    #[arg(long, value_name = "N")]
    tries: Option<usize>,
    #[command(flatten)]
    sandbox: SandboxArgs,
}

impl AgentArgs {
    pub(crate) fn settings(&self) -> Manifest {
        let mut settings = Manifest::default();
        (settings.agent, settings.agent_command) = (self.agent.clone(), self.agent_command.clone());
        settings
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
        (settings.jobs, settings.tries) = (self.jobs, self.tries);
        self.sandbox.add_to(&mut settings);
        let budgets = &mut settings.budgets;
        budgets.daily = self.daily.then_some(true);
        (budgets.rounds, budgets.cost_usd) = (self.max_rounds, self.max_cost);
        (budgets.time, budgets.tokens) = (self.max_time, self.max_tokens);
        (settings.timeouts.idle, settings.timeouts.check) = (self.idle_timeout, self.check_timeout);
        settings
    }
}
