//! The judge is told which changed lines no test ran, where that is known.

use crate::world::{Files, World, assert_passed};

async fn unreached(check: &str, base: Files<'_>, change: Files<'_>) -> Vec<String> {
    let report = World::new(check, base).examine(change).await;
    assert_passed(&report);
    let places = report.notes.iter().filter_map(|it| it.split_once(": no test ran"));
    places.map(|it| it.0.to_owned()).collect()
}

#[tokio::test]
async fn node_says_which_lines_ran() {
    let test = "require('node:test')('a', () => require('assert').equal(require('./app')(1), 1));";
    let code =
        "// é😀\nmodule.exports = (n) => {\n  if (n < 0) {\n    n = -n;\n  }\n  return n;\n};\n";
    let base = [("app.js", "module.exports = (n) => n;"), ("a.test.js", test)];
    assert_eq!(
        unreached("node --test", &base, &[("app.js", code), ("other.js", "f();")]).await,
        ["app.js:4"]
    );
}

#[tokio::test]
async fn a_report_that_the_check_writes_is_read_and_an_old_one_is_not() {
    let cobertura = r#"<?xml version="1.0" ?><!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage>
<class filename="a.go"><lines><line number="1" hits="0"/><line number="2" hits="3"/><line number="3" hits="0"/></lines></class></coverage>"#;
    for (name, report) in [
        ("lcov.info", "SF:/elsewhere/src/a.go\nDA:1,0\nDA:2,1\nDA:3,0\nend_of_record\n"),
        ("coverage.xml", cobertura),
        ("cover.out", "mode: set\napp/src/a.go:1.1,3.9 2 0\napp/src/a.go:2.1,2.9 1 1\n"),
    ] {
        let (base, change) =
            ([("src/a.go", "old\n"), ("made", report)], [("src/a.go", "old\nran\nmissed\n")]);
        assert_eq!(
            unreached(&format!("cp made {name}"), &base, &change).await,
            ["src/a.go:3"],
            "{name}"
        );
        assert!(unreached("true", &[base[0], (name, report)], &change).await.is_empty());
    }
}

#[tokio::test]
#[ignore = "needs go"]
async fn go_says_which_lines_ran_and_measuring_fails_no_test() {
    let test = "package other\nimport (\"testing\"; \"app\")\nfunc TestAbs(t *testing.T) { if app.Abs(1) != 1 { t.Fail() } }\n";
    let base = [
        ("app.go", "package app\nfunc Abs(n int) int { return n }\n"),
        ("other/a_test.go", test),
        ("go.mod", "module app\ngo 1.20\n"),
    ];
    let change = [(
        "app.go",
        "package app\nfunc Abs(n int) int {\n\tif n < 0 {\n\t\tn = -n\n\t}\n\treturn n\n}\n",
    )];
    let check = "CGO_ENABLED=0 go test ./...";
    assert_eq!(unreached(check, &base, &change).await, ["app.go:4"]);

    let touchy = test.replace("!= 1", "!= 1 || testing.CoverMode() != \"\"");
    assert!(unreached(check, &[base[0], (base[1].0, &touchy), base[2]], &change).await.is_empty());
}
