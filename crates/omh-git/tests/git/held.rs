//! Work that is done in the user's own checkout.

use omh_git::{Landed, Landing};

use crate::world::{MESSAGE, World};

#[tokio::test]
async fn a_snapshot_is_the_working_tree_and_changes_nothing() {
    let world = World::new(
        "put .omh/todo.md t; put old.env o; git add -f old.env; save
        put a.txt staged; git add a.txt; put a.txt edited; rm b.txt; git mv src/c.txt c.txt
        put new.txt n; put x.env ignored; put forced.env f; git add -f forced.env
        git rm -q --cached old.env; put out/x built; git init -q nested; put nested/n n
        put .omh/todo.md edited; put .omh/new.md n; git add .omh",
    )
    .await;
    let (before, excludes) = (world.state(), ["out/".to_owned()]);

    let snapshot = world.repo.snapshot(&excludes).await.unwrap();

    let expected = "M a.txt, D b.txt, A c.txt, A forced.env, A new.txt, D old.env, D src/c.txt";
    assert_eq!(world.changed(&snapshot), expected);
    assert_eq!(world.show(&snapshot, "a.txt"), "edited");
    assert_eq!(world.state(), before);
    assert_eq!(world.repo.snapshot(&excludes).await.unwrap(), snapshot);
}

#[tokio::test]
async fn a_snapshot_works_before_the_first_commit_and_in_a_sparse_checkout() {
    let unborn = World::unborn("put a.txt a; git add a.txt; put b.txt b").await;
    assert_eq!(unborn.changed(&unborn.repo.snapshot(&[]).await.unwrap()), "A a.txt, A b.txt");
    let sparse = World::new("git sparse-checkout set .omh; put a.txt new").await;
    assert_eq!(sparse.changed(&sparse.repo.snapshot(&[]).await.unwrap()), "M a.txt");
}

#[tokio::test]
async fn edits_that_the_checkout_holds_are_no_obstacle() {
    let work = "put a.txt new; put d/new.txt new; rm src/c.txt";
    for (formatter, person, expected) in [
        ("true", "true", "new"),
        ("true", "git add -A", "new"),
        ("put a.txt tidy; put d/new.txt tidy", "true", "tidy"),
        ("put a.txt tidy; rm d/new.txt; put src/c.txt back", "git add -u", "tidy"),
        ("put a.txt tidy", "put a.txt mine", " M a.txt\nmine"),
        ("true", "put a.txt half; git add a.txt; put a.txt mine", " M a.txt\nmine"),
        ("true", "put src/c.txt mine", "?? src/\nnew"),
        ("true", "git checkout -q .; rm -r d", "new"),
    ] {
        let world = World::new("").await;
        let mut landing = world.landing(&format!("{work}; {formatter}")).await;
        world.sh(work);
        landing.held = Some(world.repo.snapshot(&[]).await.unwrap());
        world.sh(&format!("{person}; put b.txt staged; git add b.txt; put b.txt unstaged"));

        world.land(&landing).await;

        let found = world.sh("git status --porcelain -- . ':!b.txt' ':!d'; cat a.txt");
        assert_eq!(found, expected, "{formatter}; {person}");
        assert_eq!(world.sh("git show :b.txt; cat b.txt"), "staged\nunstaged");
        assert_eq!(world.sh("git diff --cached --name-only; git diff --name-only -- d"), "b.txt");
    }
}

#[tokio::test]
async fn an_edit_that_is_not_held_is_still_in_the_way() {
    let world = World::new("put a.txt new").await;
    let mut landing = Landing::new("trunk", Some(world.head()), MESSAGE);
    landing.held = Some(world.repo.snapshot(&[]).await.unwrap());
    landing.code = Some(world.candidate("put a.txt tidy; put b.txt tidy").await);
    world.sh("put b.txt mine");
    let before = world.state();
    let landed = world.repo.land(&landing).await.unwrap();
    assert!(
        matches!(&landed, Landed::Obstructed(why) if why.ends_with(": \"b.txt\"")),
        "{landed:?}"
    );
    assert_eq!(world.state(), before);
}
