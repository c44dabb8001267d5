//! The pull-request policy, against a stand-in for `gh`.

use serde_json::Value;

use super::{BARE, approved, with_remote};
use crate::world::{World, wait_until};

/// A project with one task, whose remote's `main` takes no push.
fn protected() -> World {
    let world = approved();
    world.install_gh();
    world.configure("integration: pull-request");
    world.write(format!("{BARE}/hooks/update"), "#!/bin/sh\n[ \"$1\" != refs/heads/main ]\n");
    world.forge("ci", "echo SUCCESS");
    world.task(&["one", "--criterion", "it is there"]);
    world
}

impl World {
    fn forge(&self, name: &str, script: &str) {
        self.write(format!("../forge/{name}.sh"), script);
    }

    fn pulls(&self, field: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.root.join("forge/pulls.json"));
        let pulls: Vec<Value> = serde_json::from_str(text.as_deref().unwrap_or("[]")).unwrap();
        pulls.iter().map(|it| it[field].as_str().unwrap().to_owned()).collect()
    }

    /// What a person does on the forge's site.
    fn by_hand(&self, command: &str) -> String {
        let (url, bare) = (self.pulls("url").pop().unwrap(), self.root.join("forge/project.git"));
        self.sh(&format!("gh pr {command} {url} --repo {bare:?}"))
    }

    /// Starts a run, and waits until `gh` is at `point`, where it stays until `../forge/go` is made.
    fn run_to(&self, point: &str) -> crate::world::Running {
        self.forge(point, "rm \"$0\"; touch here; until [ -e go ]; do sleep 0.05; done");
        let running = self.spawn(&[]);
        wait_until(point, || self.has("../forge/here"));
        running
    }

    #[track_caller]
    fn assert_merged_once(&self, pulls: &[&str]) {
        assert_eq!(self.pulls("state"), pulls);
        assert_eq!(self.landed(), ["one"]);
        assert_eq!(self.on_remote("log --format=%s --grep=^Omh-Round: main"), "one");
        assert_eq!(self.sh("git status --porcelain -- ':!.omh'; cat one.txt"), "one");
        self.sh(&format!("git merge-base --is-ancestor {} HEAD", self.on_remote("rev-parse main")));
        self.omh(&["validate"]).exits(0);
    }
}

#[test]
fn work_lands_once_its_pull_request_is_green_and_merged() {
    let world = protected();
    let running = world.run_to("before-pr-view");
    assert!(world.landed().is_empty() && world.pulls("body")[0].contains("it is there"));
    world.task(&["two", "--criterion", "c"]);
    world.write("../forge/go", "");
    running.finish().ends("queue-empty").says("Opened https://forge.invalid/pat/project/pull/2");

    assert_eq!(world.landed(), ["one", "two"]);
    assert_eq!(world.pulls("state"), ["MERGED"; 2]);
    world.assert_pushed();
    assert_eq!(world.remote_refs(), "refs/heads/main\nrefs/heads/omh-state");
    assert_eq!(world.json(&["end"])["remote"], "origin/main");
    world.sh("git commit -qam settings");
    assert_eq!(world.json(&["end"])["remote"], "origin/omh/unmerged/main");
    assert_eq!(world.on_remote("rev-parse omh/unmerged/main"), world.sh("git rev-parse HEAD"));
}

#[test]
fn a_red_ci_goes_back_to_the_executor_and_its_commit_never_lands() {
    let world = protected();
    world.forge(
        "ci",
        "if [ -e broken ]; then echo FAILURE; echo 'broken is there'; else echo SUCCESS; fi",
    );
    world.play(
        "executor",
        r#"echo one >one.txt; if [ "$attempt" = 1 ]; then touch broken; else rm broken; fi"#,
    );
    world.run(&[]).ends("queue-empty");
    assert!(world.prompts("executor")[1].contains("broken is there"));
    world.assert_merged_once(&["CLOSED", "MERGED"]);
    assert_eq!(world.on_remote("log --format=%s --full-history main -- broken"), "");
}

#[test]
fn a_ci_that_stays_red_blocks_the_task() {
    let world = protected();
    world.forge("ci", "echo FAILURE");
    world.play("executor", "echo $attempt >one.txt");
    world.run(&[]).ends("blocked").says("The CI check `test` failed");
    assert_eq!(world.pulls("state"), ["CLOSED", "CLOSED", "OPEN"]);
    assert!(world.landed().is_empty());
}

#[test]
#[ignore = "a soak, which CI runs"]
fn a_kill_at_any_point_makes_no_second_pull_request() {
    for point in ["before-pr-create", "after-pr-create", "before-pr-merge", "after-pr-merge"] {
        let world = protected();
        drop(world.run_to(point));
        world.run(&[]).ends("queue-empty");
        world.assert_merged_once(&["MERGED"]);
        assert_eq!(world.prompts("executor").len(), 1, "{point}");
    }
}

#[test]
fn work_that_was_merged_there_is_found_whatever_happens_here() {
    let world = protected();
    drop(world.run_to("after-pr-merge"));
    world.write("one.txt", "mine\n");
    world.run(&[]).ends("blocked").says("merged on origin, but not here");
    world.sh("mv one.txt mine.txt; git add mine.txt; git commit -qm mine mine.txt");
    world.run(&[]).ends("queue-empty");
    world.assert_merged_once(&["MERGED"]);
}

#[test]
fn a_commit_that_reaches_the_remote_during_ci_is_gated_with_the_work() {
    let world = protected();
    world.configure("checks:\n  - ls | grep -c txt >>\"$OMH_ALLOW_WRITE/seen\"; true");
    world.install("ls");
    world.sh(&format!("rm {BARE}/hooks/update"));
    world.forge("before-pr-view", &format!("rm \"$0\"; {}", world.colleague("theirs.txt")));
    world.run(&[]).ends("queue-empty");
    world.assert_merged_once(&["CLOSED", "MERGED"]);
    assert!(world.has("theirs.txt") && world.read("../agent/seen").ends_with("2\n"));
}

#[test]
fn a_wait_that_ends_without_a_merge_is_taken_up_again() {
    let world = protected();
    world.configure("timeouts:\n  ci: 1s");
    world.forge("ci", "echo PENDING");
    world.run(&[]).ends("blocked").says("Still running: `test`");
    world.write(
        ".omh/harness_manifest.md",
        &world.read(".omh/harness_manifest.md").replace("ci: 1s", "ci: 2m"),
    );
    world.forge("ci", "echo CANCELLED");
    world.run(&[]).ends("blocked").says("did not run to its end");
    world.forge("ci", "echo SUCCESS");
    world.forge("before-pr-merge", "rm \"$0\"; echo 'a review is required' >&2; exit 1");
    world.run(&[]).ends("blocked").says("a review is required");
    assert!(world.landed().is_empty());
    world.by_hand("merge --merge");
    world.run(&[]).ends("queue-empty");
    world.assert_merged_once(&["MERGED"]);
}

#[test]
fn a_pull_request_that_a_person_closes_is_not_merged() {
    let world = protected();
    drop(world.run_to("before-pr-view"));
    world.by_hand("close");
    world.run(&[]).ends("blocked").says("someone has closed its pull request");
    assert_eq!((world.pulls("state"), world.landed()), (vec!["CLOSED".into()], vec![]));
}

#[test]
fn supervised_work_is_offered_and_merged_only_after_approval() {
    let world = approved();
    world.task(&["zero", "--criterion", "c"]);
    world.run(&[]).ends("queue-empty");
    let round = world.json(&["log"])["rounds"][0]["id"].as_str().unwrap().to_owned();
    world.omh(&["revert", &round]).exits(0);
    world.install_gh();
    world.configure("integration: pull-request");
    world.forge("ci", "echo SUCCESS");
    world.task(&["one", "--criterion", "c"]);

    world.run(&[]).ends("authority-required").says("pull/1");
    world.run(&[]).ends("authority-required");
    assert_eq!((world.pulls("state"), world.has("one.txt")), (vec!["OPEN".into()], false));
    world.settle("approve");
    world.run(&[]).ends("queue-empty");

    assert_eq!(world.pulls("state"), ["MERGED"]);
    assert_eq!(world.landed(), ["zero", "one"]);
    world.assert_pushed();
}

#[test]
fn squashing_and_a_project_without_ci_work_too() {
    let world = protected();
    world.configure("timeouts:\n  ci: 6s");
    world.sh("rm ../forge/ci.sh");
    world.write("../forge/repo.json", r#"{"mergeCommitAllowed": false}"#);
    world.run(&[]).ends("queue-empty").says("No CI has reported");
    assert_eq!(world.on_remote("log --format=%s --grep=^Omh-Round: main"), "one");
    assert_eq!(world.on_remote("rev-parse main^{tree}"), world.sh("git rev-parse main^{tree}"));

    world.write(".github/workflows/ci.yml", "on: pull_request\n");
    world.sh("git add .github; git commit -qm ci");
    world.task(&["two", "--criterion", "c"]);
    world.run(&[]).ends("blocked").says("No check has started");
}

#[test]
fn no_model_is_called_while_no_pull_request_could_be_merged() {
    let world = with_remote();
    world.omh(&["init"]).exits(0);
    world.configure("remote: origin\nintegration: pull-request");
    world.task(&["one", "--criterion", "c"]);
    world.run(&[]).ends("blocked").says("omh approve");
    world.settle("approve");
    world.run(&[]).ends("blocked").says("`gh` is not on PATH");
    assert!(world.calls().is_empty());
}

/// Gated work that waits for `omh ship`, where the remote's `main` takes no push.
fn evaluated() -> World {
    let world = approved();
    world.install_gh();
    world.configure("integration: pull-request");
    world.write(format!("{BARE}/hooks/update"), "#!/bin/sh\n[ \"$1\" != refs/heads/main ]\n");
    world.forge("ci", "echo SUCCESS");
    world.write(".omh/plans/plan.md", "- [ ] one\n");
    world.run(&["--gated"]).ends("authority-required");
    world.settle("approve");
    world.run(&["--gated"]).ends("authority-required").says("omh ship");
    world
}

#[test]
fn gated_work_is_shipped_by_a_pull_request_and_only_a_green_one() {
    let world = evaluated();
    world.forge("ci", "echo FAILURE");
    world.omh(&["ship"]).exits(1).says("The CI check `test` failed");
    world.omh(&["status"]).says("The CI check `test` failed");
    assert!(!world.has("one.txt") && world.on_remote("ls-tree main one.txt").is_empty());

    world.forge("ci", "echo SUCCESS");
    world.omh(&["ship"]).exits(0);
    world.assert_merged_once(&["MERGED", "MERGED"]);
    assert_eq!(world.sh("git branch"), "* main\n  omh-state");
}

#[test]
fn ship_takes_in_its_pull_request_once_a_person_has_merged_it() {
    let world = evaluated();
    world.forge("before-pr-merge", "rm \"$0\"; echo 'a review is required' >&2; exit 1");
    world.omh(&["ship"]).exits(1).says("a review is required").says("then `omh ship` goes on");
    world.by_hand("merge --merge");
    world.sh("echo mine >mine.txt; git add mine.txt; git commit -qm mine");

    world.omh(&["ship"]).exits(0);
    world.assert_merged_once(&["MERGED", "MERGED"]);
}

#[test]
fn ship_opens_no_second_pull_request_for_work_that_is_merged() {
    let world = evaluated();
    let branch = world.sh("git branch --list 'omh/gated-*' --format='%(refname:short)'");
    world.forge("before-pr-merge", "rm \"$0\"; exit 1");
    world.omh(&["ship"]).exits(1);
    world.by_hand("merge --merge");
    world.sh("rm -r ../state/projects/*/proposals");

    world.omh(&["ship"]).exits(0);
    world.assert_merged_once(&["MERGED", "MERGED"]);
    assert!(!world.sh("git branch").contains(&branch));
}
