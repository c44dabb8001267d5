//! Commits carry the user's name and signature.

use std::time::Duration;

use omh_git::Error;

use crate::world::{self, World};

#[tokio::test]
async fn omhs_identity_fills_only_what_is_missing() {
    for (user, expected) in [
        ("true", "Ada ada@example.com, Ada ada@example.com"),
        ("git config --global --unset user.email", "Ada omh@localhost, Ada omh@localhost"),
        ("git config user.name ''", "omh ada@example.com, omh ada@example.com"),
        (
            "git config author.name Bo; git config user.email w@example.com",
            "Bo w@example.com, Ada w@example.com",
        ),
        ("git config user.name 'Åda L'", "Åda L ada@example.com, Åda L ada@example.com"),
        ("git config user.name ' <Ada>, '", "Ada ada@example.com, Ada ada@example.com"),
        ("git config committer.email c@example.com", "Ada ada@example.com, Ada c@example.com"),
        (
            "git config --global --remove-section user; git config user.useConfigOnly true",
            "omh omh@localhost, omh omh@localhost",
        ),
    ] {
        let world = World::new(user).await;
        world.land(&world.landing("put a.txt new").await).await;
        assert_eq!(world.sh("git log -1 --format='%an %ae, %cn %ce'"), expected);
        assert_eq!(world.repo.check_signing().await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_commit_is_the_one_that_git_makes_at_the_same_time() {
    let world = World::new("").await;
    let landing = world.landing("put a.txt new").await;
    let own = world.repo.draft(&landing).await.unwrap().unwrap();
    let time = world.sh(&format!("git log -1 --format=%ad --date=raw {own}"));
    let dated = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|it| (it.into(), (&time).into()));
    let git = world::git([world::env(&world.root), dated.into()].concat());
    let repo = git.discover(world.repo.top()).await.unwrap().unwrap();
    assert_eq!(repo.draft(&landing).await.unwrap(), Some(own));
}

#[tokio::test]
async fn a_signer_that_fails_or_waits_stops_everything() {
    for (signer, said) in [("echo no such key >&2; exit 2", "failed"), ("sleep 600", "no answer")] {
        let world = World::new(&format!(
            "script ../bin/signer '{signer}'; git config gpg.program signer; git config commit.gpgSign yes"
        ))
        .await;
        let deadline = Duration::from_secs(if said == "failed" { 60 } else { 1 });
        let git = world::git(world::env(&world.root)).with_signing_deadline(deadline);
        let repo = git.discover(world.repo.top()).await.unwrap().unwrap();
        let (landing, before) = (world.landing("put a.txt new").await, world.state());
        for outcome in [
            repo.check_signing().await.map(drop),
            repo.land(&landing).await.map(drop),
            repo.park(&landing, "t").await.map(drop),
        ] {
            assert!(
                matches!(&outcome, Err(Error::Signing(why)) if why.contains(said)),
                "{outcome:?}"
            );
        }
        assert_eq!(world.state(), before);
    }
}

async fn signs(setup: &str, format: &str) -> World {
    let world = World::new(&format!("{setup}; git config commit.gpgsign true")).await;
    assert_eq!(world.repo.check_signing().await.unwrap().as_deref(), Some(format));
    let landing = world.landing("put a.txt new; save").await;
    world.repo.park(&landing, "t").await.unwrap();
    let commit = world.land(&landing).await;
    assert_eq!(world.land(&landing).await, commit);
    world.sh("git verify-commit HEAD omh/t");
    world
}

#[tokio::test]
#[ignore = "needs ssh-keygen"]
async fn commits_are_signed_with_ssh_and_a_locked_key_is_an_error() {
    let setup = r#"ssh-keygen -q -t ed25519 -N '' -f ~/key; put ~/allowed "ada@example.com $(cat ~/key.pub)"
        git config gpg.format ssh; git config user.signingkey ~/key; git config gpg.ssh.allowedSignersFile ~/allowed"#;
    let world = signs(setup, "ssh").await;
    world.sh("ssh-keygen -q -p -N locked-now -f ~/key");
    assert!(matches!(world.repo.check_signing().await, Err(Error::Signing(_))));
}

#[tokio::test]
#[ignore = "needs gpg"]
async fn commits_are_signed_with_gpg() {
    let setup = "gpg -q --batch --passphrase '' --quick-gen-key 'Ada <ada@example.com>' ed25519; gpgconf --kill all";
    signs(setup, "openpgp").await.sh("gpgconf --kill all");
}
