//! GitHub's API, and the shapes that Gitea's shares with it.

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::Timestamp;
use omh_core::{Fault, MergePolicy, Sha};
use serde_json::{Value, json};

use crate::forge::{
    Check, CheckState, Comment, Forge, Issue, Labelling, Merge, PullRequest, State, Thread,
};
use crate::http::{Api, encoded, number, text, time};

const LAST_EDIT: &str = "query($owner: String!, $name: String!, $number: Int!) { \
    repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }";

pub(crate) struct GitHub {
    pub(crate) api: Api,
    pub(crate) source: String,
    pub(crate) target: String,
}

pub(crate) fn owner(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

pub(crate) fn repository(it: &Value) -> (String, Option<String>) {
    (text(&it["default_branch"]), it["parent"]["full_name"].as_str().map(Into::into))
}

/// The issue, unless it is a pull request, which these forges list among them.
pub(crate) fn issue(it: &Value) -> Option<Issue> {
    it["pull_request"].is_null().then(|| Issue {
        number: number(&it["number"]),
        url: text(&it["html_url"]),
        title: text(&it["title"]),
        body: text(&it["body"]),
        author: text(&it["user"]["login"]),
        is_open: it["state"] == "open",
        labels: it["labels"].as_array().into_iter().flatten().map(|it| text(&it["name"])).collect(),
    })
}

pub(crate) fn no_issue(number: u64) -> Fault {
    Fault::new(format!("Number {number} is a pull request."), "Give the number of an issue.")
}

pub(crate) fn pull_request(it: &Value) -> PullRequest {
    let state = match it["state"] == "open" {
        true => State::Open,
        false if it["merged_at"].is_string() => State::Merged,
        false => State::Closed,
    };
    let (url, head, description) =
        (text(&it["html_url"]), Sha::new(text(&it["head"]["sha"])), text(&it["body"]));
    PullRequest {
        number: number(&it["number"]),
        url,
        state,
        base: text(&it["base"]["ref"]),
        head,
        description,
    }
}

/// A comment of this `kind`. `lines` are the fields that may give its line.
pub(crate) fn comment(kind: &str, it: &Value, lines: [&str; 2]) -> Comment {
    let line = lines.iter().map(|field| number(&it[field])).find(|it| *it > 0);
    Comment {
        key: format!("{kind}-{}", it["id"]),
        author: text(&it["user"]["login"]),
        text: text(&it["body"]),
        at: time(if kind == "review" { &it["submitted_at"] } else { &it["created_at"] }),
        place: it["path"]
            .as_str()
            .map(|path| line.map_or(path.into(), |line| format!("{path}:{line}"))),
        approves: match it["state"].as_str().filter(|_| it["dismissed"] != true) {
            Some("APPROVED") => Some(true),
            Some("CHANGES_REQUESTED" | "REQUEST_CHANGES") => Some(false),
            _ => None,
        },
    }
}

/// A commit status, whose state is in `field`.
pub(crate) fn status(it: &Value, field: &str) -> Check {
    let state = match it[field].as_str() {
        Some("success" | "skipped" | "warning") => CheckState::Passed,
        Some("failure" | "error") => CheckState::Failed,
        _ => CheckState::Running,
    };
    let summary = format!("{} {}", text(&it["description"]), text(&it["target_url"]));
    Check { name: text(&it["context"]), state, summary, log: None }
}

fn state_of(run: &Value) -> CheckState {
    match (run["status"].as_str(), run["conclusion"].as_str()) {
        (Some("waiting"), _) => CheckState::Stopped,
        (_, None) => CheckState::Running,
        (_, Some("success" | "neutral" | "skipped")) => CheckState::Passed,
        (_, Some("failure" | "timed_out" | "startup_failure")) => CheckState::Failed,
        _ => CheckState::Stopped,
    }
}

impl GitHub {
    fn at(&self, rest: impl std::fmt::Display) -> String {
        format!("repos/{}/{rest}", self.target)
    }

    async fn list(&self, rest: String, field: Option<&str>) -> Result<Vec<Value>, Fault> {
        self.api.list(&self.at(rest), "per_page=100", field).await
    }

    async fn job(&self, it: &Value) -> Result<Check, Fault> {
        let mut state = state_of(it);
        // A job that passes its time limit is called cancelled, and only a note says why.
        if it["conclusion"] == "cancelled" {
            let notes = self.list(format!("check-runs/{}/annotations", it["id"]), None).await?;
            if notes
                .iter()
                .any(|it| text(&it["message"]).contains("exceeded the maximum execution time"))
            {
                state = CheckState::Failed;
            }
        }
        let summary = format!(
            "{} {} {}",
            text(&it["conclusion"]),
            text(&it["output"]["summary"]),
            text(&it["html_url"])
        );
        let log = (it["app"]["slug"] == "github-actions")
            .then(|| self.at(format!("actions/jobs/{}/logs", it["id"])));
        Ok(Check { name: text(&it["name"]), state, summary, log })
    }
}

#[async_trait]
impl Forge for GitHub {
    async fn account(&self) -> Result<Option<String>, Fault> {
        Ok(self.api.get_if_there("user", &[403]).await?.map(|it| text(&it["login"])))
    }

    async fn repository(&self, path: &str) -> Result<(String, Option<String>), Fault> {
        Ok(repository(&self.api.get(&format!("repos/{path}")).await?))
    }

    async fn can_write(&self, user: &str) -> Result<bool, Fault> {
        let found = self
            .api
            .get_if_there(
                &self.at(format!("collaborators/{}/permission", encoded(user))),
                &[403, 404],
            )
            .await?;
        Ok(found.map_or(user == owner(&self.target), |it| {
            it["permission"] == "admin" || it["permission"] == "write"
        }))
    }

    async fn issues(&self, label: &str) -> Result<Vec<Issue>, Fault> {
        let found = self.list(format!("issues?state=open&labels={}", encoded(label)), None).await?;
        Ok(found.iter().filter_map(issue).collect())
    }

    async fn issue(&self, number: u64) -> Result<Issue, Fault> {
        issue(&self.api.get(&self.at(format!("issues/{number}"))).await?)
            .ok_or_else(|| no_issue(number))
    }

    async fn labelling(&self, issue: u64, label: &str) -> Result<Option<Labelling>, Fault> {
        let events = self.list(format!("issues/{issue}/events"), None).await?;
        let last = events.iter().rfind(|it| {
            it["event"] == "labeled" && text(&it["label"]["name"]).eq_ignore_ascii_case(label)
        });
        Ok(last.map(|it| Labelling {
            actor: text(&it["actor"]["login"]),
            at: time(&it["created_at"]),
        }))
    }

    async fn is_edited(&self, issue: u64, since: Timestamp) -> Result<bool, Fault> {
        let events = self.list(format!("issues/{issue}/events"), None).await?;
        let is_renamed =
            events.iter().any(|it| it["event"] == "renamed" && time(&it["created_at"]) >= since);
        // Only GraphQL tells an edit of the text from other changes.
        let (owner, name) = self.target.split_once('/').unwrap_or_default();
        let query = json!({"query": LAST_EDIT, "variables": {"owner": owner, "name": name, "number": issue}});
        let url = format!("{}/graphql", self.api.root.trim_end_matches("/v3"));
        let found = self.api.call_at("POST", &url, Some(&query)).await?.json();
        let edited = found["data"]["repository"]["issue"].get("lastEditedAt");
        Ok(is_renamed || edited.is_none_or(|it| !it.is_null() && time(it) >= since))
    }

    async fn close(&self, issue: u64) -> Result<(), Fault> {
        self.api
            .change("PATCH", &self.at(format!("issues/{issue}")), json!({"state": "closed"}))
            .await
            .map(drop)
    }

    async fn comments(&self, thread: Thread) -> Result<Vec<Comment>, Fault> {
        let (Thread::Issue(number) | Thread::PullRequest(number)) = thread;
        let mut lists = vec![("comment", format!("issues/{number}/comments"))];
        if thread != Thread::Issue(number) {
            lists.extend([
                ("review", format!("pulls/{number}/reviews")),
                ("line", format!("pulls/{number}/comments")),
            ]);
        }
        let mut all = Vec::new();
        for (kind, path) in lists {
            let sent =
                self.list(path, None).await?.into_iter().filter(|it| it["state"] != "PENDING");
            all.extend(sent.map(|it| comment(kind, &it, ["line", "original_line"])));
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
        let head = encoded(&format!("{}:{branch}", owner(&self.source)));
        Ok(self
            .list(format!("pulls?state=all&head={head}"), None)
            .await?
            .iter()
            .map(pull_request)
            .max_by_key(|it| (it.base == base, it.number)))
    }

    async fn open(
        &self,
        [branch, base]: [&str; 2],
        title: &str,
        description: &str,
    ) -> Result<PullRequest, Fault> {
        let head = format!("{}:{branch}", owner(&self.source));
        let body = json!({"head": head, "base": base, "title": title, "body": description});
        Ok(pull_request(&self.api.change("POST", &self.at("pulls"), body).await?))
    }

    async fn describe(&self, pull: u64, description: &str) -> Result<(), Fault> {
        self.api
            .change("PATCH", &self.at(format!("pulls/{pull}")), json!({"body": description}))
            .await
            .map(drop)
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Vec<Check>, Fault> {
        let head = encoded(pull.head.as_str());
        let mut runs =
            self.list(format!("actions/runs?head_sha={head}"), Some("workflow_runs")).await?;
        runs.sort_by_key(|it| number(&it["id"]));
        // A run takes the place of an earlier one only for the same event.
        let latest: BTreeMap<_, _> =
            runs.iter().map(|it| ((number(&it["workflow_id"]), text(&it["event"])), it)).collect();
        let is_replaced = |job: &Value| {
            let run = runs.iter().find(|it| it["check_suite_id"] == job["check_suite"]["id"]);
            run.is_some_and(|run| latest.values().all(|it| *it != run))
        };
        let (jobs, mut checks) = (
            self.list(format!("commits/{head}/check-runs"), Some("check_runs")).await?,
            Vec::new(),
        );
        for job in jobs.iter().filter(|it| !is_replaced(it)) {
            checks.push(self.job(job).await?);
        }
        for run in latest.values() {
            let has_jobs = jobs.iter().any(|it| it["check_suite"]["id"] == run["check_suite_id"]);
            if !has_jobs || state_of(run) == CheckState::Running {
                checks.push(Check {
                    name: text(&run["name"]),
                    state: state_of(run),
                    summary: text(&run["html_url"]),
                    log: None,
                });
            }
        }
        let statuses = self.list(format!("commits/{head}/status"), Some("statuses")).await?;
        Ok(checks.into_iter().chain(statuses.iter().map(|it| status(it, "state"))).collect())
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
        // An administrator's token could merge past the rules.
        match self.api.get(&self.at(format!("pulls/{}", pull.number))).await?["mergeable_state"]
            .as_str()
        {
            Some("clean" | "has_hooks" | "unstable") => {}
            Some("unknown") | None => return Ok(Merge::Later),
            Some("behind") => return Ok(Merge::Behind),
            Some(state) => return Ok(Merge::Refused(format!("GitHub calls it {state}"))),
        }
        let mut body = json!({"sha": pull.head, "merge_method": how});
        if let Some((title, rest)) =
            message.split_once("\n\n").filter(|_| how == MergePolicy::Squash)
        {
            (body["commit_title"], body["commit_message"]) = (title.into(), rest.into());
        }
        let reply = self
            .api
            .call("PUT", &self.at(format!("pulls/{}/merge", pull.number)), Some(&body))
            .await?;
        Ok(match reply.status {
            200 => Merge::Done,
            409 => Merge::Later,
            _ => Merge::Refused(reply.complaint()),
        })
    }
}
