//! The real CLIs, from the folder that `OMH_TEST_AGENTS` names, against the scripted model.
//!
//! Each test starts itself again under `with_model.sh`, with nothing of the machine's environment
//! and no network but loopback.

mod conformance;
mod conversations;
mod failures;
mod isolation;
mod logins;
mod newer;

use std::path::PathBuf;
use std::process::Command;

use omh_agents::{Answer, Call};
use serde_json::Value;

use crate::world::{World, ask, fixtures};

const INSIDE: &str = "OMH_TEST_INSIDE";

/// For each CLI listed, declares the test `NAME::CLI`, which runs the function `NAME` with that
/// CLI and a model that follows the script. CI skips the tests named `slow_cli_…`.
macro_rules! on {
    ([$($(#[$cfg:meta])* $cli:ident),+], $name:ident, $script:expr) => {
        mod $name {
            use super::*;
            $(
                $(#[$cfg])*
                #[tokio::test]
                #[ignore = "needs the CLI in OMH_TEST_AGENTS or OMH_TEST_SLOW_AGENTS, bwrap and unshare"]
                async fn $cli() {
                    if let Some(real) = Real::enter(module_path!(), stringify!($cli), &$script) {
                        super::$name(real).await;
                    }
                }
            )+
        }
    };
}
use on;

macro_rules! on_both {
    ($name:ident, $script:expr) => {
        crate::real::on!([claude, codex], $name, $script);
    };
}
use on_both;

macro_rules! on_all {
    ($name:ident, $script:expr) => {
        crate::real::on!(
            [
                claude,
                codex,
                gemini,
                opencode,
                #[cfg(feature = "acp")]
                acp,
                slow_cli_hermes,
                slow_cli_openclaw,
                slow_cli_copilot,
                slow_cli_pi
            ],
            $name,
            $script
        );
    };
}
use on_all;

struct Real {
    cli: &'static str,
    world: World,
}

impl Real {
    /// Inside the namespace, the world to test in. Outside, runs the test inside and checks it.
    fn enter(module: &str, test: &'static str, script: &Value) -> Option<Self> {
        let cli = match test.trim_start_matches("slow_cli_") {
            "acp" => "acp gemini --acp --skip-trust --model flash",
            cli => cli,
        };
        if std::env::var_os(INSIDE).is_some() {
            return Some(Self { cli, world: World::inherited() });
        }
        let is_slow = matches!(cli, "hermes" | "openclaw" | "copilot" | "pi");
        let variable = if is_slow { "OMH_TEST_SLOW_AGENTS" } else { "OMH_TEST_AGENTS" };
        let agents = PathBuf::from(std::env::var_os(variable).expect(variable));
        assert!(cli.split(' ').any(|program| agents.join(program).exists()), "{agents:?}");
        let mut world = World::new();
        world.link("node");
        let path = [agents, world.root.join("bin"), "/usr/bin".into(), "/bin".into()];
        world.set("PATH", std::env::join_paths(path).unwrap());
        world.write("tmp/.keep", "");
        world.set("TMPDIR", world.root.join("tmp"));
        world.set("SHELL", "/bin/bash");
        world.set(INSIDE, "1");
        world.write("script.json", &script.to_string());

        let test = format!("{}::{test}", module.split_once("::").unwrap().1);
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
        self.world.exists(path)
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
