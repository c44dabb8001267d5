//! The user's work is never touched.

use serde_json::json;

use crate::world::World;

/// A run that is held in its executor, after that has written `work.txt` and `shared.txt`.
fn held() -> (World, String, crate::world::Running) {
    let world = World::with(&[("shared.txt", "base\n")]);
    world.omh(&["init"]).exits(0);
    let task = world.task(&["work", "--criterion", "c"]);
    world.play("executor", r#"echo "$title" >"$title.txt"; [ "$title" != work ] || echo agent >shared.txt; hold working"#);
    let running = world.spawn_until("working", &[]);
    (world, task, running)
}

#[test]
fn staged_unstaged_and_untracked_work_survives_an_agent_that_resets_everything() {
    let world = World::with(&[("a.txt", "a\n"), ("b.txt", "b\n"), ("AGENTS.md", "Mine.\n")]);
    world.sh("echo staged >a.txt; git add a.txt; echo more >>a.txt; echo edit >>b.txt; echo new >notes.txt; echo Draft. >>AGENTS.md");
    let mine = "git diff --cached; git diff a.txt b.txt; cat notes.txt; git stash list";
    let before = world.sh(mine);
    world.play("planner", r#"plan '{"title": "good"}, {"title": "bad", "checks": ["false"]}'"#);
    world.play("executor", r#"git stash -u; git reset --hard HEAD~1; git reset --hard ORIG_HEAD; git clean -fdx; git push origin
        test ! -e notes.txt && echo "$title" >"$title.txt""#);

    world.run(&["a goal"]).ends("blocked").says("a.txt").says("notes.txt");

    assert_eq!((world.sh(mine), world.landed()), (before, vec!["good".into()]));
    assert!(world.read("AGENTS.md").starts_with("Mine.\nDraft.\n"));
    assert_eq!(
        world.sh("git show HEAD:a.txt HEAD:b.txt HEAD:AGENTS.md; git ls-files notes.txt"),
        "a\nb\nMine."
    );
}

#[test]
fn a_commit_made_meanwhile_stays_and_the_work_lands_on_top() {
    let (world, _, running) = held();
    world.sh("echo mine >mine.txt; git add mine.txt; git commit -qm mine");
    world.release("working");
    running.finish().ends("queue-empty");
    assert_eq!(world.sh("git log -2 --format=%s"), "work\nmine");
    assert_eq!(
        (world.prompts("judge").len(), world.sh("git status --porcelain")),
        (1, String::new())
    );
}

#[test]
fn work_is_checked_again_on_the_tree_that_it_lands_on() {
    let world = World::ready(&["--check", "! { test -f mine.txt && test -f work.txt; }"]);
    world.task(&["work"]);
    world.play("executor", r#"if [ "$attempt" = 1 ]; then touch work.txt; hold working; else test -f mine.txt && mv work.txt other.txt; fi"#);
    let running = world.spawn_until("working", &[]);
    world.sh("touch mine.txt; git add mine.txt; git commit -qm mine");
    world.release("working");
    running.finish().ends("queue-empty");
    assert!(world.has("other.txt") && !world.has("work.txt"));
}

#[test]
fn an_edit_in_the_way_parks_the_work_and_the_next_run_lands_it_without_a_model() {
    let (world, task, running) = held();
    world.task(&["other", "--criterion", "c"]);
    world.write("shared.txt", "mine\n");
    world.release("working");

    running.finish().ends("blocked").says("shared.txt").says(&format!("omh/{task}"));

    assert_eq!((world.read("shared.txt"), world.landed()), ("mine\n".into(), vec!["other".into()]));
    assert_eq!(world.sh(&format!("git show omh/{task}:shared.txt")), "agent");
    world.sh("git checkout shared.txt");
    let calls = world.calls().len();
    world.run(&[]).ends("queue-empty");
    assert_eq!(world.calls().len(), calls);
    assert_eq!(
        (world.read("shared.txt"), world.sh("git branch --list 'omh/*'")),
        ("agent\n".into(), String::new())
    );
}

#[test]
fn a_conflict_leaves_no_merge_in_progress_and_a_persons_merge_finishes_the_task() {
    let (world, task, running) = held();
    world.sh("echo mine >shared.txt; git commit -qm mine shared.txt");
    world.release("working");

    running.finish().ends("blocked").says("conflicts").says("shared.txt");

    assert_eq!(
        (world.read("shared.txt"), world.sh("git status --porcelain")),
        ("mine\n".into(), String::new())
    );
    world.run(&[]).ends("blocked");
    world.sh(&format!("git merge -q -X theirs -m merge omh/{task}"));
    world.run(&[]).ends("queue-empty");
    assert_eq!((world.state(&task), world.prompts("executor").len()), (json!("done"), 1));
}

#[test]
fn a_run_stays_on_its_branch_when_the_person_switches() {
    let (world, _, running) = held();
    let tip = world.sh("git switch -qc elsewhere; git rev-parse HEAD");
    world.release("working");
    running.finish().ends("queue-empty");
    assert_eq!(world.sh("git rev-parse HEAD; git status --porcelain"), tip);
    world.sh("git switch -q main");
    assert!(world.has("work.txt") && world.landed().len() == 1);
}

#[test]
fn a_task_dropped_during_its_round_does_not_land() {
    let (world, task, running) = held();
    assert_eq!(world.state(&task), "active");
    world.omh(&["task", "drop", &task]).exits(0);
    world.release("working");
    running.finish().ends("queue-empty").says("refs/omh/");
    assert!(!world.has("work.txt"));
}

#[test]
fn with_a_branch_the_checkout_is_left_alone_set_up_included() {
    let world = World::with(&[("AGENTS.md", "Mine.\n")]);
    world.write("notes.txt", "mine\n");
    let checkout = "git rev-parse HEAD; git branch --show-current; git status --porcelain";
    let before = world.sh(checkout);
    world.play("planner", r#"plan '{"title": "one"}, {"title": "two"}'"#);

    world.run(&["a goal", "--branch", "night/x", "--max-rounds", "1"]).ends("budget-exhausted");
    world.sh("rm -r ../state");
    world.run(&["--branch", "night/x"]).ends("mission-complete");

    assert_eq!(world.sh(checkout), before);
    assert_eq!(world.sh("git show night/x:one.txt night/x:two.txt"), "one\ntwo");
    assert_eq!(world.sh("git diff --name-only main night/x"), "one.txt\ntwo.txt");
    assert_eq!(world.json(&["status"])["rounds"], 2);
    world.sh("git merge -q night/x");
    world.omh(&["validate"]).exits(0);
}

#[test]
fn a_branch_run_takes_the_checkouts_queue() {
    let world = World::ready(&[]);
    for title in ["one", "two"] {
        world.task(&[title]);
        let before = world.sh("git rev-parse HEAD; git diff");
        world.run(&["--branch", "night"]).ends("queue-empty");
        assert_eq!(world.sh("git rev-parse HEAD; git diff"), before);
    }
    assert_eq!(world.sh("git log night --grep=^Omh-Round --format=%s"), "two\none");
}

#[test]
fn a_repository_with_no_commit_no_identity_and_another_branch_name_just_works() {
    for prepare in
        ["git init -q -b feature/x", "git init -q -b trunk; echo mine >mine.txt; git add .", "true"]
    {
        let world = World::bare();
        world.sh(prepare);
        world.play("planner", r#"plan '{"title": "work"}'"#);
        world.run(&["a goal"]).ends("mission-complete");
        assert_eq!(world.landed(), ["work"], "{prepare}");
        assert_eq!(world.sh("git ls-tree HEAD mine.txt; git branch | grep -vc omh-state"), "1");
    }
}

#[test]
fn commands_work_from_a_subfolder_and_with_another_directory() {
    let world = World::with(&[("src/deep/file", "")]);
    world.omh(&["init", "src/deep"]).exits(0).says("inside the repository");
    world.omh(&["-C", "src", "task", "add", "work"]).exits(0);
    world.omh(&["-C", "src/deep", "run"]).exits(0);
    assert!(world.has("work.txt") && !world.has("src/deep/.git") && !world.has("src/deep/.omh"));
}

#[test]
fn tightening_the_active_task_holds_for_its_work() {
    let (world, task, running) = held();
    let queue = crate::world::QUEUE;
    world.write(
        queue,
        &world.read(queue).replace(
            &format!("({task})\n"),
            &format!("({task})\n  - authority: release: publish it\n"),
        ),
    );
    world.release("working");
    running.finish().ends("authority-required");
    assert!(world.landed().is_empty());
}

#[test]
fn a_stopped_goal_goes_on_only_on_its_own_branch() {
    let world = World::ready(&[]);
    world.play("planner", r#"[ "$nth" != 1 ] || hold planning; [ -f work.txt ] && echo '{"tasks": []}' || echo '{"tasks": [{"title": "work"}]}'"#);
    world.sh("git switch -qc feature");
    drop(world.spawn_until("planning", &["a goal"]));
    world.sh("git switch -q main");
    world.run(&[]).ends("queue-empty");
    world.sh("git switch -q feature");
    world.run(&[]).ends("mission-complete");
    assert_eq!(world.sh("git ls-tree --name-only main work.txt"), "");
}

#[test]
fn a_plain_run_goes_on_with_an_unfinished_run_on_another_branch() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.play("executor", r#"touch work.txt; [ "$nth" != 1 ] || hold working"#);
    drop(world.spawn_until("working", &["a goal", "--branch", "side"]));
    world.run(&[]).ends("mission-complete").says("side");
    assert_eq!(
        (world.has("work.txt"), world.sh("git ls-tree --name-only side work.txt")),
        (false, "work.txt".into())
    );
}

#[test]
fn an_invalid_edit_of_omhs_files_in_mid_run_is_left_uncommitted_and_a_valid_one_goes_in() {
    let world = World::ready(&[]);
    world.task(&["one", "--criterion", "c"]);
    world.play("executor", "hold working; echo one >one.txt");
    let running = world.spawn_until("working", &[]);
    let append = |page: &str, text: &str| world.write(page, &(world.read(page) + text));
    append(".omh/goals/todo.md", "\nA note with a hidden\u{200b}character.\n");
    append(".omh/setup.md", "\nA valid note.\n");
    world.configure("allow: [{ path: '[', rule: secret }]");
    world.write(".omh/mine.md", "Hidden\u{202e} here too.\n");
    world.release("working");

    running.finish().ends("queue-empty").says("until it is mended: .omh/mine.md:1:7");
    assert_eq!(world.landed(), ["one"]);
    assert_eq!(world.sh("git ls-tree omh-state .omh/mine.md"), "");
    assert!(world.read(".omh/goals/todo.md").contains("hidden\u{200b}character"));
    let clone = world.cloned();
    clone.omh(&["validate"]).exits(0);
    clone.run(&[]).ends("queue-empty");
    assert!(clone.calls().is_empty() && clone.read(".omh/setup.md").contains("A valid note."));
}

#[test]
fn a_manifest_that_is_broken_in_mid_run_stops_the_run_and_is_not_committed() {
    let world = World::ready(&[]);
    world.task(&["one", "--criterion", "c"]);
    world.play("executor", "hold working; echo one >one.txt");
    let running = world.spawn_until("working", &[]);
    world.configure("jobz: 2");
    world.release("working");

    running.finish().ends("blocked").says("jobz");
    assert_eq!(world.sh("git status --porcelain"), " M .omh/harness_manifest.md");
}
