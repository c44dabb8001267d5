//! One job's proxy. It lets out the hosts that the job may reach, and reads nothing that it relays.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::HostPattern;
use crate::environment::Environment;

const LONGEST_HEAD: u64 = 64 << 10;
const MAX_HEADERS: usize = 128;
/// Further connections wait, so that a job cannot use up the caller's files.
const MAX_CONNECTIONS: usize = 256;
const MAX_REFUSED: usize = 20;
const CONNECT_LIMIT: Duration = Duration::from_secs(30);

type Stream = BufReader<TcpStream>;

/// The proxy through which this machine itself reaches the network, if it has one.
pub(crate) struct Upstream(Matcher);

impl Upstream {
    /// `configured` is the one that a package manager's settings name.
    pub(crate) fn of(env: &Environment, configured: Option<&str>) -> Self {
        let var = |name: &str| env.text(name).or_else(|| env.text(&name.to_uppercase()));
        let own = ["npm_config_https_proxy", "npm_config_proxy", "pip_proxy", "cargo_http_proxy"];
        let all = var("all_proxy").or(own.into_iter().find_map(var)).or(configured);
        let [http, https, no] =
            ["http_proxy", "https_proxy", "no_proxy"].map(|it| var(it).unwrap_or_default());
        Self(Matcher::builder().all(all.unwrap_or_default()).http(http).https(https).no(no).build())
    }

    fn to(&self, scheme: &str, host: &HostPattern) -> Option<Intercept> {
        self.0.intercept(&format!("{scheme}://{host}").parse().ok()?).filter(|_| !host.is_local())
    }
}

/// Dropping it ends every connection.
pub(crate) struct Proxy {
    policy: Arc<Policy>,
    listeners: JoinSet<()>,
}

struct Policy {
    allowed: Vec<HostPattern>,
    unreported: Vec<HostPattern>,
    upstream: Arc<Upstream>,
    refused: Mutex<BTreeSet<String>>,
}

impl Proxy {
    pub(crate) fn new(
        allowed: Vec<HostPattern>,
        unreported: Vec<HostPattern>,
        upstream: Arc<Upstream>,
    ) -> Self {
        let policy = Policy { allowed, unreported, upstream, refused: Mutex::default() };
        Self { policy: Arc::new(policy), listeners: JoinSet::new() }
    }

    /// Speaks as an HTTP proxy on `listener`, or with `to` relays all that comes in to that host.
    pub(crate) fn serve(
        &mut self,
        listener: std::net::TcpListener,
        to: Option<HostPattern>,
    ) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let (listener, policy) = (TcpListener::from_std(listener)?, self.policy.clone());
        self.listeners.spawn(async move {
            let mut connections = JoinSet::<io::Result<()>>::new();
            loop {
                while connections.try_join_next().is_some() {}
                if connections.len() >= MAX_CONNECTIONS {
                    connections.join_next().await;
                }
                let Ok((client, _)) = listener.accept().await else {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                let (policy, to) = (policy.clone(), to.clone());
                connections.spawn(async move {
                    client.set_nodelay(true)?;
                    let mut client = BufReader::new(client);
                    match to {
                        Some(host) => relay(&mut client, &mut connect(&host).await?).await,
                        None => policy.answer(client).await,
                    }
                });
            }
        });
        Ok(())
    }

    pub(crate) fn refused(&self) -> Vec<String> {
        self.policy.refused.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}

impl Policy {
    async fn answer(&self, mut client: Stream) -> io::Result<()> {
        let head = read_head(&mut client).await?;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let target = request.parse(&head).ok().and_then(|_| target(&request));
        let Some((uri, host)) = target else {
            return reject(client, "400 Bad Request", "This is omh's HTTP proxy.").await;
        };
        if !self.allowed.iter().any(|it| it.covers(&host)) {
            let why = format!("omh refused the host {}. A person can allow it.", self.note(host));
            return reject(client, "403 Forbidden", &why).await;
        }
        let is_tunnel = request.method == Some("CONNECT");
        let upstream = self.upstream.to(if is_tunnel { "https" } else { "http" }, &host);
        let mut server = match connect_to_next(&host, upstream.as_ref()).await {
            Ok(server) => server,
            Err(error) => {
                let why = format!("omh cannot reach {host}: {error}");
                return reject(client, "502 Bad Gateway", &why).await;
            }
        };
        if is_tunnel && upstream.is_none() {
            client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
            return relay(&mut client, &mut server).await;
        }
        server.write_all(&passed_on(&request, &uri, upstream.as_ref())).await?;
        if upstream.is_none() {
            return relay(&mut client, &mut server).await;
        }
        // Another proxy would take a second request on this connection for any host.
        if is_tunnel {
            let reply = read_head(&mut server).await?;
            client.write_all(&reply).await?;
            if reply.split(|byte| *byte == b' ').nth(1).is_some_and(|it| it.starts_with(b"200")) {
                return relay(&mut client, &mut server).await;
            }
            return Ok(());
        }
        let length =
            request.headers.iter().find(|it| it.name.eq_ignore_ascii_case("content-length"));
        let length = length.and_then(|it| str::from_utf8(it.value).ok()?.trim().parse().ok());
        tokio::io::copy(&mut (&mut client).take(length.unwrap_or(0)), &mut server).await?;
        tokio::io::copy(&mut server, &mut client).await.map(drop)
    }

    /// Notes a refusal, and gives the host as a person would name it.
    fn note(&self, mut host: HostPattern) -> String {
        let is_reported = !self.unreported.iter().any(|it| it.covers(&host));
        let matters = host.is_local() || self.allowed.iter().any(|it| it.name == host.name);
        host.port = host.port.filter(|port| matters || ![80, 443].contains(port));
        let mut refused = self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        if is_reported && refused.len() < MAX_REFUSED {
            refused.insert(host.to_string());
        }
        host.to_string()
    }
}

fn target(request: &httparse::Request<'_, '_>) -> Option<(Uri, HostPattern)> {
    let uri: Uri = request.path?.parse().ok()?;
    let port = match (request.method?, uri.scheme_str()) {
        ("CONNECT", None) => uri.port_u16()?,
        (method, Some("http")) if method != "CONNECT" => uri.port_u16().unwrap_or(80),
        _ => return None,
    };
    let name = uri.host().filter(|it| !it.contains('*'))?;
    let host = format!("{name}:{port}").parse().ok()?;
    Some((uri, host))
}

/// The request's head as the next hop gets it.
fn passed_on(
    request: &httparse::Request<'_, '_>,
    uri: &Uri,
    upstream: Option<&Intercept>,
) -> Vec<u8> {
    let method = request.method.unwrap_or_default();
    let path = uri.path_and_query().map_or("/", |it| it.as_str());
    let authority =
        uri.authority().and_then(|it| it.as_str().rsplit('@').next()).unwrap_or_default();
    let target = match upstream {
        Some(_) if method == "CONNECT" => authority.to_owned(),
        Some(_) => format!("http://{authority}{path}"),
        None => path.to_owned(),
    };
    let mut head = format!("{method} {target} HTTP/1.1\r\nHost: {authority}\r\n").into_bytes();
    let mut add =
        |name: &str, value: &[u8]| head.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
    if let Some(login) = upstream.and_then(Intercept::basic_auth) {
        add("Proxy-Authorization", login.as_bytes());
    }
    if method != "CONNECT" {
        add("Connection", b"close");
        for header in request.headers.iter() {
            let name = header.name.to_ascii_lowercase();
            // Through another proxy, only a body of known length is sent.
            let is_own = ["host", "connection", "keep-alive"].contains(&&*name)
                || name.starts_with("proxy-")
                || upstream.is_some() && name == "transfer-encoding";
            if !is_own {
                add(header.name, header.value);
            }
        }
    }
    head.extend(b"\r\n");
    head
}

async fn read_head(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let (mut head, mut limited) = (Vec::new(), stream.take(LONGEST_HEAD));
    while !head.ends_with(b"\r\n\r\n") && !head.ends_with(b"\n\n") {
        if limited.read_until(b'\n', &mut head).await? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

async fn connect_to_next(host: &HostPattern, upstream: Option<&Intercept>) -> io::Result<Stream> {
    let Some(uri) = upstream.map(Intercept::uri) else { return connect(host).await };
    match uri.to_string().parse() {
        Ok(proxy) if uri.scheme_str() == Some("http") => connect(&proxy).await,
        _ => Err(io::Error::other(format!("your proxy, {uri}, is not an http:// one"))),
    }
}

async fn connect(host: &HostPattern) -> io::Result<Stream> {
    let connecting = TcpStream::connect((host.name.as_str(), host.port.unwrap_or(80)));
    let stream = tokio::time::timeout(CONNECT_LIMIT, connecting).await??;
    stream.set_nodelay(true)?;
    Ok(BufReader::new(stream))
}

async fn relay(client: &mut Stream, server: &mut Stream) -> io::Result<()> {
    copy_bidirectional(client, server).await.map(drop)
}

async fn reject(mut client: Stream, status: &str, why: &str) -> io::Result<()> {
    let length = why.len() + 1;
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n");
    client.write_all(format!("{head}Content-Type: text/plain\r\n\r\n{why}\n").as_bytes()).await?;
    client.shutdown().await?;
    // Closing with a body unread would reset the connection before the client has the reply.
    tokio::io::copy(&mut client.take(1 << 20), &mut tokio::io::sink()).await.map(drop)
}
