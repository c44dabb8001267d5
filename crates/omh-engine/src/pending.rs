//! Ending a run for the sake of a request.

use omh_core::{Outcome, Pending};
use omh_workspace::approvals::how_to_answer;

use crate::halt::Halt;

/// The end of a run that failed, as `what` says, after the host of `request` was refused.
pub(crate) fn for_want_of(request: &Pending, what: &str) -> Halt {
    let reason = format!("{what}\nIt may need you to {}.", request.ask);
    Halt::end(Outcome::AuthorityRequired, reason, how_to_answer(request))
}
