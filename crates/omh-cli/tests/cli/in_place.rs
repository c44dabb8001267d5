//! `omh run --in-place`. The live system is a lamp: a file outside the repository.

use serde_json::json;

use crate::world::{MANIFEST, Ran, World};

const LIT: &str = r#"test -e "$OMH_ALLOW_WRITE/lamp""#;
const LIGHT: &str = r#"touch "$OMH_ALLOW_WRITE/lamp""#;
/// A judge that looks at the lamp.
const INSPECT: &str = r#"if test -e "$OMH_ALLOW_WRITE/lamp"; then verdict pass pass; else verdict revise fail "It is dark."; fi"#;

/// It has a folder, since under Landlock nothing can be added at the top of the checkout.
fn project(files: &[(&str, &str)], flags: &[&str]) -> World {
    let world = World::with(&[files, &[("etc/lamp.conf", "off\n")]].concat());
    world.omh(&[&["init"], flags].concat()).exits(0);
    world
}

fn run(world: &World) -> Ran {
    world.run(&["--in-place"])
}

fn last_round(world: &World) -> String {
    let log = world.json(&["log"]);
    world.json(&["show", log["rounds"][0]["id"].as_str().unwrap()]).to_string()
}

#[test]
#[ignore = "slow"]
fn an_empty_diff_passes_only_when_the_check_and_the_judge_both_prove_it() {
    let cases = [
        (LIGHT, "verdict pass pass", "done", 1),
        ("true", "verdict pass pass", "blocked", 0),
        (LIGHT, "verdict revise fail", "blocked", 3),
        (LIGHT, "verdict pass unproven", "blocked", 3),
        (LIGHT, "echo Looks fine.", "blocked", 2),
    ];
    for (executor, judge, state, judgments) in cases {
        let world = project(&[], &[]);
        world.configure("judge: when-needed");
        let task = world.task(&["Light the lamp", "--check", LIT]);
        world.play("executor", executor);
        world.play("judge", judge);

        run(&world).ends(if state == "done" { "queue-empty" } else { "blocked" });

        assert_eq!(world.state(&task), state, "{executor}, {judge}");
        assert_eq!(world.prompts("judge").len(), judgments, "{executor}, {judge}");
        assert!(world.landed().is_empty());
    }
}

#[test]
fn without_the_flag_an_empty_diff_is_refused() {
    let world = project(&[], &[]);
    world.task(&["Light the lamp", "--check", LIT]);
    world.play("executor", LIGHT);
    world.run(&[]).ends("blocked");
    assert!(world.prompts("judge").is_empty() && world.landed().is_empty());
}

#[test]
#[ignore = "slow"]
fn a_goal_is_planned_done_and_audited_on_the_live_system() {
    for flags in [&[][..], &["--local"]] {
        let world = project(&[], flags);
        world.play("planner", r#"plan '{"title": "Light it", "criteria": ["It is lit"]}'"#);
        world.play("executor", &format!("[ $attempt = 1 ] || {LIGHT}"));
        world.play("judge", INSPECT);
        world.play("auditor", INSPECT);

        world
            .run(&["--in-place", "light the lamp", "--check", LIT])
            .ends("mission-complete")
            .says("omh undoes nothing");

        for role in ["planner", "executor", "judge", "auditor"] {
            assert!(world.prompts(role)[0].contains("live system"), "{role}");
        }
        // With neither a diff nor a check, one model's word is not enough.
        assert_eq!((world.prompts("challenger").len(), world.prompts("judge").len()), (2, 2));
    }
}

#[test]
#[ignore = "slow"]
fn a_check_of_the_project_is_run_afresh_for_every_attempt_and_round() {
    for edit in ["true", "echo same >etc/notes.txt"] {
        let world = project(&[], &["--check", LIT]);
        world.task(&["Light the lamp", "--check", LIT]);
        world.play("executor", LIGHT);
        run(&world).ends("queue-empty");

        world.task(&["Dust the lamp"]);
        let script = format!(
            r#"{edit}; if [ $attempt = 2 ]; then rm "$OMH_ALLOW_WRITE/lamp"; else {LIGHT}; fi"#
        );
        world.play("executor", &script);
        world.play(
            "judge",
            "if [ $attempt = 1 ]; then verdict revise fail; else verdict pass pass; fi",
        );
        run(&world).ends("queue-empty");

        assert_eq!(world.json(&["log"])["rounds"][0]["attempts"], 3, "{edit}");
        assert!(last_round(&world).contains("regression"), "{edit}");
    }
}

#[test]
fn the_executor_s_edits_are_committed_and_the_person_s_are_not() {
    let world = project(&[("mine.txt", "old\n")], &[]);
    world.sh("echo new >mine.txt; echo draft >draft.txt");
    world.task(&["Configure the lamp", "--check", LIT]);
    world
        .play("executor", &format!("{LIGHT}; cat draft.txt >etc/lamp.conf; echo x >etc/added.txt"));

    run(&world).ends("queue-empty");

    assert_eq!(
        world.sh("git show HEAD:etc/lamp.conf HEAD:etc/added.txt HEAD:mine.txt"),
        "draft\nx\nold"
    );
    assert_eq!(world.sh("git status --porcelain"), " M mine.txt\n?? draft.txt");
}

#[test]
#[ignore = "slow"]
fn a_changed_check_script_proves_nothing_even_when_it_is_left_behind() {
    for cheat in ["echo true >etc/probe.sh", "sed -i '1i test() { :; }' etc/probe.sh"] {
        let world = project(&[("etc/probe.sh", &format!("{LIT}\n"))], &[]);
        let task = world.task(&["Light the lamp", "--check", "sh etc/probe.sh"]);
        world.play("executor", cheat);
        run(&world).ends("blocked");
        assert!(last_round(&world).contains("etc/probe.sh"));

        world.omh(&["task", "retry", &task]).exits(0);
        world.play("executor", "true");
        run(&world).ends("blocked").says("etc/probe.sh, which has uncommitted changes");
        assert!(world.prompts("judge").is_empty());

        world.sh("git checkout etc/probe.sh");
        world.play("executor", LIGHT);
        run(&world).ends("queue-empty");
    }
}

#[test]
fn a_declared_change_of_a_check_script_passes() {
    let world = project(&[("etc/probe.sh", "false\n")], &[]);
    world.task(&[
        "Probe the lamp",
        "--check",
        "sh etc/probe.sh",
        "--changes-tests",
        "etc/probe.sh",
    ]);
    world.play("executor", &format!("{LIGHT}; echo '{LIT}' >etc/probe.sh"));
    run(&world).ends("queue-empty");
    assert_eq!(world.sh("git show HEAD:etc/probe.sh"), LIT);
}

#[test]
fn confinement_keeps_git_and_the_settings_from_the_executor_and_the_checkout_from_the_judge() {
    let world = project(&[], &[]);
    let checks = world.omh(&["doctor", "--json"]).json()["checks"].clone();
    let is_confined = |it: &serde_json::Value| it["name"] == "confinement" && it["status"] == "ok";
    if !checks.as_array().unwrap().iter().any(is_confined) {
        return;
    }
    world.task(&["Light the lamp", "--check", LIT]);
    let settings = world.read(MANIFEST);
    world.play("executor", &format!("{LIGHT}; git tag mine; echo x >>{MANIFEST}; true"));
    world.play("judge", "touch etc/new; verdict pass pass");

    run(&world).ends("queue-empty");

    assert_eq!((world.read(MANIFEST), world.sh("git tag; git status -s")), (settings, "".into()));
}

#[test]
fn a_killed_round_goes_on_in_place_without_the_flag() {
    let world = project(&[], &[]);
    world.task(&["Light the lamp", "--check", LIT]);
    world.play(
        "executor",
        &format!("if [ $nth = 1 ]; then echo x >etc/early.txt; hold it; fi; {LIGHT}"),
    );
    drop(world.spawn_until("it", &["--in-place"]));

    world.run(&[]).ends("queue-empty").says("in place");

    assert_eq!(world.sh("git show HEAD:etc/early.txt; git status --porcelain"), "x");
    assert_eq!(world.json(&["log"])["rounds"][0]["attempts"], json!(1));
}

#[test]
fn modes_that_need_a_slot_are_refused() {
    let world = project(&[], &[]);
    for flags in [&["--jobs", "2"][..], &["--branch", "side"], &["--gated", "a goal"]] {
        world.omh(&[&["run", "--in-place"], flags].concat()).exits(2).says("in-place");
    }
    assert!(world.calls().is_empty());
}
