//! Crashes, a person's stop, and another machine.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::world::{OMH, QUEUE, Running, World, processes, wait_until};

/// A run held in its executor, which has made an edit and started a stubborn daemon.
fn held() -> (World, Running) {
    let world = World::ready(&[]);
    world.install("setsid");
    world.task(&["work", "--criterion", "c"]);
    world.play(
        "executor",
        r#"echo "edit $nth" >>work.txt
        [ "$nth" != 1 ] || { setsid sh -c 'trap "" TERM; sleep 600' & hold working; }"#,
    );
    let running = world.spawn_until("working", &[]);
    (world, running)
}

fn goes_on_with_the_same_attempt(world: &World) {
    assert_eq!(world.read("work.txt"), "edit 1\nedit 2\n");
    assert_eq!(world.json(&["log"])["rounds"][0]["attempts"], 1);
    assert!(world.prompts("executor")[1].contains("Work in progress"));
}

#[test]
fn after_a_kill_nothing_is_left_running_and_a_plain_run_goes_on_with_the_edits() {
    let (world, running) = held();
    drop(running);
    wait_until("the agent's end", || processes(&world).is_empty());
    assert_eq!(world.json(&["status"])["state"], "interrupted");
    world.omh(&["clean"]).exits(0);
    world.run(&[]).ends("queue-empty");
    goes_on_with_the_same_attempt(&world);
    assert_eq!(world.json(&["status"])["state"], "idle");
}

#[test]
#[ignore = "slow"]
fn stop_and_signals_end_everything_and_commit_nothing() {
    for way in ["stop", "INT", "TERM"] {
        let (world, running) = held();
        let before = world.snapshot();
        if way == "stop" {
            world.omh(&["stop"]).exits(0);
        } else {
            running.signal(way);
        }
        running.finish().ends("cancelled");
        assert_eq!((processes(&world), world.snapshot()), (vec![], before), "{way}");
        world.run(&[]).ends("queue-empty");
        goes_on_with_the_same_attempt(&world);
    }
}

#[test]
fn pause_and_wait_hold_the_run_and_what_a_person_says_reaches_the_next_role() {
    for command in ["pause", "wait"] {
        let (world, running) = held();
        world.omh(&[command]).exits(0);
        wait_until("the pause", || running.stderr().contains("Paused"));
        assert_eq!(
            (processes(&world).len(), &world.json(&["status"])["state"]),
            (1, &json!("paused"))
        );
        world.omh(&["say", "Use tabs."]).exits(0);
        world.omh(&["resume"]).exits(0);
        running.finish().ends("queue-empty");
        goes_on_with_the_same_attempt(&world);
        assert!(world.prompts("executor")[1].contains("Use tabs."));
        world.omh(&["resume"]).exits(1).says("omh run");
    }
}

#[test]
fn a_stop_works_during_a_wait_a_check_and_a_signature() {
    for place in ["wait", "check", "signer"] {
        let world = World::ready(&[]);
        let mark = world.agent("there");
        let stall = format!("touch '{}'; sleep 600", mark.display());
        let check = format!(
            "test -f work.txt && {{ {}; }}",
            if place == "check" { &stall } else { "true" }
        );
        world.task(&["work", "--check", &check]);
        if place == "wait" {
            world
                .play("executor", r#"touch "$dir/there"; echo '{"retry_after_s": 3600}'; exit 75"#);
        } else if place == "signer" {
            world.write("../signer", &format!("#!/bin/sh\n{stall}\n"));
            world.sh("git config commit.gpgsign true; git config gpg.program \"$PWD/../signer\"");
        }
        let running = world.spawn_until("there", &[]);
        world.omh(&["stop"]).exits(0);
        running.finish().ends("cancelled");
        assert_eq!((processes(&world), world.landed()), (vec![], vec![]), "{place}");
    }
}

#[test]
fn end_stops_the_run_commits_the_records_and_gives_a_receipt() {
    let (world, running) = held();
    world.write("mine.txt", "mine\n");
    let closeout = world.json(&["end"]);
    running.finish().ends("cancelled");
    assert_eq!(
        (&closeout["receipt"], &closeout["excluded"]),
        (&json!("verified-local-only"), &json!(["mine.txt"]))
    );
    assert_eq!(world.sh("git status --porcelain"), "?? mine.txt");

    world.write(QUEUE, &(world.read(QUEUE) + "- [ ] hid\u{200b}den\n"));
    assert_eq!(world.omh(&["end", "--json"]).exits(1).json()["receipt"], "closeout-blocked");
}

#[test]
#[ignore = "slow"]
fn a_torn_empty_or_lost_journal_loses_no_checkpoint() {
    for damage in [
        "printf '{\"event\": \"ga' >>$journal",
        ": >$journal",
        "echo junk >$journal",
        "rm -r ../state",
    ] {
        let world = World::ready(&[]);
        world.task(&["one"]);
        world.task(&["two"]);
        world.run(&["--max-rounds", "1"]).ends("budget-exhausted");
        world.sh(&format!("journal=$(echo ../state/projects/*/journal.jsonl); {damage}"));
        let ran = world.run(&[]).ends("queue-empty");
        assert_eq!(ran.stderr.contains("torn or damaged"), !damage.starts_with("rm"), "{damage}");
        assert_eq!(world.landed(), ["one", "two"]);
    }
}

#[test]
#[ignore = "needs unshare, and the right to mount in a namespace"]
fn a_full_disk_is_named_and_loses_no_checkpoint() {
    for disk in ["../state", "."] {
        let world = World::ready(&[]);
        world.install("unshare mount");
        world.task(&["one", "--criterion", "c"]);
        world.task(&["two", "--criterion", "c"]);
        world.play(
            "judge",
            r#"[ "$nth" != 2 ] || hold judging
            verdict pass pass "$(head -c 9000 /dev/zero | tr '\0' x)""#,
        );
        world.write("../full.sh", &format!(
            r#"disk=$(cd {disk} && pwd); cp -a "$disk" ../copy; mount -t tmpfs -o size=8m none "$disk"
            cd "$PWD"; cp -a ../copy/. "$disk"
            '{OMH}' run & run=$!
            until [ -e ../agent/judging ]; do sleep 0.05; done
            cat /dev/zero >"$disk/ballast"; touch ../agent/judging.go
            wait $run; echo "first: $?"; rm "$disk/ballast"
            '{OMH}' run; echo "second: $?"
            git log --reverse --format=%s --grep=^Omh-Round:; git status --porcelain; git fsck --no-dangling; echo end"#
        ));
        let output = world.sh("unshare -rm sh ../full.sh 2>&1");
        assert!(output.contains("first: 3") && output.contains("space"), "{output}");
        assert!(output.ends_with("second: 0\none\ntwo\nend"), "{output}");
    }
}

#[test]
fn a_plain_clone_goes_on_from_the_recorded_position() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "one"}, {"title": "two"}'"#);
    world
        .run(&["the first goal", "--check", "test -f two.txt", "--max-rounds", "1"])
        .ends("budget-exhausted");

    let other = world.cloned();
    other.omh(&["validate"]).exits(0);
    assert_eq!(other.json(&["status"])["rounds"], 1);
    other.run(&[]).ends("mission-complete");

    assert_eq!(
        (other.landed(), other.prompts("executor").len()),
        (vec!["one".into(), "two".into()], 1)
    );
    assert!(other.prompts("auditor")[0].contains("test -f two.txt"));
}

#[test]
#[ignore = "slow"]
fn two_clones_merge_with_no_conflict_and_no_task_lost_or_doubled() {
    let world = World::ready(&[]);
    world.task(&["shared"]);
    world.omh(&["end"]).exits(0);
    let other = world.cloned();
    for (side, name) in [(&world, "left"), (&other, "right")] {
        side.task(&[name, "--priority", "high", "--criterion", "same"]);
        side.task(&[&format!("{name} later"), "--priority", "low", "--criterion", "same"]);
        side.play(
            "executor",
            r#"[ "$nth" != 1 ] && echo "$title" >"$title.txt" || echo '{"status": "handoff"}'"#,
        );
        side.run(&["--max-rounds", if name == "left" { "2" } else { "1" }])
            .ends("budget-exhausted");
    }

    other.sh("git pull -q --no-rebase --no-edit");

    other.omh(&["validate"]).exits(0);
    other.run(&[]).ends("queue-empty");
    let mut landed = other.landed();
    landed.sort();
    assert_eq!(landed, ["left", "left later", "right", "right later", "shared"]);
}

#[test]
fn a_rebase_and_edited_goals_between_runs_are_taken_in() {
    let world = World::ready(&[]);
    world.task(&["one"]);
    world.task(&["two"]);
    world.play("executor", r#"echo "$title" >"$title.txt"; [ "$nth" != 2 ] || hold working"#);
    drop(world.spawn_until("working", &[]));
    world.sh("git switch -qc upstream HEAD~1; touch theirs; git add theirs; git commit -qm theirs; git rebase -q upstream main
        echo '- Never use a global.' >>.omh/goals/core_goals.md");

    world.run(&[]).ends("queue-empty");

    assert_eq!(world.landed(), ["one", "two"]);
    assert!(world.has("theirs") && world.prompts("judge")[1].contains("Never use a global."));
    assert_eq!(world.json(&["log"])["rounds"][1]["checkpoint"], world.sh("git rev-parse HEAD~1"));
    assert_eq!(world.sh("git status --porcelain"), " M .omh/goals/core_goals.md");
}

#[test]
#[ignore = "slow"]
fn clean_frees_slots_transcripts_and_refs_but_not_an_open_tasks_work() {
    let world = World::ready(&[]);
    let dropped = world.task(&["dropped", "--check", "false"]);
    world.task(&["open", "--check", "false"]);
    world.run(&[]).ends("blocked");
    world.omh(&["task", "drop", &dropped]).exits(0);

    let freed = world.json(&["clean"]);

    assert!(freed["bytes"].as_u64().unwrap() > 0);
    assert_eq!(
        (&freed["refs"], world.sh("git for-each-ref refs/omh | grep -c .")),
        (&json!(3), "3".into())
    );
    assert_eq!(world.sh("echo ../state/projects/*/slots/*"), "../state/projects/*/slots/*");
    world.task(&["more"]);
    world.run(&[]).ends("blocked");
    assert_eq!(world.landed(), ["more"]);
}

#[test]
#[ignore = "slow"]
fn a_proof_that_a_kill_left_unsaid_holds_only_for_the_code_that_was_audited() {
    for (meanwhile, outcome) in
        [("true", "mission-complete"), ("git rm -q README.md; git commit -qm gone", "blocked")]
    {
        let world = World::ready(&[]);
        world.run(&["a goal", "--check", "test -f README.md"]).ends("mission-complete");
        world.sh("sed -i /run-ended/d ../state/projects/*/journal.jsonl");
        world.sh(meanwhile);
        world.run(&[]).ends(outcome);
        assert_eq!(world.prompts("auditor").len(), 1);
    }
}
