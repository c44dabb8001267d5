//! The user's hooks have their say, in a slot.

use std::time::Duration;

use omh_git::HookRun;

use crate::world::{MESSAGE, World, accepted, refused};

const NO_TODO: &str = r#"'! git diff --cached | grep "^+TODO"'"#;

#[tokio::test]
async fn only_an_executable_commit_hook_counts() {
    for (user, expected) in [
        ("script .git/hooks/post-commit 'exit 1'; put .git/hooks/pre-commit 'exit 1'", false),
        ("script .git/hooks/pre-commit 'exit 1'; git config core.hooksPath /dev/null", false),
        ("script .git/hooks/commit-msg true", true),
        ("script ~/hooks/pre-commit true; git config --global core.hooksPath '~/hooks'", true),
    ] {
        let world = World::new(user).await;
        assert_eq!(world.repo.has_hooks().await.unwrap(), expected, "{user}");
        assert_eq!(accepted(world.hooked("put a.txt new", "", &[MESSAGE]).await).1, MESSAGE);
    }
}

#[tokio::test]
async fn a_hook_sees_the_candidate_staged_on_the_base() {
    let world = World::new("script .git/hooks/pre-commit 'git log --format=%s; git status --porcelain; git branch; exit 3'; put b.txt mine").await;
    let before = world.state();
    let said = refused(world.hooked("put a.txt new; put n n; save", "", &[MESSAGE]).await);
    assert_eq!(said, "pre-commit: first\nM  a.txt\nA  n\n* trunk\n[the hook exited with code 3]");
    assert_eq!(world.state(), before);
}

#[tokio::test]
async fn a_candidate_cannot_escape_the_bases_hook_and_may_still_change_it() {
    let husky = r#"script .husky/_/pre-commit '. "$(dirname "$0")/h"'; put .husky/_/.gitignore '*'
        put .husky/_/h 's="$(dirname "$(dirname "$0")")/pre-commit"; [ ! -f "$s" ] || sh -e "$s"'
        git config core.hooksPath .husky/_"#;
    for (file, wiring) in [
        ("hooks/pre-commit", "git config core.hooksPath hooks"),
        ("hooks/pre-commit", "git config core.hooksPath \"$PWD/hooks\""),
        ("hooks/pre-commit", "rm -r .git/hooks; ln -s ../hooks .git/hooks"),
        ("tools/check", "ln -s ../../tools/check .git/hooks/pre-commit"),
        ("tools/check", "script .git/hooks/pre-commit '[ ! -e tools/check ] || tools/check'"),
        (".husky/pre-commit", husky),
    ] {
        let world = World::new(&format!("script {file} {NO_TODO}; {wiring}; save")).await;
        for change in ["true", "script $F true", "rm $F", "chmod -x $F; put $F true"] {
            let agent = |text| format!("F={file}; {change}; put a.txt {text}");
            let said = refused(world.hooked(&agent("TODO"), "", &[MESSAGE]).await);
            assert!(
                said.contains("+TODO") || change.contains("chmod"),
                "{wiring}: {change}: {said}"
            );
        }
        let honest = format!("echo '# why' >>{file}; put a.txt done");
        let (commit, _) = accepted(world.hooked(&honest, "", &[MESSAGE]).await);
        assert_eq!(commit, world.candidate(&honest).await, "{wiring}");
    }
}

#[tokio::test]
async fn what_a_hook_rewrites_becomes_the_commit() {
    for (hook, changed) in [
        ("put() { echo FORMATTED >a.txt; }; put; git add a.txt", "M a.txt"),
        ("echo FORMATTED >a.txt; echo cache >.lintcache", "M a.txt"),
        ("grep -q FORMATTED a.txt || { echo FORMATTED >a.txt; exit 1; }", "M a.txt"),
        (
            "git update-index --cacheinfo 100644,$(echo FORMATTED | git hash-object -w --stdin),a.txt",
            "M a.txt",
        ),
        (
            "echo FORMATTED | tee a.txt >made.txt; git add made.txt; git rm -q b.txt",
            "M a.txt, D b.txt, A made.txt",
        ),
    ] {
        let world = World::new(&format!("script .git/hooks/pre-commit '{hook}'")).await;
        let setup = "put src/c.txt 'changed by set-up'; put installed x";
        let (commit, _) = accepted(world.hooked("put a.txt new", setup, &[MESSAGE]).await);
        assert_eq!([world.changed(&commit), world.show(&commit, "a.txt")], [changed, "FORMATTED"]);
    }
    let world =
        World::new("script .git/hooks/pre-commit 'echo more >>a.txt; grep -c more a.txt; exit 1'")
            .await;
    assert!(
        refused(world.hooked("put a.txt new", "", &[MESSAGE]).await).starts_with("pre-commit: 2\n")
    );
}

#[tokio::test]
async fn messages_are_tried_in_order_and_keep_their_trailers() {
    let world = World::new(
        r#"script .git/hooks/prepare-commit-msg 'echo "$(head -n 1 "$1") [$2]" >"$1"'
        script .git/hooks/commit-msg 'grep -q ^feat: "$1" || { echo say what kind; exit 1; }'"#,
    )
    .await;
    let conventional = format!("feat: {MESSAGE}");
    let (_, message) = accepted(world.hooked("put a.txt new", "", &[MESSAGE, &conventional]).await);
    assert_eq!(message, "feat: Do the task [message]\n\nOmh-Task: T-1\nOmh-Round: R-1\n");
    assert!(
        refused(world.hooked("put a.txt new", "", &[MESSAGE]).await)
            .starts_with("commit-msg: say what")
    );
}

#[tokio::test]
async fn a_hook_that_hangs_is_ended() {
    let world = World::new("script .git/hooks/pre-commit 'echo waiting; sleep 600'").await;
    let (candidate, slot) = (world.candidate("put a.txt new").await, world.slot());
    let run = HookRun::new(vec![], None, Duration::from_secs(1));
    let said =
        refused(slot.run_hooks(&world.head(), &candidate, &[MESSAGE.into()], run).await.unwrap());
    assert!(said.ends_with("[the hook was ended after 1s]"), "{said}");
}

#[tokio::test]
#[ignore = "needs bwrap"]
async fn a_hook_cannot_write_to_the_checkout() {
    let world = World::new(r#"script .git/hooks/pre-commit "echo x >'$PWD/b.txt'""#).await;
    refused(world.hooked("put a.txt new", "", &[MESSAGE]).await);
    assert_eq!(world.sh("cat b.txt"), "b");
}
