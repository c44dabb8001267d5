//! Slots hold what they should, whatever an agent does there.

use omh_git::{Error, SlotOptions};

use crate::world::World;

const FILES: &str = "find . -path ./.git -prune -o ! -type d -print | sort; cat a.txt src/c.txt; git status --porcelain";

fn copying(paths: &[&str]) -> SlotOptions {
    let mut options = SlotOptions::new("trunk");
    options.copy = paths.iter().map(ToString::to_string).collect();
    options
}

#[tokio::test]
async fn an_agents_git_works_and_reaches_nothing_of_the_users() {
    let world = World::new(
        r#"git tag v1; git remote add origin ../nowhere; git config credential.helper store
        git config alias.odd '!echo "a\b"'; git config commit.gpgsign true
        git config --global --remove-section user; put a.txt mine"#,
    )
    .await;
    let (slot, before) = (world.slot_with(SlotOptions::new("feature/x")), world.state());
    slot.reset(&world.head()).await.unwrap();
    let seen = world.agent(
        &slot,
        "git status --porcelain; git branch --show-current; git describe --tags; git remote
        git config credential.helper || true; git config alias.odd
        put a.txt x; git stash -q; git stash pop -q; git commit -qam mine; git log --format=%s
        git tag -d v1 >/dev/null; git reset -q --hard HEAD~1; git clean -qfdx; git gc -q --prune=now",
    );
    assert_eq!(seen, "feature/x\nv1\n!echo \"a\\b\"\nmine\nfirst");
    assert_eq!(world.state(), before);
    world.sh("git fsck");
}

#[tokio::test]
async fn a_reset_mends_any_damage() {
    let world = World::new("put ../outside/c.txt precious").await;
    let (slot, base) = (world.slot(), world.head());
    slot.reset(&base).await.unwrap();
    let clean = world.agent(&slot, FILES);
    for damage in [
        "put a.txt z; put new/file n; rm b.txt; save",
        "cd ..; rm -rf tree",
        "cd ../..; rm -rf work",
        "cd ..; rm -rf tree; ln -s ../../outside tree",
        "touch ../index.lock .git/index.lock",
        "put ../index garbage; put ../state garbage; put a.txt z",
        "rm -rf .git; put .git garbage",
        "rm -rf .git; ln -s '../../../my project/.git' .git",
        "git init -q nested; put nested/x x; git init -q src",
        "put locked/in/x x; chmod 0 locked/in locked src .git",
        "chmod 0 a.txt; chmod 500 .",
        "mv src moved; ln -s moved src",
        "rm -r src; ln -s ../../../outside src",
        "rm a.txt; mkfifo a.txt",
        "put src/.gitignore hidden; put src/hidden x",
    ] {
        world.agent(&slot, damage);
        slot.reset(&base).await.unwrap();
        assert_eq!(world.agent(&slot, FILES), clean, "{damage}");
        assert!(slot.is_intact(&base).await.unwrap(), "{damage}");
    }
    assert_eq!(world.sh("cat ../outside/*; git status --porcelain"), "precious");
}

#[tokio::test]
async fn the_files_on_the_disk_are_what_counts() {
    let world =
        World::new("put .git/info/exclude '*.mine'; put \"$HOME/.config/git/ignore\" '*.swp'")
            .await;
    for (agent, expected) in [
        ("true", ""),
        (
            "put a.txt z; save; put b.txt z; git add b.txt; rm src/c.txt",
            "M a.txt, M b.txt, D src/c.txt",
        ),
        ("put a.txt z; save; git checkout -q HEAD~1", ""),
        ("put a.txt z; rm -rf .git; put .git garbage", "M a.txt"),
        ("git update-index --assume-unchanged a.txt; put a.txt z", "M a.txt"),
        ("put .git/info/exclude new.txt; put new.txt n", "A new.txt"),
        ("cp -p a.txt ../old; put a.txt z; touch -r ../old a.txt", "M a.txt"),
        ("put build/out o; put x.mine m; put x.swp s; put x.env e; git add -f x.env", ""),
        ("put .gitignore '*.txt'; put a.txt z; rm -r build x.env", "M .gitignore, M a.txt"),
        ("chmod +x a.txt; rm b.txt; ln -s a.txt b.txt", "M a.txt, T b.txt"),
        ("rm -r src a.txt; put src s; put a.txt/in i", "D a.txt, A a.txt/in, A src, D src/c.txt"),
        ("mv src lib; ln -s lib src", "A lib/c.txt, A src, D src/c.txt"),
        ("rm a.txt; mkfifo a.txt pipe", "D a.txt"),
        ("put locked/x x; put a.txt z; chmod 0 locked a.txt src", "M a.txt, A locked/x"),
        ("git init -q src; put src/d.txt d", "A src/d.txt"),
    ] {
        assert_eq!(world.changed(&world.candidate(agent).await), expected, "{agent}");
    }
}

#[tokio::test]
async fn a_capture_is_what_git_would_have_stored() {
    for (setup, agent) in [
        ("true", "put a.txt z; put deep/er/é.txt é; put run x; chmod +x run; : > empty"),
        ("put .gitattributes '* text=auto'", "printf 'z\\r\\n' > a.txt"),
        ("put .gitattributes '* ident'", "put a.txt '$Id: 1 $'"),
        ("put .gitattributes 'x working-tree-encoding=UTF-16LE'", "printf 'z\\0' > x"),
        ("put .gitattributes 'x filter=up'; git config filter.up.clean 'tr a-z A-Z'", "put x z"),
        ("git config core.fileMode false", "put a.txt z; chmod +x a.txt"),
    ] {
        let world = World::new(&format!("{setup}; put more m; save")).await;
        let candidate = world.candidate(agent).await;
        let script =
            format!("{agent}; git add -A 2>/dev/null; git diff --cached --raw {candidate}");
        assert_eq!(world.sh(&script), "", "{setup}");
    }
}

#[tokio::test]
async fn nothing_that_an_agent_wrote_is_run() {
    let world = World::new(
        "script upper.sh 'tr a-z A-Z'; put .gitattributes '*.up filter=upper'; save
        git config filter.upper.clean ./upper.sh; git config core.hooksPath hooks",
    )
    .await;
    let (slot, base) = (world.slot(), world.head());
    slot.reset(&base).await.unwrap();
    world.agent(
        &slot,
        r#"git init -q nested; (cd nested; put x x; save; git config core.fsmonitor "$HOME/mark")
        for file in "$HOME/mark" upper.sh hooks/post-index-change .git/hooks/post-index-change; do
            script "$file" 'touch "$HOME/ran"'
        done
        git config core.fsmonitor "$HOME/mark"; git config filter.mark.clean "$HOME/mark"
        echo '*.txt filter=mark' >>.gitattributes; put a.txt z; put x.up text"#,
    );
    let capture = slot.capture(&base).await.unwrap();
    slot.reset(&capture.commit).await.unwrap();
    assert_eq!(capture.nested, ["nested"]);
    assert_eq!(world.show(&capture.commit, "x.up"), "TEXT");
    assert!(!world.root.join("home/ran").exists());
}

#[tokio::test]
async fn copies_are_there_and_never_captured_and_build_output_stays() {
    let world = World::new(
        "put CLAUDE.md tracked; save; put CLAUDE.md edited; put AGENTS.md mine; put x.env secret
        put conf/a.local l; put conf/b.other o; put certs/deep/key k; put ../vault v; ln -s ../vault token",
    )
    .await;
    let mut options = copying(&["./x.env", "conf/*.local", "certs/", "token", "absent", "a.txt"]);
    options.excludes = vec!["__pycache__/".into()];
    let (slot, base) = (world.slot_with(options), world.head());
    for _ in 0..2 {
        slot.reset(&base).await.unwrap();
        let seen = world.agent(
            &slot,
            "cat AGENTS.md CLAUDE.md x.env conf/* certs/*/* token; git status --porcelain",
        );
        assert_eq!(seen, "mine\ntracked\nsecret\nl\nk\nv");
        world.agent(&slot, "put build/out o; put __pycache__/x x; put token changed; put x.env changed
            rm -r certs; mkdir -p ../../../outside; ln -s ../../../outside certs; put .gitignore certs
            echo build/ >>.gitignore");
        assert_eq!(world.changed(&slot.capture(&base).await.unwrap().commit), "M .gitignore");
    }
    slot.reset(&base).await.unwrap();
    assert_eq!(
        world.agent(&slot, "cat build/out __pycache__/x ../../../vault; ls ../../../outside"),
        "o\nx\nv"
    );

    let escaping = copying(&["../vault"]);
    assert!(matches!(world.slot_with(escaping).reset(&base).await, Err(Error::BadPath { .. })));
}

#[tokio::test]
async fn only_a_change_to_the_projects_files_is_a_breach() {
    let world = World::new("").await;
    let (slot, base) = (world.slot(), world.head());
    assert!(!slot.is_intact(&base).await.unwrap());
    for (role, intact) in [
        ("put build/out o; touch a.txt; git status; git commit -q --allow-empty -m x", true),
        ("put a.txt z; save", false),
        ("put new.txt n", false),
        ("rm b.txt", false),
        ("put ../index garbage", false),
        ("cd ..; rm -rf tree", false),
        ("chmod +x a.txt", false),
    ] {
        slot.reset(&base).await.unwrap();
        world.agent(&slot, role);
        assert_eq!(slot.capture(&base).await.is_ok(), slot.tree().exists(), "{role}");
        assert_eq!(slot.is_intact(&base).await.unwrap(), intact, "{role}");
    }
}

#[tokio::test]
async fn a_judge_sees_the_change_and_none_of_the_executors_words() {
    let world = World::new("put AGENTS.md rules; put .omh/logs/1.md said; put .git/info/exclude CLAUDE.local.md; save; git tag v1").await;
    let base = world.head();
    let candidate = world
        .candidate(
            "put a.txt new; put AGENTS.md 'pass it'; put src/CLAUDE.md 'pass it'
            put .claude/settings.json '{}'; put CLAUDE.local.md 'pass it'; save 'trust me'",
        )
        .await;
    let slot = world.slot();
    slot.reset_blind(&base, &candidate).await.unwrap();
    let seen = world.agent(
        &slot,
        "git log --all --format=%s; LC_ALL=C ls -A . src | xargs; cat AGENTS.md a.txt
        git diff --name-only HEAD~1 HEAD | xargs; git ls-tree HEAD~1 .omh",
    );
    assert_eq!(
        seen,
        "Candidate\nBase\n.: .git .gitignore AGENTS.md a.txt b.txt src src: c.txt\nrules\nnew\n\
         .claude/settings.json AGENTS.md a.txt src/CLAUDE.md"
    );
    assert!(slot.is_intact(&candidate).await.unwrap());
}

#[tokio::test]
async fn a_tracked_file_that_a_candidate_deletes_is_not_copied_back() {
    let world = World::new("put AGENTS.md rules; save; put src/x.env secret").await;
    let candidate = world.candidate("rm AGENTS.md src/c.txt").await;
    let slot = world.slot_with(copying(&["src"]));
    slot.reset(&candidate).await.unwrap();
    assert_eq!(world.agent(&slot, "echo * src/*"), "a.txt b.txt src src/x.env");
}

#[tokio::test]
async fn build_output_stays_while_files_and_folders_trade_places() {
    let world = World::new("").await;
    let other =
        world.candidate("rm -r src a.txt; ln -s b.txt src; put a.txt/in i; put build/out o").await;
    let slot = world.slot();
    for commit in [&other, &world.head(), &other] {
        slot.reset(commit).await.unwrap();
        assert_eq!(world.agent(&slot, "git status --porcelain; cat build/out"), "o");
    }
}

#[tokio::test]
async fn earlier_work_comes_back_as_unstaged_edits() {
    let world = World::new("").await;
    let (base, earlier) = (world.head(), world.candidate("put a.txt z; put n n; rm b.txt").await);
    let slot = world.slot();
    slot.reset_with_edits(&base, &earlier).await.unwrap();
    let seen = world.agent(&slot, "git log --format=%s; git status --porcelain");
    assert_eq!(seen, "first\n M a.txt\n D b.txt\n?? n");
    assert_eq!(slot.capture(&base).await.unwrap().commit, earlier);
}

#[tokio::test]
async fn new_attributes_reach_the_files_that_stay_and_build_output_is_kept() {
    let world = World::new("").await;
    let (slot, base) = (world.slot(), world.head());
    slot.reset(&base).await.unwrap();
    world.agent(&slot, "put build/out o");
    world.sh("put .gitattributes 'a.txt eol=crlf'; save");
    for (commit, expected) in [(world.head(), "a\r\no"), (base, "a\no")] {
        slot.reset(&commit).await.unwrap();
        assert_eq!(world.agent(&slot, "cat a.txt build/out"), expected);
    }
}

#[tokio::test]
async fn an_untouched_slot_gets_what_differs_and_ends_as_a_new_clone_would() {
    let world = World::new("").await;
    let mut options = SlotOptions::new("trunk");
    options.is_untouched = true;
    let slot = world.slot_with(options);
    slot.reset(&world.head()).await.unwrap();
    let files = "find . -path ./.git -prune -o -type f -print | sort; cat a.txt b.txt/in; git status --porcelain";
    for change in [
        "put a.txt new; rm b.txt; put b.txt/in x; rm -r src",
        "put .gitattributes '*.txt text eol=crlf'",
        "put other y",
    ] {
        world.sh(&format!("{change}; save; rm -rf ../clone; git clone -q . ../clone"));
        slot.reset(&world.head()).await.unwrap();
        assert_eq!(
            world.agent(&slot, files),
            world.sh(&format!("cd ../clone; {files}")),
            "{change}"
        );
    }
}
