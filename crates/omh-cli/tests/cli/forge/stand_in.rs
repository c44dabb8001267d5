//! Starting the stand-in for GitHub and GitLab, which `fixtures/remote/forge.py` describes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Server, each, request};
use crate::world::{FIXTURES, World, wait_until};

pub const TOKEN: &str = "the-forge-token";

pub struct StandIn {
    server: Server,
    kind: &'static str,
}

/// A project whose remote is on a forge of this `kind`.
pub fn project(kind: &'static str) -> (World, StandIn) {
    let mut world = World::with(&[]);
    world.install("python3");
    world.sh("git init -q --bare -b main ../forge/project.git");
    let (mut python, dir) = (world.command("python3"), world.root.join("forge"));
    python.args(["-SB", &format!("{FIXTURES}/remote/forge.py")]).arg(&dir);
    let (mut child, mut site) = (python.stdout(Stdio::piped()).spawn().unwrap(), String::new());
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut site).unwrap();
    let server = Server { child, site: site.trim().into() };
    let url = format!("{}/pat/shop.git", server.site);
    world.sh(&format!(
        "git remote add origin {url}; git config --global url.{}/project.git.insteadOf {url}",
        dir.display()
    ));
    world.set(if kind == "github" { "GH_TOKEN" } else { "GITLAB_TOKEN" }, Some(TOKEN));
    world.use_forge(kind);
    (world, StandIn { server, kind })
}

impl StandIn {
    pub fn site(&self) -> &str {
        &self.server.site
    }

    /// Makes the changes, and gives the state.
    pub fn set(&self, changes: Value) -> Value {
        request("POST", &format!("{}/test", self.site()), "", &changes).unwrap().1
    }

    pub fn get(&self, name: &str) -> Value {
        self.set(json!({}))[name].take()
    }

    pub fn pulls(&self, field: &str) -> Vec<String> {
        each(&self.get("pulls"), field)
    }

    pub fn say(&self, on: u64, author: &str, text: &str) {
        self.set(json!({"comments": [{"on": on, "author": author, "text": text}]}));
    }

    /// What omh has posted on the issue or pull request `on`.
    pub fn posted(&self, on: u64) -> Vec<String> {
        let mut comments = self.get("comments");
        comments.as_array_mut().unwrap().retain(|it| it["on"] == on && it["author"] == "bot");
        each(&comments, "text")
    }

    /// Kills a run with `args` when `request` has taken effect, and before it has its reply.
    pub fn kill_at(&self, world: &World, request: &str, args: &[&str]) {
        self.set(json!({"faults": [{"on": request, "done": true}]}));
        let _running = world.spawn(args);
        wait_until(request, || self.get("faults") == json!([]));
    }

    /// Holds every exchange so far against the forge's published description.
    pub fn assert_described(&self, world: &World) {
        let description = match self.kind {
            "github" => std::env::var("OMH_TEST_GITHUB_API").unwrap(),
            _ => format!("{FIXTURES}/remote/gitlab_api.json"),
        };
        let check = format!("python3 -SB '{FIXTURES}/remote/forge_check.py' '{description}'");
        world.sh(&format!("{check} ../forge/exchanges.jsonl"));
        world.sh(&format!(
            "sed 's/default_branch/main_branch/' ../forge/exchanges.jsonl >../wrong
             {check} ../wrong 2>&1 | grep 'main_branch is not described'"
        ));
    }
}
