//! Projects of format 1, which `fixtures/stored/make-cases.sh` made, are migrated by the first write.

use crate::state::tasks;
use crate::world::{FIXTURES, MANIFEST, QUEUE, World};

fn opened(case: &str) -> World {
    let world = World::bare();
    world.sh(&format!(
        "git config --global user.name Pat; git config --global user.email pat@example.com
        git init -q -b main; git fast-import --quiet <'{FIXTURES}/stored/format-1/{case}.txt'
        git reset -q --hard; git read-tree --index-output=../index refs/stored/checkout
        GIT_INDEX_FILE=../index git checkout-index -af"
    ));
    // This makes the state folder, whose name depends on the project's path.
    world.omh(&["context", "shop"]).exits(0);
    world.sh(
        "state=$(echo ../state/projects/*); test -d $state; git read-tree --index-output=../index refs/stored/state
        GIT_INDEX_FILE=../index git checkout-index -af --prefix=\"$state/\"
        git update-ref -d refs/stored/state; git update-ref -d refs/stored/checkout",
    );
    world
}

/// Checks that `branch` has one commit more than at `before`, and no state.
#[track_caller]
fn assert_migrated(world: &World, branch: &str, before: &str) {
    let subjects = world.sh(&format!("git log --format=%s {branch} ^{before} --grep=^chore"));
    assert_eq!(subjects, "chore: move omh's state to the branch omh-state");
    let state = format!(
        "git merge-base --is-ancestor {before} {branch}; git ls-tree -r {branch} .omh/logs {QUEUE}"
    );
    assert_eq!(world.sh(&format!("{state}; git status --porcelain")), "");
    world.omh(&["validate"]).exits(0);
}

#[test]
fn reading_changes_nothing() {
    for (case, expected) in [
        ("branch", "cocoa obsolete, plate inbox, scone done, tart ready, tea done"),
        ("gated", "cover ready, menu done"),
        ("local", "cocoa ready, tea done"),
    ] {
        let world = opened(case);
        let before = world.snapshot();
        assert_eq!(tasks(&world), expected, "{case}");
        world.omh(&["status"]).exits(0);
        assert_eq!(world.snapshot(), before, "{case}");
    }
}

#[test]
fn a_branch_run_and_the_goal_beside_it_both_go_on() {
    let world = opened("branch");
    let [main, side] = ["main", "side"].map(|it| world.sh(&format!("git rev-parse {it}")));
    world.run(&[]).ends("mission-complete").says("on the branch side");
    assert_migrated(&world, "main", &main);
    assert_migrated(&world, "side", &side);
    assert_eq!(
        world.sh("git log -1 --format=%s side -- tart.txt; git ls-files '*.txt'"),
        "tart\nprices.txt\ntea.txt"
    );
    world.sh("git merge -q side");
    assert!(world.has("scone.txt") && world.sh("git ls-files .omh/logs").is_empty());
    assert!(!tasks(&world).contains("scone ready"));
}

#[test]
fn a_gated_goal_goes_on_with_its_approval_and_ships() {
    let world = opened("gated");
    let main = world.sh("git rev-parse main");
    world.run(&["--gated"]).ends("authority-required").says("omh ship");
    assert_eq!(world.prompts("executor").len(), 1);
    assert_migrated(&world, "main", &main);
    world.omh(&["ship"]).exits(0);
    assert!(
        world.has("menu.txt")
            && world.has("cover.txt")
            && world.sh("git ls-files .omh/plans").is_empty()
    );
    assert_eq!(world.json(&["status"])["proven"]["text"], "Print a menu");
}

#[test]
fn a_local_project_gets_no_commit_but_its_work() {
    let world = opened("local");
    world.run(&[]).ends("queue-empty");
    assert_eq!(
        world.sh("git log --format=%s; git status --porcelain"),
        "cocoa\ntea\nOpen the shop"
    );
    assert!(world.read(MANIFEST).contains("format: 2"));
    assert_eq!(tasks(&world.cloned()), "cocoa done, tea done");
}

#[test]
#[ignore = "slow"]
fn a_branch_from_before_is_taken_in_however_its_merge_was_settled() {
    for settle in [format!("git rm -qf {QUEUE}"), format!("git add -f {QUEUE}")] {
        let world = opened("unmerged");
        world.task(&["new"]);
        world.sh(&format!("git merge -q old || true; {settle}; git commit -qm merged"));
        world.run(&[]).ends("queue-empty");
        assert_eq!(tasks(&world), "cocoa done, new done, scone done, tea done", "{settle}");
        assert_eq!(world.prompts("executor").len(), 3);
        assert_eq!(
            world.sh(&format!("git ls-files .omh/logs {QUEUE}; git status --porcelain")),
            ""
        );
    }
}

#[test]
fn a_visit_to_a_branch_from_before_loses_nothing() {
    let world = opened("unmerged");
    world.task(&["new"]);
    world.sh("git switch -q old");
    assert_eq!(tasks(&world), "cocoa ready, new ready, scone ready, tea done");
    world.sh("git switch -q main");
    assert_eq!(tasks(&world), "new ready, scone ready");
}

#[test]
fn clones_that_migrate_apart_agree_and_one_that_lacks_the_branch_finds_the_state() {
    let world = opened("unmerged");
    let early = world.cloned();
    world.task(&["ours"]);
    early.task(&["theirs"]);
    early.sh("git pull -q --no-rebase --no-edit");
    assert_eq!(tasks(&early), "ours ready, scone ready, theirs ready");

    world.sh("git branch -qm omh-state hidden");
    assert_eq!(tasks(&world.cloned()), "scone ready");
}

#[test]
#[ignore = "a soak, which CI runs"]
fn a_kill_at_any_call_of_git_leaves_the_migration_to_the_next_write() {
    for point in (1..).step_by(3) {
        let world = opened("branch");
        let (main, git) =
            (world.sh("git rev-parse main"), world.root.join("bin/git").read_link().unwrap());
        let count = world.root.join("count").display().to_string();
        world.sh("rm ../bin/git");
        let kills =
            format!("echo >>'{count}'; [ $(grep -c '' '{count}') != {point} ] || kill -9 $OMH_PID");
        world.write(
            "../bin/git",
            &format!(
                "#!/bin/sh\n[ -z \"$OMH_PID\" ] || {{ {kills}; }}\nexec '{}' \"$@\"\n",
                git.display()
            ),
        );
        world.install_omh();
        let status = world
            .sh("sh -c 'OMH_PID=$$ exec omh end' >/dev/null 2>&1 && echo whole || echo killed");

        world.omh(&["end"]).exits(0);
        assert_migrated(&world, "main", &main);
        let clone = world.cloned();
        assert_eq!(tasks(&clone).matches("done").count(), 2, "{point}: {}", tasks(&clone));
        assert!(tasks(&clone).contains("plate"), "{point}");
        if status == "whole" {
            assert!(point > 10);
            return;
        }
    }
}
