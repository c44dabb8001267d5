//! A slot for a judge, in which nothing that an executor wrote reads as an instruction.

use omh_core::Sha;

use super::Slot;
use super::private_git::View;
use crate::Result;
use crate::wire::Delta;

/// Files and folders, at any depth, from which agents take instructions, settings or commands.
pub(super) const INSTRUCTIONS: &[&str] = &[
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".mcp.json",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "GEMINI.md",
];

impl Slot {
    /// Resets the slot to `candidate`, with a history of two commits that lack `.omh`: `HEAD~1`
    /// is `base`, and `HEAD` is `candidate`. On the disk, the agents' instructions are `base`'s.
    pub async fn reset_blind(&self, base: &Sha, candidate: &Sha) -> Result<()> {
        let repository = &self.repository;
        let (before, after) =
            tokio::try_join!(repository.code_tree(base), repository.code_tree(candidate))?;
        let history = async {
            let root = repository.synthetic(&before, None, "Base").await?;
            repository.synthetic(&after, Some(&root), "Candidate").await
        };
        let (head, deltas) = tokio::try_join!(history, repository.deltas(&before, &after))?;
        let instructs = |delta: &&Delta| {
            delta
                .path
                .iter()
                .any(|part| INSTRUCTIONS.iter().any(|name| part.eq_ignore_ascii_case(name)))
        };
        let undone: Vec<_> = deltas.iter().filter(instructs).map(Delta::undone).collect();
        let files = repository.tree_with(&after, &undone).await?;
        self.show(candidate, View { head: &head, files: &files, blind: true }).await
    }
}
