//! The user's work survives every landing.

use omh_git::{Error, Landed, Landing};

use crate::world::{MESSAGE, World};

#[tokio::test]
async fn staged_unstaged_and_untracked_work_survives_and_is_not_swept_in() {
    let world = World::new("put gone.txt g; save").await;
    let landing = world
        .checkpoint(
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
    assert_eq!(world.changed(&commit), "A .omh/logs/1.md, M a.txt, A d/new.txt");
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
async fn the_desk_is_committed_as_it_stands_whatever_the_user_ignores() {
    let world = World::new(
        "put .omh/old.md o; put .omh/view.md v; put .omh/same.md s; save
        put .gitignore '*.md
logs'; git commit -qam ignore; put \"$HOME/.config/git/ignore\" '.omh'",
    )
    .await;
    let mut landing = world.checkpoint("put a.txt new; put .omh/same.md forged").await;
    world.sh("rm .omh/old.md; put .omh/.gitignore /view.md; put .omh/.todo.md.swp x
        put .omh/same.md staged; git add -u .omh/same.md; put .omh/same.md s");
    landing.files = vec![(".omh/logs/2.md".into(), b"two\n".into())];

    let draft = world.repo.draft(&landing).await.unwrap().unwrap();
    let commit = world.land(&landing).await;

    let expected = "A .omh/.gitignore, A .omh/logs/1.md, A .omh/logs/2.md, D .omh/old.md, D .omh/view.md, M a.txt";
    assert_eq!([world.changed(&commit), world.changed(&draft)], [expected; 2]);
    assert_eq!(world.sh("git status --porcelain; cat .omh/view.md"), " D .omh/logs/2.md\nv");
    assert_eq!(world.sh("put .omh/logs/2.md two; git status --porcelain"), "");

    let mut again = Landing::new("trunk", Some(commit), "Again");
    again.desk = landing.desk;
    assert_eq!(world.repo.draft(&again).await.unwrap(), None);
    assert_eq!(world.repo.land(&again).await.unwrap(), Landed::Nothing);
    world.sh("rm -r .omh");
    assert!(matches!(world.repo.land(&again).await, Err(Error::Io { .. })));
}

#[tokio::test]
async fn without_a_desk_the_parents_records_stay() {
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
    landing.desk = Some(world.repo.top().into());
    landing.also = vec!["AGENTS.md".into(), "CLAUDE.md".into(), "absent.md".into()];
    let commit = world.land(&landing).await;
    assert_eq!(world.changed(&commit), "A .omh/goal.md, A AGENTS.md, A CLAUDE.md");
    assert_eq!(world.sh("git status --porcelain"), "A  mine.txt\n?? loose.txt");
}

#[tokio::test]
async fn a_version_that_only_the_index_holds_is_kept() {
    let world = World::new("put AGENTS.md staged; git add AGENTS.md; put AGENTS.md block").await;
    let mut landing = world.checkpoint("put a.txt new").await;
    landing.also = vec!["AGENTS.md".into()];
    world.land(&landing).await;
    assert_eq!(world.sh("git show HEAD:AGENTS.md :AGENTS.md; cat a.txt"), "block\nstaged\nnew");
}

#[tokio::test]
async fn on_another_branch_only_the_ref_moves() {
    let world = World::new("put a.txt mine").await;
    let (base, desk) = (world.head(), world.root.join("desk"));
    world.repo.create_branch("feature/x", &base).await.unwrap();
    world.sh("put ../desk/.omh/goal.md g");
    let mut landing = world.landing("put a.txt new").await;
    (landing.branch, landing.desk) = ("feature/x".into(), Some(desk.clone()));
    let before = world.state();

    let commit = world.land(&landing).await;

    assert_eq!(world.changed(&commit), "A .omh/goal.md, M a.txt");
    assert_eq!(world.state().replacen(commit.as_str(), base.as_str(), 1), before);

    // Once the user is on that branch, the private desk's files must reach the checkout too.
    world.sh("git switch -qf feature/x; put ../desk/.omh/goal.md h");
    let mut landing = Landing::new("feature/x", Some(commit), "More");
    landing.desk = Some(desk);
    world.land(&landing).await;
    assert_eq!(world.sh("git status --porcelain; cat .omh/goal.md"), "h");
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
async fn nothing_of_an_earlier_draft_reaches_a_later_one() {
    for meanwhile in ["true", "git gc -q --prune=now", "put .git/omh-work/desk-index torn"] {
        let world =
            World::new("put .omh/todo.md '- [ ] x'; put .omh/dropped.md d; put AGENTS.md a").await;
        let mut first = world.checkpoint("put new.txt n; rm b.txt; put .omh.txt x").await;
        (first.also, first.files) =
            (vec!["AGENTS.md".into()], vec![(".omh/logs/1.md".into(), b"two\n".into())]);
        world.repo.draft(&first).await.unwrap();
        world.sh(&format!("put .omh/todo.md '- [x] x'; rm .omh/dropped.md; {meanwhile}"));

        let mut second = Landing::new("trunk", first.parent, "Close");
        second.desk = first.desk;
        let commit = world.land(&second).await;
        assert_eq!(world.changed(&commit), "A .omh/logs/1.md, A .omh/todo.md", "{meanwhile}");
        assert_eq!(world.sh("git show HEAD:.omh/todo.md HEAD:.omh/logs/1.md"), "- [x] x\none");
    }
}

#[tokio::test]
async fn each_change_to_the_desk_is_seen_by_the_next_landing() {
    let world = World::new("put .gitattributes '* text=auto'; put .omh/a.md a; save").await;
    for (edit, expected) in [
        ("put .omh/b.md b", "A .omh/b.md"),
        ("cp -p .omh/a.md ../old; put .omh/a.md z; touch -r ../old .omh/a.md", "M .omh/a.md"),
        ("put .omh/a.md y", "M .omh/a.md"),
        ("chmod +x .omh/b.md", "M .omh/b.md"),
        ("printf 'y\\r\\n' > .omh/a.md; put .omh/c.md c", "A .omh/c.md"),
        ("put .omh/a.md y; rm .omh/c.md", "D .omh/c.md"),
        ("git reset -q HEAD~1; put .omh/c.md c; ln -s a.md .omh/d.md", "A .omh/d.md"),
        (
            "git reset -q HEAD~1; git reflog expire --expire=all --all; git gc -q --prune=now",
            "A .omh/d.md",
        ),
        ("rm .omh/d.md", "D .omh/d.md"),
        ("git rm -q --cached .omh/a.md; git commit -qm less", "A .omh/a.md"),
        ("put .omh/e.md e; save; rm .omh/e.md", "D .omh/e.md"),
        (
            "git update-index --cacheinfo 100644,$(git rev-parse :a.txt),.omh/a.md; git commit -qm x",
            "M .omh/a.md",
        ),
    ] {
        // Long enough for the files' times to be trusted.
        world.sh(&format!("{edit}; sleep 0.1"));
        let mut landing = Landing::new("trunk", Some(world.head()), "Record");
        landing.desk = Some(world.repo.top().into());
        assert_eq!(world.changed(&world.land(&landing).await), expected, "{edit}");
        assert_eq!(world.sh("git fsck --no-dangling; git diff HEAD"), "", "{edit}");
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

#[tokio::test]
async fn a_withheld_page_stays_as_it_was_in_the_commit_and_the_index() {
    let world = World::new("put .omh/page.md old; put .omh/other.md old; save").await;
    world.sh("put .omh/page.md staged; git add .omh; put .omh/page.md bad; put .omh/other.md new");
    let mut landing = world.checkpoint("put a.txt new").await;
    landing.withheld.push(".omh/page.md".into());
    let commit = world.land(&landing).await;
    assert_eq!(world.changed(&commit), "A .omh/logs/1.md, M .omh/other.md, M a.txt");
    assert_eq!(world.sh("git show :.omh/page.md; cat .omh/page.md"), "staged\nbad");
}
