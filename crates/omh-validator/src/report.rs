//! All findings of a validation, and the formats that they are written in.

use std::str::FromStr;

use serde::Serialize;
use serde_json::json;

use crate::annotation::json_line;
use crate::{Annotation, Error, Finding};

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
            Format::Github => self.lines(|it| Annotation::from(it).github()),
            Format::Json => json_line(&json!(self)),
            Format::Sarif => {
                let annotations: Vec<_> = self.findings.iter().map(Annotation::from).collect();
                Annotation::sarif(env!("CARGO_PKG_NAME"), &annotations)
            }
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
}
