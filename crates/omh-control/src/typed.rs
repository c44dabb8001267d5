//! Taking in what a person has typed.

use omh_core::{Check, CheckSetting};
use omh_validator::{plain_typography, redact, redact_command};
use omh_workspace::{Error, Result};

const LONGEST_TEXT: usize = 100 * 1024;

/// Text that a person typed, with any secret masked, or why it cannot be taken.
pub fn typed_text(what: &str, text: &str) -> Result<String> {
    Ok(redact(&readable(what, &plain_typography(text))?).into())
}

/// Commands that a person typed, unchanged, or why one cannot be taken.
pub fn typed_checks(commands: &[String]) -> Result<Vec<String>> {
    let take = |command: &String| match readable("The check", command)? {
        command if redact_command(&command) == command => Ok(command),
        _ => Err(Error::usage(
            "The check holds a secret, which would be stored with the task.",
            "Put it in a variable, write `$NAME` in the check, and give `--allow-env NAME`.",
        )),
    };
    commands.iter().map(take).collect()
}

/// Those commands as the setting `checks`, unless there are none.
pub fn checks_setting(commands: &[String]) -> Result<Option<Vec<CheckSetting>>> {
    let checks = typed_checks(commands)?.into_iter().map(|it| CheckSetting(Check::new(it)));
    Ok((!commands.is_empty()).then(|| checks.collect()))
}

fn readable(what: &str, text: &str) -> Result<String> {
    if text.len() > LONGEST_TEXT {
        let cause = format!("{what} is longer than {} KB.", LONGEST_TEXT / 1024);
        return Err(Error::usage(cause, "Commit the long text as a file, and refer to that."));
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if let Some(found) = omh_validator::hidden(&text).first() {
        let cause = format!(
            "{what} has a hidden character at line {}, column {}: {}.",
            found.line, found.column, found.message
        );
        return Err(Error::usage(cause, "Remove it, or type the text again."));
    }
    if text.trim().is_empty() {
        return Err(Error::usage(format!("{what} is empty."), "Give some text."));
    }
    Ok(text.trim().into())
}
