//! The whole way from an issue to a merge, on a real Gitea.

use std::time::Duration;

use serde_json::{Value, json};

use super::each;
use super::gitea_server::Gitea;
use crate::world::{Running, World};

/// Waits for what a watch brings about, and asks the forge seldom.
#[track_caller]
fn watch_until(watch: &mut Running, what: &str, mut done: impl FnMut() -> bool) {
    for _ in 0..400 {
        if done() {
            return;
        }
        assert!(watch.child.try_wait().unwrap().is_none(), "it ended first:\n{}", watch.stderr());
        std::thread::sleep(Duration::from_millis(500));
    }
    panic!("waited in vain for {what}:\n{}", watch.stderr());
}

fn set_status(gitea: &Gitea, pull: &Value, state: &str) {
    let status = json!({"context": "ci", "state": state, "description": "WHAT-CI-SAID"});
    gitea.pat("POST", &format!("statuses/{}", pull["head"]["sha"].as_str().unwrap()), status);
}

#[test]
#[ignore = "needs Gitea"]
fn three_labelled_issues_are_revised_and_each_merged_once_across_a_kill() {
    let mut world = World::with(&[]);
    let gitea = Gitea::start(&world);
    world.sh(&format!("git remote add origin {}", gitea.url("pat", None)));
    world.set("GITEA_TOKEN", Some(&gitea.tokens["bot"]));
    world.use_forge("gitea");
    let rule =
        json!({"rule_name": "main", "enable_status_check": true, "status_check_contexts": ["ci"]});
    gitea.pat("POST", "branch_protections", rule);
    for name in ["one", "two", "three"] {
        gitea.pat("POST", "issues", json!({"title": format!("Add {name}"), "labels": [1]}));
    }
    world.play(
        "executor",
        r#"case $title in
           Act*) hold revision; echo revised >one.txt ;;
           Mend*) echo mended >two.txt ;;
           *) echo "$title" >"$title.txt" ;;
           esac"#,
    );
    let args = ["watch", "--json", "--label", "omh", "--merge"];
    let mut watch = world.spawn_command(&args);
    watch_until(&mut watch, "three pull requests", || gitea.pulls().len() == 3);
    let first = gitea.pulls();
    let line = json!({"path": "one.txt", "new_position": 1, "body": "WHAT-PAT-SAID"});
    let review = json!({"event": "COMMENT", "comments": [line]});
    gitea.pat("POST", "pulls/4/reviews", review);
    gitea.call("sam", "POST", "repos/pat/shop/issues/6/comments", json!({"body": "STRANGER"}));
    set_status(&gitea, &first[1], "failure");
    watch_until(&mut watch, "the revision", || world.agent("revision").exists());
    drop(watch);

    world.release("revision");
    let mut watch = world.spawn_command(&args);
    let is_revised = |n: usize| gitea.pulls()[n]["head"]["sha"] != first[n]["head"]["sha"];
    watch_until(&mut watch, "both revisions", || is_revised(0) && is_revised(1));
    assert!(gitea.pulls().iter().all(|it| it["merged"] == false));
    gitea.pulls().iter().for_each(|it| set_status(&gitea, it, "success"));
    let comments = |issue| each(&gitea.get(&format!("issues/{issue}/comments")), "body");
    let told = |issue| comments(issue).iter().filter(|it| it.contains("is merged")).count();
    watch_until(&mut watch, "three merges", || (1..=3).all(|it| told(it) > 0));
    world.omh(&["stop"]).exits(0);
    watch.finish().ends("cancelled");

    assert_eq!(gitea.pulls().iter().map(|it| &it["merged"]).collect::<Vec<_>>(), [true; 3]);
    for issue in 1..=3 {
        assert_eq!(
            (&gitea.get(&format!("issues/{issue}"))["state"], told(issue)),
            (&json!("closed"), 1)
        );
    }
    world.sh("git stash -q; git fetch -q origin main; git checkout -q FETCH_HEAD");
    assert_eq!(world.sh("cat one.txt two.txt three.txt"), "revised\nmended\nthree");
    assert_eq!(
        (world.landed().len(), world.sh("git rev-list --merges --count HEAD")),
        (5, "3".into())
    );
    let prompts = world.prompts("executor").concat();
    assert!(prompts.contains("one.txt:1: WHAT-PAT-SAID") && prompts.contains("WHAT-CI-SAID"));
    assert!(!prompts.contains("STRANGER"));
}

#[test]
#[ignore = "needs Gitea"]
fn work_comes_from_a_fork_and_an_edit_after_the_label_does_not_count() {
    let mut world = World::with(&[]);
    let gitea = Gitea::start(&world);
    gitea.pat("DELETE", "collaborators/bot", Value::Null);
    gitea.call("bot", "POST", "repos/pat/shop/forks", json!({}));
    let (fork, upstream) = (gitea.url("bot", None), gitea.url("pat", None));
    world.sh(&format!("git remote add origin {fork}; git remote add upstream {upstream}"));
    world.set("GITEA_TOKEN", Some(&gitea.tokens["bot"]));
    world.use_forge("gitea");
    for issue in 1..=2 {
        gitea.call(
            "sam",
            "POST",
            "repos/pat/shop/issues",
            json!({"title": "Add one", "body": "Do."}),
        );
        gitea.pat("POST", &format!("issues/{issue}/labels"), json!({"labels": [1]}));
    }
    gitea.call("sam", "PATCH", "repos/pat/shop/issues/1", json!({"body": "EDITED"}));

    let mut watch = world.spawn_command(&["watch", "--json", "--label", "omh"]);
    watch_until(&mut watch, "a pull request", || !gitea.pulls().is_empty());
    let pull = &gitea.pulls()[0];
    assert_eq!(
        [&pull["head"]["repo"]["full_name"], &pull["head"]["ref"]],
        ["bot/shop", "omh/issue-2"]
    );
    watch_until(&mut watch, "a mergeable state", || gitea.pulls()[0]["mergeable"] == true);
    gitea.pat("POST", "pulls/3/merge", json!({"Do": "squash"}));
    let comments = |issue| each(&gitea.get(&format!("issues/{issue}/comments")), "body");
    watch_until(&mut watch, "word of the merge", || !comments(2).is_empty());
    world.omh(&["stop"]).exits(0);
    watch.finish().ends("cancelled");

    assert_eq!(gitea.get("issues/2")["state"], "closed");
    assert!(comments(1).len() == 1 && comments(1)[0].contains("edited after the label"));
    assert!(!world.prompts("planner").concat().contains("EDITED"));
}
