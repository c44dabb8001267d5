//! Server-sent events: `status` whenever it changes, `change` when anything else may have,
//! `lines` as they come, and `fault`.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use http_body_util::channel::{Channel, SendError, Sender};
use omh_app::Follower;

use crate::reply::{Reply, shown};
use crate::shared::Shared;

/// The most lines in one event, and so in the first.
const LINES_AT_ONCE: usize = 200;

/// A browser that reconnects names the last line that it got, and is sent what it has missed.
pub(crate) async fn open(shared: &Arc<Shared>, token: &str, headers: &HeaderMap) -> Reply {
    let last = headers.get("last-event-id").and_then(|it| it.to_str().ok()?.parse().ok());
    let follower = shared.app.follow(last.unwrap_or(0)).await?;
    let (sender, body) = Channel::new(4);
    tokio::spawn(relay(shared.clone(), token.to_owned(), follower, sender));
    Ok(([(CONTENT_TYPE, "text/event-stream")], Body::new(body)).into_response())
}

async fn relay(
    shared: Arc<Shared>,
    token: String,
    mut follower: Follower,
    mut page: Sender<Bytes>,
) -> Result<(), SendError> {
    let (_viewer, mut sent) = (shared.viewers.clone(), String::new());
    let mut _awaiting_end = Some(shared.awaiting_end.clone());
    page.send_data("retry: 1000\n\n".into()).await?;
    loop {
        let update = follower.next().await;
        if !shared.auth.admits(&token) {
            return Ok(());
        }
        if update.is_stale {
            let event = match shared.app.status().await {
                Ok(status) => format!("event: status\ndata: {}\n\n", shown(status)),
                Err(error) => format!("event: fault\ndata: {}\n\n", shown(error.fault)),
            };
            let new = if event == sent { "" } else { &event };
            page.send_data(format!("{new}event: change\ndata: null\n\n").into()).await?;
            sent = event;
        }
        let lines = &update.lines[update.lines.len().saturating_sub(LINES_AT_ONCE)..];
        if let Some(last) = lines.last() {
            let event = format!("id: {}\nevent: lines\ndata: {}\n\n", last.number, shown(lines));
            page.send_data(event.into()).await?;
        }
        if update.is_stale {
            _awaiting_end = update.is_running.then(|| shared.awaiting_end.clone());
        }
    }
}
