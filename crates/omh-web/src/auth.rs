//! Who is admitted: a request from this page, to this machine, with a token.
//!
//! No cookie is used, since a browser sends those to every port of a host, an agent's server too.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use omh_app::Error;
use omh_core::Fault;
use subtle::ConstantTimeEq;

const TICKET_LIFE: Duration = Duration::from_secs(30);

pub(crate) struct Auth {
    token: String,
    ticket: Mutex<Option<Ticket>>,
}

/// A secret that others may see, and that buys a token of its own once.
struct Ticket {
    secret: String,
    token: String,
    expires: Instant,
    is_used: bool,
}

impl Auth {
    pub(crate) fn new() -> Result<Self, Error> {
        Ok(Self { token: secret()?, ticket: Mutex::default() })
    }

    pub(crate) fn token(&self) -> &str {
        &self.token
    }

    pub(crate) fn admits(&self, token: &str) -> bool {
        same(token, &self.token)
            || self.ticket().as_ref().is_some_and(|it| it.is_used && same(token, &it.token))
    }

    pub(crate) fn issue_ticket(&self) -> Result<String, Error> {
        let (secret, token, expires) = (secret()?, secret()?, Instant::now() + TICKET_LIFE);
        *self.ticket() = Some(Ticket { secret: secret.clone(), token, expires, is_used: false });
        Ok(secret)
    }

    /// The ticket's token. Of two who bring it, either may be a thief, so neither stays.
    pub(crate) fn redeem(&self, secret: &str, now: Instant) -> Option<String> {
        let mut held = self.ticket();
        let ticket = held.as_mut().filter(|it| same(secret, &it.secret))?;
        if ticket.is_used || now > ticket.expires {
            *held = None;
            return None;
        }
        ticket.is_used = true;
        Some(ticket.token.clone())
    }

    fn ticket(&self) -> MutexGuard<'_, Option<Ticket>> {
        self.ticket.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether a request is addressed to this machine, and comes from no page but the dashboard.
pub(crate) fn is_local(headers: &HeaderMap) -> bool {
    let hosts: Vec<_> = headers.get_all(HOST).iter().map(|it| it.to_str()).collect();
    let [Ok(host)] = hosts[..] else { return false };
    // Any port, since a tunnel may forward another.
    let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
    let own = format!("http://{host}");
    ["127.0.0.1", "localhost"].iter().any(|it| name.eq_ignore_ascii_case(it))
        && port.parse::<u16>().is_ok()
        && headers
            .get_all(ORIGIN)
            .iter()
            .all(|it| it.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
}

fn same(given: &str, known: &str) -> bool {
    given.as_bytes().ct_eq(known.as_bytes()).into()
}

fn secret() -> Result<String, Fault> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| {
        Fault::new(format!("The system gives no random numbers: {error}."), "Try again.")
    })?;
    Ok(format!("{:032x}", u128::from_ne_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ticket_works_once_and_a_second_use_shuts_out_the_first() {
        let auth = Auth::new().unwrap();
        let ticket = auth.issue_ticket().unwrap();
        assert!(!auth.admits(&ticket));
        assert_eq!(auth.redeem("guess", Instant::now()), None);

        let token = auth.redeem(&ticket, Instant::now()).unwrap();
        assert!(auth.admits(&token) && token != auth.token());
        assert_eq!(auth.redeem(&ticket, Instant::now()), None);
        assert!(!auth.admits(&token) && auth.admits(auth.token()));
    }

    #[test]
    fn a_late_ticket_buys_nothing() {
        let auth = Auth::new().unwrap();
        let ticket = auth.issue_ticket().unwrap();
        assert_eq!(auth.redeem(&ticket, Instant::now() + 2 * TICKET_LIFE), None);
    }

    #[test]
    fn only_this_machine_and_this_page_are_local() {
        for (host, origin, expected) in [
            ("127.0.0.1:4000", None, true),
            ("LocalHost:9000", Some("http://localhost:9000"), true),
            ("127.0.0.1:4000", Some("http://127.0.0.1:4001"), false),
            ("127.0.0.1:4000", Some("https://127.0.0.1:4000"), false),
            ("127.0.0.1:4000", Some("null"), false),
            ("site.example:4000", Some("http://site.example:4000"), false),
            ("localhost.site.example", None, false),
            ("localhost:4000.site.example", None, false),
            ("", None, false),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert(HOST, host.parse().unwrap());
            headers.extend(origin.map(|it| (ORIGIN, it.parse().unwrap())));
            assert_eq!(is_local(&headers), expected, "{host} {origin:?}");
        }
        assert!(!is_local(&HeaderMap::new()));
    }
}
