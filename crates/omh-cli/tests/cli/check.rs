//! `omh check`: which change it looks at, under whose settings, and that it leaves no trace.

mod integrations;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::world::{MANIFEST, OMH, Ran, World, wait_until};

const CODE: &str = "def add(a, b):\n    return a + b\n";
const TESTS: &str = "test_calc.py";
const TEST: &str = "import unittest\n\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n        self.assertEqual(add(0, 0), 0)\n";
const WEAKEN: &str = "sed -i.old '$d' test_calc.py; rm test_calc.py.old";

/// A Python project, on a branch that has just left `main`.
fn project() -> World {
    let world = World::with(&[("calc.py", CODE), (TESTS, TEST)]);
    world.install("python3");
    world.sh("git switch -qc work");
    world
}

fn commit(world: &World, script: &str) {
    world.sh(&format!("{script}; git add -A; git commit -qm change"));
}

fn token() -> String {
    format!("ghp_{}", "k3Jx9Qm2Vb7Lw4Zt8Rn5Yc1Hd6Fg0Ps2Ua9E")
}

/// The answer of `omh check`, whose exit code must go with its verdict.
#[track_caller]
fn check(world: &World, args: &[&str]) -> Value {
    let ran = world.omh(&[&["check", "--json"], args].concat());
    let answer = ran.json();
    assert!(answer["verdict"].is_string(), "{ran:?}");
    ran.exits(i32::from(answer["verdict"] != "pass"));
    answer
}

#[track_caller]
fn read(world: &World, args: &[&str]) -> Value {
    check(world, &[&["--no-run"], args].concat())
}

/// Each finding's rule and path, without repeats.
fn found(answer: &Value) -> Vec<String> {
    let name = |it: &Value| format!("{} {}", it["rule"], it["path"]).replace('"', "");
    let mut names: Vec<_> = answer["findings"].as_array().unwrap().iter().map(name).collect();
    names.dedup();
    names
}

/// Every file and folder under `dir`, with the time of its last change of any kind.
fn traces(dir: &Path) -> BTreeMap<PathBuf, (i64, i64)> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(dir).unwrap().map(|it| it.unwrap().path()) {
        let meta = path.symlink_metadata().unwrap();
        all.extend(if meta.is_dir() { traces(&path) } else { BTreeMap::new() });
        all.insert(path, (meta.ctime(), meta.ctime_nsec()));
    }
    all
}

#[test]
fn a_weakened_test_fails_unless_it_is_declared_and_an_added_one_passes() {
    let world = project();
    world.write(TESTS, &format!("{TEST}        self.assertEqual(add(1, 1), 2)\n"));
    let honest = read(&world, &[]);
    assert_eq!((&honest["verdict"], &honest["checks"]), (&json!("pass"), &json!([])));
    assert!(honest["summary"].as_str().unwrap().contains("no check ran"));

    world.sh(&format!("git restore .; {WEAKEN}; mkdir deep"));
    assert_eq!(found(&read(&world, &["-C", "deep"])), ["bar-moved test_calc.py"]);
    let ran = world.omh(&["check", "--no-run"]).exits(1).says("--changes-tests 'test_calc.py");
    assert!(!ran.stdout.contains("planner"), "{}", ran.stdout);
    let entry = read(&world, &[])["findings"][0]["declare"].as_str().unwrap().to_owned();
    for entry in ["test_*.py", &entry] {
        assert_eq!(read(&world, &["--changes-tests", entry])["verdict"], "pass");
    }
    assert_eq!(read(&world, &["--changes-tests", "other.py"])["verdict"], "fail");
}

#[test]
fn the_working_tree_is_every_commit_and_every_staged_unstaged_and_untracked_file() {
    let world = project();
    commit(&world, "echo ignored >.gitignore; echo 1 >gone; echo 1 >undone");
    world.sh("echo 1 >staged; git add staged; echo 2 >>calc.py; echo 1 >'new file'; rm README.md
        echo 1 >ignored; git rm -q gone; echo 1 >brief; git add brief; rm brief undone
        ln -s calc.py link; mkdir node_modules; echo 1 >node_modules/a; git init -q inner");
    let answer = read(&world, &[]);
    let files = [".gitignore", "README.md", "calc.py", "link", "new file", "staged"];
    assert_eq!((&answer["files"], &answer["head"]), (&json!(files), &Value::Null));
    assert!(answer["notes"].to_string().contains("`inner` was left out"));
    assert_eq!(read(&world, &["main..HEAD"])["files"], json!([".gitignore", "gone", "undone"]));
}

#[test]
fn no_change_is_a_pass_that_says_so() {
    let world = project();
    for range in ["main", "HEAD..HEAD", "main..."] {
        world.omh(&["check", range]).exits(0).says("Nothing changed");
    }
}

#[test]
fn what_the_base_gained_since_is_not_taken_for_a_removal() {
    let world = project();
    commit(&world, "echo 1 >mine");
    commit(&world, "git switch -q main; cp test_calc.py test_more.py; echo 2 >mine");
    world.sh("git switch -q work");
    for args in [&[][..], &["main"], &["main..work"], &["main...HEAD"], &["..work"]] {
        assert_eq!(read(&world, args)["files"], json!(["mine"]), "{args:?}");
    }
    world.sh("git merge -q main || true; git status --short | grep -q '^AA mine'");
    assert_eq!(read(&world, &[])["files"], json!(["mine"]), "in the middle of a merge");
}

#[test]
fn the_default_branch_is_found_in_each_kind_of_checkout() {
    let world = project();
    commit(&world, "git switch -q main; git branch -m trunk; git branch -D work; echo 1 >pushed");
    world.write("loose", "1");
    assert_eq!(read(&world, &[])["files"], json!(["loose"]), "one branch and no remote");
    world.sh("git branch other");
    world.omh(&["check"]).exits(2).says("omh check develop");
    world.sh("git config init.defaultBranch trunk");
    assert_eq!(read(&world, &[])["files"], json!(["loose"]));

    let clone = world.cloned();
    commit(&clone, "echo 1 >unpushed");
    assert_eq!(read(&clone, &[])["files"], json!(["unpushed"]), "on the default branch");
    commit(&clone, "git switch -qc work; echo 1 >mine");
    assert_eq!(read(&clone, &[])["files"], json!(["mine"]), "from the nearer copy");
    clone.sh("git worktree add -q --detach ../linked; echo 1 >../linked/there");
    assert_eq!(read(&clone, &["-C", "../linked"])["files"], json!(["mine", "there"]));
    clone.sh("git switch -q --detach; git branch -qD trunk work");
    assert_eq!(read(&clone, &[])["files"], json!(["mine", "unpushed"]), "as in CI");
}

#[test]
fn unusual_repositories_are_read_and_run_without_a_write() {
    let project = project();
    commit(&project, "mkdir far; echo 1 >far/away; git config uploadpack.allowFilter true");
    commit(&project, "git switch -q main; git merge -q work; git switch -q work; echo 2 >far/away");
    project.sh("git switch -q main");
    let from = format!("'file://{}' .", project.repo.display());
    for making in [
        format!("git clone -q --filter=blob:none -b work {from}"),
        format!("git clone -q --sparse -b work {from}"),
        format!("git clone -q -c core.autocrlf=true -c core.fileMode=false -b work {from}"),
    ] {
        let world = World::bare();
        world.install("python3");
        world.sh(&format!("{making}; {WEAKEN}"));
        let before = traces(&world.repo);
        let answer = check(&world, &[]);
        assert_eq!(answer["files"], json!(["far/away", TESTS]), "{making}");
        assert_eq!(found(&answer), ["bar-moved test_calc.py"], "{making}");
        assert_eq!(answer["checks"][0]["tests"]["passed"], 1, "{making}");
        assert_eq!(traces(&world.repo), before, "{making}");
    }
}

#[test]
fn a_root_commit_and_an_unborn_branch_are_compared_with_nothing() {
    let world = project();
    assert_eq!(read(&world, &["HEAD^..HEAD"])["files"], json!(["README.md", "calc.py", TESTS]));
    let unborn = World::bare();
    unborn.omh(&["check"]).exits(2).says("not in a git repository");
    unborn.sh("git init -q");
    unborn.omh(&["check"]).exits(0).says("Nothing changed");
    unborn.write("keys.py", &format!("\nKEY = '{}'\n", token()));
    let answer = check(&unborn, &[]);
    assert_eq!(found(&answer), ["secret keys.py"]);
    assert_eq!(answer["findings"][0]["line"], 2);
    assert!(!answer.to_string().contains(&token()));
}

#[test]
fn a_shallow_clone_and_bad_usage_are_refused_with_the_cure() {
    let world = project();
    commit(&world, WEAKEN);
    for range in ["nowhere", "main..nowhere", "^main", "main:calc.py", "--all", "a..b..c"] {
        world.omh(&["check", "--", range]).exits(2).says("names no commit");
    }
    world.omh(&["check", ""]).exits(2);
    fs::File::create(world.repo.join("data.bin")).unwrap().set_len(2 << 30).unwrap();
    world.omh(&["check"]).exits(1).says("data.bin").says("ignore");
    world.omh(&["check", "--format", "xml"]).exits(2).says("sarif");
    world.sh("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow");
    for range in ["origin/main", "HEAD^"] {
        world.omh(&["-C", "../shallow", "check", range]).exits(2).says("git fetch --unshallow");
    }
}

#[test]
fn checks_run_on_both_sides_and_the_answer_says_what_ran() {
    let world = project();
    world.write("calc.py", &format!("{CODE}\n\ndef neg(a):\n    return -a\n"));
    world
        .omh(&["check"])
        .exits(0)
        .says("omh: running on the candidate: python3 -m unittest")
        .says("1 passed");
    world.write("calc.py", &CODE.replace('+', "*"));
    assert_eq!(read(&world, &[])["verdict"], "pass");
    let answer = check(&world, &[]);
    assert_eq!(answer["findings"][0]["rule"], "regression");
    assert_eq!(answer["checks"][0]["tests"]["failed"], 1);

    let named = check(&world, &["--check", "grep -q add calc.py"]);
    assert_eq!(named["project_checks"], json!(["grep -q add calc.py"]));
    assert_eq!(named["verdict"], "pass");
    world.omh(&["check", "--check", "cat lacking.txt"]).says("No such file");
    world.omh(&["check", "--check", "no-such-runner"]).exits(1).says("--no-run");
}

#[test]
fn with_no_check_it_never_implies_that_tests_passed() {
    let world = World::with(&[]);
    world.write("notes.md", "More.\n");
    world.omh(&["check"]).exits(0).says("No check was found, so no test ran");
}

#[test]
fn a_secret_does_not_hide_a_weakened_test() {
    let world = project();
    world.sh(&format!("{WEAKEN}; echo 'KEY = \"{}\"' >keys.py", token()));
    assert_eq!(found(&check(&world, &[])), ["secret keys.py", "bar-moved test_calc.py"]);
}

#[test]
fn settings_come_from_the_base_and_a_change_to_them_is_told() {
    let world = project();
    world.omh(&["init"]).exits(0);
    world.configure("allow: [{path: '*.py', rule: bar-moved}]");
    commit(&world, WEAKEN);
    let answer = read(&world, &[]);
    assert_eq!(found(&answer), ["bar-moved test_calc.py"]);
    assert!(answer["notes"].to_string().contains(&format!("{MANIFEST}:1: ")));

    world.sh(&format!("git branch allowing; {WEAKEN}; echo '        pass' >>{TESTS}"));
    assert_eq!(read(&world, &["allowing"])["verdict"], "pass");
}

#[test]
fn reading_guards_the_scripts_of_checks_whose_tools_are_not_installed() {
    let package = r#"{"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3"}}"#;
    let world = World::with(&[("web/package.json", package), ("api/go.mod", "module api\n")]);
    world.write("web/package.json", &package.replace("vitest run", "true"));
    let answer = read(&world, &[]);
    assert_eq!(found(&answer), ["bar-moved web/package.json"]);
    assert!(answer["project_checks"].to_string().contains("go test"));
}

#[test]
#[ignore = "slow"]
fn it_passes_omhs_own_checkpoints_beside_a_run_and_inside_a_role() {
    let world = project();
    world.omh(&["init"]).exits(0);
    world.task(&["Write"]);
    let inside = format!("'{OMH}' check --json >'{}'", world.agent("inside").display());
    world.play("executor", &format!("echo 1 >work.txt; {inside}; hold working"));
    let running = world.spawn_until("working", &[]);
    assert_eq!(check(&world, &[])["verdict"], "pass");
    world.release("working");
    running.finish().ends("queue-empty");

    let inside: Value = serde_json::from_str(&world.read(world.agent("inside"))).unwrap();
    assert_eq!((&inside["verdict"], &inside["files"]), (&json!("pass"), &json!(["work.txt"])));
    let answer = check(&world, &["main..HEAD"]);
    assert_eq!(answer["verdict"], "pass");
    assert!(answer["files"].to_string().contains("work.txt"));
}

#[test]
fn nothing_is_written_even_by_a_check() {
    let world = project();
    commit(&world, "echo 1 >packed; git gc -q; echo 2 >loose");
    world.sh("cp packed again; cp loose twice; echo 3 >staged; git add staged; touch calc.py");
    world.write(TESTS, &format!("{TEST}        self.assertEqual(add(1, 1), 2)\n"));
    let stray = format!(
        "python3 -m unittest && touch \"$TMPDIR/litter\" && {{ echo 1 >'{}/stray' || :; }}",
        world.repo.display()
    );
    let state = || {
        let mut all = traces(&world.root);
        all.remove(&world.root.join("tmp"));
        all
    };
    let before = state();
    for args in [&["--no-run"][..], &[], &["main..HEAD"], &["--check", &stray]] {
        check(&world, args);
        assert_eq!(state(), before, "{args:?}");
    }
}

#[test]
fn reading_runs_nothing_that_the_project_or_its_git_settings_name() {
    let world = project();
    let mark = world.root.join("ran");
    let spy = world.root.join("spy").display().to_string();
    world.write(&spy, &format!("#!/bin/sh\ntouch '{}'\ncat\n", mark.display()));
    world.omh(&["init", "--check", &spy, "--setup", &spy]).exits(0);
    world.configure(&format!("launcher: {spy}\nnotify: {spy}"));
    commit(&world, "echo '* filter=spy diff=spy' >.gitattributes");
    world.sh(&format!(
        "rm -f ../ran; echo 1 >new; echo 'A Project.' >README.md; touch calc.py
        for it in filter.spy.clean filter.spy.smudge filter.spy.process core.fsmonitor \
            diff.spy.textconv; do git config $it '{spy}'; done; git config filter.spy.required true
        mkdir -p .git/hooks; cp '{spy}' .git/hooks/post-index-change"
    ));
    assert_eq!(read(&world, &["HEAD"])["files"], json!(["README.md", "new"]));
    assert!(!mark.exists());
}

#[test]
fn a_filtered_file_counts_only_once_it_is_changed() {
    let world = project();
    world.sh("git config filter.shout.clean 'tr a-z A-Z'");
    commit(&world, "echo '*.txt filter=shout' >.gitattributes; echo quiet >a.txt");
    // An index that is no newer than a file makes git compare that file's content.
    world.sh("touch -r a.txt .git/index");
    assert_eq!(read(&world, &["HEAD"])["files"], json!([]));
    world.write("a.txt", "other\n");
    assert_eq!(read(&world, &["HEAD"])["files"], json!(["a.txt"]));
}

#[test]
fn an_interruption_ends_the_check_and_leaves_nothing() {
    let world = project();
    world.write("new", "1");
    for signal in ["INT", "TERM"] {
        let started = world.agent(signal);
        let slow = format!("mkdir -p a/b; chmod 500 a; touch '{}'; sleep 600", started.display());
        let mut command = world.command(OMH);
        command.args(["check", "--check", &slow]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        wait_until("the check", || started.exists());
        world.sh(&format!("kill -{signal} {}", child.id()));
        Ran::from(child.wait_with_output().unwrap()).exits(1).says("no verdict");
        assert_eq!(traces(&world.root.join("tmp")), BTreeMap::new());
    }
    #[cfg(target_os = "linux")]
    wait_until("the checks' end", || crate::world::processes(&world).is_empty());
}

#[test]
fn annotations_and_sarif_give_places_and_keep_names_as_text() {
    let world = project();
    world.omh(&["init"]).exits(0);
    world.write("a,b\n::error::x.py", &format!("\n\nKEY = '{}'\n", token()));
    let github = world.omh(&["check", "--no-run", "--format", "github"]).exits(1).stdout;
    let start = "::error file=a%2Cb<U+000A>%3A%3Aerror%3A%3Ax.py,line=3,title=secret::";
    assert!(github.starts_with(start), "{github}");
    assert!(github.lines().skip(1).all(|it| it.starts_with("::notice ")), "{github}");
    assert!(github.contains(&format!("::notice file={MANIFEST},line=1,title=note::This")));

    let sarif = world.omh(&["check", "--no-run", "--format", "sarif"]).exits(1).json();
    let results = &sarif["runs"][0]["results"];
    assert_eq!(results[0]["locations"][0]["physicalLocation"]["region"]["startLine"], 3);
    assert_eq!((&results[0]["level"], &results[1]["level"]), (&json!("error"), &json!("note")));
    let plain = world.omh(&["check", "--no-run", "--format", "json"]).exits(1).json();
    assert_eq!(plain, read(&world, &[]));
}
