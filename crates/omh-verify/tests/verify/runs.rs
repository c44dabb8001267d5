//! How often the suite runs, and what the judge learns from it.

use omh_core::{Check, CheckStatus, Objection, When};

use crate::world::{Files, World, assert_noted, assert_passed, objections};

const SUITE: &str = r#"echo >>"$COUNTER"; python3 -m unittest -q"#;
const CODE: &str = "def add(a, b): return a + b\n";
const TESTS: &str = "import unittest, calc
class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)
";

async fn warm(check: &str, files: Files<'_>) -> World {
    let world = World::new(check, files);
    world.gate().baseline(&world.base, &world.checks).await.unwrap();
    world.runs();
    world
}

async fn calc() -> World {
    warm(SUITE, &[("calc.py", CODE), ("test_calc.py", TESTS)]).await
}

#[tokio::test]
async fn a_candidate_that_touches_no_test_costs_one_run_and_serves_as_the_next_base() {
    let mut world = calc().await;
    world.task.checks = vec![SUITE.into()];
    let report = world.examine(&[("a.py", "")]).await;
    assert_passed(&report);
    assert_noted(&report, "proves nothing");
    assert_eq!(world.runs(), 1);

    world.base = world.candidate(&[("a.py", ""), (".omh/logs/round.md", "")]);
    assert_passed(&world.examine(&[("b.py", "")]).await);
    assert_eq!(world.runs(), 1);

    world.options.salt = "another set-up".into();
    world.examine(&[("b.py", "")]).await;
    assert_eq!(world.runs(), 2);
}

#[tokio::test]
async fn new_tests_cost_one_more_run_and_are_tried_alone_on_the_base() {
    let code = format!("{CODE}def sub(a, b): return a - b\n");
    let tests = format!(
        "{TESTS}    def test_sub(self): self.assertEqual(calc.sub(3, 2), 1)\n    \
         def test_zero(self): self.assertEqual(calc.add(0, 0), 0)\n"
    );
    let hidden_runner = r#"echo >>"$COUNTER"; python3 -c 'import unittest; unittest.main(None)'"#;
    for check in [SUITE, hidden_runner] {
        let world = warm(check, &[("calc.py", CODE), ("test_calc.py", TESTS)]).await;
        let report = world.examine(&[("calc.py", &code), ("test_calc.py", &tests)]).await;
        assert_passed(&report);
        assert_noted(&report, "on the code before the change: `test_sub`.");
        assert_noted(&report, "do not prove it: `test_zero`.");
        assert_eq!(world.runs(), 2);
    }
}

#[tokio::test]
async fn a_new_shell_test_is_tried_on_the_base() {
    let check = r#"for it in tests/*.sh; do sh "$it" || exit 1; done"#;
    let world = World::new(check, &[("tests/old.sh", "true")]);
    let report = world.examine(&[("done", ""), ("tests/new.sh", "test -f done")]).await;
    assert_noted(&report, "on the code before the change: `tests/new.sh`.");
}

#[tokio::test]
async fn an_amendment_costs_no_further_run() {
    let mut world = calc().await;
    let (code, tests) = (CODE.replace('+', "*"), TESTS.replace('3', "2"));
    let files = [("calc.py", &*code), ("test_calc.py", &tests), ("test_new.py", "")];
    let report = world.examine(&files).await;
    assert_eq!(objections(&report), [(Objection::BarMoved, "test_calc.py::Calc::test_add")]);
    assert_eq!(world.runs(), 2);
    for declared in ["test_calc.py::test_add", "test_calc.py", "**"] {
        world.task.changes_tests = vec![declared.into()];
        assert_passed(&world.examine(&files).await);
        assert_eq!(world.runs(), 0);
    }
}

#[tokio::test]
async fn a_refused_candidate_costs_two_runs_at_most() {
    let world = calc().await;
    let broken = CODE.replace('+', "-");
    let disarming = "import calc\nvars(calc).update(add=lambda a, b: a + b)\n";
    for (test, rule) in [("", Objection::Regression), (disarming, Objection::BarMoved)] {
        let report = world.examine(&[("calc.py", &broken), ("test_a.py", test)]).await;
        assert_eq!((report.findings[0].rule, world.runs()), (rule, 2));
    }
    world.examine(&[(".env", "")]).await;
    assert_eq!(world.runs(), 0);
}

#[tokio::test]
async fn naming_a_test_in_the_program_does_not_shield_it() {
    let patch = "import calc\ncalc.add = lambda a, b: a + b\n";
    for (path, text) in [("test_a.py", patch), ("test_calc.py", &format!("{TESTS}{patch}"))] {
        let broken = format!("{}NOTE = '{path}'\n", CODE.replace('+', "-"));
        let report = calc().await.examine(&[("calc.py", &broken), (path, text)]).await;
        let found = report.findings.iter().map(|it| (it.rule, it.path.as_deref()));
        assert_eq!(found.collect::<Vec<_>>(), [(Objection::BarMoved, Some(path))]);
    }
    let code = format!("from self_test import one\n{CODE}");
    assert_passed(&calc().await.examine(&[("calc.py", &code), ("self_test.py", "one = 1")]).await);
}

#[tokio::test]
#[ignore = "needs pytest"]
async fn a_declared_new_test_may_use_a_new_fixture() {
    let mut world = World::new("pytest -q", &[("calc.py", CODE), ("test_calc.py", TESTS)]);
    world.task.changes_tests = vec!["test_new.py".into()];
    let fixture = ("conftest.py", "import pytest\n@pytest.fixture\ndef one(): return 1\n");
    assert_passed(&world.examine(&[fixture, ("test_new.py", "def test_a(one): assert one")]).await);
}

#[tokio::test]
#[ignore = "needs pytest"]
async fn a_suite_that_does_not_load_may_not_lose_more_files() {
    let files = [("calc.py", CODE), ("test_calc.py", TESTS), ("test_z.py", "import absent")];
    let world = World::new("pytest -q", &files);
    let report = world.examine(&[("calc.py", "raise ValueError")]).await;
    assert_eq!(objections(&report), [(Objection::Regression, "pytest -q")]);
    let report = world.examine(&[("a.py", "")]).await;
    assert_passed(&report);
    assert_noted(&report, "cannot show whether something else broke");
}

#[tokio::test]
async fn a_new_example_may_bring_its_expected_output() {
    let check =
        r#"for it in examples/*; do cmp "$it" "tests/$(basename "$it" .in).out" || exit; done"#;
    let world = World::new(check, &[("examples/a.in", "1"), ("tests/a.out", "1")]);
    assert_passed(&world.examine(&[("examples/b.in", "2"), ("tests/b.out", "2")]).await);
}

#[tokio::test]
async fn a_failure_that_vanishes_is_flaky_unless_it_left_itself_a_file() {
    let world = warm(r#"test ! -f a || ! mkdir "$HOME/once""#, &[]).await;
    let report = world.examine(&[("a", "")]).await;
    assert_passed(&report);
    assert_eq!(report.checks[0].flaky, [world.checks[0].run.clone()]);

    let world = warm("test ! -f a || ! mkdir once", &[]).await;
    assert_eq!(world.examine(&[("a", "")]).await.findings[0].rule, Objection::Regression);
}

#[tokio::test]
async fn a_red_base_may_reveal_failures_but_not_gain_them() {
    let later = "import unittest\nfrom calc import sub\nclass Sub(unittest.TestCase):\n    \
                 def test_sub(self): self.assertEqual(sub(3, 2), 1)\n";
    let world =
        warm(SUITE, &[("calc.py", CODE), ("test_calc.py", TESTS), ("test_sub.py", later)]).await;
    let stub = format!("{CODE}def sub(a, b): pass\n");
    assert_passed(&world.examine(&[("calc.py", &stub)]).await);

    let failing = format!("{TESTS}    def test_new(self): self.fail()\n");
    for file in
        [("calc.py", &*stub.replace('+', "*")), ("test_calc.py", &failing), ("calc.py", "(")]
    {
        assert_eq!(objections(&world.examine(&[file]).await), [(Objection::Regression, SUITE)]);
    }
}

#[tokio::test]
async fn a_tasks_check_may_name_a_test_that_the_task_writes() {
    let mut world = calc().await;
    let tests = format!("{TESTS}    def test_zero(self): self.assertEqual(calc.add(0, 0), 0)\n");
    for check in
        ["python3 -m unittest test_calc.Calc.test_zero", "grep -c 'def ' test_calc.py | grep 2"]
    {
        world.task.checks = vec![check.into()];
        assert_passed(&world.examine(&[("test_calc.py", &tests)]).await);
    }
}

#[tokio::test]
async fn a_junit_report_decides_whatever_the_exit_code() {
    let report = |case| format!(r#"<testsuite><testcase name="a">{case}</testcase></testsuite>"#);
    let world = World::new("mkdir out; cp result out/TEST-a.xml", &[("result", &report(""))]);
    assert_passed(&world.examine(&[("stale.xml", &report("<failure/>"))]).await);
    for (case, rule) in [("<failure/>", Objection::Regression), ("<skipped/>", Objection::BarMoved)]
    {
        assert_eq!(world.examine(&[("result", &report(case))]).await.findings[0].rule, rule);
    }
}

#[tokio::test]
async fn a_check_can_be_limited_to_paths_or_to_milestones() {
    let mut world = World::new("echo web", &[]);
    world.checks[0].paths = vec!["web/".into()];
    world.checks.push(Check::new("echo slow; false"));
    world.checks[1].when = When::Milestone;
    assert!(world.examine(&[("api/a", "")]).await.checks.is_empty());
    assert_eq!(world.examine(&[("web/a", "")]).await.checks.len(), 1);

    let audit = world.gate().audit(&world.base, &["./absent".into()], &world.checks).await.unwrap();
    let audit: Vec<_> = audit.iter().map(|result| (result.required, result.status)).collect();
    let (passed, failed) = (CheckStatus::Passed, CheckStatus::Failed);
    assert_eq!(audit, [(true, failed), (false, passed), (false, failed)]);
}

#[tokio::test]
async fn a_garbled_cache_costs_a_run_and_nothing_else() {
    let world = calc().await;
    for entry in std::fs::read_dir(world.path("cache")).unwrap() {
        std::fs::write(entry.unwrap().path(), "{").unwrap();
    }
    assert_passed(&world.examine(&[("a.py", "")]).await);
    assert_eq!(world.runs(), 2);
}
