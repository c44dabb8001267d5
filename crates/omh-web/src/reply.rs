//! Responses, and the headers that every one of them carries.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, HeaderValue};
use axum::response::{IntoResponse, Response};
use omh_app::{Error, ErrorKind};
use omh_validator::visible;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) type Reply = Result<Response, Failure>;

/// An error of the library, on its way to the page.
pub(crate) struct Failure(Error);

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

pub(crate) fn secured(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub(crate) fn json(value: impl Serialize) -> Reply {
    Ok(([(CONTENT_TYPE, "application/json")], shown(value)).into_response())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.0.kind {
            ErrorKind::Usage => StatusCode::BAD_REQUEST,
            ErrorKind::Failure => StatusCode::CONFLICT,
        };
        (status, json(json!({"error": self.0.fault}))).into_response()
    }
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
