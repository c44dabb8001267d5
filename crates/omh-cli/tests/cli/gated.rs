//! Research, a plan that a person approves, the work on its own branch, its evaluation, and `ship`.

use crate::world::World;

const RESEARCH: &str = ".omh/plans/research.md";
const PLAN: &str = ".omh/plans/plan.md";
const REPORT: &str = ".omh/plans/eval_report.md";

fn planning() -> World {
    let world = World::ready(&[]);
    world.play("researcher", r#"echo "{\"text\": \"Finding $nth\", \"answers\": [\"Looked.\"]}""#);
    world.play(
        "planner",
        r#"echo '{"tasks": [{"title": "one", "criteria": ["c"]}], "answers": ["Kept small."]}'"#,
    );
    world
}

fn approve(world: &World) {
    world.omh(&["approve", &world.request("plan")]).exits(0);
}

fn append(world: &World, page: &str, text: &str) {
    world.write(page, &(world.read(page) + text));
}

fn next(world: &World) -> String {
    world.json(&["status"])["next"].as_str().unwrap().to_owned()
}

fn evaluated() -> World {
    let world = planning();
    world.run(&["--gated", "add one"]).ends("authority-required");
    approve(&world);
    world.run(&["--gated"]).ends("authority-required").says("omh ship");
    world
}

#[test]
#[ignore = "slow"]
fn step_by_step_every_note_is_addressed_and_only_ship_merges() {
    let world = planning();
    world.omh(&["research", "add one"]).exits(0);
    append(&world, RESEARCH, "\r\n> NOTE: see the cache\r\n> note: and the log\r\n");
    world.omh(&["research"]).exits(0);
    let (page, asked) = (world.read(RESEARCH), &world.prompts("researcher")[1]);
    assert!(asked.contains("1. see the cache\n2. and the log"), "{asked}");
    for kept in ["Finding 2", "see the cache", "Looked.", "and the log"] {
        assert!(page.contains(kept), "{page}");
    }

    world.omh(&["implement"]).exits(3).says("omh plan");
    world.omh(&["plan"]).exits(0).says("omh approve");
    append(&world, PLAN, "> NOTE: keep it small\n");
    world.omh(&["approve", &world.request("plan")]).exits(2).says("has notes");
    world.omh(&["next"]).exits(2).says("gated");
    world.omh(&["plan"]).exits(0);
    assert!(world.read(PLAN).contains("Note: keep it small\n  - Answer: Kept small."));
    world.omh(&["implement"]).exits(3);
    assert!(world.prompts("executor").is_empty());

    approve(&world);
    world.omh(&["evaluate"]).exits(3).says("omh implement");
    world.omh(&["implement"]).exits(0);
    world.omh(&["ship"]).exits(1).says("not passed an evaluation");
    world.omh(&["evaluate"]).exits(0);
    assert!(world.read(REPORT).contains("Evaluation: pass"));
    assert!(!world.has("one.txt") && world.landed().is_empty());

    world.omh(&["ship"]).exits(0);
    assert!(world.has("one.txt") && world.landed() == ["one"]);
    assert_eq!(world.sh("git status --porcelain; git branch"), "* main\n  omh-state");
    assert_eq!(world.json(&["log"])["rounds"][0]["verdict"], "pass");
    world.omh(&["validate"]).exits(0);
    world.omh(&["ship"]).exits(2);
    world.omh(&["next"]).exits(0);
    world.run(&[]).exits(0);
}

#[test]
fn an_edit_voids_the_approval_and_saving_the_plan_another_way_does_not() {
    let world = planning();
    world.run(&["--gated", "add one"]).ends("authority-required");
    approve(&world);
    world.write(PLAN, &world.read(PLAN).replace("[ ] one", "[ ] two"));

    world.omh(&["implement"]).exits(3).says("has changed since you approved it");
    world.run(&[]).ends("authority-required");
    assert!(world.prompts("executor").is_empty());

    approve(&world);
    world.write(PLAN, &format!("\u{feff}{}", world.read(PLAN).replace('\n', "\r\n")));
    world.omh(&["implement"]).exits(0);
    assert_eq!(world.sh("git log --all --format=%s --grep=^Omh-Round:"), "two");
}

#[test]
fn an_edit_during_the_work_stops_it_until_the_plan_is_approved_again() {
    let world = planning();
    world.write(PLAN, "# Mine\n\n- [ ] one\n- [ ] two\n");
    world.run(&["--gated"]).ends("authority-required");
    approve(&world);
    world.play("executor", r#"hold working; echo work >"$title.txt""#);

    let running = world.spawn_until("working", &["--gated"]);
    world.write(PLAN, "# Mine\n\n- [ ] one\n- [ ] three\n");
    world.release("working");
    running.finish().ends("authority-required");

    approve(&world);
    world.run(&["--gated"]).ends("authority-required");
    world.omh(&["ship"]).exits(0);
    assert_eq!(world.landed(), ["one", "three"]);
}

#[test]
fn a_persons_own_plan_is_used_as_it_is() {
    let world = World::with(&[]);
    let plan = "# Greeting\r\n\r\nSay HELLO in a file.\r\n";
    world.omh(&["init"]).exits(0);
    world.write(PLAN, plan);
    world.play("executor", "echo hello >hello.txt");

    world.omh(&["plan"]).exits(0);
    approve(&world);
    world.omh(&["implement"]).exits(0);
    world.omh(&["evaluate"]).exits(0);
    assert_eq!(world.read(PLAN), plan);
    world.omh(&["ship"]).exits(0);

    assert!(world.has("hello.txt") && world.prompts("planner").is_empty());
    assert!(["executor", "judge"].iter().all(|it| world.prompts(it)[0].contains("Say HELLO")));
}

#[test]
fn low_marks_fail_the_evaluation_until_their_findings_are_mended() {
    let world = planning();
    world.play("executor", r#"echo work >"$nth.txt""#);
    world.play("auditor", r#"mark=$((nth == 1 ? 2 : 4)); verdict pass pass | sed "s/^{/{\"marks\": {\"code_quality\": $mark, \"error_handling\": 4, \"performance\": 3, \"documentation\": 4}, /""#);
    world.omh(&["plan", "add one"]).exits(0);
    approve(&world);
    world.omh(&["implement"]).exits(0);

    world.omh(&["evaluate"]).exits(3);
    assert!(world.read(REPORT).contains("Evaluation: fail"));
    world.omh(&["ship"]).exits(1);

    world.run(&["--gated"]).ends("authority-required");
    world.omh(&["ship"]).exits(0);
    assert!(world.has("2.txt") && world.read(REPORT).contains("Mean: 3.75"));
}

#[test]
fn ship_refuses_work_that_conflicts_or_fails_with_newer_commits_and_takes_the_rest() {
    let world = evaluated();
    world.configure("checks: ['[ ! -f one.txt ] || [ ! -f rival.txt ]']");
    world.sh("git commit -qam settings; echo mine >one.txt; git add one.txt; git commit -qm mine");
    world.omh(&["ship"]).exits(1).says("conflicts");
    assert!(next(&world).starts_with("Merge main into omh/gated-"));
    world.omh(&["status"]).says("conflicts with newer commits in one.txt");

    world.sh("git mv one.txt rival.txt; git commit -qm rival");
    world.omh(&["ship"]).exits(1).says("with the newer commits");
    assert!(!world.has("one.txt"));

    world.sh("git mv rival.txt friend.txt; git commit -qm friend; echo edited >README.md");
    assert!(next(&world).starts_with("`omh ship` merges"));
    world.omh(&["ship"]).exits(0);
    assert!(world.has("one.txt") && world.has("friend.txt"));
    assert_eq!(world.sh("git status --porcelain"), " M README.md");
}

#[test]
fn status_leads_from_a_conflict_through_a_new_evaluation_to_ship() {
    let world = evaluated();
    world.sh("echo mine >one.txt; git add one.txt; git commit -qm mine one.txt");
    world.omh(&["ship"]).exits(1).says("conflicts");
    world.sh("git switch -q $(git branch --list 'omh/gated-*'); git merge -q -X theirs -m mend main; git switch -q main");
    assert_eq!(next(&world), "Run `omh evaluate`.");
    world.omh(&["ship"]).exits(1).says("has changed since its evaluation");

    world.omh(&["evaluate"]).exits(0);
    assert!(next(&world).starts_with("`omh ship` merges"));
    world.omh(&["ship"]).exits(0);
}

#[test]
#[ignore = "slow"]
fn an_approved_remote_gets_the_work_on_its_main_branch_only_with_ship() {
    let world = planning();
    world.sh("git init -q --bare ../remote; git remote add origin ../remote");
    world.omh(&["init", "--remote", "origin"]).exits(0);
    world.run(&["--gated", "add one"]).ends("authority-required");
    approve(&world);
    world.run(&["--gated"]).ends("authority-required");
    assert_eq!(world.sh("git -C ../remote ls-tree main one.txt 2>/dev/null || true"), "");

    world.omh(&["ship"]).exits(0);
    assert_eq!(world.sh("git -C ../remote rev-parse main"), world.sh("git rev-parse main"));
}

#[test]
fn with_local_records_status_says_ship_and_later_work_hears_of_no_plan() {
    let world = World::ready(&["--local"]);
    world.write(PLAN, "- [ ] one\n");
    world.run(&["--gated"]).ends("authority-required");
    world.omh(&["next"]).exits(2).says("gated");
    approve(&world);
    world.run(&["--gated"]).ends("authority-required");
    world.omh(&["status"]).says("omh ship");

    world.omh(&["ship"]).exits(0);
    assert_eq!(world.json(&["status"])["awaits_shipping"], false);
    world.task(&["two"]);
    world.run(&[]).ends("queue-empty");
    assert!(!world.prompts("executor")[1].contains("plan.md"));
    assert_eq!(world.sh("git ls-files"), "README.md\none.txt\ntwo.txt");
}

#[test]
fn a_clone_ships_once_it_has_the_branch() {
    let first = evaluated();
    let other = first.cloned();
    other.sh("branch=$(git for-each-ref --format='%(refname:lstrip=3)' refs/remotes/origin/omh)
        git branch -q $branch origin/$branch");
    other.omh(&["ship"]).exits(0);
    assert!(other.has("one.txt") && other.calls().is_empty());
}

#[test]
fn it_starts_where_omh_was_never_set_up_and_no_role_can_ship() {
    let mut world = World::with(&[]);
    world.play("planner", r#"echo '{"tasks": [{"title": "one"}]}'"#);
    world.run(&["--gated", "add one"]).ends("authority-required");
    approve(&world);
    world.run(&[]).ends("authority-required");

    world.set("OMH_ROLE", Some("executor"));
    world.omh(&["ship"]).exits(2);
    world.set("OMH_ROLE", None);
    world.omh(&["ship"]).exits(0);
    assert_eq!(world.landed(), ["one"]);
}

#[test]
fn the_same_goal_with_other_spacing_stays_gated() {
    let world = World::ready(&["--local"]);
    world.play("planner", r#"echo '{"tasks": [{"title": "one"}]}'"#);
    world.run(&["--gated", "add one"]).ends("authority-required");
    approve(&world);
    world.run(&["add\n  one"]).ends("authority-required").says("omh ship");
    assert!(!world.has("one.txt"));
}
