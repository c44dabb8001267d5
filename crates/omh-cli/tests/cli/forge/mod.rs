//! From issues and goals to pull requests, on a real Gitea and on a stand-in for the others.

mod gitea;
mod gitea_server;
mod issues;
mod merging;
pub mod stand_in;

use std::process::Child;

use serde_json::Value;

use crate::world::World;

/// A server that ends with its test.
struct Server {
    child: Child,
    site: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The status and the JSON of a reply.
fn request(method: &str, url: &str, token: &str, body: &Value) -> Option<(u16, Value)> {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let request = ureq::http::Request::builder().method(method).uri(url);
    let request = request.header("authorization", format!("token {token}"));
    let request = request.header("content-type", "application/json").body(body.to_string());
    let mut reply = ureq::Agent::from(config.build()).run(request.unwrap()).ok()?;
    let json = serde_json::from_reader(reply.body_mut().as_reader()).unwrap_or_default();
    Some((reply.status().as_u16(), json))
}

/// The text of `field` in each item of `list`.
fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap().to_owned()).collect()
}

/// Plans the one task `NAME` for the goal `Add NAME`, until its file is there.
const PLANNER: &str = r#"name=$(grep -o 'Add [a-z]*' "$prompt" | head -1 | sed 's/Add //')
if [ -e "$name.txt" ]; then echo '{"tasks": []}'
else echo "{\"tasks\": [{\"title\": \"$name\", \"criteria\": [\"its file is there\"]}]}"; fi"#;

impl World {
    /// Sets omh up with the remote `origin`, on a forge of this `kind`.
    fn use_forge(&self, kind: &str) {
        self.omh(&["init", "--remote", "origin"]).exits(0);
        self.configure(&format!("forge: {kind}\ntimeouts:\n  settle: 1s"));
        self.play("planner", PLANNER);
    }
}
