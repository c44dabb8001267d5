//! Bad input gets a clear message and the right exit code, and changes nothing.

use crate::world::{MANIFEST, QUEUE, World};

#[track_caller]
fn refused(world: &World, args: &[&str], words: &[&str]) {
    let before = world.snapshot();
    let ran = words
        .iter()
        .fold(world.omh(&[args, &["--json"]].concat()).exits(2), |ran, it| ran.says(it));
    assert!(ran.json()["error"]["cause"].is_string());
    assert_eq!((world.snapshot(), world.calls()), (before, vec![]), "{args:?}");
}

#[test]
fn a_missing_agent_is_named_before_anything_is_set_up() {
    let mut world = World::with(&[]);
    world.set("OMH_AGENT_COMMAND", None);
    refused(&world, &["run", "a goal"], &["No agent", "--agent-command"]);
    refused(&world, &["run", "a goal", "--agent", "codex"], &["codex"]);
    refused(&world, &["run", "a goal", "--agent", "claud"], &["Did you mean `claude`"]);
    refused(&world, &["init", "--agent", "claud"], &["Did you mean `claude`"]);
    refused(&world, &["run", "a goal", "--agent-command", "no-such-agent -p"], &["no-such-agent"]);
}

#[test]
fn a_logged_out_agent_is_not_retried_and_uses_no_attempt() {
    let world = World::ready(&[]);
    world.play("planner", "echo 'Please log in.' >&2; exit 77");
    let before = world.snapshot();
    world.run(&["a goal"]).ends("blocked").says("Please log in.");
    assert_eq!((world.snapshot(), world.calls().len()), (before, 1));
    world.play("planner", "plan ''");
    world.run(&[]).ends("mission-complete");
}

#[test]
fn a_bad_manifest_is_named_with_its_line() {
    let cases: [(&str, &[&str]); 6] = [
        ("agnet: claude", &["agnet", "`agent`"]),
        ("budgets:\n  round: 3", &["`rounds`"]),
        ("checks: [a, b", &[]),
        ("budgets:\n  time: soon", &["soon"]),
        ("judge: always\njudge: when-needed", &["judge"]),
        ("<<<<<<< HEAD\njudge: always\n=======\n>>>>>>> other", &["conflict"]),
    ];
    for (yaml, words) in cases {
        let world = World::ready(&[]);
        world.configure(yaml);
        for command in [&["run", "a goal"][..], &["status"], &["init"]] {
            refused(&world, command, &[words, &["harness_manifest.md:"]].concat());
        }
    }
}

#[test]
fn a_project_from_a_newer_omh_is_refused_untouched() {
    let world = World::ready(&[]);
    world.write(MANIFEST, &world.read(MANIFEST).replace("format: 2", "format: 99\nfuture: true"));
    for command in [&["run"][..], &["init"], &["validate"], &["task", "add", "work"]] {
        refused(&world, command, &["newer"]);
    }
}

#[test]
fn a_dependency_cycle_is_named() {
    let world = World::ready(&[]);
    let first = world.task(&["first"]);
    let second = world.task(&["second", "--after", &first]);
    world.write(
        QUEUE,
        &world.read(QUEUE).replacen(
            &format!("({first})\n"),
            &format!("({first})\n  - after: {second}\n"),
            1,
        ),
    );
    refused(&world, &["run"], &["cycle", "todo.md:"]);
    world.omh(&["validate"]).exits(1).says("cycle");
}

#[test]
fn a_repository_in_mid_merge_or_on_no_branch_is_left_alone() {
    let world = World::with(&[]);
    world.sh("git switch -q --detach");
    refused(&world, &["run", "a goal"], &["detached", "--branch"]);
    world.sh("git switch -qc side; echo a >README.md; git commit -qam a; git switch -q main
        echo b >README.md; git commit -qam b; git merge side || true");
    refused(&world, &["run", "a goal"], &["middle of a merge"]);
    refused(&world, &["init"], &["middle of a merge"]);
}

#[test]
fn a_second_run_names_the_first_and_leaves_it_alone() {
    let mut world = World::ready(&[]);
    world.task(&["work", "--criterion", "c"]);
    world.play("executor", "touch work.txt; hold working");
    let running = world.spawn_until("working", &[]);
    world.omh(&["run", "another goal"]).exits(2).says(&format!("process {}", running.child.id()));
    assert_eq!(world.json(&["status"])["state"], "running");

    world.set("OMH_HOME", world.root.join("elsewhere").to_str().map(str::to_owned).as_deref());
    world.omh(&["run"]).exits(2).says("already running");
    world.release("working");
    running.finish().ends("queue-empty");
}

#[test]
fn bad_arguments_are_refused() {
    let world = World::ready(&[]);
    let cases: [(&[&str], &str); 14] = [
        (&["task", "add", "work", "--owns", "{a"], "glob"),
        (&["run", "--max-round", "3"], "--max-rounds"),
        (&["run", "--max-time", "10"], "90s"),
        (&["run", "--max-cost", "NaN"], "dollars"),
        (&["run", "--role", "jugde=claude"], "judge"),
        (&["run", "--branch", "a..b"], "a..b"),
        (&["run", "--goal-file", "nothing.md"], "nothing.md"),
        (&["run", "  "], "empty"),
        (&["run", "pay\u{202e}lap"], "U+202E"),
        (&["task", "add", "zero\u{200b}width"], "U+200B"),
        (&["task", "add", "work", "--after", "T-nothing"], "T-nothing"),
        (&["show", "R-nothing"], "omh log"),
        (&["approve", "P-nothing"], "omh status"),
        (&["-C", "no/such", "status"], "no/such"),
    ];
    for (args, word) in cases {
        refused(&world, args, &[word]);
    }
    refused(&World::with(&[]), &["status"], &["omh init"]);
}

#[test]
fn why_a_run_could_not_go_on_is_still_there_in_the_morning() {
    let world = World::ready(&["--check", "no-such-runner"]);
    world.task(&["one"]);
    world.run(&[]).ends("blocked");
    for command in ["status", "report"] {
        world.omh(&[command]).exits(0).says("`no-such-runner` cannot start").says("Install");
    }

    world.omh(&["init", "--check", "true"]).exits(0);
    world.run(&[]).ends("queue-empty");
    assert!(world.json(&["status"])["obstacle"].is_null());
}

#[test]
fn a_bad_branch_name_makes_no_repository() {
    let world = World::bare();
    world.run(&["a goal", "--branch", "a..b"]).exits(2).says("a..b");
    assert!(!world.has(".git"));
}
