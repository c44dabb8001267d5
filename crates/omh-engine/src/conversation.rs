//! Going on with an agent's conversation, which its provider has cached, in place of a fresh call.

use omh_core::{Id, Packet, Role, Sha};

use crate::run::{LastConversation, Run};

/// How much of the way to a handoff a conversation may have come, and still take a revision.
const ROOM: f64 = 0.75;

/// What to say in which conversation.
pub(crate) struct FollowUp {
    pub(crate) last: LastConversation,
    pub(crate) prompt: String,
}

impl Run<'_> {
    /// The round, the attempt and its base, as a conversation is tied to them.
    pub(crate) fn during(&self) -> Option<(Id, u32, Sha)> {
        let active = self.position().active.as_ref();
        active.map(|it| (it.id.clone(), it.attempt(), it.round.base.clone()))
    }

    /// `prompt` for the conversation that `role` has just had, if its agent can resume that.
    pub(crate) fn follow_up(&mut self, role: Role, prompt: String) -> Option<FollowUp> {
        self.conversations.remove(&role).map(|last| FollowUp { last, prompt })
    }

    /// The revision in `packet` for the executor of the attempt before, if its context has room.
    pub(crate) fn resumed_revision(&mut self, packet: &Packet) -> Option<FollowUp> {
        let found =
            self.follow_up(packet.request.role, packet.follow_up.clone().unwrap_or_default());
        let before = self.during().map(|(id, attempt, base)| (id, attempt.saturating_sub(1), base));
        found.filter(|FollowUp { last, prompt }| {
            let is_full = last.conversation.fill > packet.rotate_at.map(|it| ROOM * it);
            !prompt.is_empty() && !is_full && last.tier == packet.tier && last.during == before
        })
    }
}
