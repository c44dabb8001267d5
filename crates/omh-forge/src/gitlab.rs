//! GitLab's API.

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{Fault, MergePolicy, Sha};
use serde_json::{Value, json};

use crate::forge::{
    Check, CheckState, Comment, Forge, Issue, Labelling, Merge, PullRequest, State, Thread,
};
use crate::http::{Api, encoded, number, text, time};

/// The access level of a developer, who can push.
const DEVELOPER: u64 = 30;

pub(crate) struct GitLab {
    pub(crate) api: Api,
    pub(crate) source: String,
    pub(crate) target: String,
}

fn issue(it: &Value) -> Issue {
    Issue {
        number: number(&it["iid"]),
        url: text(&it["web_url"]),
        title: text(&it["title"]),
        body: text(&it["description"]),
        author: text(&it["author"]["username"]),
        is_open: it["state"] == "opened",
        labels: it["labels"].as_array().into_iter().flatten().map(text).collect(),
    }
}

fn pull_request(it: &Value) -> PullRequest {
    let state = match it["state"].as_str() {
        Some("merged") => State::Merged,
        Some("closed") => State::Closed,
        _ => State::Open,
    };
    let (url, head, description) =
        (text(&it["web_url"]), Sha::new(text(&it["sha"])), text(&it["description"]));
    PullRequest {
        number: number(&it["iid"]),
        url,
        state,
        base: text(&it["target_branch"]),
        head,
        description,
    }
}

fn comment(it: &Value) -> Comment {
    let place = ["new", "old"].iter().find_map(|side| {
        let (path, line) =
            (&it["position"][format!("{side}_path")], &it["position"][format!("{side}_line")]);
        Some(format!("{}:{}", path.as_str()?, line.as_u64()?))
    });
    let (key, author) = (format!("note-{}", it["id"]), text(&it["author"]["username"]));
    Comment {
        key,
        author,
        text: text(&it["body"]),
        at: time(&it["created_at"]),
        place,
        approves: None,
    }
}

fn state_of(it: &Value) -> CheckState {
    match it["status"].as_str() {
        Some("success" | "skipped") => CheckState::Passed,
        Some("failed" | "manual") if it["allow_failure"] == true => CheckState::Passed,
        Some("failed") => CheckState::Failed,
        Some("canceled" | "manual") => CheckState::Stopped,
        _ => CheckState::Running,
    }
}

fn project(path: &str) -> String {
    format!("projects/{}", encoded(path))
}

impl GitLab {
    fn at(&self, rest: impl std::fmt::Display) -> String {
        format!("{}/{rest}", project(&self.target))
    }

    async fn list(&self, path: String) -> Result<Vec<Value>, Fault> {
        self.api.list(&path, "per_page=100", None).await
    }

    fn notes(&self, thread: Thread) -> String {
        self.at(match thread {
            Thread::Issue(number) => format!("issues/{number}/notes"),
            Thread::PullRequest(number) => format!("merge_requests/{number}/notes"),
        })
    }

    async fn id(&self, path: &str) -> Result<Value, Fault> {
        Ok(self.api.get(&project(path)).await?["id"].take())
    }
}

#[async_trait]
impl Forge for GitLab {
    async fn account(&self) -> Result<Option<String>, Fault> {
        Ok(Some(text(&self.api.get("user").await?["username"])))
    }

    async fn repository(&self, path: &str) -> Result<(String, Option<String>), Fault> {
        let found = self.api.get(&project(path)).await?;
        Ok((
            text(&found["default_branch"]),
            found["forked_from_project"]["path_with_namespace"].as_str().map(Into::into),
        ))
    }

    async fn can_write(&self, user: &str) -> Result<bool, Fault> {
        let members = self.list(self.at(format!("members/all?query={}", encoded(user)))).await?;
        Ok(members
            .iter()
            .any(|it| it["username"] == user && number(&it["access_level"]) >= DEVELOPER))
    }

    async fn issues(&self, label: &str) -> Result<Vec<Issue>, Fault> {
        Ok(self
            .list(self.at(format!("issues?state=opened&labels={}", encoded(label))))
            .await?
            .iter()
            .map(issue)
            .collect())
    }

    async fn issue(&self, number: u64) -> Result<Issue, Fault> {
        Ok(issue(&self.api.get(&self.at(format!("issues/{number}"))).await?))
    }

    async fn labelling(&self, issue: u64, label: &str) -> Result<Option<Labelling>, Fault> {
        let events = self.list(self.at(format!("issues/{issue}/resource_label_events"))).await?;
        let added = events.iter().filter(|it| {
            it["action"] == "add" && text(&it["label"]["name"]).eq_ignore_ascii_case(label)
        });
        let added = added.map(|it| Labelling {
            actor: text(&it["user"]["username"]),
            at: time(&it["created_at"]),
        });
        Ok(added.max_by_key(|it| it.at))
    }

    async fn is_edited(&self, issue: u64, since: Timestamp) -> Result<bool, Fault> {
        let is_edit = |it: &Value| {
            ["changed the description", "changed title"]
                .iter()
                .any(|words| text(&it["body"]).contains(words))
        };
        let notes = self.list(self.notes(Thread::Issue(issue))).await?;
        Ok(notes
            .iter()
            .any(|it| it["system"] == true && is_edit(it) && time(&it["created_at"]) >= since))
    }

    async fn close(&self, issue: u64) -> Result<(), Fault> {
        self.api
            .change("PUT", &self.at(format!("issues/{issue}")), json!({"state_event": "close"}))
            .await
            .map(drop)
    }

    async fn comments(&self, thread: Thread) -> Result<Vec<Comment>, Fault> {
        let notes = self.list(self.notes(thread)).await?;
        // What is internal must not come out in a pull request.
        Ok(notes
            .iter()
            .filter(|it| it["system"] != true && it["internal"] != true)
            .map(comment)
            .collect())
    }

    async fn post(&self, thread: Thread, text: &str) -> Result<(), Fault> {
        self.api.change("POST", &self.notes(thread), json!({"body": text})).await.map(drop)
    }

    async fn find(&self, [branch, base]: [&str; 2]) -> Result<Option<PullRequest>, Fault> {
        let found = self
            .list(self.at(format!("merge_requests?state=all&source_branch={}", encoded(branch))))
            .await?;
        let source = self.id(&self.source).await?;
        Ok(found
            .iter()
            .filter(|it| it["source_project_id"] == source)
            .map(pull_request)
            .max_by_key(|it| (it.base == base, it.number)))
    }

    async fn open(
        &self,
        [branch, base]: [&str; 2],
        title: &str,
        description: &str,
    ) -> Result<PullRequest, Fault> {
        let target = self.id(&self.target).await?;
        let body = json!({
            "source_branch": branch, "target_branch": base, "target_project_id": target,
            "title": title, "description": description,
        });
        Ok(pull_request(
            &self
                .api
                .change("POST", &format!("{}/merge_requests", project(&self.source)), body)
                .await?,
        ))
    }

    async fn describe(&self, pull: u64, description: &str) -> Result<(), Fault> {
        self.api
            .change(
                "PUT",
                &self.at(format!("merge_requests/{pull}")),
                json!({"description": description}),
            )
            .await
            .map(drop)
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<Check>, Fault> {
        let pipeline = self.api.get(&self.at(format!("merge_requests/{}", pull.number))).await?["head_pipeline"].take();
        if pipeline.is_null() {
            return Ok(Vec::new());
        }
        // That of an earlier commit is shown until the new one's has been made.
        let project = format!("projects/{}", pipeline["project_id"]);
        if pipeline["sha"] != pull.head.as_str() {
            // A pipeline may run on the merge of the head with its base.
            let is_of_merge =
                ["/merge", "/train"].iter().any(|it| text(&pipeline["ref"]).ends_with(it));
            let path = format!("{project}/repository/commits/{}", encoded(&text(&pipeline["sha"])));
            if !is_of_merge || self.api.get(&path).await?["parent_ids"][1] != pull.head.as_str() {
                return Ok(Vec::new());
            }
        }
        let job = |it: &Value| Check {
            name: text(&it["name"]),
            state: state_of(it),
            summary: format!("{} {}", text(&it["failure_reason"]), text(&it["web_url"])),
            log: Some(format!("{project}/jobs/{}/trace", it["id"])),
        };
        let mut checks: Vec<_> = self
            .list(format!("{project}/pipelines/{}/jobs", pipeline["id"]))
            .await?
            .iter()
            .map(job)
            .collect();
        // It also stands for external statuses and child pipelines, and jobs behind a manual one never run.
        let state = state_of(&pipeline);
        checks.retain(|it| it.state != CheckState::Running || state == CheckState::Running);
        if checks.iter().all(|it| it.state != state) {
            checks.push(Check {
                name: "pipeline".into(),
                state,
                summary: text(&pipeline["web_url"]),
                log: None,
            });
        }
        Ok(checks)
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
        let path = self.at(format!("merge_requests/{}", pull.number));
        match self.api.get(&path).await?["detailed_merge_status"].as_str() {
            Some("mergeable") => {}
            Some(
                "checking" | "unchecked" | "preparing" | "approvals_syncing" | "ci_still_running",
            )
            | None => return Ok(Merge::Later),
            Some("need_rebase") => return Ok(Merge::Behind),
            Some(status) => return Ok(Merge::Refused(format!("GitLab says {status}"))),
        }
        // Whether a merge commit is made is the project's own setting.
        let body = json!({"sha": pull.head, "squash": how == MergePolicy::Squash, "squash_commit_message": message});
        let reply = self.api.call("PUT", &format!("{path}/merge"), Some(&body)).await?;
        Ok(match reply.status {
            200 => Merge::Done,
            409 => Merge::Later,
            _ => Merge::Refused(reply.complaint()),
        })
    }
}
