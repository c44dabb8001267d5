//! A `git switch` that is under way while a branch moves.

use std::time::Duration;

use crate::world::World;

const CHANGE: &str = "put a.txt new; put new.txt new; rm src/c.txt";

/// Starts `git switch trunk`, and holds it between reading the tip and writing the files.
async fn begin_slow_switch(world: &World) -> std::thread::JoinHandle<String> {
    world.sh("git switch -qc side; put b.txt side; save
        put .git/info/attributes 'b.txt filter=slow'
        git config filter.slow.smudge 'touch ../began; until [ -e ../go ]; do sleep 0.02; done; cat'");
    let switch = world.in_background("git switch -q trunk");
    while !world.root.join("began").exists() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    switch
}

#[tokio::test]
async fn a_switch_to_the_branch_ends_with_the_files_of_the_new_tip() {
    let world = World::new("").await;
    let landing = world.landing(CHANGE).await;
    let switch = begin_slow_switch(&world).await;
    let release = world.in_background(
        "until git log -1 --format=%s trunk | grep -q task; do sleep 0.02; done; touch ../go",
    );
    let commit = world.land(&landing).await;
    for thread in [switch, release] {
        thread.join().unwrap();
    }
    world.repo.mend_crossed_switch().await.unwrap();
    assert_eq!(world.head(), commit);
    assert_eq!(world.sh("git status --porcelain; cat a.txt"), "new");
}

#[tokio::test]
async fn only_the_landing_is_put_right_and_only_after_a_switch_that_crossed_it() {
    // The last step of a switch that had written its files before the landing.
    let to_trunk = "git symbolic-ref HEAD refs/heads/trunk";
    let undone = "M  a.txt\nD  new.txt\nA  src/c.txt";
    for (start, person, status) in [
        ("git switch -qc side", to_trunk.to_owned(), ""),
        ("git branch side", "git symbolic-ref HEAD refs/heads/side".into(), ""),
        ("git switch -qc side", format!("{to_trunk}; put b.txt mine; git add b.txt"), "M  b.txt"),
        ("git switch -qc side", format!("{to_trunk}; put x x; git add x; git commit -qm x x"), ""),
        (
            "git switch -qc side",
            format!("{to_trunk}; put a.txt mine"),
            "MM a.txt\nD  new.txt\nA  src/c.txt",
        ),
        // A person undoes it on purpose.
        ("git switch -qc side", format!("{to_trunk}; touch -t 209901010000 .git/HEAD"), undone),
        ("true", "git read-tree -mu HEAD~".into(), undone),
        ("git switch -qc side", "git switch -q trunk; git revert -n HEAD".into(), undone),
    ] {
        let world = World::new("").await;
        let landing = world.landing(CHANGE).await;
        world.sh(start);
        world.land(&landing).await;
        world.sh(&person);
        let refs = world.sh("git for-each-ref");
        world.repo.mend_crossed_switch().await.unwrap();
        assert_eq!(world.sh("git status --porcelain"), status, "{person}");
        assert_eq!(world.sh("git for-each-ref"), refs, "{person}");
    }
}
