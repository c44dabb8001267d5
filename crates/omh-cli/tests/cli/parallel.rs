//! `--jobs`: tasks run together where they cannot meet, and land one at a time.

use crate::world::{World, wait_until};

fn add(world: &World, title: &str, flags: &[&str]) -> String {
    let owns = format!("{title}.txt");
    world.task(&[&[title, "--criterion", "c", "--owns", &owns], flags].concat())
}

fn wait_for(world: &World, names: &[&str]) {
    wait_until("the executors", || names.iter().all(|it| world.agent(it).exists()));
}

fn sorted(mut titles: Vec<String>) -> Vec<String> {
    titles.sort();
    titles
}

#[test]
fn tasks_that_are_apart_run_together_and_one_that_reads_anothers_files_waits() {
    let world = World::ready(&[]);
    add(&world, "a", &[]);
    add(&world, "reader", &["--reads", "a.txt"]);
    add(&world, "b", &[]);
    add(&world, "c", &[]);
    world.play(
        "executor",
        r#"if [ "$title" = reader ]; then cp a.txt reader.txt; else hold "$title"; echo "$title" >"$title.txt"; fi"#,
    );

    let running = world.spawn(&["--jobs", "4"]);
    wait_for(&world, &["a", "b", "c"]);
    assert_eq!(world.calls().len(), 3);
    ["c", "b", "a"].iter().for_each(|it| world.release(it));

    assert_eq!(running.finish().ends("queue-empty").json()["rounds"], 4);
    assert_eq!(sorted(world.landed()), ["a", "b", "c", "reader"]);
    assert_eq!(world.read("reader.txt"), "a\n");
    assert_eq!(world.sh("git status --porcelain; git log --merges"), "");
}

#[test]
#[ignore = "slow"]
fn two_changes_that_pass_alone_and_fail_together_never_both_land() {
    let check = "[ ! -f a.txt ] || [ ! -f b.txt ] || ! grep -q -f a.txt b.txt";
    for (content, landed) in [("same", 1), ("$title", 2)] {
        let world = World::ready(&["--check", check]);
        ["a", "b"].iter().for_each(|it| _ = add(&world, it, &[]));
        world.play("executor", &format!(r#"echo "{content}" >"$title.txt""#));
        world.play("judge", r#"hold "$title"; verdict pass pass"#);

        let running = world.spawn(&["--jobs", "2"]);
        wait_for(&world, &["a", "b"]);
        ["a", "b"].iter().for_each(|it| world.release(it));

        running.finish().ends(if landed == 2 { "queue-empty" } else { "blocked" });
        assert_eq!(world.landed().len(), landed);
        world.sh(check);
    }
}

#[test]
fn a_conflict_goes_back_to_an_executor() {
    let world = World::ready(&[]);
    ["a", "b"].iter().for_each(|it| _ = add(&world, it, &[]));
    world.play("planner", r#"echo '{"amend": {"owns": ["both.txt"]}}'"#);
    world.play(
        "executor",
        r#"if [ "$attempt" = 1 ]; then echo "$title" >both.txt; else echo merged >both.txt; fi"#,
    );
    world.play("judge", r#"hold "$title"; verdict pass pass"#);

    let running = world.spawn(&["--jobs", "2"]);
    wait_for(&world, &["a", "b"]);
    ["a", "b"].iter().for_each(|it| world.release(it));

    running.finish().ends("queue-empty");
    assert_eq!((world.landed().len(), world.read("both.txt")), (2, "merged\n".into()));
    let again = &world.prompts("executor")[2];
    assert!(again.contains("conflict") && again.contains("both.txt"), "{again}");
}

#[test]
#[ignore = "slow"]
fn checks_run_one_at_a_time_unless_the_manifest_says_otherwise() {
    for is_parallel in [false, true] {
        let world = World::with(&[]);
        let (port, clash) = (world.agent("port"), world.agent("clash"));
        let (port, clash) = (port.display(), clash.display());
        let patience = if is_parallel { 600 } else { 10 };
        let check = format!(
            "[ -f a.txt ] || [ -f b.txt ] || exit 0; mkdir {port} || touch {clash}; n=0; \
             until [ -f {clash} ] || [ $n = {patience} ]; do sleep 0.1; n=$((n + 1)); done; rm -rf {port}"
        );
        world.omh(&["init", "--check", &check]).exits(0);
        world.configure(&format!("jobs: 2\nparallel_checks: {is_parallel}"));
        ["a", "b"].iter().for_each(|it| _ = add(&world, it, &[]));
        world.play("executor", r#"hold "$title"; echo work >"$title.txt""#);

        let running = world.spawn(&[]);
        wait_for(&world, &["a", "b"]);
        ["a", "b"].iter().for_each(|it| world.release(it));

        running.finish().ends("queue-empty");
        assert_eq!(world.agent("clash").exists(), is_parallel);
    }
}

#[test]
fn killed_with_three_jobs_a_run_with_one_keeps_every_edit() {
    let world = World::ready(&[]);
    ["a", "b", "c"].iter().for_each(|it| _ = add(&world, it, &[]));
    world.play("executor", r#"echo begun >>"$title.txt"; hold "$title""#);
    let running = world.spawn(&["--jobs", "3"]);
    wait_for(&world, &["a", "b", "c"]);
    drop(running);

    world.play("executor", r#"echo ended >>"$title.txt""#);
    world.run(&["--max-rounds", "1"]).ends("budget-exhausted");
    assert_eq!(world.landed().len(), 1);
    world.run(&[]).ends("queue-empty");

    assert_eq!(world.sh("cat a.txt b.txt c.txt"), ["begun\nended"; 3].join("\n"));
    assert_eq!(sorted(world.landed()), ["a", "b", "c"]);
}

#[test]
fn jobs_share_one_budget() {
    let world = World::ready(&[]);
    ["a", "b", "c", "d", "e"].iter().for_each(|it| _ = add(&world, it, &[]));

    world.run(&["--jobs", "4", "--max-rounds", "2"]).ends("budget-exhausted");

    assert_eq!((world.landed().len(), world.prompts("executor").len()), (2, 2));
    world.run(&["--jobs", "0"]).exits(2);
}
