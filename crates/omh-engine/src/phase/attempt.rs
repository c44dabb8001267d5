//! One attempt, which needs nothing of its round but its input.

use omh_core::{AttemptInput, AttemptOutput, ExecutorReply, ExecutorStatus};

use crate::halt::Halt;
use crate::retry::Miss;
use crate::run::Run;
use crate::{View, WorkDir};

impl Run<'_> {
    /// Has an executor work at `place`, which holds the input's files.
    pub(crate) async fn attempt(
        &mut self,
        input: &AttemptInput,
        place: &WorkDir,
    ) -> Result<AttemptOutput, Halt> {
        let AttemptInput { base, files, packet } = input;
        let (mut reply, mut cut_short) = (ExecutorReply::default(), None);
        match self.send(packet, place, |it, _| names_its_action(it)).await? {
            Ok(given) => reply = given,
            Err(Miss::ContextFull) => reply.status = ExecutorStatus::Handoff,
            Err(Miss::CutShort(why)) => {
                cut_short = Some(format!("The executor did not finish: {why}"))
            }
            Err(Miss::Unreadable(why)) => {
                cut_short = Some(format!("The executor's reply was invalid: {why}"))
            }
        }
        let candidate = match self.parts.workshop.capture(base).await {
            Ok(candidate) => candidate,
            // The files stay in the slot, where the next attempt can mend them.
            Err(fault) if self.parts.workshop.open(View::Read(base)).await.is_ok() => {
                cut_short = Some(format!("Git cannot take the executor's files: {}", fault.cause));
                reply = ExecutorReply::default();
                files.clone()
            }
            Err(fault) => return Err(fault.into()),
        };
        Ok(AttemptOutput { candidate, reply, cut_short })
    }
}

fn names_its_action(reply: ExecutorReply) -> Result<ExecutorReply, String> {
    let named = reply.authority.as_ref().is_some_and(|it| !it.action.trim().is_empty());
    if reply.status == ExecutorStatus::NeedsAuthority && !named {
        return Err("`needs-authority` needs `authority`, with a class and an action".into());
    }
    Ok(reply)
}
