//! Hosts, as people name them and as they stand in settings.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::str::FromStr;

/// A host, with or without a port: `example.com`, `*.example.com:443` or `127.0.0.1:5432`. A URL
/// stands for its host and port, and `*` for the whole network.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostPattern {
    pub(crate) name: String,
    pub(crate) port: Option<u16>,
}

/// Text that is no [`HostPattern`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0:?} is not a host, such as example.com, *.example.com or 127.0.0.1:5432")]
pub struct InvalidHost(String);

impl HostPattern {
    /// The hosts of the `http` and `https` addresses in `text`.
    pub fn in_text(text: &str) -> Vec<Self> {
        // Maven's settings name this one to block a repository.
        urls(text).filter_map(|url| url.host()).filter(|it| it.name != "0.0.0.0").collect()
    }

    /// Whether it names the machine itself.
    pub fn is_local(&self) -> bool {
        self.loopback().is_some()
    }

    pub(crate) fn loopback(&self) -> Option<IpAddr> {
        match self.name.as_str() {
            "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
            name => name.parse().ok().filter(IpAddr::is_loopback),
        }
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.name == "*" && self.port.is_none()
    }

    /// Whether `host`, which has no `*`, is among those that this names.
    pub(crate) fn covers(&self, host: &Self) -> bool {
        let is_named = match self.name.split_once('*') {
            Some((start, end)) => {
                !host.is_local()
                    && host.name.strip_prefix(start).is_some_and(|it| it.ends_with(end))
            }
            None => self.name == host.name || self.is_local() && self.loopback() == host.loopback(),
        };
        is_named && self.port.is_none_or(|port| host.port == Some(port))
    }
}

impl FromStr for HostPattern {
    type Err = InvalidHost;

    fn from_str(text: &str) -> Result<Self, InvalidHost> {
        let parse = |text: &str| {
            if text.contains("://") {
                return urls(text).next()?.host();
            }
            let (name, port) = match text.rsplit_once(':') {
                Some((name, port)) if !name.contains(':') || name.ends_with(']') => {
                    (name, Some(port.parse().ok().filter(|port| *port > 0)?))
                }
                _ => (text, None),
            };
            let name = name.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_*".contains(c));
            let is_name = is_plain
                && (1..=253).contains(&name.len())
                && !name.starts_with('.')
                && name.parse::<u32>().is_err();
            (is_name && name.matches('*').count() < 2 || name.parse::<IpAddr>().is_ok())
                .then_some(Self { name, port })
        };
        parse(text.trim()).ok_or_else(|| InvalidHost(text.to_owned()))
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.contains(':') {
            true => write!(f, "[{}]", self.name)?,
            false => f.write_str(&self.name)?,
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// The start of a URL.
pub(crate) struct Url<'a> {
    scheme: &'a str,
    /// What stands before an `@`.
    pub(crate) login: Option<&'a str>,
    place: &'a str,
}

impl Url<'_> {
    pub(crate) fn host(&self) -> Option<HostPattern> {
        let usual = [("http", 80), ("https", 443)].into_iter();
        let (_, usual) = usual.into_iter().find(|it| self.scheme.eq_ignore_ascii_case(it.0))?;
        let host: HostPattern = self.place.parse().ok().filter(|_| !self.place.contains('*'))?;
        Some(HostPattern { port: host.port.or(Some(usual)), ..host })
    }

    /// Whether it has a password, or a token in place of the user's name.
    pub(crate) fn has_secret(&self) -> bool {
        self.login.is_some_and(|it| it.contains(':') || self.scheme.starts_with("http"))
    }
}

pub(crate) fn urls(text: &str) -> impl Iterator<Item = Url<'_>> {
    text.match_indices("://").filter_map(|(at, _)| {
        let scheme = text[..at].rsplit(|c: char| !c.is_ascii_alphanumeric()).next()?;
        let ends = |c: char| c.is_whitespace() || "/\\\"'<>,|?#".contains(c);
        let authority = text[at + 3..].split(ends).next()?;
        let (login, place) = authority.rsplit_once('@').unzip();
        Some(Url { scheme, login, place: place.unwrap_or(authority) })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_what_it_names_and_no_look_alike() {
        let rows = [
            ("Example.com.", "example.com:8443", true),
            ("example.com:443", "example.com:80", false),
            ("example.com", "example.com.evil.test:443", false),
            ("example.com", "a.example.com:443", false),
            ("*.example.com", "a.b.example.com:443", true),
            ("*.example.com", "evilexample.com:443", false),
            ("https://u:p@example.com/simple", "example.com:443", true),
            ("localhost:80", "127.0.0.1:80", true),
            ("*:80", "127.0.0.1:80", false),
            ("[::1]:80", "[::1]:80", true),
        ];
        for (pattern, host, covers) in rows {
            let pattern: HostPattern = pattern.parse().unwrap();
            assert_eq!(pattern.covers(&host.parse().unwrap()), covers, "{pattern} {host}");
            assert_eq!(pattern.to_string().parse::<HostPattern>().unwrap(), pattern);
        }
        for text in
            ["", "a b", "a:0", "a:99999", "a:b", "ftp://a", "*.*", "5432", ".a.b", "a\u{1b}[0m"]
        {
            assert!(text.parse::<HostPattern>().is_err(), "{text:?}");
        }
    }
}
