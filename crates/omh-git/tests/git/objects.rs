//! Reading commits and making variants of them.

use omh_core::{Edit, Sha};
use omh_git::{Error, Rebased};

use crate::world::World;

#[tokio::test]
async fn an_overlay_is_repeatable_and_reads_back() {
    let world = World::new("git config core.autocrlf true; git config commit.gpgsign true").await;
    let (repo, base, before) = (&world.repo, world.head(), world.state());
    let a = repo.list(&base).await.unwrap().remove(1).1;
    let bytes = b"x\r\n\0\n".to_vec();
    let edits = [
        ("b.txt".into(), Edit::Remove),
        ("copy".into(), Edit::Set(a.clone())),
        ("empty".into(), Edit::Write(vec![])),
        ("src".into(), Edit::Write(bytes.clone())),
    ];
    let commit = repo.overlay(&base, &edits).await.unwrap();
    assert_eq!(repo.overlay(&base, &edits).await.unwrap(), commit);
    assert_eq!(world.changed(&commit), "D b.txt, A copy, A empty, A src, D src/c.txt");

    let changes = repo.changes(&base, &commit).await.unwrap();
    let objects: Vec<_> = changes.into_iter().filter_map(|c| Some(c.new?.object)).collect();
    assert_eq!(repo.read(&objects).await.unwrap(), [b"a\n".to_vec(), vec![], bytes]);
    assert!(repo.read(&[Sha::new("1".repeat(40)), a.object]).await.is_err());
    for path in ["../x", "/x", ".git/config", "", "git~1/x"] {
        let outcome = repo.overlay(&base, &[(path.into(), Edit::Write(vec![]))]).await;
        assert!(matches!(outcome, Err(Error::BadPath { .. })), "{path}: {outcome:?}");
    }
    assert_eq!(world.state(), before);
}

#[tokio::test]
async fn the_fingerprint_follows_the_code_and_not_the_records() {
    let world = World::new("").await;
    let tree = world.sh("git rev-parse HEAD:");
    for (agent, same) in
        [("put .omh/x x", true), ("put src/.omh/x x", false), ("chmod +x a.txt", false)]
    {
        let fingerprint = world.repo.fingerprint(&world.candidate(agent).await).await.unwrap();
        assert_eq!(fingerprint == tree, same, "{agent}");
    }
}

#[tokio::test]
async fn no_setting_or_attribute_changes_a_diff() {
    let world = World::new("").await;
    let base = world.head();
    let candidate = world
        .candidate(
            r"put a.txt é; put .gitattributes '* -diff'; put .omh/x hidden; printf '\0\1' >image",
        )
        .await;
    let plain = world.repo.diff(&base, &candidate).await.unwrap();
    assert!(plain.contains("--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+é\n"), "{plain}");
    assert!(
        plain.contains("Binary files /dev/null and b/image differ") && !plain.contains("hidden")
    );

    world.sh("for file in .gitattributes .git/info/attributes \"$HOME/.config/git/attributes\"; do put \"$file\" '* binary'; done
        git config diff.noprefix true; git config color.ui always; git config --global diff.external false
        git config --global core.bigFileThreshold 1");
    assert_eq!(world.repo.diff(&base, &candidate).await.unwrap(), plain);
}

#[tokio::test]
async fn a_huge_diff_is_cut_and_says_so() {
    let world = World::new("").await;
    let candidate =
        world.candidate("yes 'a line of some length, 漢字' | head -n 300000 >big").await;
    let diff = world.repo.diff(&world.head(), &candidate).await.unwrap();
    assert!(
        diff.len() < 5 << 20
            && diff
                .ends_with("漢字\n[… the diff is longer than 4 MiB, and the rest is left out …]\n")
    );
}

#[tokio::test]
async fn a_rebase_carries_the_change_or_names_the_conflict() {
    for (user, conflict) in [
        ("put b.txt mine; save", false),
        ("put b.txt mine; git commit -qa --amend -m rewritten", false),
        ("put a.txt mine; save", true),
        ("rm a.txt; save", true),
    ] {
        let world = World::new("").await;
        let (base, candidate) = (world.head(), world.candidate("put a.txt new").await);
        world.sh(user);
        let before = world.state();
        match world.repo.rebase(&base, &candidate, &world.head()).await.unwrap() {
            Rebased::Conflict(files) => assert!(conflict && files == ["a.txt"], "{user}"),
            Rebased::Clean(commit) => {
                assert!(!conflict && world.changed(&commit) == "M a.txt", "{user}");
                assert_eq!(world.sh(&format!("git rev-parse {commit}^")), world.head().as_str());
            }
        }
        assert_eq!(world.state(), before);
    }
}

#[tokio::test]
async fn kept_work_outlives_garbage_collection_until_it_is_released() {
    let world = World::new("").await;
    let commit = world.candidate("put a.txt failed").await;
    for name in ["failed/2", "failed/1", "failed/3", "other/0"] {
        assert_eq!(world.repo.keep(name, &commit).await.unwrap(), format!("refs/omh/{name}"));
    }
    let kept = world.repo.kept("failed/").await.unwrap();
    world.repo.release(&kept[..2]).await.unwrap();
    assert_eq!(world.repo.kept("failed/").await.unwrap(), kept[2..]);
    let left = world.sh("git gc -q --prune=now; git for-each-ref --format='%(refname)' refs/omh; git show refs/omh/failed/3:a.txt");
    assert_eq!(left, "refs/omh/failed/3\nrefs/omh/other/0\nfailed");
}

#[tokio::test]
async fn objects_that_omh_writes_are_as_git_would_write_them() {
    let world = World::new("git config core.sharedRepository 0640").await;
    let (repo, base) = (&world.repo, world.head());
    let edits = ["src.x", "src/a", "src0"].map(|path| (path.into(), Edit::Write(b"new".into())));
    let commit = repo.overlay(&base, &edits).await.unwrap();
    let (folder, file) = commit.as_str().split_at(2);
    let mode = world.sh(&format!("ls -l .git/objects/{folder}/{file}"));
    assert!(mode.starts_with("-r--r-----"), "{mode}");
    world.sh(&format!("git branch new {commit}; git fsck --strict; git gc -q --prune=now"));
    assert_eq!(repo.changes(&base, &commit).await.unwrap().len(), 3);
    assert_eq!(repo.tip("new").await.unwrap(), Some(commit));
}

#[tokio::test]
async fn a_change_of_settings_is_seen_while_the_repository_is_open() {
    let world = World::new("put ../more '[user]'; git config include.path ../../more").await;
    for (name, change) in [
        ("Ada", "true"),
        ("Bea", "git config --global user.name Bea"),
        ("Cy", "git config --file ../more user.name Cy; sleep 1"),
        ("Di", "git config user.name Di"),
    ] {
        world.sh(change);
        assert_eq!(world.repo.author_name().await.unwrap().as_deref(), Some(name));
    }
}
