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
mod tests {
    use clap::CommandFactory;

    fn offered() -> clap::Command {
        crate::help::grouped(super::offered(&crate::args::Cli::command()))
    }

    fn section(command: &clap::Command) -> String {
        let name = command.get_bin_name().unwrap_or("omh");
        let help = command.clone().render_help().to_string();
        let lines: Vec<_> = help.lines().map(str::trim_end).collect();
        let is_global = |line: &&str| {
            ["-C <DIR> ", "--json ", "-h, --help "]
                .iter()
                .any(|it| line.trim_start().starts_with(it))
        };
        let own: Vec<_> = lines.into_iter().filter(|it| name == "omh" || !is_global(it)).collect();
        let help = own.join("\n");
        let help = help.trim_end_matches("Options:").trim_end();
        let below: String = command.get_subcommands().map(section).collect();
        format!("\n## {name}\n\n```text\n{help}\n```\n{below}")
    }

    #[test]
    fn every_command_that_the_manual_shows_is_one_that_omh_takes() {
        use clap::error::ErrorKind::{InvalidSubcommand, UnknownArgument};
        let top = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
        let pages = std::fs::read_dir(top.join("docs")).unwrap().map(|it| it.unwrap().path());
        let pages = pages.chain([top.join("README.md")]).filter(|it| !it.ends_with("commands.md"));
        let mut seen = 0;
        for text in pages.filter_map(|it| std::fs::read_to_string(it).ok()) {
            let spans = text.lines().flat_map(|it| it.split('`').skip(1).step_by(2));
            let blocks = text.split("```sh\n").skip(1).filter_map(|it| it.split("```").next());
            let lines = blocks.flat_map(|it| it.split(['\n', ';']));
            for shown in spans.chain(lines).map(str::trim).filter(|it| it.starts_with("omh ")) {
                let typed = shown.split(['>', '|', '\\']).next().unwrap().replace(['[', ']'], "");
                let parsed = offered().try_get_matches_from(shlex::split(&typed).unwrap());
                let error = parsed.err().map(|it| it.kind());
                assert!(!matches!(error, Some(InvalidSubcommand | UnknownArgument)), "{shown}");
                seen += 1;
            }
        }
        assert!(seen > 100);
    }

    #[test]
    fn the_reference_is_current() {
        let mut command = offered().disable_help_subcommand(true);
        command.build();
        let head = "# Commands\n\nThis page is generated from `omh --help`. Every command takes `-C DIR` and `--json`.\n";
        let reference = head.to_owned() + &section(&command);
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
        if std::env::var_os("INSTA_UPDATE").is_some_and(|it| it == "always") {
            std::fs::write(page, &reference).unwrap();
        }
        assert!(
            std::fs::read_to_string(page).unwrap() == reference,
            "docs/commands.md is stale: run `INSTA_UPDATE=always cargo test --bin omh`"
        );
    }
}
