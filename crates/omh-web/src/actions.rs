//! What a person can do from the page: each is the call that the same command makes.

use axum::body::{Body, to_bytes};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use jiff::Timestamp;
use omh_app::{App, Error};
use omh_core::{Category, Priority, Task};
use serde::Deserialize;
use serde_json::json;

use crate::plan;
use crate::reply::{self, Reply};
use crate::shared::PATIENCE;

const LONGEST_BODY: usize = 256 * 1024;

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", deny_unknown_fields)]
enum Action {
    Approve { id: String },
    ApprovePlan { id: String, edition: String },
    Annotate { edition: String, after_line: usize, text: String },
    Deny { id: String, why: Option<String> },
    Answer { id: String, text: String },
    Say { text: String },
    AddTask(NewTask),
    RetryTask { id: String },
    DropTask { id: String },
    Pause,
    Resume,
    Stop,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct NewTask {
    title: String,
    criteria: Vec<String>,
    checks: Vec<String>,
    after: Vec<String>,
    category: Category,
    priority: Priority,
}

pub(crate) async fn take(app: &App, body: Body) -> Reply {
    let read = tokio::time::timeout(PATIENCE, to_bytes(body, LONGEST_BODY)).await;
    let Ok(Ok(body)) = read else {
        let why = "A request must be under 256 KB, and arrive within 10 seconds.";
        return Ok((StatusCode::PAYLOAD_TOO_LARGE, why).into_response());
    };
    let action = serde_json::from_slice(&body).map_err(|error| {
        Error::usage(format!("The request cannot be read: {error}."), "Reload the page.")
    })?;
    reply::json(match action {
        Action::Approve { id } => json!(app.approve(&id).await?),
        Action::ApprovePlan { id, edition } => {
            plan::require_edition(app, &edition).await?;
            json!(app.approve(&id).await?)
        }
        Action::Annotate { edition, after_line, text } => {
            plan::require_edition(app, &edition).await?;
            json!(app.annotate_plan(after_line, &text).await?)
        }
        Action::Deny { id, why } => json!(app.deny(&id, why.as_deref()).await?),
        Action::Answer { id, text } => json!(app.answer(&id, &text).await?),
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
