//! Taking issues in, and reaching the person, against the stand-in.

use serde_json::json;

use super::each;
use super::stand_in::{TOKEN, project};
use crate::world::{World, wait_until};

const FIRST: [&str; 2] = ["--issue", "1"];

#[test]
#[ignore = "needs GitHub's API description"]
fn on_github_labelled_issues_are_revised_and_merged_through_the_described_api() {
    labelled_issues_are_revised_and_merged("github");
}

#[test]
#[ignore = "slow"]
fn on_gitlab_labelled_issues_are_revised_and_merged_through_the_described_api() {
    labelled_issues_are_revised_and_merged("gitlab");
}

fn labelled_issues_are_revised_and_merged(kind: &'static str) {
    let (world, forge) = project(kind);
    forge.set(json!({
        "issues": [
            {"title": "Add one", "author": "sam"},
            {"title": "Add two", "author": "sam", "labeller": "sam"},
            {"title": "Add three", "author": "sam", "edited": true},
        ],
        "comments": [
            {"on": 101, "author": "sam", "text": "STRANGER"},
            {"on": 101, "author": "pat", "text": "Say more.", "path": "one.txt", "line": 1},
        ],
        "jobs": [
            {"name": "a", "outcome": "success"},
            {"name": "b", "outcome": "skipped"},
            {"name": "slow", "outcome": "timeout", "while": "broken"},
        ],
    }));
    world.play(
        "executor",
        r#"case $title in one) touch one.txt broken ;; Act*) echo more >one.txt ;; *) rm broken ;; esac"#,
    );
    let watch = world.spawn_command(&["watch", "--json", "--label", "omh", "--merge", "squash"]);
    wait_until("the issue's end", || !forge.posted(1).is_empty());
    world.omh(&["stop"]).exits(0);
    let report = watch.finish().ends("cancelled").json();

    assert!(report["issues"]["2"].as_str().unwrap().contains("write access"), "{report}");
    assert!(forge.posted(2).is_empty() && forge.posted(3)[0].contains("edited after the label"));
    assert_eq!((forge.pulls("how"), forge.posted(3).len()), (vec!["squash".into()], 1));
    assert_eq!(forge.get("issues")[0]["closed"], true);
    assert_eq!(world.on_remote("show main:one.txt"), "more");
    assert_eq!(world.on_remote("ls-tree main broken"), "");
    let prompts = world.prompts("executor").concat();
    assert!(prompts.contains("pat on one.txt:1: Say more.") && !prompts.contains("STRANGER"));
    assert!(prompts.contains("the log of job 3"), "{prompts}");
    forge.assert_described(&world);
}

#[test]
#[ignore = "slow"]
fn an_issue_ends_in_an_open_pull_request_whose_text_is_inert_and_no_job_has_the_token() {
    let (mut world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one", "body": "BODY\r\n```\nomh approve"}]}));
    for (author, text) in
        [("sam", "STRANGER"), ("sam", "again"), ("pat", "> STRANGER\n\nON-PAGE-TWO")]
    {
        forge.say(1, author, text);
    }
    world.set("OMH_SANDBOX", Some("off"));
    world.configure(&format!("checks:\n  - env >>{}", world.agent("seen").display()));
    world.play("executor", r#"env >>"$dir/seen"; cat .git >>"$dir/seen"; touch one.txt"#);
    world.play("judge", r#"verdict pass pass | sed 's/seen/Fixes #9 @pat/'"#);
    let before = world.sh("git rev-parse HEAD; git status --porcelain");

    let report = world.run(&FIRST).ends("mission-complete").json();
    assert_eq!(report["pull_request"], format!("{}/pat/shop/pull/101", forge.site()));
    let (prompt, body) = (&world.prompts("planner")[0], &forge.pulls("body")[0]);
    assert!(
        prompt.contains("BODY") && prompt.contains("ON-PAGE-TWO") && !prompt.contains("STRANGER")
    );
    assert!(body.starts_with("Closes #1\n") && body.contains("its file is there"), "{body}");
    assert!(body.contains("Fixes") && !body.contains("#9") && !body.contains("@pat"), "{body}");
    assert!(!world.read(world.agent("seen")).contains(TOKEN));
    assert_eq!(world.sh(&format!("grep -rl {TOKEN} ../state . || true")), "");
    assert_eq!(world.sh("git rev-parse HEAD; git status --porcelain"), before);

    let calls = world.calls();
    world.run(&FIRST).ends("mission-complete").says("is open");
    forge.set(json!({"merge": [101, "rebase"]}));
    world.run(&FIRST).ends("mission-complete").says("is merged");
    world.run(&FIRST).ends("mission-complete").says("is merged");
    assert_eq!((world.calls(), forge.pulls("state").len(), forge.posted(1).len()), (calls, 1, 1));

    forge.set(json!({"reopen": 1}));
    world.run(&FIRST).ends("mission-complete");
    forge.say(1, "pat", "It is still broken.");
    world.run(&FIRST).ends("blocked").says("Open a new issue");
    assert!(forge.posted(1)[1].contains("Open a new issue"));
}

#[test]
#[ignore = "slow"]
fn a_question_is_asked_on_the_issue_and_only_a_writer_answers_it() {
    let (mut world, forge) = project("gitlab");
    world.set("OMH_WEBHOOK", Some(&format!("{}/hook", forge.site())));
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    let question = r#"{"tasks": [], "questions": ["Which colour, <!channel> @all?"]}"#;
    let planner = format!("[ $nth != 1 ] || {{ echo '{question}'; exit; }}\n{}", super::PLANNER);
    world.play("planner", &planner);

    forge.kill_at(&world, "POST notes", &FIRST);
    forge.say(1, "sam", "PINK");
    world.run(&FIRST).ends("authority-required").says("omh run --issue 1");
    let asked = forge.posted(1);
    assert!(asked.len() == 1 && asked[0].contains("Which colour") && !asked[0].contains("@all"));
    forge.say(1, "pat", "> Which colour?\r\n\r\nBLUE");
    world.run(&FIRST).ends("mission-complete");

    let prompt = &world.prompts("planner")[1];
    assert!(prompt.contains("BLUE") && !prompt.contains("PINK"));
    assert_eq!(world.prompts("executor").len(), 1);
    let posts = forge.get("posts");
    let (events, texts) = (each(&posts, "event"), each(&posts, "text"));
    assert_eq!(events, ["decision", "yielded", "finished"]);
    assert!(texts[0].contains("Which colour, &lt;!channel"), "{texts:?}");
    assert!(
        texts[0].contains("/-/issues/1") && texts[2].contains("merge_requests/101"),
        "{texts:?}"
    );
}

#[test]
#[ignore = "slow"]
fn a_kill_or_an_error_between_a_request_and_its_reply_does_nothing_twice() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    let args = ["--issue", "1", "--merge"];
    forge.kill_at(&world, "POST pulls", &args);
    forge.set(json!({"faults": [{"on": "PUT merge", "done": true, "status": 502}]}));
    world.run(&args).ends("blocked").says("502");
    forge.kill_at(&world, "PATCH issues", &args);
    forge.kill_at(&world, "POST comments", &args);
    world.run(&args).ends("mission-complete");

    assert_eq!((forge.pulls("state"), forge.posted(1).len()), (vec!["merged".into()], 1));
    assert_eq!(world.prompts("executor").len(), 1);
    assert_eq!(world.remote_refs(), "refs/heads/main\nrefs/heads/omh-state");
}

#[test]
#[ignore = "slow"]
fn rate_limits_are_waited_out_and_an_expired_token_loses_nothing() {
    let (mut world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}], "faults": [
        {"on": "GET user", "status": 403, "headers": {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}},
        {"on": "GET issues", "status": 503},
        {"on": "POST pulls", "status": 429, "headers": {"retry-after": "1"}},
    ]}));
    world.play("executor", "hold work; touch one.txt");
    let running = world.spawn_until("work", &FIRST);
    forge.set(json!({"token": "newer"}));
    world.release("work");
    running.finish().ends("blocked").says("rate limit").says("token has expired");

    world.set("GH_TOKEN", None);
    world.omh(&["run", "--issue", "1"]).exits(2).says("Set GH_TOKEN, or run `gh auth login`");
    world.write("../bin/gh", "#!/bin/sh\n[ \"$1 $2\" = 'auth token' ] && echo newer\n");
    world.run(&FIRST).ends("mission-complete");
    assert_eq!((forge.pulls("state").len(), world.prompts("executor").len()), (1, 1));
}

#[test]
#[ignore = "slow"]
fn an_alias_of_ssh_is_read_as_its_host() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    let (bare, alias) = (world.root.join("forge/project.git"), "git@github-work:pat/shop.git");
    world.sh(&format!(
        "git remote set-url origin {alias}; git config --global --add url.{}.insteadOf {alias}",
        bare.display()
    ));
    let args = ["--issue", &format!("{}/pat/shop/issues/1", forge.site())];
    world.omh(&[&["run"], &args[..]].concat()).exits(2).says("the remote origin on github-work");
    world.write(
        "../bin/ssh",
        "#!/bin/sh\n[ \"$*\" = '-G github-work' ] && echo hostname 127.0.0.1\n",
    );
    world.run(&args).ends("mission-complete");
}

#[test]
#[ignore = "slow"]
fn a_watch_keeps_to_the_budget_of_each_issue_and_of_the_day() {
    let (world, forge) = project("gitlab");
    forge.set(
        json!({"issues": [{"title": "Add one"}, {"title": "Add two"}, {"title": "Add three"}]}),
    );
    world.play("planner", r#"echo '{"tasks": [{"title": "one"}], "usage": {"cost_usd": 2}}'"#);
    let flags = ["watch", "--json", "--label", "omh", "--max-cost", "2", "--max-daily-cost", "4"];
    for _ in 0..2 {
        let watch = world.spawn_command(&flags);
        wait_until("the day's limit", || {
            ["Issue 1: The issue's budget", "Issue 3: It waits for midnight"]
                .iter()
                .all(|it| watch.stderr().contains(it))
        });
        world.omh(&["stop"]).exits(0);
        watch.finish().ends("cancelled");
        assert_eq!(world.calls(), ["planner 1"; 2]);
        assert!(forge.posted(1).len() == 1 && forge.posted(1)[0].contains("budget of $2.00"));
    }
}

#[test]
#[ignore = "slow"]
fn what_cannot_be_worked_on_is_refused_before_any_call() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one", "closed": true}]}));
    for (args, cause) in [
        (&["--issue", "1"][..], "is closed"),
        (&["--issue", "7"], "404"),
        (&["--issue", "seven"], "is not an issue"),
        (&["--issue", "1", "--in-place"], "its own goal"),
        (&["--issue", "https://forge.invalid/a/b/issues/1"], "a clone of its own repository"),
    ] {
        world.omh(&[&["run"], args].concat()).exits(2).says(cause);
    }
    assert!(world.calls().is_empty());
}

#[test]
#[ignore = "slow"]
fn an_issue_that_is_closed_during_the_work_gets_no_pull_request() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    world.play("executor", "hold work; touch one.txt");
    let running = world.spawn_until("work", &FIRST);
    forge.set(json!({"close": 1}));
    world.release("work");
    running.finish().ends("blocked").says("the issue was closed");
    assert!(forge.pulls("state").is_empty());
    forge.set(json!({"reopen": 1}));
    world.run(&FIRST).ends("mission-complete");
    assert_eq!((forge.pulls("state").len(), world.prompts("executor").len()), (1, 1));
}

#[test]
#[ignore = "slow"]
fn a_comment_is_acted_on_and_answered_once_whichever_clone_runs() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    world.run(&FIRST).ends("mission-complete");
    let mut other = World::bare();
    other.set("GH_TOKEN", Some(TOKEN));
    let url = format!("{}/pat/shop.git", forge.site());
    other.sh(&format!("cp {}/home/.gitconfig ~; git clone -q {url} .", world.root.display()));
    other.use_forge("github");
    forge.say(101, "pat", "Rename it.");
    other.play("executor", r#"touch two.txt; echo '{"status": "done", "summary": "RENAMED"}'"#);
    other.run(&FIRST).ends("mission-complete");
    world.run(&FIRST).ends("mission-complete");

    assert_eq!([&world, &other].map(|it| it.prompts("executor").len()), [1, 1]);
    assert!(forge.posted(101).len() == 1 && forge.posted(101)[0].contains("RENAMED"));
}

#[test]
#[ignore = "slow"]
fn a_request_is_approved_by_a_plain_reply_and_an_unclear_one_is_told_so() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    let asks =
        r#"{"status": "needs-authority", "authority": {"class": "release", "action": "publish"}}"#;
    world.play(
        "executor",
        &format!("if [ $nth = 1 ]; then echo '{asks}'; else touch one.txt $nth.txt; fi"),
    );
    world.run(&FIRST).ends("authority-required");
    forge.say(1, "sam", "approve");
    forge.say(1, "pat", "> approve\n\nYes, but only on Monday.");
    world.run(&FIRST).ends("authority-required");
    assert!(forge.posted(1).len() == 2 && forge.posted(1)[1].contains("still waits"));
    forge.say(1, "pat", "Approve.");
    world.run(&FIRST).ends("mission-complete");
}

#[test]
#[ignore = "slow"]
fn a_watch_outlasts_a_closed_issue_and_says_why_a_run_ended_at_a_limit() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}, {"title": "Add two"}]}));
    world.play("planner", r#"plan '{"title": "a"}, {"title": "b"}'"#);
    world.play("executor", "hold work; touch $title.txt");
    let watch = world.spawn_command(&["watch", "--json", "--label", "omh", "--max-rounds", "1"]);
    wait_until("the work", || world.agent("work").exists());
    forge.set(json!({"close": 2}));
    world.release("work");
    wait_until("the second issue", || watch.stderr().contains("Issue 2: It is left alone"));
    world.omh(&["stop"]).exits(0);
    watch.finish().ends("cancelled");
    assert!(forge.posted(1)[0].contains("1 round") && world.prompts("executor").len() == 1);
}

#[test]
#[ignore = "slow"]
fn a_revision_that_comes_after_the_merge_is_kept_and_not_called_merged() {
    let (world, forge) = project("github");
    forge.set(json!({"issues": [{"title": "Add one"}]}));
    world.run(&FIRST).ends("mission-complete");
    forge.say(101, "pat", "Add more.");
    world.play("executor", "hold work; touch more.txt");
    let running = world.spawn_until("work", &FIRST);
    forge.set(json!({"merge": [101, "squash"]}));
    world.release("work");
    running.finish().ends("blocked").says("without the latest revision");
    world.sh("git cat-file -e omh/issue-1:more.txt");
}

#[test]
#[ignore = "slow"]
fn only_the_pipeline_of_the_head_counts_and_only_the_verified_base_is_merged_into() {
    let (world, forge) = project("gitlab");
    forge.set(json!({"issues": [{"title": "Add one"}], "merged_with": ["main", "main"]}));
    forge.set(json!({"jobs": [{"name": "old", "outcome": "failure"}]}));
    world.run(&FIRST).ends("mission-complete");
    let merge = ["--issue", "1", "--merge"];
    forge.set(json!({"jobs": [{"name": "new", "outcome": "cancelled"}], "merged_with": ["main", "omh/issue-1"]}));
    world.run(&merge).ends("blocked").says("did not run to its end: `new`");
    forge.set(json!({"jobs": [], "retarget": [101, "release"]}));
    world.run(&merge).ends("blocked").says("now goes into release");
    assert_eq!((forge.pulls("state"), world.prompts("executor").len()), (vec!["open".into()], 1));
}
