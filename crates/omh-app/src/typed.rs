//! Taking in what a person has typed.

use omh_workspace::{Error, Result};

const LONGEST_TEXT: usize = 100 * 1024;

/// Text that a person typed, with any secret masked, or why it cannot be taken.
pub(crate) fn typed_text(what: &str, text: &str) -> Result<String> {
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
    Ok(omh_validator::redact(text.trim()).into())
}
