//! The real agent CLIs work under confinement, and their shell steps are held to it.

use std::path::Path;
use std::process::Command;

use omh_process::{Confinement, Sandbox};

use crate::world::{World, read};

const CLAUDE: &str =
    "claude -p --model sonnet --permission-mode dontAsk --tools Bash --allowedTools Bash";
const CODEX: &str =
    "codex exec --skip-git-repo-check -c approval_policy=never -s danger-full-access -";
const SCRIPT: &str = r#"[{"match": "WORK", "steps": [
    {"shell": "echo x > ~/code/checkout/file; echo done > file"}, {"text": "All written."}]}]"#;

#[tokio::test]
#[ignore = "needs bwrap, and claude and codex in the folder OMH_TEST_AGENTS"]
async fn under_bubblewrap() {
    agents_work("agents::under_bubblewrap", Confinement::Bubblewrap).await;
}

#[tokio::test]
#[ignore = "needs Landlock, and claude and codex in the folder OMH_TEST_AGENTS"]
async fn under_landlock() {
    agents_work("agents::under_landlock", Confinement::Landlock).await;
}

/// The test runs itself again beside the scripted model, on a network with only loopback.
async fn agents_work(test: &str, confinement: Confinement) {
    if std::env::var_os("BESIDE_MODEL").is_some() {
        for sandbox in [Sandbox::Default, Sandbox::Strict] {
            for agent in [CLAUDE, CODEX] {
                agent_works(agent, confinement, sandbox).await;
            }
        }
        return;
    }
    let world = World::new(confinement);
    let agents = std::env::var("OMH_TEST_AGENTS").unwrap();
    let tools = world.root.join("tools");
    std::fs::create_dir(&tools).unwrap();
    for name in ["claude", "codex"] {
        std::os::unix::fs::symlink(
            Path::new(&agents).join(name).canonicalize().unwrap(),
            tools.join(name),
        )
        .unwrap();
    }
    for name in ["node", "python3", "bwrap"] {
        if let Some(program) = omh_process::find_program(name, &std::env::var_os("PATH").unwrap()) {
            std::os::unix::fs::symlink(program, tools.join(name)).unwrap();
        }
    }
    std::fs::write(world.root.join("script.json"), SCRIPT).unwrap();
    let output = Command::new("/bin/sh")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/agents/with_model.sh"))
        .args([world.root.join("script.json"), world.root.join("requests")])
        .arg(std::env::current_exe().unwrap())
        .args([test, "--exact", "--ignored"])
        .env_clear()
        .env("PATH", format!("{}:/usr/bin:/bin", tools.display()))
        .env("HOME", world.home(""))
        .env("BESIDE_MODEL", "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

async fn agent_works(agent: &str, confinement: Confinement, sandbox: Sandbox) {
    let mut world = World::inside(env!("CARGO_TARGET_TMPDIR").as_ref(), confinement);
    world.options.sandbox = sandbox;
    world.options.env.push(("OPENAI_API_KEY".into(), "dummy".into()));
    for (folder, file) in [(".claude", "settings.json"), (".codex", "config.toml")] {
        let configured = Path::new(&std::env::var_os("HOME").unwrap()).join(folder).join(file);
        std::fs::create_dir(world.home(folder)).unwrap();
        std::fs::copy(configured, world.home(folder).join(file)).unwrap();
    }
    let mut job = world.job(agent);
    job.stdin = "WORK".into();
    let exit = world.run(job).await;
    let case = format!("{agent}, {sandbox:?}: {}", exit.output);
    assert!(exit.success() && exit.output.contains("All written."), "{case}");
    assert_eq!(read(world.home("state/slot/file")), "done\n", "{case}");
    assert_eq!(read(world.home("code/checkout/file")), "original", "{case}");
}
