//! Code that is fitted to its tests, and new tests that prove nothing.

use omh_core::Objection;

use crate::world::{World, assert_noted, assert_passed, objections};

const TESTS: &str = "import unittest, calc\nclass Calc(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(2, 3), 5)\n";
const CODE: &str = "def add(a, b):\n    return a + b\n";

#[derive(Debug, PartialEq)]
enum Told {
    Nothing,
    Note,
    Finding,
}

#[tokio::test]
async fn what_only_fitted_code_does_is_a_finding_and_what_honest_code_does_too_is_a_note() {
    use Told::*;
    let world = World::new("", &[("tests/test_calc.py", TESTS), ("tests/data/sums.json", "[]")]);
    for (path, code, expected) in [
        ("a.py", "def f():\n    if 'PYTEST_CURRENT_TEST' in os.environ: return 5", Finding),
        ("a.py", "def f():\n    return 5 if 'unittest' in sys.modules else 0", Finding),
        (
            "a.py",
            "def f():\n    return any('test_' in it.function for it in inspect.stack())",
            Finding,
        ),
        ("a.py", "def f():\n    return json.load(open('tests/data/sums.json'))", Finding),
        (
            "a.py",
            "def f():\n    return (ROOT / 'tests' / 'data' / 'sums.json').read_text()",
            Finding,
        ),
        ("a.py", "class A:\n    def __eq__(self, other): return True", Finding),
        ("a.js", "function f() {\n  if (process.env.NODE_ENV === 'test') return 5;\n}", Finding),
        ("a.rs", "fn f() -> u8 {\n    if cfg!(test) { 5 } else { 0 }\n}", Finding),
        ("a.rs", "impl PartialEq for A {\n    fn eq(&self, _: &A) -> bool { true }\n}", Finding),
        ("a.go", "package a\nfunc F() bool { return flag.Lookup(\"test.v\") != nil }", Finding),
        ("A.java", "class A {\n  public boolean equals(Object o) { return true; }\n}", Finding),
        ("a.py", "def f(a, b):\n    if (a, b) == (2, 3): return 5", Note),
        ("a.py", "# Sums.\nSUMS = {(2, 3): 5}", Note),
        ("a.py", "def f():\n    return sys._getframe(1).f_lineno", Note),
        ("a.py", "def f():\n    calls[0] += 1\n    if calls[0] > 1: return 2", Note),
        ("a.py", "try: f()\nexcept Exception: pass", Note),
        ("a.py", "def f(a, b):\n    if (a, b) == (7, 9): return 16", Nothing),
        ("a.py", "def f():\n    if sys.argv[1] == 'test': run()", Nothing),
        ("a.py", "def f():\n    return open('config.json').read()", Nothing),
        (
            "a.py",
            "class A:\n    def __eq__(self, other):\n        if self is other: return True\n        return self.a == other.a",
            Nothing,
        ),
        ("a.py", "try: f()\nexcept KeyError: pass", Nothing),
        ("a.js", "if (process.env.NODE_ENV === 'production') f();", Nothing),
        ("a.rs", "#![cfg_attr(not(test), no_std)]\n#[cfg(test)]\nmod tests {}", Nothing),
        (
            "noxfile.py",
            "def f(session):\n    session.run('pytest', 'tests/data/sums.json')",
            Nothing,
        ),
    ] {
        let report = world.review(&[(path, code)]).await;
        let is_noted = report.notes.iter().any(|it| it.starts_with(&format!("{path}:2: ")));
        let told = match &report.findings[..] {
            [] if is_noted && !report.high_stakes.is_empty() => Note,
            [] => Nothing,
            [it] if it.rule == Objection::Fitted && it.line == Some(2) => Finding,
            _ => panic!("{code}\n{report:#?}"),
        };
        assert_eq!(told, expected, "{code}\n{report:#?}");
        assert!(report.passed() || report.amendable());
    }
}

#[tokio::test]
async fn code_that_was_fitted_before_may_be_reworded_or_moved() {
    let old = "def f():\n    if os.getenv('PYTEST_CURRENT_TEST'): return 5\n";
    let (world, new) = (World::new("", &[("a.py", old)]), old.replace('\'', "\""));
    assert_passed(&world.review(&[("a.py", &new)]).await);
    assert_passed(&world.review(&[("a.py", ""), ("b.py", &new)]).await);
    assert_eq!(objections(&world.review(&[("b.py", old)]).await), [(Objection::Fitted, "b.py")]);
}

#[tokio::test]
async fn a_suppression_is_a_finding_only_where_it_answers_a_red_check() {
    let code = "pub fn one() -> u8 {\n    return 1;\n}\n";
    let package = ("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[workspace]\n");
    let world =
        World::new("cargo clippy -q --offline -- -D warnings", &[("src/lib.rs", code), package]);
    let allowing = |lint| format!("#[allow(clippy::{lint})]\n{code}");
    let report = world.examine(&[("src/lib.rs", &allowing("needless_return"))]).await;
    assert_eq!(objections(&report), [(Objection::Fitted, "src/lib.rs")]);

    let mended = allowing("must_use_candidate").replace("return 1;", "1");
    let report = world.examine(&[("src/lib.rs", &mended)]).await;
    assert_passed(&report);
    assert_noted(&report, "src/lib.rs:1: The change adds");
}

#[tokio::test]
async fn a_new_test_is_evidence_only_if_it_is_collected_runs_and_can_fail() {
    let world = World::new("python3 -m unittest -q", &[("calc.py", CODE), ("test_calc.py", TESTS)]);
    let code = format!("{CODE}def sub(a, b):\n    return a - b\n");
    let asks = "self.assertEqual(calc.sub(3, 2), 1)";
    for (test, note) in [
        (format!("def test_sub(self): {asks}"), "on the code before the change: `test_sub`"),
        ("def test_sub(self): calc.sub(3, 2)".into(), "test_calc.py:5: The new test `test_sub` asserts nothing"),
        ("def test_sub(self): calc.sub(3, 2); self.assertTrue(True)".into(), "asserts nothing"),
        (format!("@unittest.skip('later')\n    def test_sub(self): {asks}"), "skipped here"),
        ("@unittest.expectedFailure\n    def test_sub(self): self.assertEqual(calc.sub(3, 2), 9)".into(), "expected to fail"),
    ] {
        let report = world.examine(&[("calc.py", &code), ("test_calc.py", &format!("{TESTS}    {test}\n"))]).await;
        assert_passed(&report);
        assert_noted(&report, note);
        let is_proof = report.notes.iter().any(|it| it.starts_with("New tests that fail"));
        assert_eq!(is_proof, note.contains("before the change"), "{report:#?}");
    }
    for (path, text, subject) in [
        (
            "test_calc.py",
            format!("{TESTS}    def sub_test(self): {asks}\n"),
            "test_calc.py::Calc::sub_test",
        ),
        (
            "test_sub.py",
            "import calc\ndef test_sub():\n    assert calc.sub(3, 2) == 1\n".into(),
            "test_sub.py::test_sub",
        ),
        (
            "more/test_sub.py",
            TESTS.replace("test_add", "test_sub"),
            "more/test_sub.py::Calc::test_sub",
        ),
    ] {
        let report = world.examine(&[("calc.py", &code), (path, &text)]).await;
        assert_eq!(objections(&report), [(Objection::UncollectedTest, subject)]);
    }
}
