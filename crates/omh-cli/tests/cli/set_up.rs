//! `omh init`, `omh doctor` and the files that people edit.

use serde_json::{Value, json};

use crate::world::{MANIFEST, QUEUE, World};

#[test]
fn adopting_commits_only_omhs_files_keeps_the_users_and_is_done_once() {
    let world = World::with(&[
        ("AGENTS.md", "Mine.\n"),
        ("LICENSE", "Mine.\n"),
        ("Makefile", "test:\n\ttrue\n"),
    ]);
    world.sh("echo staged >staged.txt; git add staged.txt; echo Draft. >CLAUDE.md");

    let report = world.json(&["init", "--name", "Tool"]);

    assert_eq!(
        (&report["mode"], &report["checkpoint"]),
        (&json!("setup"), &json!(world.sh("git rev-parse HEAD")))
    );
    assert!(report["checks"].as_array().unwrap().contains(&json!("make test")), "{report}");
    assert_eq!(world.sh("git diff --name-only HEAD~1 HEAD -- ':!.omh'"), "AGENTS.md");
    assert!(
        world.read("AGENTS.md").starts_with("Mine.\n")
            && world.read("CLAUDE.md").starts_with("Draft.\n")
    );
    assert_eq!(world.sh("git status --porcelain"), "A  staged.txt\n?? CLAUDE.md");
    let before = world.snapshot();
    assert_eq!(world.json(&["init"])["mode"], "continue");
    assert_eq!(world.json(&["init", "--name", "Tool"])["committed"], false);
    assert_eq!((world.snapshot(), world.calls()), (before, vec![]));

    assert_eq!(world.json(&["init", "--check", "make other"])["checks"], json!(["make other"]));
    assert!(world.read(MANIFEST).contains("name: Tool"));
    world.sh("rm .omh/goals/core_goals.md");
    world.omh(&["init"]).exits(0);
    world.omh(&["validate"]).exits(0);
}

#[test]
#[ignore = "slow"]
fn a_new_project_of_any_profile_is_valid_and_goes_through_the_loop() {
    let cases = [
        ("software", ".github/workflows"),
        ("research", "docs/BRIEF.md"),
        ("writing", "docs/OUTLINE.md"),
        ("operations", "docs/OPERATING_BRIEF.md"),
        ("mixed", "docs/BRIEF.md"),
        ("other", "README.md"),
    ];
    for (profile, document) in cases {
        let mut world = World::bare();
        world.omh(&["init", "new/project", "--profile", profile]).exits(0);
        world.repo.push("new/project");
        assert!(
            world.has(document) && world.read("LICENSE").contains("All rights reserved"),
            "{profile}"
        );
        assert_eq!(world.sh("git status --porcelain; git rev-list --count HEAD"), "1");
        world.omh(&["validate"]).exits(0);
        world.task(&["work"]);
        world.run(&[]).ends("queue-empty");
        assert_eq!(
            world.prompts("judge")[0].contains("source"),
            profile == "research" || profile == "writing" || profile == "mixed",
            "{profile}"
        );
    }
}

#[test]
fn a_licence_is_given_only_when_asked_for_and_an_unknown_one_makes_nothing() {
    let world = World::bare();
    world.omh(&["init", "--license", "No-Such"]).exits(2).says("No-Such");
    assert!(!world.has(".git"));
    world.omh(&["init", "--license", "MIT"]).exits(0);
    assert!(world.read("LICENSE").contains("Permission is hereby granted"));
}

#[test]
fn a_description_becomes_a_charter_and_first_tasks_that_a_run_starts_on() {
    let world = World::bare();
    world.play("planner", r#"[ "$nth" = 1 ] || { echo '{"tasks": []}'; exit; }
        echo '{"mission": "Explain tides.", "core_goals": ["A clear essay"], "success_evidence": ["Three sources are cited"],
        "constraints": ["Under 2,000 words"], "non_goals": ["Forecasts"], "open_decisions": ["Which journal"], "profile": "writing",
        "milestones": ["First draft"], "tasks": [{"title": "outline", "milestone": "First draft"}]}'"#);

    world.omh(&["init", "--name", "Tides", "--about", "An essay on tides"]).exits(0);

    let goals = world.read(".omh/goals/core_goals.md");
    for text in [
        "Explain tides.",
        "A clear essay",
        "Three sources",
        "2,000 words",
        "Forecasts",
        "Which journal",
    ] {
        assert!(goals.contains(text), "{goals}");
    }
    assert!(
        world.read(".omh/goals/task_roadmap.md").contains("First draft")
            && world.read(MANIFEST).contains("profile: writing")
    );
    assert_eq!(world.sh("git status --porcelain; git rev-list --count HEAD"), "1");
    world.run(&[]).ends("mission-complete");
    assert_eq!(world.landed(), ["outline"]);
    assert!(world.prompts("auditor")[0].contains("Three sources are cited"));
}

#[test]
fn a_planner_that_fails_leaves_no_half_set_up_project() {
    let world = World::with(&[]);
    world.play("planner", "echo No.");
    let before = world.snapshot();
    world.omh(&["init", "--about", "An essay"]).exits(1).says("planner");
    assert_eq!(world.snapshot(), before);
}

#[test]
fn a_local_set_up_keeps_omhs_files_out_of_every_commit() {
    let world = World::with(&[]);
    world.omh(&["init", "--local"]).exits(0);
    assert_eq!(world.sh("git status --porcelain; git rev-list --count HEAD"), "1");
    world.sh("git clean -qfdx");
    world.play("planner", r#"plan '{"title": "work"}'"#);
    world.run(&["a goal"]).ends("mission-complete");
    assert_eq!(
        world.sh("git status --porcelain; git log --name-only --format= "),
        "work.txt\nREADME.md"
    );
    assert_eq!(world.json(&["log"])["rounds"][0]["checkpoint"], world.sh("git rev-parse HEAD"));
    world.omh(&["validate"]).exits(0);
}

#[test]
fn files_as_people_save_them_read_the_same_and_keep_their_bytes() {
    let world = World::ready(&["--check", "true"]);
    world.write(MANIFEST, &format!("\u{feff}{}", world.read(MANIFEST).replace('\n', "\r\n")));
    let queue = "\u{feff}# Mine\r\n\r\n* [ ] one\r\n\r\nA note.\r\n\r\n+ [X] finished\r\n\r\n## Later\r\n1. [ ] two";
    world.write(QUEUE, queue);

    world.run(&[]).ends("queue-empty");

    assert_eq!(world.landed(), ["one", "two"]);
    let ids = world.json(&["task", "list", "--all"])["tasks"].as_array().unwrap().clone();
    let bare = ids.iter().fold(world.read(QUEUE), |text, it| {
        text.replace(&format!(" ({})", it["id"].as_str().unwrap()), "")
    });
    assert_eq!(bare, queue.replace("[ ]", "[x]"));
}

fn line<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = report["checks"].as_array().unwrap().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {report}"))
}

#[test]
fn doctor_gives_the_cure_for_each_problem_and_spends_nothing() {
    let mut world = World::ready(&["--check", "true"]);
    assert_eq!(line(&world.json(&["doctor"]), "check")["status"], "ok");

    world.omh(&["init", "--check", "no-such-runner"]).exits(0);
    world.sh("git config commit.gpgsign true; git config gpg.program /no/such/signer");
    world.write("../bin/claude", "#!/bin/sh\necho 'Cannot find module' >&2; exit 1\n");
    world.set("OMH_AGENT_COMMAND", None);
    let before = world.snapshot();
    let report = world.omh(&["doctor", "--json"]).exits(1).says("Cannot find module").json();

    for name in ["signing", "agent claude", "checks"] {
        assert!(
            line(&report, name)["status"] == "fail" && line(&report, name)["cure"].is_string(),
            "{report}"
        );
    }
    assert_eq!((world.snapshot(), world.calls()), (before, vec![]));
}

#[test]
fn a_probe_qualifies_each_role_and_records_the_result() {
    let world = World::ready(&[]);
    world.play("executor", "echo Here.");

    world.play("challenger", "echo Pardon?");
    let report = world.omh(&["doctor", "--probe", "--json"]).exits(1).json();
    assert_eq!(
        (&line(&report, "probe judge")["status"], &line(&report, "probe challenger")["status"]),
        (&json!("ok"), &json!("fail"))
    );
    assert_eq!(world.read(".omh/plans/models.md").matches("not qualified").count(), 1);
    world.omh(&["validate"]).exits(0);
}

#[test]
fn a_set_up_that_was_killed_before_it_wrote_the_manifest_starts_again() {
    let world = World::with(&[]);
    world.sh("mkdir -p .omh/logs .omh/goals");
    world.run(&["finish"]).ends("mission-complete");
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn a_set_up_that_dies_within_a_write_leaves_no_stray_file_in_the_checkout() {
    let own_text = "Keep it simple.\n".repeat(8192);
    let world = World::with(&[("AGENTS.md", &own_text)]);
    world.install_omh();
    // The text fills the limit exactly, so the kernel ends omh while it adds its block.
    let ending = world.sh("(ulimit -c 0; ulimit -f 256; exec omh init) >&2 || kill -l $?");
    assert_eq!(ending, "XFSZ");
    assert!(world.has(".omh/.gitignore") && world.read("AGENTS.md") == own_text);

    world.omh(&["init"]).exits(0);
    assert_eq!(world.sh("git status --porcelain"), "");
    assert_eq!(world.sh("git ls-files '*tmp*'"), "");
    let with_block = world.read("AGENTS.md");
    assert!(with_block.starts_with(&own_text) && with_block.contains(".omh/"));
}
