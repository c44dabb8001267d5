use std::fs;
use std::time::Duration;

use omh_process::Env;
use omh_toolchain::{PrepareError, outputs};

use crate::world::{Files, World, write};

/// A world whose set-up command counts its runs and then runs `command`.
fn counting(command: &str, files: Files) -> World {
    let mut world = World::new(&[], files);
    world.slot.setup = Some(format!("echo >> ../scratch/runs; {command}"));
    world.clone_slot();
    world
}

fn runs(world: &World) -> usize {
    fs::read_to_string(world.slot.scratch.join("runs")).unwrap_or_default().len()
}

#[tokio::test]
async fn set_up_runs_again_only_for_a_reason() {
    let world = counting("sh ./prep.sh", &[("prep.sh", "mkdir node_modules node_modules/a")]);
    world.round().await;
    let steps = [
        (":", 0),
        ("echo code > main.js", 0),
        ("echo 1 > package-lock.json", 1),
        ("echo 2 > package-lock.json", 1),
        ("mkdir web && echo {} > web/package.json", 1),
        ("echo six > requirements-dev.txt", 1),
        (r#"echo '{"version": "1", "dependencies": {"a": "1"}}' > package.json"#, 1),
        (r#"echo '{"dependencies": {"a": "1"}, "version": "2", "scripts": {}}' > package.json"#, 0),
        (r#"echo '{"version": "2", "dependencies": {"a": "2"}}' > package.json"#, 1),
        ("echo 'project.dependencies = []' > pyproject.toml", 1),
        ("echo 'project.version = \"2\"\ntool.ruff.fix = true' >> pyproject.toml", 0),
        ("mkdir docs && echo sphinx > docs/requirements.txt", 0),
        ("printf '\\ncat docs/requirements.txt' >> prep.sh", 1),
        ("echo furo >> docs/requirements.txt", 1),
        ("echo >> prep.sh", 1),
        ("rm -r node_modules", 1),
        ("mkdir node_modules/added-by-an-agent", 1),
        ("mkdir node_modules/.cache", 0),
        ("echo broken > ../state/setup.json && rm -r node_modules", 1),
    ];
    for (step, more) in steps {
        let before = runs(&world);
        world.run(&Env::new(), &format!("{step} && git add -A && git commit -qm x --allow-empty"));
        world.round().await;
        world.round().await;
        assert_eq!(runs(&world) - before, more, "{step}");
    }
}

#[tokio::test]
async fn what_set_up_creates_survives_resets_and_stays_out_of_commits() {
    let command = "mkdir -p gen/deep && touch gen/deep/package.json 'src/odd [1]*.h '";
    let mut world = counting(command, &[("src/a.c", "")]);
    world.round().await;
    assert_eq!(outputs(&world.slot.state), ["/gen", "/src/odd\\ \\[1]\\*.h\\ "]);
    let env = world.round().await;
    assert_eq!(runs(&world), 1);
    assert_eq!(world.run(&env, "touch src/b.c; git status --porcelain"), "?? src/b.c");

    // A caller that does not exclude them gets them back.
    world.run(&env, "git clean -fdxq");
    world.round().await;
    assert_eq!(runs(&world), 2);

    // Once committed, an output is the project's, and a new command does not remove it.
    world.run(&env, "git add -f gen && git commit -qm gen");
    world.slot.setup = Some(String::new());
    world.round().await;
    world.run(&env, "test -d gen && ! test -e src/odd*");
    assert!(outputs(&world.slot.state).is_empty());
}

#[tokio::test]
async fn a_lock_file_that_set_up_rewrites_is_put_back() {
    let world = counting("echo newer > package-lock.json", &[("package-lock.json", "old")]);
    for _ in 0..2 {
        assert_eq!(world.run(&world.round().await, "cat package-lock.json"), "old");
    }
    assert_eq!(runs(&world), 1);
}

#[tokio::test]
async fn a_failed_set_up_is_never_stamped() {
    let world = counting("mkdir out; echo no luck; test -e ../scratch/luck", &[("a", "")]);
    for _ in 0..2 {
        let Err(PrepareError::Setup { output, .. }) = world.try_round().await else { panic!() };
        assert_eq!(output, "no luck\n[exited with code 1]");
    }
    write(&world.slot.scratch, &[("luck", "")]);
    world.round().await;
    world.round().await;
    assert_eq!(runs(&world), 3);
}

#[tokio::test]
async fn a_killed_set_up_voids_the_stamp_of_an_earlier_one() {
    let mut world = counting("! test -e uv.toml || sleep 600", &[("a", "")]);
    world.round().await;
    world.candidate(&[("uv.toml", "")]);
    let toolchain = world.toolchain();
    let started = async {
        while runs(&world) < 2 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::select! {
        result = toolchain.prepare(&world.slot) => panic!("{result:?}"),
        () = started => {}
    }
    world.run(&Env::new(), "git reset -q --hard HEAD~");
    world.round().await;
    assert_eq!(runs(&world), 3);

    world.candidate(&[("uv.toml", "")]);
    world.slot.timeout = Duration::from_millis(200);
    assert!(world.try_round().await.unwrap_err().to_string().contains("time limit"));
}

#[tokio::test]
async fn a_missing_package_manager_is_a_fault_unless_set_up_is_off() {
    let mut world = World::new(&[], &[("package.json", "{}"), ("pnpm-lock.yaml", "")]);
    world.clone_slot();
    let fault = world.fault().await;
    assert!(fault.cause.contains("needs pnpm") && fault.cure.contains("npm install -g pnpm"));
    world.slot.setup = Some(String::new());
    world.round().await;
}

#[tokio::test]
async fn paths_into_the_checkout_lead_into_the_slot() {
    let files = [
        ("bin/which", "#!/bin/sh\necho user"),
        ("lib/a.js", "module.exports = 'user'"),
        (".gitignore", "tools"),
    ];
    let mut world = World::new(&["node"], &files);
    write(
        &world.checkout,
        &[("tools/kept", "#!/bin/sh\necho kept"), ("target/debug/app", "#!/bin/sh")],
    );
    std::os::unix::fs::symlink(&world.checkout, world.root.join("link")).unwrap();
    for dir in ["link/bin", "my project/tools", "my project/target/debug"] {
        world.put_first_on_path(&world.root.join(dir));
    }
    world.set("NODE_PATH", world.checkout.join("lib"));
    world.clone_slot();
    world.candidate(&[
        ("bin/which", "#!/bin/sh\necho slot"),
        ("lib/a.js", "module.exports = 'slot'"),
    ]);
    let env = world.round().await;
    assert_eq!(world.run(&env, "which; kept; node -p 'require(\"a\")'"), "slot\nkept\nslot");
    world.fail(&env, "app");
}

#[tokio::test]
async fn node_modules_that_lead_to_the_checkouts_packages_are_a_fault() {
    let mut world = World::new(&[], &[("package.json", "{}"), ("packages/a/index.js", "")]);
    world.clone_slot();
    let link =
        |to: &str| Some(format!("mkdir -p node_modules/@s && ln -s '{to}' node_modules/@s/a"));
    world.slot.setup = link(world.checkout.join("packages/a").to_str().unwrap());
    assert!(world.fault().await.cause.contains("node_modules/@s/a leads to"));
    world.slot.setup = link("../../packages/a");
    world.round().await;
}

#[tokio::test]
async fn nothing_is_removed_when_the_tree_is_the_checkout() {
    let mut world = World::new(&[], &[("a.py", ""), ("__pycache__/a.pyc", "")]);
    (world.slot.tree, world.slot.access) = (world.checkout.clone(), None);
    for command in ["touch one", "touch two"] {
        world.slot.setup = Some(command.into());
        world.toolchain().prepare(&world.slot).await.unwrap();
    }
    world.user("test -e one && test -e two && test -e __pycache__/a.pyc");
}
