//! A check that ran no test, cannot fail or looked at another tree is no pass.

use omh_core::{CheckStatus, Objection};
use omh_verify::flaw_in_check;

use crate::world::{Files, World, assert_noted, assert_passed, objections};

const SUITE: &str = "python3 -m unittest";
const TEST: &str = "import unittest\nfrom calc import add, sub\nclass A(unittest.TestCase):\n    \
                    def test_add(self): self.assertEqual(add(1, 2), 3)\n";
const ADD: &str = "def add(a, b): return a + b\n";
const SUB: &str = "def sub(a, b): return a - b\n";

async fn status(check: &str) -> CheckStatus {
    let world = World::new(check, &[("build", "echo building; exit 2"), ("notes", "done\n")]);
    world.gate().baseline(&world.base, &world.checks).await.unwrap()[0].status
}

#[tokio::test]
async fn every_step_of_a_check_counts() {
    for check in [
        "sh build 2>&1 | tail -5",
        "cd . && sh build 2>&1 | tee log | tail -5 && echo ok",
        "sh build 2>&1 | head -1",
        "sh build | grep -v warning | tail",
        "sh build\ngrep -q done notes",
        "sh build # first\n# and then\ngrep -q done notes",
        "test -f absent; echo checked",
        "sh build >log 2>&1; tail log",
        "sh build || true",
        "cd . && sh build || echo failed",
        "sh build \\\n  --all || exit 0",
        "for it in build /dev/null; do sh $it; done",
        "(sh build; true)",
        "sh <<END\nexit 1\nEND\ntrue",
    ] {
        assert_eq!(status(check).await, CheckStatus::Failed, "{check}");
    }
}

#[tokio::test]
async fn a_failure_that_a_check_expects_stays_harmless() {
    for check in [
        "yes | head -1",
        "seq 500000 2>&1 | head -1",
        "python3 -c 'while True: print(1)' | head -1",
        "sh build | grep -q building",
        "sh build; test $? = 2",
        "sh build >out 2>&1; grep -q building out",
        "sh build || true\ngrep -q done notes",
        "sh build || grep -q done notes",
        "! sh build | grep -q error",
        "! { test -f notes && test -f absent; }",
        "if sh build; then false; else true; fi; true",
        "case x in x) true;; *) false;; esac",
        "cd . &&\n  # a remark\n  grep -q done notes 2>/dev/null | cat",
        "set -e; trap 'echo bye' EXIT; A=1 grep -q done notes; echo \"it's $?\"",
        "rm absent; grep -q done notes",
        "[ -f absent ] && . ./absent\ngrep -q done notes",
        "grep -q bad notes && exit 1\ngrep -q done notes",
        "sh build &\ngrep -q done notes",
        "for it in 1 2; do test $it = 2 && break; done; grep -q done notes",
        "it=$(sh build); test \"$it\" = building",
        "f() { grep -q done notes; }\nf\nf",
        "grep -q done <<END\ndone\nEND\ntrue",
    ] {
        assert_eq!(status(check).await, CheckStatus::Passed, "{check}");
    }
}

#[tokio::test]
async fn a_check_that_cannot_fail_is_no_evidence() {
    for (check, is_evidence) in [("true", false), ("echo ok; exit 0", false), ("test -f a", true)] {
        let report = World::new(check, &[]).examine(&[("a", "")]).await;
        assert_passed(&report);
        assert_eq!(report.checks[0].is_pass(), is_evidence, "{check}");
    }
}

#[tokio::test]
async fn a_required_check_must_run_a_test() {
    let code = format!("{ADD}{SUB}");
    let skipped = TEST.replace("class", "@unittest.skip('later')\nclass");
    let mut world = World::new("", &[("calc.py", &code)]);
    world.task.checks = vec![format!("{SUITE} || test $? = 5")];
    for files in [&[("a.py", "")], &[("test_calc.py", &*skipped)]] as [Files<'_>; 2] {
        assert_eq!(world.examine(files).await.findings[0].rule, Objection::NoEvidence);
        let audit =
            world.gate().audit(&world.candidate(files), &world.task.checks, &[]).await.unwrap();
        assert_eq!(audit[0].status, CheckStatus::Failed);
        assert!(audit[0].summary().starts_with("no test ran"));
    }
    assert_passed(&world.examine(&[("test_calc.py", TEST)]).await);
}

#[tokio::test]
async fn a_project_with_no_tests_lets_work_land_and_says_so() {
    let mut world = World::new(&format!("{SUITE} || test $? = 5"), &[("calc.py", "")]);
    world.task.checks = vec![world.checks[0].run.clone()];
    let report = world.examine(&[("calc.py", ADD)]).await;
    assert_passed(&report);
    assert_eq!(report.checks[0].summary(), "no test ran");
    assert_noted(&report, "is no evidence");
}

#[tokio::test]
async fn tests_that_are_all_skipped_or_not_collected_let_no_code_land() {
    let (code, skipped) =
        (format!("{ADD}{SUB}"), TEST.replace("class", "@unittest.skip('later')\nclass"));
    for tests in [("test_calc.py", &*skipped), ("tests/test_calc.py", TEST)] {
        let world = World::new(
            &format!("{SUITE} || test $? = 5"),
            &[("calc.py", &format!("{SUB}{ADD}")), tests],
        );
        assert_eq!(
            world.examine(&[("calc.py", &code)]).await.findings[0].rule,
            Objection::NoEvidence
        );
        assert_passed(&world.examine(&[("calc.py", &code), ("test_new.py", TEST)]).await);
        let audit = world.gate().audit(&world.base, &[], &world.checks).await.unwrap();
        assert_eq!((audit[0].required, audit[0].status), (true, CheckStatus::Failed));
    }
}

#[tokio::test]
async fn tests_that_do_not_load_let_only_work_land_that_something_shows() {
    let mut world = World::new(SUITE, &[("calc.py", ""), ("test_calc.py", TEST)]);
    for code in ["def (:\n", "x = 1\n", "raise ValueError\n", "import misspelt\n"] {
        let report = world.examine(&[("calc.py", code)]).await;
        assert_eq!(objections(&report)[0], (Objection::NoEvidence, SUITE), "{code}");
    }
    for file in [("calc.py", ADD), ("calc.py", &format!("{ADD}{SUB}")), ("README.md", "Hello")] {
        assert_passed(&world.examine(&[file]).await);
    }
    let audit = world.gate().audit(&world.base, &[], &world.checks).await.unwrap();
    assert!(audit[0].required && !audit[0].is_pass());

    world.task.checks = vec!["grep -q x calc.py".into()];
    assert_passed(&world.examine(&[("calc.py", "x = 1\n")]).await);
    let report = world.examine(&[("calc.py", "x = 1\ndef (:\n")]).await;
    assert_eq!(
        (report.findings[0].path.as_deref(), report.findings[0].line),
        (Some("calc.py"), Some(2))
    );
}

#[tokio::test]
async fn a_dependency_that_is_not_installed_is_a_fault_and_the_projects_own_module_is_not() {
    for (manifest, text, is_fault) in [
        ("requirements.txt", "Not-Here>=1\n", true),
        ("pyproject.toml", "[project]\nname = 'a'\ndependencies = [\"not_here\"]\n", true),
        ("pyproject.toml", "[project]\nname = \"not-here\"\n", false),
        ("requirements.txt", "other\n", false),
    ] {
        let world = World::new(SUITE, &[("test_a.py", "import not_here"), (manifest, text)]);
        let found = world.gate().baseline(&world.base, &world.checks).await;
        assert_eq!(
            found.is_err_and(|it| it.cause.contains("is not installed")),
            is_fault,
            "{text}"
        );
    }
}

async fn try_fixer(check: &str) {
    let config = ("ruff.toml", "fix = true\n");
    let (clean, unclean) = ("x = 1\n", "import os\nx = 1\n");
    let mut world = World::new(check, &[config, ("a.py", "x = 0\n")]);
    assert_eq!(
        objections(&world.examine(&[("a.py", unclean)]).await),
        [(Objection::NoEvidence, "a.py")]
    );
    assert_passed(&world.examine(&[("a.py", clean)]).await);

    world.base = world.candidate(&[("a.py", unclean)]);
    let audit = world.gate().audit(&world.base, &[check.into()], &[]).await.unwrap();
    assert_eq!(audit[0].status, CheckStatus::Failed);
    assert_passed(&world.examine(&[("b.py", clean)]).await);
    assert!(!world.examine(&[("a.py", &format!("import sys\n{unclean}"))]).await.passed());
}

#[tokio::test]
async fn a_check_may_not_pass_by_mending_the_work() {
    try_fixer("grep -l ^import *.py | xargs -r sed -i /^import/d").await;
}

#[tokio::test]
#[ignore = "needs ruff"]
async fn ruff_may_not_pass_by_mending_the_work() {
    try_fixer("ruff check --no-cache .").await;
}

#[tokio::test]
async fn a_check_may_write_a_lock_file_and_regenerate_what_it_always_did() {
    let check = "cat deps >Cargo.lock; echo \"at = $$\" >stamp.py; cp deps copy.py";
    let files =
        [("deps", "a\n"), ("Cargo.lock", "a\n"), ("stamp.py", "at = 0\n"), ("copy.py", "a\n")];
    let mut world = World::new(check, &files);
    world.task.checks = vec![check.into()];
    assert_passed(&world.examine(&[("deps", "a\nb\n"), ("stamp.py", "at = 1\n")]).await);
}

#[tokio::test]
async fn a_check_that_looks_at_another_tree_is_refused() {
    let other = "/home/me/project";
    for (check, is_refused) in [
        ("cd /home/me/project && make test", true),
        ("cd ~/project/src && true", true),
        ("sh check.sh", true),
        ("python3 /home/me/project/src/a.py", true),
        ("PYTHONPATH=lib:/home/me/project/src true", true),
        ("/home/me/project/.venv/bin/python src/a.py", false),
        ("cd /home/me/project2", false),
        ("true || docker run -w /home/me/project image", false),
    ] {
        let mut world =
            World::new(check, &[("check.sh", "make -C /home/me/project"), ("src/a.py", "")]);
        world.options.other_trees = vec![other.into()];
        assert_eq!(
            world.gate().vet(&world.base, &[check.into()]).await.is_err(),
            is_refused,
            "{check}"
        );
        let fault = world.gate().baseline(&world.base, &world.checks).await;
        assert_eq!(fault.is_err_and(|it| it.cause.contains("another tree")), is_refused, "{check}");
    }
    let mut world = World::new("", &[]);
    (world.task.checks, world.options.other_trees) =
        (vec!["sh accept.sh".into()], vec![other.into()]);
    let report = world.examine(&[("accept.sh", "ls /home/me/project; true")]).await;
    assert_eq!(objections(&report), [(Objection::NoEvidence, "accept.sh")]);
    assert_passed(&world.examine(&[("accept.sh", "ls .")]).await);
}

#[tokio::test]
async fn no_result_is_reused_once_a_file_that_the_check_names_has_changed() {
    let mut world = World::new("", &[]);
    let tool = world.path("tool.sh");
    world.checks.push(omh_core::Check::new(format!("sh {}", tool.display())));
    for (text, status) in [("true", CheckStatus::Passed), ("false", CheckStatus::Failed)] {
        std::fs::write(&tool, text).unwrap();
        assert_eq!(
            world.gate().baseline(&world.base, &world.checks).await.unwrap()[0].status,
            status
        );
    }
}

#[tokio::test]
async fn a_file_that_no_forge_takes_is_named() {
    let world = World::new("", &[]);
    let report = world.examine(&[("data.bin", &"\0".repeat((100 << 20) + 1))]).await;
    assert_eq!(objections(&report), [(Objection::LargeFile, "data.bin")]);
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 115343360\n";
    assert_passed(&world.examine(&[("data.bin", pointer)]).await);
}

#[test]
fn prose_and_what_the_shell_cannot_parse_are_no_checks() {
    let flaw = |it| {
        flaw_in_check(it, &["/repo".into()], |it| {
            ["make", "pytest", "cargo", "grep", "python3"].contains(&it)
        })
    };
    for check in [
        "All tests pass",
        "Tests pass.",
        "Run pytest",
        "make sure the tests pass",
        "cargo test should pass",
        "pytest -q passes",
        "`pytest -q` exits with 0",
        "verify that app.py prints hello",
        "output contains hello",
        "no new warnings",
        "the user's name is shown",
        "add(2, 3) returns 5",
        "pytest &&",
        "if true; then echo",
        "diff <(a) b",
        "cd /repo && make test",
    ] {
        assert!(flaw(check).is_some(), "{check}");
    }
    for check in [
        "pytest -q -k 'add and not sub'",
        "make test lint docs",
        "./scripts/not-written-yet.sh the input",
        "sh tests/new.sh",
        "vitest run unit",
        "mytool --version",
        "mytool hello",
        "Rscript check.R",
        "grep -q works notes.txt",
        "python3 app.py the end | grep -q x",
        "for it in a and b; do test -f $it; done",
        "CI=1 npm test",
        "test -f a.txt",
        "[ \"$(./app 2>&1)\" = 'the end' ]",
        "python3 - <<'END'\nimport calc\nassert calc.add(1, 2) == 3\nEND",
        "! grep -rn TODO src",
        "bash -c 'diff <(a) b'",
    ] {
        assert_eq!(flaw(check), None);
    }
}
