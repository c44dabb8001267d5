//! Finding a repository and asking about it.

use omh_core::Fault;
use omh_git::{Error, Git, HookRun, Landing, Slot};

use crate::world::{self, World};

#[tokio::test]
async fn a_missing_or_old_git_is_named() {
    let world = World::new(
        "script ../old/git 'echo git version 2.38.5'
        script ../apple/git 'echo \"git version 2.39.3 (Apple Git-146)\"'",
    )
    .await;
    let on = |dir: &str| world::git(vec![("PATH".into(), world.root.join(dir).into())]);
    assert!(matches!(on("none").version().await, Err(Error::Missing)));
    let fault = Fault::from(on("old").version().await.unwrap_err());
    assert_eq!(fault.to_string(), "git 2.38.5 is too old\nInstall git 2.39 or later.");
    assert_eq!(on("apple").version().await.unwrap(), "2.39.3");
}

#[tokio::test]
async fn discovery_goes_by_the_folder_and_not_by_inherited_variables() {
    let world = World::new("git init -q --bare ../bare; put ../broken/.git 'gitdir: gone'").await;
    let mut env = world::env(&world.root);
    env.push(("GIT_DIR".into(), world.root.join("bare").into()));
    env.push(("GIT_INDEX_FILE".into(), world.root.join("index").into()));
    let git = world::git(env);

    let found = git.discover(world.repo.top().join("src")).await.unwrap().unwrap();
    assert_eq!((found.top(), found.git_dirs()), (world.repo.top(), vec![found.top().join(".git")]));
    assert_eq!(found.uncommitted().await.unwrap(), [""; 0]);
    assert!(git.discover(world.root.join("home")).await.unwrap().is_none());
    for dir in ["bare", "broken", "absent"] {
        assert!(git.discover(world.root.join(dir)).await.is_err(), "{dir}");
    }
    assert!(matches!(git.create(world.root.join("a\nb")).await, Err(Error::BadPath { .. })));

    let new = git.create(world.root.join("-new/one")).await.unwrap();
    assert_eq!(new.branch().await.unwrap().as_deref(), Some("trunk"));
    assert_eq!(new.tip("trunk").await.unwrap(), None);
    assert_eq!(new.operation().await.unwrap(), None);
    assert_eq!(new.checkpoints("trunk", 9).await.unwrap(), []);
    assert_eq!(new.preflight().await.unwrap(), [""; 0]);
}

#[tokio::test]
async fn an_operation_in_progress_is_named() {
    for (user, expected) in [
        ("git merge side", Some("merge")),
        ("git rebase side", Some("rebase")),
        ("git rebase --apply side", Some("rebase")),
        ("git cherry-pick side", Some("cherry-pick")),
        ("git revert -n HEAD", Some("revert")),
        ("git format-patch -1 --stdout side | git am", Some("git am")),
        ("git bisect start", Some("bisect")),
        ("git merge --squash side", Some("conflict resolution")),
        ("git merge side || git merge --abort", None),
    ] {
        let world = World::new(
            "git switch -qc side; put a.txt s; save; git switch -q trunk; put a.txt t; save",
        )
        .await;
        world.sh(&format!("{user} || true"));
        assert_eq!(world.repo.operation().await.unwrap().as_deref(), expected, "{user}");
    }
}

#[tokio::test]
async fn questions_change_nothing_and_need_no_lock() {
    let world = World::new("git mv a.txt moved.txt; put b.txt z; put d/new n; put x.env e
        git remote add up ../x; git tag gone; git switch -q --detach; touch src/c.txt .git/index.lock").await;
    let (repo, index) = (&world.repo, world.sh("cksum .git/index"));
    assert_eq!(repo.uncommitted().await.unwrap(), ["a.txt", "b.txt", "d/new", "moved.txt"]);
    assert_eq!(repo.branch().await.unwrap(), None);
    assert_eq!(repo.tip("gone").await.unwrap(), None);
    assert_eq!(repo.author_name().await.unwrap().as_deref(), Some("Ada"));
    for (path, ignored) in [("build/x", true), (":!y.env", true), ("-q.env", true), ("*", false)] {
        assert_eq!(repo.is_ignored(path).await.unwrap(), ignored, "{path}");
    }
    assert_eq!(world.sh("cksum .git/index"), index);
}

#[tokio::test]
async fn branch_names_are_judged_as_git_judges_them() {
    let world = World::new("").await;
    for name in [
        "feature/x",
        "é",
        "a@b",
        "a.b",
        "",
        "-x",
        "a..b",
        "a b",
        "a/",
        "a//b",
        ".a",
        "a/.b",
        "a.",
        "a.lock",
        "a~1",
        "a@{1}",
        "HEAD",
        "a\nb",
        "a*",
    ] {
        let allowed = world.sh(&format!("git check-ref-format --branch '{name}' || true")) == name;
        let judged = omh_git::check_branch_name(name).is_ok();
        assert_eq!(judged, allowed && !name.is_empty(), "{name}");
    }
    assert!(
        world.repo.create_branch("trunk", &world.repo.empty_commit().await.unwrap()).await.is_err()
    );
}

/// Compiles only if callers can spawn these futures.
#[expect(dead_code)]
fn the_futures_can_move_between_threads(git: Git, slot: Slot, landing: Landing, run: HookRun) {
    tokio::spawn(async move {
        let repo = git.create("").await?;
        let commit = repo.empty_commit().await?;
        let _ = tokio::join!(repo.land(&landing), repo.park(&landing, ""), repo.draft(&landing));
        let _ =
            tokio::join!(repo.unpark(""), repo.preflight(), repo.check_signing(), git.version());
        let _ = tokio::join!(repo.overlay(&commit, &[]), repo.rebase(&commit, &commit, &commit));
        let _ = tokio::join!(repo.own_files(&commit), repo.diff(&commit, &commit));
        let _ = tokio::join!(repo.release(&[]), repo.checkpoints("", 0), repo.uncommitted());
        let _ = tokio::join!(repo.changes(&commit, &commit), repo.list(&commit), repo.has_hooks());
        let _ = tokio::join!(slot.reset(&commit), slot.reset_blind(&commit, &commit));
        let _ = tokio::join!(slot.capture(&commit), slot.is_intact(&commit));
        slot.reset_with_edits(&commit, &commit).await?;
        slot.run_hooks(&commit, &commit, &[], run).await
    });
}
