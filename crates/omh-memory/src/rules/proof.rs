//! The one line that says what became of a rule.

use std::fmt;

use omh_core::memory::RuleOperation;
use omh_core::note::RuleNote;
use serde::Serialize;

/// What became of a rule. It displays as the proof line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// The proof line.
    pub proof: String,
    /// `created`, `duplicate-skip` or `not-attempted`.
    pub status: &'static str,
    /// The new note, or the one that it duplicates.
    pub id: Option<String>,
    /// That note's kind.
    pub kind: Option<RuleOperation>,
    /// That note's fingerprint.
    pub fingerprint: Option<String>,
    /// Why nothing was attempted. These are not part of the line.
    pub reasons: Vec<String>,
}

impl Proof {
    /// No agent could be asked to fill a rule's fields, for `reason`.
    #[doc(hidden)]
    pub fn cli_unavailable(reason: impl Into<String>) -> Self {
        Self::not_attempted("cli unavailable", vec![reason.into()])
    }

    /// The admission gate was not met, for `reasons`.
    #[doc(hidden)]
    pub fn refusal(reasons: Vec<String>) -> Self {
        Self::not_attempted("source admission gate not met", reasons)
    }

    /// Whether no note says what was asked.
    pub fn is_refusal(&self) -> bool {
        self.id.is_none()
    }

    pub(super) fn created(note: &RuleNote) -> Self {
        let line =
            format!("id={} extension=harness kind={} status=created", note.id, note.operation);
        Self::of(note, "created", &line)
    }

    pub(super) fn duplicate(note: &RuleNote) -> Self {
        let line = format!("duplicate-skip: extension=harness fingerprint={}", note.fingerprint);
        Self::of(note, "duplicate-skip", &line)
    }

    fn of(note: &RuleNote, status: &'static str, line: &str) -> Self {
        Self {
            proof: format!("memory-note: {line}"),
            status,
            id: Some(note.id.clone()),
            kind: Some(note.operation),
            fingerprint: Some(note.fingerprint.clone()),
            reasons: Vec::new(),
        }
    }

    fn not_attempted(why: &str, reasons: Vec<String>) -> Self {
        let proof = format!("memory-note: not-attempted: {why}");
        Self { proof, status: "not-attempted", id: None, kind: None, fingerprint: None, reasons }
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.proof)
    }
}
