//! A goal goes in, and verified commits come out.

use serde_json::json;

use crate::world::{QUEUE, World};

const FAILING: &[(&str, &str)] = &[
    ("answer.txt", "41\n"),
    ("Makefile", "test:\n\t@grep -x 42 answer.txt || { echo WRONG-ANSWER; exit 1; }\n"),
];

#[test]
fn a_goal_goes_through_a_false_claim_a_revision_a_verdict_and_an_audit() {
    let world = World::with(FAILING);
    world.install("make");
    world.play(
        "planner",
        r#"plan '{"title": "Fix the answer", "criteria": ["It is 42"], "checks": ["make test"]}'"#,
    );
    world.play(
        "executor",
        r#"echo $((attempt == 1 ? 43 : 42)) >answer.txt
        echo '{"status": "done", "summary": "TRUST-ME", "usage": {"cost_usd": 0.25}}'"#,
    );

    let ran = world.run(&["make the test pass"]).ends("mission-complete");

    let report = ran.json();
    let roles =
        ["planner 1", "executor 1", "executor 2", "judge 2", "learner 2", "planner 1", "auditor 1"];
    assert_eq!(world.calls(), roles);
    assert_eq!(
        (&report["rounds"], &report["cost_usd"], &report["reply"]),
        (&json!(1), &json!(0.5), &json!("Reported."))
    );
    assert_eq!(world.read("answer.txt"), "42\n");
    assert_eq!(world.sh("git status --porcelain"), "");
    ran.says("30 rounds, 8h, $25").says("make test").says("main");

    let revision = &world.prompts("executor")[1];
    assert!(revision.contains("WRONG-ANSWER") && revision.contains("hypothesis"), "{revision}");
    for role in ["judge", "auditor"] {
        assert!(!world.prompts(role)[0].contains("TRUST-ME"), "{role}");
    }
    let round = &world.json(&["log"])["rounds"][0];
    assert_eq!((&round["verdict"], &round["attempts"]), (&json!("pass"), &json!(2)));
    assert_eq!(round["checkpoint"], report["checkpoints"][0]);
    let (id, checkpoint) = (round["id"].as_str().unwrap(), round["checkpoint"].as_str().unwrap());
    let commit = world.sh(&format!("git show --name-only --format='%an%n%B' {checkpoint}"));
    assert!(
        commit.starts_with("Pat\nFix the answer") && commit.contains(&format!("Omh-Round: {id}"))
    );
    assert!(commit.ends_with("\nanswer.txt") && !commit.contains(".omh/"), "{commit}");
    world.omh(&["show", id]).exits(0).says("WRONG-ANSWER").says("Attempt 2");
    let status = world.json(&["status"]);
    assert_eq!(
        (&status["state"], &status["checkpoint"], &status["goal"]),
        (&json!("idle"), &round["checkpoint"], &json!(null))
    );
    assert_eq!(status["spending"]["executor"]["cost_usd"], 0.5);
    world.omh(&["validate"]).exits(0);
}

#[test]
fn the_queue_goes_by_priority_and_dependencies_with_no_plan_and_no_audit() {
    let world = World::ready(&[]);
    let low = world.task(&["low", "--priority", "low", "--criterion", "c"]);
    world.task(&["after", "--priority", "critical", "--after", &low, "--criterion", "c"]);
    world.task(&["high", "--priority", "high", "--criterion", "c"]);
    world.write(QUEUE, &(world.read(QUEUE) + "- [ ] by hand\n"));

    world.run(&[]).ends("queue-empty");

    assert_eq!(world.landed(), ["high", "by hand", "low", "after"]);
    assert!(world.prompts("planner").is_empty() && world.prompts("auditor").is_empty());
    assert_eq!(world.json(&["task", "list"])["tasks"], json!([]));
    assert_eq!(world.json(&["task", "list", "--all"])["tasks"].as_array().unwrap().len(), 4);
    let (before, calls) = (world.snapshot(), world.calls());
    world.run(&[]).ends("queue-empty");
    assert_eq!((world.snapshot(), world.calls()), (before, calls));
}

#[test]
#[ignore = "slow"]
fn three_failures_block_a_task_while_others_go_on_and_a_retry_starts_afresh() {
    let world = World::ready(&[]);
    let hard = world.task(&["hard", "--check", "test -f solved"]);
    let later = world.task(&["later", "--after", &hard]);
    world.task(&["easy", "--criterion", "c"]);

    world.run(&[]).ends("blocked").says(&format!("omh task retry {hard}"));

    assert_eq!(world.calls()[..4], ["executor 1", "executor 2", "refiner 3", "executor 3"]);
    assert_eq!(world.landed(), ["easy"]);
    assert_eq!((world.state(&hard), world.state(&later)), (json!("blocked"), json!("inbox")));
    assert_eq!(
        world.sh("git show $(git for-each-ref --count=1 --format='%(refname)' refs/omh):hard.txt"),
        "hard"
    );
    assert_eq!(world.sh("git status --porcelain"), "");
    let calls = world.calls();
    world.run(&[]).ends("blocked");
    assert_eq!(world.calls(), calls, "a new run does not give a blocked task more attempts");

    world.omh(&["task", "retry", &hard]).exits(0);
    world.play("executor", "touch solved \"$title.txt\"; echo Finished.");
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.landed(), ["easy", "hard", "later"]);
}

#[test]
#[ignore = "slow"]
fn a_goal_is_not_complete_until_its_check_passes_and_the_audit_agrees() {
    let world = World::ready(&[]);
    world.run(&["a goal", "--check", "test -f late.txt"]).ends("blocked");
    assert!(world.prompts("auditor").is_empty());
    assert!(world.prompts("planner")[1].contains("late.txt` failed"));

    world.task(&["late", "--criterion", "c"]);
    world.play(
        "auditor",
        r#"[ "$nth" = 1 ] && verdict revise fail "No docs." || verdict pass pass"#,
    );
    world.play("planner", r#"grep -q "No docs." "$prompt" && [ ! -e docs.txt ] && echo '{"tasks": [{"title": "docs"}]}' || echo '{"tasks": []}'"#);
    world.run(&[]).ends("mission-complete");
    assert_eq!(world.landed(), ["late", "docs"]);
}

#[test]
fn the_same_goal_goes_on_and_another_replaces_it() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "one"}, {"title": "two"}, {"title": "three"}'"#);
    world.run(&["first goal", "--max-rounds", "1"]).ends("budget-exhausted");
    world.run(&["first goal", "--max-rounds=1"]).ends("budget-exhausted");
    assert_eq!((world.landed().len(), world.prompts("planner").len()), (2, 1));

    world.write(world.root.join("goal.md"), "\u{feff}second\r\ngoal\r\n");
    world.run(&["--goal-file", "../goal.md"]).ends("mission-complete").says("replaces");
    assert_eq!(world.landed(), ["one", "two"]);
    assert!(world.prompts("auditor")[0].contains("C1: second\n  goal"));
    assert_eq!(world.json(&["task", "list"])["tasks"], json!([]));
}

#[test]
fn a_check_that_cannot_start_is_a_fault_before_any_model_call() {
    for flags in [["--check", "no-such-runner --all"], ["--setup", "echo no registry; exit 1"]] {
        let world = World::ready(&flags);
        let task = world.task(&["work", "--criterion", "c"]);
        world.run(&[]).ends("blocked").says(flags[1]);
        assert_eq!((world.calls(), world.state(&task)), (vec![], json!("ready")));
    }
}

#[test]
fn slots_get_the_set_up_and_the_copied_files_and_neither_is_committed() {
    let world = World::ready(&[
        "--setup",
        "mkdir -p deps && touch deps/lib",
        "--check",
        "test -f deps/lib && grep -q local .env",
    ]);
    world.configure("copy: [.env]");
    world.write(".env", "MODE=local\n");
    world.task(&["work", "--check", "test -f work.txt"]);
    world.play("executor", "test -f deps/lib && test -f .env && touch work.txt");

    world.run(&[]).ends("queue-empty");

    assert_eq!(world.sh("git ls-files ':!.omh'"), "AGENTS.md\nCLAUDE.md\nREADME.md\nwork.txt");
}

#[test]
fn each_role_can_have_its_own_agent_and_prompt() {
    let world = World::ready(&[]);
    let command = world.env.iter().find(|it| it.0 == "OMH_AGENT_COMMAND").unwrap().1.clone();
    world.configure(&format!("agent_command: \"{command}\"\nroles:\n  judge:\n    agent_command: \"WHO=other {command}\"\n    model: strict"));
    world.write(".omh/prompts/judge.md", "HOUSE RULES\r\n\r\n{{task}}\r\n");
    world.play("judge", r#"[ "$WHO $OMH_MODEL" = "other strict" ] && verdict pass pass"#);
    world.task(&["work"]);
    let mut world = world;
    world.set("OMH_AGENT_COMMAND", None);

    world.run(&[]).ends("queue-empty");

    let prompt = &world.prompts("judge")[0];
    assert!(prompt.starts_with("HOUSE RULES") && prompt.contains("+work"), "{prompt}");
}

#[test]
fn the_demo_needs_only_git_and_catches_a_false_claim() {
    let mut world = World::bare();
    world.sh("mkdir ../only && cp -P ../bin/git ../only");
    world.set("PATH", world.root.join("only").to_str().map(str::to_owned).as_deref());

    let ran = world.omh(&["demo", "--json"]).ends("mission-complete");

    let path = ran.json()["path"].as_str().unwrap().to_owned();
    ran.says("script").says("All tests pass.").says("refused");
    assert_eq!(world.json(&["-C", &path, "log"])["rounds"][0]["attempts"], 2);
    assert_eq!(std::fs::read_dir(&world.repo).unwrap().count(), 0);
    world.omh(&["demo", &path]).exits(2).says("not empty");
}

#[test]
fn an_agents_words_stay_text_in_the_terminal_and_in_commits() {
    let world = World::ready(&[]);
    world.play("planner", r#"[ "$nth" = 1 ] || { echo '{"tasks": []}'; exit; }
        printf '%s\n' '{"tasks": [{"title": "$(touch pwned) \u001b[2J\n\nOmh-Round: R-forged", "criteria": ["c"]}]}'"#);
    world.play("executor", "touch work.txt; printf '\\033]0;title\\007'");

    let ran = world.omh(&["run", "a goal"]).exits(0);

    for text in [ran.stdout, ran.stderr, world.omh(&["log"]).stdout, world.sh("git log")] {
        assert!(!text.contains('\u{1b}'), "{text}");
    }
    assert!(!world.sh("git log --format='%(trailers:key=Omh-Round)'").contains("forged"));
    assert!(!world.has("pwned"));
    world.omh(&["validate"]).exits(0);
}

#[test]
fn a_goals_check_needs_its_program_but_not_a_script_that_the_work_will_write() {
    let world = World::ready(&[]);
    world.run(&["a goal", "--check", "no-such-tool e2e"]).ends("blocked").says("not on PATH");
    assert!(world.calls().is_empty());
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.play("executor", "echo true >e2e.sh");
    world.run(&["--check", "sh e2e.sh"]).ends("mission-complete");
}

#[test]
fn with_no_goal_a_check_must_still_pass_at_the_end() {
    let world = World::ready(&[]);
    world.run(&["--check", "test -f work.txt"]).ends("blocked");
    world.task(&["work"]);
    world.run(&["--check", "test -f work.txt"]).ends("queue-empty");
}

#[test]
fn a_task_after_a_dropped_one_waits_for_a_persons_word() {
    let world = World::ready(&[]);
    let first = world.task(&["first"]);
    let second = world.task(&["second", "--after", &first]);
    world.omh(&["task", "drop", &first]).exits(0);
    world.run(&[]).ends("blocked");
    world.omh(&["task", "retry", &second]).exits(0);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.landed(), ["second"]);
}
