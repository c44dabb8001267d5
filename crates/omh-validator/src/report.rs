//! All findings of a validation, and the formats that they are written in.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::finding::one_line;
use crate::unicode::Kind;
use crate::{Error, Finding};

/// How a [`Report`] is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `path:line:column: rule: message` for each finding, then a count.
    #[default]
    Text,
    /// The report as one JSON object.
    Json,
    /// Annotations for GitHub Actions.
    Github,
    /// SARIF 2.1.0, for code scanning.
    Sarif,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_ascii_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            "github" => Ok(Self::Github),
            "sarif" => Ok(Self::Sarif),
            _ => Err(Error::Format(name.into())),
        }
    }
}

/// All findings of a validation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// In order of path, line and column.
    pub findings: Vec<Finding>,
    /// How many text files were checked.
    pub files: usize,
}

impl Report {
    /// Sorts the findings into a report.
    pub fn new(mut findings: Vec<Finding>, files: usize) -> Self {
        findings.sort();
        Self { findings, files }
    }

    /// Whether nothing was found.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }

    /// The whole report, ending in a newline.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.lines(Finding::to_string),
            Format::Github => self.lines(annotation),
            Format::Json => json_line(&json!(self)),
            Format::Sarif => json_line(&self.sarif()),
        }
    }

    fn lines(&self, line: fn(&Finding) -> String) -> String {
        let count = |number: usize, noun: &str| match number {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            _ => format!("{number} {noun}s"),
        };
        let lines: String = self.findings.iter().map(|finding| line(finding) + "\n").collect();
        format!(
            "{lines}Checked {}: {}.\n",
            count(self.files, "file"),
            count(self.findings.len(), "finding")
        )
    }

    fn sarif(&self) -> Value {
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        let rules: BTreeSet<_> = self.findings.iter().map(|finding| &finding.rule).collect();
        let results = self.findings.iter().map(|finding| {
            json!({
                "ruleId": finding.rule,
                "level": "error",
                "message": { "text": finding.message },
                "locations": [{ "physicalLocation": {
                    "artifactLocation": { "uri": utf8_percent_encode(&finding.path, ESCAPED).to_string() },
                    "region": { "startLine": finding.line.max(1), "startColumn": finding.column.max(1) },
                }}],
            })
        });
        json!({
            "version": "2.1.0",
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "runs": [{
                "tool": { "driver": {
                    "name": env!("CARGO_PKG_NAME"),
                    "version": env!("CARGO_PKG_VERSION"),
                    "rules": rules.iter().map(|id| json!({ "id": id })).collect::<Value>(),
                }},
                "columnKind": "unicodeCodePoints",
                "results": results.collect::<Value>(),
            }],
        })
    }
}

fn annotation(finding: &Finding) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let Finding { path, line, column, rule, message, .. } = finding;
    format!(
        "::error file={},line={line},col={column},title={}::{}",
        property(path),
        property(rule),
        data(message)
    )
}

/// JSON with its hidden characters escaped: a program reads the same values, and a terminal
/// acts on none of them.
fn json_line(value: &Value) -> String {
    let mut line = String::new();
    for character in value.to_string().chars() {
        if Kind::of(character).is_none() {
            line.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            let _ = write!(line, "\\u{unit:04x}");
        }
    }
    line + "\n"
}
