//! The whole loop on the kinds of repository that people really have.

use crate::world::World;

/// Prepares a repository with `script`, and sees a task land whose `check` passes in a slot.
#[track_caller]
fn lands(world: &World, script: &str, check: &str) {
    world.sh(script);
    let before = world.sh("git status --porcelain");
    world.omh(&["init", "--check", check]).exits(0);
    world.task(&["work", "--check", &format!("{check} && test -f work.txt")]);
    world.run(&[]).ends("queue-empty");
    assert!(world.has("work.txt"), "{script}");
    assert_eq!(world.sh("git status --porcelain"), before, "{script}");
    world.omh(&["validate"]).exits(0);
    world.omh(&["clean"]).exits(0);
}

/// A script that swaps the repository for what `make` creates from it in the same place.
fn remade(make: &str) -> String {
    format!("here=$PWD; cd ..; mv \"$here\" origin; {make}")
}

#[test]
#[ignore = "slow"]
fn submodules_shallow_and_sparse_clones_worktrees_and_autocrlf_work() {
    let submodule = "git init -q ../lib; (cd ../lib; touch lib.c; git add .; git commit -qm lib)
        git -c protocol.file.allow=always submodule -q add ../lib vendor; git commit -qm vendor";
    let cases = [
        (submodule.to_owned(), "test -f vendor/lib.c"),
        (
            "git commit -q --allow-empty -m second; ".to_owned()
                + &remade("git clone -q --depth 1 \"file://$PWD/origin\" \"$here\""),
            "git log",
        ),
        (remade("git -C origin worktree add -q -b night \"$here\""), "test -f README.md"),
        ("git sparse-checkout set .omh".to_owned(), "test -f far/file"),
        (
            "git config core.autocrlf true; rm README.md; git checkout -q README.md".to_owned(),
            "test -f README.md",
        ),
    ];
    for (script, check) in cases {
        let world = World::with(&[("far/file", "far\n")]);
        world.install("uname wc");
        lands(&world, &script, check);
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn large_files_are_real_in_slots_and_a_missing_filter_is_named_before_any_call() {
    let world = World::with(&[]);
    world.install("git-lfs");
    let script = "git lfs install --local; git lfs track '*.bin'; echo payload >big.bin; git add .; git commit -qm big";
    lands(&world, script, "grep -x payload big.bin");
    world.task(&["more"]);
    let calls = world.calls();
    world.sh("rm ../bin/git-lfs");
    world.omh(&["run"]).exits(2).says("lfs");
    assert_eq!(world.calls(), calls);
}

#[test]
#[ignore = "needs git 2.45 on PATH"]
fn reftable_works() {
    let world = World::with(&[]);
    let git = omh_process::find_program("git", &std::env::var_os("PATH").unwrap()).unwrap();
    let script = format!(
        "ln -sf {git:?} ../bin/git; hash -r; {}",
        remade("git clone -q --ref-format=reftable origin \"$here\"")
    );
    lands(&world, &script, "git log");
}

#[test]
fn a_sparse_checkout_without_omhs_folder_takes_a_run_but_no_committed_settings() {
    let world = World::with(&[("far/file", "far\n")]);
    world.sh("git sparse-checkout set far");
    world.omh(&["init"]).exits(2).says("git sparse-checkout add .omh");
    assert!(!world.has(".omh"));
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.run(&["a goal"]).ends("mission-complete");
}
