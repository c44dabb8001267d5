use std::ffi::OsString;
use std::process::ExitCode;

use omh_validator::{Finding, Format, Report, Validator, hidden, run};
use serde_json::{Value, json};

fn parsed(report: &Report, format: Format) -> Value {
    serde_json::from_str(&report.render(format)).unwrap()
}

#[test]
fn each_format_carries_the_finding() {
    let report = Report::new(Validator::new().check_text("my docs/a.md", "\nab\u{200b}"), 1);
    let message = "U+200B ZERO WIDTH SPACE is invisible; remove it, or use an escape in code";
    let summary = "Checked 1 file: 1 finding.\n";
    assert_eq!(
        report.render(Format::Text),
        format!("my docs/a.md:2:3: zero-width: {message}\n{summary}")
    );
    assert_eq!(
        report.render(Format::Github),
        format!("::error file=my docs/a.md,line=2,col=3,title=zero-width::{message}\n{summary}")
    );
    let finding = json!({"path": "my docs/a.md", "line": 2, "column": 3, "rule": "zero-width",
        "codepoint": "U+200B", "message": message});
    assert_eq!(parsed(&report, Format::Json), json!({"files": 1, "findings": [finding]}));
    let sarif = &parsed(&report, Format::Sarif)["runs"][0];
    assert_eq!(sarif["tool"]["driver"]["rules"], json!([{"id": "zero-width"}]));
    assert_eq!(
        sarif["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "my%20docs/a.md"}, "region": {"startLine": 2, "startColumn": 3}})
    );
}

#[test]
fn paths_and_messages_stay_text() {
    let nasty = "a,b%0A\r\n::warning::\x1b[2J\u{9b}\u{202e}\u{e0041}\"";
    let report = Report::new(vec![Finding::new(nasty, 1, 1, "rule", nasty)], 1);
    for (format, lines) in
        [(Format::Text, 2), (Format::Github, 2), (Format::Json, 1), (Format::Sarif, 1)]
    {
        let output = report.render(format);
        assert_eq!((hidden(&output), output.lines().count()), (vec![], lines), "{output}");
    }
    assert!(
        report.render(Format::Github).starts_with("::error file=a%2Cb%250A<U+000D><U+000A>%3A%3A")
    );
    assert_eq!(parsed(&report, Format::Json)["findings"][0]["path"], nasty);
}

#[test]
fn the_exit_code_tells_clean_from_findings_from_bad_usage() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.md"), "日本\u{3000}語").unwrap();
    let path = folder.path().to_str().unwrap();
    let rows: [(&[&str], u8, &str); 6] = [
        (&["validate", path], 0, "no findings"),
        (&["validate", path, "--strict", "--format", "json"], 1, "\"U+3000\""),
        (&["validate", path, "no-such-file"], 2, "cannot check no-such-file"),
        (&["validate", "--format=xml"], 2, "choose text, json, github or sarif"),
        (&["validate", "--help"], 0, "--strict"),
        (&[], 2, "Usage: cargo xtask"),
    ];
    for (args, code, expected) in rows {
        let mut out = Vec::new();
        let exit = run(["xtask"].iter().chain(args).map(OsString::from), &mut out);
        let out = String::from_utf8(out).unwrap();
        assert!(exit == ExitCode::from(code) && out.contains(expected), "{args:?}: {out}");
    }
}
