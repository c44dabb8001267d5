//! The state is on a branch of its own: one copy, whatever is done to the user's branches.

use serde_json::{Value, json};

use crate::world::{MANIFEST, QUEUE, World, wait_until};

const PLAN: &str =
    r#"plan '{"title": "one", "criteria": ["It is there"], "checks": ["test -e one.txt"]}'"#;
const TWO: &str =
    r#"plan '{"title": "one", "criteria": ["c"]}, {"title": "two", "criteria": ["c"]}'"#;

/// Each task's title and state, in the order of the titles.
pub fn tasks(world: &World) -> String {
    let all = world.json(&["task", "list", "--all"])["tasks"].as_array().unwrap().clone();
    let row = |it: &Value| format!("{} {}", it["title"], it["state"]).replace('"', "");
    let mut rows: Vec<_> = all.iter().map(row).collect();
    rows.sort();
    rows.join(", ")
}

#[test]
fn a_first_run_leaves_one_commit_of_the_change_and_a_clone_goes_on() {
    let world = World::with(&[]);
    world.play("planner", PLAN);
    world.run(&["Write one"]).ends("mission-complete");

    assert_eq!(
        world.sh("git log --format=%s --name-only; git status --porcelain"),
        "one\n\none.txt\nfirst\n\nREADME.md"
    );
    let message = world.sh("git log -1 --format=%B");
    for part in
        ["Asked:\n- C1: It is there", "`test -e one.txt`: passed", "- C1: seen\n\nOmh-Task: "]
    {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(world.sh("git merge-base main omh-state || echo none"), "none");

    world.task(&["two"]);
    let clone = world.cloned();
    assert_eq!(tasks(&clone), "one done, two ready");
    clone.run(&[]).ends("queue-empty");
    assert_eq!(clone.sh("git ls-files; git status --porcelain"), "README.md\none.txt\ntwo.txt");
    assert_eq!(clone.json(&["status"])["rounds"], 2);

    clone.omh(&["init"]).exits(0);
    let files = clone.sh("git show --format= --name-only; git status --porcelain");
    assert!(
        files.contains(MANIFEST) && files.contains("AGENTS.md") && !files.contains("todo"),
        "{files}"
    );
}

#[test]
fn no_record_or_message_names_a_folder_of_the_machine() {
    let world = World::ready(&["--check", "pwd; echo ~ $TMPDIR; test ! -e bad"]);
    let typed = format!("As in {}/README.md", world.repo.display());
    world.task(&["work", "--criterion", &typed]);
    world.omh(&["say", &typed]).exits(0);
    world.omh(&["task", "add", "out", "--owns", "../other/**"]).exits(2).says("out of the project");
    world.play("executor", "rm -f bad; touch work.txt; [ $attempt = 2 ] || touch bad");
    world.play("judge", r#"verdict pass pass | sed "s|seen|$PWD/work.txt is there|""#);
    world.play("learner", r#"echo "{\"facts\": [{\"text\": \"Look in $PWD/work.txt for the work.\", \"surprise\": 5, \"importance\": 5}]}""#);
    world.run(&[]).ends("queue-empty");
    let all = world.sh("git log -p omh-state; git log main");
    assert!(all.contains("As in README.md"));
    assert!(all.contains("C1: work.txt is there") && all.contains("Look in work.txt"));
    assert!(!all.contains(world.root.to_str().unwrap()), "{all}");
}

#[test]
fn there_is_one_queue_beside_a_branch_run_and_a_gated_plan() {
    for (start, outcome) in
        [("--branch=side", "mission-complete"), ("--gated", "authority-required")]
    {
        let world = World::ready(&[]);
        world.play("planner", PLAN);
        world.run(&[start, "Write one"]).ends(outcome);
        let first = world.task(&["a"]);
        world.task(&["b", "--after", &first]);
        world.omh(&["task", "drop", &world.task(&["c"])]).exits(0);
        world.run(&[]).ends("queue-empty");
        assert_eq!(world.landed(), ["a", "b"], "{start}");
    }
}

#[test]
fn nothing_that_git_does_to_the_checkout_takes_or_doubles_the_state() {
    let world = World::ready(&[]);
    world.task(&["one"]);
    world.run(&[]).ends("queue-empty");
    world.task(&["two"]);
    for step in [
        "touch mine; git stash -uq",
        "git clean -fdxq",
        "git switch -qc before main~2; git add -A; test -z \"$(git status --porcelain)\"",
        "git switch -q main",
        "git revert --no-edit HEAD",
        "git reset -q --soft HEAD~2; git commit -q --allow-empty -m squashed",
        "rm -r .omh/logs .omh/goals/todo.md",
    ] {
        world.sh(step);
        assert_eq!(
            (tasks(&world), &world.json(&["status"])["rounds"]),
            ("one done, two ready".into(), &json!(1)),
            "{step}"
        );
        assert_eq!(world.sh("git status --porcelain"), "", "{step}");
    }
}

#[test]
fn a_persons_edit_counts_at_once_and_is_saved_with_the_next_write() {
    let world = World::ready(&[]);
    world.task(&["kept"]);
    world.task(&["withdrawn"]);
    world.sh(&format!("sed -i /withdrawn/d {QUEUE}; echo '- [ ] typed' >>{QUEUE}"));
    let before = world.snapshot();
    assert_eq!((tasks(&world), world.snapshot()), ("kept ready, typed ready".into(), before));
    world.task(&["more"]);
    assert_eq!(tasks(&world.cloned()), "kept ready, more ready, typed ready");
}

#[test]
fn reading_in_the_middle_of_a_rebase_changes_nothing() {
    let world = World::ready(&[]);
    world.task(&["one"]);
    world.task(&["two"]);
    world.run(&[]).ends("queue-empty");
    world.install_omh();
    world.sh("git rebase -q --root --force-rebase --exec 'omh status --json | grep -q rounds.:.2'");
    assert_eq!((world.landed().len(), world.sh("git status --porcelain")), (2, String::new()));
}

#[test]
fn two_clones_and_a_worktree_merge_their_state_from_what_was_fetched() {
    let world = World::ready(&[]);
    world.task(&["shared"]);
    let clone = world.cloned();
    clone.task(&["theirs"]);
    clone.run(&["--max-rounds", "1"]).ends("budget-exhausted");
    world.task(&["ours"]);
    world.sh(&format!("git remote add sam '{}'; git fetch -q sam", clone.repo.display()));

    let queue = world.read(QUEUE);
    assert_eq!(tasks(&world), "ours ready, shared done, theirs ready");
    assert_eq!(world.read(QUEUE), queue, "a command that reads changes no file");
    world.sh("git pull -q sam main; git worktree add -q ../other");
    world.omh(&["-C", "../other", "task", "add", "third"]).exits(0);
    world.run(&[]).ends("queue-empty");
    clone.sh("git pull -q");
    assert_eq!(tasks(&clone), "ours done, shared done, theirs done, third done");
    assert_eq!(world.landed().len(), 4);
}

#[test]
fn a_goal_goes_on_only_on_its_branch() {
    let world = World::ready(&[]);
    world.play("planner", TWO);
    world.run(&["--max-rounds", "1", "Write both"]).ends("budget-exhausted");
    world.sh("git switch -qc side");
    world.task(&["own"]);
    world.run(&[]).ends("queue-empty").says("--branch main");
    world.run(&[]).ends("mission-complete").says("on the branch main");
    assert_eq!(world.landed(), ["one", "own"]);
    assert_eq!(world.sh("git log -2 --format=%s main"), "two\none");
}

#[test]
fn a_goal_follows_a_branch_that_was_renamed() {
    let world = World::ready(&[]);
    world.play("planner", TWO);
    world.run(&["--max-rounds", "1", "Write both"]).ends("budget-exhausted");
    world.sh("git branch -m trunk");
    world.run(&[]).ends("mission-complete");
    assert_eq!(world.landed(), ["one", "two"]);
}

#[test]
fn work_in_flight_outlives_gc_and_work_that_is_lost_is_done_again() {
    for (also, executors) in [
        ("true", 1),
        ("git for-each-ref --format='delete %(refname)' refs/omh | git update-ref --stdin", 2),
    ] {
        let world = World::ready(&[]);
        world.task(&["work"]);
        world.play("judge", "[ $nth != 1 ] || hold judging; verdict pass pass");
        let running = world.spawn_until("judging", &[]);
        running.signal("TERM");
        running.finish().ends("cancelled");
        world.sh(&format!("{also}; git gc -q --prune=now"));
        world.run(&[]).ends("queue-empty");
        assert_eq!((world.landed().len(), world.prompts("executor").len()), (1, executors));
        assert_eq!(world.sh("git for-each-ref refs/omh/in-flight"), "");
    }
}

#[test]
fn files_that_git_cannot_take_fail_an_attempt_and_wedge_nothing() {
    for odd in ["touch git~1", "mkdir d; touch d/x; mkfifo d/.gitignore .gitignore"] {
        let world = World::ready(&[]);
        world.install("mkfifo");
        let stubborn = world.task(&["stubborn"]);
        world.task(&["plain"]);
        world.play("executor", &format!("touch $title.txt; [ $title = plain ] || {{ {odd}; }}"));
        let is_pipe = odd.contains("fifo");
        world.run(&[]).ends(if is_pipe { "queue-empty" } else { "blocked" });
        assert_eq!(world.state(&stubborn), if is_pipe { "done" } else { "blocked" });
        assert!(world.has("plain.txt"));
    }
}

#[test]
fn a_plan_that_the_queue_cannot_hold_goes_back_to_the_planner() {
    let world = World::ready(&[]);
    let criteria: Vec<_> = (0..2100).map(|it| it.to_string()).collect();
    let large = json!({"tasks": [{"title": "large", "criteria": criteria}]});
    world.play("planner", &format!(r#"case $nth in 1) echo '{large}' ;; 2) echo '{{"tasks": [{{"title": "small"}}]}}' ;; *) echo '{{"tasks": []}}' ;; esac"#));
    world.run(&["Write it"]).ends("mission-complete").says("more than 300 items");
    assert_eq!(world.landed(), ["small"]);
}

#[test]
#[ignore = "slow"]
fn nothing_is_paid_for_while_a_lock_keeps_it_from_landing() {
    let world = World::ready(&[]);
    world.task(&["work"]);
    world.sh("touch .git/refs/heads/main.lock .git/refs/heads/omh-state.lock");
    world.run(&[]).ends("blocked").says("main.lock");
    assert!(world.calls().is_empty());
    world.sh("rm .git/refs/heads/main.lock");
    world.run(&[]).ends("queue-empty");
    assert_eq!(tasks(&world.cloned()), "work done");
}

#[test]
fn work_that_waited_behind_an_edit_is_joined_with_it_once_that_is_committed() {
    let world = World::ready(&[]);
    world.task(&["work"]);
    world.play(
        "executor",
        "if grep -q '<<<' README.md; then echo both; else echo theirs; fi >new; mv new README.md",
    );
    world.write("README.md", "mine\n");
    world.run(&[]).ends("blocked").says("Clear the way");
    world.sh("git commit -qam mine");
    world.run(&[]).ends("queue-empty");
    assert_eq!(
        (world.read("README.md"), world.sh("git branch --list 'omh/*'")),
        ("both\n".into(), String::new())
    );
}

#[test]
fn dropping_a_task_ends_its_agent_and_keeps_its_cost_with_its_round() {
    let world = World::ready(&[]);
    let task = world.task(&["dropped"]);
    world.task(&["next"]);
    world.play("executor", r#"[ $title = next ] || { echo '{"usage": {"cost_usd": 2}}'; sleep 0.3; hold working; }; touch $title.txt"#);
    let running = world.spawn_until("working", &[]);
    world.omh(&["task", "drop", &task]).exits(0);
    wait_until("the next task", || world.has("next.txt"));
    running.finish().ends("queue-empty");

    let clone = world.cloned();
    let rounds = &clone.json(&["log"])["rounds"];
    assert_eq!([&rounds[0]["cost_usd"], &rounds[1]["cost_usd"]], [&Value::Null, &json!(2.0)]);
    assert_eq!(tasks(&clone), "dropped obsolete, next done");
}
