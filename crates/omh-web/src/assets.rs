//! The page's files, which are served as they are written.

use hyper::StatusCode;

use crate::reply::{self, Reply};

macro_rules! embedded {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../page/", $path)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "dom.js",
    "events.js",
    "format.js",
    "forms.js",
    "icon.svg",
    "icons.js",
    "main.js",
    "parts.js",
    "shell.js",
    "store.js",
    "styles/base.css",
    "styles/overview.css",
    "styles/parts.css",
    "styles/rounds.css",
    "styles/views.css",
    "views/attempt.js",
    "views/diff.js",
    "views/graph.js",
    "views/insights.js",
    "views/memory.js",
    "views/now.js",
    "views/overview.js",
    "views/plan.js",
    "views/plots.js",
    "views/queue.js",
    "views/requests.js",
    "views/round.js",
    "views/rounds.js",
];

/// The page for a `token` that the door has admitted, and which is therefore hexadecimal.
pub(crate) fn page(token: &str) -> Reply {
    let page = include_str!("../page/index.html").replace("{token}", token);
    reply::whole(StatusCode::OK, "text/html; charset=utf-8", page)
}

pub(crate) fn file(path: &str) -> Option<Reply> {
    let (_, text) = FILES.iter().find(|it| it.0 == path)?;
    let kind = match path.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Some(reply::whole(StatusCode::OK, kind, *text))
}
