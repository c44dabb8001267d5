//! omh is killed at seeded points all over a run, while a person works in the same checkout, and
//! must finish as if neither had happened.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::world::{World, processes, wait_until};

const POINTS: usize = 200;
/// How many of them an ordinary test run takes. `OMH_SOAK_POINTS` sets another number.
const SAMPLE: usize = 8;
const GOAL: &str = "finish the work";

/// A run with every phase: set-up, plan, a handoff, a revision, hooks, an amendment, a
/// challenge, a blocked task, a second plan and the audit. No role's reply depends on its calls.
fn scenario() -> World {
    let world = World::with(&[("Makefile", "test:\n\t! grep -r wrong --include='*.txt' .\n")]);
    world.install("make");
    world.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\n[ ! -f one.txt ] || { echo tidy >tidy.log; git add tidy.log; }\n",
    );
    world.write("mine.md", "uncommitted\n");
    world.play("planner", r#"if [ -n "$title" ]; then echo '{"amend": {"owns": ["two.txt"]}}'
        elif [ -f three.txt ]; then echo '{"tasks": []}'
        elif [ -f one.txt ]; then echo '{"tasks": [{"title": "three", "criteria": ["c"]}]}'
        else echo '{"tasks": [{"title": "one"}, {"title": "two", "criteria": ["c"], "owns": ["src"], "stakes": "high"}, {"title": "never", "criteria": ["c"]}]}'; fi"#);
    world.play("executor", r#"sleep 0.05; case "$title $attempt" in
        never*) echo '{"status": "blocked", "summary": "No."}' ;;
        "one 1") echo wrong >one.txt; grep -q HALF "$prompt" || echo '{"status": "handoff", "summary": "HALF"}' ;;
        *) echo "$title" >"$title.txt" ;; esac"#);
    world
}

/// What a person does in the checkout meanwhile, until `../leave` is made. Each step may fail, as
/// it may for them when omh's git holds a lock.
const PERSON: &str = r#"n=0
until [ -e ../leave ]; do
    n=$((n + 1)); echo $n >person.md
    git add person.md; git commit -qn -m "person $n" person.md && echo "person $n" >>../made
    git switch -q aside && { git commit -qn --allow-empty -m aside; git rebase -q main || git rebase --abort; }
    until git switch -q main; do git rebase --abort; sleep 0.05; done
    git gc -q --prune=10.seconds.ago
    sleep 0.7
done 2>>../person.log"#;

/// Runs `work` while the person is at the checkout.
fn beside_a_person<T>(world: &World, work: impl FnOnce() -> T) -> T {
    world.sh("git branch aside; touch ../made");
    let mut person = Background(world.command("/bin/sh").args(["-c", PERSON]).spawn().unwrap());
    let result = work();
    world.write("../leave", "");
    wait_until("the person to leave", || person.0.try_wait().unwrap().is_some());
    result
}

struct Background(std::process::Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The finished work, without ids, times and the person's commits, none of which may be lost.
fn content(world: &World) -> String {
    let history = world.sh(
        "for commit in $(git rev-list --invert-grep --grep=^person HEAD); do git log -1 --format=%s --name-only $commit; done
        git status --porcelain | grep -v person.md; git branch | grep -v aside; cat mine.md *.txt
        git fsck --no-dangling",
    );
    let commits = world.sh("git log --reverse --format=%s --grep=^person");
    assert_eq!(commits, world.sh("cat ../made 2>/dev/null || true"));
    let rounds = world.json(&["log"])["rounds"].as_array().unwrap().clone();
    let rounds =
        rounds.iter().map(|it| format!("\n{} {} {}", it["title"], it["verdict"], it["attempts"]));
    history + &rounds.collect::<String>()
}

fn records(world: &World) -> usize {
    world.sh("git ls-tree -r omh-state .omh/logs").lines().count()
}

fn journal(world: &World) -> Vec<Value> {
    let projects =
        std::fs::read_dir(world.root.join("state/projects")).into_iter().flatten().flatten();
    let text: String = projects
        .filter_map(|it| std::fs::read_to_string(it.path().join("journal.jsonl")).ok())
        .collect();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// How far a run has come: its journalled events, counted from the start of the loop.
fn progress(world: &World) -> usize {
    let events = journal(world);
    // The loop starts by folding what the set-up journalled into the first line.
    let has_started = events.first().is_some_and(|it| it["position"]["running"] == true);
    if has_started { events.len() - 1 } else { 0 }
}

#[test]
#[ignore = "a soak, which CI runs"]
fn killed_anywhere_the_run_finishes_with_the_same_history_and_repeats_no_finished_call() {
    let calm = scenario();
    let (mut running, mut stays) = (calm.spawn(&[GOAL]), BTreeMap::<usize, Duration>::new());
    let mut since = Instant::now();
    while running.child.try_wait().unwrap().is_none() {
        let step = progress(&calm);
        std::thread::sleep(Duration::from_millis(2));
        *stays.entry(step).or_default() += std::mem::replace(&mut since, Instant::now()).elapsed();
    }
    running.finish().ends("mission-complete");
    assert_eq!(calm.landed(), ["one", "two", "three"]);
    let (expected, steps) = (content(&calm), progress(&calm));

    let wanted = std::env::var("OMH_SOAK_POINTS").map_or(SAMPLE, |it| it.parse().unwrap());
    let mut phases = BTreeMap::<String, usize>::new();
    for point in (0..wanted).map(|it| it * POINTS / wanted) {
        // The first tenth falls in the set-up, and the rest evenly on the steps of the loop.
        let step =
            point.checked_sub(POINTS / 10).map_or(0, |it| 1 + it * (steps - 1) / (POINTS * 9 / 10));
        let delay = stays
            .get(&step)
            .copied()
            .unwrap_or_default()
            .mul_f64(fastrand::Rng::with_seed(point as u64).f64());
        let world = scenario();
        let flags = [GOAL, "--branch", "main"];
        let (last, was_auditing) = beside_a_person(&world, || {
            let mut running = world.spawn(&flags);
            while progress(&world) < step && running.child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(1));
            }
            std::thread::sleep(delay);
            drop(running);

            let events = journal(&world);
            let last = events.last().and_then(|it| it["event"].as_str()).unwrap_or("start");
            // Killed before it had read its arguments, omh cannot know the goal.
            let unheard =
                !events.iter().any(|it| it["event"] == "goal-given") && !world.has(".omh");
            let was_auditing = world.calls().pop().is_some_and(|it| it.starts_with("auditor"));
            if last != "run-ended" {
                world.run(&flags[usize::from(!unheard)..]).ends("mission-complete");
            }
            (last.to_owned(), was_auditing)
        });
        let context = format!("point {point}, killed after {last}");
        let in_a_call = last == "call-started";
        assert_eq!(content(&world), expected, "{context}");
        // A commit of the person's voids an audit. Each record of the next one has its call.
        let allowed = usize::from(in_a_call || was_auditing) + records(&world) - records(&calm);
        let repeated = world.calls().len() - calm.calls().len();
        assert!(repeated <= allowed, "{context}: {:?}", world.calls());
        wait_until("every process to end", || processes(&world).is_empty());
        *phases.entry(last).or_default() += 1;
    }
    println!("killed after: {phases:?}");
    assert!(phases.len() >= wanted.min(4), "{phases:?}");
}
