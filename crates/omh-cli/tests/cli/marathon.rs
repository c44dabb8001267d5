//! A long run with four jobs, in which agents fail in every way that a run should outlast.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::time::Duration;

use crate::world::{World, processes, wait_until};

/// The rounds of an ordinary test run. `OMH_SOAK_ROUNDS` sets another number.
const SAMPLE: usize = 40;
const BATCH: usize = 20;
/// Fails on a file that is wrong, and on two neighbours that each claim the same thing.
const CHECK: &str = "! grep -rq wrong work && [ -z \"$(grep -rh claim work | sort | uniq -d)\" ]";

fn scenario(rounds: usize) -> World {
    let world = World::with(&[("work/0", "start\n")]);
    world.install("sort uniq seq");
    world.omh(&["init", "--check", CHECK]).exits(0);
    world.play("planner", &format!(r#"first=$(($(grep -r '' work | grep -c '')))
        [ "$first" -le {rounds} ] || {{ echo '{{"tasks": []}}'; exit; }}
        tasks=$(seq "$first" $((first + {BATCH} - 1)) | sed 's|.*|{{"title": "&", "criteria": ["c"], "owns": ["work/&"]}},|' | tr -d '\n')
        echo "{{\"tasks\": [${{tasks%,}}]}}""#));
    world.play(
        "executor",
        r#"once() { mkdir "$dir/once.$title" 2>/dev/null; }
        file=work/$title; echo "$title" >"$file"
        case "$((title % 20)) $attempt" in
        "1 1") echo wrong >"$file" ;;
        "3 1") echo half >"$file"; kill -KILL $$ ;;
        "5 1") if once; then echo '{"retry_after_s": 1}'; exit 75; fi ;;
        "7 1") if once; then echo '{"status": "handoff", "summary": "Half done."}'; fi ;;
        "9 1") (sleep 600 &) ;;
        "11 1") head -c 2000000 /dev/zero | tr '\0' x ;;
        "14 1" | "15 1") echo "claim $((title / 20))" >"$file" ;;
        esac"#,
    );
    world.play("judge", r#"case "$((title % 20)) $attempt" in
        "17 1") verdict revise fail "Try again." ;;
        "18 1") if mkdir "$dir/once.$title" 2>/dev/null; then echo "Looks fine."; else verdict pass pass; fi ;;
        *) verdict pass pass ;; esac"#);
    world
}

fn resident_kb(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|it| it.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok())
}

#[test]
#[ignore = "a soak, which CI runs"]
fn with_four_jobs_and_faults_every_checkpoint_is_green() {
    let wanted = std::env::var("OMH_SOAK_ROUNDS").ok();
    let rounds = wanted.as_ref().map_or(SAMPLE, |it| it.parse().unwrap());
    let world = scenario(rounds);
    let landed = || std::fs::read_dir(world.repo.join("work")).unwrap().count() - 1;
    let flags = ["fill the folder", "--jobs", "4", "--max-rounds", "100000"];

    for kill_at in [6, 15] {
        let _running = world.spawn(&flags);
        wait_until("the moment for a kill", || landed() >= kill_at);
    }
    let (mut running, mut sizes) = (world.spawn(&flags), Vec::new());
    while running.child.try_wait().unwrap().is_none() {
        sizes.extend(resident_kb(running.child.id()).map(|size| (landed(), size)));
        std::thread::sleep(Duration::from_millis(100));
    }
    running.finish().ends("mission-complete");

    let titles = world.landed();
    assert_eq!((titles.len(), BTreeSet::from_iter(&titles).len()), (rounds, rounds));
    world.sh(&format!(
        "git clone -q . ../copy; cd ../copy
        for commit in $(git rev-list HEAD); do git checkout -q $commit; {CHECK} || exit 1; done"
    ));
    assert_eq!(world.sh("git status --porcelain"), "");
    world.omh(&["validate"]).exits(0);
    wait_until("every process to end", || processes(&world).is_empty());

    if wanted.is_some() {
        let most = |until| sizes.iter().filter(|it| it.0 <= until).map(|it| it.1).max().unwrap();
        let (early, late) = (most(100), most(rounds));
        println!("largest resident size: {early} KB to round 100, {late} KB to round {rounds}");
        assert!(late * 2 <= early * 3);
    }
}
