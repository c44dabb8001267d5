//! What a confined job can connect to. Every server here is the test's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::sync::{Arc, Mutex};

use omh_process::Confinement;

use crate::world::{World, until};

under!([linux] the_machines_ports_and_sockets_are_closed, its_own_servers_work,
    the_proxy_lets_out_only_what_is_allowed, a_configured_mirror_is_reached,
    an_upstream_proxy_is_used_and_is_no_way_around);

/// Answers every request with `hello`, as a proxy too, and keeps the heads that it got.
struct Server {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn at(address: &str) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), heads: Arc::default() };
        let heads = server.heads.clone();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let mut reader = BufReader::new(client.try_clone().unwrap());
                let lines =
                    (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty());
                let head = lines.collect::<Vec<_>>().join("\n");
                heads.lock().unwrap().push(head);
                let _ = client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello");
                let _ = client.shutdown(std::net::Shutdown::Write);
                let mut more = String::new();
                let _ = reader.read_to_string(&mut more);
                heads.lock().unwrap().extend(Some(more).filter(|it| !it.is_empty()));
            }
        });
        server
    }

    fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

fn python(code: &str) -> String {
    format!(
        "python3 - <<'EOF'\nimport os, socket, urllib.request\nfrom socket import *\n{code}\nEOF"
    )
}

fn get(url: &str) -> String {
    python(&format!("assert urllib.request.urlopen('{url}').read() == b'hello'"))
}

/// Sends `request` to the proxy, and passes if the answer ends in `hello`.
fn by_proxy(request: &str) -> String {
    python(&format!(
        "s = create_connection(os.environ['https_proxy'][7:].split(':'))\n\
         s.sendall(b'{request}')\nassert s.makefile('rb').read().endswith(b'hello')"
    ))
}

async fn the_machines_ports_and_sockets_are_closed(confinement: Confinement) {
    let mut world = World::new(confinement);
    let (server, udp) = (Server::at("127.0.0.1"), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (port, udp_port) = (server.port, udp.local_addr().unwrap().port());
    let name = world.root.display().to_string();
    let _daemon = UnixListener::bind(world.home("daemon")).unwrap();
    let _abstract =
        UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let direct = get(&format!("http://localhost:{port}/"));
    let by_socket = python("socket(AF_UNIX).connect(os.environ['USERS'] + '/daemon')");
    let attempts = [
        direct.clone(),
        by_socket.clone(),
        python(&format!("socket(AF_UNIX).connect('\\0{name}')")),
        python(&format!("create_connection(('0.0.0.0', {port}))")),
        python(&format!("socket(AF_INET6).connect(('::ffff:127.0.0.1', {port}))")),
        python(&format!(
            "s = socket(); s.sendto(b'x', MSG_FASTOPEN, ('127.0.0.1', {port})); s.recv(1)"
        )),
        by_proxy(&format!("GET http://127.0.0.1:{port}/ HTTP/1.1\\r\\n\\r\\n")),
        python("socket(AF_VSOCK)"),
    ];
    world.refuses(&attempts.each_ref().map(String::as_str)).await;
    for send in ["sendto(b'x',", "sendmsg([b'x'], [], 0,"] {
        world
            .run(world.job(&python(&format!(
                "socket(type=SOCK_DGRAM).{send} ('127.0.0.1', {udp_port}))"
            ))))
            .await;
    }
    udp.set_nonblocking(true).unwrap();
    assert!(server.heads().is_empty() && udp.recv(&mut [0]).is_err());

    world.options.allowed.write.push(world.home("daemon"));
    for host in [&format!("127.0.0.1:{port}"), "*"] {
        world.options.allowed.hosts = vec![host.parse().unwrap()];
        world.allows(&[&direct, &by_socket]).await;
    }
}

async fn its_own_servers_work(confinement: Confinement) {
    let world = World::new(confinement);
    let talk = |family: &str, at: &str| {
        python(&format!(
            "a = socket({family}); a.bind({at}); a.listen()\n\
             b = socket({family}); b.connect(a.getsockname()); b.sendmsg([b'x'])\n\
             assert a.accept()[0].recv(1) == b'x'"
        ))
    };
    let scripts = [
        talk("AF_INET", "('127.0.0.1', 0)"),
        talk("AF_INET", "('', 0)"),
        talk("AF_UNIX", "'socket'"),
        talk("AF_UNIX", "os.environ['TMPDIR'] + '/s'"),
        talk("AF_UNIX", "f'\\0omh-test-{os.urandom(8).hex()}'"),
        python(
            "a = socket(type=SOCK_DGRAM); a.bind(('127.0.0.1', 0))\nsocket(type=SOCK_DGRAM).sendto(b'x', a.getsockname()); a.recv(1)",
        ),
    ];
    world.allows(&scripts.each_ref().map(String::as_str)).await;
}

#[tokio::test]
#[ignore = "needs bwrap"]
async fn under_bubblewrap_parallel_jobs_have_the_same_port() {
    let (world, taken) = (World::new(Confinement::Bubblewrap), Server::at("127.0.0.1"));
    let job = |own: &str, other: &str| {
        let wait = format!("open('{own}', 'w')\nwhile not os.path.exists('{other}'): pass");
        world.run(
            world
                .job(&python(&format!("s = create_server(('127.0.0.1', {}))\n{wait}", taken.port))),
        )
    };
    let (first, second) = tokio::join!(job("a", "b"), job("b", "a"));
    assert!(first.success() && second.success(), "{first:?} {second:?}");
}

#[tokio::test]
#[ignore = "needs bwrap"]
async fn under_bubblewrap_a_low_port_can_be_shown() {
    let mut world = World::new(Confinement::Bubblewrap);
    world.options.allowed.hosts.push("127.0.0.1:80".parse().unwrap());
    world.allows(&["grep ' 0100007F:0050 ' /proc/net/tcp"]).await;
}

async fn the_proxy_lets_out_only_what_is_allowed(confinement: Confinement) {
    let mut world = World::new(confinement);
    let server = Server::at("127.0.0.2");
    let host = format!("127.0.0.2:{}", server.port);
    let tunnel =
        by_proxy(&format!("CONNECT {host} HTTP/1.1\\r\\n\\r\\nGET / HTTP/1.1\\r\\n\\r\\n"));
    let plain = get(&format!("http://{host}/a?b"));

    let others = [
        get("https://Stranger.invalid/"),
        get("http://telemetry.invalid/"),
        by_proxy("nonsense\\r\\n\\r\\n"),
    ];
    let mut job = world.job(&[&[tunnel.clone(), plain.clone()][..], &others].concat().join("\n"));
    job.access.as_mut().unwrap().unreported.push("telemetry.invalid".parse().unwrap());
    assert_eq!(world.run(job).await.refused, [&host, "stranger.invalid"]);
    assert!(server.heads().is_empty());

    world.options.allowed.hosts.push(host.parse().unwrap());
    world.allows(&[&tunnel, &plain]).await;
    assert!(server.heads()[1].starts_with("GET /a?b HTTP/1.1"), "{:?}", server.heads());
}

async fn a_configured_mirror_is_reached(confinement: Confinement) {
    let mut world = World::new(confinement);
    let urls = [(); 4].map(|()| format!("http://127.0.0.1:{}/", Server::at("127.0.0.1").port));
    world.set("PIP_INDEX_URL", &urls[0]);
    world.write(".cargo/config.toml", &format!("[source.m]\nregistry = \"sparse+{}\"\n", urls[1]));
    world.write("state/slot/.npmrc", &format!("registry={}\n", urls[2]));
    world.set("SERVICE_URL", &urls[3]);
    let [first, second, projects, other] = urls.map(|url| get(&url));
    world.allows(&[&first, &second]).await;
    world.refuses(&[&projects, &other]).await;
}

async fn an_upstream_proxy_is_used_and_is_no_way_around(confinement: Confinement) {
    let mut world = World::new(confinement);
    let upstream = Server::at("127.0.0.1");
    let url = format!("http://pat:word@127.0.0.1:{}", upstream.port);
    ["http_proxy", "HTTPS_PROXY"].into_iter().for_each(|name| world.set(name, &url));
    world.options.allowed.hosts.push("allowed.invalid".parse().unwrap());
    let smuggled = "GET http://allowed.invalid/ HTTP/1.1\\r\\n\\r\\nGET http://evil.invalid/ HTTP/1.1\\r\\n\\r\\n";

    world.allows(&[&by_proxy("CONNECT allowed.invalid:443 HTTP/1.1\\r\\n\\r\\n")]).await;
    world.run(world.job(&by_proxy(smuggled))).await;
    let direct = python(&format!("create_connection(('127.0.0.1', {}))", upstream.port));
    world.refuses(&[&get("http://evil.invalid/"), &direct, "env | grep pat:word"]).await;

    until(|| upstream.heads().len() >= 2).await;
    let heads = upstream.heads();
    let lines: Vec<_> = heads.iter().map(|it| it.lines().next().unwrap()).collect();
    assert_eq!(
        lines,
        ["CONNECT allowed.invalid:443 HTTP/1.1", "GET http://allowed.invalid/ HTTP/1.1"]
    );
    assert!(heads.iter().all(|it| it.contains("Proxy-Authorization: Basic cGF0OndvcmQ=")));
}
