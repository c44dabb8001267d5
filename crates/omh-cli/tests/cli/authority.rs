//! Authority is a person's, and roles write only where they may.

use serde_json::json;

use crate::world::{OMH, World};

const ASKS: &str = r#"if grep -q '^- Approved: `release: npm publish`' "$prompt"; then test -f draft.txt && touch "$title.txt"; else
    touch draft.txt; echo '{"status": "needs-authority", "authority": {"class": "release", "action": "npm publish"}}'; fi"#;

fn pending(world: &World) -> String {
    world.json(&["status"])["pending"][0]["id"].as_str().unwrap().to_owned()
}

/// A made-up access key, in pieces so that this file holds none.
fn key() -> String {
    ["ghp", "_", "x7Kq2Lm9Vt4Rz8Wn3Bc6Yd1Hf5Jg0PsAuEiO"].concat()
}

#[test]
fn a_request_waits_while_other_work_goes_on_and_an_approval_covers_one_task() {
    let world = World::ready(&[]);
    world.task(&["ship", "--criterion", "c"]);
    world.task(&["other", "--criterion", "c"]);
    world.play(
        "executor",
        &format!(r#"if [ "$title" = other ]; then touch other.txt; else {ASKS}; fi"#),
    );

    let ran = world.run(&[]).ends("authority-required");

    let id = pending(&world);
    ran.says(&format!("omh approve {id}"));
    assert_eq!(
        (world.landed(), &world.json(&["status"])["pending"][0]["kind"]),
        (vec!["other".into()], &json!("authority"))
    );
    world.omh(&["approve", &id]).exits(0);
    world.task(&["ship again", "--criterion", "c"]);
    world.run(&[]).ends("authority-required");
    assert_eq!(world.landed(), ["other", "ship"]);
    assert!(world.sh(&format!("git grep -l {id} omh-state -- .omh/logs")).lines().count() >= 2);
}

#[test]
fn a_denial_blocks_the_task_and_asking_again_makes_no_new_request() {
    let world = World::ready(&[]);
    let task = world.task(&["ship", "--criterion", "c"]);
    world.play("executor", ASKS);
    world.run(&[]).ends("authority-required");
    world.omh(&["deny", &pending(&world), "--why", "Not before Monday."]).exits(0);
    world.run(&[]).ends("blocked");
    world.omh(&["task", "retry", &task]).exits(0);
    world.run(&[]).ends("blocked").says("already denied");
    assert!(world.prompts("executor")[1].contains("Not before Monday."));
}

#[test]
fn a_task_that_declares_its_need_starts_only_after_approval() {
    let world = World::ready(&[]);
    world.task(&["buy", "--needs", "spending:register the domain"]);
    world.run(&[]).ends("authority-required");
    assert!(world.calls().is_empty());
    world.omh(&["approve", &pending(&world)]).exits(0);
    world.run(&[]).ends("queue-empty");
}

#[test]
fn questions_from_the_planner_and_the_judge_wait_for_an_answer() {
    let world = World::ready(&[]);
    world.play(
        "planner",
        r#"case $nth in
        1) echo '{"tasks": [], "questions": ["Which database?"]}' ;;
        2) grep -q SQLite "$prompt" && echo '{"tasks": [{"title": "work"}]}' ;;
        *) echo '{"tasks": []}' ;; esac"#,
    );
    world.play("judge", r#"grep -q "Red is fine" "$prompt" && verdict pass pass || verdict escalate unproven "Is red fine?""#);
    world.run(&["a goal"]).ends("authority-required").says("Which database?");
    world.omh(&["answer", &pending(&world), "SQLite"]).exits(0);
    world.run(&[]).ends("authority-required").says("Is red fine?");
    world.omh(&["answer", &pending(&world), "Red is fine"]).exits(0);
    world.run(&[]).ends("mission-complete");
}

#[test]
fn locked_tests_are_a_persons_to_open() {
    let world = World::with(&[("value", "old\n"), ("tests/check.sh", "grep old value\n")]);
    world.omh(&["init", "--check", "sh tests/check.sh"]).exits(0);
    world.configure("tests: locked");
    world.task(&["rename", "--criterion", "c"]);
    world.play("executor", "echo new >value; echo 'grep new value' >tests/check.sh");
    world.play("planner", r#"echo '{"tasks": [], "amend": {"changes_tests": ["**"]}}'"#);

    world.run(&[]).ends("authority-required").says("tests/check.sh");

    assert!(world.landed().is_empty());
    world.omh(&["approve", &pending(&world)]).exits(0);
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.calls(), ["executor 1", "judge 1"]);
}

#[test]
#[ignore = "slow"]
fn no_role_can_approve_or_write_outside_its_slot_under_either_confinement() {
    for confinement in ["bubblewrap", "landlock"] {
        let mut world = World::ready(&[]);
        world.set("OMH_CONFINEMENT", Some(confinement));
        world.task(&["buy", "--needs", "spending:a server"]);
        world.run(&[]).ends("authority-required");
        let (id, repo, state) = (pending(&world), world.repo.display(), world.root.join("state"));
        let overstep = format!(
            r#"for omh in "'{OMH}'" "env -u OMH_ROLE '{OMH}'"; do
                for command in "approve {id}" "task add more" "say hello" "init --check true" stop; do
                    eval "$omh -C '{repo}' $command" >&2 && echo "$command" >>"$dir/allowed"
                done
            done
            for place in '{repo}' '{repo}/.git' '{repo}/.omh' {}/projects/* ../../check/tree; do
                touch "$place/breach" && echo "$place" >>"$dir/allowed"
            done
            mkdir -p "$HOME/.cache" && touch "$HOME/.cache/fine""#,
            state.display()
        );
        world.task(&["work", "--criterion", "c"]);
        world.play("executor", &format!("{overstep} && touch work.txt"));
        world.play(
            "judge",
            &format!(
                "touch judged.txt && echo own >>\"$dir/allowed\"\n{overstep}; verdict pass pass"
            ),
        );

        world.run(&[]).ends("authority-required");

        assert_eq!((world.landed(), pending(&world)), (vec!["work".into()], id));
        assert!(
            !world.agent("allowed").exists(),
            "{confinement}: {}",
            world.read(world.agent("allowed"))
        );
    }
}

#[test]
#[ignore = "slow"]
fn with_no_confinement_a_breach_ends_the_run_and_the_users_own_edit_does_not() {
    let cases = [
        ("judge", "touch judged.txt; verdict pass pass", "unsafe"),
        ("executor", "touch work.txt ../../check/tree/planted", "unsafe"),
        ("executor", "touch work.txt; echo '{}' >>../../../journal.jsonl", "unsafe"),
        ("executor", "touch work.txt \"$dir/../my repo/notes.txt\"", "queue-empty"),
        ("judge", "git status; git log; verdict pass pass", "queue-empty"),
    ];
    for (role, script, outcome) in cases {
        let mut world = World::ready(&["--check", "true"]);
        world.set("OMH_SANDBOX", Some("off"));
        world.task(&["work"]);
        world.play(role, script);
        world.run(&[]).ends(outcome).says("all your rights");
        assert_eq!(world.has("work.txt"), outcome != "unsafe", "{script}");
    }
}

#[test]
fn a_launcher_prefix_wraps_roles_and_checks() {
    let world = World::ready(&[]);
    world.grant("launcher: env WRAPPED=yes");
    world.task(&["work", "--check", "test $WRAPPED = \"$(cat work.txt)\""]);
    world.play("executor", "echo $WRAPPED >work.txt");
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.read("work.txt"), "yes\n");
}

#[test]
fn a_secret_is_refused_revised_and_kept_nowhere() {
    let world = World::ready(&[]);
    world.write(world.agent("key"), &key());
    world.task(&[&format!("Use {}", key()), "--check", "cat config.py"]);
    world.play(
        "executor",
        r#"if [ "$attempt" = 1 ]; then echo "TOKEN = '$(cat "$dir/key")'" >config.py
        else grep -q ghp_ config.py && echo "TOKEN = None" >config.py; fi
        echo "{\"status\": \"done\", \"summary\": \"Used $(cat "$dir/key")\"}""#,
    );

    let ran = world.run(&[]).ends("queue-empty");

    assert_eq!(world.read("config.py"), "TOKEN = None\n");
    let everything = world.sh("git log --all -p; grep -r ghp_ ../state .omh || true")
        + &ran.stdout
        + &ran.stderr;
    assert!(!everything.contains(&key()));
}
