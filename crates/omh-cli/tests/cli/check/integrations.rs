//! The GitHub Action, the GitLab job and the stop hook, with their own scripts really run.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use super::{WEAKEN, commit, project};
use crate::world::{FIXTURES, OMH, Ran, World};

fn top() -> String {
    format!("{FIXTURES}/..")
}

fn yaml(path: &str) -> Value {
    serde_yaml::from_str(&fs::read_to_string(format!("{}/{path}", top())).unwrap()).unwrap()
}

/// A runner's clone of a pull request that weakens a test. Its cargo installs the omh under test.
fn runner() -> World {
    let project = project();
    commit(&project, WEAKEN);
    let world = project.cloned();
    world.sh("git switch -q --detach; git branch -qD work");
    world.install("bash find sort od printenv python3");
    let cargo = format!(
        "#!/bin/sh\nroot=$HOME/..\nfor it; do [ \"$last\" != --root ] || root=$it; last=$it; done
        mkdir -p \"$root/bin\"; ln -sf '{OMH}' \"$root/bin/omh\""
    );
    world.write("../bin/cargo", &cargo);
    world
}

/// Runs the action's `run` steps as a runner does, until one fails. `context` holds the values of
/// expressions, beside the inputs' defaults.
fn action(world: &World, context: &[(&str, &str)]) -> Ran {
    let action = yaml("action.yml");
    let value = |expression: &Value| {
        let name = expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
        let default = name.strip_prefix("inputs.").map(|it| &action["inputs"][it]["default"]);
        let given = context.iter().rfind(|it| it.0 == name).map(|it| it.1);
        given.or_else(|| default?.as_str()).unwrap_or_default().to_owned()
    };
    let mut last = None;
    for step in action["runs"]["steps"].as_array().unwrap() {
        let Some(script) = step["run"].as_str() else { continue };
        assert!(!script.contains("${{"), "a value is pasted into a script: {script}");
        let outputs = fs::read_to_string(world.root.join("output")).unwrap_or_default();
        let is_for_a_build =
            step["if"].as_str().is_some_and(|it| it.contains("installed != 'true'"));
        if is_for_a_build && outputs.contains("installed=true") {
            continue;
        }
        let mut command = world.command("bash");
        command.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        command.env("GITHUB_ACTION_PATH", top()).env("RUNNER_TEMP", world.root.join("runner"));
        command.env("GITHUB_OUTPUT", world.root.join("output"));
        command.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        command.envs(step["env"].as_object().into_iter().flatten().map(|(k, v)| (k, value(v))));
        if last.insert(Ran::from(command.output().unwrap())).code != Some(0) {
            break;
        }
    }
    last.unwrap()
}

#[test]
fn the_action_annotates_a_pull_request_and_takes_no_value_for_code() {
    let world = runner();
    let (head, odd) = (world.sh("git rev-parse HEAD"), "$(touch${IFS}ran)`touch${IFS}ran`");
    world.sh(&format!("git update-ref 'refs/remotes/origin/{odd}' origin/main"));
    let pull = [
        ("github.event.pull_request.base.ref", odd),
        ("github.event.pull_request.head.sha", &head),
        ("inputs.changes-tests", odd),
    ];
    let with = |more: &[(&str, &str)]| action(&world, &[&pull, more].concat());
    with(&[]).exits(1).says("::error file=test_calc.py").says("no check ran");
    assert!(!world.has("ran") && world.read("../output").starts_with("key=omh-"));

    let declared = ("inputs.changes-tests", "docs/**\n  test_*.py\n");
    let checks = ("inputs.checks", "python3 -m unittest\ngrep -q 'def add' calc.py");
    with(&[declared, checks, ("inputs.run", "true")]).exits(0).says("2 checks ran");
    with(&[("inputs.run", "yes")]).exits(2).says("true or false");
    world.sh("git switch -q --detach origin/main");
    with(&[]).exits(2).says("lacks the pull request's commits");
}

#[test]
fn the_action_takes_a_releases_binary_if_it_has_its_checksum_and_builds_one_if_there_is_none() {
    let (world, name) = (runner(), "omh-v1.2.3-x86_64-unknown-linux-gnu");
    world.install("tar gzip shasum");
    world.write(format!("../release/{name}/omh"), "#!/bin/sh\necho RELEASED\n");
    world.sh(&format!(
        "cd ../release; tar -czf {name}.tar.gz {name}; shasum -a 256 *.gz >SHA256SUMS"
    ));
    world.write(
        "../bin/gh",
        "#!/bin/sh\n[ \"$3 $5\" = 'v1.2.3 o/omh' ] && cp ~/../release/*.gz ~/../release/SHA* .",
    );
    let with = |tag| {
        world.sh("rm -rf ../output ../runner");
        let context = [("github.action_ref", tag), ("github.action_repository", "o/omh")];
        action(&world, &[&context[..], &[("inputs.base", "origin/main")]].concat())
    };
    with("v1.2.3").exits(0).says("RELEASED");
    with("v9.9.9").exits(1).says("::error file=test_calc.py");
    world.sh(&format!("echo >>../release/{name}.tar.gz"));
    with("v1.2.3").exits(2).says("checksum");
}

/// Answers as GitHub's API does, with `reviews`, and gives its address.
fn serve(reviews: Value) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: Vec<_> = lines.take_while(|it| !it.is_empty()).collect();
            let body = match &request[0] {
                it if it.contains("/repos/o/r/pulls/7/reviews") => reviews.to_string(),
                it if it.contains("/passer-by/permission") => r#"{"permission": "read"}"#.into(),
                _ => r#"{"permission": "write"}"#.into(),
            };
            let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close";
            write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    address
}

#[test]
#[ignore = "needs gh"]
fn only_a_reviewer_who_can_write_declares_tests_and_only_for_the_commit_reviewed() {
    let mut world = runner();
    world.install("gh");
    world.set("GITHUB_REPOSITORY", Some("o/r"));
    world.set("GH_NO_UPDATE_NOTIFIER", Some("1"));
    let head = world.sh("git rev-parse HEAD");
    let pull = [
        ("inputs.token", "dummy"),
        ("github.event.pull_request.number", "7"),
        ("github.event.pull_request.user.login", "author"),
        ("github.event.pull_request.base.ref", "main"),
        ("github.event.pull_request.head.sha", &head),
    ];
    for (login, commit, state, code) in [
        ("reviewer", &*head, "APPROVED", 0),
        ("author", &head, "COMMENTED", 1),
        ("passer-by", &head, "APPROVED", 1),
        ("reviewer", "an older commit", "APPROVED", 1),
        ("reviewer", &head, "DISMISSED", 1),
    ] {
        let (user, body) =
            (json!({"login": login, "type": "User"}), "Fine.\r\nChanges-Tests: `test_*.py`\r\n");
        let review = json!({"user": user, "commit_id": commit, "state": state, "body": body});
        world.set("GITHUB_API_URL", Some(&serve(json!([{"user": null, "body": null}, review]))));
        action(&world, &pull).exits(code).says("title=omh check");
    }
}

#[test]
fn the_gitlab_job_fails_a_merge_request_until_its_own_variable_declares_the_test() {
    let world = runner();
    let job = &yaml("integrations/gitlab/omh-check.yml")["omh-check"];
    let base = world.sh("git rev-parse origin/main");
    let run = |variables: &[(&str, &str)]| -> Ran {
        let mut command = world.command("bash");
        command.args(["-c", job["script"][0].as_str().unwrap()]);
        let own = job["variables"].as_object().unwrap().iter();
        command.envs(own.map(|(name, value)| (name, value.as_str().unwrap())));
        command.env("CI_MERGE_REQUEST_IID", "7").env("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base);
        command.envs(variables.iter().copied()).output().unwrap().into()
    };
    run(&[]).exits(1).says("OMH_SOURCE");
    run(&[("OMH_SOURCE", "../omh"), ("OMH_REVISION", "abc")]).exits(1).says("bar-moved");
    run(&[("OMH_CHANGES_TESTS_8", "test_*.py")]).exits(1).says("bar-moved");
    let declared = ("OMH_CHANGES_TESTS_7", "$(touch ran)\ntest_*.py");
    run(&[declared, ("OMH_RUN", "true")]).exits(0).says("1 check ran");
    assert!(!world.has("ran"));
}

fn hook() -> String {
    format!("{}/integrations/claude-code/stop-hook.sh", top())
}

#[test]
fn the_stop_hook_blocks_once_and_only_for_findings() {
    let world = project();
    world.install_omh();
    let stop = |is_active: bool, range: &str| -> Ran {
        let said = r#""stop_hook_active": true"#;
        let input = json!({"stop_hook_active": is_active, "last_assistant_message": said});
        world.write("../input", &input.to_string());
        let mut command = world.command(&hook());
        command.args(["--no-run", range]).stdin(fs::File::open(world.root.join("input")).unwrap());
        command.output().unwrap().into()
    };
    assert_eq!(stop(false, "main").exits(0).stdout, "");
    world.sh(WEAKEN);
    assert!(stop(false, "main").exits(2).stderr.contains("bar-moved"));
    assert!(stop(true, "main").exits(0).json()["systemMessage"].is_string());
    stop(false, "nowhere").exits(1).says("names no commit");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Claude Code in OMH_TEST_AGENTS"]
fn the_stop_hook_sends_claude_code_back_with_the_findings() {
    let world = project();
    world.install_omh();
    world.install("node bash unshare id mktemp mkfifo");
    world.sh(&format!("ln -s '{}/claude' ../bin", std::env::var("OMH_TEST_AGENTS").unwrap()));
    let command = json!({"type": "command", "command": format!("'{}' --no-run", hook())});
    world.write(
        ".claude/settings.json",
        &json!({"hooks": {"Stop": [{"hooks": [command]}]}}).to_string(),
    );
    world.write("../script.json", r#"[{"steps": [{"text": "Done."}]}]"#);
    world.sh(WEAKEN);
    let mut claude = world.command(&format!("{FIXTURES}/agents/with_model.sh"));
    claude.args(["../script.json", "../requests.jsonl", "claude", "-p", "Finish."]);
    Ran::from(claude.output().unwrap()).exits(0);
    let requests = world.read("../requests.jsonl");
    assert_eq!(requests.lines().filter(|it| it.contains("bar-moved")).count(), 1, "{requests}");
}
