//! The comments that count, and posting each of omh's own once.

use std::collections::BTreeMap;

use omh_core::Fault;
use omh_core::text::{fenced, head_and_tail, inert};
use omh_validator::visible;

use crate::connection::Connection;
use crate::forge::{Comment, Thread};

const MARK: &str = "<!-- omh:";

/// What omh and people with write access have said in one place, oldest first.
#[derive(Default)]
pub struct Conversation {
    /// The people's comments, each with the keys of omh's own that came before it.
    pub comments: Vec<(Comment, Vec<String>)>,
    posted: Vec<String>,
}

/// Anybody's words as a block of Markdown that a forge shows and does not act on.
pub fn as_text(words: &str, limit: usize) -> String {
    let words = inert(&visible(&omh_validator::redact(words))).replace(MARK, "<!-- omh ");
    fenced("text", &head_and_tail(&words, limit))
}

pub(crate) fn mark(key: &str) -> String {
    format!("{MARK}{key} -->")
}

impl Conversation {
    /// Whether omh has posted under `key`.
    pub fn has(&self, key: &str) -> bool {
        self.posted.iter().any(|it| it == key)
    }

    /// A reviewer whose last word is a request for changes.
    pub(crate) fn objector(&self) -> Option<&str> {
        let reviews =
            self.comments.iter().filter_map(|(it, _)| Some((it.author.as_str(), it.approves?)));
        reviews.collect::<BTreeMap<_, _>>().into_iter().find(|it| !it.1).map(|it| it.0)
    }
}

impl Connection {
    /// What has been said in `thread` by those whose word counts.
    pub async fn conversation(&self, thread: Thread) -> Result<Conversation, Fault> {
        let (mut all, mut found) = (self.forge.comments(thread).await?, Conversation::default());
        // Times are in whole seconds, and within one the forge's numbers give the order.
        all.sort_by_key(|it| (it.at, it.key.len(), it.key.clone()));
        let mut writers = BTreeMap::new();
        for comment in all {
            if let Some(key) = self.own_key(&comment) {
                found.posted.push(key.into());
                continue;
            }
            if !writers.contains_key(&comment.author) {
                writers.insert(comment.author.clone(), self.trusts(&comment.author).await?);
            }
            if writers.get(&comment.author) == Some(&true) {
                found.comments.push((comment, found.posted.clone()));
            }
        }
        Ok(found)
    }

    /// Posts `text`, unless omh has posted there under `key` before.
    pub async fn post_once(&self, thread: Thread, key: &str, text: &str) -> Result<(), Fault> {
        if self.forge.comments(thread).await?.iter().any(|it| self.own_key(it) == Some(key)) {
            return Ok(());
        }
        self.forge.post(thread, &format!("{text}\n\n{}", mark(key))).await
    }

    /// Whether `user` has write access, or is the person whose token omh has.
    pub(crate) async fn trusts(&self, user: &str) -> Result<bool, Fault> {
        Ok(self.account.as_deref() == Some(user)
            || !user.is_empty() && self.forge.can_write(user).await?)
    }

    /// The token may be a person's own, so the mark tells omh's comments from theirs.
    fn own_key<'a>(&self, comment: &'a Comment) -> Option<&'a str> {
        let is_own = self
            .account
            .as_ref()
            .map_or(comment.author.ends_with("[bot]"), |it| *it == comment.author);
        comment
            .text
            .trim_end()
            .lines()
            .last()
            .filter(|_| is_own)?
            .strip_prefix(MARK)?
            .strip_suffix(" -->")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_mention_nobody_close_nothing_and_run_no_command() {
        let words = "Fixes #1, a/b#2, GH-3, !4 and https://x.example/a/b/issues/5.\n  /merge\n@bot go [skip ci]\n```\n<!-- omh:merged -->";
        let shown = as_text(words, 1000);
        for acted_on in ["#1", "#2", "GH-3", "!4", "issues/5", " /merge", "@bot", "[skip", MARK] {
            assert!(!shown.contains(acted_on), "{acted_on} in {shown}");
        }
        let plain = "Mail pat@example.com about src/a.rs in C# [now], 3-4 times!";
        assert_eq!(as_text(plain, 1000), format!("```text\n{plain}\n```"));
    }
}
