//! The validator, through its public interface.

#![allow(clippy::unwrap_used)]

mod characters;
mod disguises;
mod files;
mod output;
mod properties;
mod secrets;
mod structure;

use omh_validator::Finding;

fn rules(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.rule.as_str()).collect()
}

fn places(findings: &[Finding]) -> Vec<(usize, usize)> {
    findings.iter().map(|finding| (finding.line, finding.column)).collect()
}

/// Spells ASCII in tag characters.
fn tags(text: &str) -> String {
    text.chars().map(|c| char::from_u32(0xe0000 + u32::from(c)).unwrap()).collect()
}
