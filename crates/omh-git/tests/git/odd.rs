//! Repositories that are not the plain kind.

use omh_core::{Edit, Entry};
use omh_git::{Error, Landing, Rebased, SlotOptions};

use crate::world::{MESSAGE, World, accepted};

/// One whole round, which must leave the checkout clean.
async fn round(world: &World, agent: &str) -> String {
    let (repo, base) = (&world.repo, world.head());
    repo.preflight().await.unwrap();
    world.sh(r#"script "$(git rev-parse --git-path hooks)/pre-commit" 'git diff --cached --stat'"#);
    let agent = format!("test -z \"$(git status --porcelain)\"; git log >/dev/null; {agent}; save");
    let (candidate, _) = accepted(world.hooked(&agent, "", &[MESSAGE]).await);
    assert!(repo.diff(&base, &candidate).await.unwrap().starts_with("diff --git"));
    assert_eq!(
        repo.rebase(&base, &candidate, &base).await.unwrap(),
        Rebased::Clean(candidate.clone())
    );
    world.slot().reset_blind(&base, &candidate).await.unwrap();
    assert!(world.slot().is_intact(&candidate).await.unwrap());

    let commit = world.land(&world.landing(&agent).await).await;
    assert_eq!(world.sh("git status --porcelain; git fsck --no-dangling"), "");
    assert_eq!(
        repo.checkpoints(&world.sh("git branch --show-current"), 9).await.unwrap()[0].commit,
        commit
    );
    world.changed(&commit)
}

#[tokio::test]
async fn a_round_works_in_each_kind() {
    for (user, note) in [
        ("git worktree add -q ../linked -b feature/x; cd ../linked", ""),
        (
            "git clone -q --bare . ../bare; git -C ../bare worktree add -q ../linked trunk; cd ../linked",
            "",
        ),
        ("git init -q --separate-git-dir ../apart; git worktree add -q ../linked -b side", ""),
        (
            "put b.txt 2; save; git clone -q --depth 1 \"file://$PWD\" ../shallow; cd ../shallow",
            "shallow",
        ),
        (
            "git config uploadpack.allowFilter true; git clone -q --filter=blob:none \"file://$PWD\" ../p; cd ../p",
            "partial",
        ),
        ("git clone -q --shared . ../borrower; cd ../borrower", ""),
        ("rm -rf .git; git init -q --object-format=sha256; save", ""),
        ("git config feature.manyFiles true", ""),
        ("git config core.splitIndex true; git config core.ignoreStat true", ""),
        ("git config core.fileMode false; git config core.symlinks false", ""),
        ("cd ..; mv -- 'my project' '-a:\"b*'; cd ./-a*", ""),
        ("git sparse-checkout set .omh", "sparse"),
        ("git sparse-checkout set --sparse-index .omh", "sparse"),
        ("git sparse-checkout set --no-cone '/*' '!/src'", "sparse"),
    ] {
        let world = World::new(user).await;
        let notes = world.repo.preflight().await.unwrap().concat();
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{user}: {notes}");
        let changed = round(&world, "put a.txt new; echo more >>src/c.txt").await;
        assert_eq!(changed, "M a.txt, M src/c.txt", "{user}");
        assert_eq!(world.sh("cat a.txt; git show HEAD:src/c.txt"), "new\nc\nmore", "{user}");
        assert_eq!(world.repo.top().join("src").exists(), note != "sparse", "{user}");
    }
}

#[tokio::test]
async fn history_can_be_read_in_a_slot_of_a_partial_clone() {
    for (filter, commits, then, seen) in [
        ("blob:none", 3, "", "3"),
        ("tree:0", 3, "", "3"),
        ("blob:none", 210, "", "200"),
        ("blob:none", 3, "git remote set-url origin ../gone", "1"),
    ] {
        let world = World::new(&format!(
            "for n in $(seq {commits}); do echo $n >>log.txt; git add log.txt; git commit -qm $n; done
             git config uploadpack.allowFilter true
             git clone -q --filter={filter} \"file://$PWD\" ../p; cd ../p; {then}"
        ))
        .await;
        let mut options = SlotOptions::new("trunk");
        options.shows_history = true;
        let slot = world.slot_with(options);
        slot.reset(&world.head()).await.unwrap();
        let read = "git log -p >/dev/null; git blame -s log.txt >../blame; cut -c1-8 ../blame | uniq | wc -l";
        assert_eq!(world.sh(&format!("cd '{}'; {read}", slot.tree().display())), seen, "{filter}");
        assert_eq!(world.sh("git rev-parse --is-shallow-repository"), "false");
    }
}

#[tokio::test]
async fn only_the_start_of_a_large_file_is_read() {
    let world = World::new("seq 100000 >large; put small 1; save").await;
    let objects = ["large", "small"]
        .map(|it| omh_core::Sha::new(world.sh(&format!("git rev-parse HEAD:{it}"))));
    let starts = world.repo.read_starts(&objects, 6).await.unwrap();
    assert_eq!(starts, [(b"1\n2\n3\n".to_vec(), 588_895), (b"1\n".to_vec(), 2)]);
}

#[tokio::test]
#[ignore = "needs git 2.45"]
async fn a_round_works_with_reftable() {
    let world = World::new("rm -rf .git; git init -q --ref-format=reftable; save").await;
    assert_eq!(round(&world, "put a.txt new").await, "M a.txt");
    world.sh("git revert -n HEAD");
    assert_eq!(world.repo.operation().await.unwrap().as_deref(), Some("revert"));
}

#[tokio::test]
async fn a_sparse_checkout_that_would_drop_the_settings_is_named() {
    let world = World::new("git sparse-checkout set src").await;
    world.repo.preflight().await.unwrap();
    world.sh("put .omh/page.md p; git add --sparse .omh");
    assert!(matches!(world.repo.preflight().await, Err(Error::SparseFolder)));
}

#[tokio::test]
async fn line_endings_are_converted_as_the_user_has_asked() {
    let world = World::new(
        r"printf 'old\r\n' >dos.txt; save; git config core.autocrlf true
        git config core.safecrlf warn; rm a.txt; git checkout -q a.txt",
    )
    .await;
    let changed = round(&world, r"printf 'more\r\n' | tee -a a.txt >>dos.txt").await;
    assert_eq!(changed, "M a.txt, M dos.txt");
    assert_eq!(
        world.sh("git show HEAD:a.txt HEAD:dos.txt; cat a.txt"),
        "a\nmore\nold\r\nmore\r\na\r\nmore"
    );
}

#[tokio::test]
async fn odd_names_work_or_are_named() {
    let world = World::new("").await;
    let base = world.head();
    let names = ["\"q\\", "*", "-rf", ":(top)x", "[a].txt", "a\nb/c d", "é\tx"];
    let agent = |text| names.map(|name| format!("put './{name}' {text}")).join("; ");
    round(&world, &agent("one")).await;
    let changes = world.repo.changes(&base, &world.head()).await.unwrap();
    assert!(
        changes
            .iter()
            .map(|change| &change.path)
            .filter(|path| !path.starts_with(".omh"))
            .eq(names)
    );
    round(&world, &agent("two")).await;
    assert_eq!(world.sh("cat './a\nb/c d' ./-rf a.txt"), "two\ntwo\na");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_that_is_not_utf8_is_an_error_only_where_it_changes() {
    let world = World::new(r#"put "$(printf 'caf\351')" x; save"#).await;
    assert_eq!(round(&world, "put a.txt new").await, "M a.txt");
    assert!(
        world.repo.list(&world.head()).await.unwrap().iter().any(|(path, _)| path == "caf\u{fffd}")
    );
    let (slot, base) = (world.slot(), world.head());
    world.agent(&slot, "rm caf*");
    assert_eq!(slot.capture(&base).await.unwrap().nested, ["caf\u{fffd}"]);
    world.sh("rm caf*; save");
    let error = world.repo.changes(&base, &world.head()).await.unwrap_err();
    assert_eq!(error.to_string(), r#"the path "caf\xE9" is not valid UTF-8"#);
}

#[tokio::test]
async fn a_branch_with_no_commit_starts_from_the_empty_one() {
    let world = World::unborn("").await;
    let (slot, base) = (world.slot(), world.repo.empty_commit().await.unwrap());
    assert_eq!(World::new("").await.repo.empty_commit().await.unwrap(), base);
    slot.reset(&base).await.unwrap();
    world.agent(&slot, "put a.txt a; save");
    let mut landing = Landing::new("trunk", None, "Start");
    landing.code = Some(slot.capture(&base).await.unwrap().commit);
    world.land(&landing).await;
    assert_eq!(world.sh("git log --format=%s; git status --porcelain; cat a.txt"), "Start\na");
}

#[tokio::test]
async fn submodules_are_filled_where_the_user_has_them() {
    let world = World::new(
        "for name in inner lib; do git init -q ../$name; (cd ../$name; put $name.txt $name; save); done
        (cd ../lib; git submodule -q add ../inner inner; save)
        git submodule -q add ../lib deps/lib; git submodule -q add ../inner unused; save
        git submodule -q update --init --recursive; git submodule -q deinit unused",
    )
    .await;
    let notes = world.repo.preflight().await.unwrap();
    assert!(notes.len() == 1 && notes[0].contains("\"unused\" is not checked out"), "{notes:?}");
    let changed = round(&world, "cat deps/lib/lib.txt deps/lib/inner/inner.txt >a.txt").await;
    assert_eq!([changed, world.sh("cat a.txt")], ["M a.txt", "lib\ninner"]);

    let (slot, base) = (world.slot(), world.head());
    slot.reset(&base).await.unwrap();
    world.agent(
        &slot,
        "git submodule -q update --init deps/lib; cd deps/lib; put lib.txt edited; save",
    );
    let capture = slot.capture(&base).await.unwrap();
    assert_eq!(
        (world.changed(&capture.commit), capture.nested),
        (String::new(), vec!["deps/lib".into()])
    );
    slot.reset(&base).await.unwrap();
    assert_eq!(world.agent(&slot, "cat deps/lib/lib.txt; ls unused"), "lib");

    let link = |object| [("deps/lib".into(), Edit::Set(Entry { mode: Entry::GITLINK, object }))];
    let unknown = world.repo.overlay(&base, &link(base.clone())).await.unwrap();
    assert!(matches!(slot.reset(&unknown).await, Err(Error::Submodule { .. })));
    let empty = world.repo.empty_commit().await.unwrap();
    let marked = world.repo.overlay(&base, &link(empty)).await.unwrap();
    slot.reset(&marked).await.unwrap();
    assert_eq!(world.agent(&slot, "ls -A deps/lib"), "");
    slot.reset_with_edits(&base, &marked).await.unwrap();
    assert_eq!(world.agent(&slot, "git status --porcelain; cat deps/lib/lib.txt"), "lib");

    let removed = world.candidate("rm -rf deps").await;
    assert_eq!(world.changed(&removed), "D deps/lib");
    slot.reset(&base).await.unwrap();
    slot.reset(&removed).await.unwrap();
    assert!(!slot.tree().join("deps").exists());
}

#[tokio::test]
async fn a_missing_filter_is_named_if_a_file_needs_it() {
    let world = World::new("put .gitattributes '*.bin filter=lfs'; save").await;
    assert_eq!(world.repo.preflight().await.unwrap(), [""; 0]);
    for user in
        ["put x.bin pointer; save", "git config filter.lfs.process 'no-such-lfs filter-process'"]
    {
        world.sh(user);
        let error = world.repo.preflight().await.unwrap_err();
        assert!(error.to_string().contains("x.bin") && error.cure().contains("git lfs install"));
    }
}

#[tokio::test]
#[ignore = "needs git-lfs"]
async fn large_files_are_real_in_slots_and_pointers_in_commits() {
    let world = World::new("git lfs install; git lfs track '*.bin'; put x.bin large; save").await;
    let agent = "put x.bin z; git checkout -q x.bin; cat x.bin x.bin >y.bin; echo more >>x.bin";
    assert_eq!(round(&world, agent).await, "M x.bin, A y.bin");
    assert_eq!(world.sh("cat x.bin y.bin"), "large\nmore\nlarge\nlarge");
    assert!(world.show(&world.head(), "y.bin").contains("oid sha256:"));
}
