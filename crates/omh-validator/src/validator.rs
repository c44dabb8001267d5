//! A set of rules, and the ways to apply it.

use std::collections::BTreeSet;
use std::fmt;

use globset::{GlobBuilder, GlobMatcher};

use crate::encoding::Content;
use crate::secrets::Secrets;
use crate::unicode::{self, LookAlikes};
use crate::{Document, Error, Finding, Rule};

/// Applies rules to texts, files and folders.
pub struct Validator {
    checks_hidden: bool,
    strict: bool,
    rules: Vec<Box<dyn Rule>>,
    allowances: Vec<(GlobMatcher, String)>,
}

impl Validator {
    /// The default rules: hidden characters, look-alike words and secrets.
    pub fn new() -> Self {
        Self { checks_hidden: true, ..Self::empty() }.with_rule(LookAlikes).with_rule(Secrets)
    }

    /// No rules.
    pub fn empty() -> Self {
        Self { checks_hidden: false, strict: false, rules: Vec::new(), allowances: Vec::new() }
    }

    /// Also refuses the joiners, selectors and spaces that ordinary writing and emoji need.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Adds a rule.
    #[must_use]
    pub fn with_rule(mut self, rule: impl Rule + 'static) -> Self {
        self.rules.push(Box::new(rule));
        self
    }

    /// Drops the findings of `rule` in the files and folders that match `path_glob`.
    ///
    /// The pattern is matched against a finding's path. `*` stays within a folder; `**` does not.
    pub fn allow(
        mut self,
        path_glob: impl AsRef<str>,
        rule: impl Into<String>,
    ) -> Result<Self, Error> {
        let pattern = path_glob.as_ref();
        let glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'))
            .literal_separator(true)
            .build()
            .map_err(|error| Error::Glob {
                pattern: pattern.into(),
                cause: error.kind().to_string(),
            })?;
        self.allowances.push((glob.compile_matcher(), rule.into()));
        Ok(self)
    }

    /// Whether an allowance covers the finding, which may come from elsewhere.
    pub fn allows(&self, finding: &Finding) -> bool {
        let path = std::path::Path::new(finding.path.trim_start_matches("./"));
        let covers = |glob: &GlobMatcher| path.ancestors().any(|part| glob.is_match(part));
        self.allowances.iter().any(|(glob, rule)| *rule == finding.rule && covers(glob))
    }

    /// All findings in a text, in order. `path` names it, and tells whether it is Markdown.
    pub fn check_text(&self, path: &str, text: &str) -> Vec<Finding> {
        self.settle(self.apply(&Document::new(path, text)))
    }

    /// As [`check_text`](Self::check_text), for a file's content. Binary data has no findings, and
    /// text in another encoding than UTF-8 is a finding.
    pub fn check_bytes(&self, path: &str, bytes: &[u8]) -> Vec<Finding> {
        self.check_content(path, bytes, Content::of(path, bytes))
    }

    /// As [`check_bytes`](Self::check_bytes), for a person's prose. Unless this is strict, what
    /// [`plain_typography`](crate::plain_typography) takes out is no finding.
    pub fn check_prose(&self, path: &str, bytes: &[u8]) -> Vec<Finding> {
        let mut findings = self.check_bytes(path, bytes);
        if !self.strict && !findings.is_empty() {
            let text = String::from_utf8_lossy(bytes);
            let ordinary = BTreeSet::from_iter(unicode::typographic(&Document::new(path, &text)));
            findings.retain(|it| !ordinary.contains(it));
        }
        findings
    }

    pub(crate) fn check_content(&self, path: &str, bytes: &[u8], content: Content) -> Vec<Finding> {
        const RULE: &str = "not-utf8";
        let findings = match (content, simdutf8::compat::from_utf8(bytes)) {
            (Content::Binary, _) => Vec::new(),
            (Content::WideText, _) => {
                let message = "the file is UTF-16 or UTF-32, not valid UTF-8; save it as UTF-8";
                vec![Finding::new(path, 1, 1, RULE, message)]
            }
            (Content::Text, Ok(text)) => self.apply(&Document::new(path, text)),
            (Content::Text, Err(error)) => {
                // One bad byte must not hide the file's other problems.
                let text = String::from_utf8_lossy(bytes);
                let document = Document::new(path, &text);
                let offset = error.valid_up_to() - (text.len() - document.text.len());
                let byte = bytes[error.valid_up_to()];
                let message =
                    format!("byte 0x{byte:02X} is not valid UTF-8; save the file as UTF-8");
                let mut findings = self.apply(&document);
                findings.push(document.locator().finding(offset, RULE, message));
                findings
            }
        };
        self.settle(findings)
    }

    fn apply(&self, document: &Document<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.checks_hidden {
            findings = unicode::check_hidden(document, self.strict);
        }
        for rule in &self.rules {
            rule.check(document, &mut findings);
        }
        findings
    }

    pub(crate) fn settle(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| !self.allows(finding));
        findings.sort();
        findings
    }
}

impl Default for Validator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Validator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Validator").field("strict", &self.strict).finish_non_exhaustive()
    }
}
