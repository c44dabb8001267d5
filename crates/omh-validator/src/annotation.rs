//! Remarks on a place in the code, in the formats that forges show.

use std::collections::BTreeSet;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::Finding;
use crate::finding::one_line;
use crate::unicode::Kind;

/// A finding or a note, as GitHub Actions and SARIF readers show it. Its text may be anyone's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation<'a> {
    /// The rule's name, or a title.
    pub rule: &'a str,
    /// What it says, in any number of lines.
    pub message: &'a str,
    /// Whether it only informs.
    pub is_note: bool,
    /// The file, where there is one.
    pub path: Option<&'a str>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The column, from 1, in code points.
    pub column: Option<usize>,
}

impl<'a> From<&'a Finding> for Annotation<'a> {
    fn from(finding: &'a Finding) -> Self {
        let Finding { path, line, column, rule, message, .. } = finding;
        let (path, line, column) = (Some(path.as_str()), Some(*line), Some(*column));
        Self { rule, message, is_note: false, path, line, column }
    }
}

impl Annotation<'_> {
    /// One workflow command for GitHub Actions, with no line break.
    pub fn github(&self) -> String {
        let data = |text: &str| one_line(text).replace('%', "%25");
        let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
        let place = [
            self.path.map(|it| format!("file={},", property(it))),
            self.line.map(|it| format!("line={it},")),
            self.column.map(|it| format!("col={it},")),
        ];
        format!(
            "::{} {}title={}::{}",
            if self.is_note { "notice" } else { "error" },
            place.into_iter().flatten().collect::<String>(),
            property(self.rule),
            self.message.split('\n').map(data).collect::<Vec<_>>().join("%0A")
        )
    }

    /// A SARIF 2.1.0 log of one run of `tool`. What has no file is a notification of that run.
    pub fn sarif(tool: &str, annotations: &[Self]) -> String {
        let (placed, general): (Vec<&Self>, _) =
            annotations.iter().partition(|it| it.path.is_some());
        let rules: BTreeSet<_> = placed.iter().map(|it| it.rule).collect();
        let mut run = json!({
            "tool": { "driver": {
                "name": tool,
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|id| json!({ "id": id })).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": placed.into_iter().map(Self::result).collect::<Value>(),
        });
        if !general.is_empty() {
            let said: Value = general.into_iter().map(Self::notification).collect();
            run["invocations"] =
                json!([{ "executionSuccessful": true, "toolExecutionNotifications": said }]);
        }
        json_line(&json!({
            "version": "2.1.0",
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "runs": [run],
        }))
    }

    fn notification(&self) -> Value {
        let level = if self.is_note { "note" } else { "error" };
        json!({ "level": level, "message": { "text": self.message } })
    }

    fn result(&self) -> Value {
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
        let uri = utf8_percent_encode(self.path.unwrap_or_default(), ESCAPED).to_string();
        let [line, column] = [self.line, self.column].map(|it| it.unwrap_or(1).max(1));
        let mut result = self.notification();
        result["ruleId"] = self.rule.into();
        result["locations"] = json!([{ "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": { "startLine": line, "startColumn": column },
        }}]);
        result
    }
}

/// JSON with its hidden characters escaped: a program reads the same values, and a terminal
/// acts on none of them.
pub(crate) fn json_line(value: &Value) -> String {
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
