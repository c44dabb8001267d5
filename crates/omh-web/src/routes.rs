//! Each address, and the call of the library behind it.
//!
//! The page is at `/?token=TOKEN`, and all else under `/TOKEN/`, so that a script's imports carry
//! the token too.

use std::sync::Arc;
use std::time::Instant;

use hyper::body::Incoming;
use hyper::header::LOCATION;
use hyper::{Method, Request, StatusCode};
use omh_app::{App, Error};
use omh_core::Id;
use serde_json::json;

use crate::reply::{self, Reply, TEXT, refusal};
use crate::server::Shared;
use crate::{actions, assets, door, plan, stream};

const ROUNDS_A_PAGE: usize = 50;
const NO_TOKEN: &str = "This address has no valid token. Open the one that omh printed.";

pub(crate) async fn answer(shared: Arc<Shared>, request: Request<Incoming>) -> Reply {
    let (head, body) = request.into_parts();
    if !door::is_local(&head.headers) {
        return refusal(StatusCode::FORBIDDEN, "The dashboard answers only its own page.");
    }
    let parameter = |name: &str| {
        let mut pairs = head.uri.query()?.split('&').filter_map(|it| it.split_once('='));
        pairs.find(|it| it.0 == name).map(|it| it.1)
    };
    let path: Vec<_> = head.uri.path().split('/').skip(1).collect();
    let (token, path) = match path[..] {
        [""] if let Some(ticket) = parameter("ticket") => return redeem(&shared, ticket),
        [""] | [] => (parameter("token").unwrap_or_default(), &[][..]),
        [token, ..] => (token, &path[1..]),
    };
    if !shared.door.admits(token) {
        return refusal(StatusCode::FORBIDDEN, NO_TOKEN);
    }
    let answer = match (&head.method, path) {
        (&Method::GET, []) => Ok(Some(assets::page(token))),
        (&Method::GET, ["api", "events"]) => {
            stream::open(&shared, token, &head.headers).await.map(Some)
        }
        (&Method::GET, ["api", path @ ..]) => read(&shared.app, path).await,
        (&Method::GET, path) => Ok(assets::file(&path.join("/"))),
        (&Method::POST, ["api", "actions"]) => actions::take(&shared.app, body).await.map(Some),
        _ => Ok(None),
    };
    match answer {
        Ok(reply) => reply.unwrap_or_else(|| refusal(StatusCode::NOT_FOUND, "Nothing is here.")),
        Err(error) => reply::failure(&error),
    }
}

fn redeem(shared: &Shared, ticket: &str) -> Reply {
    let token = shared.door.redeem(ticket, Instant::now());
    let Some(Ok(location)) = token.map(|it| format!("/?token={it}").parse()) else {
        let why = "This address was used already, or is too old. Open the one that omh printed.";
        return refusal(StatusCode::FORBIDDEN, why);
    };
    let mut reply = reply::whole(StatusCode::SEE_OTHER, TEXT, "");
    reply.headers_mut().insert(LOCATION, location);
    reply
}

async fn read(app: &App, path: &[&str]) -> Result<Option<Reply>, Error> {
    Ok(Some(match *path {
        ["status"] => reply::json(app.status().await?),
        ["rounds"] => reply::json(app.log(None, ROUNDS_A_PAGE).await?),
        ["rounds", "before", round] => {
            reply::json(app.log(Some(&id(round)?), ROUNDS_A_PAGE).await?)
        }
        ["rounds", round] => reply::json(app.show(round).await?),
        ["rounds", round, "diffs", attempt] => {
            reply::json(app.diff(round, attempt.parse().unwrap_or(0)).await?)
        }
        ["rounds", round, "prompts", name] => {
            reply::json(app.prompt_given(&id(round)?, name).await?)
        }
        ["tasks"] => reply::json(app.tasks(true).await?),
        ["memory"] => {
            reply::json(json!({"entries": app.memories(None).await?, "rules": app.rules().await?}))
        }
        ["plan"] => reply::json(plan::read(app).await?),
        ["trust"] => reply::json(app.trust().await?),
        ["trends"] => reply::json(app.trends().await?),
        ["report.md"] => reply::whole(StatusCode::OK, TEXT, app.report(None).await?.markdown()),
        _ => return Ok(None),
    }))
}

fn id(text: &str) -> Result<Id, Error> {
    text.parse().map_err(|error| Error::usage(format!("{error}."), "`omh log` shows the ids."))
}
