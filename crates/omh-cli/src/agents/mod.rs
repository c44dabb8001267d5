//! The commands that check and equip agents.

mod plugin;

use std::io::Read;

use clap::Subcommand;
use omh_app::{App, Diagnosis, Error, Health};
use omh_core::Authority;
use serde_json::json;

use crate::output::{FAILURE, Output};
use crate::render::word;
use plugin::PluginCommand;

#[derive(Subcommand)]
pub(crate) enum AgentCommand {
    /// Check git, signing, the agents and the checks, and give the cure for each problem
    Doctor {
        /// Also make one small call to each role's model, and record the result
        #[arg(long)]
        probe: bool,
    },
    /// Manage the MCP servers that roles get, such as a browser
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Run an MCP server with only its observing tools; read-only roles' plugins start this way
    #[command(hide = true)]
    Observe {
        #[arg(long)]
        rule: Vec<String>,
        #[arg(last = true, required = true)]
        server: Vec<String>,
    },
    /// Refuse a command that needs approval; agents call this before they run one
    #[command(hide = true)]
    Screen { approved: String },
}

pub(crate) async fn dispatch(app: &App, command: AgentCommand) -> Result<Output, Error> {
    Ok(match command {
        AgentCommand::Doctor { probe } => {
            let lines = app.doctor(probe).await;
            let fine = lines.iter().all(|it| it.status != Health::Fail);
            Output::new(json!({"ok": fine, "checks": lines}), doctor(&lines))
                .exit_unless(fine, FAILURE)
        }
        AgentCommand::Plugin(command) => plugin::dispatch(app, command).await?,
        AgentCommand::Observe { rule, server } => {
            omh_agents::plugins::relay_observing(
                rule,
                &server,
                std::io::stdin(),
                std::io::stdout(),
            )?;
            Output::nothing()
        }
        AgentCommand::Screen { approved } => screen(&approved)?,
    })
}

fn doctor(lines: &[Diagnosis]) -> String {
    let line = |it: &Diagnosis| {
        let cure = it.cure.iter().map(|it| format!("\n{it}")).collect::<String>();
        format!(
            "{:<5} {}\n",
            word(it.status),
            format!("{}: {}{cure}", it.name, it.detail.trim_end()).replace('\n', "\n      ")
        )
    };
    lines.iter().map(line).collect()
}

/// Exit 2, which a usage error gives, is how an agent's hook refuses a tool call.
fn screen(approved: &str) -> Result<Output, Error> {
    let approved: Vec<Authority> = serde_json::from_str(approved).unwrap_or_default();
    let mut input = String::new();
    let read = std::io::stdin().read_to_string(&mut input).map_err(|error| error.to_string());
    read.and_then(|_| omh_agents::screen(&input, &approved))
        .map_err(|why| Error::usage(why, ""))?;
    Ok(Output::new(json!({}), ""))
}
