//! Several independent tries at one task.

use serde_json::{Value, json};

use crate::world::World;

/// The tries run at once, and know themselves by their slots.
///
/// Try 1 breaks the check. Tries 2 and 3 pass their own tests, and only 3 passes the other's too.
const TRIES: &str = r#"[ "$attempt" = 1 ] && [ -e answer ] && echo "$nth" >>"$dir/dirty"
[ "$attempt" != 1 ] || case $PWD in *100/tree) nth=2 ;; *200/tree) nth=3 ;; *) nth=1 ;; esac
touch "$dir/began-$nth"; until [ -e "$dir/began-1" ] && [ -e "$dir/began-3" ]; do sleep 0.05; done
case $nth in
1) echo 1 >answer; echo 'exit 1' >tests/first.sh ;;
2) echo 41 >answer; echo 'grep -q 4 answer' >tests/loose.sh ;;
3) echo 42 >answer; echo 'grep -q 42 answer || { echo NOT-42; exit 1; }' >tests/exact.sh ;;
*) cat answer >"$dir/revised-from"; echo 43 >>answer ;;
esac
echo "{\"status\": \"done\", \"summary\": \"SAID-$nth\", \"usage\": {\"cost_usd\": $nth}}""#;

fn project() -> World {
    let world = World::with(&[("tests/old.sh", "true\n")]);
    world.omh(&["init", "--check", "for test in tests/*.sh; do sh $test || exit 1; done"]).exits(0);
    world.task(&["one", "--criterion", "c"]);
    world.play("executor", TRIES);
    world
}

pub fn costs_and_choice(world: &World) -> Value {
    let id = world.json(&["log"])["rounds"][0]["id"].as_str().unwrap().to_owned();
    world.omh(&["show", &id]).says("$2.00");
    let shown = world.json(&["show", &id]);
    let tries = shown["tries"].as_array().unwrap_or_else(|| panic!("{shown}")).iter();
    tries.map(|it| json!([it["cost_usd"], it["chosen"].is_string()])).collect()
}

#[test]
fn the_gate_and_the_tests_of_the_others_sort_out_independent_tries() {
    let world = project();
    world.run(&["--tries", "3"]).ends("queue-empty").says("try 3");

    assert_eq!(world.sh("cat answer; echo tests/*"), "42\ntests/exact.sh tests/old.sh");
    assert_eq!(costs_and_choice(&world), json!([[1.0, false], [2.0, false], [3.0, true]]));
    assert!(!world.agent("dirty").exists() && !world.prompts("executor").concat().contains("SAID"));
    let [pick, _] = &world.prompts("judge")[..] else { panic!("{:?}", world.calls()) };
    assert!(pick.contains("fails the tests of try 3") && pick.contains("NOT-42"), "{pick}");
    assert!(!pick.contains("Try 1") && !pick.contains("tests of try 2") && !pick.contains("SAID"));
}

#[test]
#[ignore = "slow"]
fn the_pick_of_the_judge_is_reviewed_and_revised_across_a_kill() {
    let world = project();
    world.play(
        "judge",
        r#"case $nth in 1) hold pick ;; 2) echo '{"pick": 2}' ;; 3) verdict revise fail more ;; *) verdict pass pass ;; esac"#,
    );
    drop(world.spawn_until("pick", &["--tries", "3"]));
    world.run(&[]).ends("queue-empty");

    assert_eq!(world.read(world.agent("revised-from")), "41\n");
    assert_eq!(world.sh("cat answer; echo tests/*"), "41\n43\ntests/loose.sh tests/old.sh");
    assert_eq!(costs_and_choice(&world), json!([[1.0, false], [2.0, true], [3.0, false]]));
    assert_eq!(world.json(&["status"])["cost_usd"], 10.0);
}

#[test]
fn where_no_try_passes_one_is_revised_and_nothing_unverified_lands() {
    let world = project();
    world.play("executor", "echo \"exit $nth\" >tests/new.sh");
    world.run(&["--tries", "2"]).ends("blocked").says("No try passed the gate");
    assert!(world.landed().is_empty() && world.prompts("judge").is_empty());
    assert_eq!(world.prompts("executor").len(), 4);
    for flags in [&["--tries", "0"][..], &["--tries", "17"], &["--tries", "2", "--in-place"]] {
        world.omh(&[&["run"], flags].concat()).exits(2).says("tries");
    }
}
