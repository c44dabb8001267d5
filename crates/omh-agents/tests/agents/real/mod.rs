//! The real CLIs, from the folder that `OMH_TEST_AGENTS` names, against the scripted model.
//!
//! Each test starts itself again under `with_model.sh`, with nothing of the machine's environment
//! and no network but loopback.

mod failures;
mod isolation;

use std::path::PathBuf;
use std::process::Command;

use omh_agents::{Answer, Call};
use serde_json::Value;

use crate::world::{World, ask, fixtures};

const INSIDE: &str = "OMH_TEST_INSIDE";

/// Declares `NAME::claude` and `NAME::codex`, which run the function `NAME` with that CLI and a
/// model that follows the script.
macro_rules! on_both {
    ($name:ident, $script:expr) => {
        mod $name {
            use super::*;
            crate::real::on_both!(@one claude, $name, $script);
            crate::real::on_both!(@one codex, $name, $script);
        }
    };
    (@one $cli:ident, $name:ident, $script:expr) => {
        #[tokio::test]
        #[ignore = "needs claude and codex in OMH_TEST_AGENTS, bwrap and unshare"]
        async fn $cli() {
            if let Some(real) = Real::enter(module_path!(), stringify!($cli), &$script) {
                super::$name(real).await;
            }
        }
    };
}
use on_both;

struct Real {
    cli: &'static str,
    world: World,
}

impl Real {
    /// Inside the namespace, the world to test in. Outside, runs the test inside and checks it.
    fn enter(module: &str, cli: &'static str, script: &Value) -> Option<Self> {
        if std::env::var_os(INSIDE).is_some() {
            return Some(Self { cli, world: World::inherited() });
        }
        let agents = PathBuf::from(std::env::var_os("OMH_TEST_AGENTS").expect("OMH_TEST_AGENTS"));
        assert!(["claude", "codex"].iter().all(|it| agents.join(it).exists()), "{agents:?}");
        let mut world = World::new();
        world.link("node");
        let path = [agents, world.root.join("bin"), "/usr/bin".into(), "/bin".into()];
        world.set("PATH", std::env::join_paths(path).unwrap());
        world.write("tmp/.keep", "");
        world.set("TMPDIR", world.root.join("tmp"));
        world.set("SHELL", "/bin/bash");
        world.set(INSIDE, "1");
        world.write("script.json", &script.to_string());

        let test = format!("{}::{cli}", module.split_once("::").unwrap().1);
        let repository = r#"git init -q && git -c user.name=a -c user.email=a@example.com \
            commit -q --allow-empty -m 'The first commit' && exec "$0" --ignored --exact "$1""#;
        let output = Command::new(fixtures().join("with_model.sh"))
            .args([world.root.join("script.json"), world.root.join("requests")])
            .args(["sh", "-c", repository])
            .arg(std::env::current_exe().unwrap())
            .arg(test)
            .current_dir(world.root.join("work/tree"))
            .env_clear()
            .envs(world.env.clone())
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.contains("1 passed"), "{said}");
        None
    }

    fn is_claude(&self) -> bool {
        self.cli == "claude"
    }

    async fn ask(&self, call: &Call) -> Answer {
        ask(&*self.world.agent(self.cli), call).await
    }

    fn exists(&self, path: &str) -> bool {
        self.world.root.join(path).exists()
    }

    /// What the model has been sent, oldest first.
    fn requests(&self) -> Vec<Value> {
        let log = self.world.read("requests");
        let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.filter(|it| it["api"].is_string()).map(|it| it["body"].clone()).collect()
    }

    fn last_request(&self) -> Value {
        self.requests().pop().unwrap()
    }
}
