//! Each address, and the call of the library behind it.
//!
//! The page is at `/?token=TOKEN`, and all else under `/TOKEN/`, so that a script's imports carry
//! the token too.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use omh_app::Error;
use omh_core::Id;
use omh_core::text::headline;
use serde_json::json;

use crate::prose::document;
use crate::reply::{self, Failure, Reply, json};
use crate::shared::Shared;
use crate::{actions, assets, auth, plan, stream};

const ROUNDS_A_PAGE: usize = 50;
const MOST_LINES: usize = 20_000;
const NO_TOKEN: &str = "This address has no valid token. Open the one that omh printed.";

type Names = HashMap<String, String>;

/// A request with a valid token, and the other parts of its path.
struct Admitted {
    shared: Arc<Shared>,
    path: Names,
}

impl FromRequestParts<Arc<Shared>> for Admitted {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Response> {
        match Path::<Names>::from_request_parts(parts, shared).await {
            Ok(Path(path)) if path.get("token").is_some_and(|it| shared.auth.admits(it)) => {
                Ok(Self { shared: shared.clone(), path })
            }
            _ => Err(forbidden(NO_TOKEN)),
        }
    }
}

impl Admitted {
    fn part(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    fn attempt(&self) -> usize {
        self.part("attempt").parse().unwrap_or(0)
    }

    fn round(&self) -> Result<Id, Error> {
        let unknown = |error| Error::usage(format!("{error}."), "`omh log` shows the ids.");
        self.part("round").parse().map_err(unknown)
    }
}

pub(crate) fn router(shared: Arc<Shared>) -> Router {
    let api = Router::new()
        .route("/status", get(async |it: Admitted| json(it.shared.app.status().await?)))
        .route("/tasks", get(async |it: Admitted| json(it.shared.app.tasks(true).await?)))
        .route("/plan", get(async |it: Admitted| json(plan::read(&it.shared.app).await?)))
        .route("/trust", get(async |it: Admitted| json(it.shared.app.trust().await?)))
        .route("/trends", get(async |it: Admitted| json(it.shared.app.trends().await?)))
        .route("/memory", get(memory))
        .route("/goal", get(goal))
        .route("/report", get(async |it: Admitted| json(document(&report(it).await?))))
        .route("/report.md", get(report))
        .route("/rounds", get(rounds))
        .route("/rounds/before/{round}", get(rounds))
        .route("/rounds/{round}", get(round))
        .route("/rounds/{round}/diffs/{attempt}", get(review))
        .route("/rounds/{round}/diffs/{attempt}/file", get(file_diff))
        .route("/rounds/{round}/prompts/{name}", get(prompt))
        .route(
            "/events",
            get(async |it: Admitted, headers| {
                stream::open(&it.shared, it.part("token"), &headers).await
            }),
        )
        .route("/actions", post(async |it: Admitted, body| actions::take(it.shared, body).await));
    Router::new()
        .route("/", get(page))
        .route("/{token}/{*file}", get(async |it: Admitted| assets::file(it.part("file"))))
        .nest("/{token}/api", api)
        .fallback(async || forbidden(NO_TOKEN))
        .method_not_allowed_fallback(async |_: Admitted| StatusCode::NOT_FOUND)
        .layer(middleware::from_fn(guard))
        .with_state(shared)
}

async fn guard(request: Request, next: Next) -> Response {
    reply::secured(match auth::is_local(request.headers()) {
        true => next.run(request).await,
        false => forbidden("The dashboard answers only its own page."),
    })
}

fn forbidden(why: &'static str) -> Response {
    (StatusCode::FORBIDDEN, why).into_response()
}

async fn page(State(shared): State<Arc<Shared>>, Query(query): Query<Names>) -> Response {
    let used = "This address was used already, or is too old. Open the one that omh printed.";
    match (query.get("ticket"), query.get("token")) {
        (Some(ticket), _) => match shared.auth.redeem(ticket, Instant::now()) {
            Some(token) => Redirect::to(&format!("/?token={token}")).into_response(),
            None => forbidden(used),
        },
        (_, Some(token)) if shared.auth.admits(token) => assets::page(token).into_response(),
        _ => forbidden(NO_TOKEN),
    }
}

async fn memory(Admitted { shared, .. }: Admitted, Query(query): Query<Names>) -> Reply {
    let words = query.get("q").map(|it| it.trim()).filter(|it| !it.is_empty());
    json(json!({"entries": shared.app.memories(words).await?, "rules": shared.app.rules().await?}))
}

/// All of the latest goal but its first line.
async fn goal(it: Admitted) -> Reply {
    let status = it.shared.app.status().await?;
    json(status.goal.or(status.proven).or(status.reverted).map(|it| document(headline(&it.text).1)))
}

async fn report(it: Admitted) -> Result<String, Failure> {
    Ok(it.shared.app.report(None).await?.markdown())
}

async fn rounds(it: Admitted) -> Reply {
    let before = it.path.contains_key("round").then(|| it.round()).transpose()?;
    json(it.shared.app.log(before.as_ref(), ROUNDS_A_PAGE).await?)
}

async fn round(it: Admitted) -> Reply {
    json(it.shared.app.show(it.part("round")).await?)
}

async fn review(it: Admitted) -> Reply {
    json(it.shared.app.review(it.part("round"), it.attempt()).await?)
}

async fn file_diff(it: Admitted, Query(query): Query<Names>) -> Reply {
    let paths: Vec<_> =
        ["from", "path"].iter().filter_map(|it| query.get(*it)).map(String::as_str).collect();
    let limit = query.get("lines").and_then(|it| it.parse().ok()).unwrap_or(MOST_LINES);
    json(
        it.shared
            .app
            .file_diff(it.part("round"), it.attempt(), &paths, limit.min(MOST_LINES))
            .await?,
    )
}

async fn prompt(it: Admitted) -> Reply {
    json(it.shared.app.prompt_given(&it.round()?, it.part("name")).await?)
}
