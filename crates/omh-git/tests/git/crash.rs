//! A landing that is killed can be repeated, and lands once.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use omh_core::Sha;
use omh_git::Landing;

use crate::world::{self, MESSAGE, World};

/// Stands in for git, and kills the process under test as the chosen invocation starts.
const SABOTEUR: &str = r#"script ../saboteur/git "
    n=1; until mkdir '$PWD/../calls/'\$n 2>/dev/null; do n=\$((n + 1)); done
    [ \$n != \$KILL_AT ] || kill -9 \$VICTIM
    exec '$(command -v git)' \"\$@\""
mkdir ../calls"#;

const WORK: &str = "put b.txt staged; git add b.txt; put b.txt unstaged; put mine.txt m";

fn landing(base: &str, code: &str) -> Landing {
    let mut landing = Landing::new("trunk", Some(Sha::new(base)), MESSAGE);
    landing.code = Some(Sha::new(code));
    landing
}

/// The test runs itself again as the process to be killed, and this is what that process does.
async fn victim(root: &Path, orders: &str) {
    let [kill_at, base, code] = orders.split(' ').collect::<Vec<_>>()[..] else { panic!() };
    let mut env = world::env(root);
    env[0].1 = format!("{}/saboteur:{}", root.display(), env[0].1.display()).into();
    env.push(("KILL_AT".into(), kill_at.into()));
    env.push(("VICTIM".into(), std::process::id().to_string().into()));
    let repo = world::git(env).discover(root.join("my project")).await.unwrap().unwrap();
    repo.land(&landing(base, code)).await.unwrap();
}

fn assert_landed_once(world: &World) {
    let outcome = world
        .sh("git log --format=%s; git status --porcelain; cat a.txt b.txt; git show :b.txt
        find .git -name '*.lock'; git fsck --no-dangling");
    assert_eq!(outcome, "Do the task\nfirst\nMM b.txt\n?? mine.txt\nnew\nunstaged\nstaged");
}

#[tokio::test]
async fn killed_at_any_invocation_of_git() {
    if let (Ok(root), Ok(orders)) = (std::env::var("VICTIM_ROOT"), std::env::var("VICTIM_ORDERS")) {
        return victim(&PathBuf::from(root), &orders).await;
    }
    for kill_at in 1.. {
        let world = World::new(&format!("{WORK}\n{SABOTEUR}")).await;
        let landing = world.landing("put a.txt new; rm src/c.txt").await;
        let status = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "crash::killed_at_any_invocation_of_git"])
            .env("VICTIM_ROOT", &world.root)
            .env(
                "VICTIM_ORDERS",
                format!("{kill_at} {} {}", world.head(), landing.code.as_ref().unwrap()),
            )
            .env("TMPDIR", &world.root)
            .stdout(Stdio::null())
            .status()
            .unwrap();
        assert_eq!(world.land(&landing).await, world.head());
        assert_landed_once(&world);
        if status.signal().is_none() {
            assert!(status.success() && kill_at > 10, "{status} at {kill_at}");
            break;
        }
    }
}

#[tokio::test]
async fn cut_off_with_all_its_children_half_way_through_the_files() {
    let world = World::new(WORK).await;
    let landing = world.landing("put a.txt new; rm src/c.txt").await;
    let commit = world.repo.draft(&landing).await.unwrap().unwrap();
    world.sh(&format!(
        "put a.txt new; put .git/index.lock 'omh {commit} refs/heads/trunk'; put .git/index.omh torn
        put .git/refs/heads/trunk.lock {commit}; touch .git/HEAD.lock .git/index.omh.lock"
    ));
    world.land(&landing).await;
    assert_landed_once(&world);
}
