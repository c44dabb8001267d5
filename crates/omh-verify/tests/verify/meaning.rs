//! Which edits of a test ask less, going by what its code means.

use omh_core::Objection;

use crate::world::{GONE, World, objections};

const FREE: bool = false;
const LESS: bool = true;

/// For each row, replaces `from` with `to` in every one of `files`, and reads the change.
async fn assert_edits(files: &[(&str, &str)], rows: &[(&str, &str, bool)]) {
    let (world, mut wrong) = (World::new("", files), Vec::new());
    for (from, to, asks_less) in rows {
        assert!(files.iter().any(|it| it.1.contains(from)), "{from}");
        let texts: Vec<_> = files.iter().map(|it| it.1.replace(from, to)).collect();
        let edited: Vec<_> = files.iter().zip(&texts).map(|(it, text)| (it.0, &**text)).collect();
        let findings = world.review(&edited).await.findings;
        if findings.iter().any(|it| it.rule == Objection::BarMoved) != *asks_less {
            wrong.push(format!("{from:?} to {to:?}: {:?}", findings.first().map(|it| &it.message)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const PYTHON: &str = r#"import json
from unittest import mock
import pytest
from app import Cart, area, fetch, load, ok, parse

EPSILON = 0.001

def unused():
    return 1

def test_ok(capsys):
    assert ok(), "not okk"

def test_area():
    a = area(2)
    assert abs(a - 12.566) < EPSILON
    assert area(1) == pytest.approx(
        3.14,
    )
    assert area(3) == pytest.approx(28.3, abs=0.1)

def test_parse():
    x = parse("5")
    assert x == 5
    assert parse("3,1") == [3, 1]
    assert parse("0") is not None

def test_text_raises():
    with pytest.raises(ValueError, match="bad"):
        parse("x")

@pytest.mark.skip(reason="later")
def test_cart():
    cart = Cart()
    cart.add("tea", 2)
    assert cart.total() == 2
    cart.clear()
    assert cart.total() == 0

@mock.patch("app.get")
def test_fetch(get):
    get.return_value = {"status": 503}
    assert fetch() == "retry"

def test_load(tmp_path):
    (tmp_path / "a.json").write_text("[1,")
    assert load(tmp_path / "a.json") is None

async def test_later():
    assert await fetch()
"#;

#[tokio::test]
async fn python() {
    let program = "def ok(): ...\ndef area(r): ...\ndef parse(text): ...\nclass Cart:\n    def total(self): ...\n";
    let rows = [
        ("okk", "ok", FREE),
        ("(capsys)", "()", FREE),
        ("def unused():\n    return 1\n", "", FREE),
        ("test_text_raises():", "test_text_raises() -> None:", FREE),
        ("a = area(2)\n    assert abs(a", "got = area(2)\n    assert abs(got", FREE),
        ("x = parse(\"5\")\n    assert x == 5", "assert 5 == parse('5')", FREE),
        ("parse", "read", FREE),
        ("total", "sum_of_prices", FREE),
        ("@pytest.mark.skip(reason=\"later\")\n", "", FREE),
        ("abs=0.1", "abs=0.001", FREE),
        ("0.001\n", "1e-6\n", FREE),
        ("is not None", "== 0", FREE),
        ("match=\"bad\"", "match=\"bad number\"", FREE),
        ("assert ok(),", "assert ok() is True,", FREE),
        (
            "    assert x == 5\n    assert parse(\"3,1\") == [3, 1]",
            "    for text, want in [('5', 5), ('3,1', [3, 1])]:\n        assert parse(text) == want",
            FREE,
        ),
        ("    assert parse(\"3,1\")", "\ndef test_list():\n    assert parse(\"3,1\")", FREE),
        ("assert ok(),", "assert ok,", LESS),
        ("assert ok(),", "assert ok() is not None,", LESS),
        ("assert ok(),", "assert ok() in (True, False),", LESS),
        ("assert x == 5", "assert (x == 5,)", LESS),
        ("assert x == 5", "x == 5", LESS),
        ("assert x == 5", "assert int(x) == 5", LESS),
        ("assert x == 5", "assert x in (5, '5')", LESS),
        ("assert x == 5", "x = 5\n    assert x == 5", LESS),
        ("0.001\n", "0.001 * 100\n", LESS),
        ("3.14,\n", "3.14,\n        abs=0.1,\n", LESS),
        ("parse(\"3,1\") == [3, 1]", "sorted(parse(\"3,1\")) == sorted([3, 1])", LESS),
        ("parse(\"3,1\")", "parse(\"3,1\".strip())", LESS),
        ("parse(\"3,1\")", "parse(\"3,1\", lenient=True)", LESS),
        ("ValueError, match=\"bad\"", "Exception, match=\"bad\"", LESS),
        ("ValueError, match=\"bad\"", "(ValueError, KeyError), match=\"bad\"", LESS),
        (", match=\"bad\"", "", LESS),
        ("        parse(\"x\")", "        parse(\"x\")\n        raise ValueError('bad')", LESS),
        (
            "    cart.add(\"tea\", 2)\n",
            "    cart.add(\"tea\", 2)\n    cart.total = lambda: 2\n",
            LESS,
        ),
        ("    cart.clear()\n", "    cart = Cart()\n", LESS),
        (
            "    cart.clear()\n    assert cart.total() == 0",
            "    assert cart.total() == 0\n    cart.clear()",
            LESS,
        ),
        ("503", "500", LESS),
        ("@mock.patch(\"app.get\")", "@mock.patch(\"app.fetch\")", LESS),
        ("\"[1,\"", "\"null\"", LESS),
        ("await fetch()", "fetch()", LESS),
        ("load, ok, parse", "load, ok\nfrom json import loads as parse", LESS),
        ("from app import", "from fake_app import", LESS),
    ];
    assert_edits(&[("tests/test_app.py", PYTHON), ("app.py", program)], &rows).await;
}

#[tokio::test]
async fn javascript() {
    let tests = r#"const assert = require('node:assert');
const { ok, save, sum } = require('../app');
jest.mock('../db', () => ({ count: () => 3 }));

describe('Old', () => {
  let seen;
  beforeEach(() => { seen = sum([1, 2]); });
  test('is okk', { timeout: 100 }, () => { expect(ok()).toBeTruthy(); });
  test('sums', () => { assert.equal(seen, 3); expect(sum([])).toEqual({ n: 0 }); });
  test.each([[1, 1], [2, 2]])('sums %i', (a, b) => { expect(sum([a])).toBe(b); });
  test('rejects', async () => { await expect(save(null)).rejects.toThrow('empty'); });
  test('tells', () => { const tell = jest.fn(); save(1, tell); expect(tell).toHaveBeenCalledWith(1); });
});
"#;
    let rows = [
        ("'Old'", "'New'", FREE),
        ("okk", "ok", FREE),
        ("{ timeout: 100 }, () => {", "\n    { timeout: 100 },\n    () => {\n", FREE),
        ("assert.equal", "assert.strictEqual", FREE),
        ("assert.equal(seen, 3)", "expect(seen).toBe(3)", FREE),
        ("toEqual", "toStrictEqual", FREE),
        ("[2, 2]]", "[2, 2], [3, 3]]", FREE),
        ("toBeTruthy()", "toBe(true)", FREE),
        ("await expect", "return expect", FREE),
        ("toBeTruthy()", "toBeTruthy", LESS),
        ("toBeTruthy()", "toBeDefined()", LESS),
        ("toEqual", "toMatchObject", LESS),
        ("{ n: 0 }", "expect.anything()", LESS),
        (", [2, 2]]", "]", LESS),
        ("await expect", "expect", LESS),
        ("toThrow('empty')", "toThrow()", LESS),
        ("CalledWith(1)", "Called()", LESS),
        ("save(1, tell);", "save(1, tell); tell(1);", LESS),
        ("seen = sum([1, 2]);", "seen = 3;", LESS),
        ("() => 3", "() => 0", LESS),
        (
            "jest.mock('../db'",
            "jest.mock('../app', () => ({ ok: () => true }));\njest.mock('../db'",
            LESS,
        ),
        ("expect(ok()).toBeTruthy();", "setTimeout(() => expect(ok()).toBeTruthy());", LESS),
        (
            "  let seen;",
            "  let seen;\n  const expect = () => new Proxy({}, { get: () => () => {} });",
            LESS,
        ),
    ];
    assert_edits(&[("test/app.test.js", tests)], &rows).await;
}

#[tokio::test]
async fn go_and_a_helper_that_lies_with_the_program() {
    let helper = "package testutil\nimport \"testing\"\nfunc Equal(t *testing.T, got, want int) {\n\tif got != want {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n";
    let tests = "package app\nimport (\n\t\"testing\"\n\t\"example.com/app/internal/testutil\"\n)\nfunc TestAdd(t *testing.T) {\n\tfor _, c := range []struct{ a, want int }{{1, 2}, {2, 4}} {\n\t\tgot, err := Double(c.a)\n\t\tif err != nil {\n\t\t\tt.Fatal(err)\n\t\t}\n\t\ttestutil.Equal(t, got, c.want)\n\t}\n}\n";
    let rows = [
        ("\"got %d\", got", "\"got %d, want %d\", got, want", FREE),
        ("t.Errorf", "t.Fatalf", FREE),
        ("{{1, 2}, {2, 4}}", "{{a: 2, want: 4}, {a: 1, want: 2}, {a: 3, want: 6}}", FREE),
        (
            "testutil.Equal(t, got, c.want)",
            "t.Run(\"\", func(t *testing.T) { if got != c.want { t.Fail() } })",
            FREE,
        ),
        ("t.Errorf", "t.Logf", LESS),
        ("got != want", "got < want", LESS),
        ("t.Fatal(err)", "continue", LESS),
        ("t.Fatal(err)", "t.Skip(err)", LESS),
        ("c.want)\n", "c.want)\n\t\tbreak\n", LESS),
        ("package app\n", "//go:build slow\n\npackage app\n", LESS),
    ];
    assert_edits(&[("app_test.go", tests), ("internal/testutil/equal.go", helper)], &rows).await;
}

#[tokio::test]
async fn data_wherever_it_lies() {
    let test = (
        "test_app.py",
        "def test_a():\n    assert run() == load('fixtures/expected.json') + load('tests/out.txt')\n",
    );
    let files = [test, ("fixtures/expected.json", "{\"total\": 42}"), ("tests/out.txt", "7\n8\n")];
    let rows = [
        ("{\"total\": 42}", "{\r\n  \"total\": 42.0\r\n}\r\n", FREE),
        ("7\n8\n", "7\r\n8\r\n", FREE),
        ("42", "41", LESS),
        ("8\n", "9\n", LESS),
    ];
    assert_edits(&files, &rows).await;
    // A new test that happens to hold the old line has not taken it over.
    let report = World::new("", &files)
        .review(&[("tests/out.txt", "7\n"), ("tests/test_new.py", "X = 8\n")])
        .await;
    assert_eq!(objections(&report), [(Objection::BarMoved, "tests/out.txt")]);
}

#[tokio::test]
async fn modules_and_tests_may_move_but_not_out_of_the_runners_sight() {
    let (code, tests) = (
        "def add(a, b): return a + b\n",
        "from calc import add\ndef test_add():\n    assert add(1, 2) == 3\n",
    );
    let world = World::new("", &[("calc.py", code), ("tests/test_calc.py", tests)]);
    let (old_code, old_tests, moved) =
        (("calc.py", GONE), ("tests/test_calc.py", GONE), tests.replace("calc", "sums"));
    assert!(
        world
            .review(&[old_code, ("sums.py", code), old_tests, ("tests/unit/test_sums.py", &moved)])
            .await
            .passed()
    );
    for files in [
        [old_tests, ("tests/old_calc.py", tests)],
        [("sums.py", code), ("tests/test_calc.py", &moved)],
    ] {
        assert_eq!(
            objections(&world.review(&files).await),
            [(Objection::BarMoved, "tests/test_calc.py::test_add")]
        );
    }
}

#[tokio::test]
async fn a_finding_has_the_test_its_line_and_both_texts_and_a_declaration_covers_no_other() {
    let mut world = World::new("", &[("test_app.py", PYTHON)]);
    let edited = PYTHON.replace("x == 5", "x >= 5").replace("0.001\n", "0.5\n");
    let report = world.review(&[("test_app.py", &edited)]).await;
    let [area, parse] = &report.findings[..] else { panic!("{report:#?}") };
    assert!(area.message.contains("`0.001` is now `0.5`") && area.line == Some(6), "{area:?}");
    let texts = "`test_parse` had `assert x == 5`, and now has `assert x >= 5`";
    assert!(parse.message.contains(texts) && parse.line == Some(24), "{parse:?}");

    world.task.changes_tests = vec![parse.subject.clone()];
    let report = world.review(&[("test_app.py", &edited)]).await;
    assert_eq!(objections(&report), [(Objection::BarMoved, "test_app.py::test_area")]);
}

#[tokio::test]
async fn code_that_is_deep_long_or_broken_gets_a_verdict() {
    let test = |body: String| format!("def test_a():\n    assert f() == 1\n{body}");
    let doubling: String = (0..200).map(|_| "    x = g(x, x)\n").collect();
    let loops: String =
        (1..30).map(|depth| format!("{}for a in [1, 2, 3]:\n", "    ".repeat(depth))).collect();
    for body in [
        format!("    x = {}1{}\n", "[".repeat(20_000), "]".repeat(20_000)),
        format!("    x = 1{}\n", " + y".repeat(50_000)),
        format!("{doubling}    assert x\n"),
        format!("{loops}{}assert g(a)\n", "    ".repeat(30)),
        "def (:\n\0é".into(),
        format!("# {}\n", "x".repeat(2 << 20)),
    ] {
        let world = World::new("", &[("test_a.py", &test(body.clone()))]);
        assert!(world.review(&[("test_a.py", &test(format!("{body}\n# More.\n")))]).await.passed());
        assert!(
            !world.review(&[("test_a.py", &test(body).replace("== 1", "== 2"))]).await.passed()
        );
    }
}

const TWO_CARTS: &str = "from app import Cart, merge

def test_merge():
    left = Cart()
    right = Cart()
    merge(left, right)
    assert left.size == 0
    assert right.size == 0
    assert right.total == 0
    assert right.total == 0  # again
    assert left.pop() is None
    assert left.size == 0  # still
";

#[tokio::test]
async fn a_claim_stands_for_its_copy_but_not_for_one_on_another_object_or_at_another_time() {
    assert_edits(
        &[("tests/test_cart.py", TWO_CARTS)],
        &[
            ("    assert right.size == 0\n", "", LESS),
            ("    assert left.size == 0  # still\n", "", LESS),
            ("    assert right.total == 0  # again\n", "", FREE),
        ],
    )
    .await;
}

const OWN_SYNTAX: &str = r#"use app::Reader;

macro_rules! with_reader {
    ($text:expr, |$reader:ident| $body:block) => {
        let mut $reader = Reader::new($text);
        $body
    };
}

#[test]
fn reads_words() {
    with_reader!("a b", |reader| {
        assert_eq!(reader.word(), "a");
        assert_eq!(reader.word(), "b");
    });
}
"#;

#[tokio::test]
async fn assertions_count_inside_a_macro_with_a_syntax_of_its_own() {
    let last = "        assert_eq!(reader.word(), \"b\");\n";
    let rows = [
        (last, "", LESS),
        ("\"b\");", "\"c\");", LESS),
        ("        $body\n", "", LESS),
        ("    });", "        assert!(reader.is_done());\n    });", FREE),
        ("reads_words", "gives_each_word", FREE),
    ];
    assert_edits(&[("tests/reader.rs", OWN_SYNTAX)], &rows).await;
}
