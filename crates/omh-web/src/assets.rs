//! The page's files, which are served as they are written.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../page/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "dom.js",
    "drafts.js",
    "events.js",
    "format.js",
    "forms.js",
    "icon.svg",
    "icons.js",
    "main.js",
    "offline.js",
    "parts.js",
    "shell.js",
    "store.js",
    "styles/base.css",
    "styles/overview.css",
    "styles/parts.css",
    "styles/rounds.css",
    "styles/views.css",
    "views/attempt.js",
    "views/comments.js",
    "views/diff.js",
    "views/graph.js",
    "views/insights.js",
    "views/memory.js",
    "views/now.js",
    "views/overview.js",
    "views/plan.js",
    "views/plots.js",
    "views/queue.js",
    "views/report.js",
    "views/requests.js",
    "views/round.js",
    "views/rounds.js",
    "views/workers.js",
];

/// The page for a `token` that is admitted, and which is therefore hexadecimal.
pub(crate) fn page(token: &str) -> Html<String> {
    Html(include_str!("../page/index.html").replace("{token}", token))
}

pub(crate) fn file(path: &str) -> Response {
    let Some((_, text)) = FILES.iter().find(|it| it.0 == path) else {
        return (StatusCode::NOT_FOUND, "Nothing is here.").into_response();
    };
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    ([(CONTENT_TYPE, kind)], *text).into_response()
}
