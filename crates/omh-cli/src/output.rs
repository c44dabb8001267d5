//! A command's result, in both its forms, and its exit code.

use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use omh_app::{Error, ErrorKind};
use omh_validator::visible;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) const FAILURE: u8 = 1;
pub(crate) const USAGE: u8 = 2;
pub(crate) const YIELDED: u8 = 3;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NOTE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

pub(crate) struct Output {
    json: Value,
    text: String,
    code: u8,
    is_error: bool,
}

impl Output {
    /// `text` may hold anyone's words: control characters in it are shown, never obeyed.
    pub(crate) fn new(json: impl Serialize, text: impl AsRef<str>) -> Self {
        Self::verbatim(json, visible(text.as_ref()))
    }

    /// For text that is already safe, and that a program reads.
    pub(crate) fn verbatim(json: impl Serialize, text: impl Into<String>) -> Self {
        let json =
            serde_json::to_value(json).unwrap_or_else(|error| failure(&error.to_string(), ""));
        Self { json, text: text.into(), code: 0, is_error: false }
    }

    /// For a command that has printed its result as it went.
    pub(crate) fn nothing() -> Self {
        Self::verbatim(Value::Null, "")
    }

    pub(crate) fn exit_unless(self, fine: bool, code: u8) -> Self {
        Self { code: if fine { 0 } else { code }, ..self }
    }

    pub(crate) fn print(self, json: bool) -> ExitCode {
        let text = self.text.trim_end();
        if self.is_error {
            let _ = writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {text}");
        }
        let written = match (json && !self.json.is_null(), self.is_error || text.is_empty()) {
            (true, _) => writeln!(std::io::stdout(), "{:#}", self.json),
            (false, true) => Ok(()),
            (false, false) => writeln!(std::io::stdout(), "{text}"),
        };
        match written {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                self.code.max(FAILURE).into()
            }
            _ => self.code.into(),
        }
    }
}

impl From<Error> for Output {
    fn from(error: Error) -> Self {
        let code = if error.kind == ErrorKind::Usage { USAGE } else { FAILURE };
        let json = failure(&error.fault.cause, &error.fault.cure);
        Self { code, is_error: true, ..Self::new(json, error.to_string()) }
    }
}

fn failure(cause: &str, cure: &str) -> Value {
    json!({"error": {"cause": cause, "cure": cure}})
}

/// Prints help, the version or a usage error.
pub(crate) fn print_usage(usage: &clap::Error) -> ExitCode {
    let _ = usage.print();
    if !usage.use_stderr() {
        return ExitCode::SUCCESS;
    }
    let output = Output::verbatim(failure(usage.to_string().trim_end(), "See `omh --help`."), "");
    output.exit_unless(false, USAGE).print(std::env::args_os().any(|it| it == "--json"))
}
