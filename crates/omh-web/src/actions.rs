//! What a person can do from the page: each is the call that the same command makes.
//!
//! An action names the state in which it was offered, and is refused in any other. One that comes
//! again under the same key gets the first one's answer.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::body::{Body, to_bytes};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use jiff::Timestamp;
use omh_app::{App, Comment, Error};
use omh_core::{Category, Priority, Task};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::plan;
use crate::reply::{self, Reply};
use crate::shared::{PATIENCE, Shared};

const LONGEST_BODY: usize = 256 * 1024;
const KEYS_KEPT: usize = 1000;

#[derive(Deserialize)]
struct Request {
    key: Option<String>,
    /// Fields of the task, the round or the status, as the page had them.
    #[serde(default)]
    seen: Value,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
enum Action {
    Approve { id: String },
    ApprovePlan { id: String, edition: String },
    Annotate { edition: String, after_line: usize, text: String },
    ChangeNote { edition: String, index: usize, text: Option<String> },
    Deny { id: String, why: Option<String> },
    Answer { id: String, text: String },
    SendBack { round: String, comments: Vec<Comment> },
    Say { text: String },
    AddTask(NewTask),
    RetryTask { id: String },
    DropTask { id: String },
    Pause,
    Resume,
    Stop,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewTask {
    title: String,
    criteria: Vec<String>,
    checks: Vec<String>,
    after: Vec<String>,
    category: Category,
    priority: Priority,
}

pub(crate) async fn take(shared: Arc<Shared>, body: Body) -> Reply {
    let read = tokio::time::timeout(PATIENCE, to_bytes(body, LONGEST_BODY)).await;
    let Ok(Ok(body)) = read else {
        let why = "A request must be under 256 KB, and arrive within 10 seconds.";
        return Ok((StatusCode::PAYLOAD_TOO_LARGE, why).into_response());
    };
    let request = serde_json::from_slice(&body).map_err(|error| {
        Error::usage(format!("The request cannot be read: {error}."), "Reload the page.")
    })?;
    // In a task of its own, so that a connection that is cut leaves nothing half done.
    let done = tokio::spawn(async move { take_once(&shared, request).await }).await;
    reply::json(done.map_err(|error| Error::failure(format!("{error}."), "Reload the page."))??)
}

async fn take_once(
    shared: &Shared,
    Request { key, seen, action }: Request,
) -> Result<Value, Error> {
    let mut answers = shared.answers.lock().await;
    if let Some((_, answer)) = answers.iter().find(|it| Some(&it.0) == key.as_ref()) {
        return Ok(answer.clone());
    }
    if !seen.is_null() && !holds(&subject(&shared.app, &action).await?, &seen) {
        let cause = "That has changed since this page showed it, so nothing was done.";
        return Err(Error::failure(cause, "Look at it again."));
    }
    shared.has_stopped.fetch_or(matches!(action, Action::Stop), Ordering::Relaxed);
    let answer = carry_out(&shared.app, action).await?;
    answers.extend(key.map(|key| (key, answer.clone())));
    let excess = answers.len().saturating_sub(KEYS_KEPT);
    answers.drain(..excess);
    Ok(answer)
}

/// What `action` is about, as the page would be sent it now.
async fn subject(app: &App, action: &Action) -> Result<Value, Error> {
    Ok(match action {
        Action::RetryTask { id } | Action::DropTask { id } => json!(app.task(id).await?),
        Action::SendBack { round, .. } => json!(app.show(round).await?.summary),
        _ => json!(app.status().await?),
    })
}

fn holds(now: &Value, seen: &Value) -> bool {
    match seen.as_object() {
        Some(fields) => fields.iter().all(|(name, seen)| holds(&now[name], seen)),
        None => now == seen,
    }
}

async fn carry_out(app: &App, action: Action) -> Result<Value, Error> {
    if let Action::ApprovePlan { edition, .. }
    | Action::Annotate { edition, .. }
    | Action::ChangeNote { edition, .. } = &action
    {
        plan::require_edition(app, edition).await?;
    }
    Ok(match action {
        Action::Approve { id } | Action::ApprovePlan { id, .. } => json!(app.approve(&id).await?),
        Action::Annotate { after_line, text, .. } => {
            json!(app.annotate_plan(after_line, &text).await?)
        }
        Action::ChangeNote { index, text, .. } => {
            json!(app.change_plan_note(index, text.as_deref()).await?)
        }
        Action::Deny { id, why } => json!(app.deny(&id, why.as_deref()).await?),
        Action::Answer { id, text } => json!(app.answer(&id, &text).await?),
        Action::SendBack { round, comments } => json!(app.send_back(&round, &comments).await?),
        Action::Say { text } => json!(app.say(&text).await?),
        Action::AddTask(new) => {
            let mut task = Task::new(omh_engine::new_id('T', Timestamp::now()), new.title);
            (task.criteria, task.checks) = (new.criteria, new.checks);
            (task.category, task.priority) = (new.category, new.priority);
            json!(app.add_task(task, &new.after).await?)
        }
        Action::RetryTask { id } => json!(app.retry_task(&id).await?),
        Action::DropTask { id } => json!(app.drop_task(&id).await?),
        Action::Pause => json!(app.pause().await?),
        Action::Resume => json!(app.resume().await?),
        Action::Stop => json!(app.stop().await?),
    })
}
