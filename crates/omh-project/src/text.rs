//! The text of a page, as editors and merges leave it.

use omh_validator::{ConflictMarkers, Document, Rule};
use sha2::{Digest, Sha256};

use crate::Error;

pub(crate) fn refuse_conflicts(file: &str, text: &str) -> Result<(), Error> {
    let mut findings = Vec::new();
    ConflictMarkers.check(&Document::new(file, text), &mut findings);
    let cure = "Keep the right side of the merge, and delete the conflict markers.";
    findings.first().map_or(Ok(()), |marker| {
        Err(Error::at(file, marker.line, "a merge conflict is unresolved", cure))
    })
}

/// The line ending that `text` uses.
pub(crate) fn line_ending(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> u128 {
    Sha256::digest(bytes).iter().take(16).fold(0, |sum, byte| sum << 8 | u128::from(*byte))
}
