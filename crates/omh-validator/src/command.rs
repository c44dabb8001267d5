//! A ready-made `cargo xtask validate`.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::{Format, Validator};

const CLEAN: u8 = 0;
const FINDINGS: u8 = 1;
const BROKEN: u8 = 2;

/// The arguments of `validate`, for an xtask that has a clap parser of its own.
#[derive(Debug, Clone, clap::Args)]
pub struct Arguments {
    /// Files and folders to check [default: the whole project]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also refuse the joiners and spaces that ordinary writing and emoji need
    #[arg(long)]
    strict: bool,
    /// How to write the findings: text, json, github or sarif
    #[arg(long, default_value = "text")]
    format: Format,
}

impl Arguments {
    /// Checks the paths, or `project` if none was named, and writes the report or the error to `out`.
    ///
    /// The exit code is 0 when clean, 1 for findings and 2 when the check could not be made.
    pub fn run(self, validator: Validator, project: &Path, out: &mut dyn Write) -> ExitCode {
        let paths = if self.paths.is_empty() { vec![project.to_owned()] } else { self.paths };
        let validator = if self.strict { validator.strict(true) } else { validator };
        match validator.check_paths(&paths) {
            Ok(report) => finish(
                out,
                &report.render(self.format),
                if report.is_clean() { CLEAN } else { FINDINGS },
            ),
            Err(error) => finish(out, &format!("error: {error}\n"), BROKEN),
        }
    }
}

/// Chores for this repository
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Check files for hidden Unicode, look-alike words and secrets
    Validate(Arguments),
}

/// A whole xtask: runs `PROGRAM validate [PATH]... [--strict] [--format FORMAT]`.
///
/// `args` starts with the program's name, as [`std::env::args_os`] does. With no path, the current
/// folder is checked. The exit code is 0 when clean, 1 for findings and 2 for bad usage.
pub fn run(args: impl IntoIterator<Item = OsString>, out: &mut dyn Write) -> ExitCode {
    match Chore::try_parse_from(args) {
        Ok(Chore::Validate(arguments)) => arguments.run(Validator::new(), Path::new("."), out),
        Err(usage) => {
            finish(out, &usage.to_string(), if usage.use_stderr() { BROKEN } else { CLEAN })
        }
    }
}

fn finish(out: &mut dyn Write, text: &str, code: u8) -> ExitCode {
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => BROKEN.into(),
        _ => code.into(),
    }
}
