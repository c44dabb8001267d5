//! `omh plugin`.

use std::io::{IsTerminal, Write};

use clap::{Args, Subcommand};
use omh_app::{App, Error, PluginList, PluginView};
use omh_core::text::count;
use omh_core::{Plugin, Role};
use omh_validator::visible;
use serde_json::json;

use crate::output::{FAILURE, Output};

#[derive(Subcommand)]
pub(crate) enum PluginCommand {
    /// Show the plugins in force, and the presets
    List,
    /// Give roles an MCP server: the preset `browser` or `computer-use`, or a command after `--`
    Install(Install),
    /// Take a plugin away
    Remove {
        /// The plugin's name
        name: String,
    },
}

#[derive(Args)]
pub(crate) struct Install {
    /// A preset, or a name for your own server
    name: String,
    /// A role that gets it [default: executor, challenger, judge, auditor]
    #[arg(long = "role", value_name = "ROLE", value_delimiter = ',')]
    roles: Vec<Role>,
    /// A variable that it needs, such as a key; only the name is stored
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// A tool that read-only roles get, with any conditions: "TOOL [ARGUMENT=VALUE|VALUE]..."
    #[arg(long, value_name = "RULE")]
    observe: Vec<String>,
    /// Agree to what it runs without being asked
    #[arg(long, short)]
    yes: bool,
    /// The server's program and arguments
    #[arg(last = true)]
    command: Vec<String>,
}

pub(super) async fn dispatch(app: &App, command: PluginCommand) -> Result<Output, Error> {
    Ok(match command {
        PluginCommand::List => {
            let list = app.plugins().await?;
            Output::new(&list, listing(&list))
        }
        PluginCommand::Install(args) => install(app, args).await?,
        PluginCommand::Remove { name } => {
            app.remove_plugin(&name).await?;
            Output::new(json!({"removed": name}), format!("Removed {name}, from the next run on."))
        }
    })
}

async fn install(app: &App, args: Install) -> Result<Output, Error> {
    fn given<T>(items: Vec<T>) -> Option<Vec<T>> {
        Some(items).filter(|it| !it.is_empty())
    }
    let (name, mut plugin) = (args.name, Plugin::default());
    plugin.preset = name.parse().ok();
    plugin.command = given(args.command).as_deref().map(command_line);
    (plugin.roles, plugin.env) = (given(args.roles), given(args.env));
    plugin.observe = given(args.observe);

    let view = app.propose_plugin(&name, &plugin).await?;
    let _ = writeln!(std::io::stderr(), "{}", visible(&described(&view)));
    if !args.yes && !agrees()? {
        let declined = Output::new(json!({"installed": false}), "Nothing was installed.");
        return Ok(declined.exit_unless(false, FAILURE));
    }
    let found = app.install_plugin(&name, plugin).await?;
    let observing =
        if found.observing.is_empty() { "none".into() } else { found.observing.join(", ") };
    let text = format!(
        "Installed {name}, from the next run on. It has {}; read-only roles get {observing}.",
        count(found.tools.len(), "tool")
    );
    let json = json!({"installed": true, "plugin": view, "tools": found.tools, "observing": found.observing});
    Ok(Output::new(json, text))
}

fn agrees() -> Result<bool, Error> {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        let cause = "Installing needs your word, and there is no terminal to ask on.";
        return Err(Error::usage(cause, "If you agree to the above, repeat it with --yes."));
    }
    let _ = write!(std::io::stderr(), "Start it now, and let these roles use it? [y/N] ");
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// `words` as a shell would read them.
fn command_line(words: &[String]) -> String {
    let quoted = words.iter().map(|word| {
        let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+./:@,%".contains(c));
        match is_plain && !word.is_empty() {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

fn described(view: &PluginView) -> String {
    let roles: Vec<_> = view.roles.iter().map(|it| it.as_str()).collect();
    let marked = ["the tools that it marks as read-only".to_owned()];
    let observe = if view.observe.is_empty() { &marked[..] } else { &view.observe };
    let rows = [
        ("gives", view.about.clone().unwrap_or_default()),
        ("runs", command_line(&view.command).replace('\n', "\\n")),
        ("variables", view.env.join(", ")),
        ("roles", roles.join(", ")),
        ("read-only", observe.join(&format!("\n{:13}", ""))),
    ];
    let rows = rows.iter().filter(|it| !it.1.is_empty());
    rows.fold(view.name.clone(), |text, (label, value)| format!("{text}\n  {label:<10} {value}"))
}

fn listing(list: &PluginList) -> String {
    let mut parts: Vec<_> =
        list.plugins.iter().map(described).chain(list.problems.clone()).collect();
    if parts.is_empty() {
        parts.push("No plugin is installed.".into());
    }
    let presets = list.presets.iter().map(|(name, about)| format!("\n  {name:<13} {about}"));
    parts.push(format!("Presets for `omh plugin install`:{}", presets.collect::<String>()));
    parts.join("\n\n")
}
