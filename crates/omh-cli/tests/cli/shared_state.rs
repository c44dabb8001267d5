//! The state while a person, another worktree or another clone is at work on it too.

use crate::state::tasks;
use crate::world::{QUEUE, World};

const HELD: &str = "[ $title != one ] || hold working; touch $title.txt";

fn with_two_tasks() -> World {
    let world = World::ready(&[]);
    world.task(&["one"]);
    world.task(&["two"]);
    world.play("executor", HELD);
    world
}

#[test]
fn a_run_goes_on_when_git_takes_the_folder_and_pays_nothing_twice() {
    for step in ["git clean -fdxq", "git switch -qc old HEAD~1; git clean -fdxq"] {
        let world = with_two_tasks();
        let running = world.spawn_until("working", &[]);
        // Long enough for the run to look at the queue several times.
        world.sh(&format!("{step}; sleep 0.6"));
        world.release("working");
        running.finish().ends("queue-empty");
        assert_eq!(world.sh("git log -2 --format=%s main"), "two\none", "{step}");
        assert_eq!(world.prompts("executor").len(), 2, "{step}");
    }
}

#[test]
fn runs_in_two_worktrees_share_the_queue_out() {
    let world = with_two_tasks();
    world.sh("git worktree add -q ../other");
    let running = world.spawn_until("working", &[]);
    world.omh(&["-C", "../other", "run", "--json"]).ends("blocked").says("another worktree");
    world.release("working");
    running.finish().ends("queue-empty");
    assert_eq!(world.sh("git log -1 --format=%s main; git log -1 --format=%s other"), "one\ntwo");
    assert_eq!(world.prompts("executor").len(), 2);
}

#[test]
fn a_task_that_one_clone_deletes_or_rewords_stays_so_when_another_ticks_its_neighbour() {
    let world = World::ready(&[]);
    for title in ["done", "gone", "old"] {
        world.task(&[title]);
    }
    let clone = world.cloned();
    clone.run(&["--max-rounds", "1"]).ends("budget-exhausted");
    world.sh(&format!("sed -i '/gone/d; s/ old / new /' {QUEUE}"));
    world.task(&["more"]);
    clone.sh("git fetch -q");
    assert_eq!(tasks(&clone), "done done, more ready, new ready");
}

#[test]
fn a_run_whose_branch_is_renamed_says_so_and_the_next_lands_its_work() {
    let world = with_two_tasks();
    let running = world.spawn_until("working", &[]);
    world.sh("git branch -m trunk");
    world.release("working");
    running.finish().ends("blocked").says("renamed or deleted");
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.landed(), ["one", "two"]);
    assert_eq!(world.prompts("executor").len(), 2);
    assert_eq!(world.sh("git branch --list main"), "");
}

#[test]
fn nothing_is_written_while_the_state_branch_is_checked_out() {
    let world = with_two_tasks();
    let tip = world.sh("git switch -qf omh-state; git rev-parse HEAD");
    assert_eq!(tasks(&world), "one ready, two ready");
    world.omh(&["task", "add", "three"]).exits(2).says("omh-state is checked out");
    assert_eq!(world.sh("git rev-parse HEAD; git status --porcelain"), tip);
    world.sh("git switch -q main");
    world.task(&["three"]);
    assert_eq!(tasks(&world), "one ready, three ready, two ready");
}

#[test]
fn a_clone_of_one_branch_is_told_how_to_get_the_state() {
    let world = World::ready(&[]);
    world.task(&["one"]);
    world.run(&[]).ends("queue-empty");
    world.task(&["two"]);
    let clone = world.cloned();
    clone
        .sh("git remote set-branches origin main; git update-ref -d refs/remotes/origin/omh-state");
    clone.run(&[]).ends("queue-empty").says("git remote set-branches --add origin omh-state");
    clone.sh("git remote set-branches --add origin omh-state; git fetch -q");
    assert_eq!(tasks(&clone), "one done, two ready");
}
