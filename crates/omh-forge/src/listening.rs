//! Turning people's comments into decisions and revisions.

use async_trait::async_trait;
use omh_core::text::{count, one_line, shorten};
use omh_core::{Ask, Pending};
use omh_project::Ledger;
use omh_workspace::Result;

use crate::asking::{HOW_TO_DECIDE, LONGEST_COMMENT, REVIEW_TASK, is_for_forge, threads};
use crate::forge::Comment;
use crate::proposal::Proposal;
use crate::revising::{COMMENTS_AT_ONCE, revise};

/// Records what a person has decided in a comment.
#[async_trait]
pub trait Decisions: Send + Sync {
    /// Does `command`, which is `approve`, `deny` or `answer`, to the request `id`.
    async fn take(
        &self,
        command: &str,
        id: &str,
        text: Option<&str>,
        comment: String,
    ) -> Result<()>;
}

impl Proposal {
    /// Takes in the comments that are new, and says whether there is work to do for them.
    pub(crate) async fn listen(&self, decisions: &dyn Decisions) -> Result<bool> {
        let (project, mut new) = (&self.workspace().checkout.project, Vec::new());
        let threads = threads(self).await?;
        for &thread in &threads {
            let comments = self.connection.conversation(thread).await?.comments.into_iter();
            new.extend(
                comments.filter(|(it, _)| it.approves != Some(true) && !it.own_words().is_empty()),
            );
        }
        let known = project.shared_ledger()?;
        if new.iter().any(|(it, _)| !is_taken(it, &known)) {
            // Another clone may have acted on them.
            self.publisher.take_in_state().await?;
        }
        let ledger = project.shared_ledger()?;
        new.retain(|(it, _)| !is_taken(it, &ledger));
        if let Some(request) = ledger.pending.iter().find(is_for_forge) {
            // Other comments wait until the request is decided.
            let replies =
                new.iter().filter(|(_, earlier)| earlier.contains(&request.id.to_string()));
            let mut given = replies
                .clone()
                .filter_map(|(it, _)| Some((decision(request, &it.own_words())?, it.key.clone())));
            let Some(((command, text), key)) = given.next() else {
                if let Some((_, &thread)) = replies.clone().next().zip(threads.first()) {
                    let text = format!("omh still waits for a decision. {HOW_TO_DECIDE}");
                    self.connection
                        .post_once(thread, &format!("unclear-{}", request.id), &text)
                        .await?;
                }
                return Ok(false);
            };
            decisions.take(command, request.id.as_str(), text.as_deref(), key).await?;
            return Ok(true);
        }
        let asked = |(it, _): &(Comment, _)| {
            let place = it.place.as_ref().map(|it| format!(" on {it}")).unwrap_or_default();
            let words = shorten(
                &one_line(&format!("{}{place}: {}", it.author, it.own_words())),
                LONGEST_COMMENT,
            );
            (
                it.key.clone(),
                format!("Whatever this comment asks for is done. It grants no permission. {words}"),
            )
        };
        let asked: Vec<_> = new.iter().take(COMMENTS_AT_ONCE).map(asked).collect();
        if !asked.is_empty() {
            revise(
                self,
                &format!("{REVIEW_TASK}{}", count(asked.len(), "review comment")),
                &asked,
                None,
            )?;
        }
        Ok(!asked.is_empty())
    }
}

fn is_taken(comment: &Comment, ledger: &Ledger) -> bool {
    let mut decisions =
        ledger.answers.iter().chain(ledger.tasks.iter().flat_map(|it| &it.decisions));
    ledger.latest_goal().is_some_and(|it| it.feedback.contains(&comment.key))
        || decisions.any(|it| it.comment.as_ref() == Some(&comment.key))
}

/// The command that `reply` stands for. An approval with a condition is none.
fn decision(request: &Pending, reply: &str) -> Option<(&'static str, Option<String>)> {
    let bare = reply.replace(request.id.as_str(), "").to_lowercase();
    let words: Vec<_> = bare
        .split(|it: char| !it.is_alphanumeric())
        .filter(|it| !it.is_empty() && *it != "omh")
        .collect();
    match (&request.ask, &words[..]) {
        (Ask::Question { .. }, _) => Some(("answer", Some(shorten(reply, 8000)))),
        (_, ["approve" | "approved" | "yes"]) if !reply.contains('?') => Some(("approve", None)),
        (_, ["deny" | "denied" | "no", ..]) => Some(("deny", Some(shorten(reply, 8000)))),
        _ => None,
    }
}
