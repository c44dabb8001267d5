//! Sending a round's work back to an executor, with a person's comments on its lines.

use jiff::Timestamp;
use omh_core::text::{one_line, shorten};
use omh_core::{Ask, Decision, Fact, Task};
use omh_status::{RoundState, TaskView};
use omh_workspace::{Error, Result};
use serde::Deserialize;

use crate::app::App;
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

impl App {
    /// Has an executor act on `comments`: in the same task if the round's work waits for review,
    /// and in a new one if it has landed.
    pub async fn send_back(&self, round: &str, comments: &[Comment]) -> Result<TaskView> {
        self.only_in_person("deny")?;
        let (account, _turn) = self.account_to_decide("deny").await?;
        let (round, mut remarks) = (account.show(round).await?, Vec::new());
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
            _ if remarks.is_empty() => {
                Err(Error::usage("There is no comment.", "Put one on a line."))
            }
            Some(request) => {
                let text = format!("Revise the work as follows.\n{}", remarks.join("\n"));
                let facts = vec![
                    Fact::Decision(Decision::new(request, false, Some(text))),
                    Fact::Retry(round.summary.task.clone()),
                ];
                facts.into_iter().try_for_each(|it| account.checkout.record(it, None))?;
                self.save(&account.checkout).await;
                account.task(round.summary.task.as_str())
            }
            None if round.summary.state == RoundState::Landed => {
                let title = format!("Revise after review: {}", shorten(&round.spec.title, 200));
                let mut task = Task::new(omh_engine::new_id('T', Timestamp::now()), title);
                task.criteria = remarks
                    .iter()
                    .map(|it| format!("This comment is acted on: {}", one_line(it)))
                    .collect();
                (task.checks, task.category) = (round.spec.checks, round.spec.category);
                self.add_task(task, &[]).await
            }
            None => Err(Error::usage(
                "That work neither waits for your review nor has landed.",
                "`omh status` says where it stands.",
            )),
        }
    }
}
