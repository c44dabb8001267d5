//! Noticing that a checkpoint was reverted, which lowers trust whoever does it.

use jiff::Timestamp;
use omh_core::{Fact, Sha};
use omh_git::Revert;
use omh_memory::Memory;

use crate::checkout::Checkout;
use crate::disk::write_state;
use crate::error::Result;

impl Checkout {
    /// Notes each revert on `branch` that is new since the last look.
    pub async fn note_reverts(&self, branch: &str, memory: &Memory) -> Result<()> {
        let (Some(tip), seen) = (self.repo.tip(branch).await?, self.seen()) else { return Ok(()) };
        // Most commits are a person's ordinary work, and must not cost a walk through all history.
        let may_have_some = match &seen {
            Some(seen) if *seen == tip => return Ok(()),
            Some(seen) => self.repo.reverts_since(seen, &tip).await.unwrap_or(true),
            None => true,
        };
        let reverts = match self.project.shared_ledger()?.first_round {
            Some(first) if may_have_some => self.repo.reverts(branch, first.as_second()).await?,
            _ => Vec::new(),
        };
        let rounds = if reverts.is_empty() { Vec::new() } else { self.project.rounds()? };
        for Revert { commit, round, .. } in reverts {
            let Some(line) = rounds.iter().find(|it| it.id.as_str() == round) else { continue };
            if !memory.is_reverted(&line.id)?
                && let Fact::Round(round) = self.project.record(&line.id)?.fact
            {
                memory.note_revert(&line.id, &round.task, &commit, Timestamp::now())?;
            }
        }
        self.note_seen(&tip);
        Ok(())
    }

    /// Remembers that `commit`, on `parent`, reverts nothing.
    pub(crate) fn note_own_commit(&self, parent: &Sha, commit: &Sha) {
        if self.seen().as_ref() == Some(parent) {
            self.note_seen(commit);
        }
    }

    fn seen(&self) -> Option<Sha> {
        std::fs::read_to_string(self.state.join("seen")).ok().map(Sha::new)
    }

    /// Only saves the next look at the history, so a failure is of no account.
    fn note_seen(&self, tip: &Sha) {
        let _ = write_state(&self.state.join("seen"), tip.as_str());
    }
}
