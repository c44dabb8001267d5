//! Sending a round's work back to an executor, with a person's comments on its lines.

use jiff::Timestamp;
use omh_core::text::{one_line, shorten};
use omh_core::{Ask, Decision, Fact, Id, Task};
use omh_status::{Account, RoundDetail, RoundState};
use omh_workspace::{Error, Result};
use serde::Deserialize;

use crate::tasks::add_task;
use crate::typed::typed_text;

/// What a person says of one line.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Comment {
    /// The file.
    pub path: String,
    /// The line, counted from 1.
    pub line: usize,
    /// Whether the work has removed that line, so that it is one of the old version's.
    pub is_removed: bool,
    /// What should change.
    pub text: String,
}

/// Has an executor act on `comments`, and gives the task in which it will.
pub fn send_back(account: &Account, round: RoundDetail, comments: &[Comment]) -> Result<Id> {
    let mut remarks = Vec::new();
    for Comment { path, line, is_removed, text } in comments {
        let version = if *is_removed { ", as it was before the change" } else { "" };
        remarks.push(typed_text(
            "A comment",
            &format!("{path}:{line}{version}: {}", typed_text("A comment", text)?),
        )?);
    }
    let is_its =
        |ask: &Ask| matches!(ask, Ask::Review { round: id, .. } if *id == round.summary.id);
    match account.pending(Vec::new())?.into_iter().find(|it| is_its(&it.ask)) {
        _ if remarks.is_empty() => Err(Error::usage("There is no comment.", "Put one on a line.")),
        Some(request) => {
            let text = format!("Revise the work as follows.\n{}", remarks.join("\n"));
            let facts = vec![
                Fact::Decision(Decision::new(request, false, Some(text))),
                Fact::Retry(round.summary.task.clone()),
            ];
            facts.into_iter().try_for_each(|it| account.checkout.record(it, None))?;
            Ok(round.summary.task)
        }
        None if round.summary.state == RoundState::Landed => {
            let title = format!("Revise after review: {}", shorten(&round.spec.title, 200));
            let mut task = Task::new(omh_engine::new_id('T', Timestamp::now()), title);
            task.criteria = remarks
                .iter()
                .map(|it| format!("This comment is acted on: {}", one_line(it)))
                .collect();
            (task.checks, task.category) = (round.spec.checks, round.spec.category);
            add_task(account, task, &[])
        }
        None => Err(Error::usage(
            "That work neither waits for your review nor has landed.",
            "`omh status` says where it stands.",
        )),
    }
}
