//! A forge's API: pages, rate limits, passing faults and a token that expires.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use omh_core::Fault;
use omh_core::text::{one_line, shorten};
use omh_workspace::Checkout;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{HeaderMap, Request};
use ureq::tls::{RootCerts, TlsConfig};

use crate::login::Login;

const DEADLINE: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3700);
const TRIES: u32 = 4;
const MOST_PAGES: usize = 200;
/// Of a longer reply only the end is kept, which for a log is what matters.
const LONGEST_REPLY: usize = 16 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(crate) struct Reply {
    pub(crate) status: u16,
    headers: HeaderMap,
    pub(crate) text: String,
}

/// The API of one forge.
#[derive(Clone)]
pub(crate) struct Api {
    /// The address of the forge's pages.
    pub(crate) site: String,
    pub(crate) root: String,
    pub(crate) login: Arc<Login>,
    /// Is told of waits.
    pub(crate) checkout: Checkout,
    pub(crate) agent: ureq::Agent,
}

#[allow(deprecated, reason = "the alternative, aws-lc, is a large C library to build")]
pub(crate) fn agent() -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder().tls_config(tls.build()).user_agent("omh");
    let config = config.http_status_as_error(false).timeout_global(Some(DEADLINE));
    config.redirect_auth_headers(RedirectAuthHeaders::SameHost).build().into()
}

/// Sends one request. The error names no address, since a webhook's is a secret.
pub(crate) async fn send(
    agent: &ureq::Agent,
    request: ureq::http::request::Builder,
    body: Option<&Value>,
) -> Result<Reply, String> {
    let (agent, body) = (agent.clone(), body.map(Value::to_string));
    let exchange = move || {
        let response = match body {
            Some(body) => agent.run(request.header("content-type", "application/json").body(body)?),
            None => agent.run(request.body(())?),
        };
        let (head, body) = response?.into_parts();
        let (mut reader, mut end, mut chunk) = (body.into_reader(), VecDeque::new(), [0; 1 << 14]);
        while let count @ 1.. = reader.read(&mut chunk)? {
            end.extend(&chunk[..count]);
            end.drain(..end.len().saturating_sub(LONGEST_REPLY));
        }
        let text = String::from_utf8_lossy(end.make_contiguous()).into();
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, text })
    };
    match tokio::task::spawn_blocking(exchange).await.map_err(|it| it.to_string())? {
        Err(ureq::Error::BadUri(_)) => Err("the address is not a URL".into()),
        other => other.map_err(|it| it.to_string()),
    }
}

impl Reply {
    pub(crate) fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// What the forge gives as its reason.
    pub(crate) fn complaint(&self) -> String {
        let json = self.json();
        shorten(&one_line(json["message"].as_str().unwrap_or(&self.text)), 300)
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.parse().ok()
    }

    /// How long to wait, if a rate limit has refused the request.
    fn wait(&self) -> Option<Duration> {
        let is_spent = self.number("x-ratelimit-remaining") == Some(0);
        let is_limit =
            is_spent || self.header("retry-after").is_some() || self.text.contains("rate limit");
        let reset = self
            .number("x-ratelimit-reset")
            .filter(|_| is_spent)
            .or(self.number("ratelimit-reset"));
        let until_reset =
            reset.map(|it| it.saturating_sub(Timestamp::now().as_second().unsigned_abs()) + 1);
        let seconds = self.number("retry-after").or(until_reset).unwrap_or(60);
        (self.status == 429 || self.status == 403 && is_limit).then(|| Duration::from_secs(seconds))
    }
}

impl Api {
    /// The reply to a request at `path` below the API's root, whatever its status.
    pub(crate) async fn call(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Fault> {
        self.call_at(method, &format!("{}/{path}", self.root), body).await
    }

    pub(crate) async fn call_at(
        &self,
        method: &str,
        url: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Fault> {
        let mut why = String::new();
        for turn in 0..TRIES {
            let token = self.login.token();
            let request = Request::builder()
                .method(method)
                .uri(url)
                .header("authorization", format!("Bearer {token}"));
            match send(&self.agent, request, body).await {
                Ok(reply) if reply.status == 401 => self.login.renew(&token).await?,
                Ok(reply) if let Some(wait) = reply.wait() => {
                    why = format!("its rate limit asks for a wait of {}s", wait.as_secs());
                    if wait > LONGEST_WAIT {
                        break;
                    }
                    self.checkout.notice(format!("Waiting for {}: {why}.", self.site));
                    tokio::time::sleep(wait).await;
                }
                Ok(reply) if reply.status < 500 => return Ok(reply),
                failed => {
                    why = failed
                        .map_or_else(|it| it, |it| format!("{} {}", it.status, it.complaint()));
                    // A change may have been made all the same, so the caller must look first.
                    if method != "GET" {
                        break;
                    }
                    tokio::time::sleep(Duration::from_millis(250 << turn)).await;
                }
            }
        }
        Err(Fault::new(
            format!("{} cannot be used: {why}.", self.site),
            "Nothing is lost, and the same command goes on.",
        ))
    }

    /// The reply, if it is a success.
    pub(crate) async fn expect(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, Fault> {
        let reply = self.call(method, path, body).await?;
        if reply.is_ok() { Ok(reply) } else { Err(self.refusal(method, path, &reply)) }
    }

    pub(crate) async fn change(
        &self,
        method: &str,
        path: &str,
        body: Value,
    ) -> Result<Value, Fault> {
        Ok(self.expect(method, path, Some(&body)).await?.json())
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value, Fault> {
        self.read(path, &self.expect("GET", path, None).await?)
    }

    /// What is at `path`, unless the reply has one of the statuses that say it is `absent`.
    pub(crate) async fn get_if_there(
        &self,
        path: &str,
        absent: &[u16],
    ) -> Result<Option<Value>, Fault> {
        match self.call("GET", path, None).await? {
            reply if reply.is_ok() => self.read(path, &reply).map(Some),
            reply if absent.contains(&reply.status) => Ok(None),
            reply => Err(self.refusal("GET", path, &reply)),
        }
    }

    /// The items on all pages of a list, which may be the `field` of each page.
    /// `size` is the parameter that sets the size of a page.
    pub(crate) async fn list(
        &self,
        path: &str,
        size: &str,
        field: Option<&str>,
    ) -> Result<Vec<Value>, Fault> {
        let path = &format!("{path}{}{size}", if path.contains('?') { '&' } else { '?' });
        let mut items = Vec::new();
        for page in 1..=MOST_PAGES {
            let paged = if page == 1 { path.into() } else { format!("{path}&page={page}") };
            let reply = self.expect("GET", &paged, None).await?;
            let mut json = self.read(path, &reply)?;
            let found = match field.map_or(json.clone(), |it| json[it].take()) {
                Value::Array(found) => found,
                Value::Null => Vec::new(),
                _ => return Err(self.unreadable(path)),
            };
            let has_more = reply.header("link").is_some_and(|it| it.contains("rel=\"next\""))
                || reply
                    .number("x-total-count")
                    .is_some_and(|it| it > (items.len() + found.len()) as u64);
            if found.is_empty() || !has_more {
                return Ok([items, found].concat());
            }
            items.extend(found);
        }
        Err(Fault::new(
            format!("{} lists more than {MOST_PAGES} pages at {path}.", self.site),
            "Narrow the work down.",
        ))
    }

    fn read(&self, path: &str, reply: &Reply) -> Result<Value, Fault> {
        serde_json::from_str(&reply.text).map_err(|_| self.unreadable(path))
    }

    fn unreadable(&self, path: &str) -> Fault {
        Fault::new(
            format!("The reply of {} for {path} cannot be read.", self.site),
            "See that --forge names the right kind.",
        )
    }

    fn refusal(&self, method: &str, path: &str, reply: &Reply) -> Fault {
        Fault::new(
            format!(
                "{} refused {method} {path}: {} {}",
                self.site,
                reply.status,
                reply.complaint()
            ),
            "See that it exists, that the token may do this, and that --forge names the right kind.",
        )
    }
}

pub(crate) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

pub(crate) fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// A time that cannot be read is the earliest, which no check of who came first lets through.
pub(crate) fn time(value: &Value) -> Timestamp {
    text(value).parse().unwrap_or_default()
}
