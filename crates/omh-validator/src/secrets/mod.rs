//! Finds and redacts credentials.

mod formats;
mod key_block;
mod placeholder;
mod redact;
mod scanner;

use std::sync::LazyLock;

use crate::{Document, Finding, Rule};
pub use redact::{Redactor, redact, redact_command};
use scanner::Scanner;

/// Finds well-known token formats and private keys, under the rule `secret`. Placeholders and
/// hashes pass, and no finding holds any part of the secret.
pub fn secrets(path: &str, text: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    Secrets.check(&Document::new(path, text), &mut findings);
    findings
}

pub(crate) struct Secrets;

impl Rule for Secrets {
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>) {
        static SCANNER: LazyLock<Scanner> = LazyLock::new(|| Scanner::new(formats::CERTAIN));
        let mut locator = document.locator();
        findings.extend(SCANNER.find(document.text).map(|(place, name)| {
            let cure = "remove it, read it from the environment, and revoke it if it is real";
            locator.finding(place.start, "secret", format!("this looks like {name}; {cure}"))
        }));
    }
}
