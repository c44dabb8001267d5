//! The commands that an agent runs.

use clap::Subcommand;
use omh_app::{App, Error};
use omh_core::{CheckResult, Sha, Verdict};
use serde_json::json;

use crate::output::{FAILURE, Output, YIELDED};
use crate::render::field;

#[derive(Subcommand)]
pub(crate) enum InteractiveCommand {
    /// Give your own agent the position, and the next task to do in this checkout
    Next,
    /// Gate and judge what changed in the checkout since `omh next`, and commit it if it passes
    Submit {
        /// Also take the changes to PATH that were there before `omh next`
        #[arg(long, value_name = "PATH")]
        include: Vec<String>,
    },
    /// Put a question to the advisor, from inside an executor
    Ask {
        /// The question
        #[arg(required = true, allow_hyphen_values = true)]
        text: String,
    },
    /// Serve omh to your own agent over stdio
    Mcp {
        #[command(subcommand)]
        command: Option<McpCommand>,
    },
    /// Say in a few lines where the work stands, for an agent that has just started
    Orient,
}

#[derive(Subcommand)]
pub(crate) enum McpCommand {
    /// Add the server to an agent's settings in this project
    Register {
        /// claude, codex, gemini or opencode
        #[arg(default_value = "claude")]
        agent: String,
        /// Also add a hook that runs `omh orient` as the agent starts
        #[arg(long)]
        hook: bool,
    },
}

pub(crate) async fn dispatch(app: &App, command: InteractiveCommand) -> Result<Output, Error> {
    Ok(match command {
        InteractiveCommand::Next => {
            let it = app.next().await?;
            let packet = it.packet.as_ref().map(|it| format!("\n{}\n\n", it.trim_end()));
            let text = field("position", [&it.position])
                + &packet.unwrap_or_default()
                + &field("next", [&it.next]);
            Output::new(&it, text).exit_unless(it.outcome.is_none_or(|it| it.is_done()), YIELDED)
        }
        InteractiveCommand::Submit { include } => {
            let it = app.submit(&include).await?;
            let text = field("verdict", [it.verdict])
                + &field("checks", [CheckResult::lines(&it.checks)])
                + &field(
                    "findings",
                    it.findings.iter().map(|it| format!("[{}] {}", it.rule, it.message)),
                )
                + &field("checkpoint", it.checkpoint.iter().map(Sha::short))
                + &field("next", [&it.next]);
            Output::new(&it, text).exit_unless(it.verdict == Verdict::Pass, FAILURE)
        }
        InteractiveCommand::Ask { text } => {
            let answer = app.ask(&text).await?;
            Output::new(json!({"text": answer}), answer)
        }
        InteractiveCommand::Mcp { command: None } => {
            omh_mcp::serve(app.clone()).await?;
            Output::verbatim(json!(null), "")
        }
        InteractiveCommand::Mcp { command: Some(McpCommand::Register { agent, hook }) } => {
            let it = app.register(&agent, hook).await?;
            let text =
                format!("omh is in {}. Start {agent} again to use it.", it.files.join(" and "));
            Output::new(&it, text)
        }
        InteractiveCommand::Orient => {
            let text = app.orientation().await.unwrap_or_default();
            Output::new(json!({"text": text}), text)
        }
    })
}
