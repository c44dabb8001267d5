//! Each test first shows that the cache does mislead, then that a prepared slot is not misled.

use omh_process::Env;

use crate::world::{World, write};

const SAME_TIME: &str = "touch -t 202001010000";

#[tokio::test]
async fn bytecode_of_the_same_size_and_second_is_not_trusted() {
    let world = World::new(&["python3"], &[("a.py", "print(1)")]);
    world.clone_slot();
    let (bare, env) = (Env::new(), world.round().await);
    let import = format!("{SAME_TIME} a.py && python3 -c 'import a'");
    for env in [&bare, &env] {
        assert_eq!(world.run(env, &import), "1");
    }
    world.candidate(&[("a.py", "print(2)")]);
    for env in [&bare, &env] {
        assert_eq!(world.run(env, &import), "1");
    }
    let env = world.round().await;
    // The bare run stands for tools, such as tox, that drop the variables.
    for env in [&bare, &env] {
        assert_eq!(world.run(env, &import), "2");
    }
}

#[tokio::test]
async fn caches_are_removed_unless_they_are_committed() {
    let world = World::new(&[], &[("a/__pycache__/kept.pyc", ""), (".gitignore", ".*cache")]);
    world.user("git add -f a");
    world.clone_slot();
    let caches = ["a/__pycache__/b.pyc", ".mypy_cache/a", "a/.pytest_cache/v", "a/t.tsbuildinfo"];
    write(&world.slot.tree, &caches.map(|name| (name, "")));
    write(&world.slot.tree, &[("node_modules/a/t.tsbuildinfo", "")]);
    world.round().await;
    assert!(caches.iter().all(|name| !world.slot.tree.join(name).exists()));
    assert!(world.slot.tree.join("node_modules/a/t.tsbuildinfo").exists());
}

#[tokio::test]
async fn a_link_in_the_scratch_folder_is_not_followed() {
    let world = World::new(&[], &[("a.py", "")]);
    world.clone_slot();
    let env = world.round().await;
    let mirror = world.root.join("other").join(world.slot.tree.strip_prefix("/").unwrap());
    write(&mirror, &[("precious", "")]);
    world.run(&env, "rm -rf ../scratch/pycache && ln -s ../../other ../scratch/pycache");
    world.round().await;
    assert!(mirror.join("precious").exists());
}

#[tokio::test]
async fn make_rebuilds_after_a_change_that_the_makefile_does_not_see() {
    let makefile = "test: app\n\t@cat app\napp: $(wildcard *.c)\n\t@cat a.h $^ > app\n";
    let files =
        [("Makefile", makefile), ("a.h", "1"), ("a.c", "a"), ("b.c", "b"), (".gitignore", "app")];
    let world = World::new(&["make"], &files);
    world.clone_slot();
    let env = world.round().await;
    assert_eq!(world.run(&env, "make test"), "1ab");
    for (change, stale, fresh) in [("printf 2 > a.h", "1ab", "2ab"), ("rm b.c", "2ab", "2a")] {
        assert_eq!(world.run(&env, &format!("{change}; git commit -qam x; make test")), stale);
        assert_eq!(world.run(&world.round().await, "make test"), fresh);
    }
    world.run(&env, "printf kept > app");
    assert_eq!(world.run(&world.round().await, "make test"), "kept");
}

#[tokio::test]
async fn a_shared_cargo_target_dir_is_not_shared_with_the_slot() {
    let manifest = "[package]\nname = \"a\"\nedition = \"2021\"\n[workspace]\n";
    for by_variable in [true, false] {
        let files = [("Cargo.toml", manifest), ("src/lib.rs", "")];
        let mut world = World::new(&["cargo", "rustc"], &files);
        let shared = world.root.join("shared");
        if by_variable {
            world.set("CARGO_TARGET_DIR", &shared);
        } else {
            let config = format!("build.target-dir = {shared:?}");
            write(&world.root, &[("home/.cargo/config.toml", &config)]);
        }
        world.user("cargo check");
        world.clone_slot();
        world.candidate(&[("src/lib.rs", "broken")]);
        let check = format!("{SAME_TIME} src/lib.rs && cargo check");
        world.run(&Env::new(), &check);
        assert!(world.fail(&world.round().await, &check).contains("broken"));
    }
}

#[tokio::test]
#[ignore = "needs go"]
async fn go_does_not_reuse_a_test_result() {
    let test = "package a\nimport (\"os/exec\"; \"testing\")\n\
                func TestA(t *testing.T) { if exec.Command(\"sh\", \"t.sh\").Run() != nil { t.Fail() } }";
    let mut world =
        World::new(&["go"], &[("go.mod", "module a\n"), ("a_test.go", test), ("t.sh", "true")]);
    world.set("CGO_ENABLED", "0");
    world.clone_slot();
    world.run(&Env::new(), "go test ./...");
    world.candidate(&[("t.sh", "false")]);
    assert!(world.run(&Env::new(), "go test ./...").contains("(cached)"));
    assert!(world.fail(&world.round().await, &world.test_command()).contains("FAIL: TestA"));
}
