//! The user's work survives every landing.

use omh_git::{Error, Landed, Landing};

use crate::world::{MESSAGE, World};

#[tokio::test]
async fn staged_unstaged_and_untracked_work_survives_and_is_not_swept_in() {
    let world = World::new("put gone.txt g; save").await;
    let landing = world
        .landing(
            "put a.txt new; put d/new.txt new; git reset -q --hard; git clean -qfd
        put a.txt new; put d/new.txt new",
        )
        .await;
    world
        .sh("put b.txt staged; git add b.txt; put b.txt unstaged; put mine.txt m; put x.env secret
        put planned.txt p; git add -N planned.txt; git rm -q gone.txt; rm src/c.txt; touch a.txt");
    let work =
        "git status --porcelain -- . ':!.omh'; git diff; git diff --cached; cat mine.txt x.env";
    let before = world.sh(work);

    let commit = world.land(&landing).await;

    assert_eq!(world.sh(work), before);
    assert_eq!(world.head(), commit);
    assert_eq!(world.changed(&commit), "M a.txt, A d/new.txt");
    assert_eq!(world.sh("cat a.txt d/new.txt; git status --porcelain .omh"), "new\nnew");
    assert_eq!(world.sh("git log -1 --format=%B"), MESSAGE.trim());
    assert_eq!(world.sh("git reflog -1 --format=%gs"), "omh: Do the task");
}

#[tokio::test]
async fn work_in_the_way_is_named_and_nothing_changes() {
    for (agent, user, named) in [
        ("put a.txt new", "put a.txt mine", "a.txt"),
        ("put a.txt new", "put a.txt mine; git add a.txt; put a.txt a", "a.txt"),
        ("put a.txt new", "rm a.txt", "a.txt"),
        ("put a.txt new", "git rm -q a.txt", "a.txt"),
        ("put a.txt new", "chmod +x a.txt", "a.txt"),
        ("put a.txt new", "git update-index --assume-unchanged a.txt; put a.txt z", "a.txt"),
        ("put a.txt new", "git update-index --skip-worktree a.txt; put a.txt z", "a.txt"),
        ("rm a.txt", "put a.txt mine", "a.txt"),
        ("put new.txt new", "put new.txt mine", "new.txt"),
        ("put .gitignore ''; put x.env new", "put x.env secret", "x.env"),
        ("put x.env/file new; put .gitignore ''", "put x.env secret", "x.env"),
        ("put build new", "put build/out mine", "build/out"),
        ("rm -r src; put src file", "put src/x.env secret", "src/x.env"),
        ("put d/new.txt new", "mkdir ../elsewhere; ln -s ../elsewhere d", "\"d\""),
        ("put d new", "put d/x mine; git add d; rm -r d", "d/x"),
        ("put a.txt new", "touch .git/index.lock", "index.lock"),
        ("put a.txt new", "touch .git/refs/heads/trunk.lock", "trunk.lock"),
        (
            "put a.txt new",
            "git switch -qc side; put b.txt s; save; git switch -q trunk
            git merge -q --no-ff --no-commit side",
            "merge",
        ),
        ("put a.txt new", "git switch -qc side; git worktree add -q ../other trunk", "other"),
        ("put a.txt new", "GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD", "rebase"),
    ] {
        let world = World::new("").await;
        let landing = world.landing(agent).await;
        world.sh(user);
        let before = world.state();
        let landed = world.repo.land(&landing).await.unwrap();
        assert!(
            matches!(&landed, Landed::Obstructed(why) if why.contains(named)),
            "{user}: {landed:?}"
        );
        assert_eq!(world.state(), before, "{user}");
    }
}

#[tokio::test]
async fn work_that_is_not_in_the_way_holds_nothing_up() {
    for (agent, user, status) in [
        ("put new.txt same", "put new.txt same", ""),
        ("put a.txt same", "put a.txt same", ""),
        ("put a.txt same", "put a.txt same; git add a.txt; put a.txt more", " M a.txt"),
        ("rm a.txt", "rm a.txt", ""),
        ("rm -r src", "put src/mine m", "?? src/"),
        ("rm -r src; put src file", "true", ""),
        ("rm a.txt; put a.txt/inner x", "true", ""),
        ("rm a.txt; ln -s b.txt a.txt; chmod +x b.txt", "true", ""),
        ("put new.txt new", "mkdir new.txt", ""),
        ("put a.txt new", "git update-index --split-index", ""),
        ("put a.txt new", "git worktree add -q ../other -b side", ""),
        (
            "put a.txt new",
            "touch .git/index.lock; (sleep 0.3; rm .git/index.lock) >/dev/null 2>&1 &",
            "",
        ),
    ] {
        let world = World::new("").await;
        let landing = world.landing(agent).await;
        world.sh(user);
        let landed = world.repo.land(&landing).await.unwrap();
        assert_eq!(landed, Landed::At(world.head()), "{agent}");
        assert_eq!(world.sh("git status --porcelain"), status, "{agent}");
    }
}

#[tokio::test]
async fn a_commit_made_meanwhile_is_kept_even_while_omh_signs() {
    let world = World::new(
        r#"script ../bin/signer 'unset GIT_DIR GIT_WORK_TREE; cat >/dev/null
            git commit -q --allow-empty --no-gpg-sign -m mine
            printf "\n[GNUPG:] SIG_CREATED \n" >&2; echo signature'
        git config gpg.program signer; git config commit.gpgsign true"#,
    )
    .await;
    let landing = world.landing("put a.txt new").await;
    for _ in 0..2 {
        assert_eq!(world.repo.land(&landing).await.unwrap(), Landed::Moved);
        assert_eq!(
            world.sh("git log --format=%s; git status --porcelain; cat a.txt"),
            "mine\nfirst\na"
        );
    }
}

#[tokio::test]
async fn omhs_folder_stays_as_the_parent_has_it() {
    let world = World::new("put .omh/old.md o; save; put .omh/local.md l").await;
    let commit =
        world.land(&world.landing("put a.txt new; rm -r .omh; put .omh/x.md x").await).await;
    assert_eq!(world.changed(&commit), "M a.txt");
}

#[tokio::test]
async fn the_first_commit_holds_only_what_is_named() {
    let world = World::unborn(
        "put mine.txt m; git add mine.txt; put loose.txt l
        put .omh/goal.md g; put AGENTS.md a; ln -s AGENTS.md CLAUDE.md",
    )
    .await;
    let mut landing = Landing::new("trunk", None, "Set up");
    landing.also =
        vec![".omh/goal.md".into(), "AGENTS.md".into(), "CLAUDE.md".into(), "absent.md".into()];
    let commit = world.land(&landing).await;
    assert_eq!(world.changed(&commit), "A .omh/goal.md, A AGENTS.md, A CLAUDE.md");
    assert_eq!(world.sh("git status --porcelain"), "A  mine.txt\n?? loose.txt");
}

#[tokio::test]
async fn a_version_that_only_the_index_holds_is_kept() {
    let world = World::new("put AGENTS.md staged; git add AGENTS.md; put AGENTS.md block").await;
    let mut landing = world.landing("put a.txt new").await;
    landing.also = vec!["AGENTS.md".into()];
    world.land(&landing).await;
    assert_eq!(world.sh("git show HEAD:AGENTS.md :AGENTS.md; cat a.txt"), "block\nstaged\nnew");
}

#[tokio::test]
async fn on_another_branch_only_the_ref_moves() {
    let world = World::new("put a.txt mine").await;
    let base = world.head();
    world.repo.create_branch("feature/x", &base).await.unwrap();
    let mut landing = world.landing("put a.txt new").await;
    landing.branch = "feature/x".into();
    let before = world.state();

    let commit = world.land(&landing).await;

    assert_eq!(world.changed(&commit), "M a.txt");
    assert_eq!(world.state().replacen(commit.as_str(), base.as_str(), 1), before);
}

#[tokio::test]
async fn an_untracked_path_leaves_the_commit_and_stays_on_the_disk() {
    let world = World::new("put .omh/todo.md old; save; put .omh/todo.md edited").await;
    let mut landing = Landing::new("trunk", Some(world.head()), "Untrack");
    landing.untracked.push(".omh/todo.md".into());
    assert_eq!(world.changed(&world.land(&landing).await), "D .omh/todo.md");
    assert_eq!(world.sh("git status --porcelain; cat .omh/todo.md"), "?? .omh/\nedited");
}

#[tokio::test]
async fn parked_work_is_replaced_and_removed_only_while_it_is_omhs_own() {
    let world = World::new("").await;
    let (repo, before) = (&world.repo, world.state());
    repo.park(&world.landing("put a.txt one").await, "t").await.unwrap();
    let landing = world.landing("put a.txt two").await;
    let parked = repo.park(&landing, "t").await.unwrap();
    assert_eq!(repo.tip("omh/t").await.unwrap(), Some(parked));
    assert_eq!(world.sh("git show omh/t:a.txt; git rev-list --count omh/t"), "two\n2");
    repo.unpark("t").await.unwrap();
    repo.unpark("t").await.unwrap();
    assert_eq!(world.state(), before);

    repo.park(&landing, "t").await.unwrap();
    for user in ["git switch -q omh/t", "put b.txt mine; save; git switch -q trunk"] {
        world.sh(user);
        let before = world.state();
        assert!(matches!(repo.park(&landing, "t").await, Err(Error::ParkingTaken(_))));
        repo.unpark("t").await.unwrap();
        assert_eq!(world.state(), before);
    }
}

#[tokio::test]
async fn a_user_who_commits_all_the_while_loses_nothing() {
    let world = World::new("").await;
    let user = "n=0; until [ -e ../done ]; do n=$((n + 1)); put mine/$n $n
        ! { git add mine && git commit -qm \"mine $n\"; } 2>/dev/null || echo \"mine $n\"; sleep 0.$((n % 4 * 3)); done";
    let user = world.in_background(user);
    for round in 0..4 {
        let agent = format!("put omh/{round} x");
        while !matches!(world.repo.land(&world.landing(&agent).await).await.unwrap(), Landed::At(_))
        {
        }
    }
    world.sh("touch ../done");
    let committed = user.join().unwrap();
    assert_eq!(world.sh("git log --reverse --format=%s -- mine"), committed);
    assert_eq!(
        world.sh("git log --format=%s -- omh; git status --porcelain omh"),
        ["Do the task"; 4].join("\n")
    );
}
