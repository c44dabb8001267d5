//! Remotes, which here are folders. The one over ssh is reached through a script.

use std::time::Duration;

use omh_git::Remote;

use crate::world::World;

async fn origin(world: &World) -> Remote {
    world.repo.remote("origin").await.unwrap().unwrap()
}

#[tokio::test]
async fn an_address_is_where_git_pushes_and_holds_no_secret() {
    let world = World::new(
        "git remote add origin x; git config url.ssh://git@new.invalid/.pushInsteadOf old:",
    )
    .await;
    assert!(world.repo.remote("--all").await.unwrap().is_none());
    for (url, address) in [
        ("https://pat:p@ss@forge.invalid/a@b.git", "https://forge.invalid/a@b.git"),
        ("https://token@forge.invalid/a.git", "https://forge.invalid/a.git"),
        ("ssh://git:word@forge.invalid/a.git", "ssh://git@forge.invalid/a.git"),
        ("git@forge.invalid:a.git", "git@forge.invalid:a.git"),
        ("old:a.git", "ssh://git@new.invalid/a.git"),
    ] {
        world.sh(&format!("git remote set-url origin {url}"));
        assert_eq!(origin(&world).await.addresses(), [address]);
    }
}

#[tokio::test]
async fn a_commit_is_held_only_if_every_address_has_it() {
    let world = World::new(
        "git remote add origin ../fetched; for it in one two; do git init -q --bare ../$it
        git remote set-url --add --push origin ../$it; done; git push -q ../one trunk",
    )
    .await;
    let (remote, first) = (origin(&world).await, world.head());
    assert!(!remote.holds("trunk", &first).await.unwrap());
    remote.push("trunk", &first).await.unwrap();
    assert!(remote.holds("trunk", &first).await.unwrap());

    world.sh("git commit -q --amend -m rewritten");
    let error = remote.push("trunk", &world.head()).await.unwrap_err().to_string();
    assert!(error.contains("[rejected]") && !error.contains("hint"), "{error}");
    remote.delete_branch("trunk", &first).await.unwrap();
    assert_eq!(remote.tip("trunk").await.unwrap(), Some(first));
}

#[tokio::test]
async fn a_remote_that_asks_or_hangs_is_an_error() {
    let world =
        World::new("git remote add origin git@forge.invalid:a; git config ssh.variant simple")
            .await;
    world.sh("script ../bin/ssh 'read -r word </dev/tty || echo no terminal >&2; exit 255'");
    let error = origin(&world).await.tip("trunk").await.unwrap_err().to_string();
    assert!(error.contains("no terminal"), "{error}");

    world.sh("script ../bin/ssh 'exec sleep 600'");
    let remote = origin(&world).await.with_patience(Duration::from_millis(300));
    let error = remote.push("trunk", &world.head()).await.unwrap_err().to_string();
    assert!(error.contains("no answer in 300ms"), "{error}");
}

#[tokio::test]
#[ignore = "needs git-lfs"]
async fn large_files_are_pushed_too() {
    let world = World::new(
        "git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; put big.bin large; save
        git init -q --bare ../bare; git remote add origin \"file://$(cd ../bare; pwd)\"",
    )
    .await;
    origin(&world).await.push("trunk", &world.head()).await.unwrap();
    assert_eq!(world.sh("find ../bare/lfs/objects -type f -exec cat {} +"), "large");
}
