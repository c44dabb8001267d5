//! Completions, man pages and the reference, all from the definition of the command line.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use clap_complete::Shell;
use omh_app::Error;
use omh_core::Fault;
use serde_json::json;

use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum ManualCommand {
    /// Print the script that completes omh's commands in a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Write a man page for each command
    Man {
        /// The folder for them, such as ~/.local/share/man/man1
        dir: PathBuf,
    },
}

pub(crate) fn dispatch(
    from: &Path,
    command: ManualCommand,
    whole: &clap::Command,
) -> Result<Output, Error> {
    Ok(match command {
        ManualCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut offered(whole), "omh", &mut script);
            let script = String::from_utf8_lossy(&script);
            Output::verbatim(json!({"shell": shell.to_string(), "script": script}), script)
        }
        ManualCommand::Man { dir } => {
            let dir = from.join(dir);
            std::fs::create_dir_all(&dir)
                .and_then(|()| clap_mangen::generate_to(offered(whole), &dir))
                .map_err(|error| {
                    let cause = format!("Cannot write to {}: {error}.", dir.display());
                    Fault::new(cause, "Name another folder.")
                })?;
            let text = format!("The man pages are in {}.", dir.display());
            Output::new(json!({"dir": dir.to_string_lossy()}), text)
        }
    })
}

/// The command line without its hidden commands, which completions would offer too.
fn offered(whole: &clap::Command) -> clap::Command {
    let top = clap::Command::new("omh").version(env!("CARGO_PKG_VERSION"));
    top.about(whole.get_about().cloned().unwrap_or_default())
        .after_help(whole.get_after_help().cloned().unwrap_or_default())
        .args(whole.get_arguments())
        .subcommand_required(true)
        .subcommands(whole.get_subcommands().filter(|it| !it.is_hide_set()))
}

#[cfg(test)]
mod reference;
