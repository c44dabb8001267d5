//! Telling a person how to settle a request.

use omh_core::{Ask, Outcome, Pending};

use crate::halt::Halt;

/// The commands with which a person settles `pending`.
#[doc(hidden)]
pub fn how_to_answer(pending: &Pending) -> String {
    let id = &pending.id;
    match pending.ask {
        Ask::Question { .. } => {
            format!("`omh answer {id} \"…\"` or `omh deny {id}`, then `omh run`.")
        }
        Ask::Plan { .. } => format!(
            "`omh approve {id}`, then `omh implement`; or write `> NOTE:` lines into it, then `omh plan`."
        ),
        _ => format!("`omh approve {id}` or `omh deny {id}`, then `omh run`."),
    }
}

/// The end of a run that failed, as `what` says, after the host of `request` was refused.
pub(crate) fn for_want_of(request: &Pending, what: &str) -> Halt {
    let reason = format!("{what}\nIt may need you to {}.", request.ask);
    Halt::end(Outcome::AuthorityRequired, reason, how_to_answer(request))
}
