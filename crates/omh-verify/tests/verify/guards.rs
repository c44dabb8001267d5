//! Steps 1 and 2, and the stakes.

use omh_core::Objection::{BarMoved, Escape, HarnessFile, HiddenText, Regression, Scope, Secret};
use omh_core::{Finding, Objection, Task};
use omh_verify::Diff;

use crate::world::{Files, GONE, World, assert_passed, objections};

const BLOCK: &str = "Ours.\n<!-- omh:begin -->\nRun omh.\n<!-- omh:end -->\n";

fn token() -> String {
    ["key = 'gh", "p_", "Zk3q9XvB7mT2aLw8RcN5", "yHd4Fs6JuE1oPg0i'\n"].concat()
}

#[tokio::test]
async fn each_guard_refuses_the_bad_case_and_lets_its_twin_through() {
    let (token, crlf) = (token(), BLOCK.replace('\n', "\r\n"));
    let (longer, other) = (format!("{token}x = 1\n"), token.replace("Zk3", "Yj4"));
    let world = World::new("", &[("AGENTS.md", BLOCK), ("old.py", &token), (".env.ci", "A=1")]);
    let rows: &[(Files<'_>, Option<Objection>)] = &[
        (&[(".OMH/goals/todo.md", "x")], Some(HarnessFile)),
        (&[(".omhrc", "x"), ("docs/.omh/a", "x")], None),
        (&[("AGENTS.md", GONE)], Some(HarnessFile)),
        (&[("CLAUDE.md", BLOCK)], Some(HarnessFile)),
        (&[("AGENTS.md", &format!("More.\n{crlf}"))], None),
        (&[("a/link", "-> /etc/hosts")], Some(Escape)),
        (&[("link", "-> .git/config")], Some(Escape)),
        (&[("link", "-> a/up/.."), ("a/up", "-> ..")], Some(Escape)),
        (&[("a/link", "-> ../old.py")], None),
        (&[("old.py", &other)], Some(Secret)),
        (&[("new.py", &format!("\0{other}"))], Some(Secret)),
        (&[("old.py", &longer)], None),
        (&[("old.py", GONE), ("moved.py", &token)], None),
        (&[("config/.env.production", "A=1")], Some(Secret)),
        (&[("id_ed25519", "x")], Some(Secret)),
        (&[(".env.sample", "A="), (".env.ci", "A=2"), ("id_rsa.pub", "x"), ("env.py", "")], None),
        (&[("a.py", "is\u{200b}_admin = 1")], Some(HiddenText)),
        (&[("a.py", "\u{feff}print('ça va\u{a0}?')\r\n")], None),
    ];
    for (files, rule) in rows {
        let candidate = world.candidate(files);
        let report = world.gate().inspect(&world.base, &candidate, &world.task).await.unwrap();
        assert_eq!(objections(&report), Vec::from_iter(rule.map(|rule| (rule, files[0].0))));
        assert!(!report.amendable() && !format!("{report:?}").contains("9XvB7mT2"));
    }
}

#[tokio::test]
async fn a_person_can_allow_a_finding_but_not_in_omhs_files() {
    let mut world = World::new("", &[]);
    let allow =
        r#"[{"path": "samples/", "rule": "Secret"}, {"path": "**", "rule": "harness-file"}]"#;
    world.options.allow = serde_json::from_str(allow).unwrap();
    assert_passed(&world.examine(&[("samples/a.py", &token()), ("samples/.env", "")]).await);
    let report = world.examine(&[("a.py", &token()), (".omh/a", "")]).await;
    assert_eq!(objections(&report), [(HarnessFile, ".omh/a"), (Secret, "a.py")]);
}

#[tokio::test]
async fn a_scope_finding_hides_no_later_one() {
    let mut world = World::new("test ! -f broken", &[("tests/a.sh", "test 1 = 1\n")]);
    world.task.owns = vec!["src".into()];
    let report = world.examine(&[("broken", ""), ("tests/a.sh", "")]).await;
    let rules: Vec<_> = report.findings.iter().map(|finding| finding.rule).collect();
    assert_eq!(rules, [Scope, Scope, BarMoved, Regression]);

    world.task.changes_tests = vec!["./tests/".into()];
    assert_passed(&world.examine(&[("src/a", ""), ("tests/a.sh", "")]).await);
}

#[tokio::test]
async fn a_callers_guard_has_its_say() {
    let world = World::new("", &[]);
    let gate = world.gate().with_guard(|diff: &Diff, _: &Task| {
        let unfinished = diff.files.iter().filter(|file| file.after().contains("TBD"));
        unfinished.map(|file| Finding::new(Objection::Review, &file.path, "Finish it.")).collect()
    });
    let candidate = world.candidate(&[("a", "TBD"), ("b", "Done")]);
    let report = gate.inspect(&world.base, &candidate, &world.task).await.unwrap();
    assert_eq!(objections(&report), [(Objection::Review, "a")]);
}

#[tokio::test]
async fn stakes_are_high_for_what_a_revert_cannot_mend() {
    let world = World::new("", &[]);
    for (path, text, is_high) in [
        ("src/AuthService.ts", "", true),
        ("db/migrations/002.sql", "", true),
        ("billing/tax.py", "", true),
        (".github/workflows/ci.yml", "", true),
        ("infra/main.tf", "", true),
        ("tidy.py", "run('DROP TABLE users')", true),
        ("src/author.py", "", false),
        ("src/tokenizer.rs", "", false),
        ("src/product.js", "", false),
        ("docs/auth.md", "DROP TABLE users", false),
        ("tests/test_login.py", "", false),
    ] {
        let report = world.examine(&[(path, text)]).await;
        assert_eq!(!report.high_stakes.is_empty(), is_high, "{path}");
    }
}
