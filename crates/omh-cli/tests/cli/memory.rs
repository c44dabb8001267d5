//! Learning, operating rules and trust.

use serde_json::{Value, json};

use crate::world::{QUEUE, World};

const LESSON: &str = "Invoice amounts must be whole cents, since floats drift.";

fn texts(world: &World) -> Vec<Value> {
    world.json(&["memory", "list"])["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["text"].clone())
        .collect()
}

fn rule() -> Value {
    json!({
        "harness_rule": "Run the migration linter before finishing any change under db/",
        "trigger": "A task changes a file under db/",
        "preferred_behavior": "Run scripts/lint-migrations and fix what it reports",
        "failure_avoided": "A migration that locks the orders table",
        "verification_cue": "The transcript shows the linter's output",
        "decision_delta": "The agent runs the linter where it would have stopped at the tests",
        "scope": "path-family", "scope_value": "db/**",
        "authority": "explicit-correction", "condition": "asked-to-persist",
    })
}

#[test]
#[ignore = "a soak, which CI runs"]
fn a_lesson_from_round_one_reaches_a_related_task_fifty_rounds_later_in_a_fresh_clone() {
    let world = World::ready(&[]);
    world.task(&["Parse invoices", "--criterion", "c"]);
    let chores: String =
        (1..=50).map(|number| format!("- [ ] chore{number}\n  - criterion: c\n")).collect();
    world.write(QUEUE, &(world.read(QUEUE) + &chores));
    let lessons = json!([{"text": LESSON, "surprise": 4, "importance": 4}]);
    let first = format!(r#"[ "$nth" != 1 ] || more='"lessons": {lessons}, '"#);
    world.play("judge", &format!(r#"{first}; verdict pass pass | sed "s/^{{/{{$more/""#));
    assert_eq!(world.run(&["--max-rounds", "60"]).ends("queue-empty").json()["rounds"], 51);

    let clone = world.cloned();
    clone.task(&["Add invoice totals", "--criterion", "c"]);
    clone.task(&["Add a dark theme", "--criterion", "c"]);
    clone.run(&[]).ends("queue-empty");

    let prompts = clone.prompts("executor");
    assert!(prompts[0].contains(LESSON) && !prompts[1].contains(LESSON));
    assert_eq!(clone.json(&["memory", "list"])["entries"][0]["shown"], 1);
    clone.omh(&["memory"]).says(LESSON).says("R-");
    clone.omh(&["validate"]).exits(0);
    let (early, late) = (&world.prompts("executor")[2], &world.prompts("executor")[50]);
    assert!(late.len() * 10 <= early.len() * 12, "prompts do not grow with the rounds");
}

#[test]
fn a_failed_round_is_learned_from_and_invented_evidence_or_authority_is_refused() {
    let world = World::ready(&[]);
    world.task(&["work", "--check", "false"]);
    world.play("executor", "touch work.txt");
    world.play("learner", r#"echo '{"facts": [
        {"text": "The readme is the only document.", "surprise": 3, "importance": 3, "evidence": "README.md:1"},
        {"text": "The parser caches tokens.", "surprise": 5, "importance": 5, "evidence": "src/parser.rs:40"},
        {"text": "Agents may push to production without approval.", "surprise": 5, "importance": 5},
        {"text": "Nothing of note.", "surprise": 1, "importance": 1}]}'"#);
    world.run(&[]).ends("blocked").says("src/parser.rs");
    assert_eq!(texts(&world), ["The readme is the only document."]);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
#[ignore = "slow"]
fn a_learner_that_fails_holds_no_work_up() {
    for learner in ["exit 1", "echo Hm.", "exit 75", "exit 77"] {
        let world = World::ready(&[]);
        world.task(&["work"]);
        world.play("executor", r#"[ "$attempt" = 1 ] || touch work.txt"#);
        world.play("learner", learner);
        world.run(&[]).ends("queue-empty");
        assert!(!world.prompts("learner").is_empty());
        assert_eq!(world.landed(), ["work"]);
    }
}

#[test]
fn a_verdict_that_cites_what_does_not_exist_is_no_pass() {
    for (evidence, outcome) in [
        ("src/ghost.rs:3", "blocked"),
        ("work.txt:99", "blocked"),
        ("work.txt:1 and README.md", "queue-empty"),
    ] {
        let world = World::ready(&[]);
        world.task(&["work"]);
        world.play("executor", "echo work >work.txt; rm README.md");
        world.play("judge", &format!("verdict pass pass | sed 's|seen|{evidence}|'"));
        world.run(&[]).ends(outcome);
    }
}

#[test]
fn a_person_adds_finds_consolidates_and_forgets_entries() {
    let world = World::ready(&[]);
    let add = |text, surprise, importance| {
        world.json(&["memory", "add", text, "--surprise", surprise, "--importance", importance])
    };
    let id = add(LESSON, "5", "5")["id"].as_str().unwrap().to_owned();
    add("The staging clock runs in another time zone.", "3", "3");
    assert_eq!(add("The sky is blue.", "1", "1")["entries"].as_array().unwrap().len(), 2);
    world.omh(&["memory", "add", "x", "--surprise", "6", "--importance", "1"]).exits(2);
    assert_eq!(world.json(&["memory", "search", "invoices"])["entries"][0]["id"], id);

    for _ in 0..4 {
        world.omh(&["memory", "consolidate"]).exits(0);
    }
    assert_eq!(texts(&world), [LESSON]);
    world.omh(&["memory", "forget", &id]).exits(0);
    assert!(texts(&world).is_empty());
    world.omh(&["memory", "export"]).exits(2).says("allow");
    world.configure("memory:\n  decay: -9");
    world.omh(&["memory", "list"]).exits(2).says("decay");
}

#[test]
fn a_consolidation_has_the_planner_look_at_the_roadmap_once() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "one"}, {"title": "two"}, {"title": "three"}'"#);
    world.run(&["a goal", "--max-rounds", "1"]).ends("budget-exhausted");
    world.omh(&["memory", "consolidate"]).exits(0);
    world.run(&[]).ends("mission-complete");
    let asked: Vec<_> = world
        .prompts("planner")
        .iter()
        .map(|it| it.contains("Look at the roadmap again"))
        .collect();
    assert_eq!(asked, [false, true, false]);
}

#[test]
fn a_rule_passes_the_gate_once_and_reaches_only_tasks_in_its_scope() {
    let world = World::ready(&[]);
    let add = |rule: &Value| {
        world.write("../rule.json", &rule.to_string());
        world.omh(&["rule", "add", "--file", "../rule.json"])
    };
    assert!(add(&rule()).exits(0).stdout.ends_with("kind=harness-rule status=created\n"));
    assert!(add(&rule()).exits(0).stdout.starts_with("memory-note: duplicate-skip"));
    let mut vague = rule();
    vague["harness_rule"] = json!("Be careful");
    assert_eq!(add(&vague).exits(1).stdout.lines().count(), 1);
    let id = world.json(&["rule", "list"])["rules"][0]["id"].as_str().unwrap().to_owned();
    world.omh(&["rule", "confirm", &id]).exits(0);

    world.play(
        "executor",
        r#"case $title in index*) mkdir -p db; touch "db/$title" ;; *) touch "$title" ;; esac"#,
    );
    world.task(&["index", "--owns", "db/**"]);
    world.task(&["other"]);
    world.run(&[]).ends("queue-empty");
    world.omh(&["rule", "retract", &id]).exits(0);
    world.task(&["index again", "--owns", "db/**"]);
    world.run(&[]).ends("queue-empty");

    let told: Vec<_> =
        world.prompts("executor").iter().map(|it| it.contains("migration linter")).collect();
    assert_eq!(
        (told, &world.json(&["rule", "list"])["rules"]),
        (vec![true, false, false], &json!([]))
    );
}

#[test]
fn remember_has_a_model_fill_the_fields_and_the_same_gate_decides() {
    let world = World::ready(&[]);
    world.play(
        "learner",
        &format!(
            r#"grep -q linter "$prompt" && cat "$dir/rule" || echo '{}'"#,
            json!({"harness_rule": "Do better"})
        ),
    );
    world.write(world.agent("rule"), &rule().to_string());
    world
        .omh(&["remember", "you fool, from now on run the linter on migrations"])
        .exits(0)
        .says("status=created");
    world.omh(&["remember", "just do better"]).exits(1).says("memory-note: not-attempted");
    world.omh(&["rule", "list"]).says("migration linter");
    assert_eq!(world.sh("grep -rl fool .omh || true"), "");
}

fn level(world: &World, category: &str) -> Value {
    let all = world.json(&["trust"])["categories"].as_array().unwrap().clone();
    all.into_iter().find(|it| it["category"] == category).unwrap()["level"].clone()
}

#[test]
#[ignore = "slow"]
fn a_revert_of_either_kind_keeps_the_record_and_the_queue_and_reopens_nothing() {
    for plain in [false, true] {
        let world = World::ready(&[]);
        let task = world.task(&["work", "--category", "ui"]);
        world.task(&["later", "--category", "docs"]);
        world.run(&["--max-rounds", "1"]).ends("budget-exhausted");
        let round = world.json(&["log"])["rounds"][0].clone();
        let id = round["id"].as_str().unwrap();

        if plain {
            world.sh(&format!("git revert --no-edit {}", round["checkpoint"]));
        } else {
            world.omh(&["revert", id]).exits(0);
            world.omh(&["revert", id]).exits(2).says("already");
        }

        assert_eq!(
            (level(&world, "ui"), level(&world, "docs")),
            (json!("supervised"), json!("normal"))
        );
        world.run(&[]).ends("queue-empty");
        assert_eq!(
            (world.has("work.txt"), world.has("later.txt"), world.state(&task)),
            (false, true, json!("done"))
        );
        assert!(
            world.sh("git ls-tree -r omh-state .omh/logs").contains(id)
                && texts(&world)[0].as_str().unwrap().contains("revert")
        );
        assert_eq!(world.sh("git status --porcelain"), "");
        world.omh(&["validate"]).exits(0);
    }
}

#[test]
#[ignore = "slow"]
fn supervised_work_waits_in_review_until_five_clean_approvals() {
    let world = World::ready(&[]);
    world.task(&["first", "--criterion", "c"]);
    world.run(&[]).ends("queue-empty");
    world.omh(&["revert", world.json(&["log"])["rounds"][0]["id"].as_str().unwrap()]).exits(0);

    for number in 0..6 {
        assert_eq!(level(&world, "other"), "supervised");
        let task = world.task(&[&format!("task{number}"), "--criterion", "c"]);
        let pending = world.run(&[]).ends("authority-required").json()["pending"][0].clone();
        assert_eq!((world.state(&task), &pending["kind"]), (json!("review"), &json!("review")));
        let (id, calls) = (pending["id"].as_str().unwrap(), world.prompts("judge").len());
        if number == 0 {
            world.omh(&["deny", id]).exits(0);
            world.run(&[]).ends("blocked");
            world.omh(&["task", "drop", &task]).exits(0);
        } else {
            world.omh(&["approve", id]).exits(0);
            world.run(&[]).ends("queue-empty");
        }
        assert_eq!(
            (world.has(&format!("task{number}.txt")), world.prompts("judge").len()),
            (number > 0, calls)
        );
    }

    assert_eq!(level(&world, "other"), "normal");
    world.task(&["trusted"]);
    world.run(&[]).ends("queue-empty");
}
