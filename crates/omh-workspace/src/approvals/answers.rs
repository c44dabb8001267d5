//! Telling a person how to settle a request.

use omh_core::{Ask, Pending};

/// The commands with which a person settles `pending`.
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
