//! Checkpoints and records in a branch's history.

use crate::world::World;

#[tokio::test]
async fn checkpoints_are_found_by_their_trailers_after_a_rebase() {
    let world = World::new(
        "git branch old; git config grep.patternType fixed; git config color.ui always
        for n in 1 2; do put $n.txt $n; save \"Task\n\nOmh-Task: T-$n\nOmh-Round: R-$n\"; done
        put 3.txt 3; save 'Quote\n\nOmh-Task: T-9\nOmh-Round: R-9\n\nis what it said'
        put 4.txt 4; save 'Close\n\nOmh-Round: R-3'
        git switch -q old; put b.txt z; save; git rebase -q old trunk",
    )
    .await;
    let found = world.repo.checkpoints("trunk", usize::MAX).await.unwrap();
    let found: Vec<_> =
        found.iter().map(|c| format!("{} {} {}", c.commit, c.round, c.task)).collect();
    let expected =
        world.sh("echo $(git rev-parse HEAD~2) R-2 T-2; echo $(git rev-parse HEAD~3) R-1 T-1");
    assert_eq!(found.join("\n"), expected);
    assert_eq!(world.repo.checkpoints("trunk", 1).await.unwrap()[0].round, "R-2");
    assert_eq!(world.repo.checkpoints("absent", 1).await.unwrap(), []);
}

#[tokio::test]
async fn ordinary_commits_are_told_from_those_that_revert() {
    for (change, is_ordinary) in [
        ("put code 2; save; put other 1; save", true),
        ("git commit -q --allow-empty -m 'Undo' -m 'This reverts commit 1234567.'", false),
        ("git commit -q --amend -m reworded", true),
    ] {
        let world = World::unborn("put logs/one 1; save; put code 1; save").await;
        let seen = world.repo.tip("trunk").await.unwrap().unwrap();
        world.sh(change);
        let tip = world.repo.tip("trunk").await.unwrap().unwrap();
        let found = !world.repo.reverts_since(&seen, &tip).await.unwrap();
        assert_eq!(found, is_ordinary, "{change}");
    }
}
