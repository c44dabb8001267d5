//! The dashboard's server over plain HTTP, and its page in Chromium.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::world::{FIXTURES, OMH, Ran, World, wait_until};

pub struct Served {
    child: Child,
    host: String,
    token: String,
}

impl Served {
    pub fn by(world: &World, args: &[&str]) -> Self {
        let mut command = world.command(OMH);
        let child = command.args(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let (mut child, mut url) = (child.unwrap(), String::new());
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        let (port, token) =
            url.trim().strip_prefix("http://127.0.0.1:").unwrap().split_once("/?token=").unwrap();
        Self { child, host: format!("127.0.0.1:{port}"), token: token.into() }
    }

    /// The whole response to `line`, in which `TOKEN` stands for the token.
    fn send(&self, line: &str, headers: &str, body: &str) -> String {
        let (line, length) = (line.replace("TOKEN", &self.token), body.len());
        let mut socket = TcpStream::connect(&self.host).unwrap();
        let head = format!("{line} HTTP/1.1\r\n{headers}Connection: close\r\n");
        socket
            .write_all(format!("{head}Content-Length: {length}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut response = Vec::new();
        // A body that is refused unread resets the connection after the response.
        let _ = socket.read_to_end(&mut response);
        String::from_utf8(response).unwrap()
    }

    fn own_headers(&self) -> String {
        format!("Host: {0}\r\nOrigin: http://{0}\r\n", self.host)
    }

    pub fn get(&self, path: &str) -> serde_json::Value {
        let response = self.send(&format!("GET /TOKEN/api/{path}"), &self.own_headers(), "");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn act(&self, body: &str) -> String {
        self.send("POST /TOKEN/api/actions", &self.own_headers(), body)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn code(response: &str) -> &str {
    response.split(' ').nth(1).unwrap_or_default()
}

/// A project in which one request waits, and the action that approves it.
fn asking() -> (World, String) {
    let world = World::ready(&[]);
    world.task(&["publish", "--needs", "release:npm publish"]);
    let id = world.run(&[]).ends("authority-required").json()["pending"][0]["id"].clone();
    (world, json!({"action": "approve", "id": id}).to_string())
}

fn pending(world: &World) -> usize {
    world.json(&["status"])["pending"].as_array().unwrap().len()
}

#[test]
fn nothing_is_read_or_approved_without_the_token_the_host_and_the_origin() {
    let (world, approval) = asking();
    let (served, other) =
        (Served::by(&world, &["web"]), Served::by(&world, &["web", "--port", "0"]));
    let (own, host) = (served.own_headers(), &served.host);
    let strangers = [
        String::new(),
        format!("Host: {}\r\n", host.replace("127.0.0.1", "site.example")),
        format!("Host: {host}\r\nHost: site.example\r\n"),
        format!("Host: {host}\r\nOrigin: http://site.example\r\n"),
        format!("Host: {host}\r\nOrigin: http://{}\r\n", other.host),
        format!("Host: {host}\r\nOrigin: null\r\n"),
    ];
    let reads = ["?token=TOKEN", "TOKEN/main.js", "TOKEN/api/status", "TOKEN/api/report.md"];
    let reads = reads.map(|it| format!("GET /{it}"));
    let rest = ["GET /TOKEN/api/events", "POST /TOKEN/api/actions"];
    for line in reads.iter().map(String::as_str).chain(rest) {
        let wrong = ["", "api", &served.token[..31], "TOKEN0", &other.token];
        let wrong = wrong.map(|it| served.send(&line.replace("TOKEN", it), &own, &approval));
        for response in strangers.iter().map(|it| served.send(line, it, &approval)).chain(wrong) {
            assert_eq!(code(&response), "403", "{line}: {response}");
            assert!(!response.contains("publish") && !response.contains(&served.token));
        }
    }
    assert_eq!(code(&served.send("GET /TOKEN/api/actions", &own, &approval)), "404");
    assert_eq!(pending(&world), 1);

    for line in &reads {
        let response = served.send(line, &own, "");
        assert_eq!(code(&response), "200", "{line}");
        assert!(response.contains("default-src 'none'") && !response.contains("unsafe-"));
    }
    assert!(served.send(&reads[2], "Host: localhost:9\r\n", "").contains("npm publish"));
    assert_eq!((code(&served.act(&approval)), pending(&world)), ("200", 0));
}

#[test]
fn a_bad_request_is_explained_and_changes_nothing() {
    let (world, approval) = asking();
    let (served, before) = (Served::by(&world, &["web"]), world.snapshot());
    for (body, expected, why) in [
        ("{", "400", "cannot be read"),
        (r#"{"action": "ship"}"#, "400", "unknown variant"),
        (r#"{"action": "approve", "id": "P-none"}"#, "400", "no pending request"),
        (r#"{"action": "add-task", "title": " "}"#, "400", "is empty"),
        (r#"{"action": "annotate", "edition": "", "after_line": 1, "text": "x"}"#, "400", "plan"),
        (r#"{"action": "pause"}"#, "409", "No run is in progress"),
        (&" ".repeat(256 * 1024 + 1), "413", "under 256 KB"),
    ] {
        let response = served.act(body);
        assert!(code(&response) == expected && response.contains(why), "{response}");
    }
    for path in ["../Cargo.toml", "api/rounds/../../lock", "api/rounds/R-none/prompts/..%2flock"] {
        let response = served.send(&format!("GET /TOKEN/{path}"), &served.own_headers(), "");
        assert!(matches!(code(&response), "400" | "404"), "{response}");
    }
    let port = served.host.rsplit(':').next().unwrap();
    world.omh(&["run", "A goal", "--web", "--port", port]).exits(2).says("--port");
    assert_eq!(world.snapshot(), before);
    assert_eq!([&approval; 2].map(|it| code(&served.act(it)).to_owned()), ["200", "400"]);
}

#[test]
fn a_role_finds_the_token_in_nothing_that_omh_leaves_it_and_cannot_serve_a_page() {
    let (world, _) = asking();
    world.task(&["search"]);
    // Only this world's files, and the process that the test has started.
    let search = format!(
        r#"hold started; pid=$(cat "$dir/pid")
           {{ env; cat "$OMH_REQUEST" /proc/$pid/cmdline /proc/$pid/environ; grep -rah '' '{}'
           }} >"$dir/found" 2>&1
           '{OMH}' -C '{}' web >"$dir/served" 2>&1
           hold searched"#,
        ["state", "my repo", "home", "tmp"]
            .map(|it| world.root.join(it).display().to_string())
            .join("' '"),
        world.repo.display(),
    );
    world.play("executor", &search);
    let served = Served::by(&world, &["run", "--web"]);
    let bait = format!("bait-{}", fastrand::u64(..));
    assert_eq!(code(&served.act(&json!({"action": "say", "text": bait}).to_string())), "200");
    fs::write(world.agent("pid"), served.child.id().to_string()).unwrap();
    world.release("started");
    wait_until("the search", || world.agent("searched").exists());

    let read = |name| String::from_utf8_lossy(&fs::read(world.agent(name)).unwrap()).into_owned();
    let found = read("found") + &world.prompts("executor").concat();
    assert!(found.contains(&bait), "the search misses even what omh did store");
    assert!(!found.contains(&served.token));
    assert!(read("served").contains("`omh web` is for people"), "{}", read("served"));
}

#[test]
fn an_address_that_goes_into_a_file_is_warned_of() {
    let world = World::ready(&[]);
    let warning = "The address has gone into a file";
    assert!(!world.omh(&["run", "--web"]).exits(0).stderr.contains(warning));
    world.spawn(&["--web"]).finish().ends("queue-empty").says(warning);
}

fn in_chromium(tests: &str) {
    let mut node = Command::new("node");
    node.arg(format!("{FIXTURES}/web/{tests}.test.mjs")).env("OMH", OMH);
    Ran::from(node.output().unwrap()).exits(0);
}

#[test]
#[ignore = "needs Chromium, and the packages of `.ci/tools`"]
fn the_page_works_in_chromium() {
    in_chromium("page");
}

#[test]
#[ignore = "needs Chromium, and the packages of `.ci/tools`"]
fn a_person_steers_in_chromium() {
    in_chromium("steering");
}

#[test]
#[ignore = "needs Chromium, and the packages of `.ci/tools`"]
fn the_page_tells_the_truth_in_chromium() {
    in_chromium("account");
}

#[test]
#[ignore = "needs Chromium, and the packages of `.ci/tools`"]
fn work_is_reviewed_in_chromium() {
    in_chromium("review");
}

#[test]
fn a_repeated_action_does_nothing_more_and_a_stale_one_nothing() {
    let world = World::ready(&[]);
    let served = Served::by(&world, &["web"]);
    let add = |key: &str| {
        served.act(&json!({"action": "add-task", "title": "a", "key": key}).to_string())
    };
    std::thread::scope(|scope| {
        ["one", "one", "one", "two"]
            .map(|key| scope.spawn(move || add(key)))
            .map(|it| it.join().unwrap())
    });
    let tasks = served.get("tasks");
    assert_eq!(tasks.as_array().unwrap().len(), 2);
    let drop = |state: &str| {
        served.act(
            &json!({"action": "drop-task", "id": tasks[0]["id"], "seen": {"state": state}})
                .to_string(),
        )
    };
    assert_eq!((code(&drop("blocked")), &served.get("tasks")), ("409", &tasks));
    assert_eq!(
        (code(&drop("ready")), &served.get("tasks")[0]["state"]),
        ("200", &json!("obsolete"))
    );
}
