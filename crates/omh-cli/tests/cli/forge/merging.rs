//! `integration: pull-request`, and when omh merges, against the stand-in for GitHub.

use serde_json::{Value, json};

use super::stand_in::{StandIn, project};
use crate::world::{MANIFEST, World, wait_until};

fn with_pull_requests(jobs: Value) -> (World, StandIn) {
    let (world, forge) = project("github");
    world.configure("integration: pull-request");
    world.write("../forge/project.git/hooks/update", "#!/bin/sh\n[ \"$1\" != refs/heads/main ]\n");
    forge.set(json!({"jobs": jobs}));
    (world, forge)
}

fn with_task(jobs: Value) -> (World, StandIn) {
    let (world, forge) = with_pull_requests(jobs);
    world.task(&["one", "--criterion", "it is there"]);
    (world, forge)
}

fn job(outcome: &str) -> Value {
    json!({"name": "test", "outcome": outcome})
}

#[track_caller]
fn assert_merged_once(world: &World, forge: &StandIn) {
    assert_eq!(forge.pulls("state"), ["merged"]);
    assert_eq!(world.sh("git status --porcelain -- ':!.omh'; cat one.txt"), "one");
    world.sh(&format!("git merge-base --is-ancestor {} HEAD", world.on_remote("rev-parse main")));
    assert_eq!(world.sh("git branch"), "* main\n  omh-state");
    let calls = world.calls();
    world.run(&[]).ends("queue-empty");
    assert_eq!((world.calls(), forge.pulls("state").len()), (calls, 1));
    world.omh(&["validate"]).exits(0);
}

#[test]
#[ignore = "slow"]
fn a_quick_green_check_does_not_outrun_a_workflow_that_is_yet_to_start() {
    let (world, forge) = with_task(json!([job("success"), job("queued")]));
    world.write(MANIFEST, &world.read(MANIFEST).replace("settle: 1s", "settle: 1s\n  ci: 3s"));
    world.run(&[]).ends("blocked").says("still running");
    assert!(!world.has("one.txt") && forge.pulls("body")[0].contains("it is there"));
    forge.set(json!({"jobs": [job("success"), job("cancelled")]}));
    world.write(MANIFEST, &world.read(MANIFEST).replace("ci: 3s", "ci: 1m"));
    world.run(&[]).ends("blocked").says("did not run to its end");
    let rerun = json!({"name": "test", "outcome": "success", "workflow": 2});
    forge.set(json!({"jobs": [job("success"), job("cancelled"), rerun]}));
    world.run(&[]).ends("queue-empty");
    assert_merged_once(&world, &forge);
}

#[test]
#[ignore = "slow"]
fn a_failed_run_is_not_hidden_by_a_skipped_one_and_is_mended_in_the_same_pull_request() {
    let (world, forge) = with_task(json!([
        {"name": "test", "outcome": "failure", "event": "push", "workflow": 1, "while": "broken"},
        {"name": "test", "outcome": "skipped", "workflow": 1},
    ]));
    world.play(
        "executor",
        "if [ $nth = 1 ]; then echo one >one.txt; touch broken; else rm broken; fi",
    );
    world.run(&[]).ends("queue-empty");
    assert!(world.prompts("executor")[1].contains("the log of job 1") && !world.has("broken"));
    assert_merged_once(&world, &forge);
}

#[test]
#[ignore = "slow"]
fn a_check_that_stays_red_ends_in_a_word_to_the_person() {
    let (world, forge) = with_task(json!([job("failure")]));
    world.play("executor", "echo $nth >one.txt");
    world.run(&[]).ends("blocked").says("still fails after 3 revisions");
    world.run(&[]).ends("blocked");
    assert_eq!((world.prompts("executor").len(), forge.posted(101).len()), (4, 1));
    assert_eq!(forge.pulls("state"), ["open"]);
}

#[test]
#[ignore = "slow"]
fn a_workflow_that_starts_no_job_and_a_rule_of_linear_history_hold_nothing_up() {
    let (world, forge) = with_task(json!([]));
    world.write(".github/workflows/docs.yml", "on:\n  pull_request:\n    paths: [docs]\n");
    world.sh("git add .github; git commit -qm ci");
    forge.set(json!({"ways": ["squash"]}));
    world.run(&[]).ends("queue-empty");
    assert_eq!(forge.pulls("how"), ["squash"]);
    assert_merged_once(&world, &forge);
}

#[test]
#[ignore = "slow"]
fn the_rules_of_the_forge_and_its_reviewers_are_kept() {
    let (world, forge) = with_task(json!([job("success")]));
    forge.set(json!({"needs_review": true}));
    world.run(&[]).ends("blocked").says("does not let it be merged");
    let review = |state| json!([{"on": 101, "author": "pat", "text": "", "review": state}]);
    forge.set(json!({"needs_review": false, "comments": review("CHANGES_REQUESTED")}));
    world.run(&[]).ends("blocked").says("pat has requested changes");
    forge.set(json!({"needs_base": true, "comments": review("APPROVED")}));
    world.sh(&format!("rm ../forge/project.git/hooks/update; {}", world.colleague("theirs.txt")));
    world.run(&[]).ends("queue-empty");
    assert!(world.has("theirs.txt"));
    assert_merged_once(&world, &forge);
}

#[test]
#[ignore = "slow"]
fn work_that_fails_its_checks_together_with_newer_commits_is_not_merged() {
    let (world, forge) = with_task(json!([job("queued")]));
    world.configure("checks:\n  - test ! -e one.txt || test ! -e theirs.txt");
    let running = world.spawn(&[]);
    wait_until("the pull request", || !forge.pulls("state").is_empty());
    world.sh(&format!("rm ../forge/project.git/hooks/update; {}", world.colleague("theirs.txt")));
    forge.set(json!({"jobs": []}));
    running.finish().ends("blocked").says("theirs.txt");
    forge.set(json!({"close": 101}));
    world.run(&[]).ends("blocked").says("Someone has closed");
    assert_eq!(forge.pulls("state"), ["closed"]);
}

#[test]
#[ignore = "slow"]
fn goals_have_a_pull_request_each_and_a_merge_by_a_person_counts_in_any_form() {
    let (world, forge) = with_pull_requests(json!([]));
    let goals = [("Add one", "merge"), ("Add two", "squash"), ("Add three", "rebase")];
    for (goal, _) in goals {
        world.run(&[goal, "--merge", "never"]).ends("mission-complete").says("is open");
    }
    assert_eq!(forge.pulls("title"), goals.map(|it| it.0));
    world.omh(&["report"]).says("3 rounds landed on `omh/into/main/").says("` and `");
    let calls = world.calls();
    for (number, (goal, how)) in (101..).zip(goals) {
        forge.set(json!({"merge": [number, how]}));
        world.run(&[goal, "--merge", "never"]).ends("mission-complete").says("is merged");
    }
    assert_eq!((world.calls(), world.sh("cat *.txt")), (calls, "one\nthree\ntwo".into()));
}

#[test]
#[ignore = "slow"]
fn a_run_that_goes_on_forever_opens_one_pull_request_after_another() {
    let (world, forge) = with_task(json!([]));
    let running = world.spawn(&["--forever", "--max-time", "1h"]);
    wait_until("the first merge", || world.has("one.txt"));
    world.task(&["two", "--criterion", "c"]);
    wait_until("the second merge", || world.has("two.txt"));
    world.omh(&["stop"]).exits(0);
    running.finish().ends("cancelled");
    assert_eq!(forge.pulls("state"), ["merged"; 2]);
}

#[test]
#[ignore = "slow"]
fn supervised_work_gets_its_pull_request_once_it_is_approved() {
    let (world, forge) = project("github");
    world.task(&["zero", "--criterion", "c"]);
    world.run(&[]).ends("queue-empty");
    world.omh(&["revert", world.json(&["log"])["rounds"][0]["id"].as_str().unwrap()]).exits(0);
    world.configure("integration: pull-request");
    world.task(&["one", "--criterion", "c"]);
    world.run(&[]).ends("authority-required");
    assert!(forge.pulls("state").is_empty());
    world.settle("approve");
    world.run(&[]).ends("queue-empty");
    assert_merged_once(&world, &forge);
}

#[test]
#[ignore = "slow"]
fn gated_work_is_shipped_by_a_pull_request_and_only_a_green_one() {
    let (world, forge) = with_pull_requests(json!([job("failure")]));
    world.write(".omh/plans/plan.md", "- [ ] one\n");
    world.run(&["--gated"]).ends("authority-required");
    world.settle("approve");
    world.run(&["--gated"]).ends("authority-required").says("omh ship");
    world.omh(&["ship"]).exits(1).says("the CI check `test` fails");
    world.omh(&["status"]).says("the CI check `test` fails");
    forge.set(json!({"jobs": [job("success")], "needs_review": true}));
    world.omh(&["ship"]).exits(1).says("does not let it be merged");
    assert!(!world.has("one.txt"));

    forge.set(json!({"merge": [101, "merge"]}));
    world.sh("echo mine >mine.txt; git add mine.txt; git commit -qm mine");
    world.omh(&["ship"]).exits(0);
    assert_eq!((forge.pulls("state").len(), world.read("one.txt")), (1, "one\n".into()));
    assert_eq!(world.sh("git branch"), "* main\n  omh-state");
}

#[test]
#[ignore = "slow"]
fn a_request_for_changes_that_comes_while_the_merge_is_checked_holds_it_up() {
    let (world, forge) = with_task(json!([job("queued")]));
    let gate = world.agent("merge").display().to_string();
    world.configure(&format!(
        "checks:\n  - test ! -e theirs.txt || {{ touch {gate}; until [ -e {gate}.go ]; do sleep 0.1; done; }}"
    ));
    let running = world.spawn(&[]);
    wait_until("the pull request", || !forge.pulls("state").is_empty());
    world.sh(&format!("rm ../forge/project.git/hooks/update; {}", world.colleague("theirs.txt")));
    forge.set(json!({"jobs": []}));
    wait_until("the check of the merge", || world.agent("merge").exists());
    forge.set(json!({"comments": [{"on": 101, "author": "pat", "text": "", "review": "CHANGES_REQUESTED"}]}));
    world.release("merge");
    running.finish().ends("blocked").says("pat has requested changes");
}
