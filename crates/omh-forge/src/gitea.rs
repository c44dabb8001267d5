//! The API of Gitea and Forgejo.

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{Fault, MergePolicy};
use serde_json::{Value, json};

use crate::forge::{Check, Comment, Forge, Issue, Labelling, Merge, PullRequest, Thread};
use crate::github::{comment, issue, no_issue, owner, pull_request, repository, status};
use crate::http::{Api, encoded, number, text, time};

const LINES: [&str; 2] = ["position", "original_position"];

pub(crate) struct Gitea {
    pub(crate) api: Api,
    pub(crate) source: String,
    pub(crate) target: String,
}

impl Gitea {
    fn at(&self, rest: impl std::fmt::Display) -> String {
        format!("repos/{}/{rest}", self.target)
    }

    async fn list(&self, rest: String) -> Result<Vec<Value>, Fault> {
        self.api.list(&self.at(rest), "limit=50", None).await
    }

    fn head(&self, branch: &str) -> String {
        if self.source == self.target {
            branch.into()
        } else {
            format!("{}:{branch}", owner(&self.source))
        }
    }

    async fn lists(&self, list: &str, user: &str) -> Result<bool, Fault> {
        Ok(self.list(list.into()).await?.iter().any(|it| it["login"] == user))
    }
}

#[async_trait]
impl Forge for Gitea {
    async fn account(&self) -> Result<Option<String>, Fault> {
        Ok(Some(text(&self.api.get("user").await?["login"])))
    }

    async fn repository(&self, path: &str) -> Result<(String, Option<String>), Fault> {
        Ok(repository(&self.api.get(&format!("repos/{path}")).await?))
    }

    async fn can_write(&self, user: &str) -> Result<bool, Fault> {
        let path = self.at(format!("collaborators/{}/permission", encoded(user)));
        match self.api.get_if_there(&path, &[403, 404]).await? {
            Some(it) => Ok(["owner", "admin", "write"].contains(&&*text(&it["permission"]))),
            // Only an administrator may ask that. A team's reader can be assigned too.
            None if user == owner(&self.target) => Ok(true),
            None => {
                Ok(self.lists("assignees", user).await?
                    && self.lists("collaborators", user).await?)
            }
        }
    }

    async fn issues(&self, label: &str) -> Result<Vec<Issue>, Fault> {
        let found =
            self.list(format!("issues?state=open&type=issues&labels={}", encoded(label))).await?;
        Ok(found.iter().filter_map(issue).collect())
    }

    async fn issue(&self, number: u64) -> Result<Issue, Fault> {
        issue(&self.api.get(&self.at(format!("issues/{number}"))).await?)
            .ok_or_else(|| no_issue(number))
    }

    async fn labelling(&self, issue: u64, label: &str) -> Result<Option<Labelling>, Fault> {
        let events = self.list(format!("issues/{issue}/timeline")).await?;
        let is_it = |it: &&Value| {
            it["type"] == "label"
                && it["body"] == "1"
                && text(&it["label"]["name"]).eq_ignore_ascii_case(label)
        };
        Ok(events
            .iter()
            .rfind(is_it)
            .map(|it| Labelling { actor: text(&it["user"]["login"]), at: time(&it["created_at"]) }))
    }

    async fn is_edited(&self, issue: u64, since: Timestamp) -> Result<bool, Fault> {
        let events = self.list(format!("issues/{issue}/timeline")).await?;
        if events.iter().any(|it| it["type"] == "change_title" && time(&it["created_at"]) >= since)
        {
            return Ok(true);
        }
        // The API has no history of the text, and the page has one for a public repository.
        let url = format!(
            "{}/{}/issues/{issue}/content-history/list?comment_id=0",
            self.api.site, self.target
        );
        let Some(history) =
            self.api.call_at("GET", &url, None).await?.json().get("results").cloned()
        else {
            return Ok(time(
                &self.api.get(&self.at(format!("issues/{issue}"))).await?["updated_at"],
            ) > since);
        };
        // The newest is first.
        let at = |entry: String| {
            entry.rsplit_once("datetime=\"")?.1.split('"').next()?.parse::<Timestamp>().ok()
        };
        Ok(!history[0].is_null() && at(text(&history[0]["name"])).is_none_or(|it| it >= since))
    }

    async fn close(&self, issue: u64) -> Result<(), Fault> {
        self.api
            .change("PATCH", &self.at(format!("issues/{issue}")), json!({"state": "closed"}))
            .await
            .map(drop)
    }

    async fn comments(&self, thread: Thread) -> Result<Vec<Comment>, Fault> {
        let (Thread::Issue(index) | Thread::PullRequest(index)) = thread;
        let mut all: Vec<_> = self
            .list(format!("issues/{index}/comments"))
            .await?
            .iter()
            .map(|it| comment("comment", it, LINES))
            .collect();
        if thread == Thread::Issue(index) {
            return Ok(all);
        }
        for review in self
            .list(format!("pulls/{index}/reviews"))
            .await?
            .iter()
            .filter(|it| it["state"] != "PENDING")
        {
            all.push(comment("review", review, LINES));
            if number(&review["comments_count"]) > 0 {
                let lines =
                    self.list(format!("pulls/{index}/reviews/{}/comments", review["id"])).await?;
                all.extend(lines.iter().map(|it| comment("line", it, LINES)));
            }
        }
        Ok(all)
    }

    async fn post(&self, thread: Thread, text: &str) -> Result<(), Fault> {
        let (Thread::Issue(number) | Thread::PullRequest(number)) = thread;
        self.api
            .change("POST", &self.at(format!("issues/{number}/comments")), json!({"body": text}))
            .await
            .map(drop)
    }

    async fn find(&self, [branch, base]: [&str; 2]) -> Result<Option<PullRequest>, Fault> {
        let path = self.at(format!("pulls/{}/{}", encoded(base), self.head(branch)));
        Ok(self.api.get_if_there(&path, &[404]).await?.as_ref().map(pull_request))
    }

    async fn open(
        &self,
        [branch, base]: [&str; 2],
        title: &str,
        description: &str,
    ) -> Result<PullRequest, Fault> {
        let body =
            json!({"head": self.head(branch), "base": base, "title": title, "body": description});
        Ok(pull_request(&self.api.change("POST", &self.at("pulls"), body).await?))
    }

    async fn describe(&self, pull: u64, description: &str) -> Result<(), Fault> {
        self.api
            .change("PATCH", &self.at(format!("pulls/{pull}")), json!({"body": description}))
            .await
            .map(drop)
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<Check>, Fault> {
        let mut all = self.list(format!("statuses/{}", encoded(pull.head.as_str()))).await?;
        all.sort_by_key(|it| number(&it["id"]));
        let latest: BTreeMap<_, _> =
            all.iter().map(|it| (text(&it["context"]), status(it, "status"))).collect();
        Ok(latest.into_values().collect())
    }

    async fn log(&self, address: &str) -> Result<String, Fault> {
        Ok(self.api.expect("GET", address, None).await?.text)
    }

    async fn merge(
        &self,
        pull: &PullRequest,
        how: MergePolicy,
        message: &str,
    ) -> Result<Merge, Fault> {
        let mut body = json!({"Do": how, "head_commit_id": pull.head});
        if let Some((title, rest)) =
            message.split_once("\n\n").filter(|_| how == MergePolicy::Squash)
        {
            (body["MergeTitleField"], body["MergeMessageField"]) = (title.into(), rest.into());
        }
        let reply = self
            .api
            .call("POST", &self.at(format!("pulls/{}/merge", pull.number)), Some(&body))
            .await?;
        Ok(match (reply.status, reply.complaint()) {
            (200, _) => Merge::Done,
            (_, why) if why.contains("try again later") || why.contains("out of date") => {
                Merge::Later
            }
            (_, why) if why.contains("behind the base") => Merge::Behind,
            (_, why) => Merge::Refused(why),
        })
    }
}
