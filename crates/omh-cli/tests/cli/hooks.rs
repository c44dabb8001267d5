//! Commits respect the user's hooks and signing.

use crate::world::World;

fn with_hook(name: &str, script: &str) -> World {
    let world = World::ready(&[]);
    world.write(format!(".git/hooks/{name}"), &format!("#!/bin/sh\n{script}\n"));
    world
}

#[test]
fn what_a_hook_rewrites_is_what_is_checked_judged_and_committed() {
    let world = with_hook(
        "pre-commit",
        "[ ! -f work.txt ] || { echo formatted >work.txt; git add work.txt; }",
    );
    world.task(&["work", "--check", "grep formatted work.txt"]);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.sh("git show HEAD:work.txt"), "formatted");
    assert!(world.prompts("judge")[0].contains("+formatted"));
}

#[test]
fn a_hooks_refusal_is_a_finding_that_the_executor_can_put_right() {
    let world = with_hook(
        "pre-commit",
        "! git diff --cached -- '*.txt' | grep -q '^+debug' || { echo NO-DEBUG; exit 1; }",
    );
    world.task(&["work"]);
    world.play(
        "executor",
        r#"grep -q NO-DEBUG "$prompt" && echo clean >work.txt || echo debug >work.txt"#,
    );
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.read("work.txt"), "clean\n");
}

#[test]
fn a_hook_that_always_refuses_is_never_skipped_and_the_work_survives() {
    let world = with_hook("pre-commit", "echo NEVER; exit 1");
    let tip = world.sh("git rev-parse HEAD");
    world.task(&["work"]);
    world.run(&[]).ends("blocked").says("NEVER").says("refs/omh/work/");
    assert_eq!(world.sh("git rev-parse HEAD"), tip);
}

#[test]
fn a_message_hook_gets_a_subject_that_it_accepts() {
    let world = World::with(&[]);
    world.write(
        ".git/hooks/commit-msg",
        "#!/bin/sh\nhead -1 \"$1\" | grep -qE '^(feat|fix|chore): '\n",
    );
    world.play("planner", r#"plan '{"title": "Fix it"}'"#);
    world.run(&["a goal"]).ends("mission-complete");
    assert_eq!(world.sh("git log --format=%s"), "fix: fix it\nfirst");
}

#[test]
fn a_hook_cannot_write_to_the_checkout() {
    let world = World::ready(&[]);
    world.write(
        ".git/hooks/pre-commit",
        &format!("#!/bin/sh\ntouch '{}/hooked'\nexit 0\n", world.repo.display()),
    );
    world.task(&["work"]);
    world.run(&[]).ends("queue-empty");
    assert!(!world.has("hooked"));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_failing_signer_stops_the_run_and_a_working_one_then_signs_the_same_work() {
    let world = World::ready(&[]);
    world.install("ssh-keygen");
    world.task(&["work"]);
    let tip = world.sh("git config commit.gpgsign true; git config gpg.format ssh
        git config user.signingkey \"$HOME/key\"; git rev-parse HEAD");

    world.run(&[]).ends("blocked").says("sign");
    assert!(world.prompts("executor").is_empty());

    world.sh("ssh-keygen -q -t ed25519 -N '' -f \"$HOME/key\"");
    world.play("executor", "hold working; touch work.txt");
    let running = world.spawn_until("working", &[]);
    world.sh("mv ~/key ~/away");
    world.release("working");
    running.finish().ends("blocked").says("sign").says("refs/omh/work/");
    assert_eq!(world.sh("git rev-parse HEAD"), tip);

    world.sh("mv ~/away ~/key");
    world.run(&[]).ends("queue-empty");
    assert!(world.sh("git cat-file commit HEAD").contains("gpgsig"));
    assert_eq!((world.landed().len(), world.prompts("judge").len()), (1, 1));
}
