//! A person's own agent does the work, between `omh next` and `omh submit`.

use serde_json::json;

use crate::world::{MANIFEST, OMH, QUEUE, World};

fn answering() -> (World, String) {
    let world = World::with(&[("answer.txt", "41\n"), ("notes.md", "a\n")]);
    world.omh(&["init"]).exits(0);
    let task = world.task(&["Fix the answer", "--check", "grep -x 42 answer.txt"]);
    (world, task)
}

#[test]
fn a_refusal_leaves_the_edits_and_a_pass_lands_only_what_changed_since_next() {
    let (world, task) = answering();
    world.sh(
        "echo mine >>notes.md; echo draft >draft.md; echo staged >staged.md; git add staged.md",
    );
    world.omh(&["submit"]).exits(2).says("omh next");

    let given = world.json(&["next"]);
    assert_eq!(given["task"]["id"], task);
    assert!(given["packet"].as_str().unwrap().contains("grep -x 42 answer.txt"));
    world.write("answer.txt", "43\n");
    let refused = world.omh(&["submit", "--json"]).exits(1).json();
    assert_eq!((&refused["verdict"], &refused["checkpoint"]), (&json!("revise"), &json!(null)));
    assert!(refused["findings"].to_string().contains("grep -x 42"), "{refused}");
    assert_eq!(world.read("answer.txt"), "43\n");
    assert_eq!(world.json(&["next"])["round"], given["round"]);

    world.sh("echo 42 >answer.txt; echo new >new.txt");
    let passed = world.json(&["submit"]);
    assert_eq!(passed["verdict"], "pass");
    let show = format!("git show --format= --name-only {}", passed["checkpoint"].as_str().unwrap());
    assert_eq!(world.sh(&format!("{show} | grep -v .omh")), "answer.txt\nnew.txt");
    assert_eq!(world.sh("git status --porcelain"), " M notes.md\nA  staged.md\n?? draft.md");
    assert_eq!(world.state(&task), "done");
    assert!(world.prompts("executor").is_empty());
    assert_eq!(world.json(&["next"])["task"], json!(null));
}

#[test]
fn the_agent_cannot_tick_its_task_or_lower_its_bar() {
    let (world, task) = answering();
    world.omh(&["next"]).exits(0);
    let (queue, manifest) = (world.read(QUEUE), world.read(MANIFEST));

    world.write(QUEUE, &queue.replace("[ ]", "[x]"));
    world.omh(&["submit"]).exits(1);
    assert_ne!(world.state(&task), "done");

    world.write("answer.txt", "43\n");
    world.write(QUEUE, &queue.replace("grep -x 42", "grep -x 43"));
    world.omh(&["submit"]).exits(1);
    world.write(QUEUE, &queue);
    world.omh(&["next"]).exits(0);

    world.write("answer.txt", "42\n");
    world.configure("judge: when-needed");
    world.omh(&["submit"]).exits(1).says("harness_manifest.md");
    assert!(world.landed().is_empty());

    world.write(MANIFEST, &manifest);
    world.omh(&["submit"]).exits(1).says("--include");
    world.omh(&["submit", "--include", "answer.txt"]).exits(0);
    assert_eq!(world.sh("git show HEAD:answer.txt"), "42");
}

#[test]
fn a_file_that_was_dirty_before_next_keeps_the_persons_lines_out() {
    let world = World::with(&[("list.txt", "1\n2\n3\n4\n5\n6\n7\n")]);
    world.omh(&["init"]).exits(0);
    world.task(&["Extend the list"]);
    world.sh("sed -i s/1/mine/ list.txt");
    world.omh(&["next"]).exits(0);
    world.sh("echo 8 >>list.txt");

    world.omh(&["submit"]).exits(0);

    assert_eq!(world.sh("git show HEAD:list.txt"), "1\n2\n3\n4\n5\n6\n7\n8");
    assert_eq!(world.read("list.txt"), "mine\n2\n3\n4\n5\n6\n7\n8\n");
}

#[test]
fn next_plans_and_audits_an_open_goal_as_a_run_would() {
    let world = World::ready(&[]);
    world.play("planner", r#"plan '{"title": "one"}, {"title": "two"}'"#);
    world.run(&["count", "--max-rounds", "1"]).ends("budget-exhausted");

    assert_eq!(world.json(&["next"])["task"]["title"], "two");
    world.write("two.txt", "two\n");
    world.omh(&["submit"]).exits(0);

    assert_eq!(world.json(&["next"])["outcome"], "mission-complete");
    assert_eq!(world.landed(), ["one", "two"]);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn the_block_leads_to_next_and_omhs_own_roles_are_refused() {
    let (world, _) = answering();
    for file in ["AGENTS.md", "CLAUDE.md"] {
        let block = world.read(file);
        assert!(block.contains("omh next") && block.contains("Ignore this block"), "{block}");
    }
    world.play("executor", &format!(r#"echo 42 >answer.txt
        for command in next submit run orient; do '{OMH}' $command 2>/dev/null; echo $?; done >"$dir/codes""#));

    world.run(&[]).ends("queue-empty");

    assert_eq!(world.sh("grep . ../agent/codes"), "2\n2\n2\n0");
}

#[test]
fn a_task_that_a_run_has_finished_meanwhile_does_not_land_twice() {
    let (world, _) = answering();
    world.omh(&["next"]).exits(0);
    world.play("executor", "echo 42 >answer.txt");
    world.run(&[]).ends("queue-empty");

    world.write("other.txt", "late\n");
    world.omh(&["submit"]).exits(1);

    assert_eq!(world.landed(), ["Fix the answer"]);
    assert!(world.has("other.txt"));
}

#[test]
fn a_spent_daily_budget_names_a_cure_that_submit_has() {
    let world = World::ready(&[]);
    world.configure("budgets: { cost_usd: 1, daily: true }");
    world.play(
        "judge",
        r#"[ "$nth" = 1 ] && set revise fail no || set pass pass
        verdict "$@" | sed 's/^{/{"usage": {"cost_usd": 1}, /'"#,
    );
    world.task(&["one", "--criterion", "c"]);
    world.omh(&["next"]).exits(0);
    world.write("one.txt", "first\n");
    world.omh(&["submit"]).exits(1).says("is not met");

    world.write("one.txt", "second\n");
    let refused = world.omh(&["submit"]).exits(1).says("`budgets` in the manifest");
    assert!(!refused.stderr.contains("--max-cost"), "{refused:?}");
    world.omh(&["next"]).exits(3).says("`budgets` in the manifest");

    world.sh(&format!("sed 's/cost_usd: 1,/cost_usd: 5,/' {MANIFEST} >../m; cp ../m {MANIFEST}; git commit -qm more {MANIFEST}"));
    world.omh(&["submit"]).exits(0);
}
