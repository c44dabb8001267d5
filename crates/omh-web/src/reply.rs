//! Responses, and the headers that every one of them carries.

use http_body_util::channel::Channel;
use http_body_util::{Either, Full};
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use omh_app::{Error, ErrorKind};
use omh_validator::visible;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) type Body = Either<Full<Bytes>, Channel<Bytes>>;
pub(crate) type Reply = Response<Body>;

pub(crate) const TEXT: &str = "text/plain; charset=utf-8";

/// Only the page's own files load, and the browser refuses to parse any string as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'; require-trusted-types-for 'script'; \
                      trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub(crate) fn of(status: StatusCode, kind: &'static str, body: Body) -> Reply {
    let mut reply = Response::new(body);
    *reply.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([(CONTENT_TYPE.as_str(), kind)]) {
        reply.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    reply
}

pub(crate) fn whole(status: StatusCode, kind: &'static str, body: impl Into<Bytes>) -> Reply {
    of(status, kind, Either::Left(Full::new(body.into())))
}

pub(crate) fn refusal(status: StatusCode, why: &'static str) -> Reply {
    whole(status, TEXT, why)
}

pub(crate) fn json(value: impl Serialize) -> Reply {
    whole(StatusCode::OK, "application/json", shown(value))
}

pub(crate) fn failure(error: &Error) -> Reply {
    let status = match error.kind {
        ErrorKind::Usage => StatusCode::BAD_REQUEST,
        _ => StatusCode::CONFLICT,
    };
    whole(status, "application/json", shown(json!({"error": error.fault})))
}

/// `value` as JSON on one line, with each character spelled out that could disguise its text.
pub(crate) fn shown(value: impl Serialize) -> String {
    fn reveal(value: &mut Value) {
        match value {
            Value::String(text) => *text = visible(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(reveal),
            Value::Object(fields) => fields.values_mut().for_each(reveal),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).unwrap_or_default();
    reveal(&mut value);
    value.to_string()
}
