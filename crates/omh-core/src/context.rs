//! What a role was given, and what was left out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Role;
use crate::words::words;

words! {
    /// Where a piece of context comes from, which decides how far it is trusted.
    Provenance {
        /// omh's rules, the task, or a person's word.
        Instruction = "trusted-instruction",
        /// The project's files and records.
        Workspace = "workspace-fact",
        /// What omh saw when it verified something.
        Evidence = "evidence",
        /// What a model wrote, or what came from another project.
        Untrusted = "untrusted-data",
    }
}

/// One piece of context that was on offer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ContextItem {
    /// A section's name, a file with its lines, or a memory entry's id.
    pub id: String,
    /// Where it comes from.
    pub provenance: Provenance,
    /// Why it was given, or why it was left out.
    pub reason: String,
    /// Its size.
    pub tokens: usize,
}

impl ContextItem {
    /// An item of `tokens`, given or left out for `reason`.
    pub fn new(id: String, provenance: Provenance, reason: String, tokens: usize) -> Self {
        Self { id, provenance, reason, tokens }
    }
}

/// The context of one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ContextManifest {
    /// Who was called.
    pub role: Role,
    /// In which attempt.
    pub attempt: u32,
    /// The tokens that it could be given.
    pub budget: usize,
    /// What it was given.
    pub given: Vec<ContextItem>,
    /// What it was not.
    pub left_out: Vec<ContextItem>,
}

impl ContextManifest {
    /// A manifest with nothing in it yet.
    pub fn new(role: Role, attempt: u32, budget: usize) -> Self {
        Self { role, attempt, budget, given: Vec::new(), left_out: Vec::new() }
    }

    /// The size of what was given.
    pub fn tokens(&self) -> usize {
        self.given.iter().map(|it| it.tokens).sum()
    }
}

/// How much context roles get, and how it is found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ContextSettings {
    /// The tokens of one prompt; 32,000 by default.
    #[schemars(range(min = 2000, max = 1_000_000))]
    #[serde(deserialize_with = "crate::loose::count")]
    pub budget: Option<usize>,
    /// The tokens of it that go to retrieved code; 1,500 by default, and 0 for none.
    #[schemars(range(max = 100_000))]
    #[serde(deserialize_with = "crate::loose::count")]
    pub code: Option<usize>,
    /// A model's name on the Hugging Face hub, or its folder, to search by meaning too.
    pub embeddings: Option<String>,
}
